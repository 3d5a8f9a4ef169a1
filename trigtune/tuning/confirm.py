"""Whether the winner's gain is real, from fresh paired samples of the test queries.

The test is a bet. Wealth starts at 1, and a fixed share is staked on the winner at each pair in which exactly one
of the two descriptions is right. If the winner is no better on those queries, the bet is at best fair, so wealth
reaches 20 with a chance of at most 5%, however often we look (Ville's inequality).
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from trigtune.queries.query import Query
from trigtune.tuning.board import Board

STAKE = 0.84
CONFIRMED_AT = 20.0
GIVE_UP_AT = 0.2
MAX_ROUNDS = 10
MAX_LOOKS = 3


@dataclass
class Evidence:
    pairs: int = 0
    better: int = 0
    worse: int = 0
    wealth: float = 1.0

    @property
    def confirmed(self) -> bool:
        return self.wealth >= CONFIRMED_AT

    @property
    def wins_needed(self) -> int:
        return max(0, math.ceil(math.log(CONFIRMED_AT / self.wealth, 1 + STAKE)))

    def add(self, difference: int, weight: float = 1.0) -> None:
        self.pairs += 1
        self.better += difference > 0
        self.worse += difference < 0
        self.wealth *= 1 + STAKE * weight * difference


async def confirm(board: Board, winner: str, original: str, test: Sequence[Query], evidence: Evidence) -> None:
    """Re-sample the queries on which the two differed. `evidence` is updated as it goes, so a stop keeps it."""
    model = board.worst_model(original, test)
    queries = [query for query in test if board.rate(winner, query, model) != board.rate(original, query, model)]
    if not queries:
        return
    # As in the score, a query of the rarer kind counts for more.
    kinds = Counter(query.should_trigger for query in test)
    rarest = min(kinds[query.should_trigger] for query in queries)
    done = 0
    for _ in range(MAX_LOOKS):
        win_rate = (evidence.better + 1) / (evidence.pairs + 1) if done else 0.85
        rounds = min(math.ceil(evidence.wins_needed / win_rate / len(queries)), MAX_ROUNDS - done)
        fresh = board.fresh(f"confirm-{done}", [model])
        await fresh.fill([winner, original], queries, rounds)
        for query in queries:
            new, old = (fresh.tally(description, query, model).seen for description in (winner, original))
            for first, second in zip(new, old, strict=False):
                fired = (board.skill in first.skills) - (board.skill in second.skills)
                evidence.add(fired if query.should_trigger else -fired, rarest / kinds[query.should_trigger])
        done += rounds
        if evidence.confirmed or evidence.wealth <= GIVE_UP_AT or done >= MAX_ROUNDS or not evidence.better:
            return
