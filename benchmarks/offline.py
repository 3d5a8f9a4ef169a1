"""The offline router against the labels that real skills' authors gave their queries, and its speed on a library."""

import argparse
import asyncio
import csv
import random
import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from tabulate import tabulate

from trigtune.backends.offline import OfflineRouter
from trigtune.backends.protocol import Probe, Tokens
from trigtune.queries.query import Query
from trigtune.queries.read import read_queries
from trigtune.queries.split import MIN_OF_EACH_KIND
from trigtune.skills.listing import Entry, Listing
from trigtune.skills.rivals import find_rivals, fit_rivals
from trigtune.skills.skill import FILE_NAME, Skill, read_skill

PAIRS = Path(__file__).resolve().parents[2] / "shared" / "corpus" / "pairs"
REPORTED_LAYOUT = "json:[{query,should_trigger}]"
"""Tune the router on the pairs in any other layout. They come from other skills, and mostly from other authors."""
TARGET = 0.72
QUERIES_PER_SKILL = 20


class Pair(NamedTuple):
    repository: str
    skill: Skill
    queries: tuple[Query, ...]


class _Unmetered:
    async def reserve(self, most_input: int, most_output: int) -> None:
        raise AssertionError("The offline router must spend nothing.")

    def settle(self, used: Tokens) -> None:
        raise AssertionError("The offline router must spend nothing.")


def read_pairs(*, reported: bool) -> list[Pair]:
    pairs = []
    with (PAIRS / "index.tsv").open(encoding="utf-8", newline="") as index:
        for row in csv.DictReader(index, delimiter="\t", quoting=csv.QUOTE_NONE):
            enough = min(int(row["n_positive"]), int(row["n_negative"])) >= MIN_OF_EACH_KIND
            if enough and (row["layout"] == REPORTED_LAYOUT) == reported:
                skill = read_skill(PAIRS / row["repo"].replace("/", "__") / row["skill"] / FILE_NAME)
                found = read_queries(skill.folder / row["query_file"], {skill.name, skill.title})
                pairs.append(Pair(row["repo"], skill, found.queries))
    return pairs


async def fires(router: OfflineRouter, listing: Listing, name: str, query: str) -> bool:
    probe = Probe(query, listing, frozenset([name]), router.models[0], query, _Unmetered())
    return name in (await router.probe(probe)).skills


async def rates(pair: Pair, *, siblings: bool) -> tuple[float, float]:
    """Recall, and the rate of false triggers."""
    router, own = OfflineRouter(), pair.skill.entry()
    rivals, _ = fit_rivals(own, find_rivals(pair.skill, [], siblings=siblings), router.listing_budget(), 0)
    listing = Listing([own, *(rival.entry() for rival in rivals)])
    fired = defaultdict(list)
    for query in pair.queries:
        fired[query.should_trigger].append(await fires(router, listing, own.name, query.text))
    return fmean(fired[True]), fmean(fired[False])


async def accuracy_row(pairs: Sequence[Pair], *, siblings: bool) -> list[float]:
    measured = [await rates(pair, siblings=siblings) for pair in pairs]
    scores = [(recall + 1 - false_triggers) / 2 for recall, false_triggers in measured]
    by_repository = defaultdict(list)
    for pair, score in zip(pairs, scores, strict=True):
        by_repository[pair.repository].append(score)
    return [*map(fmean, zip(*measured, strict=True)), fmean(scores), fmean(map(fmean, by_repository.values()))]


async def audit_seconds(pairs: Sequence[Pair], size: int) -> float:
    """Processor time to route a library made by repeating the pairs, in which many skills are alike."""
    chance = random.Random(0)
    library = {f"{pair.skill.name}-{n}": pair for n, pair in enumerate(chance.choices(pairs, k=size))}
    listing = Listing(Entry(name, pair.skill.description) for name, pair in library.items())
    router, started = OfflineRouter(), time.process_time()
    for name, pair in library.items():
        for number, query in enumerate(chance.choices(pair.queries, k=QUERIES_PER_SKILL)):
            await fires(router, listing, name, f"{query.text} {number}")
    return time.process_time() - started


def main(*, tuning_only: bool = False) -> None:
    if not PAIRS.is_dir():
        print("The offline router was not measured: ../shared/corpus is absent.")
        return
    sets = {"tuning": read_pairs(reported=False)} | ({} if tuning_only else {"reported": read_pairs(reported=True)})
    rows = [
        [name, len(pairs), "siblings" if siblings else "none", *asyncio.run(accuracy_row(pairs, siblings=siblings))]
        for name, pairs in sets.items()
        for siblings in (True, False)
    ]
    headers = ["pairs", "skills", "rivals", "recall", "false triggers", "score", "score by repository"]
    print(tabulate(rows, headers, tablefmt="github", floatfmt=".3f"))
    print(f"\nScore is mean balanced accuracy. The target on the reported pairs is {TARGET}.")

    small, large = (min(asyncio.run(audit_seconds(sets["tuning"], size)) for _ in range(3)) for size in (100, 1000))
    print(
        f"Routing {QUERIES_PER_SKILL} queries a skill takes {small:.2f} s for 100 skills "
        f"and {large:.2f} s for 1,000: {large / small:.1f} times as long."
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning-only", action="store_true", help="leave the reported pairs unseen")
    main(tuning_only=parser.parse_args().tuning_only)
