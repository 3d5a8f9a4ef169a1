"""`lint`: static checks of one skill or thousands. No model is asked."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from trigtune.errors import InputError
from trigtune.models import DEFAULT_API_MODEL
from trigtune.reporting.findings import Finding, LintedListing, LintedSkill, LintResult
from trigtune.skills import library_checks
from trigtune.skills.find import find_skill, installed, walk_skills
from trigtune.skills.library_checks import Member
from trigtune.skills.lint_checks import Issue, runtime_issues, spec_issues, unreadable_issue
from trigtune.skills.listing import Listing, listing_budget
from trigtune.skills.skill import FILE_NAME, read_skill


def lint(*paths: str | Path, strict: bool = False) -> LintResult:
    """Check each skill at or under `paths`, and those that would be listed together against each other.

    A path is a folder, a SKILL.md or the name of an installed skill. `strict` adds the Agent Skills spec.
    """
    files = {os.path.abspath(file): file for path in paths or (".",) for file in _skill_files(path)}  # noqa: PTH100
    skills: dict[str, LintedSkill] = {}
    members = []
    for file in files.values():
        linted, member = _lint_file(file, strict)
        skills[linted.path] = linted
        if member:
            members.append(member)

    def note(issues: Iterable[tuple[Member, Issue]]) -> None:
        for member, issue in issues:
            skills[member.path].findings.append(_finding(issue, member.path))

    note(library_checks.hidden_by_user_skills(members))
    listings = []
    for folder, library in library_checks.libraries(members).items():
        listings.append(_listing_use(folder, library))
        note(library_checks.duplicate_names(library))
        note(library_checks.similar_descriptions(library))
        note(_budget_issues(listings[-1], library))
    return LintResult(strict=strict, skills=list(skills.values()), listings=listings)


def _skill_files(wanted: str | Path) -> list[Path]:
    path = Path(os.path.expanduser(wanted))  # noqa: PTH111 - Path.expanduser raises on an unknown user
    if not os.path.lexists(path):
        return [installed(str(wanted)) or find_skill(wanted).path]
    if os.path.isfile(path) and path.name.lower() != FILE_NAME.lower():  # noqa: PTH113
        raise InputError(f"{path} is not a skill. Give a {FILE_NAME}, or a folder that holds some.")
    if files := sorted(walk_skills(path), key=str):
        return files
    if file := installed(str(wanted)):
        return [file]
    raise InputError(f"There is no {FILE_NAME} in or under {path.absolute()}. Give a folder that holds skills.")


def _lint_file(file: Path, strict: bool) -> tuple[LintedSkill, Member | None]:
    path = _encodable(str(file))
    try:
        skill = read_skill(file)
    except InputError as error:
        name = _encodable(file.absolute().parent.name if file.name.lower() == FILE_NAME.lower() else file.name)
        findings = [_finding(unreadable_issue(file, error), path)]
        return LintedSkill(path=path, name=name, description=None, listed=False, findings=findings), None
    member = Member.of(skill, path)
    issues = [*runtime_issues(skill), *(spec_issues(skill) if strict else ())]
    linted = LintedSkill(
        path=path,
        name=_encodable(skill.name),
        description=member.entry.text if member.listed else None,
        listed=member.listed,
        findings=[_finding(issue, path) for issue in issues],
    )
    return linted, member


def _listing_use(folder: Path, library: list[Member]) -> LintedListing:
    listing = Listing(member.entry for member in library if member.listed)
    budget, cost = listing_budget(DEFAULT_API_MODEL), listing.cost
    shown = folder.relative_to(Path.cwd()) if folder.is_relative_to(Path.cwd()) else folder
    return LintedListing(
        folder=_encodable(str(shown)),
        model=DEFAULT_API_MODEL,
        skills=len(listing.entries),
        characters=cost,
        budget=budget,
        over_budget=[_encodable(name) for name in listing.over_budget(budget)] if cost > budget else [],
    )


def _budget_issues(use: LintedListing, library: list[Member]) -> Iterator[tuple[Member, Issue]]:
    losers = set(use.over_budget)
    for member in library:
        if member.listed and member.entry.name in losers:
            message = (
                f"{member.entry.name} loses its description: the listing takes {use.characters:,} columns "
                f"and {use.model} has room for {use.budget:,}"
            )
            fix = "Shorten the longest descriptions, or install fewer skills together"
            yield member, Issue("listing-budget", "warning", message, fix, member.description_line)


def _finding(issue: Issue, path: str) -> Finding:
    message = _encodable(issue.message)
    return Finding(
        check=issue.check, severity=issue.severity, message=message, path=path, line=issue.line, fix=issue.fix
    )


def _encodable(text: str) -> str:
    """A file name that is not UTF-8 holds surrogates, which JSON cannot carry."""
    return text if text.isascii() else text.encode("utf-8", "backslashreplace").decode()
