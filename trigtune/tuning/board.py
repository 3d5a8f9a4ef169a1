"""The samples taken so far, for each description, query and model."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from trigtune.backends.protocol import Observation
from trigtune.queries.query import Query
from trigtune.tuning.scores import Rate, balanced_accuracy


class Ask(NamedTuple):
    description: str
    query: str
    model: str
    purpose: str
    number: int
    """With `purpose`, tells this sample from the query's others, so that a resumed run finds it in the journal."""


Record = Callable[[Ask, Observation | None], None]
Draw = Callable[[Sequence[Ask], Record], Awaitable[None]]
"""Takes the samples and records each as it ends. None is an error."""


@dataclass(slots=True)
class Tally:
    asked: int = 0
    samples: dict[int, Observation | None] = field(default_factory=dict)
    """By number, not by arrival: pairs must not depend on which probe ended first."""

    @property
    def seen(self) -> list[Observation]:
        return [observation for _, observation in sorted(self.samples.items()) if observation is not None]

    @property
    def errors(self) -> int:
        return len(self.samples) - len(self.seen)

    def triggers(self, skill: str) -> int:
        return sum(skill in observation.skills for observation in self.seen)


class Board:
    def __init__(self, skill: str, models: Sequence[str], draw: Draw, purpose: str = "search") -> None:
        self.skill = skill
        self.models = models
        self._draw = draw
        self._purpose = purpose
        self._tallies: defaultdict[tuple[str, str, str], Tally] = defaultdict(Tally)

    def fresh(self, purpose: str, models: Sequence[str] | None = None) -> "Board":
        """An empty board whose samples are independent of these."""
        return Board(self.skill, models or self.models, self._draw, purpose)

    def seen_by(self, skill: str) -> "Board":
        """The same samples, judged for another skill in the listing."""
        other = Board(skill, self.models, self._draw, self._purpose)
        other._tallies = self._tallies
        return other

    def on(self, models: Sequence[str]) -> "Board":
        """The same samples, on some of the models."""
        other = self.seen_by(self.skill)
        other.models = models
        return other

    async def fill(self, descriptions: Iterable[str], queries: Iterable[Query], samples: int) -> None:
        """Bring each description up to `samples` on each query."""
        descriptions = list(descriptions)
        await self.fill_each((description, query, samples) for query in queries for description in descriptions)

    async def fill_each(self, wanted: Iterable[tuple[str, Query, int]]) -> None:
        asks = []
        for description, query, samples in wanted:
            for model in self.models:
                tally = self.tally(description, query, model)
                asks += [Ask(description, query.text, model, self._purpose, n) for n in range(tally.asked, samples)]
                tally.asked = max(tally.asked, samples)
        if asks:
            await self._draw(asks, self._record)

    def _record(self, ask: Ask, observation: Observation | None) -> None:
        self._tallies[ask.description, ask.query, ask.model].samples[ask.number] = observation

    def tally(self, description: str, query: Query, model: str) -> Tally:
        return self._tallies[description, query.text, model]

    def seen(self, description: str, query: Query) -> list[Observation]:
        return [observation for model in self.models for observation in self.tally(description, query, model).seen]

    def rate(self, description: str, query: Query, model: str) -> float | None:
        samples = self.tally(description, query, model).samples.values()
        fired = [self.skill in observation.skills for observation in samples if observation is not None]
        return sum(fired) / len(fired) if fired else None

    def error(self, description: str, query: Query) -> float:
        """How often it went wrong on the worst model; 0 with no sample."""
        rates = [rate for model in self.models if (rate := self.rate(description, query, model)) is not None]
        return max((abs(query.should_trigger - rate) for rate in rates), default=0.0)

    def rates(self, description: str, queries: Iterable[Query], model: str, default: str | None = None) -> list[Rate]:
        """Where `description` has no sample, the `default` description's rate stands in."""
        found = []
        for query in queries:
            rate = self.rate(description, query, model)
            if rate is None and default is not None:
                rate = self.rate(default, query, model)
            if rate is not None:
                found.append((query.should_trigger, rate))
        return found

    def scores(self, description: str, queries: Sequence[Query], default: str | None = None) -> dict[str, float]:
        return {m: balanced_accuracy(self.rates(description, queries, m, default)) or 0.0 for m in self.models}

    def score(self, description: str, queries: Sequence[Query], default: str | None = None) -> float:
        """The worst model's score."""
        return min(self.scores(description, queries, default).values())

    def fired(self, description: str, queries: Iterable[Query]) -> bool:
        return any(self.rate(description, query, model) for query in queries for model in self.models)
