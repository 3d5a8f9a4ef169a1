import json
from pathlib import Path

import pytest

from tests.conftest import ROOT
from tests.skills.writing import write_raw, write_skill
from trigtune.errors import InputError
from trigtune.jobs.check import check_queries
from trigtune.reporting.findings import render_check

WANTED = [f"fill in form {number}" for number in range(10)]
UNWANTED = [f"design a web form {number}" for number in range(10)]


def check(wanted=WANTED, unwanted=UNWANTED, name="pdf-forms", **more):
    write_skill(name, "Fills in PDF forms")
    write_raw(name, json.dumps({"should_trigger": wanted, "should_not_trigger": unwanted, **more}), "queries.json")
    return check_queries(name)


def found(result):
    return [(finding.check, finding.severity) for finding in result.findings]


def test_a_sound_set_shows_its_counts_its_queries_and_what_it_can_detect():
    result = check()
    assert (result.should_trigger, result.should_not_trigger, result.findings) == (10, 10, [])
    assert [query.query for query in result.queries] == WANTED + UNWANTED
    assert result.detectable_difference == pytest.approx(0.3)
    text = render_check(result)
    assert "10 should trigger, 10 should not" in text
    assert "  no   design a web form 9" in text
    assert "about 30 points" in text


def test_a_set_that_optimize_would_refuse_fails():
    result = check(WANTED[:2], UNWANTED[:2])
    assert found(result) == [("too-few", "error")]
    assert result.failed
    assert "too small to detect" in render_check(result)


@pytest.mark.parametrize(
    ("changes", "expected", "named"),
    [
        ({"wanted": WANTED[:4]}, "too-few", "4 should-trigger"),
        ({"unwanted": [f"web form {number}" for number in range(31)]}, "imbalance", "31 should-not"),
        ({"wanted": [*WANTED, "Fill in form 3!"]}, "near-duplicate", "row 11"),
        ({"wanted": [*WANTED, WANTED[0]]}, "repeated", "row 11"),
        ({"wanted": [*WANTED, "/pdf-forms 67"]}, "slash-command", "/pdf-forms 67"),
        ({"wanted": [*WANTED, "run pdf-forms on it"]}, "giveaway", "row 11"),
        (
            {"unwanted": [*UNWANTED[:5], *(f"what is the {w}" for w in ("time", "news", "date"))]},
            "far-negative",
            "3 of",
        ),
        ({"reviewed": False}, "unreviewed", "model-labelled"),
    ],
)
def test_each_weakness_is_a_warning(changes, expected, named):
    result = check(**changes)
    assert found(result) == [(expected, "warning")]
    assert named in result.findings[0].message
    assert not result.failed


@pytest.mark.parametrize(
    ("query", "gives_away"),
    [
        ("use the PDF skill", True),
        ("try /pdf on this", True),
        ("このpdfスキルで頼む", True),
        ("sign this pdf", False),
        ("open docs/pdf and sign", False),
    ],
)
def test_a_name_that_is_an_ordinary_word_gives_nothing_away(query, gives_away):
    assert found(check([*WANTED, query], name="pdf")) == [("giveaway", "warning")] * gives_away


def test_a_named_file_is_read_in_the_given_encoding():
    write_skill("pdf")
    write_raw(".", "query,label\nпривет\x1b[0m,1\n".encode("koi8-r"), "mine.csv")
    text = render_check(check_queries("pdf", Path("mine.csv"), "koi8-r"))
    assert "привет\\x1b[0m" in text
    assert "as koi8_r" in text


def test_no_query_set_says_how_to_get_one():
    write_skill("pdf")
    with pytest.raises(InputError, match="trigtune queries draft pdf"):
        check_queries("pdf")


def test_the_example_set_has_no_error():
    assert not check_queries(ROOT / "queries" / "commit-message-writer").failed
