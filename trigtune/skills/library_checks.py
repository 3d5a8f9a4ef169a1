"""Static checks of skills that would be listed together."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from trigtune.similarity import group_near_duplicates
from trigtune.skills.find import claude_home
from trigtune.skills.lint_checks import Issue, line_of
from trigtune.skills.listing import Entry
from trigtune.skills.skill import Skill
from trigtune.text import some

_MOST_NAMED = 3


@dataclass(frozen=True, slots=True)
class Member:
    """What these checks need of a skill. Without the body, thousands of them fit in memory."""

    path: str
    parent: Path
    entry: Entry
    listed: bool
    has_description: bool
    name_line: int
    description_line: int

    @classmethod
    def of(cls, skill: Skill, path: str) -> "Member":
        listed = not (skill.unlisted_because or skill.waits_for_paths or skill.is_nested)
        lines = line_of(skill, "name"), line_of(skill, "description")
        return cls(path, skill.folder.parent, skill.entry(), listed, bool(skill.description), *lines)


def libraries(members: Sequence[Member]) -> dict[Path, list[Member]]:
    """Siblings belong together, and so do the categories of `skills/<category>/<skill>`, which are installed flat."""
    by_parent: defaultdict[Path, list[Member]] = defaultdict(list)
    for member in members:
        by_parent[member.parent].append(member)
    found: defaultdict[Path, list[Member]] = defaultdict(list)
    for parent, siblings in by_parent.items():
        is_category = parent.parent.name == "skills" and parent.name != "skills"
        found[parent.parent if is_category else parent] += siblings
    return found


def hidden_by_user_skills(members: Sequence[Member]) -> Iterator[tuple[Member, Issue]]:
    home = claude_home().absolute() / "skills"
    own = {member.entry.name: member for member in members if member.parent == home}
    for member in members:
        winner = own.get(member.entry.name)
        in_project = winner and member.parent != home and member.parent.parts[-2:] == (".claude", "skills")
        if winner and in_project and winner.entry != member.entry:
            message = f"Claude Code lists the user's skill of the same name instead: {winner.path}"
            yield member, Issue("name-hidden", "error", message, "Rename or remove one of them", member.name_line)


def duplicate_names(library: Sequence[Member]) -> Iterator[tuple[Member, Issue]]:
    holders: defaultdict[str, list[Member]] = defaultdict(list)
    for member in library:
        for name in dict.fromkeys((member.entry.name, member.entry.title)):
            holders[name].append(member)
    for name, sharing in holders.items():
        for member in sharing if len(sharing) > 1 else ():
            message = f'The name "{name}" also belongs to {_others(sharing, member)}'
            yield member, Issue("name-duplicate", "warning", message, "Give each skill its own name", member.name_line)


def similar_descriptions(library: Sequence[Member]) -> Iterator[tuple[Member, Issue]]:
    described = [member for member in library if member.listed and member.has_description]
    for group in group_near_duplicates([member.entry.text for member in described]):
        alike = [described[index] for index in group]
        for member in alike if len(alike) > 1 else ():
            message = f"The description nearly coincides with that of {_others(alike, member)}"
            fix = "Say when to choose this one, or merge them"
            yield member, Issue("description-similar", "warning", message, fix, member.description_line)


def _others(group: Sequence[Member], member: Member) -> str:
    named = [other.path for other in group[: _MOST_NAMED + 1] if other is not member][:_MOST_NAMED]
    rest = len(group) - 1 - len(named)
    return some(named) + (f" and {rest:,} more" if rest else "")
