"""The library's calls. Options are the command line's, with underscores; `router` may also be a `Router`."""

import asyncio
from pathlib import Path
from typing import Any, Literal

from trigtune.backends.protocol import Observation, Probe, Router
from trigtune.errors import InputError, RequestFailed, RouterError, TrigtuneError
from trigtune.jobs.apply import apply
from trigtune.jobs.audit import Audit
from trigtune.jobs.evaluate import Evaluate
from trigtune.jobs.lint import lint
from trigtune.jobs.optimize import Optimize
from trigtune.jobs.progress import Progress
from trigtune.reporting.findings import LintResult
from trigtune.reporting.results import AuditResult, Estimate, EvalResult, OptimizeResult
from trigtune.reporting.store import load_result
from trigtune.tasks import wait_for

__all__ = [
    "AuditResult",
    "Estimate",
    "EvalResult",
    "InputError",
    "LintResult",
    "Observation",
    "OptimizeResult",
    "Probe",
    "Progress",
    "RequestFailed",
    "Router",
    "RouterError",
    "TrigtuneError",
    "apply",
    "audit",
    "audit_async",
    "estimate",
    "evaluate",
    "evaluate_async",
    "lint",
    "lint_async",
    "load_result",
    "optimize",
    "optimize_async",
]


async def optimize_async(skill: str | Path, **options: Any) -> OptimizeResult:
    return await Optimize(skill, options).run()


async def evaluate_async(skill: str | Path, **options: Any) -> EvalResult:
    return await Evaluate(skill, options).run()


async def audit_async(folder: str | Path, **options: Any) -> AuditResult:
    return await Audit(folder, options).run()


async def lint_async(*paths: str | Path, strict: bool = False) -> LintResult:
    return await asyncio.to_thread(lint, *paths, strict=strict)


def optimize(skill: str | Path, **options: Any) -> OptimizeResult:
    """Search for a better description. The skill itself is not changed; `apply` does that."""
    return wait_for(optimize_async(skill, **options))


def evaluate(skill: str | Path, **options: Any) -> EvalResult:
    """Measure the skill's description, or the one given as `description`."""
    return wait_for(evaluate_async(skill, **options))


def audit(folder: str | Path, **options: Any) -> AuditResult:
    """Measure every skill under `folder` that has queries, with all of them listed together."""
    return wait_for(audit_async(folder, **options))


def estimate(command: Literal["optimize", "eval", "audit"], target: str | Path, **options: Any) -> Estimate:
    """What a run would use. Nothing is sent."""
    jobs: dict[str, type[Optimize | Evaluate | Audit]] = {job.command: job for job in (Optimize, Evaluate, Audit)}
    return wait_for(jobs[command](target, options).estimate())
