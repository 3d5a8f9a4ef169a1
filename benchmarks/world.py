"""A simulated world with known answers, fitted to recorded Claude decisions.

A description has a reach and a leak. It fires with probability sigmoid(level + u + e), where the level is the reach
for a should-trigger query and the leak otherwise, u belongs to the query and e to the pair.
"""

import math
import random
from dataclasses import dataclass
from functools import cache
from statistics import NormalDist, fmean

from trigtune.queries.query import Query

ORIGINAL_REACH = {"weak": -1, "typical": 3, "good": 6, "equal": 2, "memorising": 0}
ORIGINAL = "original"
_QUANTILES = [NormalDist().inv_cdf((n + 0.5) / 200) for n in range(200)]


def sigmoid(x: float) -> float:
    return 1 / (1 + math.exp(-x))


@cache
def _mean_rate(level: float, spread: float) -> float:
    return fmean(sigmoid(level + spread * z) for z in _QUANTILES)


@dataclass(frozen=True)
class Shape:
    positives: int = 10
    negatives: int = 10
    noise: float = 1.0


class World:
    """Everything but the coin flips is a function of the seed, so two methods meet the same world."""

    def __init__(self, kind: str, seed: int, shape: Shape) -> None:
        self.kind, self.seed, self.noise = kind, seed, shape.noise
        labels = [True] * shape.positives + [False] * shape.negatives
        self.queries = [Query(f"task{number}", label) for number, label in enumerate(labels)]
        self.labels = {query.text: query.should_trigger for query in self.queries}
        self.memorised: set[str] = set()
        self._difficulty = {text: self._random(text).gauss(0, 3 * self.noise) for text in self.labels}
        self._levels: dict[str, tuple[float, float]] = {ORIGINAL: (ORIGINAL_REACH[kind], -9)}
        self._rates: dict[tuple[str, str], float] = {}
        self._coins = self._random("coins")

    def _random(self, *key: object) -> random.Random:
        return random.Random(repr((self.kind, self.seed, *key)))

    def rewrite(self) -> str:
        name = f"rewrite-{len(self._levels):03}"
        draw = self._random(name)
        reach, leak = draw.gauss(3.5, 2), draw.gauss(-8, 1.5)
        self._levels[name] = (reach + 3, -1) if draw.random() < 0.15 else (reach, leak)
        return name

    def _behaves_as(self, description: str) -> str:
        return ORIGINAL if self.kind in ("equal", "memorising") else description

    def rate(self, description: str, query: str) -> float:
        if self.kind == "memorising" and description != ORIGINAL and query in self.memorised:
            return 0.98 if self.labels[query] else 0.02
        key = self._behaves_as(description), query
        if key not in self._rates:
            reach, leak = self._levels[key[0]]
            level = reach if self.labels[query] else leak
            self._rates[key] = sigmoid(level + self._difficulty[query] + self._random(*key).gauss(0, 2 * self.noise))
        return self._rates[key]

    def fires(self, description: str, query: str) -> bool:
        return self._coins.random() < self.rate(description, query)

    def true_accuracy(self, description: str) -> float:
        """Balanced accuracy over all possible queries."""
        reach, leak = self._levels[self._behaves_as(description)]
        spread = self.noise * math.hypot(3, 2)
        return (_mean_rate(reach, spread) + 1 - _mean_rate(leak, spread)) / 2
