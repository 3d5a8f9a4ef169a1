"""Small operations on users' text."""

import hashlib
import json
import os
import re
import shlex
import subprocess
import unicodedata
from collections.abc import Sequence

CJK = "\u3041-\u30ff\u3400-\u9fff\uac00-\ud7af"
_CJK_CHARACTER = re.compile(f"[{CJK}]")
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def one_line(text: str) -> str:
    return " ".join(text.split())


def printable(text: str) -> str:
    """Spell out the characters that a terminal would obey: escape codes and changes of direction."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def clip(text: str, length: int) -> str:
    line = one_line(text)
    return line if len(line) <= length else line[: length - 3] + "..."


def width(text: str) -> int:
    """Columns on screen, where a Japanese character takes two."""
    if text.isascii():
        return len(text)
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)


def is_cjk(text: str) -> bool:
    """Whether the text is written in Japanese, Chinese or Korean, even with many English terms in it."""
    return len(_CJK_CHARACTER.findall(text)) > 0.15 * len(text)


def count(number: int, noun: str) -> str:
    plural = noun[:-1] + "ies" if noun.endswith("ry") else noun + "s"
    return f"{number:,} {noun if number == 1 else plural}"


def some(names: Sequence[str], most: int = 8) -> str:
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:20]


def shell_command(*words: object) -> str:
    """A command that is safe to paste, whatever the words hold."""
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return join([str(word) for word in words])


def fenced(text: str) -> str:
    """A Markdown code block that nothing in the text can close."""
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}\n{text}\n{fence}"
