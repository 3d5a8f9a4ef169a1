"""Asks for new candidates. It is given the train queries only, so nothing of the test side can reach a model."""

from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from pydantic import BaseModel

from trigtune.queries.query import Query
from trigtune.skills.listing import Entry
from trigtune.text import clip, is_cjk
from trigtune.tuning.board import Board
from trigtune.tuning.offline_rewriter.candidates import offline_candidates
from trigtune.tuning.prompting import nearest_rivals, quoted, render_prompt, start_of
from trigtune.tuning.screen import Screen

_FAILURES_SHOWN = 25
_PASSES_SHOWN = 10
_QUERY_SHOWN = 500


class Rewrites(BaseModel):
    candidates: list[str]


@dataclass
class Rewriter:
    screen: Screen
    scrub: Callable[[str], str]
    """Strikes the test queries out of a text."""
    board: Board
    train: Sequence[Query]
    rivals: Sequence[Entry]
    guidance: Sequence[str]
    write: Callable[[str, str], Awaitable[Rewrites | None]] | None
    """From a journal key and a prompt to the answer. None for the offline rewriter."""
    faults: Counter[str] = field(default_factory=Counter)
    rounds: int = 0

    @cached_property
    def body(self) -> str:
        return self.scrub(self.screen.skill.body)

    async def propose(self, leader: str, earlier: Sequence[str], wanted: int) -> list[str]:
        self.rounds += 1
        if self.write is None:
            missed, wrong = ([query.text for query in self._failing(leader, kind)] for kind in (True, False))
            limit, shorten = self.screen.limit, self.screen.shorten
            answers = offline_candidates(leader, self.body, missed, wrong, shorten=shorten, limit=limit)
        elif answer := await self.write(f"rewrite-{self.rounds}", self.prompt(leader, earlier, wanted)):
            answers = answer.candidates
        else:
            answers = []
            self.faults["is not in the form asked for"] += 1
        admitted, faults = self.screen.admit(answers, earlier)
        self.faults.update(faults)
        return admitted

    def prompt(self, leader: str, earlier: Sequence[str], wanted: int) -> str:
        skill = self.screen.skill
        missed, wrong = self._failing(leader, True), self._failing(leader, False)
        right = [query for query in self.train if not self.board.error(leader, query)]
        groups = {
            "Should have loaded it, and did not always": [self._case(leader, q) for q in missed[:_FAILURES_SHOWN]],
            "Should not have loaded it, and did": [self._case(leader, q) for q in wrong[:_FAILURES_SHOWN]],
            "Rightly loaded it": [_shown(query) for query in right if query.should_trigger][:_PASSES_SHOWN],
            "Rightly left it alone": [_shown(query) for query in right if not query.should_trigger][:_PASSES_SHOWN],
        }
        takers = {name for query in missed for seen in self.board.seen(leader, query) for name in seen.skills}
        rivals = [rival for rival in self.rivals if rival.name in takers] + nearest_rivals(skill.entry(), self.rivals)
        return render_prompt(
            "rewrite",
            name=skill.name,
            body=start_of(self.body),
            when_to_use=self.scrub(skill.when_to_use),
            description=leader or skill.entry().text,
            groups=groups.items(),
            rivals=[Entry(rival.name, self.scrub(rival.text)) for rival in dict.fromkeys(rivals)],
            attempts=[(text, self._outcome(text)) for text in earlier if text and text != leader],
            guidance=self.guidance,
            keep=self.screen.keep,
            shorten=self.screen.shorten,
            wanted=wanted,
            limit=self.screen.limit,
            comfortable=min(self.screen.limit * 3 // 4, 250 if is_cjk(leader) else 500),
        )

    def _failing(self, description: str, kind: bool) -> list[Query]:
        errors = {query: self.board.error(description, query) for query in self.train if query.should_trigger == kind}
        return sorted(filter(errors.get, errors), key=lambda query: -errors[query])

    def _case(self, description: str, query: Query) -> str:
        seen, skill = self.board.seen(description, query), self.board.skill
        misses = [observation for observation in seen if skill not in observation.skills]
        ways = [f"loaded {len(seen) - len(misses)} of {len(seen)} times"]
        for miss in misses if query.should_trigger else ():
            if miss.skills:
                ways.append(f"went to another skill, {', '.join(map(quoted, dict.fromkeys(miss.skills)))}")
            elif miss.tools:
                ways.append(f"did other work with {', '.join(dict.fromkeys(miss.tools))}")
            elif miss.reply:
                ways.append("answered directly")
        return f"{_shown(query)} ({'; '.join(dict.fromkeys(ways))})"

    def _outcome(self, description: str) -> str:
        tried = [query for query in self.train if self.board.seen(description, query)]
        failed = [query for query in tried if self.board.error(description, query) >= 0.5]
        examples = "".join(f"; {quoted(clip(query.text, 60))}" for query in failed[:3])
        return f"wrong on {len(failed)} of the {len(tried)} samples that it met{examples}"


def _shown(query: Query) -> str:
    return quoted(clip(query.text, _QUERY_SHOWN))
