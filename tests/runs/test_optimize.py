import shutil
from collections import Counter
from pathlib import Path

import pytest

import trigtune
from tests.loopback import answer, skill, status
from tests.runs.scene import GOOD, GREEDY, UNWANTED, WANTED, WEAK, by_verb, write_queries, write_skill
from tests.runs.scene import trigtune as run
from trigtune.queries.find import QueryFinder
from trigtune.queries.split import split_queries
from trigtune.skills.find import find_skill


def test_it_finds_and_confirms_the_better_description(peeler):
    before = (peeler / "SKILL.md").read_bytes()
    result = trigtune.optimize(peeler)
    assert (result.best_description, result.verdict, result.exit_reason) == (GOOD, "improved", "all_passed")
    assert (result.original.test.score, result.best.test.score) == (0.5, 1)
    assert Counter((row.split, row.should_trigger) for row in result.best.results) == {
        ("train", True): 6,
        ("train", False): 6,
        ("test", True): 4,
        ("test", False): 4,
    }
    assert min(row.runs for trial in (result.original, result.best) for row in trial.results) >= 2
    assert (peeler / "SKILL.md").read_bytes() == before


def test_the_whole_loop_runs_on_a_subscription_and_says_so_first(peeler, server, claude, subscription):
    folder = write_skill(wanted=WANTED[:4], unwanted=UNWANTED[:3])
    done = run("optimize", folder, "--apply")
    assert "Claude Code" in done.stderr.splitlines()[0]
    assert "paid by your subscription" in done.stderr.splitlines()[0]
    assert "--max-probes is the only cap" in done.stderr
    assert f'\ndescription: "{GOOD}"\n' in done.stdout
    assert GOOD in (folder / "SKILL.md").read_text()
    assert server.rewrites
    assert not any("x-api-key" in request.headers for request in server.requests)


def test_nothing_of_the_test_side_reaches_the_rewriter(peeler, server):
    held_out = write_queries(Path("later.json"), ["peel the mango"], ["polish the nickel"])
    write_skill(body="Examples:\n" + "\n".join(f"- {text.capitalize()}." for text in [*WANTED, "peel the mango"]))
    server.rewrite = lambda request: [f"Helps with cooking, take {len(server.rewrites)}."]
    server.route = lambda request: by_verb(request) if "peeler" in request.query else answer()

    def prompts_when(tested_fire):
        ordinary = server.route
        server.rewrites.clear()
        server.route = lambda r: skill("peeler") if r.query in tested_fire and not r.turn else ordinary(r)
        result = trigtune.optimize(peeler, held_out=held_out)
        server.route = ordinary
        return result, [request.prompt for request in server.rewrites]

    first, prompts = prompts_when([WANTED[0]])
    sides = {side: [row.query for row in first.original.results if row.split == side] for side in ("train", "test")}
    assert prompts
    for prompt in prompts:
        assert not [text for text in [*sides["test"], "mango", "nickel"] if text in prompt.lower()]
        assert all(text in prompt for text in sides["train"])
    # Other test scores, and yet the same prompts to the letter.
    second, same = prompts_when([WANTED[0], *(text for text in sides["test"] if text in WANTED)])
    assert second.original.test.score != first.original.test.score
    assert same == prompts


def test_the_rewriter_is_shown_how_each_query_missed_and_the_authors_wishes(peeler, server):
    write_skill("grater", "Use it to peel or grate.", wanted=None, body="Grate.")
    trigtune.optimize(peeler, guidance="Mention knives.", keep=["fruit"])
    prompt = server.rewrites[0].prompt
    for expected in ('went to another skill, "grater"', "Use it to peel or grate.", "Mention knives.", '"fruit"'):
        assert expected in prompt


@pytest.mark.parametrize(
    "reply", ["Done, see above.", ["Done, see above.", "", WEAK, "Use it to peel " * 80, "Use it to peel things."]]
)
def test_a_bad_answer_never_becomes_a_candidate(peeler, server, reply):
    server.rewrite = lambda request: reply
    result = trigtune.optimize(peeler, keep="fruit")
    assert [candidate.description for candidate in result.candidates] == [WEAK]
    assert (result.verdict, result.exit_reason) == ("unchanged", "no_candidates")
    assert "Turned away" in result.notices[-1]


def test_a_description_that_works_is_left_alone_without_a_rewrite(peeler, server):
    result = trigtune.optimize(write_skill(description=GOOD))
    assert (result.verdict, result.best_description, result.usage.probes) == ("unchanged", GOOD, 40)
    assert not server.rewrites


def test_when_no_wording_fires_it_says_so_and_stops_spending(peeler, server):
    server.rewrite = lambda request: [f"Helps with dish {number}." for number in range(6)]
    result = trigtune.optimize(peeler)
    assert (result.exit_reason, result.verdict, len(server.rewrites)) == ("wording_not_the_cause", "unchanged", 1)
    assert "Wording is not the cause" in result.diagnosis[0]
    assert "answered directly" in result.diagnosis[0]


def test_a_gain_on_train_alone_is_unconfirmed(peeler, server):
    def memorising(request):
        return by_verb(request) if "peeler" in request.query or request.query in seen() else answer()

    def seen():
        return "".join(request.prompt for request in server.rewrites)

    server.route = memorising
    result = trigtune.optimize(peeler)
    assert (result.best_description, result.verdict, result.confirmation) == (GOOD, "unconfirmed", None)


def test_a_greedy_candidate_that_steals_is_not_applied(peeler, server):
    write_skill("shiner", "Use it to polish.", wanted=["polish my shoes", "polish a mirror"], unwanted=[], body="Rub.")
    folder = write_skill(unwanted=[text.replace("polish", "melt") for text in UNWANTED])
    server.rewrite = lambda request: [GREEDY]
    result = trigtune.optimize(folder)
    thief = result.candidates[1]
    assert thief.test.score > result.original.test.score
    assert (thief.status, result.verdict, result.best_description) == ("steals", "unchanged", WEAK)
    assert {(theft.owner, theft.query) for theft in thief.thefts} >= {("shiner", "polish my shoes")}
    assert not trigtune.apply(result.run_dir, force=True).changed


def test_the_pick_is_made_on_the_worst_model(peeler, server):
    opus_only = "To peel fruit."

    def route(request):
        lost_on_haiku = "haiku" in request.model and request.listing["peeler"] == opus_only
        return answer() if lost_on_haiku else by_verb(request)

    server.route, server.rewrite = route, lambda request: [opus_only, GOOD]
    assert trigtune.optimize(peeler, model="opus").best_description == opus_only
    assert trigtune.optimize(peeler, model=["opus", "haiku"]).best_description == GOOD


def test_own_candidates_race_without_any_rewrite(peeler, server):
    result = trigtune.optimize(peeler, candidate=[GREEDY, GOOD], max_iterations=1)
    assert [(one.source, one.status) for one in result.candidates[1:]] == [("author", "dropped"), ("author", "best")]
    assert not server.rewrites


def test_shorten_picks_the_shortest_that_is_no_worse(peeler, server):
    server.rewrite = lambda request: [GOOD, "Cooks.", "To peel fruit."]
    result = trigtune.optimize(write_skill(description=f"{GOOD} It is very good at that."), shorten=True)
    assert (result.best_description, result.best.test.score) == ("To peel fruit.", 1)


def test_the_fixed_design_samples_everything_alike(peeler):
    result = trigtune.optimize(peeler, runs_per_query=3)
    assert {row.runs for candidate in result.candidates for row in candidate.results} == {3}
    assert (len(result.candidates), result.best_description) == (4, GOOD)


def test_held_out_queries_are_scored_last_for_the_original_and_the_winner(peeler, server):
    later = ["peel a mango", "polish a coin"]
    result = trigtune.optimize(peeler, held_out=write_queries(Path("later.json"), later[:1], later[1:]))
    assert (result.held_out.original.summary.score, result.held_out.best.summary.score) == (0.5, 1)
    assert [request.query in later for request in server.probes][-9:] == [False] + [True] * 8
    with pytest.raises(trigtune.InputError, match="row 1 is also in"):
        trigtune.optimize(peeler, held_out=write_queries(Path("leaky.json"), WANTED[:1], []))


def test_a_candidate_stands_where_the_original_did(peeler, server):
    for name in ("baker", "washer"):
        write_skill(name, f"A {name}.", wanted=None, body=name)
    trigtune.optimize(peeler)
    assert {tuple(request.listing) for request in server.probes} == {("baker", "peeler", "washer")}


def test_a_failing_rewriter_stops_the_run_and_keeps_the_baseline(peeler, server, quick_retries):
    server.fault = lambda request: status(500) if request.is_rewrite else None
    result = trigtune.optimize(peeler)
    assert (result.stopped.reason, result.original.test.score) == ("rewriter_failed", 0.5)


def test_offline_it_is_a_draft_and_says_how_to_measure():
    shutil.copytree(Path(__file__).parents[2] / "queries", "queries")
    done = run("optimize", "commit-message-writer", "--apply", "--out", "elsewhere")
    assert "preview" in done.stdout
    assert "ANTHROPIC_API_KEY" in done.stdout
    assert "not applied" in done.stderr
    assert trigtune.load_result(next(Path("elsewhere").glob("*/*"))).verdict == "draft"


def sides_of(folder):
    queries = split_queries(QueryFinder().find(find_skill(folder)).queries, 0.4, 42)
    return ([q.text for q in queries if q.should_trigger and q.split == side] for side in ("train", "test"))


def firing_on(table):
    """A model that fires on the listed queries, by description and model."""

    def route(request):
        fires = request.query in table(request.listing["peeler"], request.model) or "peeler" in request.query
        return skill("peeler") if fires else answer()

    return route


@pytest.mark.parametrize("models", [["opus", "haiku"], ["haiku", "opus"]])
def test_a_gain_on_one_model_cannot_hide_a_like_loss_on_another(peeler, server, models):
    train, _ = sides_of(peeler)
    opus, haiku = {WEAK: [], GOOD: WANTED}, {WEAK: WANTED, GOOD: train}
    server.route = firing_on(lambda text, model: (opus if "opus" in model else haiku).get(text, []))
    assert trigtune.optimize(peeler, model=models).verdict == "unconfirmed"


def test_a_winner_that_gains_three_queries_and_loses_one_is_confirmed(peeler, server):
    train, test = sides_of(peeler)
    server.route = firing_on(lambda text, model: {WEAK: test[:1], GOOD: train + test[1:]}.get(text, []))
    result = trigtune.optimize(peeler)
    assert (result.verdict, result.confirmation.better) == ("improved", 3 * result.confirmation.worse)
    assert not any("Wording" in finding for finding in result.diagnosis)


def test_errors_on_its_weak_queries_do_not_make_a_candidate_win(peeler, server, quick_retries):
    train, test = sides_of(peeler)
    server.route = firing_on(lambda text, model: {GOOD: train + test[1:], GREEDY: train + test[:1]}.get(text, []))
    server.fault = lambda r: status(500) if r.listing.get("peeler") == GREEDY and r.query in test[1:] else None
    assert trigtune.optimize(peeler, concurrency=100).best_description == GOOD


def test_a_test_query_in_when_to_use_is_kept_from_the_rewriter(peeler, server):
    _, test = sides_of(peeler)
    trigtune.optimize(write_skill(description=f"{WEAK}\nwhen_to_use: As in '{test[0]}'."))
    assert "As in '[an example]'" in server.rewrites[0].prompt


def test_queries_that_the_description_or_the_guidance_quotes_go_to_train(peeler, server):
    _, test = sides_of(peeler)
    write_skill(description=f"{WEAK} Say '{test[0].upper()}'.")
    result = trigtune.optimize(peeler, guidance=f"It must fire for: {test[1]}")
    tested = [row.query for row in result.original.results if row.split == "test"]
    assert len(tested) == 8
    assert [text for text in tested if text in server.rewrites[0].prompt.lower()] == []


def test_a_held_out_query_that_the_guidance_quotes_is_named(peeler):
    held_out = write_queries(Path("later.json"), ["peel the mango"], ["polish the nickel"])
    result = trigtune.optimize(peeler, held_out=held_out, guidance="Think of: peel the mango")
    assert any('unseen: "peel the mango"' in notice for notice in result.notices)
