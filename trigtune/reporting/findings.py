"""What the two static checks produce, `lint` and `queries check`, and how a terminal shows it."""

from collections import Counter
from collections.abc import Iterable
from typing import Literal

from trigtune.reporting.results import FORMAT_VERSION, ListingUse, Model, Usage
from trigtune.text import clip, count, printable, some

_MOST_NAMES = 40


class Finding(Model):
    check: str
    severity: Literal["error", "warning"]
    message: str
    path: str
    line: int | None
    """None for a finding about a query set, whose message names the rows."""
    fix: str


class StaticResult(Model):
    """The keys that every result has. No model is asked, and no run folder is written."""

    format_version: int = FORMAT_VERSION
    router: None = None
    run_dir: None = None
    usage: Usage = Usage.model_construct()


class LintedSkill(Model):
    path: str
    name: str
    """The folder, which is what the model calls the skill by."""
    description: str | None
    """As the router is shown it, and None where the skill is not listed."""
    listed: bool
    findings: list[Finding]


class LintedListing(ListingUse):
    folder: str
    model: str


class LintResult(StaticResult):
    command: Literal["lint"] = "lint"
    strict: bool
    skills: list[LintedSkill]
    listings: list[LintedListing]
    """One for each folder of skills that would be listed together."""

    @property
    def findings(self) -> list[Finding]:
        return [finding for skill in self.skills for finding in skill.findings]

    @property
    def failed(self) -> bool:
        return any(finding.severity == "error" for finding in self.findings)


class CheckedQuery(Model):
    query: str
    should_trigger: bool
    split: Literal["train", "test"] | None
    row: str


class CheckResult(StaticResult):
    command: Literal["queries check"] = "queries check"
    skill_name: str
    queries_path: str
    encoding: str
    should_trigger: int
    should_not_trigger: int
    queries: list[CheckedQuery]
    """As they would be measured: without slash commands and repeats."""
    detectable_difference: float | None
    """The smallest change of score that the set can tell from luck in the choice of queries. None if there is none."""
    findings: list[Finding]
    notices: list[str]

    @property
    def failed(self) -> bool:
        return any(finding.severity == "error" for finding in self.findings)


def render_lint(result: LintResult) -> str:
    # A listing far over its budget would bury every other finding, so its losers share one line.
    shown = [finding for finding in result.findings if finding.check != "listing-budget"]
    shown += [_budget_summary(listing) for listing in result.listings if listing.over_budget]
    lines = [line for finding in shown for line in _finding_lines(finding)]
    total = f"{count(len(result.skills), 'skill')}: {_totals(result.findings)}."
    return _text([*lines, "", total] if lines else [total])


def render_check(result: CheckResult) -> str:
    lines = [
        f"{count(len(result.queries), 'query')} in {result.queries_path}: "
        f"{result.should_trigger:,} should trigger, {result.should_not_trigger:,} should not.",
        "",
    ]
    for query in result.queries:
        side = f"[{query.split}] " if query.split else ""
        lines.append(f"  {'yes' if query.should_trigger else 'no ':3}  {side}{clip(query.query, 110)}")
    lines += ["", *result.notices]
    lines += [line for finding in result.findings for line in _finding_lines(finding)]
    if result.detectable_difference is None:
        lines.append("This set is too small to detect any difference between two descriptions.")
    else:
        points = f"{100 * result.detectable_difference:.2g}" if result.detectable_difference < 0.995 else "100"
        lines.append(f"This set can detect a difference of about {points} points of score between two descriptions.")
    return _text([*lines, f"{_totals(result.findings).capitalize()}."])


def _budget_summary(listing: LintedListing) -> Finding:
    message = (
        f"The listing takes {listing.characters:,} columns and {listing.model} has room for {listing.budget:,}, so it "
        f"sees only the name of {count(len(listing.over_budget), 'skill')}: {some(listing.over_budget, _MOST_NAMES)}"
    )
    fix = "Shorten the longest descriptions, or install fewer skills together"
    return Finding(check="listing-budget", severity="warning", message=message, path=listing.folder, line=None, fix=fix)


def _finding_lines(finding: Finding) -> list[str]:
    place = finding.path if finding.line is None else f"{finding.path}:{finding.line}"
    return [f"{place}: {finding.severity} [{finding.check}] {finding.message}", f"    Fix: {finding.fix}"]


def _totals(findings: Iterable[Finding]) -> str:
    severities = Counter(finding.severity for finding in findings)
    if not severities:
        return "no findings"
    return f"{count(severities['error'], 'error')}, {count(severities['warning'], 'warning')}"


def _text(lines: Iterable[str]) -> str:
    # A line break in a name must not start what looks like a finding of its own.
    return "\n".join(printable(line).replace("\n", "\\n") for line in lines)
