"""The options, declared once. None stands for "not given", so that pyproject.toml and TRIGTUNE_* can fill in."""

import inspect
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer


class Backend(StrEnum):
    auto = "auto"
    claude_code = "claude-code"
    api = "api"
    offline = "offline"


class Option(NamedTuple):
    kind: Any
    metavar: str | None
    help: str
    other_name: str | None = None


_GROUPS = {
    "Input": {
        "queries": Option(Path, "FILE", "The query set. Default: found beside the skill or in queries/.", "--eval-set"),
        "encoding": Option(str, "NAME", "The query file's encoding, such as cp932. Default: detected."),
        "description": Option(str, "TEXT", "Measure this text instead of the skill's own description."),
        "rivals": Option(list[str], "PATH", "More skills to list beside it, or 'installed'. Repeatable."),
        "no_rivals": Option(bool, None, "Leave out its sibling skills."),
        "workspace": Option(Path, "FOLDER", "Let probes read and search a copy of this folder."),
    },
    "Models": {
        "router": Option(Backend, "KIND", "claude-code, api or offline. Default: auto, the first that is ready."),
        "model": Option(list[str], "ID", "Model id or alias. Repeatable."),
        "rewriter": Option(Backend, "KIND", "What writes the text. Default: auto, the same as the router."),
        "rewriter_model": Option(str, "ID", "The rewriter's model. Default: the router's."),
        "batch": Option(bool, None, "Use the Message Batches API: half the price, up to 24 hours."),
    },
    "Search": {
        "guidance": Option(list[str], "TEXT", "Advice for the rewriter. Repeatable."),
        "keep": Option(list[str], "TEXT", "Words that every candidate must retain. Repeatable."),
        "candidate": Option(list[str], "TEXT", "Race a wording of your own. Repeatable."),
        "shorten": Option(bool, None, "Look for the shortest description that is no worse."),
        "holdout": Option(str, "SHARE", "Share of the queries kept for the test. Default: 0.4."),
        "held_out": Option(Path, "FILE", "Score the original and the winner once on these other queries."),
        "max_iterations": Option(int, "N", "The original is the first; 1 asks for no rewrite. Default: 5."),
        "seed": Option(int, "N", "Seed of the split. Default: 42."),
    },
    "Sampling and caps": {
        "runs_per_query": Option(int, "N", "Samples of each query. Default: 3, but optimize adapts."),
        "trigger_threshold": Option(str, "RATE", "The rate at which a query counts as firing. Default: 0.5."),
        "concurrency": Option(int, "N", "Probes in flight. Default: tuned to the router.", "--num-workers"),
        "timeout": Option(float, "SECONDS", "For one probe. Default: 120."),
        "max_probes": Option(int, "N", "Hard cap. Default: 20 for each query and model."),
        "max_cost": Option(str, "USD", "Hard cap. Default: 5."),
        "dry_run": Option(bool, None, "Print the expected probes, tokens and cost, and send nothing."),
        "resume": Option(Path, "RUN", "Continue a stopped run. It keeps its options, but not a cap that stopped it."),
    },
    "Gate": {
        "fail_under": Option(str, "SCORE", "Exit 1 if a score is under this, as in 0.9 or 90%."),
        "baseline": Option(Path, "RUN", "Exit 1 for a drop from this run that noise does not explain."),
        "changed": Option(bool, None, "Measure only the skills that have changed since the baseline."),
        "junit": Option(Path, "FILE", "Write JUnit XML."),
    },
    "Output": {
        "out": Option(Path, "FOLDER", "Where runs are stored. Default: reports/."),
        "markdown": Option(Path, "FILE", "Also write the Markdown report here."),
        "json": Option(bool, None, "Print the result as JSON."),
        "debug": Option(bool, None, "Show the traceback of an error."),
    },
}
SEARCH = tuple(_GROUPS["Search"])
GATE = tuple(_GROUPS["Gate"])
RUN = ("encoding", "rivals", "workspace", "router", "model", *_GROUPS["Sampling and caps"], *_GROUPS["Output"])
Command = Callable[..., None]


def takes(*names: str) -> Callable[[Command], Command]:
    """Give a command these options, and --debug. It receives them as keyword arguments."""

    def declare(command: Command) -> Command:
        own = [one for one in inspect.signature(command).parameters.values() if one.kind is not one.VAR_KEYWORD]
        shared = [
            _parameter(name, option)
            for options in _GROUPS.values()
            for name, option in options.items()
            if name in (*names, "debug")
        ]
        command.__signature__ = inspect.Signature([*own, *shared])  # type: ignore[attr-defined]
        command.__annotations__ |= {parameter.name: parameter.annotation for parameter in shared}
        return command

    return declare


def _parameter(name: str, option: Option) -> inspect.Parameter:
    flags = ["--" + name.replace("_", "-"), *filter(None, [option.other_name])]
    declared = typer.Option(*flags, metavar=option.metavar, description=option.help, show_default=False)
    annotation = Annotated[option.kind | None, declared]  # type: ignore[name-defined]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
