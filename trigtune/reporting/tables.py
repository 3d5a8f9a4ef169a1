"""The tables of scores."""

from collections.abc import Sequence
from typing import NamedTuple

from trigtune.reporting.blocks import Table
from trigtune.reporting.figures import METRICS, MISSING, figures, percent, score
from trigtune.reporting.results import AuditResult, EvalResult, OptimizeResult, Summary, Trial
from trigtune.reporting.verdict import is_rewritten

INTERVALS = "Brackets hold 95% intervals."


class Scored(NamedTuple):
    name: str
    side: str
    summary: Summary


def compared(result: OptimizeResult) -> dict[str, Trial]:
    if not is_rewritten(result):
        return {"original": result.original}
    return {"original": result.original, "best": result.best}


def before_and_after(result: OptimizeResult) -> list[Scored]:
    found = []
    for name, trial in compared(result).items():
        found += [Scored(name, side, summary) for side, summary in _sides(trial).items()]
        if held_out := result.held_out:
            found.append(Scored(name, "held-out", (held_out.best if name == "best" else held_out.original).summary))
    return found


def optimize_scores(result: OptimizeResult) -> Table:
    rows = [[name, side, *map(str, figures(summary).values())] for name, side, summary in before_and_after(result)]
    return Table(["", "", *METRICS], _name_once(rows), labels=2, caption=_caption(bool(result.best.by_model)))


def optimize_by_model(result: OptimizeResult) -> Table | None:
    models = list(result.original.by_model | result.best.by_model)
    rows = [
        [name, side, *(_score(_sides(trial.by_model[m]).get(side) if m in trial.by_model else None) for m in models)]
        for name, trial in compared(result).items()
        for side in _sides(trial)
    ]
    return Table(["score", "", *models], _name_once(rows), labels=2) if models else None


def eval_scores(result: EvalResult) -> Table:
    row = [str(figure) for figure in figures(result.summary).values()]
    return Table(METRICS, [row], labels=0, caption=_caption(bool(result.by_model)))


def eval_by_model(result: EvalResult) -> Table | None:
    columns = [figures(measurement.summary) for measurement in result.by_model.values()]
    rows = [[metric, *(str(column[metric]) for column in columns)] for metric in METRICS]
    return Table(["", *result.by_model], rows) if columns else None


def audit_scores(result: AuditResult) -> Table:
    rows = []
    for skill in result.skills:
        summary, found = skill.summary, figures(skill.summary)
        cells = [str(found["precision"]), str(found["recall"]), percent(summary.score), failing(summary)]
        rows.append([skill.folder, *cells])
    caption = f"Worst first. {_caption(any(skill.by_model for skill in result.skills))}"
    return Table(["skill", "precision", "recall", "score", "failing"], rows, caption=caption)


def audit_by_model(result: AuditResult) -> Table | None:
    models = list(dict.fromkeys(model for skill in result.skills for model in skill.by_model))
    rows = [
        [skill.folder, *(_score(skill.by_model[m].summary if m in skill.by_model else None) for m in models)]
        for skill in result.skills
        if skill.by_model
    ]
    return Table(["score", *models], rows) if models else None


def failing(summary: Summary) -> str:
    return f"{summary.failed} of {summary.total - summary.unmeasured}"


def _sides(trial: Trial) -> dict[str, Summary]:
    return {side: summary for side, summary in (("train", trial.train), ("test", trial.test)) if summary.total}


def _score(summary: Summary | None) -> str:
    return MISSING if summary is None else str(score(summary))


def _caption(several_models: bool) -> str:
    return f"{INTERVALS} These are the worst model's figures." if several_models else INTERVALS


def _name_once(rows: Sequence[list[str]]) -> list[list[str]]:
    return [["" if n and row[0] == rows[n - 1][0] else row[0], *row[1:]] for n, row in enumerate(rows)]
