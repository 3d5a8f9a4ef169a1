"""From the samples on a board to the rows and summaries of a result."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean

from trigtune.backends.protocol import Observation
from trigtune.queries.query import Query
from trigtune.reporting.results import Measurement, Row, Summary, Trial
from trigtune.text import printable
from trigtune.tuning.board import Board, Tally
from trigtune.tuning.scores import balanced_accuracy, by_kind, score_interval, wilson


def measurements(board: Board, description: str, queries: Sequence[Query], threshold: float) -> dict[str, Measurement]:
    """By model."""
    found = {}
    for model in board.models:
        rows = [_row(query, board.tally(description, query, model), board.skill, threshold) for query in queries]
        found[model] = Measurement(results=rows, summary=summarise(rows))
    return found


def worst(by_model: dict[str, Measurement]) -> Measurement:
    return min(by_model.values(), key=lambda measurement: _rank(measurement.summary))


def trial(board: Board, description: str, queries: Sequence[Query], threshold: float) -> Trial:
    by_model = {}
    for model, measurement in measurements(board, description, queries, threshold).items():
        rows = measurement.results
        train, test = (summarise([row for row in rows if row.split == side]) for side in ("train", "test"))
        by_model[model] = Trial(results=rows, train=train, test=test)
    lowest = min(by_model.values(), key=lambda one: (_rank(one.test), _rank(one.train)))
    return lowest.model_copy(update={"by_model": by_model}) if len(by_model) > 1 else lowest


def summarise(rows: Sequence[Row]) -> Summary:
    rates = [(row.should_trigger, row.trigger_rate) for row in rows if row.trigger_rate is not None]
    wanted, unwanted = by_kind(rates)
    fired = sum(wanted) + sum(unwanted)
    precision = sum(wanted) / fired if fired else None
    return Summary(
        total=len(rows),
        passed=sum(row.passed is True for row in rows),
        failed=sum(row.passed is False for row in rows),
        unmeasured=len(rows) - len(rates),
        precision=precision,
        recall=fmean(wanted) if wanted else None,
        false_trigger_rate=fmean(unwanted) if unwanted else None,
        score=balanced_accuracy(rates),
        precision_interval=None if precision is None else wilson(precision, fired),
        recall_interval=wilson(fmean(wanted), len(wanted)) if wanted else None,
        false_trigger_interval=wilson(fmean(unwanted), len(unwanted)) if unwanted else None,
        score_interval=score_interval(rates),
    )


def _rank(summary: Summary) -> float:
    return 2.0 if summary.score is None else summary.score


def _row(query: Query, tally: Tally, skill: str, threshold: float) -> Row:
    seen = tally.seen
    hits = [observation for observation in seen if skill in observation.skills]
    misses = [observation for observation in seen if skill not in observation.skills]
    # A router that is not a model neither answers nor works.
    outcomes = Counter(observation.outcome(skill) for observation in misses if observation != Observation())
    rate = len(hits) / len(seen) if seen else None
    example = next(iter(misses or hits), None)
    return Row(
        query=query.text,
        should_trigger=query.should_trigger,
        triggers=len(hits),
        runs=len(seen),
        errors=tally.errors,
        trigger_rate=rate,
        passed=None if rate is None else (rate >= threshold) == query.should_trigger,
        split=query.split,
        taken_by=Counter(name for miss in misses for name in dict.fromkeys(miss.skills)),
        answered=outcomes["answered"],
        other_work=outcomes["other_work"],
        also_called=Counter(name for hit in hits for name in dict.fromkeys(hit.skills) if name != skill),
        tools=list(example.tools) if example else [],
        reply=printable(example.reply) if example else "",
    )
