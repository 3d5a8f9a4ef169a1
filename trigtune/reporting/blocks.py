"""The pieces that a report is made of. They hold raw text: each rendering escapes it in its own way."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

Tone = Literal["good", "doubtful", "bad"]


@dataclass(frozen=True)
class Prose:
    kind: ClassVar[str] = "prose"
    text: str


@dataclass(frozen=True)
class Items:
    kind: ClassVar[str] = "items"
    entries: Sequence[str]
    inline: bool = False
    """They are short enough to run on as a sentence."""


@dataclass(frozen=True)
class Pasteable:
    """A command or a line of frontmatter, which is never wrapped or cut."""

    kind: ClassVar[str] = "pasteable"
    text: str
    lead: str = ""


@dataclass(frozen=True)
class Table:
    kind: ClassVar[str] = "table"
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    labels: int = 1
    """How many columns at the left name the row. The others hold figures."""
    caption: str = ""


Block = Prose | Items | Pasteable | Table


@dataclass(frozen=True)
class Section:
    title: str
    """Never holds users' text."""
    block: Block


@dataclass(frozen=True)
class Headline:
    label: str
    """Never holds users' text."""
    sentence: str
    tone: Tone

    def __str__(self) -> str:
        return f"{self.label}: {self.sentence}"


@dataclass(frozen=True)
class Outline:
    """Everything that a report says, in parts that each rendering puts in its own order."""

    subject: str
    headline: Headline
    caveats: Sequence[Block]
    """What must be read with the headline."""
    scores: Table
    model_scores: Table | None
    failures: Sequence[Section]
    """Query by query. The page has grids instead."""
    findings: Sequence[Section]
    next_steps: Sequence[Block]


def listed(title: str, entries: Sequence[str], *, inline: bool = False) -> list[Section]:
    """No section at all when there is nothing to list."""
    return [Section(title, Items(entries, inline))] if entries else []
