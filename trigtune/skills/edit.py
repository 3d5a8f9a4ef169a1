"""Changing a skill's description, and no other byte. Nothing else in trigtune writes to a skill."""

import re
from dataclasses import dataclass
from pathlib import Path

from trigtune.errors import InputError
from trigtune.files import MEGABYTE, read_bounded, write_atomic
from trigtune.skills.faults import description_fault
from trigtune.skills.frontmatter import description_line, quote
from trigtune.skills.skill import MAX_MEGABYTES, Skill, parse_skill


@dataclass(frozen=True)
class Edit:
    """The text that was taken out and the text that was put in, as written in the file."""

    removed: str
    added: str


class SkillFile:
    def __init__(self, path: Path) -> None:
        self._bytes = read_bounded(path, MAX_MEGABYTES)
        # Latin-1 or Shift JIS bytes in the body must survive the round trip.
        self._text = self._bytes.decode("utf-8", "surrogateescape")
        self.skill = parse_skill(path, re.sub("[\udc80-\udcff]", "\ufffd", self._text))

    def plan(self, description: str) -> Edit:
        fault = description_fault(self.skill)
        if fault and not fault.measurable:
            raise InputError(f"{self.skill.path}:{fault.line}: {fault.message}. {fault.fix}, then try again.")
        start, end = self._span()
        newline = "\r\n" if self._text.partition("\n")[0].endswith("\r") else "\n"
        if "description" in self.skill.front.fields:
            header = re.match(r"[ \t]*[|>][-+\d]*([ \t]+#[^\r\n]*)", self._text[start:end])
            return Edit(self._text[start:end], " " + quote(description) + (header[1] if header else ""))
        line = description_line(description) + newline
        return Edit("", line if self.skill.front.present else f"---{newline}{line}---{newline}")

    def apply(self, edit: Edit, description: str) -> None:
        self._replace(*self._span(), edit.added, description)

    def undo(self, edit: Edit, description: str) -> None:
        start, end = self._span()
        if edit.removed:
            end = start + len(edit.added) if self._text.startswith(edit.added, start) else end
        elif (found := self._text.find(edit.added, 0, self.skill.front.body_start + 2)) >= 0:
            start, end = found, found + len(edit.added)
        self._replace(start, end, edit.removed, description)

    def _span(self) -> tuple[int, int]:
        front = self.skill.front
        if field := front.fields.get("description"):
            return field.start, field.end
        position = front.end if front.present else int(self._text.startswith("\ufeff"))
        return position, position

    def _replace(self, start: int, end: int, text: str, description: str) -> None:
        path = self.skill.path
        content = (self._text[:start] + text + self._text[end:]).encode("utf-8", "surrogateescape")
        edited = parse_skill(path, content.decode("utf-8", "replace"))
        if edited.description != description.strip() or _other_fields(edited) != _other_fields(self.skill):
            raise InputError(f"{path} would not read back right, so it is untouched. Paste the line by hand.")
        if len(content) > MAX_MEGABYTES * MEGABYTE:
            raise InputError(f"{path} would pass {MAX_MEGABYTES} MB, and Claude Code would skip it. Shorten its body.")
        write_atomic(path, content)
        if read_bounded(path, MAX_MEGABYTES) != content:
            raise InputError(f"{path} does not hold what was just written. Close other editors and check the file.")


def _other_fields(skill: Skill) -> object:
    keys = skill.front.fields.keys() - {"description"}
    return keys, skill.title, skill.when_to_use, skill.unlisted_because, skill.waits_for_paths
