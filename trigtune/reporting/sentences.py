"""What every kind of report says in the same words: where a query went, what the run cost, why to doubt it."""

from collections.abc import Sequence

from trigtune.reporting.blocks import Block, Pasteable, Prose, Section, listed
from trigtune.reporting.figures import duration, money
from trigtune.reporting.results import RouterInfo, Row, Run, Theft
from trigtune.text import clip, count

QUOTED_LENGTH = 200
PREVIEW = (
    "This is a preview: the offline router matches words and is not a model. For a real measurement, "
    "install Claude Code and log in, or set ANTHROPIC_API_KEY."
)


def quoted(text: str) -> str:
    return f'"{clip(text, QUOTED_LENGTH)}"'


def destinations(row: Row) -> list[tuple[str, int]]:
    """Where the probes that did not trigger ended, and how many each way, the commonest first."""
    ways = [(f"went to {rival}", times) for rival, times in row.taken_by.items()]
    ways += [("answered directly", row.answered), ("did other work", row.other_work)]
    return sorted((way for way in ways if way[1]), key=lambda way: -way[1])


def what_happened(row: Row) -> str:
    if not row.runs:
        return f"{count(row.errors, 'probe')} failed" if row.errors else "never probed"
    ways = (row.should_trigger and destinations(row)) or [("triggered", row.triggers)]
    if row.runs == 1:
        return ways[0][0] if ways[0][1] else "did not trigger"
    return ", ".join(f"{way} {times} of {row.runs} times" for way, times in ways)


def failing_queries(rows: Sequence[Row], *, still: bool = False) -> list[Section]:
    failed = [row for row in rows if row.passed is False]
    groups = {
        "Still missed" if still else "Missed": [row for row in failed if row.should_trigger],
        "Still triggers wrongly" if still else "Triggers wrongly": [row for row in failed if not row.should_trigger],
        "No sample, so left out of the score": [row for row in rows if row.errors and not row.runs],
    }
    sections = [section for title, group in groups.items() for section in listed(title, [*map(query_outcome, group)])]
    unreached = sum(not (row.runs or row.errors) for row in rows)
    return [*sections, *listed("Never probed", [f"{unreached:,} of {count(len(rows), 'query')}"] if unreached else [])]


def query_outcome(row: Row) -> str:
    obvious = row.runs == 1 and not (row.should_trigger and destinations(row))
    return quoted(row.query) + ("" if obvious else f" ({what_happened(row)})")


def thefts_by_pair(thefts: Sequence[Theft]) -> dict[tuple[str, str], list[Theft]]:
    """By owner and taker, the pair with the most queries first."""
    pairs: dict[tuple[str, str], list[Theft]] = {}
    for theft in thefts:
        pairs.setdefault((theft.owner, theft.taken_by), []).append(theft)
    return dict(sorted(pairs.items(), key=lambda pair: -len(pair[1])))


def router_name(router: RouterInfo) -> str:
    return ", ".join([router.label, *(router.models or [router.model])])


def cost(run: Run) -> str:
    usage = run.usage
    parts = [count(usage.probes, "probe") + (f" ({usage.failed_probes:,} failed)" if usage.failed_probes else "")]
    parts += [count(usage.rewrites, "rewrite")] if usage.rewrites else []
    parts += [duration(usage.seconds), price(usage.cost_usd, run.router)]
    return f"Cost: {', '.join(parts)} ({router_name(run.router)})."


def price(dollars: float | None, router: RouterInfo) -> str:
    if dollars is None:
        return f"paid by {router.payer}"
    return "free" if router.kind == "offline" and not dollars else money(dollars)


def preview(router: RouterInfo) -> list[Block]:
    if router.kind != "offline":
        return []
    return [Prose(PREVIEW), Pasteable("trigtune doctor", "To see what is ready:")]


def run_caveats(run: Run) -> list[Block]:
    if run.stopped is None:
        return preview(run.router)
    return [
        Prose(f"Stopped early: {run.stopped.message.rstrip('.')}. The figures are what the run had by then."),
        Pasteable(run.stopped.resume_command, "To go on:"),
        *preview(run.router),
    ]
