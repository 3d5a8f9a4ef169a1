"""The offline router: TF-IDF likeness between the query and each description. A preview, not a model."""

import math
import re
import unicodedata
from functools import lru_cache

import numpy as np
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, TfidfVectorizer

from trigtune.backends.protocol import Observation, Probe, Router
from trigtune.skills.listing import Entry, Listing
from trigtune.text import CJK

# Set on the tuning pairs of benchmarks/offline.py, never on the reported ones.
MIN_LIKENESS = 0.2
MIN_LIKENESS_ALONE = 0.25
"""With no rival, nothing shows which words are commonplace, so it takes more of them."""
NEAR_THE_BEST = 0.8
"""A model may load several skills, so one that is nearly the best match fires too."""
EXCLUSION_WEIGHT = 0.5
"""How much a word counts against a skill whose description rules it out."""
MOST_NAMED = 3
"""Keeps a row small where hundreds of skills are alike. A watched skill is named whatever its rank."""
_WORDS = re.compile(rf"([{CJK}]+)|([^\W_{CJK}]+)")
_HIRAGANA = re.compile("[\u3041-\u309f]+")
_SENTENCE_END = re.compile(r"(?<!e\.g)(?<!i\.e)\.\s|。")
_EXCLUSION = re.compile(
    r"\b(do not|don['’]t|never|not) (use|trigger|invoke|activate|for)\b|不要用|不适用|不適用"
    # Japanese puts the verb last, so there the whole sentence is the exclusion.
    r"|^(?=.*(使わない|使用しない))",
    re.IGNORECASE,
)


def ngrams(text: str) -> set[str]:
    """The first three to six characters of each word, or every two where there are no spaces, less grammar."""
    found: set[str] = set()
    for unspaced, word in _WORDS.findall(unicodedata.normalize("NFKC", text).casefold()):
        if unspaced:
            found.update(part[n : n + 2] for part in _HIRAGANA.split(unspaced) for n in range(len(part) - 1))
        elif len(word) > 1 and word not in ENGLISH_STOP_WORDS:
            found.update(f"{word} "[:size] for size in range(3, 7))
    return found


def _wanted_and_excluded(entry: Entry) -> tuple[set[str], set[str]]:
    wanted, excluded = ngrams(entry.name), set()
    for sentence in _SENTENCE_END.split(entry.text):
        cut = match.start() if (match := _EXCLUSION.search(sentence)) else len(sentence)
        wanted |= ngrams(sentence[:cut])
        excluded |= ngrams(sentence[cut:])
    return wanted, excluded - wanted


class _Matcher:
    def __init__(self, listing: Listing) -> None:
        self._names = [entry.name for entry in listing.entries]
        self._positions = {name: position for position, name in enumerate(self._names)}
        self._least = MIN_LIKENESS if len(self._names) > 1 else MIN_LIKENESS_ALONE
        wanted, excluded = zip(*map(_wanted_and_excluded, listing.entries), strict=True)
        # The vectorizer refuses an empty vocabulary, and no query yields a lone space.
        self._columns = {gram: n for n, gram in enumerate(sorted({" "}.union(*wanted, *excluded)))}
        vectorizer = TfidfVectorizer(analyzer=list, vocabulary=self._columns, norm=None)
        weights = vectorizer.fit_transform([grams | {" "} for grams in wanted])
        lengths = np.sqrt(weights.power(2).sum(axis=1))
        self._weights = (weights - EXCLUSION_WEIGHT * vectorizer.transform(excluded)).multiply(1 / lengths).tocsc()
        # Relative to an n-gram that one skill has, so that one threshold suits a listing of any size.
        self._rarity = np.minimum(vectorizer.idf_ / (1 + math.log((1 + len(wanted)) / 2)), 1)

    def chosen(self, query: str, watch: frozenset[str]) -> tuple[str, ...]:
        grams = ngrams(query)
        columns = sorted(self._columns[gram] for gram in grams if gram in self._columns)
        if not columns:
            return ()
        rarity = self._rarity[columns]
        length = math.sqrt(rarity @ rarity + len(grams) - len(columns))
        # A cosine would divide by the whole length, and so miss any request that comes with some background.
        likeness = self._weights[:, columns] @ rarity / math.sqrt(length)
        bar = max(self._least, NEAR_THE_BEST * likeness.max())
        close = np.flatnonzero(likeness >= bar)
        best = close[np.argsort(-likeness[close], kind="stable")[:MOST_NAMED]].tolist()
        watched = sorted(self._positions[name] for name in watch if name in self._positions)
        named = dict.fromkeys(best + [position for position in watched if likeness[position] >= bar])
        return tuple(self._names[position] for position in named)


class OfflineRouter(Router):
    kind = "offline"
    label = "offline preview"
    payer = "nobody"
    models = ("tf-idf",)
    deterministic = True

    def __init__(self) -> None:
        self._matcher = lru_cache(maxsize=16)(_Matcher)

    async def probe(self, probe: Probe) -> Observation:
        return Observation(skills=self._matcher(probe.listing).chosen(probe.query, probe.watch))
