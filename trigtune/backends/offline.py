"""The offline router: TF-IDF likeness between the query and each description. A preview, not a model."""

import math
import re
import unicodedata
from functools import lru_cache

import numpy as np
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, TfidfVectorizer

from trigtune.backends.protocol import Observation, Probe, Router
from trigtune.skills.listing import Listing
from trigtune.text import CJK

MIN_LIKENESS = 0.1
NEAR_THE_BEST = 0.8
"""A model may load several skills, so one that is nearly the best match fires too."""
_WORDS = re.compile(rf"([{CJK}]+)|([^\W_{CJK}]+)")
_HIRAGANA = re.compile("[\u3041-\u309f]+")
_EXCLUSION = re.compile(
    r"\b(do not|don't|never|not) (use|trigger|invoke|activate|for)\b.*?(\.\s|$)|[^。]*(使わない|不要用|不适用)[^。]*",
    re.IGNORECASE,
)


def ngrams(text: str) -> list[str]:
    """Four and five characters of a word, or two where there are no spaces, less the words of grammar."""
    found: set[str] = set()
    for unspaced, word in _WORDS.findall(unicodedata.normalize("NFKC", text).casefold()):
        if unspaced:
            found.update(part[n : n + 2] for part in _HIRAGANA.split(unspaced) for n in range(len(part) - 1))
        elif word not in ENGLISH_STOP_WORDS:
            found.update(f" {word} "[n : n + size] for size in (4, 5) for n in range(len(word) + 3 - size))
    return sorted(found)


class _Matcher:
    def __init__(self, listing: Listing) -> None:
        self._names = [entry.name for entry in listing.entries]
        wanted = [f"{entry.name} {_EXCLUSION.sub(' ', entry.text)}" for entry in listing.entries]
        # The vectorizer refuses an empty vocabulary, and no query yields a lone space.
        vectorizer = TfidfVectorizer(analyzer=lambda text: [*ngrams(text), " "], binary=True, norm=None)
        weights = vectorizer.fit_transform(wanted)
        self._wanted = weights.multiply(1 / np.sqrt(weights.power(2).sum(axis=1))).tocsc()
        self._columns, self._idf = vectorizer.vocabulary_, vectorizer.idf_
        self._rarest = float(self._idf.max())

    def chosen(self, query: str) -> list[str]:
        grams = ngrams(query)
        columns = [self._columns[gram] for gram in grams if gram in self._columns]
        if not columns:
            return []
        weights = self._idf[columns]
        length = math.sqrt(weights @ weights + (len(grams) - len(columns)) * self._rarest**2)
        likeness = self._wanted[:, columns] @ weights / length
        close = np.flatnonzero(likeness >= max(MIN_LIKENESS, NEAR_THE_BEST * likeness.max()))
        return [self._names[position] for position in close[np.argsort(-likeness[close], kind="stable")]]


class OfflineRouter(Router):
    kind = "offline"
    label = "offline preview"
    payer = "nobody"
    models = ("tf-idf",)
    deterministic = True

    def __init__(self) -> None:
        self._matcher = lru_cache(maxsize=16)(_Matcher)

    async def probe(self, probe: Probe) -> Observation:
        chosen = self._matcher(probe.listing).chosen(probe.query)
        # Keeps a row small where hundreds of skills are alike.
        return Observation(skills=tuple(name for rank, name in enumerate(chosen) if rank < 3 or name in probe.watch))
