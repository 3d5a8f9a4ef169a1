"""An earlier run to compare with, and what has changed since."""

from collections.abc import Sequence
from pathlib import Path

from trigtune.errors import InputError
from trigtune.jobs.subject import Subject
from trigtune.queries.query import Query
from trigtune.queries.read import query_identity
from trigtune.reporting.results import AuditResult, OptimizeResult, RouterInfo, Row, SkillMeasurement
from trigtune.reporting.store import load_result
from trigtune.similarity import Index
from trigtune.skills.listing import Listing

_NEAREST = 3
_ALWAYS_NEAR = 0.15


class Baseline:
    def __init__(self, path: Path) -> None:
        run = load_result(path)
        if isinstance(run, OptimizeResult):
            raise InputError(f"{path} chose its winner on these samples, so it flatters. Use an eval or audit run.")
        if run.stopped:
            raise InputError(f"The baseline {path} was stopped early. Finish it: {run.stopped.resume_command}")
        self._path, self._run = path, run
        skills = run.skills if isinstance(run, AuditResult) else [run]
        self.skills: dict[str, SkillMeasurement] = {skill.folder: skill for skill in skills}

    def require_comparable(self, subjects: Sequence[Subject], router: str) -> None:
        if self._run.router.kind != router:
            kind = self._run.router.kind
            raise InputError(f"The baseline used the {kind} router, and this run {router}. Pass --router {kind}.")
        if not any(self.counts(subject, "", kind) for subject in subjects for kind in (True, False)):
            raise InputError(f"The baseline {self._path} has none of these skills' queries. Make a new baseline.")

    def counts(self, subject: Subject, model: str, should_trigger: bool) -> dict[Query, tuple[int, int]]:
        """Triggers and runs then, for each query of one kind that has kept its label."""
        skill = self.skills.get(subject.name)
        rows = {_key(row): row for row in skill.by_model.get(model, skill).results if row.runs} if skill else {}
        return {
            query: (row.triggers, row.runs)
            for query in subject.queries
            if query.should_trigger == should_trigger
            and (row := rows.get((query_identity(query.text), should_trigger)))
        }

    def unchanged(
        self, subjects: Sequence[Subject], listing: Listing, router: RouterInfo
    ) -> dict[str, SkillMeasurement]:
        """The baseline's figures for each skill whose description, queries and near rivals are as they were."""
        if (set(router.models), router.workspace) != (set(self._run.router.models), self._run.router.workspace):
            return {}
        before, now = self._run.listed, {entry.name: entry.text for entry in listing.entries}
        changed = {name for name in before.keys() | now.keys() if before.get(name) != now.get(name)}
        affected = set(changed)
        index = Index([" ".join([now[s.name], *(q.text for q in s.queries if q.should_trigger)]) for s in subjects])
        for name in changed:
            likeness = index.likeness(f"{name} {before.get(name, '')} {now.get(name, '')}")
            # One more than the nearest, since a skill is nearest to itself.
            near = max(1e-9, min(_ALWAYS_NEAR, *sorted(likeness)[-_NEAREST - 1 :]))
            affected.update(subject.name for subject, like in zip(subjects, likeness, strict=True) if like >= near)
        return {
            subject.name: SkillMeasurement(**{key: getattr(skill, key) for key in _KEPT}, carried_over=True)
            for subject in subjects
            if subject.name not in affected
            and (skill := self.skills.get(subject.name))
            and not skill.summary.unmeasured
            and {_key(row) for row in skill.results}
            == {(query_identity(q.text), q.should_trigger) for q in subject.queries}
            and not any(changed.intersection([*row.taken_by, *row.also_called]) for row in skill.results)
        }


_KEPT = SkillMeasurement.model_fields.keys() - {"carried_over"}


def _key(row: Row) -> tuple[str, bool]:
    return query_identity(row.query), row.should_trigger
