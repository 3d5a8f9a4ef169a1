"""The spellings that people and other tools use for keys and labels."""

import re
import unicodedata

from trigtune.queries.query import Side

# In order of preference, for a row that has several.
QUERY_KEYS = ("query", "prompt", "intent", "text", "input", "question", "request", "クエリ", "質問", "プロンプト")
LABEL_KEYS = ("shouldtrigger", "shouldfire", "shouldactivate", "trigger", "expected", "label", "ラベル", "発火")
OWNER_KEYS = ("expectedskill",)
"""Keys whose value is the skill that should take the query."""

LABELS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "1.0", "positive", "trigger", "はい", "○", "〇", "◯"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0", "0.0", "negative", "notrigger", "いいえ", "×"), False),
    **dict.fromkeys(("shouldtrigger", "shouldfire"), True),
    **dict.fromkeys(("shouldnottrigger", "shouldnotfire", "nearneighbor", "nearmiss"), False),
}
SIDES: dict[str, Side] = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("test", "validation", "val", "dev", "holdout", "heldout"), "test"),
}


def spelling(word: object) -> str:
    """`Should Trigger`, `should_trigger` and `shouldTrigger` are one word."""
    return re.sub(r"[\s_?\u200b\ufeff]|(?<=\w)-", "", unicodedata.normalize("NFKC", str(word)[:100]).casefold())


def group_label(key: object) -> bool | None:
    """The label that a list's name gives to the queries in it, as in `should_not_trigger_prompts`."""
    name = re.sub(r"(prompts|queries|examples|cases|es|s)$", "", spelling(key))
    name = {"positiv": "positive", "negativ": "negative", "nearmis": "nearmiss"}.get(name, name)
    return LABELS.get(name) if len(name) > len("trigger") else None
