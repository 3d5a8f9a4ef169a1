"""Delivers the `api` router's requests through the Message Batches API."""

import asyncio
import json
import time
from collections.abc import Awaitable, Callable, Iterator
from typing import Any, Protocol, TypeVar

import anthropic
from anthropic.types import Message

from trigtune.backends.api.account import Account
from trigtune.backends.api.client import Client, Request
from trigtune.errors import InputError, RequestFailed, RouterError, TrigtuneError

MAX_REQUESTS = 100_000
MAX_BYTES = 250_000_000
_QUIET = 0.2
_LONGEST_POLL = 60.0
_CLOCK_SKEW = 120.0
T = TypeVar("T")


class BatchLog(Protocol):
    """Where submissions are written down, so that a resumed run collects them instead of sending them again."""

    batches: dict[str, list[str]]
    unconfirmed_batches: list[tuple[float, list[str]]]

    def record_submitting(self, requests: list[str]) -> None: ...

    def record_batch(self, batch: str | None, requests: list[str]) -> None: ...


class BatchClient(Client):
    def __init__(self, account: Account, log: BatchLog, say: Callable[[str], None]) -> None:
        if account.provider not in ("anthropic", "keyless"):
            raise InputError(f"{account.label} has no Message Batches API. Leave out --batch.")
        super().__init__(account)
        self._log, self._say = log, say
        self._queue: dict[str, tuple[Request, asyncio.Future[Message]]] = {}
        self._collected: dict[str, dict[str, Any]] = {}
        self._worker: asyncio.Task[None] | None = None

    async def send(self, request: Request, request_id: str) -> Message:
        future: asyncio.Future[Message] = asyncio.get_running_loop().create_future()
        self._queue[request_id] = request, future
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._work())
        return await future

    async def _work(self) -> None:
        while self._queue:
            size = 0
            while size != len(self._queue):
                size = len(self._queue)
                await asyncio.sleep(_QUIET)
            waiting = {key: entry for key, entry in self._queue.items() if not entry[1].cancelled()}
            self._queue = {}
            try:
                outcomes = await self._deliver({key: request for key, (request, _) in waiting.items()})
            except Exception as error:
                outcomes = dict.fromkeys(waiting, error)
            for key, (_, future) in waiting.items():
                outcome = outcomes.get(key) or RequestFailed("the batch has no result for this request")
                if future.done():
                    continue
                if isinstance(outcome, Exception):
                    future.set_exception(outcome)
                else:
                    future.set_result(outcome)

    async def _deliver(self, requests: dict[str, Request]) -> dict[str, Message | Exception]:
        await self._adopt_unconfirmed()
        # A result is handed out once, so a request that comes again after failing is submitted again.
        known = {key for batch, keys in self._log.batches.items() for key in self._collected.get(batch, keys)}
        for part in split_at_limits({key: request for key, request in requests.items() if key not in known}):
            await self._submit(part)
        outcomes: dict[str, Message | Exception] = {}
        for batch, keys in list(self._log.batches.items()):
            if wanted := requests.keys() & keys:
                if batch not in self._collected:
                    self._collected[batch] = await self._collect(batch)
                results = self._collected[batch]
                outcomes |= {key: _outcome(results.pop(key)) for key in wanted if key in results}
        return outcomes

    async def _submit(self, requests: dict[str, Request]) -> None:
        keys = list(requests)
        self._log.record_submitting(keys)
        try:
            with self.translated():
                batch = await self.sdk.messages.batches.create(
                    requests=[{"custom_id": key, "params": request} for key, request in requests.items()]
                )
        except TrigtuneError as error:
            if _may_have_arrived(error.__cause__):
                raise RouterError(f"It is not known whether the batch arrived: {error}. Resume to find out.") from error
            self._log.record_batch(None, keys)
            raise
        self._log.record_batch(batch.id, keys)
        self._say(f"Submitted batch {batch.id} of {len(keys):,} requests. It may take up to 24 hours.")

    async def _adopt_unconfirmed(self) -> None:
        """A run killed before the service answered may have a batch under way whose id it never learned."""
        for sent_at, keys in list(self._log.unconfirmed_batches):
            page = await self._patiently(lambda: self.sdk.messages.batches.list(limit=1000))
            matches = [
                batch
                for batch in page.data
                if batch.id not in self._log.batches
                and batch.created_at.timestamp() > sent_at - _CLOCK_SKEW
                and sum(batch.request_counts.to_dict().values()) == len(keys)
            ]
            nearest = min(matches, key=lambda batch: abs(batch.created_at.timestamp() - sent_at), default=None)
            self._log.record_batch(nearest.id if nearest else None, keys)

    async def _collect(self, batch: str) -> dict[str, Any]:
        started = time.monotonic()
        while (await self._patiently(lambda: self.sdk.messages.batches.retrieve(batch))).processing_status != "ended":
            await asyncio.sleep(min(_LONGEST_POLL, 0.5 + (time.monotonic() - started) / 5))

        async def download() -> dict[str, Any]:
            return {entry.custom_id: entry.result async for entry in await self.sdk.messages.batches.results(batch)}

        return await self._patiently(download)

    async def _patiently(self, call: Callable[[], Awaitable[T]]) -> T:
        """A hiccup while waiting must not look like failed requests, which would be paid for again."""
        for pause in (1, 2, 4, 8, 16, 32):
            try:
                with self.translated():
                    return await call()
            except RequestFailed as error:
                problem = error
                await asyncio.sleep(pause)
        raise RouterError(f"Cannot check on the batch: {problem}. It goes on running; resume later.")

    async def close(self) -> None:
        if self._worker:
            self._worker.cancel()
            await asyncio.wait([self._worker])
        await super().close()


def split_at_limits(requests: dict[str, Request]) -> Iterator[dict[str, Request]]:
    part: dict[str, Request] = {}
    size = 0
    for key, request in requests.items():
        length = len(json.dumps(request, default=lambda block: block.to_dict())) + 100
        if part and (len(part) >= MAX_REQUESTS or size + length > MAX_BYTES):
            yield part
            part, size = {}, 0
        part[key] = request
        size += length
    if part:
        yield part


def _may_have_arrived(cause: BaseException | None) -> bool:
    if isinstance(cause, anthropic.APIStatusError):
        return cause.status_code >= 500 and cause.status_code != 529
    return isinstance(cause, anthropic.APIError | ValueError)


def _outcome(result: Any) -> Message | Exception:
    if result.type == "succeeded":
        message: Message = result.message
        return message
    if result.type == "errored":
        return RequestFailed(f"{result.error.error.type}: {result.error.error.message}")
    return RequestFailed(f"the batched request was {result.type}")
