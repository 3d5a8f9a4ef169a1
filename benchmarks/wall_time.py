"""Whole `optimize` runs against a loopback server, beside any other command. A probe takes 1 s and a rewrite 5 s."""

import argparse
import re
import shlex
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from tabulate import tabulate

from benchmarks.harness import CLAUDE_FOLDERS, TRIGTUNE, timed, write_skill
from benchmarks.search import REPORTED_SEEDS_START
from benchmarks.world import ORIGINAL, Shape, World
from tests.loopback import Reply, Request, Server, answer, skill

PROBE_SECONDS, REWRITE_SECONDS = 1, 5
WORLDS = ("weak", "typical", "good", "equal")
NAME = "benchmarked"


def serve(server: Server, world: World) -> None:
    def route(request: Request) -> Reply:
        copies = {name: text for name, text in request.listing.items() if name.startswith(NAME)}
        if copies and (request.query in world.labels or NAME in request.query):
            # A model that is shown several copies of a skill cannot tell which one its caller is watching.
            name, description = next(iter(copies.items()))
            fires = not request.turn and (NAME in request.query or world.fires(description, request.query))
            return skill(name) if fires else answer()
        time.sleep(REWRITE_SECONDS - PROBE_SECONDS)
        return answer(f"<new_description>{world.rewrite()}</new_description>")

    def rewrite(request: Request) -> list[str]:
        wanted = re.search(r"a list of (\d+)", request.prompt)
        return [world.rewrite() for _ in range(int(wanted[1]) if wanted else 1)]

    server.route, server.rewrite = route, rewrite
    server.probe_latency, server.rewrite_latency = PROBE_SECONDS, REWRITE_SECONDS


def measure(command: str, kind: str, seed: int) -> tuple[float, int, float]:
    world = World(kind, seed, Shape())
    with tempfile.TemporaryDirectory() as project, Server() as server:
        Path(project, ".claude").mkdir()
        folder = write_skill(Path(project, "skills", NAME), ORIGINAL, world.labels)
        serve(server, world)
        words = [word.format(skill=folder, queries=folder / "evals/trigger_eval.json") for word in shlex.split(command)]
        seconds = timed(words, Path(project), server.url).seconds
        return seconds, sum(request.query in world.labels for request in server.probes), server.bytes_received / 1e6


def main(arguments: Sequence[str] | None = ()) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--beside", metavar="COMMAND", help="{skill} and {queries} stand for the paths")
    parser.add_argument("--seeds", type=int, default=2, help="for each kind of world")
    parser.add_argument("--first-seed", type=int, default=REPORTED_SEEDS_START)
    options = parser.parse_args(arguments)
    routers = ["api", "claude-code"] if CLAUDE_FOLDERS else ["api"]
    optimize = f"{shlex.quote(TRIGTUNE)} optimize {{skill}} --model sonnet --max-cost 100 --router"
    commands = {router: f"{optimize} {router}" for router in routers}
    commands |= {"the other command": options.beside} if options.beside else {}
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    runs = [{name: measure(commands[name], kind, seed) for name in commands} for kind in WORLDS for seed in seeds]
    means = {name: [fmean(run[name][column] for run in runs) for column in range(3)] for name in commands}
    rows = [[name, *mean, " ".join(f"{run[name][0]:.0f}" for run in runs)] for name, mean in means.items()]
    print(f"\nMean of {len(runs)} optimize runs (simulation, loopback server)")
    print(
        tabulate(rows, ["", "seconds", "probes", "MB sent", "seconds of each run"], floatfmt=["", ".1f", ".0f", ".2f"])
    )
    for router in routers if options.beside else ():
        seconds, _, sent = (
            theirs / ours for theirs, ours in zip(means["the other command"], means[router], strict=True)
        )
        print(f"{router}: {seconds:.1f} times as fast, with 1/{sent:.0f} of the bytes")


if __name__ == "__main__":
    main(None)
