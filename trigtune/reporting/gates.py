"""What a report says about the gate of `eval` and `audit`."""

from collections import Counter
from dataclasses import replace

from trigtune.reporting.blocks import Block, Headline, Items, Prose
from trigtune.reporting.results import AuditResult, EvalResult, Gate, GateCheck
from trigtune.reporting.sentences import run_caveats
from trigtune.text import count

_STATUSES = {"failed": "failed", "error": "could not be made", "passed": "passed", "skipped": "skipped"}
_FEW_CHECKS = 4


def opening(result: EvalResult | AuditResult, measured: Headline) -> tuple[Headline, list[Block]]:
    """The headline and its caveats. A gate comes before what was measured, and a stopped run never looks good."""
    headline = measured
    caveats: list[Block] = []
    if gate := result.gate:
        headline = _headline(gate, stopped=result.stopped is not None)
        # A stop makes an error of every check, and is told once, below.
        checks = [check for check in gate.checks if not (result.stopped and check.status == "error")]
        caveats = [*_checks(checks, several_models=len(result.router.models) > 1), Prose(str(measured))]
    if headline.tone == "good" and (result.stopped or result.router.kind == "offline"):
        headline = replace(headline, tone="doubtful")
    return headline, caveats + run_caveats(result)


def check_option(check: GateCheck) -> str:
    return "--" + check.kind.replace("_", "-")


def _headline(gate: Gate, *, stopped: bool) -> Headline:
    statuses: Counter[str] = Counter(check.status for check in gate.checks)
    found = [(statuses[status], words) for status, words in _STATUSES.items() if statuses[status]]
    sentence = ", ".join(f"{count(number, 'check')} {words}" for number, words in found) or "nothing to check"
    if stopped and not statuses["failed"]:
        return Headline("Gate undecided", f"the run stopped early; {sentence}.", "doubtful")
    return (
        Headline("Gate passed", f"{sentence}.", "good")
        if gate.passed
        else Headline("Gate failed", f"{sentence}.", "bad")
    )


def _checks(checks: list[GateCheck], *, several_models: bool) -> list[Block]:
    shown = sorted(checks, key=lambda check: list(_STATUSES).index(check.status))
    if len(shown) > _FEW_CHECKS:
        shown = [check for check in shown if check.status in ("failed", "error")]
    entries = [
        f"{check.skill}{f' on {check.model}' if several_models else ''}, "
        f"{check_option(check)} {_STATUSES[check.status]}: {check.message}"
        for check in shown
    ]
    return [Items(entries)] if entries else []
