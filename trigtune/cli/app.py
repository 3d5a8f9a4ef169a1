"""The commands: options in, one job, a rendering out. Each imports only what it uses."""

import atexit
import gc
import io
import os
import signal
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

import trigtune
from trigtune.cli.options import GATE, RUN, SEARCH, takes
from trigtune.cli.output import emit, say
from trigtune.errors import InputError, TrigtuneError

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
queries_app = typer.Typer(no_args_is_help=True, rich_markup_mode=None)
app.add_typer(queries_app, name="queries", description="Write a query set, or find what is weak in one.")

Skill = Annotated[str, typer.Argument(metavar="SKILL", description="A folder, a SKILL.md or an installed name.")]
RunFolder = Annotated[Path, typer.Argument(metavar="RUN", description="A run folder.")]


def _flag(name: str, description: str) -> Any:
    return typer.Option(name, description=description)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"trigtune {trigtune.__version__}")
        raise typer.Exit


@app.callback()
@takes()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, description="Print the version.")
    ] = False,
    **options: Any,
) -> None:
    """Measure and tune the description that makes an agent load your skill."""


@app.command()
@takes(*RUN, *SEARCH, "queries", "no_rivals", "rewriter", "rewriter_model")
def optimize(
    skill: Skill,
    apply: Annotated[bool, _flag("--apply", "Write the best description if the verdict is improved.")] = False,
    force: Annotated[bool, _flag("--force", "With --apply, write an unconfirmed or draft one too.")] = False,
    **options: Any,
) -> None:
    """Search for a better description."""
    from trigtune.cli.runs import apply_after, finish, start
    from trigtune.jobs.optimize import Optimize

    result = start(Optimize, skill, options)
    if apply and not result.stopped:
        apply_after(result, force=force)
    finish(result)


@app.command("eval")
@takes(*RUN, *GATE, "queries", "no_rivals", "description", "batch", "seed")
def evaluate(skill: Skill, **options: Any) -> None:
    """Measure one description."""
    from trigtune.cli.runs import finish, start
    from trigtune.jobs.evaluate import Evaluate

    finish(start(Evaluate, skill, options))


@app.command()
@takes(*RUN, *GATE, "batch", "seed")
def audit(
    folder: Annotated[str, typer.Argument(metavar="FOLDER", description="Holds skills.")], **options: Any
) -> None:
    """Measure a library of skills against each other."""
    from trigtune.cli.runs import finish, start
    from trigtune.jobs.audit import Audit

    finish(start(Audit, folder, options))


@app.command("try")
@takes("description", "rivals", "no_rivals", "workspace", "router", "model", "timeout", "max_cost", "json")
def try_query(
    skill: Skill, query: Annotated[list[str], typer.Argument(metavar="QUERY", description="A request.")], **options: Any
) -> None:
    """Show what the model does with one query."""
    from trigtune.cli.progress import job_options
    from trigtune.jobs.try_query import TryQuery
    from trigtune.reporting.brief import render_try
    from trigtune.tasks import wait_for

    with job_options(options) as given:
        result = wait_for(TryQuery(skill, given).run(" ".join(query)))
    emit(result, render_try, options)


@app.command()
@takes("json")
def apply(
    run: RunFolder,
    force: Annotated[bool, _flag("--force", "Write an unconfirmed or draft description too.")] = False,
    undo: Annotated[bool, _flag("--undo", "Put the old description back.")] = False,
    **options: Any,
) -> None:
    """Write a run's best description into its SKILL.md."""
    from trigtune.jobs.apply import apply
    from trigtune.text import printable

    emit(apply(run, force=force, undo=undo), lambda result: printable(result.message), options)


@app.command()
@takes("json")
def lint(
    paths: Annotated[
        list[str] | None, typer.Argument(metavar="PATH...", description="Skills, or folders of them.")
    ] = None,
    strict: Annotated[bool, _flag("--strict", "Also hold skills to the Agent Skills spec.")] = False,
    **options: Any,
) -> None:
    """Run static checks. No model, no cost."""
    from trigtune.jobs.lint import lint
    from trigtune.reporting.findings import render_lint

    result = lint(*paths or (), strict=strict)
    emit(result, render_lint, options)
    raise typer.Exit(result.failed)


@app.command()
@takes("json")
def report(
    run: RunFolder,
    file: Annotated[Path | None, typer.Argument(metavar="[FILE]", description="With --csv, where to write.")] = None,
    csv: Annotated[bool, _flag("--csv", "Export the rows, to FILE or else to stdout.")] = False,
    open_page: Annotated[bool, _flag("--open", "Open report.html in the browser.")] = False,
    **options: Any,
) -> None:
    """Render a stored run again."""
    from trigtune.files import write_atomic
    from trigtune.reporting import spreadsheet, store, terminal

    if file and not csv:
        raise InputError(f"{file} is one argument too many. To export the rows to it, add --csv.")
    result = store.load_result(run)
    if store.run_folder(run):
        store.write_reports(result)
    elif open_page:
        raise InputError(
            f"{run} is not in a run folder, so it has no page. Give a folder that holds it as result.json."
        )
    if not csv:
        emit(result, terminal.render, options)
    elif file:
        # Without the byte order mark, Excel garbles Japanese.
        write_atomic(file, spreadsheet.render(result).encode("utf-8-sig"))
        say(f"Wrote {file}")
    else:
        sys.stdout.buffer.write(spreadsheet.render(result).encode())
    if open_page:
        import webbrowser

        page = Path(result.run_dir, store.PAGE).resolve()
        if not webbrowser.open(page.as_uri()):
            say(f"No browser was found. Open {page} yourself.")


@app.command()
@takes("model", "json")
def doctor(**options: Any) -> None:
    """Show which routers are ready, and who pays."""
    from trigtune.jobs.doctor import doctor
    from trigtune.reporting.brief import render_doctor
    from trigtune.tasks import wait_for

    emit(wait_for(doctor({"model": options["model"] or None})), render_doctor, options)


@queries_app.command()
@takes(
    "queries", "rivals", "no_rivals", "router", "model", "rewriter", "rewriter_model", "guidance", "max_cost", "json"
)
def draft(
    skill: Skill, force: Annotated[bool, _flag("--force", "Replace the file if it exists.")] = False, **options: Any
) -> None:
    """Write about 20 queries for a skill."""
    from trigtune.cli.progress import job_options
    from trigtune.jobs.draft import DraftQueries
    from trigtune.reporting.brief import render_draft
    from trigtune.tasks import wait_for

    with job_options(options) as given:
        result = wait_for(DraftQueries(skill, given).run(force=force))
    emit(result, render_draft, options)


@queries_app.command()
@takes("queries", "encoding", "json")
def check(skill: Skill, **options: Any) -> None:
    """Find what is weak in a query set."""
    from trigtune.jobs.check import check_queries
    from trigtune.reporting.findings import render_check
    from trigtune.settings import load_settings

    settings = load_settings({name: options[name] for name in ("queries", "encoding")})
    result = check_queries(skill, settings.queries, settings.encoding)
    emit(result, render_check, options)
    raise typer.Exit(result.failed)


def main() -> None:
    # The libraries make many objects as they load and free few, so collecting often, or at exit, only costs time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # Told to end, a run cleans up as it does on Ctrl-C.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for name in ("SIGTERM", "SIGHUP", "SIGBREAK"):
        if (number := getattr(signal, name, None)) and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, lambda *_: signal.raise_signal(signal.SIGINT))
    try:
        app(prog_name="trigtune")
    except Exception as error:
        if "--debug" in sys.argv or os.environ.get("TRIGTUNE_DEBUG"):
            import traceback

            traceback.print_exc()
        if isinstance(error, TrigtuneError):
            say(f"Error: {error}")
            sys.exit(error.exit_status)
        say(f"Error: {type(error).__name__}: {error}\nThis is a fault in trigtune. --debug shows the traceback.")
        sys.exit(TrigtuneError.exit_status)
