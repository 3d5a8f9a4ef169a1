"""Terminal text for the commands that make no run: `try`, `doctor` and `queries draft`."""

from trigtune.reporting.results import DoctorResult, DraftResult, TryResult
from trigtune.text import one_line, printable

_OUTCOMES = {
    "triggered": "Triggered",
    "rival": "Taken by {}",
    "answered": "Answered directly",
    "other_work": "Did other work",
}


def render_try(result: TryResult) -> str:
    offline = result.router is not None and result.router.kind == "offline"
    lines = []
    for probe in result.probes:
        outcome = _OUTCOMES[probe.outcome].format(", ".join(dict.fromkeys(probe.skills)))
        if offline:
            lines.append("No description matched its words" if probe.outcome == "answered" else outcome)
            lines.append("This is a preview, not a model. To set one up: trigtune doctor")
        else:
            lines.append(f"{outcome} ({probe.model})")
            lines.append(f"  Called  {', '.join(probe.tools) or 'nothing'}")
            lines.append(f"  Reply   {one_line(probe.reply) or 'no text'}")
    return printable("\n".join(lines))


def render_doctor(result: DoctorResult) -> str:
    lines = []
    for router in result.routers:
        lines.append(f"{router.kind:13}{'ready' if router.ready else 'not ready'}")
        lines += [f"  {sentence}" for sentence in router.detail.replace(". ", ".\n").splitlines()]
        lines += [f"  {router.model}, paid by {router.payer}"] if router.model else []
    lines.append(f"\nRuns will use: {result.chosen}")
    if any(router.model for router in result.routers):
        lines.append("No model was called. To test the login: trigtune try SKILL QUERY")
    return printable("\n".join(lines))


def render_draft(result: DraftResult) -> str:
    if not result.queries:
        return printable(f"There is no model to draft queries, so {result.path} is a template. Fill it in.")
    return printable(f"Wrote {result.queries} model-labelled queries to {result.path}. Correct any that are wrong.")
