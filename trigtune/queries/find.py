"""Finding a skill's query set when the user has not named one."""

import os
import re
from contextlib import suppress
from pathlib import Path

from trigtune.errors import InputError
from trigtune.queries.draft import is_blank_template
from trigtune.queries.formats import SUFFIXES
from trigtune.queries.query import QuerySet
from trigtune.queries.read import NoLabels, read_queries
from trigtune.skills.find import project_folders
from trigtune.skills.skill import Skill
from trigtune.text import some

_BESIDE = ("", "evals", "eval", "tests", "test", "queries", "triggers")
_SHARED = ("queries", "evals", "evals/trigger", "evals/triggers", "tests/evals", "tests/evals/skills")
_LIKELY_NAME = re.compile(r"trigger|quer|routing|eval|クエリ", re.IGNORECASE)
_HELD_OUT_NAME = re.compile(r"h[eo]ld.?out", re.IGNORECASE)
_LEVELS_UP = 4


def default_query_path(skill: Skill) -> Path:
    return Path("queries", skill.name, "trigger_eval.json")


class QueryFinder:
    """Lists each shared folder once, however many skills look in it."""

    def __init__(self, encoding: str | None = None) -> None:
        self._encoding = encoding
        self._folders: dict[Path, dict[str, list[Path]]] = {}

    def read(self, skill: Skill, path: Path) -> QuerySet:
        return read_queries(path, {skill.name, skill.title}, self._encoding)

    def find(self, skill: Skill) -> QuerySet | None:
        found: dict[str, QuerySet | InputError] = {}
        for path in self._candidates(skill):
            likely = _LIKELY_NAME.search(path.name) or path.name.startswith(f"{skill.name}.")
            try:
                found[str(path)] = self.read(skill, path)
            except NoLabels as error:
                # skill-creator keeps unlabelled output evals in evals/evals.json.
                if likely and "eval" not in path.name.lower().replace("trigger_eval", "").replace("trigger-eval", ""):
                    found[str(path)] = error
            except InputError as error:
                if likely and not is_blank_template(path):
                    found[str(path)] = error
        if len(found) > 1:
            raise InputError(f"Several query files fit {skill.name}: {some(list(found), 4)}. Choose with --queries.")
        only = next(iter(found.values()), None)
        if isinstance(only, InputError):
            raise only
        return only

    def _candidates(self, skill: Skill) -> list[Path]:
        roots = [Path(), *list(project_folders(skill.folder))[1 : _LEVELS_UP + 1]]
        own = [skill.path.parent / name for name in _BESIDE] + [
            root / default_query_path(skill).parent for root in roots
        ]
        paths = [path for folder in own for group in self._files(folder).values() for path in group]
        paths += [path for root in roots for name in _SHARED for path in self._files(root / name).get(skill.name, ())]
        distinct: dict[str, Path] = {}
        for path in paths:
            if not _HELD_OUT_NAME.search(path.name):
                distinct.setdefault(os.path.realpath(path), path)
        return list(distinct.values())

    def _files(self, folder: Path) -> dict[str, list[Path]]:
        """The folder's data files, by their name up to the first dot."""
        if folder not in self._folders:
            files = self._folders[folder] = {}
            with suppress(OSError):
                for path in sorted(folder.iterdir()):
                    if path.suffix.lower() in SUFFIXES and not path.name.startswith("."):
                        files.setdefault(path.name.partition(".")[0], []).append(path)
        return self._folders[folder]
