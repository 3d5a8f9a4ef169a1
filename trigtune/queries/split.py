"""The stratified, seeded split into train and test."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from trigtune.errors import InputError
from trigtune.queries.query import Query, Side
from trigtune.queries.quotations import quoted_in
from trigtune.similarity import group_near_duplicates

MIN_OF_EACH_KIND = 3


def split_queries(queries: Sequence[Query], holdout: float, seed: int, shown: str = "") -> list[Query]:
    """Give every query a side. Sides from the file are kept, and near-duplicates stay together.

    `shown` is text that the rewriter must see as it stands, so a query that it quotes goes to train.
    """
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
    singles = [[query] for query in ordered]
    random.Random(seed).shuffle(singles)
    quoted = set(quoted_in(shown, queries))
    # A whole kind may come from one template, or be quoted. Better a weaker test than none at all.
    for units, for_train in ((groups, quoted), (singles, quoted), (singles, set())):
        sides = _assign(units, wanted, for_train)
        if len(set(sides.values())) == 4:
            break
    if len({side for side, _ in sides.values()}) < 2:
        raise InputError("The file's split column puts every query on one side. Mark some train and some test.")
    return [replace(query, split=sides[query.text][0]) for query in queries]


def _assign(groups: list[list[Query]], wanted: dict[bool, int], for_train: set[Query]) -> dict[str, tuple[Side, bool]]:
    room = dict(wanted)
    sides: dict[str, tuple[Side, bool]] = {}
    for group in sorted(groups, key=lambda group: not any(query.split for query in group)):
        needed = Counter(query.should_trigger for query in group)
        fits = for_train.isdisjoint(group) and all(number <= room[label] for label, number in needed.items())
        default: Side = next((query.split for query in group if query.split), "test" if fits else "train")
        for query in group:
            side = query.split or default
            sides[query.text] = side, query.should_trigger
            room[query.should_trigger] -= side == "test"
    return sides
