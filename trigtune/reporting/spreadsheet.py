"""A result's rows as CSV: one line for each query, description and model."""

import csv
import io
from collections.abc import Iterator

from trigtune.reporting.results import AuditResult, OptimizeResult, Row, RunResult
from trigtune.text import printable

COLUMNS = (
    *("skill", "description", "model", "split", "query", "should_trigger", "triggers", "runs", "errors"),
    *("trigger_rate", "pass", "taken_by", "answered", "other_work"),
)
# Japanese Excel reads the full-width signs as formulas too.
_FORMULA_STARTS = tuple("=+-@＝＋－＠")


def render(result: RunResult) -> str:
    output = io.StringIO()
    writer = csv.writer(output, lineterminator="\n")
    writer.writerow(COLUMNS)
    writer.writerows(map(_cell, record) for record in _records(result))
    return output.getvalue()


def _records(result: RunResult) -> Iterator[list[object]]:
    only = result.router.model
    if not isinstance(result, OptimizeResult):
        for skill in result.skills if isinstance(result, AuditResult) else [result]:
            for model, measured in (skill.by_model or {only: skill}).items():
                yield from ([skill.folder, "", model, row.split, *_fields(row)] for row in measured.results)
        return
    for name, trial in (("original", result.original), ("best", result.best)):
        for model, tried in (trial.by_model or {only: trial}).items():
            yield from ([result.folder, name, model, row.split, *_fields(row)] for row in tried.results)
    if result.held_out:
        # A held-out measurement is the worst model's, and does not say which that was.
        model = only if len(result.router.models) <= 1 else ""
        for name, held in (("original", result.held_out.original), ("best", result.held_out.best)):
            yield from ([result.folder, name, model, "held-out", *_fields(row)] for row in held.results)


def _fields(row: Row) -> list[object]:
    taken_by = "; ".join(f"{rival}: {times}" for rival, times in row.taken_by.items())
    counts = [row.triggers, row.runs, row.errors, row.trigger_rate]
    return [row.query, row.should_trigger, *counts, row.passed, taken_by, row.answered, row.other_work]


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) or text.startswith("\t") else text
