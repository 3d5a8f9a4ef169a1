"""`eval`: measure one description."""

from typing import Any

from trigtune.jobs.forecast import Plan
from trigtune.jobs.measure import Measure
from trigtune.jobs.subject import Subject, load_field, load_queries, load_skill, no_queries
from trigtune.reporting.diagnosis import diagnose
from trigtune.reporting.results import EvalResult, Stop


class Evaluate(Measure[EvalResult]):
    command = "eval"

    async def prepare(self) -> Plan:
        skill, description = load_skill(self)
        found = load_queries(skill, self.settings)
        if found is None:
            raise no_queries(self, skill)
        self.notice(*found.notices)
        self.read_baseline()
        await self.connect()
        self._field = field = load_field(self, skill, description)
        wanted = sum(query.should_trigger for query in found.queries)
        queries = f"{len(found.queries)} from {found.path}: {wanted} should trigger"
        subjects = [Subject(skill, description, found)]
        return self.plan(subjects, field.listing(description), skill.name, field.rivals_line, queries)

    def result(self, stopped: Stop | None, **common: Any) -> EvalResult:
        [measured] = self.measured()
        has_workspace = self.settings.workspace is not None
        return EvalResult(
            **common,
            **dict(measured),
            stopped=stopped,
            notices=self.notices,
            rivals=self._field.names,
            diagnosis=[] if self.offline or stopped else diagnose(measured.results, has_workspace=has_workspace),
            gate=self.gate([measured], stopped=stopped is not None),
        )
