"""What a router and a writer must do, and what passes through them."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol, TypeVar

from pydantic import BaseModel

from trigtune.errors import RequestFailed
from trigtune.skills.listing import Listing, listing_budget

MAX_TURNS = 3
PROBE_MAX_TOKENS = 4096
WRITE_MAX_TOKENS = 16_000
REPLY_KEPT = 300
NOT_RUN = "This call was not run. Carry on with the request by other means."

Outcome = Literal["triggered", "rival", "answered", "other_work"]
Answer = TypeVar("Answer", bound=BaseModel)


class Tokens(NamedTuple):
    input: int = 0
    cache_write: int = 0
    cache_read: int = 0
    output: int = 0

    @property
    def all_input(self) -> int:
        return self.input + self.cache_write + self.cache_read

    def plus(self, other: "Tokens", times: int = 1) -> "Tokens":
        return Tokens(*(mine + times * theirs for mine, theirs in zip(self, other, strict=True)))


def most_tokens(text: str) -> int:
    """A token is at least a byte."""
    return len(text.encode("utf-8", "replace"))


def likely_tokens(text: str) -> int:
    return most_tokens(text) // 3


class Meter(Protocol):
    """Keeps a run under its cost cap. Bracket each paid request with the two calls."""

    async def reserve(self, most_input: int, most_output: int) -> None: ...

    def settle(self, used: Tokens) -> None: ...

    async def retry(self, failure: RequestFailed) -> None:
        """Wait until a later turn's request may be sent again, or raise `failure` if it has been tried enough.

        To start the probe over instead would redraw long outcomes more often than short ones, and shift the rates.
        """


@dataclass(frozen=True)
class Probe:
    query: str
    listing: Listing
    watch: frozenset[str]
    """The skills being measured. Once all of them are called, the outcome is known."""
    model: str
    id: str
    meter: Meter


@dataclass(frozen=True, slots=True)
class Observation:
    """What the model did with one query."""

    skills: tuple[str, ...] = ()
    tools: tuple[str, ...] = ()
    """Every call in order, skills included, as in `Bash` and `Skill(git-history)`."""
    reply: str = ""

    def outcome(self, skill: str) -> Outcome:
        if skill in self.skills:
            return "triggered"
        return "rival" if self.skills else "other_work" if self.tools else "answered"

    def with_call(self, tool: str, arguments: object, listing: Listing) -> "Observation":
        called = arguments.get("skill") if tool == "Skill" and isinstance(arguments, dict) else None
        if not isinstance(called, str):
            return Observation(self.skills, (*self.tools, tool), self.reply)
        skill = listing.resolve(called)
        return Observation((*self.skills, skill), (*self.tools, f"Skill({skill})"), self.reply)

    def with_text(self, text: str) -> "Observation":
        return Observation(self.skills, self.tools, f"{self.reply} {text}".strip()[:REPLY_KEPT])


class Backend:
    kind = "custom"
    label = "your own router"
    payer = "nothing that trigtune knows of"
    billed = False
    """Whether tokens cost money, as opposed to quota or nothing."""

    def load(self) -> None:
        """Called before each request's clock starts, for whatever is slow the first time."""

    async def close(self) -> None:
        """Release processes, folders and connections."""


class Router(Backend, ABC):
    """Subclass it and write `probe`. Raise `RequestFailed` for a fault that deserves a retry."""

    models: tuple[str, ...] = ("custom",)
    concurrency = 8
    deterministic = False
    """If so, each query is sampled once."""
    batched = False

    @abstractmethod
    async def probe(self, probe: Probe) -> Observation: ...

    def listing_budget(self) -> int:
        return min(map(listing_budget, self.models))

    def likely_usage(self, listing: Listing, *, cached: bool) -> Tokens:
        """Tokens of a typical probe, for estimates."""
        return Tokens()

    def cache_key(self, listing: Listing) -> Hashable | None:
        """Probes with one key share a prompt long enough that the first should go alone and fill the cache."""
        return None


class Writer(Backend, ABC):
    model: str

    @abstractmethod
    async def write(self, prompt: str, shape: type[Answer], meter: Meter) -> Answer: ...
