"""A skill, read as Claude Code reads it."""

import os
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from trigtune import bounded_yaml
from trigtune.errors import InputError
from trigtune.files import read_bounded
from trigtune.skills import frontmatter
from trigtune.skills.listing import Entry

FILE_NAME = "SKILL.md"
MAX_MEGABYTES = 1
"""Claude Code skips a larger SKILL.md."""
_FALLBACK_LENGTH = 100


@dataclass(frozen=True)
class Skill:
    path: Path
    content: str
    front: frontmatter.Frontmatter

    @cached_property
    def folder(self) -> Path:
        # Not resolved: a symlinked skill goes by the name of its link.
        return Path(os.path.abspath(self.path)).parent  # noqa: PTH100

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def title(self) -> str:
        return self.front.text("name").strip() or self.name

    @property
    def description(self) -> str:
        return self.front.text("description").strip()

    @property
    def when_to_use(self) -> str:
        found = self.front.fields.get("when_to_use")
        return ",".join(found.value) if found and isinstance(found.value, list) else self.front.text("when_to_use")

    @property
    def body(self) -> str:
        return self.content[self.front.body_start :].removeprefix("\ufeff")

    @property
    def unlisted_because(self) -> str | None:
        if self.path.name != FILE_NAME:
            return f"its file is named {self.path.name}. Rename it to {FILE_NAME}"
        if self.front.text("disable-model-invocation").strip().lower() in ("true", "yes", "on", "1"):
            return "it sets disable-model-invocation. Remove that line if the model should choose it"
        return None

    @property
    def is_nested(self) -> bool:
        """Whether it is filed under a category, where Claude Code does not look, and is no plugin and has no link."""
        if self.folder.parts[-4:-2] != (".claude", "skills"):
            return False
        category = self.folder.parent
        excuses = (category / FILE_NAME, category / ".claude-plugin", category.parent / self.name)
        return not category.name.startswith(".") and not any(
            os.path.lexists(path) for path in excuses if path != category
        )

    @property
    def waits_for_paths(self) -> bool:
        found = self.front.fields.get("paths")
        patterns = [found.value] if found and isinstance(found.value, str) else found.value if found else None
        return any(pattern not in ("", "**") for pattern in patterns or ())

    def entry(self, description: str | None = None) -> Entry:
        """Its place in the listing, with its own description or another."""
        text = self.description if description is None else description
        return Entry(self.name, text.strip() or self._first_line(), self.when_to_use, self.title)

    def _first_line(self) -> str:
        line = self.body.strip().partition("\n")[0].strip() or "Skill"
        line = re.sub(r"^#+\s+", "", line)
        return line if len(line) <= _FALLBACK_LENGTH else line[: _FALLBACK_LENGTH - 3] + "..."


def read_skill(path: Path) -> Skill:
    return parse_skill(path, read_bounded(path, MAX_MEGABYTES).decode("utf-8", "replace"))


def parse_skill(path: Path, content: str) -> Skill:
    try:
        return Skill(path, content, frontmatter.parse(content))
    except bounded_yaml.TooComplex as error:
        raise InputError(f"The frontmatter of {path} is past the limits: {error}. Simplify it.") from error
