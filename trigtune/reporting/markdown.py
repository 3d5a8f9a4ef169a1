"""A result as a comment on a pull request: the verdict first, the details folded."""

import re
from collections.abc import Sequence
from itertools import groupby

from trigtune.reporting import sentences
from trigtune.reporting.blocks import Block, Items, Outline, Pasteable, Prose, Section, Table, listed
from trigtune.reporting.outline import outline
from trigtune.reporting.results import RunResult
from trigtune.text import clip, fenced, printable

MAX_BYTES = 60_000
"""GitHub takes 65,536 characters. The rest is room for what a workflow adds."""
_LONGEST_TEXT = 800
_LONGEST_PASTEABLE = 8000
_UNFOLDED_ROWS = 10
# GitHub finds mentions, references and addresses even after a backslash. Only code spans stop it.
_ACTIVE = re.compile(
    r"[\\`*_~\[\]<>|&#@]|\$(?!\d[\d,.]*\W?$)|^[-+=]|[.:][^\d\s\"'),;]|:\S+:|(?i:www\.|gh-\d)|[0-9a-f]{7}"
)
_LIST_MARKER = re.compile(r"\d+[.)]")


def render(result: RunResult) -> str:
    report = outline(result)
    most = 1024
    while len((page := _page(result, report, most)).encode()) > MAX_BYTES and most:
        most = most * 2 // 3
    return page


def _page(result: RunResult, report: Outline, most: int) -> str:
    """No list or table has more than `most` entries."""
    scores, headline = report.scores, report.headline
    folded = [
        *([Section("Every skill", scores)] if len(scores.rows) > _UNFOLDED_ROWS else []),
        *([Section("By model", report.model_scores)] if report.model_scores else []),
        *report.failures,
        *report.findings,
        *listed("Notices", result.notices),
    ]
    paragraphs = [
        f"### trigtune {result.command}: {_code(printable(clip(report.subject, _LONGEST_TEXT)) or '.')}",
        f"**{headline.label}:** {_text(headline.sentence)}",
        *(_block(block, min(most, 5 * _UNFOLDED_ROWS)) for block in report.caveats),
        *([_table(scores, min(most, _UNFOLDED_ROWS))] if scores.rows else []),
        *(_block(block, most) for block in report.next_steps),
        *(_section(section, most) for section in folded),
        _text(sentences.cost(result)),
    ]
    return "\n\n".join(paragraphs) + "\n"


def _section(section: Section, most: int) -> str:
    block = section.block
    if isinstance(block, Prose):
        return f"**{section.title}:** {_text(block.text)}"
    size = f" ({len(block.entries):,})" if isinstance(block, Items) else ""
    return f"<details>\n<summary>{section.title}{size}</summary>\n\n{_block(block, most)}\n\n</details>"


def _block(block: Block, most: int) -> str:
    match block:
        case Prose(text):
            return _text(text)
        case Items(entries):
            return "\n".join(f"- {_text(entry)}" for entry in entries[:most]) + _rest(entries, most)
        case Pasteable(text, lead):
            return (f"{_text(lead)}\n\n" if lead else "") + _code_block(text)
        case Table():
            return _table(block, most)


def _table(table: Table, most: int) -> str:
    rule = ["---" if column < table.labels else "--:" for column in range(len(table.headers))]
    header, *rows = ([_text(cell).replace("|", "\\|") for cell in row] for row in [table.headers, *table.rows[:most]])
    lines = "\n".join(f"| {' | '.join(cells)} |" for cells in [header, rule, *rows])
    return lines + _rest(table.rows, most) + (f"\n\n{table.caption}" if table.caption else "")


def _rest(entries: Sequence[object], most: int) -> str:
    return f"\n\nAnd {len(entries) - most:,} more; `report.html` has them all." if len(entries) > most else ""


def _text(text: str) -> str:
    """Words that Markdown or GitHub would act on go into code spans, where they stay as written."""
    words = printable(clip(text, _LONGEST_TEXT)).split(" ")
    active = [bool(_ACTIVE.search(word)) for word in words]
    active[0] = active[0] or bool(_LIST_MARKER.fullmatch(words[0]))
    spans = []
    for is_active, group in groupby(zip(words, active, strict=True), key=lambda pair: pair[1]):
        span = " ".join(word for word, _ in group)
        spans.append(_enclosed(span) if is_active else span)
    return " ".join(spans)


def _enclosed(words: str) -> str:
    """A code span that leaves the sentence's own quotes and stops outside."""
    inner = re.sub(r'^"(?=\S)|(?<=\S)[",.:]{1,2}$', "", words) or words
    before, _, after = words.partition(inner)
    return before + _code(inner) + after


def _code(text: str) -> str:
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    padding = " " if "`" in text else ""
    return f"{fence}{padding}{text}{padding}{fence}"


def _code_block(text: str) -> str:
    block = fenced(printable(text))
    return block if len(block.encode()) <= _LONGEST_PASTEABLE else "That is too long to show here; see `report.html`."
