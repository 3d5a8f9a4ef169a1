"""Sentences, stems and languages, as far as the offline rewriter needs them."""

import re
from collections.abc import Iterable
from typing import Literal

from trigtune.similarity import terms
from trigtune.text import CJK, is_cjk

SENTENCE_COLUMNS = range(24, 220)
Language = Literal["en", "ja", "zh", "other"]
_ENGLISH = terms("the and of to for when with this that it use or from")
GRAMMAR = _ENGLISH | terms(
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


def is_balanced(text: str) -> bool:
    return text.count('"') % 2 == 0 and all(text.count(a) == text.count(b) for a, b in ("()", "（）", "「」", "“”"))


def split_sentences(text: str) -> list[str]:
    found: list[str] = []
    for part in filter(None, _BREAK.split(text)):
        if found and len(found[-1]) < SENTENCE_COLUMNS.stop and not is_balanced(found[-1]):
            found[-1] += part if found[-1].endswith(("。", "！", "？")) else f" {part}"
        else:
            found.append(part)
    return found


def join_sentences(sentences: Iterable[str]) -> str:
    text = ""
    for sentence in sentences:
        text += sentence if not text or text.endswith(("。", "！", "？")) else f" {sentence}"
        if not text.rstrip("\"'”").endswith((".", "!", "?", "。", "！", "？")):
            text = text.rstrip(",;:、，；") + ("。" if language_of(sentence) in ("ja", "zh") else ".")
    return text


def series(items: list[str], comma: str, last: str) -> str:
    if any(" and " in item for item in items):
        last = f",{last}"
    return last.join(filter(None, (comma.join(items[:-1]), items[-1])))


def uncapitalised(heading: str, text: str) -> str:
    """A word that the text capitalises in mid-sentence, and never writes in lower case, is a name."""

    def lowered(word: str) -> str:
        is_name = word.lower() not in text and re.search(rf"(?m)^[^#\n]*[a-z,] {re.escape(word)}\b", text)
        return word if is_name or not word[1:].islower() else word.lower()

    return " ".join(map(lowered, heading.split()))


def stems_of(*texts: str) -> frozenset[str]:
    words = {word for text in texts for word in terms(text)} - GRAMMAR
    return frozenset(
        _ENDING.sub("", word)
        for word in words
        if len(word) > 1 and not (word.isdigit() or _HIRAGANA.search(word) or _CHINESE_GRAMMAR.search(word))
    )


def language_of(text: str) -> Language:
    if is_cjk(text):
        return "ja" if _HIRAGANA.search(text) else "other" if re.search("[\uac00-\ud7af]", text) else "zh"
    words = terms(text)
    english = len(words & _ENGLISH)
    return "en" if english >= 2 or (text.isascii() and english and len(words) < 25) else "other"


def is_written_in(text: str, language: Language) -> bool:
    """Lenient, because a heading or a short sentence has few words to judge by."""
    if language == "en":
        return not _CJK.search(text) and all(letter.isascii() for letter in text if letter.isalpha())
    if language == "ja":
        return is_cjk(text)
    return language_of(text) == language
