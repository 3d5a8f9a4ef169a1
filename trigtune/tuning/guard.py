"""No theft: a candidate may not take queries that the original left to a rival."""

from collections.abc import Sequence
from typing import NamedTuple

from trigtune.queries.query import Query
from trigtune.tuning.board import Board

GUARD_QUERIES = 8


class Guard(NamedTuple):
    owner: str
    query: Query


class Taken(NamedTuple):
    owner: str
    query: str
    rate: float


async def find_thefts(
    board: Board, candidate: str, original: str, guards: Sequence[Guard], repeats: int
) -> list[Taken]:
    """Each guard is tried once. Only those that the candidate takes are sampled again, beside the original."""
    await board.fill([candidate], [guard.query for guard in guards], 1)
    suspects = [guard for guard in guards if board.fired(candidate, [guard.query])]
    await board.fill([candidate, original], [guard.query for guard in suspects], repeats)
    return [
        Taken(owner, query.text, board.error(candidate, query))
        for owner, query in suspects
        if board.error(candidate, query) >= 0.5 > board.error(original, query)
    ]
