"""`try`: put one query to the router and show what the model did."""

from trigtune.errors import InputError
from trigtune.jobs.job import Job
from trigtune.jobs.subject import load_field, load_skill
from trigtune.queries.query import Query
from trigtune.queries.read import MAX_QUERY_LENGTH, is_slash_command
from trigtune.reporting.results import Tried, TryResult
from trigtune.text import printable
from trigtune.tuning.board import Board


class TryQuery(Job):
    command = "try"
    unused = ("batch",)

    async def run(self, text: str) -> TryResult:
        query = Query(printable(text.strip()), True)
        if not 0 < len(query.text) <= MAX_QUERY_LENGTH:
            raise InputError(f"The query must have 1 to {MAX_QUERY_LENGTH:,} characters. Give it in quotes.")
        if is_slash_command(query.text):
            raise InputError("A slash command starts a skill without any routing. Try the request in words.")
        skill, description = load_skill(self)
        async with self.closing():
            await self.connect()
            field = load_field(self, skill, description)
            self.progress.say(self.router_line(f"; {field.rivals_line}"))
            board = Board(skill.name, self.router.models, self.draw(field.listing, field.watch))
            await board.fill([description], [query], 1)
            probes = [
                Tried(
                    model=model,
                    outcome=seen.outcome(skill.name),
                    skills=list(seen.skills),
                    tools=list(seen.tools),
                    reply=printable(seen.reply),
                )
                for model in board.models
                for seen in board.tally(description, query, model).seen
            ]
            return TryResult(
                router=self.router_info, usage=self.usage(), probes=probes, skill_name=skill.title, query=query.text
            )
