"""Whether a skill has dropped against a baseline by more than noise explains.

Recall and false triggers are tested apart, each with an exact test stratified by query. The chance of a false alarm
is shared among all the tests of a run. Suspects are sampled further before they can fail.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from trigtune.queries.query import Query
from trigtune.tuning.board import Board

FALSE_ALARM = 0.045
RECALL_SHARE = 0.8
"""Misses are far commoner than false triggers, so they get most of the power."""
_LOOKS = ((9, 0.12, 0.1), (18, 0.05, 0.9))
"""Samples of a suspect, the p-value that makes one, and the look's share of the false alarms. The samples stay
under the default cap."""
_ALWAYS_SUSPECT = 0.35
"""With few samples, even a fall this large can have a high p-value."""


class Stratum(NamedTuple):
    right_before: int
    runs_before: int
    right_now: int
    runs_now: int


def drop_p_value(strata: Sequence[Stratum]) -> float:
    """The mid-p chance of so few right answers now, if each query's rate is what it was."""
    chances, observed = [1.0], 0
    for right_before, runs_before, right_now, runs_now in strata:
        right, runs = right_before + right_now, runs_before + runs_now
        fewest, most = max(0, right - runs_before), min(right, runs_now)
        ways = [math.comb(runs_now, n) * math.comb(runs_before, right - n) for n in range(fewest, most + 1)]
        observed += right_now - fewest
        combined = [0.0] * (len(chances) + len(ways) - 1)
        for offset, share in enumerate(way / math.comb(runs, right) for way in ways):
            for total, chance in enumerate(chances, offset):
                combined[total] += share * chance
        chances = combined
    return min(1.0, math.fsum(chances[:observed]) + chances[observed] / 2)


@dataclass
class Comparison:
    """One skill's queries of one kind, on one model."""

    board: Board
    description: str
    model: str
    before: Mapping[Query, tuple[int, int]]
    """Triggers and runs in the baseline."""
    should_trigger: bool
    dropped: bool = False

    def strata(self) -> list[Stratum]:
        strata = []
        for query, (triggers, runs) in self.before.items():
            tally = self.board.tally(self.description, query, self.model)
            if runs_now := len(tally.seen):
                now = tally.triggers(self.board.skill)
                right = (triggers, now) if self.should_trigger else (runs - triggers, runs_now - now)
                strata.append(Stratum(right[0], runs, right[1], runs_now))
        return strata

    def rates(self) -> tuple[float, float]:
        """The mean trigger rate before and now."""
        strata = self.strata()
        before = math.fsum(stratum.right_before / stratum.runs_before for stratum in strata) / max(1, len(strata))
        now = math.fsum(stratum.right_now / stratum.runs_now for stratum in strata) / max(1, len(strata))
        return (before, now) if self.should_trigger else (1 - before, 1 - now)

    def _fall(self) -> float:
        before, now = self.rates()
        return before - now if self.should_trigger else now - before

    async def decide(self, measurements: int, *, deterministic: bool) -> None:
        """`measurements` is the number of skills and models in the run, which share the false alarms."""
        if deterministic:
            self.dropped = self._fall() > 0
            return
        level = FALSE_ALARM * (RECALL_SHARE if self.should_trigger else 1 - RECALL_SHARE) / measurements
        for samples, suspect_below, share in _LOOKS:
            if drop_p_value(self.strata()) >= suspect_below and self._fall() < _ALWAYS_SUSPECT:
                return
            await self.board.on([self.model]).fill([self.description], self.before, samples)
            if drop_p_value(self.strata()) < level * share:
                self.dropped = True
                return
