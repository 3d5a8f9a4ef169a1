"""Every option of a run, as one frozen model. Later sources win: pyproject.toml, TRIGTUNE_* variables, the caller."""

import os
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from trigtune.errors import InputError
from trigtune.files import path_from, path_via, read_bounded
from trigtune.skills.find import project_folders

BackendName = Literal["auto", "claude-code", "api", "offline"]
Several = Annotated[
    tuple[str, ...],
    BeforeValidator(lambda value: [str(item) for item in value] if isinstance(value, list | tuple) else [str(value)]),
]
PROBES_PER_QUERY = 20
DEFAULT_MAX_COST = 5.0
_OTHER_NAMES = {"eval_set": "queries", "num_workers": "concurrency"}
_PATHS = ("queries", "held_out", "workspace", "out", "baseline", "junit", "markdown")
_PER_RUN = {"resume", "description"}


def _share(value: object) -> object:
    """Reports show percentages, so people type them."""
    if isinstance(value, str) and value.strip().endswith("%"):
        with suppress(ValueError):
            return float(value.strip()[:-1]) / 100
    return value


Share = Annotated[float, BeforeValidator(_share)]
Dollars = Annotated[float, BeforeValidator(lambda value: value.lstrip("$") if isinstance(value, str) else value)]
Models = Annotated[Several, AfterValidator(lambda given: tuple(" ".join(given).replace(",", " ").split()))]
_SHARES = ("holdout", "trigger_threshold", "fail_under")


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    queries: Path | None = None
    encoding: str | None = None
    held_out: Path | None = None
    description: str | None = None

    router: BackendName = "auto"
    rewriter: BackendName = "auto"
    model: Models = ()
    rewriter_model: str | None = None
    rivals: Several = ()
    no_rivals: bool = False
    workspace: Path | None = None
    batch: bool = False

    runs_per_query: int | None = Field(None, ge=1, le=1000)
    holdout: Share = Field(0.4, ge=0, lt=1)
    max_iterations: int = Field(5, ge=1)
    trigger_threshold: Share = Field(0.5, gt=0, le=1)
    seed: int = 42
    guidance: Several = ()
    keep: Several = ()
    candidate: Several = ()
    shorten: bool = False

    timeout: float = Field(120, gt=0)
    concurrency: int | None = Field(None, ge=1, le=1000)
    max_probes: int | None = Field(None, ge=1)
    max_cost: Dollars | None = Field(None, ge=0)

    fail_under: Share | None = Field(None, ge=0, le=1)
    baseline: Path | None = None
    changed: bool = False
    junit: Path | None = None
    markdown: Path | None = None

    out: Path = Path("reports")
    resume: Path | None = None

    @property
    def gated(self) -> bool:
        return self.fail_under is not None or self.baseline is not None

    def stored(self, folder: Path) -> dict[str, Any]:
        """With paths relative to the run's `folder`, so that they hold from anywhere and after a move."""
        values = self.model_dump(mode="json", exclude={"resume"}, exclude_none=True)
        values["rivals"] = [path_from(folder, name) if os.path.lexists(name) else name for name in self.rivals]
        return values | {key: path_from(folder, values[key]) for key in _PATHS if key in values}


def restored(values: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """The inverse of `Settings.stored`."""
    rivals = [str(path_via(folder, name)) if name.startswith("..") else name for name in values.get("rivals", ())]
    return {**values, "rivals": rivals} | {key: path_via(folder, values[key]) for key in _PATHS if key in values}


def load_settings(options: Mapping[str, Any], stored: Mapping[str, Any] | None = None) -> Settings:
    """`stored` are the settings of a run being resumed, which outrank the defaults."""
    given = {_OTHER_NAMES.get(key, key): value for key, value in options.items() if value is not None}
    sources = [_from_pyproject(), _from_environment(), ("the stored run", stored or {}), ("", given)]
    try:
        return Settings(**{key: value for _, values in sources for key, value in values.items()})
    except ValidationError as error:
        problem = error.errors()[0]
        key = str(problem["loc"][0])
        source = next(name for name, values in reversed(sources) if key in values)
        reason = "there is no such option" if problem["type"] == "extra_forbidden" else problem["msg"].lower()
        reason += ", as in 0.5 or 50%" if key in _SHARES else ""
        raise InputError(f"--{key.replace('_', '-')}{f' (from {source})' if source else ''}: {reason}.") from error


def _from_environment() -> tuple[str, Mapping[str, Any]]:
    names = (name for name in Settings.model_fields if name not in _PER_RUN)
    values: dict[str, Any] = {name: value for name in names if (value := os.environ.get(f"TRIGTUNE_{name.upper()}"))}
    if "rivals" in values:
        values["rivals"] = values["rivals"].split(os.pathsep)
    return "a TRIGTUNE_* variable", values


def _from_pyproject() -> tuple[str, Mapping[str, Any]]:
    files = (folder / "pyproject.toml" for folder in project_folders(Path.cwd()))
    path = next((file for file in files if file.is_file()), None)
    text = read_bounded(path, 5).decode("utf-8-sig", "replace") if path else ""
    if path is None or "trigtune" not in text:
        return "", {}
    try:
        table = tomllib.loads(text).get("tool", {}).get("trigtune", {})
        values = {_OTHER_NAMES.get(name := key.replace("-", "_"), name): value for key, value in table.items()}
    except (tomllib.TOMLDecodeError, AttributeError) as error:
        raise InputError(f"Cannot read [tool.trigtune] in {path}: {error}. Fix that file.") from error
    # Paths in the file are relative to it, wherever the command is run.
    for key in _PATHS:
        if isinstance(values.get(key), str):
            values[key] = os.path.relpath(path.parent / os.path.expanduser(values[key]))  # noqa: PTH111
    if rivals := values.get("rivals"):
        names = map(str, rivals if isinstance(rivals, list) else [rivals])
        values["rivals"] = [str(path.parent / name) if (path.parent / name).exists() else name for name in names]
    return str(path), values
