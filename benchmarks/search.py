"""The product's search beside skill-creator's rule, in the simulated world."""

import argparse
import asyncio
import random
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from statistics import fmean
from typing import NamedTuple

from tabulate import tabulate

from benchmarks.world import ORIGINAL, ORIGINAL_REACH, Shape, World
from trigtune.backends.protocol import Observation
from trigtune.queries.split import split_queries
from trigtune.tuning.board import Ask, Board, Record
from trigtune.tuning.scores import score_interval
from trigtune.tuning.search import Search

REPORTED_SEEDS_START = 1_000_000
"""Tune on seeds below this one."""
SHAPES = {
    "20 queries": Shape(),
    "8 queries": Shape(4, 4),
    "200 queries": Shape(100, 100),
    "3:1 labels": Shape(15, 5),
    "twice the noise": Shape(noise=2),
}
FIRED, MISSED = Observation(skills=("skill",)), Observation()


class Run(NamedTuple):
    probes: int
    pick: str
    improved: bool = False
    rewrites: int = 0


async def trigtune(world: World) -> Run:
    probes = 0

    async def draw(asks: Sequence[Ask], record: Record) -> None:
        nonlocal probes
        probes += len(asks)
        for ask in asks:
            record(ask, FIRED if world.fires(ask.description, ask.query) else MISSED)

    async def propose(leader: str, earlier: Sequence[str], wanted: int) -> list[str]:
        return [world.rewrite() for _ in range(wanted)]

    queries = split_queries(world.queries, 0.4, world.seed)
    train, test = ([query for query in queries if query.split == side] for side in ("train", "test"))
    world.memorised = {query.text for query in train}
    search = Search(Board("skill", ["model"], draw), ORIGINAL, train, test, propose)
    await search.run()
    return Run(probes, search.best, search.verdict == "improved", search.iterations - 1)


def skill_creator(world: World) -> Run:
    """Three samples of everything for up to five descriptions; the first with the most test passes wins."""
    test = set()
    for label in (True, False):
        kind = [query.text for query in world.queries if query.should_trigger == label]
        test |= set(random.Random(world.seed).sample(kind, max(1, int(len(kind) * 0.4))))
    world.memorised = world.labels.keys() - test
    passes: dict[str, int] = {}
    while len(passes) < 5:
        description = world.rewrite() if passes else ORIGINAL
        passed = {
            query
            for query, label in world.labels.items()
            if (sum(world.fires(description, query) for _ in range(3)) >= 2) == label
        }
        passes[description] = len(passed & test)
        if passed >= world.memorised:
            break
    return Run(3 * len(world.queries) * len(passes), max(passes, key=passes.__getitem__))


def interval_covers(world: World) -> bool:
    rates = [(label, fmean(world.fires(ORIGINAL, q) for _ in range(3))) for q, label in world.labels.items()]
    low, high = score_interval(rates)
    return low <= world.true_accuracy(ORIGINAL) <= high


def measure(kind: str, shape: Shape, seeds: range) -> dict[str, float]:
    async def compare(seed: int) -> dict[str, float]:
        our_world, their_world = World(kind, seed, shape), World(kind, seed, shape)
        ours, theirs = await trigtune(our_world), skill_creator(their_world)
        accuracy = our_world.true_accuracy(ours.pick)
        return {
            "probes": ours.probes,
            "their probes": theirs.probes,
            "rewrites": ours.rewrites,
            "accuracy": accuracy,
            "gain on theirs": accuracy - their_world.true_accuracy(theirs.pick),
            "improved": ours.improved,
            "but worse": ours.improved and accuracy < our_world.true_accuracy(ORIGINAL),
            "their new winner": theirs.pick != ORIGINAL,
            "coverage": interval_covers(World(kind, seed, shape)),
        }

    async def every_seed() -> list[dict[str, float]]:
        return [await compare(seed) for seed in seeds]

    runs = asyncio.run(every_seed())
    return {key: fmean(run[key] for run in runs) for key in runs[0]}


def main(arguments: Sequence[str] | None = ()) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=2000)
    parser.add_argument("--first-seed", type=int, default=REPORTED_SEEDS_START)
    parser.add_argument("--shape", choices=SHAPES, action="append")
    options = parser.parse_args(arguments)
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    with ProcessPoolExecutor() as pool:
        for name in options.shape or SHAPES:
            jobs = {kind: pool.submit(measure, kind, SHAPES[name], seeds) for kind in ORIGINAL_REACH}
            rows = [{"world": kind, **job.result()} for kind, job in jobs.items()]
            ours, theirs = (fmean(row[key] for row in rows[:4]) for key in ("probes", "their probes"))
            print(
                f"\n{name}, {len(seeds):,} seeds (simulation): {ours:.0f} probes to {theirs:.0f}, {ours / theirs:.0%}"
            )
            print(tabulate(rows, "keys", floatfmt=["", ".0f", ".0f", ".2f", ".3f", "+.3f", ".1%", ".1%", ".1%", ".1%"]))


if __name__ == "__main__":
    main(None)
