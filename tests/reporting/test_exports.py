import csv
import io
from xml.etree.ElementTree import fromstring

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from tests.reporting import factories as make
from trigtune.reporting import junit, spreadsheet

ANY_TEXT = st.text(st.characters(exclude_categories=["Cs"]) | st.sampled_from('=+-@\t\r\n ,"<&\x00\uffff'))


def records(result):
    return list(csv.DictReader(io.StringIO(spreadsheet.render(result), newline="")))


def cases(result):
    suite = fromstring(junit.render(result).encode()).find("testsuite")
    outcomes = [next((child.tag for child in case), "passed") for case in suite.iter("testcase")]
    counted = [len(outcomes), *map(outcomes.count, ("failure", "error", "skipped"))]
    assert [int(suite.get(name)) for name in ("tests", "failures", "errors", "skipped")] == counted
    return outcomes


def test_csv_has_each_query_before_and_after():
    found = records(make.optimized())
    assert [record["description"] for record in found] == ["original"] * 6 + ["best"] * 6
    assert ",".join(found[10].values()) == (
        "commit-writer,best,sonnet,test,squash these and word it properly,true,1,4,0,0.25,false,git-history: 3,0,0"
    )


def test_csv_has_each_skill_and_model():
    by_model = dict.fromkeys(("opus", "haiku"), make.measurement([make.row("q")]))
    found = records(make.audited([make.skill("a", by_model=by_model), make.skill("b", [make.row("q")])]))
    assert [(record["skill"], record["model"]) for record in found] == [("a", "opus"), ("a", "haiku"), ("b", "sonnet")]


@pytest.mark.parametrize("query", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t1", "\n=1", "＝1+1"])
def test_a_formula_gets_an_apostrophe(query):
    assert records(make.evaluated([make.row(query)]))[0]["query"] == f"'{query}"


@pytest.mark.parametrize("query", [make.HOSTILE, make.JAPANESE, 'two\nlines, "quoted"'])
def test_other_text_is_kept(query):
    assert records(make.evaluated([make.row(query)]))[0]["query"] == query


@given(ANY_TEXT)
@example("=cmd|' /C calc'!A0")
def test_no_cell_is_a_formula_and_no_row_breaks(text):
    for result, rows in zip(make.saturated(text), (18, 6, 6), strict=True):
        found = records(result)
        assert len(found) == rows
        assert not any(cell.lstrip().startswith(tuple("=+-@")) for record in found for cell in record.values())


def test_junit_without_a_gate_has_a_case_for_each_query():
    rows = [make.row("a"), make.row("b", False), make.row("c", True, 0, 0, errors=1), make.row("d", True, 0, 0)]
    assert cases(make.evaluated(rows)) == ["passed", "failure", "error", "skipped"]
    assert len(cases(make.audited())) == 12


def test_junit_with_a_gate_fails_only_where_the_gate_did():
    assert cases(make.evaluated(gate=make.gate("passed"))) == ["passed"]
    assert cases(make.audited(gate=make.gate("failed", "skipped", "error"))) == ["failure", "skipped", "error"]


def test_junit_counts_a_stopped_run_as_an_error():
    assert cases(make.evaluated(gate=make.gate("passed"), stopped=make.STOP)) == ["passed", "error"]


def test_junit_names_a_case_after_its_query():
    case = fromstring(junit.render(make.evaluated([make.row(make.HOSTILE, triggers=0)])).encode()).find(".//testcase")
    assert case.get("name") == f"should trigger: {make.HOSTILE}"
    assert case.find("failure").get("message") == "answered directly 4 of 4 times"


@given(ANY_TEXT)
@example("]]>\x00\x1b\ufffe")
def test_junit_is_always_well_formed(text):
    for result in make.saturated(text)[1:]:
        assert cases(result) == ["failure", "error"]
        assert cases(result.model_copy(update={"gate": None})) == ["failure", "failure", "error", "error"]
