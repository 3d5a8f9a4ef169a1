"""Reading a query set. A label is never guessed."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from trigtune.bounded_yaml import MAX_DEPTH
from trigtune.errors import InputError
from trigtune.queries import formats
from trigtune.queries.query import Query, QuerySet
from trigtune.queries.spellings import LABEL_KEYS, LABELS, OWNER_KEYS, QUERY_KEYS, SIDES, group_label, spelling
from trigtune.text import clip, one_line

MAX_QUERY_LENGTH = 20_000
_SLASH_COMMAND = re.compile(r"/[A-Za-z][\w:-]*(\s|$)")
_EXAMPLE = '[{"query": "...", "should_trigger": true}]'

Item = tuple[Any, str, dict[str, Any]]
"""An entry of a list, where it stands, and the fields that it takes from the list's name."""


class NoLabels(InputError):
    """The file is readable, but is something other than a query set."""


def read_queries(path: Path, skill_names: Collection[str], encoding: str | None = None) -> QuerySet:
    """`skill_names` settle the label where a row names the skill that should take it."""
    text, encoding = formats.decode(path, encoding)
    document = formats.parse(path, text)
    items = list(_items(document, path, {}, 0))
    if not items:
        raise NoLabels(f"{path} has no labelled queries. It should look like {_EXAMPLE}.")
    if len(items) > formats.MAX_ROWS:
        raise InputError(f"{path} has more than {formats.MAX_ROWS:,} queries. Split it.")

    seen: dict[str, Query] = {}
    repeats, cut = [], []
    for item in items:
        query = _query(item, path, skill_names)
        first = seen.setdefault(query_identity(query.text), query)
        if first.should_trigger != query.should_trigger:
            raise InputError(
                f'{path}: "{clip(query.text, 50)}" is labelled both ways, in {first.row} and {query.row}. Delete one.'
            )
        if first is not query:
            repeats.append(query)
        if isinstance(_text(_fields(item[0])), formats.CutText):
            cut.append(query)
    queries = tuple(query for query in seen.values() if not is_slash_command(query.text))
    commands = tuple(query for query in seen.values() if is_slash_command(query.text))
    unreviewed = isinstance(document, dict) and LABELS.get(spelling(document.get("reviewed"))) is False
    return QuerySet(path, queries, commands, tuple(repeats), encoding, unreviewed, tuple(cut))


def query_identity(text: str) -> str:
    return one_line(unicodedata.normalize("NFC", text))


def is_slash_command(text: str) -> bool:
    return _SLASH_COMMAND.match(text) is not None


def _fields(item: Any) -> dict[str, Any]:
    return {spelling(key): value for key, value in item.items()} if isinstance(item, dict) else {"query": item}


def _text(fields: dict[str, Any]) -> Any:
    return next((fields[key] for key in QUERY_KEYS if key in fields), None)


def _is_labelled_row(item: Any) -> bool:
    fields = _fields(item)
    return any(key in fields for key in QUERY_KEYS) and any(key in fields for key in (*LABEL_KEYS, *OWNER_KEYS))


def _items(value: Any, path: Path, inherited: dict[str, Any], depth: int, name: str = "") -> Iterator[Item]:
    if depth > MAX_DEPTH:
        raise InputError(f"{path} is nested more than {MAX_DEPTH} deep. Flatten it.")
    if isinstance(value, list):
        if "shouldtrigger" in inherited or any(map(_is_labelled_row, value[: formats.MAX_ROWS])):
            for number, item in enumerate(value[: formats.MAX_ROWS + 1], 1):
                if item is not None:
                    yield item, getattr(item, "where", f"{name} row {number}".strip()), inherited
        else:
            for item in value:
                if isinstance(item, dict | list):
                    yield from _items(item, path, inherited, depth + 1, name)
    elif depth == 0 and _is_labelled_row(value):
        yield value, "row 1", inherited
    elif isinstance(value, dict):
        for key, child in value.items():
            label = group_label(key) if isinstance(child, list) else None
            implied = {"split": key} if spelling(key) in SIDES else {} if label is None else {"shouldtrigger": label}
            yield from _items(child, path, inherited | implied, depth + 1, str(key))


def _query(item: Item, path: Path, skill_names: Collection[str]) -> Query:
    value, row, inherited = item
    fields = inherited | _fields(value)
    text = _text(fields)
    if not isinstance(text, str) or not text.strip():
        raise InputError(f"{path}, {row} has no query text. Fill it in, or delete the row.")
    if len(text) > MAX_QUERY_LENGTH:
        raise InputError(f"{path}, {row} is over the limit of {MAX_QUERY_LENGTH:,} characters. Shorten it.")
    text = text.strip().encode("utf-8", "replace").decode()

    key = next((key for key in LABEL_KEYS if key in fields), None)
    owner_key = next((key for key in OWNER_KEYS if key in fields), None)
    if key is None and owner_key:
        owners = fields[owner_key] if isinstance(fields[owner_key], list) else [fields[owner_key]]
        label: bool | None = any(str(owner).strip().rpartition(":")[2] in skill_names for owner in owners)
    else:
        label = LABELS.get(spelling(fields[key])) if key else None
    if label is None:
        given = fields[key] if key else None
        fault = "no label" if given in (None, "") else f'the unknown label "{clip(str(given), 30)}"'
        raise InputError(f'{path}, {row} ("{clip(text, 40)}") has {fault}. Set should_trigger to true or false.')
    stated = {LABELS.get(spelling(fields[key])) for key in LABEL_KEYS if key in fields}
    if "shouldtrigger" in inherited and (not inherited["shouldtrigger"]) in stated:
        raise InputError(f"{path}, {row} has a label that contradicts its list. Move it, or correct the label.")

    side = spelling(fields.get("split") or "")
    if side and side not in SIDES:
        raise InputError(f'{path}, {row} has the unknown split "{clip(side, 30)}". Use train or test.')
    return Query(text, label, SIDES.get(side), row)
