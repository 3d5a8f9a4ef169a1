"""No theft: a candidate may not take queries that the original left to a rival."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from trigtune.queries.query import Query
from trigtune.queries.read import query_identity
from trigtune.similarity import Index
from trigtune.tuning.board import Board

GUARD_QUERIES = 8


class Guard(NamedTuple):
    owner: str
    query: Query


class Taken(NamedTuple):
    owner: str
    query: str
    rate: float


def choose_guards(owned: Mapping[str, Sequence[Query]], own_text: str, exempt: Iterable[Query]) -> tuple[Guard, ...]:
    """The rivals' should-trigger queries that are most like this skill."""
    skipped = {query_identity(query.text) for query in exempt}
    guards = {
        query_identity(query.text): Guard(owner, Query(query.text, should_trigger=False))
        for owner, queries in owned.items()
        for query in queries
        if query.should_trigger
    }
    pool = [guard for identity, guard in guards.items() if identity not in skipped]
    nearest = Index([guard.query.text for guard in pool]).nearest(own_text)
    return tuple(pool[index] for index in nearest[:GUARD_QUERIES])


async def find_thefts(
    board: Board, candidate: str, original: str, guards: Sequence[Guard], repeats: int
) -> list[Taken]:
    """Each guard is tried once. Only those that the candidate takes are sampled again, beside the original."""
    # A guard may also be a test query, whose figures must not move after the choice.
    board = board.fresh("guard")
    await board.fill([candidate], [guard.query for guard in guards], 1)
    suspects = [
        guard for guard in guards if board.fired(candidate, [guard.query]) or not board.seen(candidate, guard.query)
    ]
    await board.fill([candidate, original], [guard.query for guard in suspects], repeats)
    return [
        Taken(owner, query.text, board.error(candidate, query))
        for owner, query in suspects
        if board.error(candidate, query) >= 0.5 > board.error(original, query)
    ]
