"""`apply`: write a run's best description into its skill, or take it out again."""

import json
from dataclasses import asdict
from pathlib import Path

from trigtune.errors import InputError
from trigtune.files import path_via, read_bounded, write_atomic
from trigtune.reporting.results import ApplyResult, OptimizeResult
from trigtune.reporting.store import load_result, run_folder
from trigtune.skills.edit import Edit, SkillFile
from trigtune.skills.skill import MAX_MEGABYTES
from trigtune.text import shell_command

_RECORD = "applied.json"
_DOUBTS = {
    "unconfirmed": "The evidence for this description is too thin",
    "draft": "Only the offline preview has judged this description",
}


class NeedsForce(InputError):
    pass


def apply(run: str | Path, *, force: bool = False, undo: bool = False) -> ApplyResult:
    """Change the description's bytes and no others. It refuses if the description has changed since the run."""
    result = load_result(run)
    if not isinstance(result, OptimizeResult):
        raise InputError(f"{run} is an {result.command} run, which has no new description. Give an optimize run.")
    if not run_folder(run):
        raise InputError(f"{run} is a copy, with nowhere to keep an undo. Give the run's folder, {result.run_dir}.")
    original, best = result.original_description, result.best_description
    path = _skill_path(result)
    if best == original:
        return ApplyResult(
            path=str(path), changed=False, message="The run kept the original, so there is nothing to do."
        )
    file, record = SkillFile(path), Path(result.run_dir, _RECORD)
    expected, wanted = (best, original) if undo else (original, best)
    if file.skill.description == wanted:
        return ApplyResult(path=str(path), changed=False, message=f"{path} already has that description.")
    if file.skill.description != expected:
        remedy = f"the old one is in {result.run_dir}" if undo else "run optimize again, or paste the line by hand"
        raise InputError(f"The description in {path} has changed since the run. It is left alone; {remedy}.")
    if undo:
        if record.exists():
            file.undo(_read_edit(record), original)
        else:
            file.apply(file.plan(original), original)
        return ApplyResult(path=str(path), changed=True, message=f"Put the old description back in {path}.")
    command = shell_command("trigtune", "apply", result.run_dir)
    if result.verdict in _DOUBTS and not force:
        raise NeedsForce(f"{_DOUBTS[result.verdict]}, so it is not applied. To apply it anyway: {command} --force")
    edit = file.plan(best)
    write_atomic(record, json.dumps(asdict(edit)).encode())
    file.apply(edit, best)
    return ApplyResult(path=str(path), changed=True, message=f"Wrote the description to {path}. Undo: {command} --undo")


def _skill_path(result: OptimizeResult) -> Path:
    beside = path_via(result.run_dir, result.skill_from_run_dir)
    return beside if beside.is_file() else Path(result.skill_path)


def _read_edit(record: Path) -> Edit:
    try:
        return Edit(**json.loads(read_bounded(record, 10 * MAX_MEGABYTES)))
    except (ValueError, TypeError) as error:
        raise InputError(f"{record} is damaged. Delete it, and undo will write the old text in quotes.") from error
