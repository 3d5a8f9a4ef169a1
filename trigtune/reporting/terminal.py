"""A result as plain text, 80 columns wide. Only what is meant for pasting runs over."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from tabulate import tabulate
from wcwidth import wcswidth, wrap

from trigtune.reporting import sentences
from trigtune.reporting.blocks import Block, Items, Pasteable, Prose, Section, Table
from trigtune.reporting.figures import money
from trigtune.reporting.outline import outline
from trigtune.reporting.results import Estimate, RunResult
from trigtune.text import count, one_line, printable, some

WIDTH = 80
MOST_ITEMS = 15
MOST_NAMES = 40
_GAP = 2
_WIDEST_HEADER = 24
_NARROWEST_LABEL = 24


def render(result: RunResult | Estimate) -> str:
    """Like a string for `print`, it has no newline at its end."""
    paragraphs = _estimate(result) if isinstance(result, Estimate) else _run(result)
    return "\n\n".join(filter(None, paragraphs))


def _run(result: RunResult) -> list[str]:
    report = outline(result)
    page = Pasteable(str(Path(result.run_dir, "report.html")), "Report:")
    return [
        *(_table(table) for table in (report.scores, report.model_scores) if table and table.rows),
        _together([Prose(str(report.headline)), *report.caveats]),
        *map(_section, [*report.failures, *report.findings]),
        *map(_block, report.next_steps),
        _together([Prose(sentences.cost(result)), page]),
    ]


def _estimate(estimate: Estimate) -> list[str]:
    usage, router = estimate.usage, estimate.router
    rewrites = f" and {count(usage.rewrites, 'rewrite')}" if usage.rewrites else ""
    caps = [count(estimate.max_probes, "probe")] if estimate.max_probes is not None else []
    caps += [money(estimate.max_cost)] if estimate.max_cost is not None else []
    price = sentences.price(usage.cost_usd, router)
    tokens_in, tokens_out = (round(n, 2 - len(str(n))) for n in (usage.input_tokens, usage.output_tokens))
    facts = {
        "Probes": f"about {usage.probes:,}{rewrites} ({sentences.router_name(router)})",
        "Tokens": f"about {tokens_in:,} in and {tokens_out:,} out" if usage.input_tokens else "none",
        "Cost": f"about {price}, paid by {router.payer}" if price.startswith("$") else price,
        "Caps": " and ".join(caps) or "none",
    }
    return [
        "\n".join(_wrapped(fact, f"{name:9}", " " * 9) for name, fact in facts.items()),
        _together([Prose("This was a dry run: nothing was sent."), *sentences.preview(router)]),
    ]


def _together(blocks: Sequence[Block]) -> str:
    return "\n".join(map(_block, blocks))


def _section(section: Section) -> str:
    match section.block:
        case Prose(text) | Items([text]):
            return _wrapped(f"{section.title}: {text}", "", "  ")
        case Items(names, inline=True):
            return _wrapped(f"{section.title}: {some(names, MOST_NAMES)}", "", "  ")
        case block:
            return f"{section.title}:\n{_block(block)}"


def _block(block: Block) -> str:
    match block:
        case Prose(text):
            return _wrapped(text)
        case Items(entries):
            lines = [_wrapped(entry, "  - ", "    ") for entry in entries[:MOST_ITEMS]]
            rest = len(entries) - len(lines)
            return "\n".join([*lines, f"  and {rest:,} more in report.html"] if rest else lines)
        case Pasteable(text, lead):
            line = printable(text).replace("\n", "\\n")
            if not lead:
                return line
            return f"{lead} {line}" if wcswidth(f"{lead} {line}") <= WIDTH else f"{lead}\n  {line}"
        case Table():
            return _table(block)


def _plain(text: str) -> str:
    return printable(one_line(text))


def _wrapped(text: str, first: str = "", others: str = "", width: int = WIDTH) -> str:
    line = _plain(text)
    if wcswidth(first + line) <= width:
        return first + line
    return "\n".join(wrap(line, width, initial_indent=first, subsequent_indent=others, break_on_hyphens=False))


def _table(table: Table) -> str:
    """A table with more columns than fit is continued below, with its labels repeated."""
    columns = [list(column) for column in zip(table.headers, *table.rows, strict=True)]
    labels = [[_plain(cell) for cell in column] for column in columns[: table.labels]]
    figures = [[_wrapped(header, width=_WIDEST_HEADER), *_aligned(cells)] for header, *cells in columns[table.labels :]]
    parts = []
    for group in _groups(figures, WIDTH - sum(min(_width(column), _NARROWEST_LABEL) + _GAP for column in labels)):
        room = WIDTH - sum(_width(column) + _GAP for column in [*labels[1:], *group])
        fitted = [[_wrapped(cell, "", " ", room) for cell in column] for column in labels[:1]]
        # Headers go in as a row, because tabulate would pad them beyond the width that was counted.
        rows = list(zip(*fitted, *labels[1:], *group, strict=True))
        text = tabulate(rows, tablefmt="plain", disable_numparse=True, preserve_whitespace=True)
        parts.append("\n".join(line.rstrip() for line in text.split("\n")))
    return "\n\n".join(parts) + (f"\n{_wrapped(table.caption)}" if table.caption else "")


def _aligned(figures: Sequence[str]) -> list[str]:
    """Values line up at their right, whatever the length of the intervals after them."""
    parts = [figure.partition(" ") for figure in figures]
    widest = max(len(value) for value, _, _ in parts)
    return [value.rjust(widest) + space + interval for value, space, interval in parts]


def _width(column: Sequence[str]) -> int:
    return max(wcswidth(line) for cell in column for line in cell.split("\n"))


def _groups(columns: Sequence[list[str]], room: int) -> Iterator[list[list[str]]]:
    group: list[list[str]] = []
    for column in columns:
        if group and sum(_width(member) + _GAP for member in [*group, column]) - _GAP > room:
            yield group
            group = []
        group.append(column)
    yield group
