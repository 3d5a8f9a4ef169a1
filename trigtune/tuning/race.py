"""The race: many candidates start on the hardest train queries, and few finish. It never sees a test query."""

from collections.abc import Sequence

from trigtune.queries.query import Query
from trigtune.tuning.board import Board

FIELD = 6
"""Candidates asked for in a round."""
AFTER_FIRST_HEAT = 3
FINISHERS = 2


async def race(board: Board, candidates: Sequence[str], leader: str, train: Sequence[Query]) -> list[str]:
    """The candidates that beat `leader` on the whole of train, best first."""

    def projected(candidate: str) -> float:
        """Its train score if it matches the leader on the queries that it has not met."""
        return board.score(candidate, train, default=leader)

    def ahead(runners: Sequence[str], most: int) -> list[str]:
        return sorted((c for c in runners if projected(c) > projected(leader)), key=projected, reverse=True)[:most]

    step = max(2, round(len(train) / 6))
    waiting = sorted(train, key=lambda query: (-board.error(leader, query), not query.should_trigger))
    runners: list[str] = []
    # The very hardest queries may be beyond any wording, so a blank heat gets a second try on easier failures.
    for attempt in range(2):
        failing = [query for query in waiting if board.error(leader, query)]
        heat = failing[-step:] if attempt else failing[:step]
        await board.fill(candidates, heat, 1)
        waiting = [query for query in waiting if query not in heat]
        if runners := ahead(candidates, AFTER_FIRST_HEAT):
            break

    # Wording that fires on everything wins the first heat, so the second has queries of both kinds.
    heat = [query for kind in (True, False) for query in [q for q in waiting if q.should_trigger == kind][:step]]
    await board.fill(runners, heat, 1)
    # Those cut after the first heat are ranked again, in case the ones ahead of them have since turned out greedy.
    finishers = ahead([*runners, *(c for c in candidates if c not in runners)], FINISHERS)
    await board.fill(finishers, train, 1)
    return ahead(finishers, FINISHERS)
