"""One try at a probe or a rewrite: its clock, its costs, and its patience with a request that fails."""

import asyncio
import time
from collections.abc import Awaitable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from trigtune.backends.prices import Price
from trigtune.backends.protocol import Tokens
from trigtune.errors import RequestFailed
from trigtune.sampling.budget import Budget
from trigtune.sampling.throttle import FIRST_PAUSE, Throttle

MAX_TRIES = 6
T = TypeVar("T")


class TimedOut(RequestFailed):
    pass


class Attempt:
    """The `Meter` that a back end is given. Time spent waiting on trigtune itself is off the clock."""

    def __init__(
        self, name: str, budget: Budget, price: Price | None, throttle: Throttle | None, timeout: float | None
    ) -> None:
        self.name = name
        self.withheld = False
        """Whether it ended while its first request waited on the cost cap, so that nothing was sent."""
        self._budget, self._price, self._throttle, self._timeout = budget, price, throttle, timeout
        self._sent_at = time.monotonic()
        self._requests = self._setbacks = 0

    async def run(self, call: Awaitable[T]) -> T:
        try:
            async with asyncio.timeout(self._timeout) as self._deadline:
                return await call
        except TimeoutError as error:
            raise TimedOut(f"no answer in {self._timeout or 0:g} seconds; --timeout allows more") from error
        finally:
            self._budget.give_up(self._request)

    @property
    def _request(self) -> str:
        return f"{self.name}-{self._requests}"

    async def reserve(self, most_input: int, most_output: int) -> None:
        self._requests += 1
        if self._price:
            most = self._price(Tokens(cache_write=most_input, output=most_output))
            self.withheld = first = self._requests == 1
            with self._clock_stopped():
                await self._budget.reserve(self._request, most, first=first)
            self.withheld = False
        self._sent_at = time.monotonic()

    def settle(self, used: Tokens) -> None:
        self._budget.settle(self._request, used, self._price)

    async def retry(self, failure: RequestFailed) -> None:
        self._setbacks += 1
        if self._setbacks >= MAX_TRIES:
            raise failure
        with self._clock_stopped():
            self.report(failure)
            await self.back_off(failure, self._setbacks)

    def report(self, failure: RequestFailed) -> None:
        if self._throttle and failure.overloaded:
            self._throttle.overloaded(self._sent_at, failure.retry_after)

    async def back_off(self, failure: RequestFailed, tries: int) -> None:
        if self._throttle and failure.overloaded:
            await self._throttle.pause()
        elif self._throttle and not isinstance(failure, TimedOut):
            await asyncio.sleep(FIRST_PAUSE * 2 ** (tries - 2))

    @contextmanager
    def _clock_stopped(self) -> Iterator[None]:
        deadline, clock = self._deadline.when(), asyncio.get_running_loop().time
        if deadline is None or self._deadline.expired():
            yield
            return
        left = deadline - clock()
        self._deadline.reschedule(None)
        yield
        self._deadline.reschedule(clock() + left)
