from pathlib import Path

import pytest

from tests.skills.writing import write_raw, write_skill
from trigtune.errors import InputError
from trigtune.queries.find import QueryFinder
from trigtune.skills.skill import read_skill

QUERIES = '[{"query": "fill it", "should_trigger": true}]'


def find(files):
    for name, content in files.items():
        write_raw(".", content, name)
    return QueryFinder().find(read_skill(write_skill("skills/pdf")))


@pytest.mark.parametrize(
    "name",
    ["skills/pdf/any.json", "skills/pdf/evals/a.json", "queries/pdf/trigger_eval.json", "evals/trigger/pdf.json"],
)
def test_the_usual_places(name):
    assert find({name: QUERIES}).path == Path(name)


def test_other_data_files_are_passed_over():
    others = {
        "skills/pdf/package.json": '{"name": "pdf"}',
        "skills/pdf/broken.yaml": "a: [",
        "skills/pdf/evals/evals.json": '{"evals": [{"prompt": "a", "expected_output": "b"}]}',
        "skills/pdf/evals/held_out.json": QUERIES,
        "queries/docx.json": QUERIES,
    }
    assert find(others) is None


def test_several_files_ask_for_the_option():
    with pytest.raises(InputError, match=r"a\.json.*b\.json.*--queries"):
        find({"skills/pdf/a.json": QUERIES, "skills/pdf/evals/b.json": QUERIES})


def test_a_broken_query_file_is_reported_and_not_passed_over():
    with pytest.raises(InputError, match="not valid JSON"):
        find({"skills/pdf/trigger_eval.json": QUERIES[:-1]})
