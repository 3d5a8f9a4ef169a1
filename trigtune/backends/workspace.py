"""A copy of the user's folder that probes may read and search, and the rule that keeps them inside it."""

import os
import re
import shutil
from collections.abc import Mapping
from pathlib import Path

from trigtune.errors import InputError
from trigtune.files import MEGABYTE

MAX_FILES = 20_000
MAX_MEGABYTES = 500
READING_TOOLS = ("Read", "Glob", "Grep")
# The user's deny rules stay behind with .claude, so the usual homes of secrets stay behind too.
_LEFT_OUT = re.compile(r"\.claude(\.json)?|\.mcp\.json|\.git|\.env(\..*)?|\.?venv|node_modules|__pycache__", re.I)
_LEAVES_FOLDER = re.compile(r"\.\.|(^|[{,])([/\\~]|[A-Za-z]:)")


def workspace_files(folder: Path, skip: Path | None = None) -> list[Path]:
    """What would be copied, relative to `folder`. Links are left out: they could lead anywhere."""
    if not folder.is_dir():
        raise InputError(f"--workspace {folder} is not a folder. Check the path.")
    skipped = skip.resolve() if skip else None
    files: list[Path] = []
    size = 0
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(n for n in folders if not _LEFT_OUT.fullmatch(n) and Path(parent, n).resolve() != skipped)
        for path in (Path(parent, name) for name in sorted(names) if not _LEFT_OUT.fullmatch(name)):
            if not path.is_symlink() and path.is_file():
                files.append(path.relative_to(folder))
                size += path.stat().st_size
            if len(files) > MAX_FILES or size > MAX_MEGABYTES * MEGABYTE:
                raise InputError(
                    f"--workspace {folder} is over {MAX_FILES:,} files or {MAX_MEGABYTES} MB. Give a part."
                )
    return files


def copy_workspace(folder: Path, destination: Path, skip: Path | None = None) -> None:
    destination.mkdir(parents=True, exist_ok=True)
    try:
        for file in workspace_files(folder, skip):
            (destination / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(folder / file, destination / file)
    except OSError as error:
        raise InputError(f"Cannot copy {error.filename} from the workspace: {error.strerror}.") from error


def reads_inside(root: Path, tool: str, arguments: Mapping[str, object]) -> bool:
    """Whether a call only reads or searches, and only under `root`."""
    pattern = arguments.get("pattern" if tool == "Glob" else "glob") or ""
    target = arguments.get("file_path" if tool == "Read" else "path") or "."
    if tool not in READING_TOOLS or not isinstance(pattern, str) or not isinstance(target, str):
        return False
    if target != target.strip() or target.startswith("~") or "\0" in target:
        return False
    inside = Path(os.path.realpath(root / target)).is_relative_to(root.resolve())
    return inside and not _LEAVES_FOLDER.search(pattern.removeprefix(f"{root}{os.sep}"))
