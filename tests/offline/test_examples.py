import json
from pathlib import Path

import pytest

from trigtune.queries.find import QueryFinder
from trigtune.skills.lint_checks import runtime_issues, spec_issues
from trigtune.skills.skill import read_skill
from trigtune.text import is_cjk

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = {path.parent.name: path for folder in ("queries", "skills") for path in (ROOT / folder).glob("*/SKILL.md")}


def queries(name, should_trigger):
    found = QueryFinder().find(read_skill(EXAMPLES[name]))
    return {query.text for query in found.queries if query.should_trigger == should_trigger}


@pytest.mark.parametrize("name", sorted(EXAMPLES))
def test_an_example_lints_clean(name):
    skill = read_skill(EXAMPLES[name])
    assert [*runtime_issues(skill), *spec_issues(skill)] == []


@pytest.mark.parametrize("name", sorted(EXAMPLES))
def test_an_example_has_about_twenty_queries_half_of_each_kind(name):
    assert 9 <= len(queries(name, True)) == len(queries(name, False)) <= 12


@pytest.mark.parametrize("name", sorted(EXAMPLES))
def test_an_example_says_who_labelled_it(name):
    path = QueryFinder().find(read_skill(EXAMPLES[name])).path
    assert json.loads(path.read_text(encoding="utf-8"))["labels"] == "model-labelled"


@pytest.mark.parametrize(
    ("owner", "rival"), [("commit-message-writer", "git-history"), ("git-history", "commit-message-writer")]
)
def test_the_overlapping_examples_agree_on_who_owns_a_query(owner, rival):
    assert len(queries(owner, True) & queries(rival, False)) >= 3
    assert not queries(owner, True) & queries(rival, True)


def test_one_example_is_in_japanese():
    name = "meeting-minutes-ja"
    skill = read_skill(EXAMPLES[name])
    assert all(map(is_cjk, [skill.description, skill.body, *queries(name, True), *queries(name, False)]))
