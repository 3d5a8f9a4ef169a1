import json
import random
from pathlib import Path

import pytest

import trigtune
from tests.loopback import answer, drop, hang, skill, status, tool
from tests.runs.scene import GOOD, UNWANTED, WANTED, by_verb, result_of, sometimes, write_skill
from tests.runs.scene import trigtune as run


def rates(result):
    return {row.query: row.trigger_rate for row in result.results}


def test_rates_of_zero_and_one_are_exact(peeler, server):
    fires = {*WANTED[:7], UNWANTED[0]}
    server.route = lambda request: skill("peeler") if request.query in fires else answer()
    result = result_of("eval", peeler)
    assert {row["query"] for row in result["results"] if row["trigger_rate"] == 1} == fires
    assert {(row["runs"], row["errors"]) for row in result["results"]} == {(3, 0)}
    summary = result["summary"]
    assert [summary[key] for key in ("total", "passed", "failed", "precision")] == [20, 16, 4, 7 / 8]
    assert (summary["recall"], summary["score"]) == pytest.approx((0.7, 0.8))
    assert result["usage"]["probes"] == len(server.probes) == 60
    assert result["usage"]["input_tokens"] == sum(request.size // 4 for request in server.requests)
    assert json.loads(Path(result["run_dir"], "result.json").read_bytes()) == result
    assert {"report.md", "report.html", "journal.jsonl"} <= {path.name for path in Path(result["run_dir"]).iterdir()}


@pytest.mark.parametrize(("firing", "recall"), [(WANTED, 1.0), (WANTED[::2], 0.5)])
def test_ten_probes_at_once_report_the_true_recall(router, server, firing, recall):
    server.route = lambda request: skill("peeler") if request.query in firing else answer()
    server.probe_latency = 0.3
    result = trigtune.evaluate(write_skill(unwanted=[]), router=router, concurrency=10, runs_per_query=2)
    assert (result.router.kind, result.summary.recall, result.summary.score) == (router, recall, recall)
    assert 1 < server.peak_in_flight <= 10


def test_each_way_of_missing_is_told_apart(router, server):
    script = {
        WANTED[0]: [tool("Bash", command="git status"), skill("peeler")],
        WANTED[1]: [skill("slicer"), skill("peeler")],
        WANTED[2]: [skill("slicer"), answer()],
        WANTED[3]: [answer("Use a knife.")],
        WANTED[4]: [tool("Bash", command="ls"), answer()],
    }
    server.route = lambda request: script[request.query][request.turn]
    write_skill("slicer", "Slices.", wanted=None)
    rows = trigtune.evaluate(write_skill(wanted=WANTED[:5], unwanted=[]), router=router, runs_per_query=1).results
    assert [(row.triggers, row.taken_by, row.answered, row.other_work) for row in rows] == [
        (1, {}, 0, 0),
        (1, {}, 0, 0),
        (0, {"slicer": 1}, 0, 0),
        (0, {}, 1, 0),
        (0, {}, 0, 1),
    ]
    assert (rows[1].also_called, rows[3].reply) == ({"slicer": 1}, "Use a knife.")


@pytest.mark.parametrize("fault", [status(500), status(529), status(429), drop()], ids=str)
def test_failing_requests_do_not_move_the_rates(peeler, server, quick_retries, fault):
    server.fault = sometimes(0.3, fault)
    result = trigtune.evaluate(peeler, description=GOOD)
    assert rates(result) == dict.fromkeys(WANTED, 1) | dict.fromkeys(UNWANTED, 0)
    assert result.usage.failed_probes > 5


def test_a_failure_in_a_later_turn_does_not_start_the_probe_again(router, server, quick_retries):
    """If it did, probes that take many turns would be redrawn more often than quick ones, and rates would shift."""
    failed = []
    server.route = lambda request: skill("peeler") if request.turn else tool("Bash", command="ls")
    server.fault = lambda request: status(529) if request.turn and not failed and not failed.append(1) else None
    result = trigtune.evaluate(write_skill(wanted=WANTED[:1], unwanted=[]), router=router, runs_per_query=1)
    assert (result.summary.recall, len(failed), len(server.probes)) == (1, 1, 1)


def test_a_probe_that_times_out_is_retried_and_never_a_miss(peeler, server):
    server.fault = lambda request: hang() if request.query == WANTED[0] else None
    result = trigtune.evaluate(peeler, description=GOOD, timeout=1.5, runs_per_query=1)
    row = result.results[0]
    assert (row.runs, row.errors, row.trigger_rate, row.passed) == (0, 1, None, None)
    assert (result.summary.recall, result.summary.unmeasured, result.summary.failed) == (1, 1, 0)
    assert sum(request.query == WANTED[0] for request in server.probes) == 3


@pytest.mark.parametrize("fault", [status(500), status(529)], ids=str)
def test_a_router_that_always_fails_gives_no_score(peeler, server, quick_retries, fault):
    server.fault = lambda request: fault
    with pytest.raises(trigtune.RouterError, match=r"keeps failing \(5"):
        trigtune.evaluate(peeler)
    assert not list(Path("reports").iterdir())


def test_a_router_that_dies_midway_gives_no_score_but_keeps_the_work(peeler, server, quick_retries):
    server.fault = lambda request: status(500) if len(server.probes) > 20 else None
    with pytest.raises(trigtune.RouterError):
        trigtune.evaluate(peeler, description=GOOD, concurrency=4)
    assert [path.name for path in Path("reports").glob("*/*/*.*l")] == ["journal.jsonl"]


def test_a_model_that_ignores_the_control_probes_is_a_broken_measurement(router, server):
    server.route = lambda request: answer("I have no tools.")
    folder = write_skill(wanted=WANTED[:2], unwanted=[])
    failed = run("eval", folder, "--router", router, "--runs-per-query", 1, status=3)
    assert "measurement is broken" in failed.stderr
    assert "I have no tools." in failed.stderr
    assert not failed.stdout


def test_a_skill_that_is_never_chosen_scores_and_says_what_the_model_did(peeler):
    result = trigtune.evaluate(peeler)
    assert (result.summary.recall, result.summary.precision, result.usage.probes) == (0, None, 61)
    assert "answered directly 30 times" in result.diagnosis[0]


def test_a_query_about_files_is_told_of_workspace_and_fires_with_one(router, server, tmp_path):
    (tmp_path / "main.py").write_text("print('marker')")

    def route(request):
        if request.turn == 0 and "peeler" not in request.query:
            return tool("Read", file_path="main.py")
        return skill("peeler") if "marker" in str(request.tool_results) or not request.turn else answer("Which code?")

    server.route = route
    folder = write_skill(wanted=["explain this code"], unwanted=[])
    assert "--workspace" in trigtune.evaluate(folder, router=router, runs_per_query=1).diagnosis[-1]
    supplied = trigtune.evaluate(folder, router=router, runs_per_query=1, workspace=tmp_path)
    assert (supplied.summary.recall, supplied.diagnosis) == (1, [])


def test_a_slash_command_is_set_aside(server):
    server.route = by_verb
    result = trigtune.evaluate(write_skill(description=GOOD, wanted=["/peeler 67", *WANTED]))
    assert "/peeler 67" not in {request.query for request in server.requests} | rates(result).keys()
    assert "slash command" in result.notices[0]


def test_several_models_each_get_figures_and_the_worst_leads(peeler, server):
    server.route = lambda request: answer() if "haiku" in request.model and "fig" in request.query else by_verb(request)
    result = trigtune.evaluate(peeler, description=GOOD, model=["opus", "haiku"])
    recalls = {model: figures.summary.recall for model, figures in result.by_model.items()}
    assert (recalls, result.summary.recall) == ({"claude-opus-5-6": 1, "claude-haiku-5-5": 0.9}, 0.9)


def test_rivals_past_the_budget_give_way_to_the_nearest(peeler, server):
    words = random.Random(0)
    for number in range(40):
        write_skill(f"filler{number}", " ".join(f"w{words.randrange(10**8)}" for _ in range(90)), wanted=None)
    write_skill("zester", "Use it on the skin of fruit in the kitchen.", wanted=None)
    result = trigtune.evaluate(peeler, description=GOOD, runs_per_query=1)
    assert "would lose their description" in result.notices[0]
    assert "zester" in result.rivals
    assert 20 < len(result.rivals) < 41
    assert server.probes[0].listing["peeler"] == GOOD
