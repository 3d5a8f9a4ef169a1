"""Which texts may become candidates."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from trigtune.skills.listing import CUT_AT, SPEC_LIMIT
from trigtune.skills.skill import Skill
from trigtune.text import is_cjk, one_line, printable

_WRAPPING = re.compile(r"""(?:description:\s*)?(?:"([^"]*)"|(.*))""", re.IGNORECASE)
_CHATTY = re.compile(
    r"""^(done|sure|ok(ay)?|certainly|of\ course|got\ it|understood|sorry|great|n/a|none|todo)\s*([,.!:;—]|$)
    | ^here(['’]s|\ is|\ are)\b
    | ^I(['’](ve|ll|m)|\ have|\ can['’n]|\ am|\ will|\ apologi|\ need|\ (re)?wrote|\ updated|\ made)
    | ^((the\ )?(new|revised|improved|updated)\ description|(candidate|option|version)\ \d+)\s*(:|is\b|$)
    | \b(see|shown|written|provided)\ above\b | \blet\ me\ know\ if\b | \bhope\ (this|that)\ helps\b
    | ^(承知|了解|かしこまり|はい[、。]|完了(しました|です)|申し訳|好的|已完成|抱歉|以下是)
    | 上記を(ご覧|参照|ご確認) | ^以下.{0,20}(説明|候補|案)(文)?です
    | ``` | </?new_description> | [:：]$""",
    re.IGNORECASE | re.VERBOSE,
)


@dataclass(frozen=True)
class Screen:
    skill: Skill
    room: int | None
    """Columns of the listing that the rivals leave to this skill."""
    keep: Sequence[str] = ()
    shorten: bool = False

    @property
    def limit(self) -> int:
        """The most characters that a candidate can have."""
        entry = self.skill.entry("x")
        limits = [SPEC_LIMIT, CUT_AT - len(entry.uncut) + 1]
        if self.room is not None:
            limits.append((self.room - entry.cost + 1) // (2 if is_cjk(self.skill.description) else 1))
        if self.shorten:
            limits.append(len(self.skill.description) - 1)
        return max(0, min(limits))

    def fault(self, text: str) -> str | None:
        """Why a wording cannot run, whoever wrote it."""
        entry = self.skill.entry(text)
        if not re.search(r"\w", text):
            return "is empty"
        if len(text) > SPEC_LIMIT:
            return f"is over {SPEC_LIMIT:,} characters"
        if entry.text != entry.uncut or (self.room is not None and entry.cost > self.room):
            return "would not fit in the listing"
        if any(one_line(phrase) not in one_line(text) for phrase in self.keep):
            return "drops a --keep phrase"
        return None

    def admit(self, answers: Iterable[str], earlier: Iterable[str]) -> tuple[list[str], list[str]]:
        """A rewriter's answers as new candidates, and the fault of each that is turned away."""
        known = set(map(_identity, earlier))
        admitted, faults = [], []
        for answer in answers:
            match = _WRAPPING.fullmatch(one_line(answer))
            text = (match[1] or match[2] or "").strip() if match else ""
            if _CHATTY.search(text) or printable(text) != text:
                faults.append("is not a description")
            elif fault := self.fault(text):
                faults.append(fault)
            elif _identity(text) in known:
                faults.append("was tried before")
            elif self.shorten and len(text) >= len(self.skill.description):
                faults.append("is no shorter")
            else:
                known.add(_identity(text))
                admitted.append(text)
        return admitted, faults


def _identity(text: str) -> str:
    return one_line(text).casefold().rstrip(".。")
