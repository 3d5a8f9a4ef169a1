"""`queries check`: find what is weak in a skill's query set. No model is asked."""

from pathlib import Path

from trigtune.errors import InputError
from trigtune.queries.check import detectable_difference, query_issues
from trigtune.queries.find import QueryFinder
from trigtune.reporting.findings import CheckedQuery, CheckResult, Finding
from trigtune.skills.find import find_skill
from trigtune.text import shell_command


def check_queries(skill: str | Path, queries: Path | None = None, encoding: str | None = None) -> CheckResult:
    """Check the query set in `queries`, or else the one that `eval` would find for the skill."""
    found = find_skill(skill)
    finder = QueryFinder(encoding)
    query_set = finder.find(found) if queries is None else finder.read(found, Path(queries))
    if query_set is None:
        draft = shell_command("trigtune", "queries", "draft", skill)
        raise InputError(f"No query set found for {found.name}. Name one with --queries, or run: {draft}")
    path = str(query_set.path)
    wanted = sum(query.should_trigger for query in query_set.queries)
    return CheckResult(
        skill_name=found.title,
        queries_path=path,
        encoding=query_set.encoding,
        should_trigger=wanted,
        should_not_trigger=len(query_set.queries) - wanted,
        queries=[
            CheckedQuery(query=query.text, should_trigger=query.should_trigger, split=query.split, row=query.row)
            for query in query_set.queries
        ],
        detectable_difference=detectable_difference(query_set.queries),
        findings=[
            Finding(check=check, severity=severity, message=message, path=path, line=None, fix=fix)
            for check, severity, message, fix, _ in query_issues(query_set, found)
        ],
        notices=query_set.encoding_notices,
    )
