import csv
import io
import json
import os
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from tests.skills.writing import ALIAS_BOMB
from trigtune.errors import InputError
from trigtune.queries.read import is_slash_command, query_identity, read_queries

PAIR = [("fill it, now", True), ("draw", False)]
JAPANESE = "query,should_trigger\n会議のメモから議事録を作って,true\n明日の予定を教えて,false\n"


def read(name, content, encoding=None):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_queries(Path(name), {"pdf"}, encoding)


def pairs(query_set):
    return [(query.text, query.should_trigger) for query in query_set.queries]


def test_every_corpus_file_loads_with_the_counts_in_its_index(corpus):
    rows = list(csv.DictReader((corpus / "pairs" / "index.tsv").read_text("utf-8").splitlines(), delimiter="\t"))
    for row in rows:
        path = corpus / "pairs" / row["repo"].replace("/", "__") / row["skill"] / row["query_file"]
        found = read_queries(path, {row["skill"]})
        labels = [query.should_trigger for query in (*found.queries, *found.commands, *found.repeats)]
        assert (labels.count(True), labels.count(False)) == (int(row["n_positive"]), int(row["n_negative"])), path
    assert len(rows) == 164


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", '{"evals": [{"Prompt": "fill it, now", "shouldTrigger": 1}, {"prompt": "draw", "label": "no"}]}'),
        ("a.json", '{"should_fire": ["fill it, now"], "near_neighbor": [{"text": "draw"}]}'),
        ("a.json", '// note\n{"positives": ["fill it, now",], "negatives": ["draw"],}'),
        ("a.json", '```json\n{"should_trigger": ["fill it, now"], "should_not_trigger": ["draw"]}\n```\n'),
        ("a.jsonl", '{"intent":"fill it, now","expected_skill":"kit:pdf"}\n\n{"intent":"draw","expected_skill":null}'),
        ("a.yaml", "should_trigger_prompts:\n- prompt: fill it, now\nshould_not_trigger_prompts:\n- draw # why\n"),
        ("a.csv", "My queries;;\r\n;;\r\nID;Query;Should trigger?\r\n1;fill it, now;TRUE\r\n;;\r\n2;draw;FALSE\r\n"),
        ("a.csv", '\ufeffクエリ,ラベル\n"fill it, now",○\ndraw,×\n'),
        ("a.csv", 'should trigger,should not trigger\n"fill it, now",draw\n'),
        ("a.tsv", "query\tlabel\nfill it, now\tyes\nquery\tlabel\ndraw\t0\n"),
        ("a.txt", "query\tlabel\r\nfill it, now\t1\r\ndraw\t0\r\n".encode("utf-16")),
    ],
)
def test_layouts_and_savings(name, content):
    assert pairs(read(name, content)) == PAIR


def as_table(rows, delimiter):
    output = io.StringIO()
    csv.writer(output, delimiter=delimiter).writerows([rows[0], *(row.values() for row in rows)])
    return output.getvalue()


WRITERS = {
    "a.json": lambda rows: json.dumps(rows, indent=2),
    "a.jsonl": lambda rows: "\n".join(json.dumps(row, ensure_ascii=False) for row in rows),
    "a.yaml": lambda rows: yaml.safe_dump(rows, allow_unicode=True),
    "comma.csv": lambda rows: as_table(rows, ","),
    "semicolon.csv": lambda rows: as_table(rows, ";"),
    "a.tsv": lambda rows: as_table(rows, "\t"),
}
PIECES = [*"\"',;|\t\n #:-[]{}\\", "//", ", ]", "```", "null", "no", "1.10", "fill", "café", "議事録", "🎉"]
QUERY = st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map(lambda pieces: "".join(pieces).strip())
ROWS = st.lists(
    st.tuples(QUERY.filter(lambda text: text and not is_slash_command(text)), st.booleans()),
    min_size=1,
    max_size=6,
    unique_by=lambda row: query_identity(row[0]),
)


@pytest.mark.parametrize("name", WRITERS)
@given(ROWS)
def test_what_a_standard_writer_saves_reads_back(name, rows):
    content = WRITERS[name]([{"query": text, "should_trigger": label} for text, label in rows])
    assert pairs(read(name, content)) == rows


def test_quotes_in_a_typed_tsv_are_text():
    content = 'query\tlabel\n"sign" this\t1\n"unclosed\t1\ndraw\t0\n'
    assert pairs(read("a.tsv", content)) == [('"sign" this', True), ('"unclosed', True), ("draw", False)]


@pytest.mark.parametrize(
    ("encoding", "content"),
    [("cp932", JAPANESE), ("utf_16", JAPANESE), ("cp1252", "query,label\nfill in José’s résumé,1\n")],
)
def test_another_encoding_is_read_and_named(encoding, content):
    found = read("a.csv", content.encode(encoding))
    assert found.queries == read("b.csv", content).queries
    assert f"as {encoding}" in found.notices[0]


@pytest.mark.parametrize("query", ["done🎉", "open the café list with encoding=cp1252"])
def test_valid_utf8_is_never_read_as_something_else(query):
    found = read("a.csv", f"query,label\n{query},1\n")
    assert (pairs(found), found.notices) == ([(query, True)], [])


def test_the_encoding_can_be_given():
    content = "query,label\nпривет,1\n".encode("koi8-r")
    assert pairs(read("a.csv", content, "koi8-r")) == [("привет", True)]
    with pytest.raises(InputError, match="Check --encoding"):
        read("a.csv", content, "utf-8")


def test_the_string_false_is_false():
    assert pairs(read("a.json", '[{"query": "draw", "should_trigger": "false"}]')) == [("draw", False)]


def test_one_query_labelled_both_ways_is_refused_naming_both_rows():
    with pytest.raises(InputError, match="labelled both ways, in row 2 and row 4"):
        read("a.csv", "query,label\nfill it,1\ndraw,0\nfill  it,0\n")


def test_commands_and_repeats_are_set_aside_with_notices():
    found = read("a.csv", "query,label\n/pdf 67,1\n/tmp/a.pdf is broken,1\ndraw,0\ndraw,0\n")
    assert pairs(found) == [("/tmp/a.pdf is broken", True), ("draw", False)]
    assert "/pdf 67" in found.notices[0]
    assert "row 5" in found.notices[1]


def test_a_query_that_a_yaml_comment_cuts_gets_a_notice():
    found = read("a.yaml", "- query: 🎉 draw # why\n  label: no\n- query: 🎉 review PR #12\n  label: yes\n")
    assert [query.row for query in found.cut] == ["line 3"]
    assert "ends the query early" in found.notices[0]


def test_sides_and_the_review_mark_are_read():
    rows = '"train": [{"query": "a", "label": 1}], "validation": [{"query": "b", "label": 0}]'
    found = read("a.json", f'{{"reviewed": false, {rows}}}')
    assert [query.split for query in found.queries] == ["train", "test"]
    assert found.unreviewed


REFUSALS = {
    "no-label.json": ('[{"query": "a", "label": 1}, {"query": "b"}]', "row 2 .* has no label"),
    "unknown-label.csv": ("query,label\na,1\nb,maybe\n", 'row 3 .* unknown label "maybe"'),
    "no-text.jsonl": ('{"query": "a", "label": 1}\n{"query": "", "label": 1}', "line 2 has no query text"),
    "contradiction.json": ('{"should_trigger": [{"query": "a", "label": 0}]}', "contradicts its list"),
    "twice.json": ('[{"query": "a", "label": 1, "label": 0}]', "given twice"),
    "side.csv": ("query,label,split\na,1,later\n", 'unknown split "later"'),
    "comma.csv": ("query,label\nfill it, now,1\n", "row 2 has more cells"),
    "quote.csv": ('query,label\n"a,1\nb,0\n', "row 2.*quotes"),
    "no-header.csv": ("a,1\nb,0\n", "no header row"),
    "broken.json": ('[\n{"query" "a"}]', "not valid JSON.*line 2"),
    "pasted.yaml": ("- query:\xa0a\n  label: 1\n", "no-break .* line 1"),
    "empty.json": ("", "is empty"),
    "size.json": (" " * 5_000_001, "limit of 5 MB"),
    "count.csv": ("query,label\n" + "".join(f"q{n},1\n" for n in range(5001)), "more than 5,000 queries"),
    "length.csv": ("query,label\n" + "q" * 20_001 + ",1", "row 2 is over the limit of 20,000"),
    "nesting.json": ("[" * 60 + "]" * 60, "nested more than 50"),
    "recursion.json": ("[" * 100_000, "nested more than 50"),
    "nesting.yaml": ("- " * 60 + "a", "nested more than 50"),
    "bomb.yaml": (ALIAS_BOMB, "aliases"),
    "cycle.yaml": ("&a [*a]", "aliases"),
    "binary.csv": (bytes(range(256)) * 10, "not text"),
}


@pytest.mark.parametrize("name", REFUSALS)
def test_a_refusal_names_its_cause(name):
    content, cause = REFUSALS[name]
    with pytest.raises(InputError, match=cause):
        read(name, content)


def test_a_set_at_the_limits_is_read():
    content = "query,label\n" + "q" * 20_000 + ",1\n" + "".join(f"q{n},0\n" for n in range(4999))
    assert len(read("a.csv", content).queries) == 5000


def test_a_named_pipe_and_a_link_loop_are_refused():
    os.mkfifo("pipe.json")
    Path("loop.json").symlink_to("loop.json")
    with pytest.raises(InputError, match="not a regular file"):
        read_queries(Path("pipe.json"), ())
    with pytest.raises(InputError, match="symbolic links"):
        read_queries(Path("loop.json"), ())
