import json
import os
import sys
from contextlib import suppress
from pathlib import Path

import pytest

import trigtune
from tests.runs.scene import GOOD, UNWANTED, WANTED, by_verb, start, write_skill
from tests.runs.scene import trigtune as run

DRAFT = Path("queries/peeler/trigger_eval.json")


@pytest.fixture
def bare(server):
    draft = {"should_trigger": [*WANTED, "both", "/peeler", " "], "should_not_trigger": [*UNWANTED, "both"]}
    server.route = by_verb
    server.rewrite = lambda request: draft if "test requests" in request.prompt else [GOOD]
    return write_skill(wanted=None)


def test_a_draft_draws_on_the_body_and_rivals_and_is_marked_unreviewed(bare, server):
    write_skill("slicer", "Slices bread.", wanted=None, body="Slice.")
    run("queries", "draft", bare)
    stored = json.loads(DRAFT.read_bytes())
    assert (stored["labels"], stored["reviewed"]) == ("model-labelled", False)
    assert [row["query"] for row in stored["queries"]] == WANTED + UNWANTED
    assert "Take the skin off." in server.rewrites[0].prompt
    assert "Slices bread." in server.rewrites[0].prompt


def test_a_draft_never_overwrites_silently(bare, server):
    DRAFT.parent.mkdir(parents=True)
    DRAFT.write_text("mine")
    assert "--force" in run("queries", "draft", bare, status=2).stderr
    assert (DRAFT.read_text(), server.requests) == ("mine", [])
    run("queries", "draft", bare, "--force")
    assert WANTED[0] in DRAFT.read_text()


def test_optimize_drafts_what_is_missing_and_reports_it_unreviewed(bare):
    result = trigtune.optimize(bare)
    assert (result.verdict, result.usage.rewrites) == ("improved", 2)
    assert "unreviewed" in Path(result.run_dir, "report.md").read_text(encoding="utf-8")


@pytest.mark.skipif(sys.platform == "win32", reason="Needs a pseudo-terminal.")
def test_on_a_terminal_the_user_reviews_the_draft_and_sees_progress(bare, server, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    server.probe_latency = 0.2
    ours, theirs = os.openpty()
    os.write(ours, b"drop 7\n3-5\n99\n20 -1\n\n")
    with start("optimize", bare, stdin=theirs, stderr=theirs) as process:
        os.close(theirs)
        screen = b""
        # Linux reports the end of a terminal's output as an error.
        with suppress(OSError):
            while chunk := os.read(ours, 65536):
                screen += chunk
        process.stdout.read()
    os.close(ours)
    stored = json.loads(DRAFT.read_bytes())
    assert (stored["reviewed"], len(stored["queries"]), stored["queries"][-1]["should_trigger"]) == (True, 19, True)
    assert sum(row["should_trigger"] for row in stored["queries"]) == 10
    for shown in (b"Should not trigger", b"probes done, $", b"Leader: "):
        assert shown in screen


def test_offline_it_writes_a_template_that_cannot_be_mistaken_for_queries():
    folder = write_skill(wanted=None)
    assert "template" in run("optimize", folder, status=2).stderr
    DRAFT.write_text(DRAFT.read_text().replace('""', '"peel it"', 1))
    with pytest.raises(trigtune.InputError, match="row 2 has no query text"):
        trigtune.optimize(folder)


def test_a_blank_template_is_drafted_over_and_the_draft_is_found_from_inside_the_skill(bare, monkeypatch):
    run("queries", "draft", bare, "--router", "offline")
    assert trigtune.optimize(bare).verdict == "improved"
    monkeypatch.chdir(bare)
    assert trigtune.evaluate(".").summary.total == 20


def test_a_template_never_replaces_queries_even_with_force():
    path = write_skill() / "evals" / "trigger_eval.json"
    before = path.read_bytes()
    run("queries", "draft", "peeler", "--force", "--queries", path, status=2)
    run("queries", "draft", "peeler", "--force", status=2)
    assert (path.read_bytes(), DRAFT.exists()) == (before, False)
