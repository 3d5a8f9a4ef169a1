"""Turning a model's draft into a query file."""

import json
from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel

from trigtune.files import write_atomic
from trigtune.queries.query import Query
from trigtune.queries.read import MAX_QUERY_LENGTH, is_slash_command, query_identity

EACH_KIND = 10


class Draft(BaseModel):
    should_trigger: list[str]
    should_not_trigger: list[str]

    def queries(self) -> list[Query]:
        """Without blanks, slash commands, repeats, or any query that the model put on both sides."""
        wanted, unwanted = (
            {query_identity(text): text.strip() for text in texts if 0 < len(text.strip()) <= MAX_QUERY_LENGTH}
            for texts in (self.should_trigger, self.should_not_trigger)
        )
        return [
            Query(text, label)
            for label, own, other in ((True, wanted, unwanted), (False, unwanted, wanted))
            for identity, text in own.items()
            if identity not in other and not is_slash_command(text)
        ]


def write_draft(path: Path, queries: Sequence[Query], *, reviewed: bool) -> None:
    write_atomic(path, _file({"labels": "model-labelled", "reviewed": reviewed}, queries))


def write_template(path: Path) -> None:
    write_atomic(path, _template())


def is_blank_template(path: Path) -> bool:
    """It holds nothing of the user's, so it counts as no file."""
    return path.is_file() and path.stat().st_size == len(_template()) and path.read_bytes() == _template()


def _template() -> bytes:
    advice = "Fill in each query as a user would type it. Make the false ones near misses. Delete the rows left over."
    return _file({"note": advice}, [Query("", label) for label in (True, False) for _ in range(EACH_KIND)])


def _file(about: dict[str, object], queries: Sequence[Query]) -> bytes:
    """A query to a line, which is the easiest form to review."""
    rows = ({"query": query.text, "should_trigger": query.should_trigger} for query in queries)
    head = "".join(f"  {json.dumps(key)}: {json.dumps(value)},\n" for key, value in about.items())
    lines = ",\n".join(f"    {json.dumps(row, ensure_ascii=False)}" for row in rows)
    return f'{{\n{head}  "queries": [\n{lines}\n  ]\n}}\n'.encode()
