"""One skill made ready to measure: its queries, and the rivals that are listed beside it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from trigtune.errors import InputError
from trigtune.jobs.job import Job
from trigtune.queries.find import QueryFinder
from trigtune.queries.query import Query, QuerySet
from trigtune.settings import Settings
from trigtune.skills.faults import require_measurable
from trigtune.skills.find import find_skill
from trigtune.skills.listing import Entry, Listing
from trigtune.skills.rivals import find_rivals, fit_rivals
from trigtune.skills.skill import Skill
from trigtune.text import count, digest, shell_command


@dataclass(frozen=True)
class Subject:
    skill: Skill
    description: str
    query_set: QuerySet

    @property
    def name(self) -> str:
        return self.skill.name

    @property
    def queries(self) -> Sequence[Query]:
        return self.query_set.queries


@dataclass
class Field:
    """A skill among its rivals."""

    skill: Skill
    rivals: Sequence[Skill]
    _listings: dict[str, Listing] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.entries: list[Entry] = [rival.entry() for rival in self.rivals]
        self.names = sorted(entry.name for entry in self.entries)

    def listing(self, description: str) -> Listing:
        if description not in self._listings:
            self._listings[description] = Listing([self.skill.entry(description), *self.entries])
        return self._listings[description]

    def watch(self, query: str) -> frozenset[str]:
        return frozenset([self.skill.name])

    @property
    def rivals_line(self) -> str:
        return count(len(self.rivals), "rival skill") if self.rivals else "no rival skills"

    @property
    def rivals_id(self) -> str:
        return digest(sorted(entry.line for entry in self.entries))


def load_skill(job: Job) -> tuple[Skill, str]:
    """The skill, and the description to measure."""
    skill, other = find_skill(job.target), job.settings.description
    job.notice(*require_measurable(skill, own_description=other is None))
    if other is not None and not other.strip():
        raise InputError("--description is empty. Give the text to try, or leave the option out.")
    return skill, skill.description if other is None else other.strip()


def load_field(job: Job, skill: Skill, description: str, spare: int = 0) -> Field:
    """`spare` columns of the listing stay free for longer candidates."""
    rivals = find_rivals(skill, job.settings.rivals, siblings=not job.settings.no_rivals)
    if (budget := job.listing_budget) is not None:
        rivals, notices = fit_rivals(skill.entry(description), rivals, budget, spare)
        job.notice(*notices)
    return Field(skill, rivals)


def load_queries(skill: Skill, settings: Settings) -> QuerySet | None:
    finder = QueryFinder(settings.encoding)
    found = finder.read(skill, settings.queries) if settings.queries else finder.find(skill)
    if found and not found.queries:
        raise InputError(f"{found.path} holds only slash commands, which are not routed. Add ordinary requests.")
    return found


def no_queries(job: Job, skill: Skill) -> InputError:
    draft = shell_command("trigtune", "queries", "draft", job.target)
    return InputError(f"No query set found for {skill.name}. Name one with --queries, or run: {draft}")
