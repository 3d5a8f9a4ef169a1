"""Queries that a text quotes. Authors often paste their queries into a skill as examples."""

import re
from collections.abc import Iterable

from trigtune.queries.query import Query
from trigtune.text import one_line

_SHORTEST_QUOTATION = 8
"""A shorter query is a common word, and a text that has it quotes nothing."""


def quoted_in(text: str, queries: Iterable[Query]) -> list[Query]:
    flat = one_line(text.casefold())
    return [query for query in queries if (words := _words(query)) and " ".join(words).casefold() in flat]


def without_queries(text: str, hidden: Iterable[Query]) -> str:
    for query in sorted(quoted_in(text, hidden), key=lambda query: -len(query.text)):
        text = re.sub(r"\s+".join(map(re.escape, _words(query))), "[an example]", text, flags=re.IGNORECASE)
    return text


def _words(query: Query) -> list[str]:
    return query.text.rstrip(".?!。？！").split() if len(query.text) >= _SHORTEST_QUOTATION else []
