"""The listing: what a router is shown of each skill, and how much of it fits."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from trigtune.models import has_long_context
from trigtune.skills.invisible import blank_invisible
from trigtune.text import digest, width

CUT_AT = 1536
"""UTF-16 units of a description, with its `when_to_use`, that Claude Code lists."""
SPEC_LIMIT = 1024
"""Characters that the Agent Skills spec allows in a description."""
_BUNDLED_SKILLS = 6500


@dataclass(frozen=True)
class Entry:
    name: str
    """The skill's folder, which is what the model calls it by."""
    description: str
    when_to_use: str = ""
    title: str = ""
    """The frontmatter's `name`."""

    @cached_property
    def uncut(self) -> str:
        text = " - ".join(filter(None, (self.description.strip(), self.when_to_use)))
        return blank_invisible(text).replace("<", "&lt;").replace(">", "&gt;")

    @cached_property
    def text(self) -> str:
        units = self.uncut.encode("utf-16-le", "replace")
        if len(units) <= 2 * CUT_AT:
            return self.uncut
        return units[: 2 * (CUT_AT - 1)].decode("utf-16-le", "replace") + "…"

    @cached_property
    def line(self) -> str:
        if not self.text:
            return f"- {self.name}"
        shown = self.title != self.name and re.fullmatch(r"[\w.:-]+", self.title)
        return f"- {self.name} ({self.title}): {self.text}" if shown else f"- {self.name}: {self.text}"

    @property
    def cost(self) -> int:
        """Its share of the budget, which Claude Code counts in columns."""
        return width(self.line) + 1

    def name_only(self) -> "Entry":
        return replace(self, description="", when_to_use="")


class Listing:
    """Skills in order of name, so that a candidate stands exactly where the original did."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        ordered = sorted(entries, key=lambda entry: entry.name)
        self._names = {entry.name: entry.name for entry in ordered}
        for entry in ordered:
            if entry.title:
                self._names.setdefault(entry.title, entry.name)
        # Claude Code leaves out a title that is another skill's folder, or that an earlier skill has taken.
        self.entries = tuple(
            entry if self._names.get(entry.title, entry.name) == entry.name else replace(entry, title="")
            for entry in ordered
        )
        self.text = "\n".join(entry.line for entry in self.entries)
        self.id = digest(self.text)

    @property
    def cost(self) -> int:
        return sum(entry.cost for entry in self.entries)

    def resolve(self, called: str) -> str:
        """The skill that a call means: the model may write the folder, the title, `/folder` or `plugin:folder`."""
        called = called.strip().removeprefix("/")
        return self._names.get(called) or self._names.get(called.rpartition(":")[2], called)

    def over_budget(self, budget: int) -> list[str]:
        """The skills that keep only their name. Every name is listed; descriptions go in while they fit."""
        least = [entry.name_only().cost for entry in self.entries]
        room = budget - sum(least)
        losers = []
        for entry, name_cost in zip(self.entries, least, strict=True):
            needed = entry.cost - name_cost
            if needed <= room:
                room -= needed
            else:
                losers.append(entry.name)
        return losers


def listing_budget(model: str) -> int:
    """Columns that Claude Code leaves for the user's skills, after its bundled ones."""
    chosen = os.environ.get("SLASH_COMMAND_TOOL_CHAR_BUDGET", "")
    whole = int(chosen) if chosen.isdecimal() else 30_000 if has_long_context(model) else 8_000
    return whole - _BUNDLED_SKILLS
