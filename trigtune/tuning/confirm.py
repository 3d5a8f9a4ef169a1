"""Whether the winner's gain is real, from fresh paired samples of the test queries.

The test is a bet. Wealth starts at 1, and a share fixed in advance is staked on the winner at each pair in which
exactly one of the two descriptions is right. If the winner is no better on those queries, the bet is at best fair, so
wealth reaches 20 with a chance of at most 5%, however often we look (Ville's inequality).
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from trigtune.queries.query import Query
from trigtune.tasks import together
from trigtune.tuning.board import Board

BOLDEST_STAKE, MEEKEST_STAKE = 0.84, 0.4
CONFIRMED_AT = math.log(20)
GIVE_UP_AT = math.log(0.2)
MAX_ROUNDS = 10
MAX_LOOKS = 3


@dataclass
class Evidence:
    pairs: int = 0
    better: int = 0
    worse: int = 0
    log_wealth: float = 0.0
    stake: float = BOLDEST_STAKE

    @property
    def confirmed(self) -> bool:
        return self.log_wealth >= CONFIRMED_AT

    @property
    def wins_needed(self) -> int:
        return max(0, math.ceil((CONFIRMED_AT - self.log_wealth) / math.log1p(self.stake)))

    def add(self, difference: int, weight: float = 1.0) -> None:
        self.pairs += 1
        self.better += difference > 0
        self.worse += difference < 0
        self.log_wealth += math.log1p(self.stake * weight * difference)


async def confirm(board: Board, winner: str, original: str, test: Sequence[Query], evidence: Evidence) -> None:
    """Re-sample the queries on which the two differed. `evidence` is updated as it goes, so a stop keeps it."""
    gains = _gains(board, winner, original, test)
    if not gains:
        return
    # As in the score, a query of the rarer kind counts for more.
    kinds = Counter(query.should_trigger for query in test)
    rarest = min(kinds[query.should_trigger] for query, _ in gains)
    weights = {kind: rarest / number for kind, number in kinds.items()}
    # A bold stake loses on a winner that is only mostly better. The samples so far are no part of the bet.
    sizes = [gain**3 * weights[query.should_trigger] for (query, _), gain in gains.items()]
    evidence.stake = max(MEEKEST_STAKE, min(BOLDEST_STAKE, sum(sizes) / sum(map(abs, sizes))))
    done = 0
    for _ in range(MAX_LOOKS):
        rounds = min(_rounds_needed(evidence, len(gains), done), MAX_ROUNDS - done)
        fresh = board.fresh(f"confirm-{done}")
        await together(
            *(fresh.on([m]).fill([winner, original], [q for q, on in gains if on == m], rounds) for m in board.models)
        )
        for query, model in gains:
            new, old = (fresh.tally(description, query, model).seen for description in (winner, original))
            for first, second in zip(new, old, strict=False):
                fired = (board.skill in first.skills) - (board.skill in second.skills)
                evidence.add(fired if query.should_trigger else -fired, weights[query.should_trigger])
        done += rounds
        if evidence.confirmed or evidence.log_wealth <= GIVE_UP_AT or done >= MAX_ROUNDS or not evidence.better:
            return


def _gains(board: Board, winner: str, original: str, test: Sequence[Query]) -> dict[tuple[Query, str], float]:
    """By query and model: on the original's worst models, and on any where the winner seems to have lost ground."""
    before, after = board.scores(original, test), board.scores(winner, test)
    gains = {}
    for model in board.models:
        for query in test if before[model] == min(before.values()) or after[model] < before[model] else ():
            new, old = (board.rate(description, query, model) for description in (winner, original))
            if new is not None and old is not None and new != old:
                gains[query, model] = new - old if query.should_trigger else old - new
    return gains


def _rounds_needed(evidence: Evidence, pairs_a_round: int, done: int) -> int:
    if done and evidence.worse and evidence.log_wealth > 0:
        return math.ceil((CONFIRMED_AT / evidence.log_wealth - 1) * done)
    win_rate = (evidence.better + 1) / (evidence.pairs + 1) if done else 0.85
    return math.ceil(evidence.wins_needed / win_rate / pairs_a_round)
