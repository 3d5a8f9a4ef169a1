"""The offline rewriter: it extends a description with the body's own words, or trims it. No model is involved."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from trigtune.similarity import terms
from trigtune.skills.listing import CUT_AT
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


class _Claim(NamedTuple):
    text: str
    states_purpose: bool
    """It comes from the opening or from a "When to use" list, not from the instructions."""


class _Body(NamedTuple):
    topics: list[str]
    claims: list[_Claim]
    limits: list[str]


_FRAMES: dict[Language, _Frames] = {
    "en": _Frames("Also covers {}.", "Do not use for requests about {}.", ", ", " and ", " or "),
    "ja": _Frames("{}も扱う。", "{}についての依頼には使わない。", "、", "、", "、"),
    "zh": _Frames("也涵盖{}。", "不适用于{}。", "、", "以及", "或"),
}

_ENGLISH = terms("the and of to for when with this that it use or from")
_GRAMMAR = _ENGLISH | terms(
    "above across against along among around behind below between during inside near per toward upon within "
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
_NUMBERING = re.compile(r"(step|phase|part|ステップ)?\s*\d|第.步", re.IGNORECASE)
_MARKUP = re.compile(r"[<>{}|\[\]$\\=#*→⇒：:—]|\w/\w+/|\.md|[\u2190-\u2bff\U0001f000-\U0001faff]")
_LEANS_ON_CONTEXT = re.compile(
    r"^(it|its|they|their|that|then|but|and|or|so|otherwise|also|see|both|each|here|instead|works|available)\b"
    r"|\b(this(?! skill)|these|those|above|below|following|(step|phase) \d|you|your|we|our|my)\b"
    r"|^(これ|それ|その|また|ただし|这|它|然后|否则)|以下|上記|下記|次の|如下|上述|下面|参照|[你我见見]",
    re.IGNORECASE,
)
_NEGATIVE = re.compile(
    r"\b(not|never|no|avoid|cannot|out of scope)\b|n['’]t\b|ない|ません|対象外|禁止|[不勿]", re.IGNORECASE
)
_SAYS_WHEN = re.compile(r"\b(when(ever)?|use|trigger\w*)\b|使|とき|場合|触发", re.IGNORECASE)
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
_ORDER = re.compile(
    r"(add|ask|build|check|choose|create|define|find|generate|get|identify|load|make|read|run|set|use|verify|write) ",
    re.IGNORECASE,
)
_OCCASIONS_HEADING = re.compile(
    r"when to (use|apply|invoke)|use (this skill )?when|使う(とき|場面)|使用场景|何时使用", re.I
)
_OCCASIONS = (
    (re.compile(r"(?:When |If )?(?:(?:[Tt]he|[Aa]) )?[Uu]ser (\w+s .+)"), "Use when the user {}."),
    (re.compile(r"(?:When )?([A-Z]?[a-z]{3,}(?<!th)ing [a-z].+)"), "Use when {}."),
    (re.compile(r"(.+(?:とき|場合))"), "{}に使う。"),
    (re.compile(r"当?((?:用户|需要).+?)时?"), "当{}时使用。"),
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
    # No router sees past the cut, and trying every way to trim a huge description would take minutes.
    own = _sentences(original) if len(original) <= CUT_AT else _sentences(original[:CUT_AT])[:-1]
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
    parts = _read_body(body)
    known, unwanted = _stems(description), _stems(*wrongly_fired)
    gaps = [_stems(query) - known for query in missed]
    lacking = frozenset().union(*gaps)

    def usable(texts: Iterable[str]) -> list[str]:
        return [text for text in texts if _is_written_in(text, language) and text not in description]

    # An instruction that shares a single word with the queries is most likely about something else.
    sentences = usable(
        text for text, states_purpose in parts.claims if states_purpose or len(_stems(text) & lacking) > 1
    )
    claims = _covering(sentences, gaps, unwanted)
    limits = _covering(usable(parts.limits), [unwanted - known], frozenset())[:1]
    topics = []
    if frames := _FRAMES.get(language):
        if found := _covering(usable(parts.topics), gaps, unwanted):
            found = [_uncapitalised(heading, f"{description} {body}") for heading in found]
            topics = [frames.covers.format(_series(found, frames.comma, frames.both))]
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
        phrases = _NOUN_PHRASE[language].findall(query)
        if language == "en":
            phrases = list(map(_compound_noun, phrases))
        foreign = [phrase for phrase in phrases if _stems(phrase) and not _stems(phrase) & known]
        if foreign and _is_written_in(query, language):
            topics.append(max(foreign, key=len))
    return list(dict.fromkeys(topics))[:MOST_ADDITIONS]


def _compound_noun(phrase: str) -> str:
    """The two-word noun that opens the phrase, in the plural, or nothing."""
    words = phrase.split()
    end = next((n for n, word in enumerate(words) if word.lower() in _GRAMMAR), len(words))
    # One word may be a stray adjective; three, or a verb's ending, have probably run on into the predicate.
    if end != 2 or words[1].endswith(("ed", "ing", "ly", "s")):
        return ""
    stem = re.sub(r"(?<=[^aeiou])y$", "ie", words[1])
    return f"{words[0]} {stem}{'es' if stem.endswith(('ch', 'sh', 'x')) else 's'}"


def _shortened(sentences: list[str], missed: Sequence[str], limit: int) -> Iterator[str]:
    """The first sentence says what the skill does, so it always stays."""
    plain = [_ASIDE.sub("", sentence) for sentence in sentences]
    terse = [_main_clause(sentence) for sentence in plain]
    wanted = _stems(*missed)

    def worth(n: int) -> tuple[bool, int, int]:
        return bool(_SAYS_WHEN.search(sentences[n])), len(_stems(sentences[n]) & wanted), -n

    expendable = sorted(range(1, len(sentences)), key=worth)
    yield _joined(terse)
    yield _joined(plain)
    for dropped in range(1, len(sentences)):
        kept = sorted([0, *expendable[dropped:]])
        whole = _joined(sentences[n] for n in kept)
        yield whole if len(whole) <= limit else _joined(terse[n] for n in kept)
    yield _joined(terse[:1])


def _main_clause(sentence: str) -> str:
    head = _LAST_CLAUSE.sub("", sentence)
    return head if width(head) in _SENTENCE_COLUMNS and _is_balanced(head) else sentence


def _without_the_lure(sentences: list[str], wrongly_fired: Sequence[str]) -> list[str]:
    """The description less the later sentence that has most in common with the false triggers."""
    unwanted = _stems(*wrongly_fired)
    # A sentence that says when to use the skill, or when not to, is worth more than any false trigger.
    spare = [text for text in sentences[1:] if not (_NEGATIVE.search(text) or _SAYS_WHEN.search(text))]
    lures = {text: len(_stems(text) & unwanted) for text in spare}
    if not any(lures.values()):
        return []
    lure = max(lures, key=lures.__getitem__)
    return [_joined(text for text in sentences if text != lure)]


def _fitted(own: list[str], added: list[str], limit: int) -> str:
    """The description with as many additions as fit; if none does, its own last sentences make room for one."""
    choices = [own + added[:n] for n in range(len(added), 0, -1)]
    choices += [own[:n] + added[:1] for n in range(len(own) - 1, 0, -1)]
    return next((text for text in map(_joined, choices) if len(text) <= limit), "")


def _read_body(body: str) -> _Body:
    found = _Body([], [], [])
    section = ""
    for block in _blocks(body):
        text = one_line(re.sub(r"\*\*|`", "", re.sub(r"\[([^\[\]]*)\]\([^()]*\)", r"\1", block)))
        if text.startswith("##"):
            section = _ASIDE.sub("", text.lstrip("# "))
            if _names_a_topic(section):
                found.topics.append(section)
        elif not text.startswith("#"):
            lists_occasions = _OCCASIONS_HEADING.search(section)
            for sentence in filter(_stands_alone, _sentences(_as_occasion(text) if lists_occasions else text)):
                if _RULES_OUT.search(sentence):
                    found.limits.append(sentence)
                # Under "When not to use", a sentence would say the opposite of what it meant.
                elif not _NEGATIVE.search(f"{section} {sentence}"):
                    found.claims.append(_Claim(sentence, not section or bool(lists_occasions)))
    return found


def _names_a_topic(heading: str) -> bool:
    """Whether it reads well after "Also covers": not a step, an order, or a heading that any skill might have."""
    if width(heading) not in _HEADING_COLUMNS or not re.fullmatch(r"[\w -]+", heading):
        return False
    unfit = _NUMBERING.match(heading) or _ORDER.match(heading) or _STOCK_HEADING.search(heading)
    return not (unfit or _NEGATIVE.search(heading) or terms(heading) & (_GRAMMAR - {"and", "of"}))


def _as_occasion(item: str) -> str:
    """An item of a "When to use" list as a whole sentence, where its form allows."""
    for form, frame in _OCCASIONS:
        if match := form.fullmatch(item.rstrip(".。;；")):
            return frame.format(match[1][0].lower() + match[1][1:] if frame.isascii() else match[1])
    return item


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


def _uncapitalised(heading: str, text: str) -> str:
    """A word that the text capitalises in mid-sentence, and never writes in lower case, is a name."""

    def lowered(word: str) -> str:
        is_name = word.lower() not in text and re.search(rf"(?m)^[^#\n]*[a-z,] {re.escape(word)}\b", text)
        return word if is_name or not word[1:].islower() else word.lower()

    return " ".join(map(lowered, heading.split()))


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
