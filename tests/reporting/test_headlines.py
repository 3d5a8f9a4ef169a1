from typing import get_args

import pytest

from tests.reporting import factories as make
from trigtune.errors import StopReason
from trigtune.reporting import html, markdown, spreadsheet, terminal
from trigtune.reporting.outline import outline
from trigtune.reporting.results import Confirmation, Theft
from trigtune.text import one_line

SEARCH_REASONS = (
    *("all_passed", "little_to_gain", "max_iterations", "no_gain"),
    *("no_candidates", "shortened", "wording_not_the_cause"),
)
NO_PAIRS = Confirmation(pairs=0, better=0, worse=0, wins_needed=5)
SOME_PAIRS = Confirmation(pairs=8, better=2, worse=1, wins_needed=7)
SAME_ON_TEST = make.rows(good=False)[:3] + make.rows()[3:]


def said(result):
    return one_line(terminal.render(result))


@pytest.mark.parametrize(
    ("fields", "why", "remedy"),
    [
        ({"confirmation": SOME_PAIRS}, "do not confirm it (2 better, 1 worse)", "win 7 more pairs"),
        ({"confirmation": None, "before": SAME_ON_TEST}, "the gain is on train alone", "--candidate"),
        ({"confirmation": NO_PAIRS, "before": SAME_ON_TEST}, "did not differ on the test queries", "--candidate"),
        ({"confirmation": None}, "there are no fresh samples", "--candidate"),
        ({"confirmation": None, "before": make.rows()[:3], "after": make.rows()[:3]}, "no test queries", "--holdout"),
        ({"confirmation": None, "stopped": make.STOP}, "the run stopped before", "resume the run"),
        ({"confirmation": NO_PAIRS, "shorten": True, "new": "Commits."}, "(8 characters, from 48) and no worse", "add"),
    ],
)
def test_unconfirmed_says_why_and_what_would_settle_it(fields, why, remedy):
    report = outline(make.optimized(verdict="unconfirmed", **fields))
    assert why in report.headline.sentence
    assert remedy in report.caveats[0].text


def test_every_exit_reason_has_its_own_words():
    reasons = [*SEARCH_REASONS, *get_args(StopReason), "one from a later version"]
    sentences = {outline(make.unchanged(make.rows(), exit_reason=reason)).headline.sentence for reason in reasons}
    assert len(sentences) == len(reasons)


def test_unchanged_is_good_only_when_the_score_is():
    good, poor = make.unchanged(make.perfect_rows()), make.unchanged(make.rows(good=False), exit_reason="no_gain")
    assert (outline(good).headline.tone, outline(poor).headline.tone) == ("good", "doubtful")
    assert "already gets every train query right. That is a good result" in said(good)
    assert "good result" not in said(poor)
    assert not any(words in said(good) for words in ("description:", "trigtune apply", "optimistic", "best"))


@pytest.mark.parametrize("rendering", [terminal, markdown, html])
def test_a_draft_that_kept_the_original_offers_nothing_to_paste(rendering):
    text = one_line(rendering.render(make.unchanged(make.perfect_rows(), verdict="draft", router=make.OFFLINE)))
    assert "nothing to paste" in text
    assert not any(words in text for words in ("trigtune apply", "optimistic", "good result"))


def test_a_perfect_train_score_does_not_excuse_a_poor_test_score():
    assert "only 81% on test" in said(make.unchanged(make.rows()))


def test_the_original_is_not_credited_with_a_candidates_train_score():
    assert "a candidate got every train query right" in said(make.unchanged(make.rows(good=False)))


def test_unchanged_because_the_winner_steals():
    theft = Theft(owner="git-history", taken_by="commit-writer", query="show last week", rate=1)
    thief = make.candidate("Use for all git.", make.perfect_rows(), status="steals", thefts=[theft])
    assert "without taking a rival's queries" in said(make.unchanged(make.rows(), others=[thief]))


@pytest.mark.parametrize(
    ("fields", "label", "tone"),
    [
        ({}, "Score 100%", "good"),
        ({"router": make.OFFLINE}, "Score 100%", "doubtful"),
        ({"stopped": make.STOP}, "Score 100%", "doubtful"),
        ({"gate": make.gate("passed", "skipped")}, "Gate passed", "good"),
        ({"gate": make.gate("passed", "failed")}, "Gate failed", "bad"),
        ({"gate": make.gate("error")}, "Gate failed", "bad"),
        ({"gate": make.gate("passed"), "stopped": make.STOP}, "Gate undecided", "doubtful"),
    ],
)
def test_the_gate_leads_and_only_a_whole_real_measurement_looks_good(fields, label, tone):
    headline = outline(make.evaluated(make.perfect_rows(), **fields)).headline
    assert (headline.label, headline.tone) == (label, tone)


def test_a_stop_is_not_repeated_for_every_check():
    assert "--fail-under" not in said(make.audited(gate=make.gate("error", "error"), stopped=make.STOP))


def test_a_large_gate_lists_only_what_went_wrong():
    text = said(make.audited(gate=make.gate(*["passed"] * 20, "failed")))
    assert "Gate failed: 1 check failed, 20 checks passed." in text
    assert text.count("--fail-under") == 1


@pytest.mark.parametrize("rendering", [terminal, markdown, html, spreadsheet])
def test_a_run_with_no_samples_shows_no_figures(rendering):
    nothing = make.unsampled_rows()
    for result in (
        make.unchanged(nothing, exit_reason="max_cost", stopped=make.STOP),
        make.optimized(nothing, nothing, verdict="unconfirmed", confirmation=None),
        make.evaluated(nothing),
        make.audited([make.skill("commit-writer", nothing)]),
        make.audited([], next_command=None),
    ):
        text = rendering.render(result).split("</style>")[-1]
        assert "None" not in text
        assert " 0%" not in text
