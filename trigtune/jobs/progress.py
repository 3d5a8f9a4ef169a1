"""How a job tells its caller what is going on. This one keeps quiet; the CLI's subclass writes to stderr."""

from collections.abc import Sequence
from pathlib import Path

from trigtune.queries.query import Query


class Progress:
    def say(self, message: str) -> None:
        """A line to keep on the screen: who pays, or a notice."""

    def update(self, stage: str, probes: int, cost: float | None, leader: str) -> None:
        """Called after every probe."""

    def review(self, queries: Sequence[Query], saved_as: Path) -> Sequence[Query] | None:
        """Drafted queries as the user has corrected them, or None if nobody can be asked."""
        return None
