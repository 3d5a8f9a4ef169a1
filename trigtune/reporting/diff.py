"""What changed between two descriptions: by word, or by character where words are not spaced."""

import re
from difflib import SequenceMatcher
from typing import NamedTuple

from trigtune.text import CJK

_TOKEN = re.compile(rf"[^\W{CJK}]+(?:['’][^\W{CJK}]+)?|\s+|.", re.DOTALL)
_MOST_TOKENS = 2500
"""Matching is quadratic, and an original may be of any length."""
_STRAY_MATCH = re.compile(r"\s*(?:[a-z]{1,3}|\S)?\s*")


class Span(NamedTuple):
    before: str
    after: str


def diff(before: str, after: str) -> list[Span]:
    """Joined, the spans give both texts back. In a span that did not change, the two are equal."""
    old, new = _TOKEN.findall(before), _TOKEN.findall(after)
    if max(len(old), len(new)) > _MOST_TOKENS:
        return [Span(before, after)]
    opcodes = SequenceMatcher(str.isspace, old, new, autojunk=False).get_opcodes()
    spans: list[Span] = []
    changing = False
    for position, (tag, old_start, old_end, new_start, new_end) in enumerate(opcodes):
        span = Span("".join(old[old_start:old_end]), "".join(new[new_start:new_end]))
        # A shared "the" or comma in the middle of a rewritten passage would only chop it up.
        changed = tag != "equal" or (0 < position < len(opcodes) - 1 and bool(_STRAY_MATCH.fullmatch(span.before)))
        if changed and changing:
            last = spans.pop()
            span = Span(last.before + span.before, last.after + span.after)
        spans.append(span)
        changing = changed
    return spans
