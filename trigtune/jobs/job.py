"""What every job that calls a model has: settings, back ends, a sampler and notices."""

from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import Any, ClassVar

from trigtune.backends.choose import Chooser
from trigtune.backends.protocol import Backend, Router, Writer
from trigtune.errors import InputError
from trigtune.jobs.progress import Progress
from trigtune.reporting.results import RouterInfo, Usage
from trigtune.sampling.sampler import Order, Sampler, price_on
from trigtune.settings import DEFAULT_MAX_COST, Settings, load_settings
from trigtune.skills.listing import Listing
from trigtune.tuning.board import Ask, Draw, Record


class Job:
    command: ClassVar[str]
    unused: ClassVar[tuple[str, ...]] = ()
    """Options of other commands. Given outright they are an error; as shared defaults they are dropped."""
    router: Router
    sampler: Sampler

    def __init__(self, target: str | Path, options: Mapping[str, Any], stored: Mapping[str, Any] | None = None) -> None:
        options = dict(options)
        self.target = target
        self.progress: Progress = options.pop("progress", None) or Progress()
        self._own_router: Router | None = options.pop("router") if isinstance(options.get("router"), Router) else None
        if wrong := [name for name in self.unused if options.get(name)]:
            raise InputError(f"{self.command} has no option --{wrong[0].replace('_', '-')}. Leave it out.")
        for text in (str(target), *map(str, options.values())):
            if text != text.encode("utf-8", "replace").decode():
                raise InputError(f"{text} is not valid UTF-8. Rename or retype it.")
        dropped = {name: Settings.model_fields[name].default for name in self.unused}
        self.settings = load_settings(options, stored).model_copy(update=dropped)
        self.writer: Writer | None = None
        self.notices: list[str] = []
        self.stage, self.leader = "starting", ""
        self._chooser = Chooser(self.settings)
        self._to_close = AsyncExitStack()

    @asynccontextmanager
    async def closing(self) -> AsyncIterator[None]:
        async with self._to_close:
            yield

    async def connect(self, *, writes: bool = False) -> None:
        """Choose the back ends. Nothing is sent yet."""
        self.router = await self._chooser.router(self._own_router)
        self._to_close.push_async_callback(self.router.close)
        self.notice(*self._chooser.notices)
        if self.offline and self.settings.model:
            self.notice("The offline router calls no model, so --model does not change what it measures.")
        if writes and (writer := await self._chooser.writer()):
            self.writer = writer
            self._to_close.push_async_callback(writer.close)
        self.sampler = Sampler(self.router, self.settings.concurrency, self.settings.timeout)
        self.sampler.on_change = self._show_progress
        if any(self._prices().values()):
            self.sampler.budget.max_cost = (
                DEFAULT_MAX_COST if self.settings.max_cost is None else self.settings.max_cost
            )

    def notice(self, *messages: str) -> None:
        for message in messages:
            if message not in self.notices:
                self.notices.append(message)
                self.progress.say(message)

    def enter(self, stage: str, leader: str = "") -> None:
        self.stage, self.leader = stage, leader
        self._show_progress()

    def draw(self, listing_of: Callable[[str], Listing], watch_of: Callable[[str], frozenset[str]]) -> Draw:
        """A board's way to the sampler: the listing for a description, and the skills that a query measures."""

        async def draw(asks: Sequence[Ask], record: Record) -> None:
            orders = [
                Order(ask.query, listing_of(ask.description), watch_of(ask.query), ask.model, (ask.purpose, ask.number))
                for ask in asks
            ]
            await self.sampler.sample(orders, lambda index, observation: record(asks[index], observation))

        return draw

    @property
    def offline(self) -> bool:
        return self.router.kind == "offline"

    @property
    def listing_budget(self) -> int | None:
        return None if self.offline else self.router.listing_budget()

    @property
    def router_info(self) -> RouterInfo:
        router, writer = self.router, self.writer
        return RouterInfo(
            kind=router.kind,
            model=router.models[0],
            models=list(router.models),
            label=router.label,
            payer=router.payer,
            workspace=self.settings.workspace.resolve().name if self.settings.workspace else None,
            rewriter=writer.model if writer else None,
        )

    @property
    def unpriced(self) -> list[tuple[Backend, str]]:
        """The models whose use cannot be put in dollars."""
        return [key for key, priced in self._prices().items() if not priced]

    def usage(self, seconds: float = 0.0) -> Usage:
        totals = self.sampler.journal.totals
        return Usage(
            probes=len(self.sampler.journal.sent),
            failed_probes=totals.failed_probes,
            rewrites=totals.rewrites,
            input_tokens=totals.tokens.all_input,
            output_tokens=totals.tokens.output,
            cost_usd=None if self.unpriced else round(totals.cost, 6),
            seconds=round(seconds, 2),
        )

    def router_line(self, rivals: str = "") -> str:
        if self.offline:
            return f"Router   offline preview: it matches words, calls no model and costs nothing{rivals}"
        return f"Router   {paid_by(self.router, self.router.models)}{rivals}"

    def _prices(self) -> dict[tuple[Backend, str], bool]:
        used: list[tuple[Backend, str]] = [(self.router, model) for model in self.router.models if not self.offline]
        used += [(self.writer, self.writer.model)] if self.writer else []
        return {(backend, model): price_on(backend, model) is not None for backend, model in used}

    def _show_progress(self) -> None:
        totals = self.sampler.journal.totals
        self.progress.update(self.stage, len(self.sampler.journal.observations), totals.cost or None, self.leader)


def paid_by(backend: Backend, models: Sequence[str]) -> str:
    return f"{backend.label}, {' and '.join(models)}, paid by {backend.payer}"
