"""Numbers as people read them. Any of them may be missing."""

from typing import NamedTuple

from trigtune.reporting.results import Interval, Summary

MISSING = "n/a"
METRICS = ("precision", "recall", "false triggers", "score")


class Figure(NamedTuple):
    value: float | None
    interval: Interval | None

    def __str__(self) -> str:
        if self.value is None or self.interval is None:
            return percent(self.value)
        return f"{percent(self.value)} ({_points(self.interval[0])}-{_points(self.interval[1])})"


def figures(summary: Summary) -> dict[str, Figure]:
    values = (
        Figure(summary.precision, summary.precision_interval),
        Figure(summary.recall, summary.recall_interval),
        Figure(summary.false_trigger_rate, summary.false_trigger_interval),
        score(summary),
    )
    return dict(zip(METRICS, values, strict=True))


def score(summary: Summary) -> Figure:
    return Figure(summary.score, summary.score_interval)


def percent(value: float | None) -> str:
    return MISSING if value is None else f"{_points(value)}%"


def money(dollars: float) -> str:
    return "under $0.01" if 0 < dollars < 0.005 else f"${dollars:,.2f}"


def duration(seconds: float) -> str:
    if seconds < 10:
        return f"{seconds:.1f} s"
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


def _points(value: float) -> int:
    """0 and 100 are kept for never and always, so that rounding cannot hide a miss."""
    points = round(value * 100)
    return min(99, max(1, points)) if 1e-9 < value < 1 - 1e-9 else points
