"""The offline rewriter: it extends a description with the body's own words, or trims it. No model is involved."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from trigtune.skills.listing import CUT_AT
from trigtune.text import one_line, width
from trigtune.tuning.offline_rewriter.body import ASIDE, NEGATIVE, read_body
from trigtune.tuning.offline_rewriter.prose import (
    SENTENCE_COLUMNS,
    Language,
    is_balanced,
    is_written_in,
    join_sentences,
    language_of,
    series,
    split_sentences,
    stems_of,
    uncapitalised,
)

MOST_CANDIDATES = 6
MOST_ADDITIONS = 3


class _Frames(NamedTuple):
    covers: str
    comma: str
    both: str


_FRAMES: dict[Language, _Frames] = {
    "en": _Frames("Also covers {}.", ", ", " and "),
    "ja": _Frames("{}も扱う。", "、", "、"),
    "zh": _Frames("也涵盖{}。", "、", "以及"),
}
_LAST_CLAUSE = re.compile(r"(; | [—–] |, (?:including|such as|even|especially|so|which) |；|，(?:包括|例如|即使)).*")
_SAYS_WHEN = re.compile(r"\b(when(ever)?|use|trigger\w*)\b|使|とき|場合|触发", re.IGNORECASE)


def offline_candidates(
    description: str, body: str, missed: Sequence[str], wrongly_fired: Sequence[str], *, shorten: bool, limit: int
) -> list[str]:
    """Distinct rewrites of at most `limit` characters. There are none if the body has nothing to offer."""
    original = one_line(description)
    language = language_of(original or body)
    # No router sees past the cut, and trying every way to trim a huge description would take minutes.
    own = split_sentences(original) if len(original) <= CUT_AT else split_sentences(original[:CUT_AT])[:-1]
    if shorten:
        drafts = list(_shortened(own, missed, limit))
    else:
        extensions = _extensions(original, body, missed, wrongly_fired, language)
        drafts = [_fitted(own, added, limit) for added in extensions if added]
        # In another language, a sentence that rules something out cannot be told from one that lures.
        drafts += _without_the_lure(own, wrongly_fired) if language in _FRAMES else []
    distinct = dict.fromkeys(draft for draft in drafts if draft and draft != original and len(draft) <= limit)
    return list(distinct)[:MOST_CANDIDATES]


def _extensions(
    description: str, body: str, missed: Sequence[str], wrongly_fired: Sequence[str], language: Language
) -> list[list[str]]:
    """Lists of sentences to append, the most promising first."""
    parts = read_body(body)
    known, unwanted = stems_of(description), stems_of(*wrongly_fired)
    gaps = [stems_of(query) - known for query in missed]
    lacking = frozenset().union(*gaps)

    def usable(texts: Iterable[str]) -> list[str]:
        return [text for text in texts if is_written_in(text, language) and text not in description]

    # An instruction that shares a single word with the queries is most likely about something else.
    sentences = usable(
        text for text, states_purpose in parts.claims if states_purpose or len(stems_of(text) & lacking) > 1
    )
    claims = _covering(sentences, gaps, unwanted)
    limits = _covering(usable(parts.limits), [unwanted - known], frozenset())[:1]
    topics = []
    if (frames := _FRAMES.get(language)) and (found := _covering(usable(parts.topics), gaps, unwanted)):
        found = [uncapitalised(heading, f"{description} {body}") for heading in found]
        topics = [frames.covers.format(series(found, frames.comma, frames.both))]
    best, in_order = claims[:1], sorted(claims, key=sentences.index)
    return [in_order + topics + limits, best, in_order, topics, limits, best + limits, claims[1:]]


def _covering(passages: Iterable[str], gaps: Sequence[frozenset[str]], unwanted: frozenset[str]) -> list[str]:
    """A few passages that supply the words that the queries lack, in the order of how much each adds."""
    remaining = {passage: stems_of(passage) for passage in passages}
    chosen: list[str] = []

    def gain(passage: str) -> float:
        # The root prefers a word for each of several queries to many words for one.
        helps = sum(len(remaining[passage] & gap) ** 0.5 for gap in gaps)
        harm = len(remaining[passage] & unwanted) / 4
        return float((helps - harm) / (len(remaining[passage]) + 4) ** 0.5)

    while remaining and len(chosen) < MOST_ADDITIONS and gain(best := max(remaining, key=gain)) > 0:
        chosen.append(best)
        covered = remaining.pop(best)
        gaps = [gap - covered for gap in gaps]
    return chosen


def _shortened(sentences: list[str], missed: Sequence[str], limit: int) -> Iterator[str]:
    """The first sentence says what the skill does, so it always stays."""
    plain = [ASIDE.sub("", sentence) for sentence in sentences]
    terse = [_main_clause(sentence) for sentence in plain]
    wanted = stems_of(*missed)

    def worth(n: int) -> tuple[bool, int, int]:
        return bool(_SAYS_WHEN.search(sentences[n])), len(stems_of(sentences[n]) & wanted), -n

    expendable = sorted(range(1, len(sentences)), key=worth)
    yield join_sentences(terse)
    yield join_sentences(plain)
    for dropped in range(1, len(sentences)):
        kept = sorted([0, *expendable[dropped:]])
        whole = join_sentences(sentences[n] for n in kept)
        yield whole if len(whole) <= limit else join_sentences(terse[n] for n in kept)
    yield join_sentences(terse[:1])


def _main_clause(sentence: str) -> str:
    head = _LAST_CLAUSE.sub("", sentence)
    return head if width(head) in SENTENCE_COLUMNS and is_balanced(head) else sentence


def _without_the_lure(sentences: list[str], wrongly_fired: Sequence[str]) -> list[str]:
    """The description less the later sentence that has most in common with the false triggers."""
    unwanted = stems_of(*wrongly_fired)
    # A sentence that says when to use the skill, or when not to, is worth more than any false trigger.
    spare = [text for text in sentences[1:] if not (NEGATIVE.search(text) or _SAYS_WHEN.search(text))]
    lures = {text: len(stems_of(text) & unwanted) for text in spare}
    if not any(lures.values()):
        return []
    lure = max(lures, key=lures.__getitem__)
    return [join_sentences(text for text in sentences if text != lure)]


def _fitted(own: list[str], added: list[str], limit: int) -> str:
    """The description with as many additions as fit; if none does, its own last sentences make room for one."""
    choices = [own + added[:n] for n in range(len(added), 0, -1)]
    choices += [own[:n] + added[:1] for n in range(len(own) - 1, 0, -1)]
    return next((text for text in map(join_sentences, choices) if len(text) <= limit), "")
