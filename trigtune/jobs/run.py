"""The life of a run: the estimate and the caps, a folder with its journal, the work, and the saved result."""

import math
import shutil
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any, Generic, TypeVar

import trigtune
from trigtune.backends.protocol import PROBE_MAX_TOKENS, Tokens, most_tokens
from trigtune.errors import InputError, RunStopped
from trigtune.files import require_writable
from trigtune.jobs.job import Job, paid_by
from trigtune.reporting import store
from trigtune.reporting.results import Estimate, RunResult, Stop, Usage
from trigtune.sampling.journal import read_header
from trigtune.sampling.sampler import price_on
from trigtune.settings import PROBES_PER_QUERY, restored
from trigtune.skills.listing import Listing
from trigtune.text import count, shell_command

Result = TypeVar("Result", bound=RunResult)
_LIKELY_REWRITE = Tokens(input=5000, output=2500)


@dataclass(frozen=True)
class Plan:
    name: str
    """Of the folder that the run goes in."""
    listing: Listing
    queries: int
    probes: int
    """Expected, on each model."""
    identity: dict[str, str]
    """What may not differ when the run is resumed."""
    rivals_line: str
    queries_line: str
    listings: int = 1
    rewrites: int = 0


class Run(Job, ABC, Generic[Result]):
    def __init__(self, target: str | Path, options: Mapping[str, Any]) -> None:
        self._resumed = read_header(Path(options["resume"])) if options.get("resume") else {}
        if self._resumed.get("command", self.command) != self.command:
            raise InputError(f"That run was started by {self._resumed['command']}. Resume it with the same command.")
        stored = restored(self._resumed["settings"], Path(options["resume"])) if self._resumed else {}
        # To keep the cap that stopped the run would only stop it again.
        stored.pop(self._resumed.get("stopped_by", ""), None)
        super().__init__(target, options, stored)
        self.dry_run = False

    @abstractmethod
    async def prepare(self) -> Plan:
        """Read and check the input."""

    @abstractmethod
    async def work(self) -> None: ...

    @abstractmethod
    def result(self, stopped: Stop | None, **common: Any) -> Result:
        """From whatever has been measured."""

    async def estimate(self) -> Estimate:
        self.dry_run = True
        async with self.closing():
            expected = self._announce(await self.prepare())
            if refusal := self._refusal(expected):
                self.notice(refusal)
            budget = self.sampler.budget
            return Estimate(
                router=self.router_info,
                usage=expected,
                notices=self.notices,
                max_probes=budget.max_probes,
                max_cost=budget.max_cost,
            )

    async def run(self) -> Result:
        started = time.monotonic()
        async with self.closing():
            for path in filter(None, (self.settings.markdown, self.settings.junit)):
                require_writable(path)
            plan = await self.prepare()
            identity = self._check_identity(plan)
            if refusal := self._refusal(self._announce(plan)):
                raise InputError(refusal)
            folder = self.settings.resume or store.new_run_folder(self.settings.out, plan.name)
            journal = self.sampler.journal
            try:
                with journal.kept_in(folder):
                    journal.begin(command=self.command, settings=self.settings.stored(folder), identity=identity)
                    if self.settings.max_cost is None and not self.router.batched:
                        self.sampler.budget.forgive_cut_off_requests()
                    stopped = await self._work_until_stopped(folder)
                    result = self.result(
                        stopped,
                        trigtune_version=trigtune.__version__,
                        created=datetime.now().astimezone().isoformat(timespec="seconds"),
                        run_dir=str(folder),
                        router=self.router_info,
                        usage=self.usage(time.monotonic() - started),
                        listed={entry.name: entry.text for entry in plan.listing.entries},
                    )
                    store.save(result, self.settings.markdown, self.settings.junit)
            except BaseException:
                if journal.holds_work:
                    self.progress.say(f"The work so far is kept. To go on: {self._resume_command(folder)}")
                elif not self.settings.resume:
                    shutil.rmtree(folder, ignore_errors=True)
                    with suppress(OSError):
                        folder.parent.rmdir()
                raise
            return result

    async def _work_until_stopped(self, folder: Path) -> Stop | None:
        try:
            await self.work()
        except RunStopped as stop:
            self.sampler.journal.write("stop", reason=stop.reason)
            return Stop(reason=stop.reason, message=str(stop), resume_command=self._resume_command(folder, stop.reason))
        return None

    def _resume_command(self, folder: Path, reason: str = "") -> str:
        budget, (probes, cost) = self.sampler.budget, (self._expected.probes, self._expected.cost_usd or 0)
        raised: list[object] = []
        if reason == "max_probes":
            raised = ["--max-probes", 2 * max(budget.max_probes or 0, probes)]
        elif reason == "max_cost":
            raised = ["--max-cost", math.ceil(2 * max(budget.max_cost or 0, cost) + 1)]
        return shell_command("trigtune", self.command, self.target, "--resume", folder, *raised)

    def _check_identity(self, plan: Plan) -> dict[str, str]:
        identity = plan.identity | {
            "router": self.router.kind + (" in batches" if self.router.batched else ""),
            "model": ", ".join(self.router.models),
            "workspace": self.router_info.workspace or "",
        }
        for part, value in self._resumed.get("identity", {}).items():
            if identity.get(part) != value:
                raise InputError(
                    f"Cannot resume {self.settings.resume}: there has been a change to its {part}. "
                    "Undo the change, or start a new run."
                )
        return identity

    def _announce(self, plan: Plan) -> Usage:
        """Set the probe cap, and say who pays and how much before anything is spent."""
        budget, say = self.sampler.budget, self.progress.say
        done = self._resumed.get("done", 0) // len(self.router.models)
        self._expected = expected = self._expected_usage(replace(plan, probes=max(0, plan.probes - done)))
        default = None if self.offline else PROBES_PER_QUERY * plan.queries * len(self.router.models)
        budget.max_probes = self.settings.max_probes or default
        say(self.router_line(f"; {plan.rivals_line}"))
        if (writer := self.writer) and (writer.kind, writer.model) != (self.router.kind, self.router.models[0]):
            say(f"Rewriter {paid_by(writer, [writer.model])}")
        say(f"Queries  {plan.queries_line}")
        if self.offline and self.writer and expected.cost_usd is not None:
            say(f"Budget   about ${expected.cost_usd:.2f}, at most ${budget.max_cost:g}")
        elif not self.offline:
            money = f"; about ${expected.cost_usd:.2f}" if expected.cost_usd is not None else ""
            money += f", at most ${budget.max_cost:g}" if money and budget.max_cost is not None else ""
            say(f"Budget   about {count(expected.probes, 'probe')}, at most {budget.max_probes:,}{money}")
        if self.router.batched:
            self._warn_of_many_batches(plan)
        for backend, model in self.unpriced[:1]:
            reason = f"{model} has no known price" if backend.billed else f"{backend.payer} is not billed by the token"
            only = "--max-probes is the only cap" if budget.max_cost is None else "--max-cost does not count its use"
            self.notice(f"As {reason}, {only}." if backend.kind != "custom" else f"With your own router, {only}.")
        return expected

    def _warn_of_many_batches(self, plan: Plan) -> None:
        most = Tokens(cache_write=2000 + most_tokens(plan.listing.text), output=PROBE_MAX_TOKENS)
        prices = filter(None, (price_on(self.router, model) for model in self.router.models))
        needed, cap = plan.probes * sum(price(most) for price in prices), self.sampler.budget.max_cost
        if cap and needed > cap:
            self.notice(
                f"The cap must cover each request's worst case, so this takes {math.ceil(needed / cap)} or more "
                f"batches in turn. --max-cost {math.ceil(needed)} sends it at once, for the same likely cost."
            )

    def _expected_usage(self, plan: Plan) -> Usage:
        router = self.router
        cold = min(plan.probes, plan.listings * (4 if plan.listings > 1 else 1))
        # The service caches within a batch only as best it can.
        cold = plan.probes // 2 if router.batched else cold
        probing = Tokens().plus(router.likely_usage(plan.listing, cached=False), cold)
        probing = probing.plus(router.likely_usage(plan.listing, cached=True), plan.probes - cold)
        parts = [(price_on(router, model), probing, plan.probes) for model in router.models]
        if self.writer and plan.rewrites:
            writing = Tokens().plus(_LIKELY_REWRITE, plan.rewrites)
            parts.append((price_on(self.writer, self.writer.model), writing, plan.rewrites))
        # Priced request by request, since a long prompt has a dearer rate.
        cost = sum(
            price(Tokens(*(n // times for n in used))) * times for price, used, times in parts if price and times
        )
        self._priced_estimate = cost
        return Usage(
            probes=plan.probes * len(router.models),
            rewrites=plan.rewrites if self.writer else 0,
            input_tokens=sum(used.all_input for _, used, _ in parts),
            output_tokens=sum(used.output for _, used, _ in parts),
            cost_usd=None if self.unpriced else round(cost, 4),
        )

    def _refusal(self, expected: Usage) -> str | None:
        """A cap that the user set may stop a run midway. A default cap must not take them by surprise."""
        budget, settings, cost = self.sampler.budget, self.settings, self._priced_estimate
        if settings.resume:
            return None
        if settings.max_probes is None and budget.max_probes and expected.probes > budget.max_probes:
            return (
                f"This run needs about {expected.probes:,} probes, over the default cap of {budget.max_probes:,}. "
                f"To allow it, pass --max-probes {expected.probes * 3 // 2}."
            )
        cost *= min(1, (settings.max_probes or math.inf) / max(1, expected.probes))
        if settings.max_cost is None and budget.max_cost and cost > budget.max_cost:
            return (
                f"This run would cost about ${cost:.2f}, over the default cap of ${budget.max_cost:g}. "
                f"To allow it, pass --max-cost {math.ceil(cost * 1.5)}."
            )
        return None
