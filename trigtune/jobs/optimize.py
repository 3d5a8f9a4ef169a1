"""`optimize`: tune one skill's description."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from trigtune.errors import InputError
from trigtune.files import path_from
from trigtune.jobs.draft import draft_for_run
from trigtune.jobs.forecast import Plan
from trigtune.jobs.run import Run
from trigtune.jobs.self_check import self_check
from trigtune.jobs.subject import load_field, load_queries, load_skill
from trigtune.queries.find import QueryFinder
from trigtune.queries.query import Query, QuerySet, a_few
from trigtune.queries.quotations import quoted_in, without_queries
from trigtune.queries.read import query_identity
from trigtune.queries.split import split_queries
from trigtune.reporting import results
from trigtune.reporting.diagnosis import diagnose
from trigtune.reporting.summarise import measurements, trial, worst
from trigtune.settings import PROBES_PER_QUERY
from trigtune.skills.frontmatter import description_line
from trigtune.skills.listing import SPEC_LIMIT
from trigtune.text import clip, count, digest, is_cjk, width
from trigtune.tuning.board import Board
from trigtune.tuning.guard import Guard, choose_guards
from trigtune.tuning.race import FIELD
from trigtune.tuning.rewriter import Rewriter, Rewrites
from trigtune.tuning.screen import Screen
from trigtune.tuning.search import Design, Search

_RACE_PROBES_PER_QUERY = 5
_KEPT_PER_QUERY = 4


class Optimize(Run[results.OptimizeResult]):
    command = "optimize"
    unused = ("description", "batch", "fail_under", "baseline", "changed", "junit")

    async def prepare(self) -> Plan:
        settings = self.settings
        self._skill, original = skill, _ = load_skill(self)
        found = load_queries(skill, settings)
        if found:
            split_queries(found.queries, settings.holdout, settings.seed)
        await self.connect(writes=settings.max_iterations > 1 or not found)
        own = tuple(text.strip() for text in settings.candidate)
        self._field = load_field(self, skill, original, self._spare_columns(own))
        budget = self.listing_budget
        room = None if budget is None else budget - sum(entry.cost for entry in self._field.entries)
        self._screen = Screen(skill, room, settings.keep, settings.shorten)
        for text in own:
            if fault := self._screen.fault(text):
                raise InputError(f'--candidate "{clip(text, 40)}" {fault}. Reword it.')

        self._query_set = found = found or await draft_for_run(self, self._field, dry_run=self.dry_run)
        self.notice(*found.notices)
        shown = "\n".join([skill.description or skill.entry().text, *own, *settings.guidance, *settings.keep])
        self._queries = split_queries(found.queries, settings.holdout, settings.seed, shown)
        self._train, self._test = ([q for q in self._queries if q.split == side] for side in ("train", "test"))
        if not self._test:
            self.notice("With no test queries, no gain can be confirmed. Leave --holdout above 0 for a verdict.")
        self._held_out = self._read_held_out()
        if exposed := quoted_in(shown, [*self._test, *self._held_out_queries]):
            self.notice(f"The description or an option quotes queries that are meant to be unseen: {a_few(exposed)}.")
        self._design = Design(
            max_iterations=settings.max_iterations,
            fixed_samples=settings.runs_per_query,
            deterministic=self.router.deterministic,
            shorten=settings.shorten,
            own_candidates=own,
            guards=self._guards(),
            fixed_candidates=self._affordable_candidates(len(own)),
        )
        return self._plan()

    def _spare_columns(self, own: Sequence[str]) -> int:
        """Room for a candidate to grow, though not so much that a small listing loses its rivals."""
        skill, longest = self._skill, SPEC_LIMIT * (2 if is_cjk(self._skill.description) else 1)
        growth = min(longest - width(skill.description), (self.listing_budget or 0) // 4)
        rewritten = 0 if self.settings.shorten or self.settings.max_iterations == 1 else growth
        return max(0, rewritten, *(skill.entry(text).cost - skill.entry().cost for text in own))

    def _affordable_candidates(self, own: int) -> int:
        """For the fixed design: as many as the cap allows, with some probes left for guards and confirming."""
        settings, cells = self.settings, len(self._queries) * len(self.router.models)
        per_query = max(PROBES_PER_QUERY, (settings.max_probes or 0) // cells) - _KEPT_PER_QUERY
        samples = 1 if self.router.deterministic else settings.runs_per_query or 1
        return max(1, min(2 * FIELD, per_query // samples - 1 - own))

    def _read_held_out(self) -> QuerySet | None:
        if self.settings.held_out is None:
            return None
        held_out = QueryFinder(self.settings.encoding).read(self._skill, self.settings.held_out)
        used = {query_identity(query.text) for query in self._queries}
        for query in held_out.queries:
            if query_identity(query.text) in used:
                raise InputError(f"{held_out.path}, {query.row} is also in {self._query_set.path}. Delete it from one.")
        self.notice(*held_out.notices)
        return held_out

    @property
    def _held_out_queries(self) -> Sequence[Query]:
        return self._held_out.queries if self._held_out else ()

    def _guards(self) -> tuple[Guard, ...]:
        finder, owned = QueryFinder(self.settings.encoding), {}
        for rival in self._field.rivals:
            try:
                owned[rival.name] = theirs.queries if (theirs := finder.find(rival)) else ()
            except InputError as error:
                self.notice(f"Nothing guards {rival.name} from theft. {error}")
        wanted = [query for query in self._queries if query.should_trigger]
        own_text = " ".join([self._skill.entry().text, *(query.text for query in wanted if query.split == "train")])
        return choose_guards(owned, own_text, exempt=[*wanted, *self._held_out_queries])

    def _plan(self) -> Plan:
        design, size, held_out = self._design, len(self._queries), len(self._held_out_queries)
        rewrites = int(design.max_iterations > 1)
        own = len(design.own_candidates)
        if design.races:
            probes = size * ((_RACE_PROBES_PER_QUERY if rewrites or own else design.samples) + own)
        else:
            probes = size * (
                design.samples * (1 + own + rewrites * min(FIELD, design.fixed_candidates)) + (rewrites or own > 0)
            )
        source = "to be drafted" if self._query_set.path.name == "" else f"from {self._query_set.path}"
        return Plan(
            name=self._skill.name,
            listing=self._field.listing(self._skill.description),
            queries=size + held_out,
            probes=probes + 2 * design.samples * held_out + len(design.guards),
            identity={
                "skill": digest(self._skill.name, self._skill.content),
                "queries": digest(self._query_set.id, self._held_out and self._held_out.id),
                "split": digest([query.split for query in self._queries]),
                "rivals": self._field.rivals_id,
            },
            rivals_line=self._field.rivals_line,
            queries_line=f"{size} {source}: {len(self._train)} train, {len(self._test)} test",
            listings=1 + own + rewrites * FIELD,
            rewrites=rewrites,
        )

    async def work(self) -> None:
        skill, field = self._skill, self._field
        self._board = board = Board(skill.name, self.router.models, self.draw(field.listing, field.watch))
        self._held_out_board = board.fresh("held-out")
        self._rewriter = Rewriter(
            self._screen,
            partial(without_queries, hidden=[*self._test, *self._held_out_queries]),
            board,
            self._train,
            field.entries,
            self.settings.guidance,
            partial(self.sampler.write, self.writer, shape=Rewrites) if self.writer else None,
        )
        self._search = search = Search(
            board,
            skill.description,
            self._train,
            self._test,
            self._rewriter.propose,
            self._design,
            self._check_if_silent,
            self.enter,
        )
        await search.run()
        self.enter("scoring the held-out queries", search.best)
        await self._held_out_board.fill([search.original, search.best], self._held_out_queries, self._design.samples)

    async def _check_if_silent(self) -> None:
        for model in self.router.models:
            if not self._board.on([model]).fired(self._skill.description, self._train):
                await self_check(self, self._board, self._skill.description, model)

    def result(self, stopped: results.Stop | None, **common: Any) -> results.OptimizeResult:
        search, skill, evidence = self._search, self._skill, self._search.evidence
        if stopped:
            search.settle_early()
        if self.writer and (faults := self._rewriter.faults):
            reasons = "; ".join(f"{number} {fault}" for fault, number in faults.most_common())
            self.notice(f"Turned away {count(faults.total(), 'answer')} of the rewriter: {reasons}.")
        trials = {
            text: trial(self._board, text, self._queries, self.settings.trigger_threshold)
            for text in search.iteration_of
        }
        alike = len(trials) if search.wordings_miss_alike else 0
        rows = trials[search.best].results
        return results.OptimizeResult(
            **common,
            stopped=stopped,
            notices=self.notices,
            skill_name=skill.title,
            folder=skill.name,
            skill_path=str(skill.path),
            skill_from_run_dir=path_from(common["run_dir"], skill.path),
            queries_path=str(self._query_set.path),
            rivals=self._field.names,
            verdict="draft" if self.offline else search.verdict,
            exit_reason=stopped.reason if stopped else search.exit_reason,
            shorten=self.settings.shorten,
            original_description=search.original,
            best_description=search.best,
            description_line=description_line(search.best),
            original=trials[search.original],
            best=trials[search.best],
            candidates=[self._candidate(text, tried) for text, tried in trials.items()],
            confirmation=results.Confirmation.model_validate(evidence, from_attributes=True)
            if evidence.pairs
            else None,
            held_out=None if stopped else self._held_out_result(),
            diagnosis=[]
            if self.offline or stopped
            else diagnose(rows, has_workspace=self.settings.workspace is not None, wordings_alike=alike),
        )

    def _candidate(self, text: str, tried: results.Trial) -> results.Candidate:
        search = self._search
        thefts = [results.Theft(taken_by=self._skill.name, **taken._asdict()) for taken in search.thefts.get(text, ())]
        own, final = text in self._design.own_candidates, text in search.finalists
        return results.Candidate(
            **dict(tried),
            description=text,
            source="original" if text == search.original else "author" if own else "rewriter",
            iteration=search.iteration_of[text],
            status="steals" if thefts else "best" if text == search.best else "finalist" if final else "dropped",
            thefts=thefts,
        )

    def _held_out_result(self) -> results.HeldOut | None:
        if self._held_out is None:
            return None
        original, best = (
            worst(measurements(self._held_out_board, text, self._held_out.queries, self.settings.trigger_threshold))
            for text in (self._search.original, self._search.best)
        )
        return results.HeldOut(queries_path=str(self._held_out.path), original=original, best=best)
