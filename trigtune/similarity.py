"""Likeness of short texts by shared words. Plain Python, so that a live run need not load scikit-learn."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain

from trigtune.text import CJK

NEAR_DUPLICATE = 0.8
_ASCII_WORD = re.compile("[a-z0-9]+")
# Compiled on first use: these wide classes take longer to compile than one skill takes to lint.
_RUNS = rf"([{CJK}]+)|([^\W_{CJK}]+)"
# Bounds the comparisons for each text, which keeps thousands of look-alike texts linear.
_COMPARED_PER_TERM = 8


def terms(text: str) -> frozenset[str]:
    """Words, and pairs of characters for the scripts that have no spaces."""
    if text.isascii():
        return frozenset(_ASCII_WORD.findall(text.lower()))
    found: set[str] = set()
    for unspaced, word in re.findall(_RUNS, unicodedata.normalize("NFKC", text).casefold()):
        if word:
            found.add(word)
        else:
            found.update(unspaced[start : start + 2] for start in range(max(1, len(unspaced) - 1)))
    return frozenset(found)


def group_near_duplicates(texts: Sequence[str]) -> list[list[int]]:
    """Partition the indices of `texts`, joining those that share at least 80% of their terms."""
    sets = [terms(text) for text in texts]
    frequency = Counter(term for found in sets for term in found)
    parent = list(range(len(texts)))

    def root(index: int) -> int:
        while parent[index] != index:
            parent[index] = parent[parent[index]]
            index = parent[index]
        return index

    holders: defaultdict[str, list[int]] = defaultdict(list)
    for index, found in enumerate(sets):
        # Two sets this alike must share two of their rarest terms.
        rarest = sorted(sorted(found), key=frequency.__getitem__)[: int(len(found) * (1 - NEAR_DUPLICATE) + 2.001)]
        hits = Counter(chain.from_iterable(holders[term][-_COMPARED_PER_TERM:] for term in rarest))
        needed = min(2, len(found))
        for other in [other for other, number in hits.items() if number >= needed]:
            shared = len(found & sets[other])
            if shared >= NEAR_DUPLICATE * (len(found) + len(sets[other]) - shared):
                parent[root(index)] = root(other)
        for term in rarest:
            holders[term].append(index)

    groups: defaultdict[int, list[int]] = defaultdict(list)
    for index in range(len(texts)):
        groups[root(index)].append(index)
    return list(groups.values())


class Index:
    """Ranks a fixed list of texts by likeness to another. Rare terms count for more."""

    def __init__(self, texts: Sequence[str]) -> None:
        sets = [terms(text) for text in texts]
        self._holders: defaultdict[str, list[int]] = defaultdict(list)
        for index, found in enumerate(sets):
            for term in found:
                self._holders[term].append(index)
        self._size = len(texts)
        self._lengths = [self._length(found) for found in sets]

    def likeness(self, text: str) -> list[float]:
        """Cosine likeness, from 0 to 1, to each indexed text."""
        found = terms(text)
        totals = [0.0] * self._size
        for term in sorted(found):
            weight = self._weight(term)
            for index in self._holders.get(term, ()):
                totals[index] += weight
        length = self._length(found)
        return [total / (length * other) for total, other in zip(totals, self._lengths, strict=True)]

    def nearest(self, text: str) -> list[int]:
        likeness = self.likeness(text)
        return sorted(range(self._size), key=lambda index: -likeness[index])

    def _weight(self, term: str) -> float:
        return math.log(1 + (self._size + 1) / (len(self._holders.get(term, ())) + 1)) ** 2

    def _length(self, found: frozenset[str]) -> float:
        return math.sqrt(math.fsum(map(self._weight, found))) or 1.0
