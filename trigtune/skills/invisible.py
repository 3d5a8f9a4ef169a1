"""Claude Code lists a run of invisible characters as one space, except where they shape an emoji or a word."""

import re
import unicodedata

_ESCAPE_CODE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
_CATEGORIES = ("Cc", "Cf", "Co", "Zl", "Zp")
_SELECTOR = re.compile("[\ufe00-\ufe0f\U000e0100-\U000e01ef]")
_TAG = re.compile("[\U000e0020-\U000e007f]")
_AS_EMOJI, _NON_JOINER, _JOINER, _KEYCAP, _FLAG = "\ufe0f", "\u200c", "\u200d", "\u20e3", "\U0001f3f4"


def blank_invisible(text: str) -> str:
    if text.isprintable() and not _SELECTOR.search(text):
        return text
    text = _ESCAPE_CODE.sub("", text)
    kept = [" "]
    for character, after in zip(text, text[1:] + " ", strict=False):
        invisible = unicodedata.category(character) in _CATEGORIES or _SELECTOR.match(character)
        kept.append("\0" if invisible and not _shapes(kept[-1], character, after) else character)
    return re.sub("\0+", " ", "".join(kept[1:]))


def _shapes(before: str, character: str, after: str) -> bool:
    if character == _AS_EMOJI:
        # A wide symbol is drawn as an emoji already.
        narrow_symbol = before > "\x7f" and before != _AS_EMOJI and unicodedata.east_asian_width(before) != "W"
        return narrow_symbol or after == _KEYCAP
    # The scripts of India use both joiners. Arabic, which comes just before them, uses one.
    first = {_NON_JOINER: "\u0600", _JOINER: "\u0900"}.get(character)
    if first and all(first <= letter <= "\u0dff" for letter in (before, after)):
        return True
    if character == _JOINER:
        return unicodedata.category(after) == "So" and (before == _AS_EMOJI or unicodedata.category(before)[0] == "S")
    return bool(_TAG.match(character) and (before == _FLAG or _TAG.match(before)))
