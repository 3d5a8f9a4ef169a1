"""The search for a better description: rounds on train, the choice on test, then the verdict."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from trigtune.queries.query import Query
from trigtune.tasks import together
from trigtune.tuning.board import Board
from trigtune.tuning.confirm import Evidence, confirm
from trigtune.tuning.guard import Guard, Taken, find_thefts
from trigtune.tuning.race import FIELD, race

MIN_SAMPLES = 2
"""Behind every reported figure on a live router."""
WORTH_A_ROUND = 0.09
WORTH_ANOTHER_ROUND = 0.3
"""Train error below which a round is unlikely to pay for itself."""
MAX_BLANK_ROUNDS = 2

Verdict = Literal["improved", "unconfirmed", "unchanged", "draft"]
Propose = Callable[[str, Sequence[str], int], Awaitable[list[str]]]
"""From the leader, the earlier attempts and how many are wanted, to new candidates."""


@dataclass(frozen=True)
class Design:
    max_iterations: int = 5
    fixed_samples: int | None = None
    """Sample everything this many times instead of racing."""
    deterministic: bool = False
    shorten: bool = False
    own_candidates: tuple[str, ...] = ()
    guards: tuple[Guard, ...] = ()
    fixed_candidates: int = 5
    """How many candidates the fixed design can afford over the whole run."""

    @property
    def samples(self) -> int:
        return 1 if self.deterministic else self.fixed_samples or MIN_SAMPLES

    @property
    def races(self) -> bool:
        return not (self.fixed_samples or self.deterministic)


@dataclass
class Search:
    """Its fields are sound at every await, so a run that is stopped can report what it has."""

    board: Board
    original: str
    train: Sequence[Query]
    test: Sequence[Query]
    propose: Propose
    design: Design = field(default_factory=Design)
    after_baseline: Callable[[], Awaitable[None]] | None = None
    on_stage: Callable[[str, str], None] = lambda stage, leader: None

    def __post_init__(self) -> None:
        self.iteration_of: dict[str, int] = {self.original: 1}
        self.iterations = 1
        self.survivors: list[str] = []
        self.finalists = [self.original]
        self.thefts: dict[str, list[Taken]] = {}
        self.best = self.original
        self.evidence = Evidence()
        self.exit_reason = ""
        self._chosen = False

    @property
    def verdict(self) -> Verdict:
        if self.best == self.original:
            return "unchanged"
        return "improved" if self.evidence.confirmed else "unconfirmed"

    @property
    def leader(self) -> str:
        return max([self.original, *self.survivors], key=lambda text: self.board.score(text, self.train))

    @property
    def wordings_miss_alike(self) -> bool:
        """Whether several candidates were tried, and none moved a should-trigger query that the original misses."""
        missed = [q for q in self.train if q.should_trigger and self.board.error(self.original, q) > 0.5]
        tried = [text for text in self.iteration_of if text != self.original]
        return (
            self.best == self.original
            and bool(missed and tried)
            and not any(self.board.fired(text, missed) for text in tried)
        )

    def settle_early(self) -> None:
        """After a stop, the best of those sampled in full, unless it would first have to be cleared of theft."""
        if not (self._chosen or self.design.guards):
            self.best = max(self.finalists, key=self._standing)

    async def run(self) -> None:
        self.on_stage("measuring the original", self.original)
        await self.board.fill([self.original], self.train, self.design.samples)
        if self.after_baseline:
            await self.after_baseline()
        # The test side is measured while the rewriter is writing.
        await together(self._rounds(), self.board.fill([self.original], self.test, self.design.samples))
        await self._choose()
        self._chosen = True
        if self.best != self.original and not self.design.deterministic:
            self.on_stage("confirming", self.best)
            await confirm(self.board, self.best, self.original, self.test, self.evidence)
            if self.design.shorten:
                await self._recheck_shorter()

    async def _rounds(self) -> None:
        waiting = [text for text in dict.fromkeys(self.design.own_candidates) if text != self.original]
        self.iteration_of |= dict.fromkeys(waiting, 1)
        # The author wants to know how these do, so each runs the whole course.
        await self.board.fill(waiting, self.train, 1 if self.design.races else self.design.samples)
        self.survivors += [text for text in waiting if self._holds_up(text)]
        blank_rounds = 0
        while not (reason := self._reason_to_stop(blank_rounds)):
            self.iterations += 1
            leader = self.leader
            self.on_stage(f"rewriting, round {self.iterations - 1}", leader)
            wanted = FIELD if self.design.races else min(FIELD, self._fixed_room)
            candidates = await self.propose(leader, list(self.iteration_of), wanted)
            candidates = candidates[: FIELD + 2 if self.design.races else self._fixed_room]
            self.iteration_of |= dict.fromkeys(candidates, self.iterations)
            self.on_stage(f"racing {len(candidates)} candidates", leader)
            ahead = await self._try(candidates, leader)
            self.survivors += ahead
            blank_rounds += not ahead
        self.exit_reason = reason

    @property
    def _fixed_room(self) -> int:
        return self.design.fixed_candidates - sum(iteration > 1 for iteration in self.iteration_of.values())

    def _reason_to_stop(self, blank_rounds: int) -> str | None:
        error = 1 - self.board.score(self.leader, self.train)
        rewritten = len(self.iteration_of) > 1 and self.iterations > 1
        if self.design.shorten:
            if self.survivors and self.iterations > 1:
                return "shortened"
        elif error == 0:
            return "all_passed"
        elif rewritten and not any(self.board.fired(text, self.train) for text in self.iteration_of):
            return "wording_not_the_cause"
        elif error < (WORTH_ANOTHER_ROUND if rewritten else WORTH_A_ROUND) and not self._plainly_failing(rewritten):
            return "little_to_gain"
        if self.iterations >= self.design.max_iterations:
            return "max_iterations"
        if not self.design.races and self._fixed_room <= 0:
            return "max_candidates"
        if blank_rounds >= MAX_BLANK_ROUNDS:
            return "no_gain" if rewritten else "no_candidates"
        return None

    def _plainly_failing(self, rewritten: bool) -> bool:
        return not rewritten and any(self.board.error(self.leader, query) > 0.5 for query in self.train)

    async def _try(self, candidates: list[str], leader: str) -> list[str]:
        if not self.design.races:
            await self.board.fill(candidates, [*self.train, *self.test], self.design.samples)
            return [text for text in candidates if self._holds_up(text)]
        if not self.design.shorten:
            return await race(self.board, candidates, leader, self.train)
        held: list[str] = []
        by_length = sorted(candidates, key=len)
        while by_length and len(held) < 2:
            pair, by_length = by_length[:2], by_length[2:]
            for kind in (True, False):
                await self.board.fill(pair, [query for query in self.train if query.should_trigger == kind], 1)
                pair = [text for text in pair if self._holds_up(text)]
            held += pair
        return held

    def _holds_up(self, text: str) -> bool:
        return self.board.score(text, self.train, self.original) >= self.board.score(self.original, self.train)

    def _comparable_score(self, text: str, queries: Sequence[Query]) -> float:
        """A query that an error left without a sample counts the same for both, so that errors cannot win."""
        return self.board.score(text, [q for q in queries if self.board.seen(self.original, q)], self.original)

    def _standing(self, text: str) -> tuple[float, ...]:
        test, train = (self._comparable_score(text, side) for side in (self.test, self.train))
        if self.design.shorten:
            no_worse = test >= self._comparable_score(self.original, self.test) and self._holds_up(text)
            return no_worse, -len(text), test, train
        return test, train, text == self.original, -len(text)

    async def _choose(self) -> None:
        """Sample the front-runner in full, again and again, until one stays in front and steals nothing."""
        self.on_stage("choosing on the test queries", self.leader)
        field_ = list(dict.fromkeys([*self.survivors, *self.design.own_candidates]))
        if not self.design.races:
            field_ = list(self.iteration_of)
        await self.board.fill(field_, self.test, 1)
        while (front := max([self.original, *field_], key=self._standing)) != self.original:
            if front not in self.finalists:
                await self.board.fill([front], [*self.test, *self.train], self.design.samples)
                self.finalists.append(front)
                continue
            repeats = 1 if self.design.deterministic else 3
            taken = await find_thefts(self.board, front, self.original, self.design.guards, repeats)
            if not taken:
                self.best = front
                return
            self.thefts[front] = taken
            field_.remove(front)

    async def _recheck_shorter(self) -> None:
        """The shortest text that merely tied is the likeliest to have been lucky."""
        fresh = self.board.fresh("recheck")
        await fresh.fill([self.best, self.original], self.test, MIN_SAMPLES)
        if not self.evidence.confirmed and fresh.score(self.best, self.test) < fresh.score(self.original, self.test):
            self.best = self.original
