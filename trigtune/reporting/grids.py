"""The two grids of the page: queries by candidates, and who takes from whom."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from trigtune.reporting.results import Candidate, OptimizeResult, Row, SkillMeasurement, Theft
from trigtune.reporting.sentences import thefts_by_pair
from trigtune.reporting.tables import compared

MOST_OWNERS = 30
MOST_TAKERS = 24
"""As much as one screen shows. It also keeps the matrix from growing with the square of the library."""


class Line(NamedTuple):
    query: str
    cells: list[Row | None]


class Group(NamedTuple):
    title: str
    lines: list[Line]


class Grid(NamedTuple):
    columns: list[str]
    groups: list[Group]


class Matrix(NamedTuple):
    owners: list[str]
    takers: list[str]
    taken: dict[tuple[str, str], int]
    lost: Counter[str]
    """By owner, to every taker, shown or not."""
    pairs_left_out: int


def named_candidates(result: OptimizeResult) -> dict[str, Candidate]:
    """The original and the best first, then the others, numbered in order of arrival."""
    names = {result.best_description: "best", result.original_description: "original"}
    ends = {names[c.description]: c for c in result.candidates if c.description in names}
    others = [candidate for candidate in result.candidates if candidate.description not in names]
    return ends | {f"#{number}": candidate for number, candidate in enumerate(others, 1)}


def candidate_grid(result: OptimizeResult) -> Grid:
    trials = named_candidates(result) | compared(result)
    names = list(compared(result) | trials)
    return query_grid({name: trials[name].results for name in names})


def skill_grid(skill: SkillMeasurement) -> Grid:
    return query_grid({model: own.results for model, own in (skill.by_model or {"triggered": skill}).items()})


def query_grid(columns: dict[str, Sequence[Row]]) -> Grid:
    """The first column's queries, grouped by side and kind, with test first, and in each group its failures first."""
    lookups = [{(row.query, row.should_trigger): row for row in rows} for rows in columns.values()]
    groups: dict[str, list[Line]] = {}
    first = next(iter(columns.values()))
    for row in sorted(first, key=lambda row: (row.split != "test", not row.should_trigger, bool(row.passed))):
        kind = "should trigger" if row.should_trigger else "should not trigger"
        cells = [lookup.get((row.query, row.should_trigger)) for lookup in lookups]
        groups.setdefault(f"{row.split}: {kind}" if row.split else kind, []).append(Line(row.query, cells))
    return Grid(list(columns), [Group(title, lines) for title, lines in groups.items()])


def theft_matrix(thefts: Sequence[Theft]) -> Matrix:
    """Only skills that lose or take a query, and of those the pairs with the most queries between them."""
    taken = {pair: len(queries) for pair, queries in thefts_by_pair(thefts).items()}
    lost = Counter(owner for owner, _ in {(theft.owner, theft.query): None for theft in thefts})
    owners: dict[str, None] = {}
    takers: dict[str, None] = {}
    for owner, taker in taken:
        if (owner in owners or len(owners) < MOST_OWNERS) and (taker in takers or len(takers) < MOST_TAKERS):
            owners[owner] = takers[taker] = None
    shown = {(owner, taker): number for (owner, taker), number in taken.items() if owner in owners and taker in takers}
    return Matrix(list(owners), list(takers), shown, lost, len(taken) - len(shown))
