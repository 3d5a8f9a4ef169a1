import shutil
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import pytest

import trigtune
from tests.loopback import answer, hang, skill, status, tool
from tests.runs.scene import GOOD, UNWANTED, WANTED, by_verb, only_run, result_of, start, wait_until, write_skill
from tests.runs.scene import trigtune as run


@pytest.fixture
def library(server):
    server.route = by_verb
    write_skill("peeler", GOOD)
    write_skill("shiner", "Will polish metal.", wanted=UNWANTED, unwanted=WANTED[:5])
    write_skill("sweeper", "Can sweep floors.", wanted=["sweep up", "sweep downstairs"], unwanted=[])
    return Path("skills")


def table(result):
    return [(one.folder, [(row.query, row.triggers, row.runs) for row in one.results]) for one in result.skills]


def test_it_names_the_owner_the_taker_and_the_query(router, server):
    server.route = by_verb
    write_skill("peeler", GOOD, wanted=["peel a pear"], unwanted=[])
    write_skill("grater", "Will grate or peel it.", wanted=["grate cheese"], unwanted=[])
    write_skill("idler", "Rests.", wanted=None)
    result = result_of("audit", "skills", "--router", router, "--runs-per-query", 1)
    assert result["thefts"] == [{"owner": "peeler", "taken_by": "grater", "query": "peel a pear", "rate": 1.0}]
    assert [(one["skill_name"], one["summary"]["recall"]) for one in result["skills"]] == [("peeler", 0), ("grater", 1)]
    assert result["without_queries"] == ["idler"]
    assert result["next_command"] == f"trigtune optimize skills/peeler --router {router}"


def test_one_probe_serves_every_skill_that_has_the_query(library, server):
    result = trigtune.audit(library)
    assert set(Counter(request.query for request in server.probes).values()) == {3}
    assert [one.summary.score for one in result.skills] == [1, 1, 1]


def test_a_broken_skill_is_named_and_the_rest_are_measured_but_a_gate_fails(library):
    (library / "sweeper" / "evals" / "trigger_eval.json").write_text("[{")
    result = trigtune.audit(library, fail_under=0.5)
    assert (len(result.skills), result.gate.passed) == (2, False)
    assert "not valid JSON" in result.left_out[str(library / "sweeper" / "SKILL.md")]


def test_fail_under_sets_the_exit_status(peeler):
    run("eval", peeler, "--fail-under", 0.9, "--description", GOOD)
    assert "50.0%" in run("eval", peeler, "--fail-under", 0.9, status=1).stdout


def test_a_gate_never_passes_on_missing_samples(peeler, server, quick_retries):
    server.fault = lambda request: status(500) if request.query == WANTED[0] else None
    gate = trigtune.evaluate(peeler, description=GOOD, fail_under=0.5).gate
    assert (gate.passed, gate.checks[0].status) == (False, "error")


def test_a_gate_never_passes_on_an_offline_router_that_auto_fell_back_to():
    folder = write_skill(description=GOOD)
    assert "gate does not pass" in run("eval", folder, "--fail-under", 0, status=3).stderr
    assert trigtune.evaluate(folder, fail_under=0, router="offline").gate.passed


def test_the_baseline_gate_resamples_a_real_drop_and_then_fails(library, server):
    baseline = trigtune.audit(library).run_dir
    assert trigtune.audit(library, baseline=baseline).gate.passed
    server.route = lambda request: answer() if request.query in WANTED[:5] else by_verb(request)
    result = result_of("audit", library, "--baseline", baseline, "--junit", "j.xml", "--markdown", "pr.md", status=1)
    assert [check["skill"] for check in result["gate"]["checks"] if check["status"] == "failed"] == ["peeler"]
    assert result["skills"][0]["results"][0]["runs"] > 3
    assert len(ElementTree.parse("j.xml").findall(".//failure")) == 1
    assert "recall 100% to 50%" in Path("pr.md").read_text(encoding="utf-8")


def test_the_baseline_gate_lets_a_run_of_bad_luck_pass(library, server):
    baseline = trigtune.audit(library).run_dir
    unlucky = list(WANTED[:4])

    def route(request):
        missed = request.query in unlucky and not unlucky.remove(request.query)
        return answer() if missed else by_verb(request)

    server.route = route
    result = trigtune.audit(library, baseline=baseline, concurrency=1)
    assert result.gate.passed
    assert result.skills[0].summary.recall < 1


def test_a_skill_that_can_no_longer_be_measured_fails_the_baseline_gate(library):
    baseline = trigtune.audit(library).run_dir
    file = library / "sweeper" / "SKILL.md"
    file.write_text("\n" + file.read_text())
    checks = trigtune.audit(library, baseline=baseline).gate.checks
    assert [check.skill for check in checks if check.status == "failed"] == ["sweeper"]


def test_changed_measures_only_what_a_change_can_reach(library, server):
    baseline = trigtune.audit(library).run_dir
    server.probes.clear()
    assert trigtune.audit(library, baseline=baseline, changed=True).gate.passed
    assert not server.probes

    def measured(**options):
        result = trigtune.audit(library, baseline=baseline, changed=True, **options)
        return {one.folder for one in result.skills if not one.carried_over}

    assert measured(model="haiku") == {"peeler", "shiner", "sweeper"}
    write_skill("broomer", "Handles floors.", wanted=None)
    assert measured() == {"sweeper"}
    write_skill("peeler", GOOD, wanted=WANTED[1:])
    assert measured() == {"sweeper", "peeler"}


def test_a_batch_gives_the_live_table_at_half_the_price(library, server):
    def after_a_look(request):
        return tool("Bash", command="ls") if request.turn == 0 else skill("sweeper")

    server.route = lambda request: after_a_look(request) if "sweep" in request.query else by_verb(request)
    live = trigtune.audit(library)
    faults = [status(500), hang()]
    server.fault = lambda request: faults.pop() if faults else None
    batched = trigtune.audit(library, batch=True)
    assert table(batched) == table(live)
    assert batched.usage.failed_probes == 2
    assert batched.usage.cost_usd == pytest.approx(live.usage.cost_usd / 2, rel=0.1)
    assert len(server.batches) <= 3


def test_a_batch_run_killed_after_submitting_submits_nothing_twice(library, server):
    live = trigtune.audit(library, out="other")
    server.requests.clear()
    server.hold_batches = True
    with start("audit", library, "--batch") as process:
        wait_until(lambda: server.batches)
        process.kill()
    server.hold_batches = False
    resumed = trigtune.audit(library, resume=only_run())
    assert table(resumed) == table(live)
    assert len({request.custom_id for request in server.requests}) == len(server.requests)
    assert resumed.usage.probes == live.usage.probes


def test_gates_do_not_use_batches(library):
    with pytest.raises(trigtune.InputError, match="Leave out --batch"):
        trigtune.audit(library, batch=True, fail_under=0.5)


def test_a_skill_left_out_for_its_name_does_not_slip_through_a_gate(library):
    shutil.copytree(library / "peeler", library / "zoo" / "peeler")
    (library / "zoo" / "peeler" / "SKILL.md").write_text("---\ndescription: Never fires.\n---\nRest.")
    assert not trigtune.audit(library, fail_under=0.9).gate.passed


def test_a_collapse_fails_even_against_a_thin_baseline(library, server):
    baseline = trigtune.evaluate(library / "sweeper", runs_per_query=1).run_dir
    result = trigtune.evaluate(library / "sweeper", runs_per_query=1, baseline=baseline, description="Rests.")
    assert (result.stopped, result.gate.checks[0].status) == (None, "failed")
