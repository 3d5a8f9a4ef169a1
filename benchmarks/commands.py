"""The time and memory of every command and library call, on small and large generated input."""

import json
import shutil
import sys
import tempfile
from pathlib import Path

from tabulate import tabulate

from benchmarks.harness import ROOT, TRIGTUNE, Timing, timed, write_library
from tests.loopback import Server, answer, skill
from trigtune.backends.api.router import ApiRouter

BARE_TYPER = "import typer\napp = typer.Typer()\n@app.command()\ndef main(name: str): ...\napp()"
OFFLINE = ("--router", "offline")


def fastest(folder: Path, *command: object, times: int = 5) -> Timing:
    return min(timed(command, folder) for _ in range(times))


def start_up(folder: Path) -> None:
    shutil.copytree(ROOT / "queries", folder / "queries")
    example = "queries/commit-message-writer"
    typer = fastest(folder, sys.executable, "-c", BARE_TYPER, "--help")
    sklearn = fastest(folder, sys.executable, "-c", "from sklearn.feature_extraction.text import TfidfVectorizer")
    runs = [
        ("trigtune --help", fastest(folder, TRIGTUNE, "--help"), "a bare Typer --help", typer),
        ("lint, one skill", fastest(folder, TRIGTUNE, "lint", example), "a bare Typer --help", typer),
        ("the demo", fastest(folder, TRIGTUNE, "optimize", example, *OFFLINE), "importing TfidfVectorizer", sklearn),
    ]
    rows = [[name, ours.seconds, other, ours.seconds / theirs.seconds] for name, ours, other, theirs in runs]
    print("\n" + tabulate(rows, ["Start-up", "seconds", "against", "ratio"], floatfmt=".2f"))


def every_command(folder: Path, skills: int, queries: int) -> dict[str, Timing]:
    write_library(folder / "library", skills, 20)
    one = write_library(folder / "alone", 1, queries, seed=1) / "skill-0"

    def command(*words: object) -> Timing:
        return fastest(folder, TRIGTUNE, *words, times=1)

    def call(code: str) -> Timing:
        return fastest(folder, sys.executable, "-c", f"import trigtune; trigtune.{code}", times=1)

    optimized, audited = command("optimize", one, *OFFLINE, "--json"), command("audit", "library", *OFFLINE, "--json")
    return {
        "optimize": optimized,
        "optimize()": call(f"optimize({str(one)!r}, router='offline')"),
        "eval": command("eval", one, *OFFLINE),
        "evaluate()": call(f"evaluate({str(one)!r}, router='offline')"),
        "audit": audited,
        "audit()": call("audit('library', router='offline')"),
        "optimize among the library": command("optimize", "library/skill-0", *OFFLINE),
        "lint": command("lint", "library"),
        "lint()": call("lint('library')"),
        "try": command("try", "library/skill-0", "a query", *OFFLINE),
        "queries check": command("queries", "check", one),
        "queries draft": command("queries", "draft", "library/skill-0", "--queries", "draft.json", *OFFLINE),
        "report": command("report", json.loads(audited.output)["run_dir"]),
        "apply": command("apply", json.loads(optimized.output)["run_dir"], "--force"),
        "doctor": command("doctor"),
    }


def live_audit(folder: Path) -> None:
    write_library(folder / "library", 100, 20)
    with Server() as server:
        server.probe_latency = 1
        server.route = lambda r: skill(f"skill-{r.query.split()[0]}") if r.query[0].isdigit() else answer()
        # Holding 6,000 requests would measure the server's memory, not ours.
        server.record = lambda request: None
        run = timed([TRIGTUNE, "audit", "library", "--router", "api", "--max-cost", 1000, "--json"], folder, server.url)
    probes = json.loads(run.output)["usage"]["probes"]
    ideal = probes / ApiRouter.concurrency
    print(
        f"\naudit of 100 skills against loopback, 1 s a probe: {probes:,} probes in {run.seconds:.0f} s, "
        f"{run.seconds / ideal:.2f} times probes x latency / concurrency, in {run.megabytes:.0f} MB"
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        start_up(folder)
        sizes = [(5, 20), (100, 500), (1000, 5000)]
        columns = [every_command(folder / str(skills), skills, queries) for skills, queries in sizes]
        rows = [
            [name, *(f"{c[name].seconds:5.2f} s {c[name].megabytes:4.0f} MB" for c in columns)] for name in columns[0]
        ]
        print("\n" + tabulate(rows, ["Offline", *(f"{skills:,} skills, or\n{n:,} queries" for skills, n in sizes)]))
        live_audit(folder / "live")


if __name__ == "__main__":
    main()
