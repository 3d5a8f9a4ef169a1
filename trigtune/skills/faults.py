"""The ways in which Claude Code loses a description, or part of one, without a word."""

import re
from dataclasses import dataclass

from trigtune.errors import InputError
from trigtune.skills.listing import CUT_AT
from trigtune.skills.skill import Skill

_DESCRIPTION_KEY = re.compile(r"^[ \t]*description[ \t]*[:：]", re.MULTILINE | re.IGNORECASE)
_FENCE = re.compile(r"^[ \t]*---", re.MULTILINE)
# Authors space out a comment. `#12` and `#general` are part of the sentence.
_HASH_IN_TEXT = re.compile(r"[ \t]+#(?:\S| [^\r\n]*[.。]\s*$)", re.MULTILINE)
_QUOTE_IT = "Put the description on one line, in double quotes"


@dataclass(frozen=True)
class Fault:
    check: str
    message: str
    fix: str
    line: int = 1
    measurable: bool = False
    """Whether what the router is shown is still the author's wording."""


def description_fault(skill: Skill) -> Fault | None:
    return _encoding(skill) or _frontmatter(skill) or _description(skill)


def require_measurable(skill: Skill, *, own_description: bool = True) -> list[str]:
    """Refuse a skill that would be measured as garbage. Returns notices about lesser faults."""
    if skill.unlisted_because:
        raise InputError(f"Claude Code never lists {skill.path}: {skill.unlisted_because}.")
    if skill.is_nested:
        raise InputError(f"Claude Code never lists {skill.path}: it is in a category folder. Move it up one level.")
    notices = []
    if skill.waits_for_paths:
        notices.append(f"`paths` hides {skill.name} until a matching file is read. It is measured as if active.")
    if own_description and (fault := description_fault(skill)):
        message = f"{skill.path}:{fault.line}: {fault.message}. {fault.fix}."
        if not fault.measurable:
            raise InputError(message)
        notices.append(message)
    return notices


def _encoding(skill: Skill) -> Fault | None:
    if "\0" in skill.content[: skill.front.end or 1000]:
        return Fault("encoding", "The file is UTF-16 or binary, so Claude Code lists garbage", "Save it as UTF-8")
    damaged = skill.content.find("\ufffd")
    if damaged >= 0 and "\ufffd" in skill.entry().uncut:
        line = skill.content.count("\n", 0, damaged) + 1
        return Fault("encoding", "The description is not UTF-8, so Claude Code garbles it", "Save it as UTF-8", line)
    return None


def _frontmatter(skill: Skill) -> Fault | None:
    front, content = skill.front, skill.content
    if not front.present:
        if skill.body.startswith("---"):
            message = "The frontmatter is not fenced properly, so Claude Code ignores it"
            return Fault("frontmatter-unclosed", message, "Put --- on a line of its own before and after the fields")
        fence = _FENCE.search(content, 0, 4000)
        closing = _FENCE.search(content, fence.end()) if fence else None
        if fence and closing and _DESCRIPTION_KEY.search(content, fence.end(), closing.start()):
            message = "A blank line or text comes before the frontmatter, so Claude Code ignores it"
            return Fault("frontmatter-misplaced", message, "Make --- the very start of the file")
        return None
    rest_of_line = content[front.body_start :].partition("\n")[0]
    on_its_own_line = front.end == front.start or content[front.end - 1] in "\r\n"
    if not on_its_own_line and (front.dropped or rest_of_line.strip() or _is_last_field(skill)):
        line = content.count("\n", 0, front.end) + 1
        return Fault("frontmatter-cut", "--- ends the frontmatter here, even inside a value", "Reword it", line)
    if front.dropped:
        message = f"The frontmatter does not parse ({front.strict_error}), so Claude Code drops every field"
        return Fault("frontmatter-invalid", message, f"{_QUOTE_IT}, and quote other odd values", front.error_line)
    return None


def _is_last_field(skill: Skill) -> bool:
    """Whether an indented fence falls inside the description, with the real fence still to come."""
    field = skill.front.fields.get("description")
    inside = field is not None and not skill.content[field.end : skill.front.end].strip()
    return inside and re.match(r"[^\n]*\n[ \t]+\S", skill.body) is not None


def _description(skill: Skill) -> Fault | None:
    field = skill.front.fields.get("description")
    if field is None or not skill.description:
        written = _DESCRIPTION_KEY.search(skill.content, skill.front.start, skill.front.end)
        lost = bool(skill.content[field.start : field.end].strip(" \t\"'>|-")) if field else written is not None
        message = f'Claude Code finds no description, so it lists the first line of the body: "{skill.entry().text}"'
        fix = 'Write description: "..." in the frontmatter'
        return Fault("description-missing", message, fix, field.line if field else 1, measurable=not lost)
    if field.plain and _HASH_IN_TEXT.match(skill.content, field.end):
        message = f'" #" starts a comment, so Claude Code ends the description at "{skill.description[-30:]}"'
        return Fault("description-cut", message, _QUOTE_IT, field.line, measurable=True)
    entry = skill.entry()
    if entry.text != entry.uncut:
        message = f"Claude Code lists only the first {CUT_AT:,} of its {len(entry.uncut):,} characters"
        return Fault("description-too-long", message, "Shorten it, or its when_to_use", field.line, measurable=True)
    return None
