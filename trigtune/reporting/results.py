"""What a run produces. `result.json` holds one of these, and every report is rendered from it alone."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from trigtune.errors import StopReason

FORMAT_VERSION = 1
Interval = tuple[float, float]


class Model(BaseModel):
    model_config = ConfigDict(defer_build=True, validate_by_name=True, serialize_by_alias=True)


class Row(Model):
    """One query under one description."""

    query: str
    should_trigger: bool
    triggers: int
    runs: int
    """Leaves errors out."""
    errors: int
    trigger_rate: float | None
    passed: bool | None = Field(validation_alias="pass", serialization_alias="pass")
    """None, like the rate, where there is no sample."""
    split: Literal["train", "test"] | None = None
    taken_by: dict[str, int] = {}
    """The skills called in the probes that did not trigger. One probe may call several."""
    answered: int = 0
    other_work: int = 0
    also_called: dict[str, int] = {}
    """Other skills called in the probes that did trigger."""
    tools: list[str] = []
    reply: str = ""
    """With `tools`, one probe as an example: a miss, if there was one."""


class Summary(Model):
    total: int
    passed: int
    failed: int
    unmeasured: int = 0
    precision: float | None
    recall: float | None
    false_trigger_rate: float | None
    score: float | None
    precision_interval: Interval | None = None
    recall_interval: Interval | None = None
    false_trigger_interval: Interval | None = None
    score_interval: Interval | None = None


class Measurement(Model):
    results: list[Row]
    summary: Summary


class SkillMeasurement(Measurement):
    """With several models, `results` and `summary` are the worst model's, and `by_model` has them all."""

    skill_name: str
    """The frontmatter's name."""
    folder: str
    """What the model calls the skill by, and what `taken_by` and thefts name."""
    skill_path: str
    queries_path: str
    description: str
    by_model: dict[str, Measurement] = {}
    carried_over: bool = False
    """Copied from the baseline, because nothing about it had changed."""


class Trial(Model):
    """One description on both sides of the split. With several models, the worst model's."""

    results: list[Row]
    train: Summary
    test: Summary
    by_model: dict[str, "Trial"] = {}


class Theft(Model):
    owner: str
    taken_by: str
    query: str
    rate: float


class Candidate(Trial):
    """One that left the race early has rows with no sample."""

    description: str
    source: Literal["original", "author", "rewriter"]
    iteration: int
    status: Literal["best", "finalist", "dropped", "steals"]
    thefts: list[Theft] = []


class Confirmation(Model):
    """Fresh paired samples of the test queries on which the best and the original differed."""

    pairs: int
    better: int
    worse: int
    wins_needed: int
    """How many more pairs in a row the best would have to win."""


class HeldOut(Model):
    queries_path: str
    original: Measurement
    best: Measurement


GateKind = Literal["fail_under", "baseline"]
GateStatus = Literal["passed", "failed", "skipped", "error"]


class GateCheck(Model):
    skill: str
    model: str
    kind: GateKind
    status: GateStatus
    message: str


class Gate(Model):
    passed: bool
    checks: list[GateCheck]


class ListingUse(Model):
    skills: int
    characters: int
    budget: int | None
    over_budget: list[str]
    """Skills of which the model sees only the name."""


class RouterInfo(Model):
    kind: str
    model: str
    """The first, where there are several."""
    models: list[str]
    label: str
    payer: str
    rewriter: str | None = None
    workspace: str | None = None
    """The name of the folder."""


class Usage(Model):
    probes: int = 0
    """Every attempt, failed ones too."""
    failed_probes: int = 0
    rewrites: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = 0.0
    """None on a subscription, or for a model with no known price."""
    seconds: float = 0.0


class Stop(Model):
    reason: StopReason
    message: str
    resume_command: str


class Run(Model):
    format_version: int = FORMAT_VERSION
    trigtune_version: str
    created: str
    run_dir: str
    router: RouterInfo
    usage: Usage
    listed: dict[str, str] = {}
    """Each skill in the listing, with its text as the router was shown it."""
    notices: list[str] = []
    stopped: Stop | None = None
    """Set when a cap or a usage limit ended the run early. The figures are then what it had."""


class EvalResult(SkillMeasurement, Run):
    command: Literal["eval"] = "eval"
    rivals: list[str] = []
    diagnosis: list[str] = []
    """What the misses have in common, and what to do about it."""
    gate: Gate | None = None


class OptimizeResult(Run):
    command: Literal["optimize"] = "optimize"
    skill_name: str
    folder: str
    skill_path: str
    skill_from_run_dir: str = ""
    """How `apply` finds the skill from any working folder, and in a project that has moved."""
    queries_path: str
    rivals: list[str] = []
    verdict: Literal["improved", "unconfirmed", "unchanged", "draft"]
    exit_reason: str
    shorten: bool = False
    original_description: str
    best_description: str
    description_line: str
    """The best description as a line of frontmatter."""
    original: Trial
    best: Trial
    candidates: list[Candidate]
    """In order of arrival, the original first."""
    confirmation: Confirmation | None = None
    held_out: HeldOut | None = None
    diagnosis: list[str] = []


class AuditResult(Run):
    command: Literal["audit"] = "audit"
    folder: str
    skills: list[SkillMeasurement]
    """Worst first."""
    thefts: list[Theft]
    without_queries: list[str] = []
    left_out: dict[str, str] = {}
    """By path, why a skill could not be measured."""
    listing: ListingUse
    next_command: str | None = None
    gate: Gate | None = None


class Estimate(Model):
    """What --dry-run gives instead of a run."""

    format_version: int = FORMAT_VERSION
    dry_run: Literal[True] = True
    router: RouterInfo
    usage: Usage
    """Expected, not spent."""
    max_probes: int | None
    max_cost: float | None
    run_dir: None = None
    notices: list[str] = []


class Tried(Model):
    model: str
    outcome: Literal["triggered", "rival", "answered", "other_work"]
    skills: list[str]
    tools: list[str]
    reply: str


class Unstored(Model):
    """The result of a command that makes no run folder."""

    format_version: int = FORMAT_VERSION
    router: RouterInfo | None = None
    usage: Usage = Field(default_factory=Usage)
    run_dir: None = None


class TryResult(Unstored):
    skill_name: str
    query: str
    probes: list[Tried]


class DraftResult(Unstored):
    path: str
    queries: int
    """0 for a template."""


class ApplyResult(Unstored):
    path: str
    changed: bool
    message: str


class Readiness(Model):
    kind: str
    ready: bool
    detail: str
    model: str | None = None
    payer: str | None = None


class DoctorResult(Unstored):
    routers: list[Readiness]
    chosen: str


RunResult = EvalResult | OptimizeResult | AuditResult
