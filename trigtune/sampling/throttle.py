"""How many requests are in flight. When the service is overloaded, the whole run pauses and narrows."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

FIRST_PAUSE = 0.25
_NARROWING = 0.6
_WIDENING = 0.5


class Throttle:
    def __init__(self, concurrency: int) -> None:
        self.pauses_in_a_row = 0
        self._most = concurrency
        self._width = float(concurrency)
        self._in_flight = 0
        self._paused_at = self._paused_until = float("-inf")
        self._queue = asyncio.Lock()
        self._freed = asyncio.Event()

    @asynccontextmanager
    async def slot(self) -> AsyncIterator[None]:
        async with self._queue:
            while self._in_flight >= int(self._width):
                self._freed.clear()
                await self._freed.wait()
            await self.pause()
            self._in_flight += 1
        try:
            yield
        finally:
            self._in_flight -= 1
            self._freed.set()

    async def pause(self) -> None:
        while (left := self._paused_until - time.monotonic()) > 0:
            await asyncio.sleep(left)

    def succeeded(self) -> None:
        self.pauses_in_a_row = 0
        self._width = min(self._most, self._width + _WIDENING)

    def overloaded(self, sent_at: float, retry_after: float | None) -> None:
        now, wait = time.monotonic(), retry_after or 0.0
        # Requests that were already in flight at the last pause bring no news.
        if sent_at >= self._paused_at:
            wait = max(wait, FIRST_PAUSE * 2**self.pauses_in_a_row)
            self._paused_at = now
            self.pauses_in_a_row += 1
            self._width = max(1.0, self._width * _NARROWING)
        self._paused_until = max(self._paused_until, now + wait)
