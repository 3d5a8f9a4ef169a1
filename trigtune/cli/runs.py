"""What `optimize`, `eval` and `audit` do around their job: print the result, and choose the exit status."""

from collections.abc import Mapping
from typing import Any

import typer

from trigtune.cli.output import emit, say
from trigtune.cli.progress import job_options
from trigtune.errors import TrigtuneError
from trigtune.jobs.apply import NeedsForce, apply
from trigtune.jobs.run import Result, Run
from trigtune.reporting import terminal
from trigtune.reporting.results import OptimizeResult, RunResult
from trigtune.tasks import wait_for


def start(job: type[Run[Result]], target: str, options: Mapping[str, Any]) -> Result:
    with job_options(options) as given:
        if options["dry_run"]:
            emit(wait_for(job(target, given).estimate()), terminal.render, options)
            raise typer.Exit
        result = wait_for(job(target, given).run())
    say("")
    emit(result, terminal.render, options)
    if result.stopped and options["json"]:
        say(f"{result.stopped.message} To go on: {result.stopped.resume_command}")
    return result


def apply_after(result: OptimizeResult, *, force: bool) -> None:
    try:
        say(apply(result.run_dir, force=force).message)
    except NeedsForce as refusal:
        say(str(refusal))


def finish(result: RunResult) -> None:
    gate = None if isinstance(result, OptimizeResult) else result.gate
    statuses = {check.status for check in gate.checks} if gate else set()
    if result.stopped or ("error" in statuses and "failed" not in statuses):
        raise typer.Exit(TrigtuneError.exit_status)
    raise typer.Exit("failed" in statuses)
