"""The skills listed beside the one being measured."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from trigtune.errors import InputError
from trigtune.similarity import Index
from trigtune.skills.find import claude_home, find_skill, skill_file_in, walk_skills
from trigtune.skills.listing import Entry, Listing
from trigtune.skills.skill import FILE_NAME, Skill, read_skill
from trigtune.text import some

INSTALLED = "installed"
"""As a value of --rivals: every skill that the user has installed."""


@dataclass
class Library:
    """Skills that Claude Code would list together, and the reason for each that it would not."""

    skills: dict[str, Skill] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)
    hidden: set[str] = field(default_factory=set)
    """The paths among `left_out` that are unlisted on purpose."""

    def add(self, paths: Iterable[Path]) -> None:
        for path in paths:
            try:
                skill = read_skill(path)
            except InputError as error:
                self.left_out[str(path)] = str(error)
                continue
            first = self.skills.get(skill.name)
            if skill.unlisted_because:
                self.left_out[str(path)] = f"Claude Code never lists it: {skill.unlisted_because}."
                if path.name == FILE_NAME:
                    self.hidden.add(str(path))
            elif first is None:
                self.skills[skill.name] = skill
            elif first.content != skill.content:
                self.left_out[str(path)] = f"{first.path} has the same name."


def find_rivals(skill: Skill, extra: Sequence[str], *, siblings: bool) -> list[Skill]:
    library = Library()
    if siblings and not os.path.lexists(skill.folder / ".git"):
        library.add(filter(None, map(skill_file_in, sorted(skill.folder.parent.iterdir()))))
        library.skills = {name: other for name, other in library.skills.items() if not other.waits_for_paths}
    for wanted in extra:
        library.add(named_skills(wanted))
    return [other for other in library.skills.values() if not _is_copy(other, skill)]


def named_skills(wanted: str) -> list[Path]:
    path = Path(os.path.expanduser(wanted))  # noqa: PTH111
    if wanted == INSTALLED and not path.exists():
        homes = [claude_home() / "skills", Path(".claude", "skills")]
        return [file for home in homes if home.is_dir() for file in walk_skills(home)]
    found = sorted(walk_skills(path)) if os.path.isdir(path) else []  # noqa: PTH112
    return found or [find_skill(wanted).path]


def _is_copy(other: Skill, skill: Skill) -> bool:
    same_name = other.name == skill.name or other.title == skill.title
    return same_name or (other.description, other.body) == (skill.description, skill.body)


def fit_rivals(own: Entry, rivals: Sequence[Skill], budget: int, spare: int) -> tuple[list[Skill], list[str]]:
    """The nearest rivals that fit beside `own` with `spare` columns left over, and notices about the others."""
    if own.cost > budget:
        raise InputError(
            f"The description of {own.name} takes {own.cost:,} columns and this model's listing has {budget:,}, "
            "so the model would see only the name. Shorten it, or choose a model with a 1M context."
        )
    entries = [rival.entry() for rival in rivals]
    room = budget - own.cost - spare
    if sum(entry.cost for entry in entries) <= max(room, 0):
        return list(rivals), []
    kept = []
    for index in Index([f"{entry.name} {entry.text}" for entry in entries]).nearest(f"{own.name} {own.text}"):
        if entries[index].cost <= room:
            room -= entries[index].cost
            kept.append(rivals[index])
    losers = Listing([own, *entries]).over_budget(budget)
    loss = f"{some(losers)} would lose their description" if losers else "a longer description would not fit"
    return kept, [
        f"The listing is over its budget of {budget:,} columns: in Claude Code, {loss}. "
        f"Measuring beside the nearest {len(kept)} of {len(rivals):,} rivals."
    ]
