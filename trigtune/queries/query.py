"""A labelled query, and a set of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from trigtune.text import clip, count, digest, some

Side = Literal["train", "test"]


@dataclass(frozen=True)
class Query:
    text: str
    should_trigger: bool
    split: Side | None = None
    row: str = ""
    """Where the file has it, for messages."""


def a_few(queries: Sequence[Query]) -> str:
    """Examples for a notice."""
    return some([f'"{clip(query.text, 30)}"' for query in queries], 3)


@dataclass(frozen=True)
class QuerySet:
    path: Path
    queries: tuple[Query, ...]
    commands: tuple[Query, ...] = ()
    """Slash commands, which start a skill without any routing."""
    repeats: tuple[Query, ...] = ()
    encoding: str = "utf_8"
    unreviewed: bool = False
    cut: tuple[Query, ...] = ()
    """Those that YAML ends at a ` #`."""

    @property
    def id(self) -> str:
        return digest([(query.text, query.should_trigger, query.split) for query in self.queries])

    @property
    def encoding_notices(self) -> list[str]:
        if self.encoding in ("utf_8", "ascii"):
            return []
        return [f"Read {self.path} as {self.encoding}. If its text looks wrong, pass --encoding."]

    @property
    def notices(self) -> list[str]:
        notices = self.encoding_notices
        if self.commands:
            examples = a_few(self.commands)
            notices.append(f"Set aside {count(len(self.commands), 'slash command')} ({examples}): that is not routing.")
        if self.repeats:
            notices.append(f"Repeated queries in {self.path} count once: {some([q.row for q in self.repeats], 3)}.")
        if self.cut:
            rows = some([query.row for query in self.cut], 3)
            notices.append(f'In {self.path}, " #" starts a comment and ends the query early: {rows}. Put it in quotes.')
        if self.unreviewed:
            notices.append(
                f'The labels in {self.path} are model-labelled and unreviewed. Check them, then set "reviewed": true.'
            )
        return notices
