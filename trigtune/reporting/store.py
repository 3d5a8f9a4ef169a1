"""Run folders: making one, saving a result with its reports, and opening it again."""

import itertools
import json
from datetime import datetime
from pathlib import Path
from typing import Annotated

from pydantic import Field, TypeAdapter, ValidationError

from trigtune.errors import InputError
from trigtune.files import read_bounded, write_atomic
from trigtune.reporting import html, junit, markdown
from trigtune.reporting.results import FORMAT_VERSION, OptimizeResult, RunResult
from trigtune.sampling.journal import FILE_NAME as JOURNAL

RESULT = "result.json"
MARKDOWN = "report.md"
PAGE = "report.html"
MAX_MEGABYTES = 500


def new_run_folder(out: Path, name: str) -> Path:
    stamp = f"{datetime.now():%Y-%m-%d-%H%M%S}"
    try:
        (out / name).mkdir(parents=True, exist_ok=True)
        for number in itertools.count(1):
            folder = out / name / (stamp if number == 1 else f"{stamp}-{number}")
            try:
                folder.mkdir()
            except FileExistsError:
                continue
            break
    except OSError as error:
        raise InputError(f"Cannot make a run folder in {out}: {error.strerror}. Choose another with --out.") from error
    return folder


def save(result: RunResult, markdown_copy: Path | None, junit_file: Path | None) -> None:
    write_atomic(Path(result.run_dir, RESULT), result.model_dump_json(indent=2).encode() + b"\n")
    write_reports(result)
    if markdown_copy:
        write_atomic(markdown_copy, markdown.render(result).encode())
    if junit_file and not isinstance(result, OptimizeResult):
        write_atomic(junit_file, junit.render(result).encode())


def write_reports(result: RunResult) -> None:
    write_atomic(Path(result.run_dir, MARKDOWN), markdown.render(result).encode())
    write_atomic(Path(result.run_dir, PAGE), html.render(result).encode())


def run_folder(run: str | Path) -> Path | None:
    """From the folder or one of its files. None for a copy of a result, whose neighbours are the user's own."""
    path = Path(run)
    if path.is_dir():
        return path
    return path.parent if path.name in (RESULT, PAGE, MARKDOWN, JOURNAL) and path.with_name(JOURNAL).exists() else None


def load_result(run: str | Path) -> RunResult:
    """`run` is a run folder, or its result.json wherever that has been copied."""
    folder = run_folder(run)
    path = folder / RESULT if folder else Path(run)
    if not path.exists():
        inside = sorted((folder or Path("reports", path.name)).glob(f"*/{RESULT}"))
        remedy = (
            f"The latest run by that name is {inside[-1].parent}" if inside else "Give the folder that a run printed"
        )
        if path.with_name(JOURNAL).exists():
            remedy = "The run did not finish; continue it with --resume"
        raise InputError(f"There is no {RESULT} at {run}. {remedy}.")
    try:
        stored = json.loads(read_bounded(path, MAX_MEGABYTES))
        if stored["format_version"] > FORMAT_VERSION:
            raise InputError(f"{path} was written by a newer trigtune. Upgrade to open it.")
        results: TypeAdapter[RunResult] = TypeAdapter(Annotated[RunResult, Field(discriminator="command")])
        return results.validate_python(stored | {"run_dir": str(path.parent)} if folder else stored)
    except (ValidationError, ValueError, KeyError, TypeError, RecursionError) as error:
        raise InputError(f"{path} is not a result that trigtune wrote, or is damaged. Give another run.") from error
