"""`queries draft`: write a query set for a skill that has none."""

import os
from collections import Counter
from pathlib import Path

from trigtune.errors import InputError, RouterError
from trigtune.jobs.job import Job, paid_by
from trigtune.jobs.subject import Field, load_field, load_queries, load_skill
from trigtune.queries.draft import EACH_KIND, Draft, is_blank_template, write_draft, write_template
from trigtune.queries.find import default_query_path
from trigtune.queries.query import Query, QuerySet
from trigtune.queries.read import read_queries
from trigtune.queries.split import MIN_OF_EACH_KIND
from trigtune.reporting.results import DraftResult
from trigtune.tuning.prompting import nearest_rivals, render_prompt, start_of


class DraftQueries(Job):
    command = "queries draft"
    unused = ("batch", "description", "workspace")

    async def run(self, *, force: bool = False) -> DraftResult:
        skill, description = load_skill(self)
        path = self.settings.queries or default_query_path(skill)
        if path.suffix.lower() != ".json":
            raise InputError(f"A draft is written as JSON, so {path} will not do. Give a name that ends in .json.")
        exists = _is_taken(path)
        if exists and not force:
            raise InputError(f"{path} already exists. Pass --force to replace it, or --queries for another file.")
        if not (exists or self.settings.queries) and (found := load_queries(skill, self.settings)):
            raise InputError(f"{skill.name} already has {found.path}. Name the file to write with --queries.")
        async with self.closing():
            await self.connect(writes=True)
            if exists and self.writer is None:
                raise InputError(f"There is no model to draft queries, so {path} is kept. Run: trigtune doctor")
            drafted = await _draft(self, load_field(self, skill, description), path)
            queries = len(drafted.queries) if drafted else 0
            return DraftResult(router=self.router_info, usage=self.usage(), path=str(path), queries=queries)


async def draft_for_run(job: Job, field: Field, *, dry_run: bool) -> QuerySet:
    path = default_query_path(field.skill)
    if dry_run:
        stand_ins = (Query(f"query{number}", number < EACH_KIND) for number in range(2 * EACH_KIND))
        return QuerySet(Path(), tuple(stand_ins))
    if _is_taken(path):
        return read_queries(path, [field.skill.name], job.settings.encoding)
    if drafted := await _draft(job, field, path):
        return drafted
    raise InputError(
        f"{field.skill.name} has no queries, and there is no model to draft them. "
        f"Fill in the template that is now at {path}, then run this again."
    )


def _is_taken(path: Path) -> bool:
    return os.path.lexists(path) and not is_blank_template(path)


async def _draft(job: Job, field: Field, path: Path) -> QuerySet | None:
    """None if all that could be written is a template."""
    if job.writer is None:
        write_template(path)
        return None
    job.progress.say(f"Drafting queries for {field.skill.name} with {paid_by(job.writer, [job.writer.model])}")
    job.enter("drafting queries")
    prompt = draft_prompt(field, job.settings.guidance)
    for attempt in (1, 2):
        answer = await job.sampler.write(job.writer, f"draft-{attempt}", prompt, Draft)
        queries = answer.queries() if answer else []
        kinds = Counter(query.should_trigger for query in queries)
        if min(kinds[True], kinds[False]) >= MIN_OF_EACH_KIND:
            write_draft(path, queries, reviewed=False)
            if reviewed := job.progress.review(queries, path):
                write_draft(path, reviewed, reviewed=True)
            return read_queries(path, [field.skill.name], "utf-8")
    raise RouterError(f"{job.writer.model} drafted no usable queries in two tries. Choose another --rewriter-model.")


def draft_prompt(field: Field, guidance: tuple[str, ...]) -> str:
    entry = field.skill.entry()
    rivals = nearest_rivals(entry, field.entries)
    about = {"name": entry.name, "description": entry.text, "body": start_of(field.skill.body)}
    return render_prompt("draft", **about, rivals=rivals, guidance=guidance, each=EACH_KIND)
