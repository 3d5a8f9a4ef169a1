"""From a query file's bytes to lists and mappings, whatever program saved it."""

import codecs
import csv
import io
import json
import math
import re
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml
from charset_normalizer import from_bytes

from trigtune import bounded_yaml
from trigtune.errors import InputError
from trigtune.files import read_bounded
from trigtune.queries.spellings import LABEL_KEYS, OWNER_KEYS, QUERY_KEYS, group_label, spelling

SUFFIXES = (".json", ".jsonl", ".ndjson", ".yaml", ".yml", ".csv", ".tsv")
MAX_MEGABYTES = 5
MAX_ROWS = 5000
_ENCODINGS = ["utf_8", "utf_16", "cp932", "cp1252", "gb18030"]
_HEADER_WITHIN = 30
_MAX_COLUMNS = 200
_COMMENT_OR_LAST_COMMA = re.compile(r'("(?:[^"\\\n]|\\.)*+"?)|//[^\n]*|,(?=\s*+[\]}])')
_FENCED = re.compile(r"(\s*)```\w*[ \t]*(\n.*\n)```\s*", re.DOTALL)
_NO_BREAK_SPACE_AS_SYNTAX = re.compile(r"^[ -]*(?:\w+:)?[\xa0\u3000]", re.MULTILINE)
# Authors space out a comment. `#12` and `#general` are part of the sentence.
_HASH_IN_TEXT = re.compile(r"[ \t]+#[^\s#]")


class CutText(str):
    """A plain YAML value that a ` #` in mid-sentence has ended early."""


class Row(dict[str, Any]):
    """A mapping that knows where it stood in the file."""

    def __init__(self, cells: Any, where: str) -> None:
        super().__init__(cells)
        self.where = where


def decode(path: Path, encoding: str | None) -> tuple[str, str]:
    """The text, and the name of its encoding."""
    data = read_bounded(path, MAX_MEGABYTES)
    if encoding:
        try:
            text, name = data.decode(encoding), codecs.lookup(encoding).name.replace("-", "_")
        except (LookupError, UnicodeError) as error:
            raise InputError(f"Cannot read {path} as {encoding}: {error}. Check --encoding.") from error
    else:
        matches = from_bytes(
            data, steps=1, chunk_size=len(data), threshold=math.inf, cp_isolation=_ENCODINGS, preemptive_behaviour=False
        )
        # Valid UTF-8 is no accident, though the library can rank cp1252 above it for a text with one emoji.
        match = min(matches, key=lambda match: "utf_8" not in match.could_be_from_charset, default=None)
        if match is None or "\0" in str(match):
            raise InputError(f"{path} is not text in a known encoding. Save it as UTF-8, or pass --encoding.")
        text, name = str(match), match.encoding
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"), name


def parse(path: Path, text: str) -> Any:
    if fenced := _FENCED.fullmatch(text):
        # Pasted from a chat. The fence's line stays, empty, so that line numbers hold.
        text = fenced[1] + fenced[2]
    if not text.strip():
        raise InputError(f"{path} is empty. Add queries to it, or run: trigtune queries draft")
    suffix = path.suffix.lower()
    try:
        if suffix in (".yaml", ".yml"):
            return _from_node(bounded_yaml.compose(text), text.split("\n"))
        if suffix in (".json", ".jsonl", ".ndjson") or (suffix not in SUFFIXES and text.lstrip()[0] in "[{"):
            return _json(text)
        return _table(text, path)
    except json.JSONDecodeError as error:
        raise InputError(f"{path} is not valid JSON: {error.msg}, line {error.lineno}. Fix that line.") from error
    except yaml.MarkedYAMLError as error:
        problem, line = error.problem, error.problem_mark.line + 1 if error.problem_mark else 1
        if odd := _NO_BREAK_SPACE_AS_SYNTAX.search(text):
            problem, line = "a no-break or full-width space stands for a space", text.count("\n", 0, odd.end()) + 1
        raise InputError(f"{path} is not valid YAML: {problem}, line {line}. Fix that line.") from error
    except RecursionError as error:
        raise InputError(f"{path} is nested more than {bounded_yaml.MAX_DEPTH} deep. Flatten it.") from error
    except (ValueError, yaml.YAMLError) as error:
        raise InputError(f"Cannot read {path}: {str(error).splitlines()[0]}. Check the file.") from error


def _json(text: str) -> Any:
    """One document, or several in a row as in JSONL. Comments and trailing commas are let through."""
    if text.count("{") + text.count("[") + text.count(",") > 5 * bounded_yaml.MAX_NODES:
        raise ValueError(f"it holds more than {5 * bounded_yaml.MAX_NODES:,} values")
    text = _COMMENT_OR_LAST_COMMA.sub(lambda match: match[1] or "", re.sub(r"(?m)^#.*", "", text))
    decoder, token = json.JSONDecoder(object_pairs_hook=_unique_keys), re.compile(r"\S")
    documents: list[Any] = []
    position, line = 0, 1
    while (start := token.search(text, position)) and len(documents) <= MAX_ROWS:
        line += text.count("\n", position, start.start())
        document, position = decoder.raw_decode(text, start.start())
        documents.append(Row(document, f"line {line}") if isinstance(document, dict) else document)
        line += text.count("\n", start.start(), position)
    return documents[0] if len(documents) == 1 else documents


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    for key, value in pairs:
        if mapping.setdefault(key, value) != value and spelling(key) in (*QUERY_KEYS, *LABEL_KEYS):
            raise ValueError(f'"{key}" is given twice in one place, with different values')
    return mapping


def _from_node(node: yaml.Node | None, lines: list[str]) -> Any:
    if isinstance(node, yaml.MappingNode):
        pairs = [(key.value, _from_node(value, lines)) for key, value in node.value if isinstance(key, yaml.ScalarNode)]
        return Row(_unique_keys(pairs), f"line {node.start_mark.line + 1}")
    if isinstance(node, yaml.SequenceNode):
        return [_from_node(item, lines) for item in node.value]
    if not isinstance(node, yaml.ScalarNode) or node.tag.endswith(":null"):
        return None
    end = node.end_mark
    cut = not node.style and end.line < len(lines) and _HASH_IN_TEXT.match(lines[end.line], end.column)
    return CutText(node.value) if cut else node.value


def _table(text: str, path: Path) -> Any:
    """The delimiter is the one under which an early row reads as a header."""
    for delimiter in ",\t;|":
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        try:
            for number, cells in zip(range(1, _HEADER_WITHIN), reader, strict=False):
                header = [spelling(cell) for cell in cells[:_MAX_COLUMNS]]
                if _is_header(header):
                    return _rows(text, delimiter, header, number, path)
        except csv.Error:
            continue
    raise InputError(f'{path} has no header row. Add one with the columns "query" and "should_trigger".')


def _is_header(header: list[str]) -> bool:
    if any(key in header for key in QUERY_KEYS):
        return any(key in header for key in (*LABEL_KEYS, *OWNER_KEYS))
    return {True, False} <= set(map(group_label, header))


def _repeats(header: list[str], cells: list[str]) -> bool:
    return len(cells) >= len(header) and all(spelling(cell) == key for cell, key in zip(cells, header, strict=False))


def _cells(text: str, delimiter: str) -> Iterator[list[str]]:
    """Strict, because an unclosed quote would swallow the rows after it."""
    quoted = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    if delimiter == "\t":
        # A spreadsheet quotes TSV as it does CSV. Where the quotes do not pair up so, they are part of the text.
        try:
            deque(quoted, maxlen=0)
        except csv.Error:
            return csv.reader(io.StringIO(text), delimiter=delimiter, quoting=csv.QUOTE_NONE)
        return csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    return quoted


def _rows(text: str, delimiter: str, header: list[str], header_row: int, path: Path) -> Any:
    while not header[-1]:
        header.pop()
    rows: list[Row] = []
    number = 0
    try:
        for number, cells in enumerate(_cells(text, delimiter), 1):
            filled = [cell for cell in cells if cell.strip()]
            if number <= header_row or not filled or _repeats(header, cells):
                continue
            if len(filled) == 1 and cells[0].startswith("#"):
                continue
            if any(cell.strip() for cell in cells[len(header) :]):
                raise InputError(f"{path}, row {number} has more cells than the header. Put the query in quotes.")
            rows.append(Row(_unique_keys(list(zip(header, cells, strict=False))), f"row {number}"))
            if len(rows) > MAX_ROWS:
                break
    except csv.Error as error:
        raise InputError(f"{path}, row {number + 1}: {error}. Check its quotes and its length.") from error
    if any(key in header for key in QUERY_KEYS):
        return rows
    return {key: [Row({"query": row[key]}, row.where) for row in rows if row.get(key, "").strip()] for key in header}
