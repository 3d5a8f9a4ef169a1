"""The tools that the `api` router offers. None runs, except reading and searching a workspace copy."""

import fnmatch
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from trigtune.backends.workspace import reads_inside

_RESULT_LENGTH = 8000
_SEARCHED_BYTES = 1_000_000


def _tool(name: str, description: str, required: list[str], optional: tuple[str, ...] = ()) -> dict[str, Any]:
    properties = {key: {"type": "string"} for key in (*required, *optional)}
    schema = {"type": "object", "properties": properties, "required": required}
    return {"name": name, "description": description, "input_schema": schema}


TOOLS = [
    _tool("Skill", "Load a listed skill by name. Its instructions then guide the task.", ["skill"], ("args",)),
    _tool("Bash", "Run a shell command in the project.", ["command"]),
    _tool("Read", "Read a file.", ["file_path"]),
    _tool("Glob", "List the files whose paths match a pattern.", ["pattern"]),
    _tool("Grep", "Find lines that hold some text. Separate alternatives with |.", ["pattern"], ("path",)),
    _tool("Write", "Create or replace a file.", ["file_path", "content"]),
]


def run_in_workspace(root: Path, tool: str, arguments: Mapping[str, object]) -> str | None:
    """The tool's result, or None if it may not run."""
    if not reads_inside(root, tool, arguments):
        return None
    root, pattern = root.resolve(), str(arguments.get("pattern", ""))
    try:
        if tool == "Read":
            return _start_of(root / str(arguments.get("file_path")))[:_RESULT_LENGTH] or "The file is empty."
        files = _files((root / str(arguments.get("path") or ".")).resolve())
        found = _glob(root, files, pattern) if tool == "Glob" else _grep(root, files, pattern)
        return "\n".join(islice(found, 100))[:_RESULT_LENGTH] or "Nothing found."
    except OSError as error:
        return f"{error.strerror}."


def _start_of(path: Path) -> str:
    with path.open(encoding="utf-8", errors="replace") as file:
        return file.read(_SEARCHED_BYTES)


def _files(start: Path) -> list[Path]:
    return [start] if start.is_file() else sorted(path for path in start.rglob("*") if path.is_file())


def _glob(root: Path, files: list[Path], pattern: str) -> Iterator[str]:
    names = (file.relative_to(root).as_posix() for file in files)
    return (name for name in names if fnmatch.fnmatch(name, pattern.removeprefix("./").replace("**/", "*")))


def _grep(root: Path, files: list[Path], pattern: str) -> Iterator[str]:
    # Plain text, not a regular expression: a model's pattern could take for ever.
    needles = [needle for needle in pattern.lower().split("|") if needle]
    for file in files:
        for number, line in enumerate(_start_of(file).splitlines(), 1):
            if any(needle in line.lower() for needle in needles):
                yield f"{file.relative_to(root).as_posix()}:{number}:{line[:200]}"
