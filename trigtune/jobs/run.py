"""The life of a run: the estimate and the caps, a folder with its journal, the work, and the saved result."""

import shutil
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any, Generic, TypeVar

from trigtune import __version__
from trigtune.errors import InputError, RunStopped
from trigtune.files import require_writable
from trigtune.jobs.forecast import Forecast, Plan
from trigtune.jobs.job import Job
from trigtune.reporting import store
from trigtune.reporting.results import Estimate, RunResult, Stop
from trigtune.sampling.journal import read_header
from trigtune.settings import PROBES_PER_QUERY, restored
from trigtune.text import shell_command

Result = TypeVar("Result", bound=RunResult)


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
            self._announce(await self.prepare())
            if refusal := self._forecast.refusal:
                self.notice(refusal)
            budget = self.sampler.budget
            return Estimate(
                router=self.router_info,
                usage=self._forecast.usage,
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
            self._announce(plan)
            if refusal := self._forecast.refusal:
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
                        trigtune_version=__version__,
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
        raised = self._forecast.raised_cap(reason)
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

    def _announce(self, plan: Plan) -> None:
        models = len(self.router.models)
        default = None if self.offline else PROBES_PER_QUERY * plan.queries * models
        self.sampler.budget.max_probes = self.settings.max_probes or default
        left = max(0, plan.probes - self._resumed.get("done", 0) // models)
        self._forecast = Forecast(self, replace(plan, probes=left))
        self._forecast.announce()
