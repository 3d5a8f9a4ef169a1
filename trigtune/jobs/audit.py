"""`audit`: measure a whole library of skills, listed together."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from trigtune.errors import InputError
from trigtune.jobs.forecast import Plan
from trigtune.jobs.measure import Measure
from trigtune.jobs.subject import Subject
from trigtune.queries.find import QueryFinder
from trigtune.reporting.results import AuditResult, GateCheck, ListingUse, SkillMeasurement, Stop, Theft
from trigtune.skills.faults import require_measurable
from trigtune.skills.find import walk_skills
from trigtune.skills.listing import Listing
from trigtune.skills.rivals import Library, named_skills
from trigtune.text import count, shell_command, some

_NOTICES_SHOWN = 8


class Audit(Measure[AuditResult]):
    command = "audit"
    unused = (*Measure.unused, "queries", "description", "no_rivals")

    async def prepare(self) -> Plan:
        folder = Path(os.path.expanduser(self.target))  # noqa: PTH111
        if not os.path.isdir(folder):  # noqa: PTH112
            raise InputError(f"{folder} is not a folder. Give the folder that holds the skills.")
        self._library = library = Library()
        library.add(sorted(walk_skills(folder)))
        subjects = self._subjects_in(library, folder)
        self.read_baseline()
        await self.connect()

        rivals = Library(dict(library.skills))
        rivals.add(path for wanted in self.settings.rivals for path in named_skills(wanted))
        listing = Listing(skill.entry() for skill in rivals.skills.values())
        budget = self.listing_budget
        losers = [] if budget is None else listing.over_budget(budget)
        self._use = ListingUse(skills=len(listing.entries), characters=listing.cost, budget=budget, over_budget=losers)
        if losers:
            self.notice(f"The listing is over its budget, so the model sees only the names of {some(losers)}.")
        cut = set(losers)
        shown = Listing(entry.name_only() if entry.name in cut else entry for entry in listing.entries)
        queries = f"{sum(len(subject.queries) for subject in subjects):,} for {count(len(subjects), 'skill')}"
        listed = f"{count(len(listing.entries), 'skill')} listed together"
        plan = self.plan(subjects, shown, f"audit-{folder.resolve().name.lstrip('.')}", listed, queries)
        if self.router.kind == "claude-code":
            # It makes the cut itself.
            self._listing = listing
        return plan

    def _subjects_in(self, library: Library, folder: Path) -> list[Subject]:
        finder, subjects, notices = QueryFinder(self.settings.encoding), [], []
        self._without_queries: list[str] = []
        for skill in library.skills.values():
            try:
                remarks, found = require_measurable(skill), finder.find(skill)
            except InputError as error:
                library.left_out[str(skill.path)] = str(error)
                continue
            if found and found.queries:
                subjects.append(Subject(skill, skill.description, found))
                notices += remarks + found.notices
            else:
                self._without_queries.append(skill.name)
        if not subjects:
            cause = next(iter(library.left_out.values()), "To write a query set, run: trigtune queries draft SKILL")
            raise InputError(f"{folder} holds no skill with queries to measure. {cause}")
        if broken := [path for path in library.left_out if path not in library.hidden]:
            self.notice(f"Left out, for the reasons in the report: {some(broken, 3)}.")
        self.notice(*notices[:_NOTICES_SHOWN])
        if more := len(notices[_NOTICES_SHOWN:]):
            self.notice(f"{more:,} more such notices. `trigtune lint` and `trigtune queries check` show them.")
        return subjects

    def result(self, stopped: Stop | None, **common: Any) -> AuditResult:
        skills = sorted(self.measured(), key=lambda skill: (skill.summary.score is None, skill.summary.score))
        gate = self.gate(skills, stopped=stopped is not None, more=self._lost({skill.folder for skill in skills}))
        blocking = {check.skill for check in gate.checks if check.status == "failed"} if gate else set()
        failing = min((s for s in skills if s.summary.failed), key=lambda s: s.folder not in blocking, default=None)
        return AuditResult(
            **common,
            stopped=stopped,
            notices=self.notices,
            folder=str(self.target),
            skills=skills,
            thefts=find_thefts(skills),
            without_queries=self._without_queries,
            left_out=self._library.left_out,
            listing=self._use,
            next_command=self._optimize_command(failing) if failing else None,
            gate=gate,
        )

    def _optimize_command(self, skill: SkillMeasurement) -> str:
        folder = Path(skill.skill_path).parent
        apart = len({other.folder.parent for other in self._library.skills.values()}) > 1
        options = [("--rivals", name) for name in ([self.target] if apart else []) + list(self.settings.rivals)]
        options += [("--model", model) for model in self.settings.model]
        options += [("--router", self.settings.router)] if self.settings.router != "auto" else []
        return shell_command("trigtune", "optimize", folder, *(word for option in options for word in option))

    def _lost(self, measured: set[str]) -> list[GateCheck]:
        """A skill that breaks must not pass the gate by dropping out of the measurement."""
        before = self.baseline.skills.keys() - measured if self.baseline else set()
        lost = [(name, "It no longer has a query set.") for name in self._without_queries if name in before]
        for path, reason in self._library.left_out.items():
            name = Path(path).parent.name if Path(path).suffix else Path(path).name
            if name in before or (self.settings.fail_under is not None and path not in self._library.hidden):
                lost.append((name, reason))
        return [
            GateCheck(
                skill=name,
                model=self.router.models[0],
                kind="baseline" if name in before else "fail_under",
                status="failed",
                message=f"It could not be measured. {reason}",
            )
            for name, reason in lost
        ]


def find_thefts(skills: Sequence[SkillMeasurement]) -> list[Theft]:
    """A query that both skills want is not stolen. With several models, the highest rate is given."""
    wanted = {(skill.folder, row.query) for skill in skills for row in skill.results if row.should_trigger}
    rates: dict[tuple[str, str, str], float] = {}
    for skill in skills:
        for row in (row for measurement in skill.by_model.values() or [skill] for row in measurement.results):
            for taker, times in row.taken_by.items():
                if row.should_trigger and (taker, row.query) not in wanted:
                    key = skill.folder, taker, row.query
                    rates[key] = max(rates.get(key, 0.0), times / row.runs)
    thefts = [
        Theft(owner=owner, taken_by=taker, query=query, rate=rate) for (owner, taker, query), rate in rates.items()
    ]
    return sorted(thefts, key=lambda theft: -theft.rate)
