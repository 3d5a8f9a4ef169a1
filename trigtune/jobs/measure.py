"""What `eval` and `audit` share: measuring skills in one listing, and holding them to a gate."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

from trigtune.errors import InputError, RouterError
from trigtune.jobs.baseline import Baseline
from trigtune.jobs.forecast import Plan
from trigtune.jobs.run import Result, Run
from trigtune.jobs.self_check import self_check
from trigtune.jobs.subject import Subject
from trigtune.queries.read import query_identity
from trigtune.reporting.results import Gate, GateCheck, GateKind, GateStatus, SkillMeasurement
from trigtune.reporting.summarise import measurements, worst
from trigtune.skills.listing import Listing
from trigtune.tasks import together
from trigtune.text import count, digest
from trigtune.tuning.board import Board
from trigtune.tuning.gate import Comparison

SAMPLES = 3
_LISTING = ""
"""The board's key, in place of a description: here there is one listing, whatever the skill."""


class Measure(Run[Result]):
    unused: ClassVar[tuple[str, ...]] = ("held_out", "candidate", "shorten", "keep", "guidance")

    def read_baseline(self) -> None:
        settings = self.settings
        if settings.batch and settings.gated:
            raise InputError("A gate cannot wait up to a day for a batch. Leave out --batch.")
        if settings.changed and not settings.baseline:
            raise InputError("--changed needs a run to compare with. Add --baseline RUN.")
        self.baseline = Baseline(settings.baseline) if settings.baseline else None

    def plan(self, subjects: Sequence[Subject], listing: Listing, name: str, rivals: str, queries: str) -> Plan:
        if self.settings.gated and self.offline and self.settings.router == "auto":
            raise RouterError(
                "No model is reachable, and a gate does not pass on the offline preview. "
                "Log in to Claude Code or set ANTHROPIC_API_KEY; --router offline gates on the preview anyway."
            )
        self._listing, self._carried = listing, {}
        if self.baseline:
            self.baseline.require_comparable(subjects, self.router.kind)
            if self.settings.changed:
                self._carried = self.baseline.unchanged(subjects, listing, self.router_info)
                self.notice(f"{count(len(self._carried), 'skill')} unchanged since the baseline, and not measured.")
        self._subjects = _sharing_queries([subject for subject in subjects if subject.name not in self._carried])
        self._watch: defaultdict[str, frozenset[str]] = defaultdict(frozenset)
        for subject in self._subjects:
            for query in subject.queries:
                self._watch[query.text] |= {subject.name}
        self._samples = 1 if self.router.deterministic else self.settings.runs_per_query or SAMPLES
        self._comparisons: dict[tuple[str, str], list[Comparison]] = {}
        identity = {"skills or rivals": listing.id, "queries": digest([subject.query_set.id for subject in subjects])}
        return Plan(name, listing, len(self._watch), len(self._watch) * self._samples, identity, rivals, queries)

    async def work(self) -> None:
        self._board = board = Board("", self.router.models, self.draw(lambda _: self._listing, self._watch.__getitem__))
        if self.router.batched:
            self.deliver_in_batches()
        self.enter("measuring")
        await board.fill([_LISTING], (query for subject in self._subjects for query in subject.queries), self._samples)
        for model in self.router.models:
            boards = [(board.on([model]).seen_by(subject.name), subject) for subject in self._subjects]
            if boards and not any(own.fired(_LISTING, subject.queries) for own, subject in boards):
                await self_check(self, boards[0][0], _LISTING, model)
        if self.baseline:
            self.enter("re-sampling suspects")
            await self._compare(self.baseline)

    def deliver_in_batches(self) -> None:
        from trigtune.backends.api.batch import BatchClient
        from trigtune.backends.api.router import ApiRouter

        assert isinstance(self.router, ApiRouter)
        self.router.client = BatchClient(self.router.account, self.sampler.journal, self.progress.say)

    async def _compare(self, baseline: Baseline) -> None:
        for subject in self._subjects:
            board = self._board.seen_by(subject.name)
            for model in self.router.models:
                self._comparisons[subject.name, model] = [
                    Comparison(board, _LISTING, model, before, kind)
                    for kind in (True, False)
                    if (before := baseline.counts(subject, model, kind))
                ]
        compared = [pair for pair in self._comparisons.values() if pair]
        exact = self.router.deterministic
        await together(*(one.decide(len(compared), deterministic=exact) for pair in compared for one in pair))

    def measured(self) -> list[SkillMeasurement]:
        found = list(self._carried.values())
        for subject in self._subjects:
            board = self._board.seen_by(subject.name)
            by_model = measurements(board, _LISTING, subject.queries, self.settings.trigger_threshold)
            found.append(
                SkillMeasurement(
                    **dict(worst(by_model)),
                    skill_name=subject.skill.title,
                    folder=subject.name,
                    skill_path=str(subject.skill.path),
                    queries_path=str(subject.query_set.path),
                    description=subject.description,
                    by_model=by_model if len(by_model) > 1 else {},
                )
            )
        return found

    def gate(self, skills: Sequence[SkillMeasurement], *, stopped: bool, more: Sequence[GateCheck] = ()) -> Gate | None:
        if not self.settings.gated:
            return None
        checks = list(more)
        for skill in skills:
            for model, measurement in (skill.by_model or {self.router.models[0]: skill}).items():
                summary = measurement.summary
                fault = f"{count(summary.unmeasured, 'query')} got no sample." if summary.unmeasured else ""
                fault = "The run stopped early." if stopped else fault
                outcomes: dict[GateKind, tuple[GateStatus, str]] = {}
                if (floor := self.settings.fail_under) is not None:
                    outcomes["fail_under"] = _floor_outcome(summary.score or 0.0, floor)
                if self.baseline:
                    outcomes["baseline"] = _baseline_outcome(skill, self._comparisons.get((skill.folder, model), []))
                for kind, (status, message) in outcomes.items():
                    if fault:
                        status, message = "error", fault
                    checks.append(GateCheck(skill=skill.folder, model=model, kind=kind, status=status, message=message))
        return Gate(passed=all(check.status in ("passed", "skipped") for check in checks), checks=checks)


def _sharing_queries(subjects: Sequence[Subject]) -> list[Subject]:
    """Queries that differ only in spacing get one spelling, so that one probe serves them all."""
    spelling: dict[str, str] = {}
    shared = []
    for subject in subjects:
        queries = [replace(q, text=spelling.setdefault(query_identity(q.text), q.text)) for q in subject.queries]
        shared.append(replace(subject, query_set=replace(subject.query_set, queries=tuple(queries))))
    return shared


def _floor_outcome(score: float, floor: float) -> tuple[GateStatus, str]:
    if score < floor:
        return "failed", f"The score, {score:.1%}, is under {floor:.1%}."
    return "passed", f"The score, {score:.1%}, is at least {floor:.1%}."


def _baseline_outcome(skill: SkillMeasurement, comparisons: Sequence[Comparison]) -> tuple[GateStatus, str]:
    if skill.carried_over:
        return "skipped", "Nothing about it has changed since the baseline."
    if not comparisons:
        return "skipped", "The baseline has none of its queries."
    dropped = [comparison for comparison in comparisons if comparison.dropped]
    changes = "; ".join(
        "{} {:.0%} to {:.0%}".format("recall" if comparison.should_trigger else "false triggers", *comparison.rates())
        for comparison in dropped or comparisons
    )
    if dropped:
        return "failed", f"Worse than the baseline by more than noise explains: {changes}."
    return "passed", f"No drop beyond noise: {changes}."
