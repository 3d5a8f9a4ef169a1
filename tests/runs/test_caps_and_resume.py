import json
import random
import shlex
import signal
import time
from pathlib import Path

import psutil
import pytest

import trigtune
from tests.loopback import answer, hang, skill, status, stopped, tool, usage_limit
from tests.runs.scene import (
    GOOD,
    GREEDY,
    UNWANTED,
    WANTED,
    WEAK,
    by_verb,
    only_run,
    result_of,
    sometimes,
    start,
    wait_until,
    write_skill,
)
from tests.runs.scene import trigtune as run
from trigtune.backends.prices import price_of
from trigtune.backends.protocol import PROBE_MAX_TOKENS, Tokens


@pytest.mark.parametrize("concurrency", [1, 7, 200])
@pytest.mark.parametrize("cap", [1, 30, 70])
def test_the_probe_cap_holds_with_failures_at_any_concurrency(peeler, server, quick_retries, cap, concurrency):
    server.fault = lambda request: sometimes(0.2, status(500), len(server.probes))(request) if cap > 1 else None
    result = trigtune.optimize(peeler, max_probes=cap, concurrency=concurrency)
    assert result.stopped.reason == result.exit_reason == "max_probes"
    assert result.usage.probes == len(server.probes) == cap


@pytest.mark.parametrize("concurrency", [1, 200])
def test_the_cost_cap_holds_when_every_reply_is_as_long_as_it_can_be(peeler, server, concurrency):
    server.route = lambda request: answer("x" * (4 * PROBE_MAX_TOKENS - 100)) + stopped("max_tokens")
    result = trigtune.evaluate(peeler, max_cost=0.5, concurrency=concurrency)
    price = price_of(result.router.model)
    billed = sum(price(Tokens(input=request.size // 4, output=PROBE_MAX_TOKENS)) for request in server.requests)
    assert result.stopped.reason == "max_cost"
    assert 0.4 < billed <= 0.5
    assert result.usage.cost_usd == pytest.approx(billed, rel=0.02)
    assert result.usage.probes == len(server.probes) == sum(row.runs for row in result.results)


def test_a_dry_run_sends_and_writes_nothing(peeler, server):
    estimate = result_of("optimize", peeler, "--dry-run")
    assert (estimate["usage"]["probes"], estimate["max_probes"], estimate["max_cost"]) == (100, 400, 5)
    assert 0 < estimate["usage"]["cost_usd"] < 5
    assert trigtune.estimate("optimize", write_skill("other", wanted=None)).usage.probes >= 100
    assert not server.requests
    assert [path.name for path in Path().iterdir()] == ["skills"]


@pytest.mark.parametrize(
    ("options", "advice"),
    [({"runs_per_query": 30}, "--max-probes"), ({"runs_per_query": 20, "model": ["fable", "opus"]}, "--max-cost")],
)
def test_a_run_past_a_default_cap_does_not_start(peeler, server, options, advice):
    with pytest.raises(trigtune.InputError, match=f"pass {advice}"):
        trigtune.evaluate(peeler, **options)
    assert not server.requests


def test_the_printed_command_finishes_a_capped_run_and_repeats_nothing(peeler, server, monkeypatch):
    whole = trigtune.optimize(peeler, keep="fruit", out="other")
    server.probes.clear(), server.rewrites.clear()
    capped = run("optimize", peeler, "--max-probes", 50, "--keep", "fruit", status=3)
    [command] = [shlex.split(line) for line in capped.stdout.splitlines() if "--resume" in line]
    with (only_run() / "journal.jsonl").open("ab") as journal:
        journal.write(b'{"type": "probe", "ke')
    resumed = result_of(*command[1:])
    assert (resumed["verdict"], resumed["run_dir"]) == ("improved", str(only_run()))
    assert resumed["usage"]["probes"] == len(server.probes) == whole.usage.probes
    assert len(server.rewrites) == 1
    assert all(json.loads(line) for line in (only_run() / "journal.jsonl").read_bytes().splitlines())


def test_killed_at_random_points_it_repeats_only_what_was_in_flight(peeler, server):
    needed = trigtune.optimize(peeler, out="other").usage.probes
    server.probes.clear()
    server.probe_latency, resume = 0.02, []
    points = sorted(random.Random(3).sample(range(5, needed - 15), 4))
    for point in points:
        process = start("optimize", peeler, "--concurrency", 4, *resume)
        sent = len(server.probes)
        wait_until(lambda point=point, sent=sent: len(server.probes) >= max(point, sent + 1))
        process.kill()
        process.communicate()
        resume = ["--resume", only_run()]
    assert result_of("optimize", peeler, *resume)["best_description"] == GOOD
    assert needed <= len(server.probes) <= needed + 4 * len(points)


@pytest.mark.parametrize("change", ["skill", "queries", "rivals", "model", "split"])
def test_resume_refuses_a_run_whose_input_has_changed(peeler, server, change):
    folder = trigtune.optimize(peeler, max_probes=5).run_dir
    if change == "skill":
        write_skill(description=GOOD)
    elif change == "queries":
        write_skill(wanted=WANTED[1:])
    elif change == "rivals":
        write_skill("slicer", "Slices.", wanted=None)
    options = {"model": {"model": "haiku"}, "split": {"seed": 1}}.get(change, {})
    with pytest.raises(trigtune.InputError, match=f"change to its {change}"):
        trigtune.optimize(peeler, resume=folder, **options)
    assert len(server.probes) == 5


def test_two_processes_never_share_a_run(peeler, server):
    server.fault = lambda request: hang()
    with start("optimize", peeler) as first:
        wait_until(lambda: server.probes)
        second = run("optimize", peeler, "--resume", only_run(), status=2)
        first.kill()
    assert "Another process" in second.stderr
    assert (only_run() / "journal.jsonl").exists()


def test_a_usage_limit_stops_the_run_with_the_reset_time_and_keeps_the_work(peeler, server, claude, subscription):
    server.fault = lambda request: usage_limit(int(time.time()) + 7200) if len(server.probes) > 3 else None
    folder = write_skill(description=GOOD, wanted=WANTED[:5], unwanted=[])
    limited = result_of("eval", folder, "--concurrency", 1, "--runs-per-query", 1, status=3)
    assert "resets at" in limited["stopped"]["message"]
    assert [row["runs"] for row in limited["results"]] == [1, 1, 1, 0, 0]
    server.fault = lambda request: None
    assert trigtune.evaluate(folder, resume=limited["run_dir"]).summary.passed == 5
    assert len(server.probes) == 6


@pytest.mark.parametrize("ending", ["done", "error", "timeout", signal.SIGINT, signal.SIGTERM], ids=str)
def test_however_a_run_ends_nothing_is_left_behind(server, claude, isolated, ending):
    folder = write_skill(description=GOOD, wanted=WANTED[:3], unwanted=[])
    settings = isolated / "home" / ".claude" / "settings.json"
    settings.parent.mkdir()
    settings.write_text('{"model": "sonnet"}')
    project = {path: path.read_bytes() for path in [settings, *Path().rglob("*.*")]}
    fault = {"done": None, "error": status(401)}.get(ending, hang())
    server.route, server.fault = by_verb, lambda request: fault if len(server.probes) > 1 else None
    timeout = 4 if ending == "timeout" else 120
    process = start("eval", folder, "--runs-per-query", 1, "--timeout", timeout, "--out", isolated / "out")
    if isinstance(ending, signal.Signals):
        wait_until(lambda: len(server.probes) == 3)
        process.send_signal(ending)
    _, errors = process.communicate(timeout=120)

    assert process.returncode == {"done": 0, "error": 3, "timeout": 3}.get(ending, 130), errors
    assert "Traceback" not in errors
    assert ending in ("done", "timeout") or "--resume" in errors
    assert not [one for one in psutil.process_iter(["cwd"]) if str(isolated / "tmp") in (one.info["cwd"] or "")]
    assert not list((isolated / "tmp").iterdir())
    assert {path: path.read_bytes() for path in [settings, *Path().rglob("*.*")]} == project


def test_requests_cut_off_by_a_kill_still_count_against_the_cost_cap(peeler, server):
    server.route = lambda request: answer("x" * (4 * PROBE_MAX_TOKENS - 100)) + stopped("max_tokens")
    server.fault = lambda request: hang()
    with start("eval", peeler, "--max-cost", 1, "--concurrency", 10) as process:
        wait_until(lambda: len(server.probes) == 10)
        process.kill()
    server.fault = lambda request: None
    result = trigtune.evaluate(peeler, resume=only_run())
    price = price_of(result.router.model)
    assert 0.8 < sum(price(Tokens(input=r.size // 4, output=PROBE_MAX_TOKENS)) for r in server.requests) <= 1
    assert "held for requests that were cut off" in result.stopped.message


@pytest.mark.parametrize("batch", [False, True])
def test_a_tight_cost_cap_finishes_the_probes_that_it_starts_and_reports_what_it_spent(peeler, server, batch):
    server.route = lambda request: (
        skill("peeler") if request.turn == 2 else answer("x" * 2000) + tool("Glob", pattern="*")
    )
    result = trigtune.evaluate(peeler, max_cost=0.15, batch=batch)
    assert sum(row.runs for row in result.results) >= len(server.probes) / 2
    assert result.usage.probes == len(server.probes)
    assert result.usage.input_tokens == sum(request.size // 4 for request in server.requests)


def test_queries_that_always_fail_do_not_block_a_resume(peeler, server, quick_retries):
    server.fault = lambda request: status(500) if request.query in UNWANTED[:6] else None
    folder = trigtune.optimize(peeler, max_probes=120).run_dir
    assert trigtune.optimize(peeler, resume=folder, max_probes=1000).best_description == GOOD


def test_a_stopped_run_never_offers_a_candidate_that_the_guards_have_not_cleared(peeler, server):
    write_skill("shiner", "Use it to polish.", wanted=["polish my shoes"], unwanted=[], body="Rub.")
    folder = write_skill(unwanted=[text.replace("polish", "melt") for text in UNWANTED])
    server.rewrite = lambda request: [GREEDY]
    whole = trigtune.optimize(folder)
    assert trigtune.optimize(folder, max_probes=whole.usage.probes - 1).best_description == WEAK
