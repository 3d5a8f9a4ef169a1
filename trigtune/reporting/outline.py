"""What the report of each command says, whatever it is rendered as."""

from trigtune.reporting import gates, tables, verdict
from trigtune.reporting.blocks import Block, Headline, Outline, Pasteable, Prose, Section, listed
from trigtune.reporting.figures import percent
from trigtune.reporting.results import (
    AuditResult,
    Candidate,
    EvalResult,
    ListingUse,
    OptimizeResult,
    RunResult,
    Summary,
)
from trigtune.reporting.sentences import failing_queries, query_outcome, quoted, run_caveats, thefts_by_pair
from trigtune.text import clip, count, shell_command, some

FATES = {
    "best": "chosen",
    "finalist": "a finalist, but not the best",
    "dropped": "dropped",
    "steals": "ruled out for taking a rival's queries",
}


def outline(result: RunResult) -> Outline:
    match result:
        case OptimizeResult():
            return _optimize(result)
        case EvalResult():
            return _eval(result)
        case AuditResult():
            return _audit(result)


def candidate_scores(candidate: Candidate) -> str:
    return f"train {_partial_score(candidate.train)}, test {_partial_score(candidate.test)}"


def _partial_score(summary: Summary) -> str:
    """A candidate that left the race early was scored on a few queries, and must not look comparable."""
    if summary.score is None:
        return "not measured"
    part = f" on {summary.total - summary.unmeasured} of {count(summary.total, 'query')}" if summary.unmeasured else ""
    return percent(summary.score) + part


def _optimize(result: OptimizeResult) -> Outline:
    stolen = [
        f'"{clip(candidate.description, 60)}" would have taken {quoted(theft.query)} from {theft.owner}'
        for candidate in result.candidates
        for theft in candidate.thefts
    ]
    own = [
        f'"{clip(candidate.description, 60)}": {candidate_scores(candidate)}; {FATES[candidate.status]}'
        for candidate in result.candidates
        if candidate.source == "author"
    ]
    held_out = result.held_out.best.results if result.held_out else []
    return Outline(
        subject=result.folder,
        headline=verdict.headline(result),
        caveats=[*map(Prose, verdict.qualifications(result)), *run_caveats(result)],
        scores=tables.optimize_scores(result),
        model_scores=tables.optimize_by_model(result),
        failures=[
            *failing_queries(result.best.results, still=verdict.is_rewritten(result)),
            *listed("Held-out queries that do not pass", [query_outcome(row) for row in held_out if not row.passed]),
        ],
        findings=[
            *listed("Diagnosis", result.diagnosis),
            *listed("Ruled out for taking a rival's queries", stolen),
            *listed("Your own candidates", own),
        ],
        next_steps=_how_to_apply(result),
    )


def _how_to_apply(result: OptimizeResult) -> list[Block]:
    if not verdict.is_rewritten(result):
        return []
    force = [] if result.verdict == "improved" else ["--force"]
    command = shell_command("trigtune", "apply", result.run_dir, *force)
    lead = "To use it anyway, paste" if force else "Paste"
    return [Pasteable(result.description_line), Pasteable(command, f"{lead} that line into SKILL.md, or run:")]


def _eval(result: EvalResult) -> Outline:
    headline, caveats = gates.opening(result, _eval_headline(result.summary))
    if result.carried_over:
        caveats.append(Prose("Nothing had changed, so the figures are the baseline's."))
    return Outline(
        subject=result.folder,
        headline=headline,
        caveats=caveats,
        scores=tables.eval_scores(result),
        model_scores=tables.eval_by_model(result),
        failures=failing_queries(result.results),
        findings=listed("Diagnosis", result.diagnosis),
        next_steps=[],
    )


def _eval_headline(summary: Summary) -> Headline:
    if summary.score is None:
        return Headline("No score", "no query has a sample.", "doubtful")
    unmeasured = f", {summary.unmeasured:,} with no sample" if summary.unmeasured else ""
    sentence = f"{summary.passed:,} of {count(summary.total, 'query')} passed{unmeasured}."
    good = summary.score >= verdict.GOOD_SCORE and not summary.unmeasured
    return Headline(f"Score {percent(summary.score)}", sentence, "good" if good else "doubtful")


def _audit(result: AuditResult) -> Outline:
    headline, caveats = gates.opening(result, _audit_headline(result))
    thefts = [
        f"{taker} takes {count(len(taken), 'query')} from {owner}: {some([quoted(t.query) for t in taken], 1)}"
        for (owner, taker), taken in thefts_by_pair(result.thefts).items()
    ]
    unmeasured = [
        f"{skill.folder} ({skill.summary.unmeasured:,} of {count(skill.summary.total, 'query')})"
        for skill in result.skills
        if skill.summary.unmeasured
    ]
    carried_over = [skill.folder for skill in result.skills if skill.carried_over]
    return Outline(
        subject=result.folder,
        headline=headline,
        caveats=caveats,
        scores=tables.audit_scores(result),
        model_scores=tables.audit_by_model(result),
        failures=listed("Who takes from whom", thefts),
        findings=[
            *listed("Queries with no sample", unmeasured, inline=True),
            *listed("Skills with no queries", result.without_queries, inline=True),
            *listed("Left out", [f"{path}: {why}" for path, why in result.left_out.items()]),
            *listed("Unchanged, so copied from the baseline", carried_over, inline=True),
            Section("Listing", Prose(_listing_cost(result.listing))),
            *listed("Over the budget, so the model sees only the name", result.listing.over_budget, inline=True),
        ],
        next_steps=[Pasteable(result.next_command, "Next:")] if result.next_command else [],
    )


def _audit_headline(result: AuditResult) -> Headline:
    failing = sum(skill.summary.failed > 0 for skill in result.skills)
    unmeasured = sum(skill.summary.unmeasured > 0 for skill in result.skills)
    robbed = len({theft.owner for theft in result.thefts})
    troubles = {"with failing queries": failing, "losing queries to a rival": robbed, "not fully measured": unmeasured}
    found = ", ".join(f"{number:,} {trouble}" for trouble, number in troubles.items() if number)
    label = f"{count(len(result.skills), 'skill')} audited"
    if not result.skills:
        return Headline(label, "there was nothing to measure.", "doubtful")
    return Headline(label, f"{found}.", "doubtful") if found else Headline(label, "every query passed.", "good")


def _listing_cost(listing: ListingUse) -> str:
    budget = "" if listing.budget is None else f", of a budget of {listing.budget:,}"
    return f"{count(listing.characters, 'character')} for {count(listing.skills, 'skill')}{budget}."
