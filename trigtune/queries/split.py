"""The stratified, seeded split into train and test."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from trigtune.errors import InputError
from trigtune.queries.query import Query, Side
from trigtune.similarity import group_near_duplicates

MIN_OF_EACH_KIND = 3


def split_queries(queries: Sequence[Query], holdout: float, seed: int) -> list[Query]:
    """Give every query a side. Sides from the file are kept, and near-duplicates stay together."""
    totals = Counter(query.should_trigger for query in queries)
    if min(totals[True], totals[False]) < MIN_OF_EACH_KIND:
        raise InputError(
            f"optimize needs at least {MIN_OF_EACH_KIND} queries of each kind, and this set has {totals[True]} "
            f"should-trigger and {totals[False]} should-not. Add more; about 10 of each works well."
        )
    if holdout == 0:
        return [replace(query, split=query.split or "train") for query in queries]
    wanted = {label: min(total - 1, max(1, round(total * holdout))) for label, total in totals.items()}

    # Sorted first, so that the order of the file does not matter.
    ordered = sorted(queries, key=lambda query: query.text)
    groups = [[ordered[index] for index in group] for group in group_near_duplicates([q.text for q in ordered])]
    random.Random(seed).shuffle(groups)
    sides = _assign(groups, wanted)
    if len(set(sides.values())) < 4:
        # Queries written from one template are all near-duplicates. Better apart than no test at all.
        singles = [[query] for query in ordered]
        random.Random(seed).shuffle(singles)
        sides = _assign(singles, wanted)
    if len({side for side, _ in sides.values()}) < 2:
        raise InputError("The file's split column puts every query on one side. Mark some train and some test.")
    return [replace(query, split=sides[query.text][0]) for query in queries]


def _assign(groups: list[list[Query]], wanted: dict[bool, int]) -> dict[str, tuple[Side, bool]]:
    room = dict(wanted)
    sides: dict[str, tuple[Side, bool]] = {}
    for group in sorted(groups, key=lambda group: not any(query.split for query in group)):
        needed = Counter(query.should_trigger for query in group)
        fits = all(number <= room[label] for label, number in needed.items())
        default: Side = next((query.split for query in group if query.split), "test" if fits else "train")
        for query in group:
            side = query.split or default
            sides[query.text] = side, query.should_trigger
            room[query.should_trigger] -= side == "test"
    return sides
