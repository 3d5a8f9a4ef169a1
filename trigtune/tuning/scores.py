"""Scores and intervals. The query is the unit: its samples are averaged first, then queries weigh the same."""

import math
from collections.abc import Iterable
from statistics import fmean

Rate = tuple[bool, float]
"""Whether a query should trigger, and how often it did."""
Interval = tuple[float, float]
_Z = 1.959964


def by_kind(rates: Iterable[Rate]) -> tuple[list[float], list[float]]:
    kinds: dict[bool, list[float]] = {True: [], False: []}
    for should_trigger, rate in rates:
        kinds[should_trigger].append(rate)
    return kinds[True], kinds[False]


def balanced_accuracy(rates: Iterable[Rate]) -> float | None:
    wanted, unwanted = by_kind(rates)
    accuracies = ([fmean(wanted)] if wanted else []) + ([1 - fmean(unwanted)] if unwanted else [])
    # Rounded, so that equal scores tie however they were summed.
    return round(fmean(accuracies), 12) if accuracies else None


def score_interval(rates: Iterable[Rate]) -> Interval | None:
    """With lopsided labels the rarer kind sets the width, so n is less than the number of queries."""
    rates = list(rates)
    score = balanced_accuracy(rates)
    sizes = [len(kind) for kind in by_kind(rates) if kind]
    return None if score is None else wilson(score, len(sizes) ** 2 / sum(1 / size for size in sizes))


def wilson(proportion: float, n: float) -> Interval:
    """The 95% Wilson score interval."""
    centre = proportion + _Z**2 / (2 * n)
    spread = _Z * math.sqrt(max(0.0, proportion * (1 - proportion)) / n + _Z**2 / (4 * n**2))
    scale = 1 + _Z**2 / n
    return max(0.0, min(proportion, (centre - spread) / scale)), min(1.0, max(proportion, (centre + spread) / scale))
