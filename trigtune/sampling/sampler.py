"""The one path to a model. It looks in the journal first, keeps to the caps, retries, and writes down what it gets."""

import asyncio
import secrets
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import asdict
from typing import NamedTuple

from trigtune.backends.prices import Price, price_of
from trigtune.backends.protocol import Answer, Backend, Observation, Probe, Router, Writer
from trigtune.errors import RequestFailed, RouterError, RunStopped, UnusableAnswer
from trigtune.sampling.attempt import MAX_TRIES, Attempt, TimedOut
from trigtune.sampling.budget import Budget
from trigtune.sampling.journal import Journal
from trigtune.sampling.throttle import Throttle
from trigtune.skills.listing import Listing
from trigtune.tasks import together
from trigtune.text import digest

_SECONDS_TO_WRITE = 300
_PAUSES_TO_GIVE_UP = 8
_DEAD_QUERIES_TO_GIVE_UP = 3


class Order(NamedTuple):
    query: str
    listing: Listing
    watch: frozenset[str]
    model: str
    label: Hashable
    """Tells this sample from others of the same query, in a way that a resumed run repeats."""


class Sampler:
    def __init__(self, router: Router, concurrency: int | None, timeout: float) -> None:
        self.journal = Journal()
        self.budget = Budget(self.journal)
        self.on_change: Callable[[], None] = lambda: None
        self._router, self._timeout = router, timeout
        self._concurrency = concurrency or router.concurrency
        self._throttle = Throttle(self._concurrency)
        self._warm: dict[Hashable, asyncio.Event] = {}
        self._stop: RunStopped | None = None
        self._errors = 0
        self._given_up: set[str] = set()
        self._dead_queries: set[str] = set()
        self._last_failure = ""

    async def sample(self, orders: Sequence[Order], record: Callable[[int, Observation | None], None]) -> None:
        """Record each order's outcome by its index; None is an error. At a cap, probes in flight still finish."""
        pending = []
        for index, order in enumerate(orders):
            key = digest(order.listing.id, order.query, order.model, order.label)
            if key in self.journal.observations:
                record(index, self.journal.observations[key])
            else:
                pending.append((index, key, order))

        async def work(queue: Iterator[tuple[int, str, Order]]) -> None:
            for index, key, order in queue:
                record(index, await self._probe(key, order))
                self.on_change()
                # A router that never waits would otherwise never let Ctrl-C in.
                await asyncio.sleep(0)

        queue = iter(pending)
        try:
            await together(*(work(queue) for _ in pending[: None if self._router.batched else self._concurrency]))
        except RunStopped as stop:
            if stop.reason != "usage_limit":
                self._require_working()
            raise
        self._require_working()

    def _require_working(self) -> None:
        successes = len(self.journal.observations)
        if self._errors > successes or (self._last_failure and not successes):
            raise self._broken()

    async def _probe(self, key: str, order: Order) -> Observation | None:
        successes, tries = len(self.journal.observations), 0
        failed_before = order.query in self._given_up or key in self.journal.failures
        while tries < MAX_TRIES:
            attempt = self._attempt(key, self._router, order.model, self._timeout)
            try:
                return await self._in_turn(key, order, attempt)
            except RunStopped as stop:
                self._stop = self._stop or stop
                raise self._stop from None
            except RequestFailed as failure:
                self._last_failure = str(failure)
                attempt.report(failure)
                if self._throttle.pauses_in_a_row >= _PAUSES_TO_GIVE_UP:
                    raise self._broken() from failure
                tries += 2 if isinstance(failure, TimedOut) else 1
                if tries < MAX_TRIES:
                    await attempt.back_off(failure, tries)
        self._errors += 1
        # While other probes succeed, the fault lies with the query and not with the router.
        self._given_up.add(order.query)
        if successes == len(self.journal.observations) and not failed_before:
            self._dead_queries.add(order.query)
        if len(self._dead_queries) >= _DEAD_QUERIES_TO_GIVE_UP:
            raise self._broken()
        return None

    async def _in_turn(self, key: str, order: Order, attempt: Attempt) -> Observation:
        if self._router.batched:
            return await self._send(key, order, attempt)
        shared = self._router.cache_key(order.listing)
        first = asyncio.Event()
        if shared is not None and (warm := self._warm.setdefault((shared, order.model), first)) is not first:
            await warm.wait()
        try:
            async with self._throttle.slot():
                return await self._send(key, order, attempt)
        finally:
            first.set()

    async def _send(self, key: str, order: Order, attempt: Attempt) -> Observation:
        if self._stop:
            raise self._stop
        journal = self.journal
        if attempt.name not in journal.sent:
            self.budget.require_probe()
            journal.write("sent", id=attempt.name)
        probe = Probe(order.query, order.listing, order.watch, order.model, attempt.name, attempt)
        try:
            seen = await attempt.run(self._router.probe(probe))
        except RequestFailed as failure:
            journal.write("failure", key=key, error=str(failure))
            raise
        finally:
            if attempt.withheld:
                journal.write("withheld", id=attempt.name)
        journal.write("probe", key=key, query=order.query, model=order.model, **asdict(seen))
        self._throttle.succeeded()
        self._dead_queries.clear()
        return seen

    async def write(self, writer: Writer, key: str, prompt: str, shape: type[Answer]) -> Answer | None:
        """None if the answer was not in the form asked for."""
        tries = 0
        while key not in self.journal.answers:
            if self._stop:
                raise self._stop
            attempt = self._attempt(key, writer, writer.model, max(self._timeout, _SECONDS_TO_WRITE))
            try:
                await self._write_once(writer, key, prompt, shape, attempt)
            except (RequestFailed, RouterError) as failure:
                tries += 3 if isinstance(failure, TimedOut) else 1
                if tries >= MAX_TRIES or isinstance(failure, RouterError):
                    raise RunStopped(
                        "rewriter_failed", f"The rewriter failed: {str(failure).rstrip('.')}."
                    ) from failure
                attempt.report(failure)
                await attempt.back_off(failure, tries)
        self.on_change()
        answer = self.journal.answers[key]
        return None if answer is None else shape.model_validate(answer)

    async def _write_once(self, writer: Writer, key: str, prompt: str, shape: type[Answer], attempt: Attempt) -> None:
        try:
            answer = (await attempt.run(writer.write(prompt, shape, attempt))).model_dump()
        except UnusableAnswer:
            answer = None
        self.journal.write("rewrite", key=key, answer=answer)

    def _attempt(self, key: str, backend: Backend, model: str, timeout: float) -> Attempt:
        backend.load()
        price = price_on(backend, model)
        if self._router.batched:
            # A resumed run comes to the same name, and so collects the request instead of sending it again.
            name = f"{self.journal.header['salt']}{key}-{self.journal.failures[key]}"
            return Attempt(name, self.budget, price, None, None)
        return Attempt(secrets.token_hex(8), self.budget, price, self._throttle, timeout)

    def _broken(self) -> RouterError:
        cause = self._last_failure.rstrip(".")
        remedy = "Check the connection and the model; `trigtune try` sends one probe."
        return RouterError(f"The router keeps failing ({cause}), so there is no score.\n{remedy}")


def price_on(backend: Backend, model: str) -> Price | None:
    batched = isinstance(backend, Router) and backend.batched
    return price_of(model, batched=batched) if backend.billed else None
