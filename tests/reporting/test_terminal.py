import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st
from wcwidth import wcswidth

from tests.reporting import factories as make
from trigtune.reporting import terminal
from trigtune.reporting.figures import Figure, money, percent
from trigtune.reporting.results import HeldOut, ListingUse, Theft, Usage
from trigtune.text import one_line


def said(result):
    return one_line(terminal.render(result))


def test_optimize():
    assert terminal.render(make.optimized()).split("\n") == [
        "                 precision      recall         false triggers  score",
        "original  train  100% (21-100)   50% (9-91)    0% (0-79)        75% (24-97)",
        "          test   100% (6-100)    12% (1-74)    0% (0-79)        56% (14-91)",
        "best      train  100% (34-100)  100% (34-100)  0% (0-79)       100% (41-100)",
        "          test   100% (25-100)   62% (14-94)   0% (0-79)        81% (28-98)",
        "Brackets hold 95% intervals.",
        "",
        "Improved: fresh samples on the test queries confirm it (5 better, 0 worse).",
        "The test score chose the winner, so it is optimistic.",
        "",
        'Still missed: "squash these and word it properly" (went to git-history 3 of 4',
        "  times)",
        "",
        f'description: "{make.BEST}"',
        "",
        "Paste that line into SKILL.md, or run: trigtune apply reports/r",
        "",
        "Cost: 96 probes, 38 s, $0.42 (Anthropic API, sonnet).",
        "Report: reports/r/report.html",
    ]


def test_eval():
    rows = [
        make.row("word this commit", triggers=0, other_work=3),
        make.row("name this change", triggers=0, runs=1, taken_by={"git-history": 1}),
        make.row("write a commit message"),
        make.row("undo my commit", False, 3),
        make.row("amend it", triggers=0, runs=0, errors=3),
    ]
    result = make.evaluated(rows, gate=make.gate("failed", message="29% is under 90%."), diagnosis=["Name the task."])
    assert terminal.render(result).split("\n")[4:-3] == [
        "Gate failed: 1 check failed.",
        "  - commit-writer, --fail-under failed: 29% is under 90%.",
        "Score 29%: 1 of 5 queries passed, 1 with no sample.",
        "",
        "Missed:",
        '  - "word this commit" (did other work 3 of 4 times, answered directly 1 of 4',
        "    times)",
        '  - "name this change" (went to git-history)',
        "",
        'Triggers wrongly: "undo my commit" (triggered 3 of 4 times)',
        "",
        'No sample, so left out of the score: "amend it" (3 probes failed)',
        "",
        "Diagnosis: Name the task.",
    ]


def test_audit():
    result = make.audited(
        without_queries=["pdf", "xlsx"],
        left_out={"skills/broken": "its frontmatter never ends."},
        listing=ListingUse(skills=4, characters=9000, budget=8000, over_budget=["xlsx"]),
    )
    assert terminal.render(result).split("\n")[:-3] == [
        "skill          precision      recall         score  failing",
        "commit-writer  100% (46-100)   81% (35-97)    91%   1 of 6",
        "git-history    100% (51-100)  100% (51-100)  100%   0 of 6",
        "Worst first. Brackets hold 95% intervals.",
        "",
        "2 skills audited: 1 with failing queries, 1 losing queries to a rival.",
        "",
        'Who takes from whom: git-history takes 1 query from commit-writer: "squash these',
        '  and word it properly"',
        "",
        "Skills with no queries: pdf, xlsx",
        "",
        "Left out: skills/broken: its frontmatter never ends.",
        "",
        "Listing: 9,000 characters for 4 skills, of a budget of 8,000.",
        "",
        "Over the budget, so the model sees only the name: xlsx",
        "",
        "Next: trigtune optimize skills/commit-writer",
    ]


def test_estimate():
    assert terminal.render(make.estimate()).split("\n") == [
        "Probes   about 100 and 2 rewrites (Anthropic API, sonnet)",
        "Tokens   about 120,000 in and 4,000 out",
        "Cost     about $0.42, paid by your key",
        "Caps     400 probes and $5.00",
        "",
        "This was a dry run: nothing was sent.",
    ]


def test_no_price_is_made_up_for_a_subscription():
    fields = {"router": make.router(payer="your subscription"), "usage": Usage(probes=9, cost_usd=None)}
    for result in (make.estimate(max_cost=None, **fields), make.evaluated(**fields)):
        assert "paid by your subscription" in said(result)
        assert "$" not in said(result)


@pytest.mark.parametrize(
    ("verdict", "options"), [("improved", []), ("unconfirmed", ["--force"]), ("draft", ["--force"])]
)
def test_the_apply_command_survives_a_shell(verdict, options):
    folder = "my  reports/it's $HOME/" + "long " * 20
    lines = terminal.render(make.optimized(verdict=verdict, run_dir=folder)).split("\n")
    lead = "To use it anyway, paste" if options else "Paste"
    command = lines[lines.index(f"{lead} that line into SKILL.md, or run:") + 1]
    assert shlex.split(command) == ["trigtune", "apply", folder, *options]


@pytest.mark.parametrize("factory", [make.optimized, make.evaluated, make.audited, make.estimate])
def test_only_an_offline_result_calls_itself_a_preview(factory):
    text = said(factory(router=make.OFFLINE))
    assert all(words in text for words in ("preview", "not a model", "ANTHROPIC_API_KEY", "trigtune doctor"))
    assert "preview" not in said(factory())


@pytest.mark.parametrize("factory", [make.optimized, make.evaluated, make.audited])
def test_a_stopped_run_says_how_to_go_on(factory):
    text = said(factory(stopped=make.STOP))
    assert make.STOP.message in text
    assert make.STOP.resume_command in text


def test_thieves_and_the_authors_candidates_are_accounted_for():
    theft = Theft(owner="git-history", taken_by="commit-writer", query="show last week", rate=1)
    others = [
        make.candidate("Use for all git.", make.perfect_rows(), status="steals", thefts=[theft]),
        make.candidate("Mine.", make.rows()[:2] + make.unsampled_rows()[2:], source="author"),
    ]
    text = said(make.optimized(others=others))
    assert '"Use for all git." would have taken "show last week" from git-history' in text
    assert '"Mine.": train 100% on 2 of 3 queries, test not measured; dropped' in text


def test_held_out_queries_get_their_own_rows():
    before, after = (make.measurement([make.row("a", triggers=n), make.row("b", triggers=0)]) for n in (0, 4))
    text = said(make.optimized(held_out=HeldOut(queries_path="more.json", original=before, best=after)))
    assert "held-out n/a 0% (0-66) n/a 0% (0-66) best" in text
    assert "held-out 100% (21-100) 50% (9-91) n/a 50% (9-91)" in text
    assert 'Held-out queries that do not pass: "b"' in text


def test_each_model_has_a_column():
    by_model = {"opus": make.trial(make.perfect_rows()), "haiku": make.trial(make.rows())}
    result = make.optimized(
        original=make.trial(make.rows(good=False), by_model={"haiku": make.trial(make.rows(good=False))}),
        best=make.trial(make.rows(), by_model=by_model),
    )
    assert terminal.render(result).split("\n\n")[1].split("\n") == [
        "score            haiku          opus",
        "original  train   75% (24-97)    n/a",
        "          test    56% (14-91)    n/a",
        "best      train  100% (41-100)  100% (41-100)",
        "          test    81% (28-98)   100% (41-100)",
    ]


def test_many_models_and_long_names_fit():
    models = {f"us.anthropic.claude-sonnet-{n}-20270101-v1:0": make.measurement(make.rows()) for n in range(7)}
    result = make.audited([make.skill("議事録" * 21, by_model=models), make.skill("x" * 64, by_model=models)])
    text = terminal.render(result)
    assert max(map(wcswidth, text.split("\n"))) <= 80
    assert text.count("91% (48-99)") == 14


def test_long_lists_are_cut_but_every_skill_is_shown():
    text = terminal.render(make.library(100))
    assert all(f"\nskill-for-topic-{number} " in text for number in range(100))
    assert "and 85 more in report.html" in text


@given(st.text(st.characters() | st.sampled_from("議事録 \n\x1b"), max_size=30), st.integers(1, 6))
def test_any_text_fits_and_cannot_drive_the_terminal(text, times):
    for result in make.saturated(f"x{text * times}"):
        pasteable = {"run_dir": "r", "stopped": make.STOP, "description_line": "d", "next_command": "n"}
        assert max(map(wcswidth, terminal.render(result.model_copy(update=pasteable)).split("\n"))) <= 80
        assert not set(terminal.render(result)) & {*map(chr, range(32)), "\x7f", "\x9b", "\u202e"} - {"\n", "\t"}


def test_hostile_text_appears_as_written():
    for result in make.saturated(f"{make.HOSTILE} \x1b[2J"):
        assert f'"{make.HOSTILE} \\x1b[2J"' in said(result)


def test_rounding_never_hides_a_miss():
    assert [percent(value) for value in (0, 0.001, 0.999, 1, None)] == ["0%", "1%", "99%", "100%", "n/a"]
    assert str(Figure(1, (0.998, 1))) == "100% (99-100)"
    assert [money(dollars) for dollars in (0, 0.001, 1234.5)] == ["$0.00", "under $0.01", "$1,234.50"]
