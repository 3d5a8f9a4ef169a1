"""The offline rewriter: it extends a description with the body's own words, or trims it. No model is involved."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from trigtune.similarity import terms
from trigtune.text import CJK, is_cjk, one_line, width

MOST_CANDIDATES = 6
MOST_ADDITIONS = 3
_SENTENCE_COLUMNS = range(24, 220)
_HEADING_COLUMNS = range(6, 48)

Language = Literal["en", "ja", "zh", "other"]


class _Frames(NamedTuple):
    covers: str
    excludes: str
    comma: str
    both: str
    either: str


_FRAMES: dict[Language, _Frames] = {
    "en": _Frames("Also covers {}.", "Do not use for requests about {}.", ", ", " and ", " or "),
    "ja": _Frames("{}も扱う。", "{}についての依頼には使わない。", "、", "、", "、"),
    "zh": _Frames("也涵盖{}。", "不适用于{}。", "、", "和", "或"),
}

_ENGLISH = terms("the and of to for when with this that it use or from")
_GRAMMAR = _ENGLISH | terms(
    "a about after again all also am an any anything are as at back be because been before being both but by can "
    "could d did do does doing don down each else even every everything first get give go got had has have he help her "
    "here him his how i if in instead into is its just keep know last let like ll look m made make many me more most "
    "much must my need needs never new next no not now off on once one only other our out over own please re really "
    "right s same say says she should since so some something still such sure t take tell than their them then there "
    "these they thing things those three through today too two under until up us used user users uses using ve very "
    "via want wants was way we were what where whether which while who whole why will without would yet you your"
)
_CJK = re.compile(f"[{CJK}]")
_HIRAGANA = re.compile("[\u3041-\u309f]")
_CHINESE_GRAMMAR = re.compile("[的了我你他这那个吗吧呢是在和请把帮一]")
_ENDING = re.compile(r"(?<=\w{3})(ing|ed|es|e|s)$")
_BREAK = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!vs\.)\s+(?=[^a-z])|(?<=[。！？])(?![」』）”\"])\s*")
_LAST_CLAUSE = re.compile(r"(; | [—–] |, (?:including|such as|even|especially|so|which) |；|，(?:包括|例如|即使)).*")
_ASIDE = re.compile(r" \([^()]*\)|（[^（）]*）")
_BULLET = re.compile(r"([-*+]|\d+[.)])\s+(\[.\]\s*)?")
_NUMBERING = re.compile(
    r"^((step|phase|part|ステップ|步骤)\s*)?(\d[\d.]*[a-z]?|[一二三四五六七八九十]+)[\s.:：、)—–-]+", re.I
)
_MARKUP = re.compile(r"[<>{}|\[\]$\\=#*→⇒：:—]|\w/\w+/|\.md\b|[\u2190-\u2bff\U0001f000-\U0001faff]")
_LEANS_ON_CONTEXT = re.compile(
    r"^(it|its|they|their|th(is|ese|ose|at)(?! skill)|then|but|and|or|so|otherwise|also|see|both|each|here|instead)\b"
    r"|\b(above|below|following|step \d|you|your|we|our|my)\b"
    r"|^(これ|それ|その|また|ただし|这|它|然后|否则)|以下|上記|下記|次の|如下|上述|下面|参照|[你我]",
    re.IGNORECASE,
)
_NEGATIVE = re.compile(
    r"\b(not|never|no|avoid|cannot|out of scope)\b|n['’]t\b|ない|ません|対象外|禁止|[不勿]", re.IGNORECASE
)
_RULES_OUT = re.compile(
    r"^(do not|don't|never) use (this|it)\b|^not for\b|^this skill (does not|is not)\b|には使わない|対象外|不适用",
    re.IGNORECASE,
)
_STOCK_HEADING = re.compile(
    r"\b(overview|examples?|usage|notes?|references?|steps?|workflow|instructions|rules|output|inputs?|related|skills?"
    r"|quick|when|what|how|why|purpose|resources|prerequisites|scope|summary|tips|practices|principles|checklist)\b"
    r"|概要|手順|注意|参考|関連|前提|目的|出力|[例]|概述|步骤|流程|说明|输出|规则|原则|何时",
    re.IGNORECASE,
)
_NOUN_PHRASE = {
    "en": re.compile(r"\b(?:an?|the|my|our|this|these) (?=((?:[A-Za-z][A-Za-z-]+(?: |(?=[,?!]|\.?$|\. ))){1,4}))"),
    "ja": re.compile(r"([\u30a1-\u30fc\u4e00-\u9fffA-Za-z]{3,12})(?=を|について)"),
}


def offline_candidates(
    description: str, body: str, missed: Sequence[str], wrongly_fired: Sequence[str], *, shorten: bool, limit: int
) -> list[str]:
    """Distinct rewrites of at most `limit` characters. There are none if the body has nothing to offer."""
    original = one_line(description)
    language = _language(original or body)
    own = _sentences(original)
    if shorten:
        drafts = list(_shortened(own, missed, limit))
    else:
        extensions = _extensions(original, body, missed, wrongly_fired, language)
        drafts = [_fitted(own, added, limit) for added in extensions if added]
        drafts += _without_the_lure(own, wrongly_fired)
    distinct = dict.fromkeys(draft for draft in drafts if draft and draft != original and len(draft) <= limit)
    return list(distinct)[:MOST_CANDIDATES]


def _extensions(
    description: str, body: str, missed: Sequence[str], wrongly_fired: Sequence[str], language: Language
) -> list[list[str]]:
    """Lists of sentences to append, the most promising first."""
    headings, sentences = _read_body(body)
    sentences = [text for text in sentences if _is_written_in(text, language) and text not in description]
    headings = [text for text in headings if _is_written_in(text, language)]
    known, unwanted = _stems(description), _stems(*wrongly_fired)
    gaps = [_stems(query) - known for query in missed]

    claims = _covering((text for text in sentences if not _NEGATIVE.search(text)), gaps, unwanted)
    limits = _covering(filter(_RULES_OUT.search, sentences), [unwanted - known], frozenset())[:1]
    topics = []
    if frames := _FRAMES.get(language):
        if found := _covering(headings, gaps, unwanted):
            topics = [frames.covers.format(_series(list(map(_uncapitalised, found)), frames.comma, frames.both))]
        if not limits and (found := _foreign_topics(wrongly_fired, _stems(description, body, *missed), language)):
            limits = [frames.excludes.format(_series(found, frames.comma, frames.either))]
    best, in_order = claims[:1], sorted(claims, key=sentences.index)
    return [in_order + topics + limits, best, in_order, topics, limits, best + limits, claims[1:]]


def _covering(passages: Iterable[str], gaps: Sequence[frozenset[str]], unwanted: frozenset[str]) -> list[str]:
    """A few passages that supply the words that the queries lack, in the order of how much each adds."""
    remaining = {passage: _stems(passage) for passage in passages}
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


def _foreign_topics(queries: Sequence[str], known: frozenset[str], language: Language) -> list[str]:
    """From each query, a noun phrase that the skill never mentions, and so is safe to rule out."""
    if language not in _NOUN_PHRASE:
        return []
    topics = []
    for query in queries:
        phrases = map(_up_to_grammar, _NOUN_PHRASE[language].findall(query))
        foreign = [phrase for phrase in phrases if _stems(phrase) and not _stems(phrase) & known]
        if foreign and _is_written_in(query, language):
            topic = max(foreign, key=len)
            topics.append(f"the {topic}" if language == "en" else topic)
    return list(dict.fromkeys(topics))[:MOST_ADDITIONS]


def _up_to_grammar(phrase: str) -> str:
    words = phrase.split()
    end = next((n for n, word in enumerate(words) if word.lower() in _GRAMMAR), len(words))
    # A longer run, or a later word with a verb's ending, has probably run on into the predicate.
    runs_on = end > 2 or any(word.endswith(("ed", "ing", "ly")) for word in words[:end][-1:])
    return "" if runs_on else " ".join(words[:end])


def _shortened(sentences: list[str], missed: Sequence[str], limit: int) -> Iterator[str]:
    """The first sentence says what the skill does, so it always stays."""
    plain = [_ASIDE.sub("", sentence) for sentence in sentences]
    terse = [_main_clause(sentence) for sentence in plain]
    wanted = _stems(*missed)
    expendable = sorted(range(1, len(sentences)), key=lambda n: (len(_stems(sentences[n]) & wanted), -n))
    yield _joined(terse)
    yield _joined(plain)
    for dropped in range(1, len(sentences)):
        kept = [n for n in range(len(sentences)) if n not in expendable[:dropped]]
        whole = _joined(sentences[n] for n in kept)
        yield whole if len(whole) <= limit else _joined(terse[n] for n in kept)
    yield _joined(terse[:1])


def _main_clause(sentence: str) -> str:
    head = _LAST_CLAUSE.sub("", sentence)
    return head if width(head) in _SENTENCE_COLUMNS and _is_balanced(head) else sentence


def _without_the_lure(sentences: list[str], wrongly_fired: Sequence[str]) -> list[str]:
    """The description less the later sentence that has most in common with the false triggers."""
    unwanted = _stems(*wrongly_fired)
    lures = {text: len(_stems(text) & unwanted) for text in sentences[1:] if not _NEGATIVE.search(text)}
    if not any(lures.values()):
        return []
    lure = max(lures, key=lures.__getitem__)
    return [_joined(text for text in sentences if text != lure)]


def _fitted(own: list[str], added: list[str], limit: int) -> str:
    """The description with as many additions as fit; if none does, its own last sentences make room for one."""
    choices = [own + added[:n] for n in range(len(added), 0, -1)]
    choices += [own[:n] + added[:1] for n in range(len(own) - 1, 0, -1)]
    return next((text for text in map(_joined, choices) if len(text) <= limit), "")


def _read_body(body: str) -> tuple[list[str], list[str]]:
    """The headings that name a topic, and the sentences that can stand alone."""
    headings, sentences = [], []
    ruled_out = False
    for block in _blocks(body):
        text = one_line(re.sub(r"\*\*|`", "", re.sub(r"\[([^\[\]]*)\]\([^()]*\)", r"\1", block)))
        if text.startswith("#"):
            heading = _ASIDE.sub("", _NUMBERING.sub("", text.lstrip("# ")))
            ruled_out = bool(_NEGATIVE.search(heading))
            is_topic = text.startswith("##") and not ruled_out and not _STOCK_HEADING.search(heading)
            if is_topic and width(heading) in _HEADING_COLUMNS and re.fullmatch(r"[\w &-]+", heading):
                headings.append(heading)
        else:
            # Under "When not to use", a sentence would say the opposite of what it meant.
            found = filter(_stands_alone, _sentences(text))
            sentences += [sentence for sentence in found if not ruled_out or _RULES_OUT.search(sentence)]
    return headings, sentences


def _blocks(body: str) -> Iterator[str]:
    """Headings, paragraphs and list items, unwrapped. Code, tables and quotations are left out."""
    lines: list[str] = []
    fence = ""
    for line in map(str.strip, [*body.splitlines(), ""]):
        bullet = _BULLET.match(line)
        is_prose = bool(line) and not fence and not line.startswith(("#", "|", ">", "<", "```", "~~~", "---"))
        if lines and (bullet or not is_prose):
            yield ("" if is_cjk(lines[0]) else " ").join(lines)
            lines = []
        if is_prose:
            lines.append(line[bullet.end() :] if bullet else line)
        elif fence:
            fence = "" if line.startswith(fence) and not line.strip(fence[0]) else fence
        elif marker := re.match("`{3,}(?!.*`)|~{3,}", line):
            fence = marker[0]
        elif line.startswith("#"):
            yield line


def _stands_alone(sentence: str) -> bool:
    if width(sentence) not in _SENTENCE_COLUMNS or not sentence.endswith((".", "。")):
        return False
    opens_well = sentence[0].isalpha() and not sentence[0].islower()
    return (
        opens_well and _is_balanced(sentence) and not (_MARKUP.search(sentence) or _LEANS_ON_CONTEXT.search(sentence))
    )


def _is_balanced(text: str) -> bool:
    return text.count('"') % 2 == 0 and all(text.count(a) == text.count(b) for a, b in ("()", "（）", "「」", "“”"))


def _sentences(text: str) -> list[str]:
    found: list[str] = []
    for part in filter(None, _BREAK.split(text)):
        if found and len(found[-1]) < _SENTENCE_COLUMNS.stop and not _is_balanced(found[-1]):
            found[-1] += part if found[-1].endswith(("。", "！", "？")) else f" {part}"
        else:
            found.append(part)
    return found


def _joined(sentences: Iterable[str]) -> str:
    text = ""
    for sentence in sentences:
        text += sentence if not text or text.endswith(("。", "！", "？")) else f" {sentence}"
        if not text.rstrip("\"'”").endswith((".", "!", "?", "。", "！", "？")):
            text = text.rstrip(",;:、，；") + ("。" if _language(sentence) in ("ja", "zh") else ".")
    return text


def _series(items: list[str], comma: str, last: str) -> str:
    if any(" and " in item for item in items):
        last = f",{last}"
    return last.join(filter(None, (comma.join(items[:-1]), items[-1])))


def _uncapitalised(heading: str) -> str:
    return " ".join(word.lower() if word.istitle() else word for word in heading.split())


def _stems(*texts: str) -> frozenset[str]:
    words = {word for text in texts for word in terms(text)} - _GRAMMAR
    return frozenset(
        _ENDING.sub("", word)
        for word in words
        if len(word) > 1 and not (word.isdigit() or _HIRAGANA.search(word) or _CHINESE_GRAMMAR.search(word))
    )


def _language(text: str) -> Language:
    if is_cjk(text):
        return "ja" if _HIRAGANA.search(text) else "other" if re.search("[\uac00-\ud7af]", text) else "zh"
    words = terms(text)
    english = len(words & _ENGLISH)
    return "en" if english >= 2 or (text.isascii() and english and len(words) < 25) else "other"


def _is_written_in(text: str, language: Language) -> bool:
    """Lenient, because a heading or a short sentence has few words to judge by."""
    if language == "en":
        return not _CJK.search(text) and all(letter.isascii() for letter in text if letter.isalpha())
    if language == "ja":
        return is_cjk(text)
    return _language(text) == language
