"""Static checks of one skill. An error means that Claude Code loses something; all else is a warning."""

import os
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import unquote

from trigtune.errors import InputError
from trigtune.files import MEGABYTE
from trigtune.skills.faults import description_fault
from trigtune.skills.listing import SPEC_LIMIT
from trigtune.skills.skill import FILE_NAME, MAX_MEGABYTES, Skill
from trigtune.text import some

MAX_BODY_LINES = 500
_SPEC_FIELDS = {"name", "description", "license", "compatibility", "metadata", "allowed-tools"}
_CODE_FENCE = re.compile(r"[ \t>]*(`{3,}|~{3,})(.*)")
_CODE_SPAN = re.compile(r"`[^`]*`")
_LINK = re.compile(r"\]\(<?([^()\s<>]+)>?(?:\s+\"[^\"]*\")?\)")
_BUNDLED_FILE = re.compile(r"`(?:\$\{CLAUDE_SKILL_DIR\}/|\./)?((?:references|scripts|assets)/[\w./-]+)`")
_FILE_PATH = re.compile(r"(?!/|www\.)[\w./ -]+\.[A-Za-z]\w{0,5}")
_PLACEHOLDER = re.compile(r"path/to|\.\.\.|YYYY|XXX|NNN|\b(foo|bar|example|slug|url|filename|your)\b", re.IGNORECASE)


class Issue(NamedTuple):
    check: str
    severity: Literal["error", "warning"]
    message: str
    fix: str
    line: int = 1


def runtime_issues(skill: Skill) -> Iterator[Issue]:
    if skill.path.name != FILE_NAME:
        yield Issue("file-name", "error", f"Claude Code loads only a file named {FILE_NAME}", "Rename it")
    if skill.is_nested:
        message = "Claude Code looks only one folder deep in .claude/skills, so it never lists this skill"
        yield Issue("folder-nested", "error", message, "Move it up one folder, or link to it from there")
    if fault := description_fault(skill):
        # A skill that only the user can start has no listing in which to lose anything.
        harmless = fault.measurable and skill.unlisted_because is not None
        yield Issue(fault.check, "warning" if harmless else "error", fault.message, fault.fix, fault.line)
        if not fault.measurable:
            return
    if skill.title != skill.name:
        message = f'The name is "{skill.title}", but the model calls the skill by its folder, "{skill.name}"'
        yield Issue("name-mismatch", "warning", message, "Make them the same", line_of(skill, "name"))
    yield from _body_issues(skill)


def unreadable_issue(path: Path, error: InputError) -> Issue:
    for link in (path, path.parent):
        if os.path.islink(link) and not os.path.exists(link):  # noqa: PTH110, PTH114 - Path raises on no permission
            message = f"The link to {link.readlink()} leads nowhere, so the skill vanishes from the listing"
            return Issue("symlink-dangling", "error", message, "Point it at the skill, or remove it")
    if os.path.isfile(path) and path.stat().st_size > MAX_MEGABYTES * MEGABYTE:  # noqa: PTH113
        message = f"The file is over {MAX_MEGABYTES} MB, so Claude Code skips it"
        return Issue("file-too-large", "error", message, "Move detail into files that it refers to")
    cause, _, remedy = str(error).removesuffix(".").rpartition(". ")
    return Issue("unreadable", "error", cause, remedy)


def line_of(skill: Skill, key: str) -> int:
    return skill.front.fields[key].line if key in skill.front.fields else 1


def _body_issues(skill: Skill) -> Iterator[Issue]:
    first_line = skill.content.count("\n", 0, skill.front.body_start) + 1
    body = skill.body
    lines = body.strip().count("\n") + 1
    if not body.strip():
        yield Issue("body-empty", "warning", "The body is empty", "Write the skill's instructions", first_line)
    elif lines > MAX_BODY_LINES:
        message = f"The body has {lines:,} lines, over the advised {MAX_BODY_LINES}"
        yield Issue("body-too-long", "warning", message, "Move detail into files that it refers to", first_line)
    if (damaged := body.find("\ufffd")) >= 0:
        line = first_line + body.count("\n", 0, damaged)
        yield Issue("body-encoding", "warning", "The body has a damaged character", "Save it as UTF-8", line)
    missing = {
        target: first_line + line
        for target, line in _references(skill).items()
        if not os.path.exists(skill.folder / target)  # noqa: PTH110 - Path.exists raises on an over-long name
    }
    if missing:
        message = f"The body refers to files that are not there: {some(list(missing), 4)}"
        yield Issue("missing-file", "warning", message, "Add them, or correct the paths", min(missing.values()))


def _references(skill: Skill) -> dict[str, int]:
    """Relative links outside code, and code spans that name a file in one of the skill's own folders."""
    found: dict[str, int] = {}
    fence = ""
    for number, line in enumerate(skill.body.split("\n")):
        if "`" not in line and "](" not in line and "~~~" not in line:
            continue
        if marker := _CODE_FENCE.match(line):
            if not fence:
                fence = marker[1]
            elif marker[1].startswith(fence) and not marker[2].strip():
                fence = ""
        elif not fence:
            links = _LINK.findall(_CODE_SPAN.sub("", line)) if "](" in line else []
            # `scripts/build.sh` may as well be in the user's project, unless the skill has such a folder.
            spans = [path for path in _BUNDLED_FILE.findall(line) if (skill.folder / path.partition("/")[0]).is_dir()]
            for target in [unquote(link.partition("#")[0]) for link in links] + spans:
                if _FILE_PATH.fullmatch(target) and not _PLACEHOLDER.search(target):
                    found.setdefault(target, number)
    return found


def spec_issues(skill: Skill) -> Iterator[Issue]:
    """Breaches of the Agent Skills spec, which other agents may enforce."""
    front = skill.front
    if front.strict_error and not front.dropped:
        message = f"The frontmatter is not strict YAML ({front.strict_error})"
        yield Issue("spec-yaml", "error", message, "Put the value in double quotes", front.error_line)
    if skill.content.startswith("\ufeff"):
        yield Issue("spec-yaml", "error", "The file starts with a byte order mark", "Save it as UTF-8 without one")
    name = unicodedata.normalize("NFKC", front.text("name").strip())
    well_formed = len(name) <= 64 and name == name.lower() and all(part.isalnum() for part in name.split("-"))
    if not well_formed or name != unicodedata.normalize("NFKC", skill.name):
        message = "The name must match the folder and be 1-64 lower-case letters, digits and single hyphens"
        yield Issue("spec-name", "error", message, "Rename the skill", line_of(skill, "name"))
    if not skill.description:
        yield Issue("spec-description", "error", "The spec requires a description", "Write one")
    for key, limit in (("description", SPEC_LIMIT), ("compatibility", 500)):
        if len(front.text(key)) > limit:
            message = f"The {key} has {len(front.text(key)):,} characters, over the spec's {limit:,}"
            yield Issue("spec-length", "error", message, "Shorten it", line_of(skill, key))
    if extra := sorted(front.fields.keys() - _SPEC_FIELDS):
        message = f"The spec has no field {some(extra)}"
        yield Issue("spec-field", "error", message, "Move it under metadata", line_of(skill, extra[0]))
