"""The result of `eval` or `audit` as JUnit XML. With a gate, only the gate can fail a case."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from trigtune.reporting import sentences
from trigtune.reporting.gates import check_option
from trigtune.reporting.results import AuditResult, EvalResult, Row
from trigtune.text import printable

_OUTCOMES = {"passed": None, "failed": "failure", "error": "error", "skipped": "skipped"}


class Case(NamedTuple):
    skill: str
    name: str
    outcome: str | None
    """The element that marks a case that did not pass."""
    message: str


def render(result: EvalResult | AuditResult) -> str:
    cases = list(_cases(result))
    if stop := result.stopped:
        cases.append(Case("trigtune", "the run finished", "error", f"{stop.message} To go on: {stop.resume_command}"))
    outcomes = Counter(case.outcome for case in cases)
    totals = {
        "name": f"trigtune {result.command}",
        "tests": str(len(cases)),
        "failures": str(outcomes["failure"]),
        "errors": str(outcomes["error"]),
        "skipped": str(outcomes["skipped"]),
        "time": f"{result.usage.seconds:.3f}",
    }
    root = Element("testsuites", totals)
    suite = SubElement(root, "testsuite", totals)
    for case in cases:
        element = SubElement(suite, "testcase", classname=case.skill, name=case.name)
        if case.outcome:
            SubElement(element, case.outcome, message=case.message).text = case.message
    preview = [sentences.PREVIEW] if result.router.kind == "offline" else []
    SubElement(suite, "system-out").text = "\n".join([*preview, *result.notices, sentences.cost(result)])
    indent(root)
    # XML cannot hold control characters at all, even escaped.
    return printable(f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n')


def _cases(result: EvalResult | AuditResult) -> Iterator[Case]:
    if result.gate:
        for check in result.gate.checks:
            yield Case(check.skill, f"{check_option(check)} on {check.model}", _OUTCOMES[check.status], check.message)
        return
    for skill in result.skills if isinstance(result, AuditResult) else [result]:
        for row in skill.results:
            expected = "should trigger" if row.should_trigger else "should not trigger"
            yield Case(skill.folder, f"{expected}: {row.query}", _outcome(row), sentences.what_happened(row))


def _outcome(row: Row) -> str | None:
    if row.passed is None:
        return "error" if row.errors else "skipped"
    return None if row.passed else "failure"
