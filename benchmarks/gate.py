"""How often the baseline gate raises a false alarm on 20 skills, and how often it catches a real drop."""

import argparse
import asyncio
import random
from collections.abc import Callable, Sequence
from statistics import fmean

from tabulate import tabulate

from benchmarks.search import FIRED, MISSED, REPORTED_SEEDS_START
from benchmarks.world import sigmoid
from trigtune.jobs.measure import SAMPLES
from trigtune.queries.query import Query
from trigtune.tuning.board import Ask, Board, Record
from trigtune.tuning.gate import Comparison

SKILLS, EACH_KIND = 20, 10
Rates = Callable[[random.Random, float], list[float]]


def alike(draw: random.Random, mean: float) -> list[float]:
    return [mean] * EACH_KIND


def uneven(draw: random.Random, mean: float) -> list[float]:
    """Hard and easy queries, as in recorded runs, shifted until they have this mean."""
    spread, low, high = sorted(draw.gauss(0, 3) for _ in range(EACH_KIND)), -30.0, 30.0
    for _ in range(25):
        level = (low + high) / 2
        low, high = (level, high) if fmean(sigmoid(level + u) for u in spread) < mean else (low, level)
    return [sigmoid(level + u) for u in spread]


async def skill_fails(rates: Rates, seed: str, recall_now: float) -> tuple[bool, int]:
    coins, probes, failed = random.Random(f"coins {seed}"), 0, False
    for kind, then, now in ((True, 0.9, recall_now), (False, 0.05, 0.05)):
        queries = [Query(str(number), kind) for number in range(EACH_KIND)]
        old, new = (rates(random.Random(f"{seed} {kind}"), mean) for mean in (then, now))

        async def draw(asks: Sequence[Ask], record: Record, new: list[float] = new) -> None:
            nonlocal probes
            probes += len(asks)
            for ask in asks:
                record(ask, FIRED if coins.random() < new[int(ask.query)] else MISSED)

        before = {q: (sum(coins.random() < old[int(q.text)] for _ in range(SAMPLES)), SAMPLES) for q in queries}
        board = Board("skill", ["model"], draw)
        await board.fill([""], queries, SAMPLES)
        comparison = Comparison(board, "", "model", before, kind)
        await comparison.decide(SKILLS, deterministic=False)
        failed |= comparison.dropped
    return failed, probes


async def measure(rates: Rates, seeds: range) -> list[float]:
    quiet = [[await skill_fails(rates, f"{seed} {number}", 0.9) for number in range(SKILLS)] for seed in seeds]
    caught = [await skill_fails(rates, f"{seed} drop", 0.5) for seed in seeds]
    return [
        fmean(any(failed for failed, _ in run) for run in quiet),
        fmean(failed for failed, _ in caught),
        fmean(probes for run in quiet for _, probes in run),
    ]


def main(arguments: Sequence[str] | None = ()) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=1000)
    parser.add_argument("--first-seed", type=int, default=REPORTED_SEEDS_START)
    options = parser.parse_args(arguments)
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    rows = [[rates.__name__, *asyncio.run(measure(rates, seeds))] for rates in (alike, uneven)]
    print(f"\nThe gate on {SKILLS} skills, {len(seeds):,} seeds (simulation)")
    headers = ["queries", "runs failed, nothing changed", "90% to 50% caught", "probes a skill"]
    print(tabulate(rows, headers, floatfmt=["", ".1%", ".1%", ".0f"]))


if __name__ == "__main__":
    main(None)
