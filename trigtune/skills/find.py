"""Where skills are: by path, by installed name, or anywhere under a folder."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path

from trigtune.errors import InputError
from trigtune.skills.skill import FILE_NAME, Skill, read_skill
from trigtune.text import some

_LOCAL_HOMES = (Path("skills"), Path("queries"))
_NEVER_SEARCHED = {".git", ".venv", "venv", "node_modules", "__pycache__"}
_FILE_LIKE = re.compile(r"^\.|\.[A-Za-z]{2,4}$")


def claude_home() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def project_folders(start: Path) -> Iterator[Path]:
    """`start` and its parents, up to the root of its repository."""
    for folder in (start, *start.parents):
        yield folder
        if os.path.lexists(folder / ".git"):
            return


def find_skill(wanted: str | Path) -> Skill:
    path = Path(os.path.expanduser(wanted))  # noqa: PTH111 - Path.expanduser raises on an unknown user
    if os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises on an over-long name
        if file := skill_file_in(path):
            return read_skill(file)
    elif os.path.lexists(path):
        return read_skill(path)
    if file := installed(str(wanted)):
        return read_skill(file)
    if not os.path.lexists(path):
        names = [child.name for home in [*_homes(), *_LOCAL_HOMES] if home.is_dir() for child in home.iterdir()]
        guess = "".join(f"Did you mean {name}? " for name in get_close_matches(path.name, names, 1))
        raise InputError(f"No skill found at or named {wanted}. {guess}Give its folder, its {FILE_NAME} or its name.")
    homes = [home for home in (path, path / "skills", path / ".claude" / "skills") if home.is_dir()]
    inside = [str(child) for home in homes for child in sorted(home.iterdir()) if skill_file_in(child)]
    raise InputError(f"{path} has no {FILE_NAME}. Give a skill's folder" + (f": {some(inside, 3)}." if inside else "."))


def _homes() -> list[Path]:
    return [claude_home() / "skills", *(root / ".claude" / "skills" for root in project_folders(Path.cwd()))]


def skill_file_in(folder: Path) -> Path | None:
    try:
        return _skill_file_among(folder, os.listdir(folder))  # noqa: PTH208
    except OSError:
        return None


def _skill_file_among(folder: Path, names: list[str]) -> Path | None:
    """A wrongly cased file counts, so that the user is told why it is never listed."""
    matches = sorted(name for name in names if name.lower() == FILE_NAME.lower())
    return folder / matches[0] if matches else None


def installed(name: str) -> Path | None:
    """In Claude Code's order: the user's skills hide the project's. `skills/` and `queries/` here come last."""
    plugin, _, folder = name.removeprefix("/").rpartition(":")
    if not folder or Path(folder).name != folder:
        return None
    if not plugin:
        for home in _homes():
            if file := skill_file_in(home / folder):
                return file
    found = {
        f"{owner}:{folder}": file
        for owner, root in _plugins()
        if plugin in ("", owner) and (file := skill_file_in(root / "skills" / folder))
    }
    if len(found) > 1:
        raise InputError(f"Several plugins have a skill named {folder}. Choose one: {some(sorted(found))}.")
    if found or plugin:
        return next(iter(found.values()), None)
    return next(filter(None, (skill_file_in(home / folder) for home in _LOCAL_HOMES)), None)


def _plugins() -> list[tuple[str, Path]]:
    try:
        record = json.loads((claude_home() / "plugins" / "installed_plugins.json").read_bytes())
        return [
            (key.partition("@")[0], Path(install["installPath"]))
            for key, installs in record["plugins"].items()
            for install in installs
        ]
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return []


def walk_skills(root: Path) -> Iterator[Path]:
    """Each skill file under `root`, and each broken link that stands where a skill would."""
    if not os.path.isdir(root):  # noqa: PTH112
        yield root
        return
    pending = [root]
    while pending:
        folder = pending.pop()
        try:
            with os.scandir(folder) as scan:
                children = sorted(scan, key=lambda child: child.name)
        except OSError:
            yield folder / FILE_NAME
            continue
        if file := _skill_file_among(folder, [child.name for child in children]):
            yield file
            # A SKILL.md further in is a template or an example, except where a repository keeps more skills.
            children = [child for child in children if child.name in ("skills", ".claude") and folder == root]
        broken = []
        for child in children:
            path = folder / child.name
            if not child.is_symlink():
                if child.is_dir() and child.name not in _NEVER_SEARCHED:
                    pending.append(path)
            elif not os.path.exists(path):  # noqa: PTH110
                broken.append(path)
            else:
                yield from _behind_link(path, root)
        if broken:
            among_skills = folder.name == "skills" or any(skill_file_in(Path(child)) for child in children)
            only_links = folder == root and len(broken) == len(children)
            # A broken `.env` or `latest.log` beside the skills was never one of them.
            yield from (
                path
                for path in broken
                if path.name == "skills" or ((among_skills or only_links) and not _FILE_LIKE.search(path.name))
            )


def _behind_link(link: Path, root: Path) -> Iterator[Path]:
    """A link leads to one skill or one `skills` folder and no further, so that no loop can trap the walk."""
    if file := skill_file_in(link):
        yield file
    elif link.name == "skills" and not link.resolve().is_relative_to(root.resolve()):
        with suppress(OSError):
            for path in sorted(link.iterdir()):
                if file := skill_file_in(path):
                    yield file
                elif not os.path.exists(path):  # noqa: PTH110
                    yield path
