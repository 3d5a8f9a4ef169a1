"""The hard caps. A request sets aside its worst-case cost before it is sent, so those in flight count too."""

import asyncio

from trigtune.backends.prices import Price
from trigtune.backends.protocol import Tokens
from trigtune.errors import RunStopped
from trigtune.sampling.journal import Totals


class Budget:
    def __init__(self, totals: Totals) -> None:
        self.max_probes: int | None = None
        self.max_cost: float | None = None
        self._totals = totals
        self._open: set[Tab] = set()
        self._committed = 0.0
        """Set aside or spent, and not yet in the totals."""
        self._queue = asyncio.Lock()
        self._freed = asyncio.Event()

    def require_probe(self, unjournalled: int) -> None:
        if self.max_probes is not None and self._totals.probes + unjournalled >= self.max_probes:
            raise RunStopped("max_probes", f"The cap of {self.max_probes:,} probes is reached.")

    async def set_aside(self, tab: "Tab", cost: float) -> None:
        """Waits while requests in flight may yet cost less than they set aside."""
        async with self._queue:
            while self.max_cost is not None and self._totals.cost + self._committed + cost > self.max_cost:
                if not self._open:
                    raise RunStopped("max_cost", f"The next request could pass the cap of ${self.max_cost:g}.")
                self._freed.clear()
                await self._freed.wait()
            self._committed += cost
            self._open.add(tab)

    def release(self, tab: "Tab", amount: float) -> None:
        self._committed -= amount
        self._open.discard(tab)
        self._freed.set()


class Tab:
    """What one probe or rewrite uses, over all its requests."""

    def __init__(self, budget: Budget, price: Price | None) -> None:
        self.tokens, self.cost = Tokens(), 0.0
        self._budget, self._price = budget, price
        self._set_aside = 0.0

    async def reserve(self, most_input: int, most_output: int) -> None:
        if self._price:
            most = self._price(Tokens(cache_write=most_input, output=most_output))
            await self._budget.set_aside(self, most)
            self._set_aside += most

    def settle(self, used: Tokens) -> None:
        self.tokens = self.tokens.plus(used)
        if self._price:
            cost = self._price(used)
            self.cost += cost
            self._budget.release(self, self._set_aside - cost)
            self._set_aside = 0.0

    def close(self) -> dict[str, object]:
        """The fields for its journal line. A request cut off unanswered may be billed, so its share stays held."""
        self._budget.release(self, self.cost)
        return {"tokens": self.tokens, "cost": self.cost}
