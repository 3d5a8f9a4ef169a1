"""The hard caps. A request sets aside its worst-case cost before it is sent, so those in flight count too."""

import asyncio

from trigtune.backends.prices import Price
from trigtune.backends.protocol import Tokens
from trigtune.errors import RunStopped
from trigtune.sampling.journal import Journal


class Budget:
    def __init__(self, journal: Journal) -> None:
        self.max_probes: int | None = None
        self.max_cost: float | None = None
        self._journal = journal
        self._forgiven = 0.0
        self._in_flight: set[str] = set()
        self._newcomers = asyncio.Lock()
        self._later_turns_waiting = 0
        self._changed = asyncio.Event()

    def forgive_cut_off_requests(self) -> None:
        """Count each as the dearest reply so far. At worst-case cost, one Ctrl-C could use up the default cap."""
        if dearest := self._journal.totals.dearest:
            self._forgiven = sum(max(0.0, most - dearest) for most in self._journal.unanswered.values())

    def require_probe(self) -> None:
        if self.max_probes is not None and len(self._journal.sent) >= self.max_probes:
            raise RunStopped("max_probes", f"The cap of {self.max_probes:,} probes is reached.")

    async def reserve(self, request: str, most: float, *, first: bool) -> None:
        """Waits while requests in flight may yet cost less than they set aside."""
        journal = self._journal
        # A resumed run collects a batched request that it has already accounted for.
        if request not in journal.unanswered and request not in journal.answered:
            if first:
                async with self._newcomers:
                    await self._room_for(most, first=True)
            else:
                # A probe under way goes ahead of new ones, or a tight cap would start them all and finish none.
                self._later_turns_waiting += 1
                try:
                    await self._room_for(most, first=False)
                finally:
                    self._later_turns_waiting -= 1
                    self._changed.set()
            journal.write("request", id=request, most=most)
        self._in_flight.add(request)

    async def _room_for(self, most: float, *, first: bool) -> None:
        totals = self._journal.totals
        while self.max_cost is not None:
            held = totals.held - self._forgiven
            fits = totals.cost + held + most <= self.max_cost
            if fits and not (first and self._later_turns_waiting):
                return
            if not (fits or self._in_flight):
                cut_off = f", with ${held:.2f} held for requests that were cut off" if held > 0.005 else ""
                message = f"The next request, at up to ${most:.2f}, could pass the cap of ${self.max_cost:g}{cut_off}."
                raise RunStopped("max_cost", message)
            self._changed.clear()
            await self._changed.wait()

    def settle(self, request: str, used: Tokens, price: Price | None) -> None:
        if request not in self._journal.answered:
            self._journal.write("reply", id=request, tokens=used, cost=price(used) if price else 0.0)
        self.give_up(request)

    def give_up(self, request: str) -> None:
        """A request that is never answered may still be billed, so what it set aside stays held."""
        self._in_flight.discard(request)
        self._changed.set()
