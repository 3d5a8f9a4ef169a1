"""The headings and sentences of a skill's body that could stand in its description."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from trigtune.similarity import terms
from trigtune.text import is_cjk, one_line, width
from trigtune.tuning.offline_rewriter.prose import GRAMMAR, SENTENCE_COLUMNS, is_balanced, split_sentences

_HEADING_COLUMNS = range(6, 48)


class _Claim(NamedTuple):
    text: str
    states_purpose: bool
    """It comes from the opening or from a "When to use" list, not from the instructions."""


class _Body(NamedTuple):
    topics: list[str]
    claims: list[_Claim]
    limits: list[str]


ASIDE = re.compile(r" \([^()]*\)|（[^（）]*）")
_BULLET = re.compile(r"([-*+]|\d+[.)])\s+(\[.\]\s*)?")
_NUMBERING = re.compile(r"(step|phase|part|ステップ)?\s*\d|第.步", re.IGNORECASE)
_MARKUP = re.compile(r"[<>{}|\[\]$\\=#*→⇒：:—]|\w/\w+/|\.md|[\u2190-\u2bff\U0001f000-\U0001faff]")
_LEANS_ON_CONTEXT = re.compile(
    r"^(it|its|they|their|that|then|but|and|or|so|otherwise|also|see|both|each|here|instead|works|available)\b"
    r"|\b(this(?! skill)|these|those|above|below|following|(step|phase) \d|you|your|we|our|my)\b"
    r"|^(これ|それ|その|また|ただし|这|它|然后|否则)|以下|上記|下記|次の|如下|上述|下面|参照|[你我见見]",
    re.IGNORECASE,
)
NEGATIVE = re.compile(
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


def read_body(body: str) -> _Body:
    found = _Body([], [], [])
    section = ""
    for block in _blocks(body):
        text = one_line(re.sub(r"\*\*|`", "", re.sub(r"\[([^\[\]]*)\]\([^()]*\)", r"\1", block)))
        if text.startswith("##"):
            section = ASIDE.sub("", text.lstrip("# "))
            if _names_a_topic(section):
                found.topics.append(section)
        elif not text.startswith("#"):
            lists_occasions = _OCCASIONS_HEADING.search(section)
            for sentence in filter(_stands_alone, split_sentences(_as_occasion(text) if lists_occasions else text)):
                if _RULES_OUT.search(sentence):
                    found.limits.append(sentence)
                # Under "When not to use", a sentence would say the opposite of what it meant.
                elif not NEGATIVE.search(f"{section} {sentence}"):
                    found.claims.append(_Claim(sentence, not section or bool(lists_occasions)))
    return found


def _names_a_topic(heading: str) -> bool:
    """Whether it reads well after "Also covers": not a step, an order, or a heading that any skill might have."""
    if width(heading) not in _HEADING_COLUMNS or not re.fullmatch(r"[\w -]+", heading):
        return False
    unfit = _NUMBERING.match(heading) or _ORDER.match(heading) or _STOCK_HEADING.search(heading)
    return not (unfit or NEGATIVE.search(heading) or terms(heading) & (GRAMMAR - {"and", "of"}))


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
    if width(sentence) not in SENTENCE_COLUMNS or not sentence.endswith((".", "。")):
        return False
    opens_well = sentence[0].isalpha() and not sentence[0].islower()
    return opens_well and is_balanced(sentence) and not (_MARKUP.search(sentence) or _LEANS_ON_CONTEXT.search(sentence))
