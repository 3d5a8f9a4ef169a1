import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

import trigtune
from tests.loopback import answer, status, tool
from tests.runs.scene import GOOD, UNWANTED, WANTED, only_run, result_of, start, write_skill
from tests.runs.scene import trigtune as run


def error_of(*arguments, status):
    done = run(*arguments, status=status)
    message = done.stderr[done.stderr.index("Error: ") :].strip()
    assert len(message.splitlines()) <= 2
    assert not done.stdout
    return message


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["optimize", "absent"], "No skill found"),
        (["optimize", "peelr"], "Did you mean peeler?"),
        (["eval", "peeler", "--fail-under", "90"], "as in 0.5 or 50%"),
        (["optimize", "peeler", "--queries", "absent.json"], "absent.json"),
        (["optimize", "peeler", "--eval-set", "torn.json"], "not valid JSON"),
        (["optimize", "tiny"], "at least 3 queries of each kind"),
        (["optimize", "peeler", "--holdout", "1.5"], "--holdout"),
        (["optimize", "peeler", "--candidate", "x" * 1025], "over 1,024"),
        (["optimize", "peeler", "--resume", "skills"], "no run to resume"),
        (["optimize", "peeler", "--out", "torn.json"], "--out"),
        (["eval", "bare"], "queries draft"),
        (["eval", "hidden"], "never lists"),
        (["eval", "peeler", "--changed"], "--baseline"),
        (["eval", "peeler", "--junit", "torn.json/j.xml"], "Cannot write"),
        (["optimize", "peeler", "--out", "caf\udce9"], "not valid UTF-8"),
        (["audit", "absent"], "not a folder"),
        (["apply", "skills"], "no result.json"),
        (["report", "torn.json"], "damaged"),
        (["try", "peeler", "/peeler 67"], "slash command"),
    ],
    ids=lambda value: value if isinstance(value, str) else value[0],
)
def test_bad_input_is_named_in_a_line_before_anything_is_spent(peeler, server, arguments, cause):
    Path("torn.json").write_text('[{"query": ')
    write_skill("tiny", wanted=WANTED[:1], unwanted=UNWANTED[:1])
    write_skill("bare", wanted=None)
    write_skill("hidden", "Hides.\ndisable-model-invocation: true")
    assert cause in error_of(*arguments, status=2)
    assert not server.requests


def test_a_rejected_login_stops_at_the_first_answer(router, peeler, server):
    server.fault = lambda request: status(401)
    assert "rejected" in error_of("optimize", peeler, "--router", router, "--num-workers", 1, status=3)
    assert len(server.requests) == 1


def test_an_unreachable_server_is_named(peeler, monkeypatch):
    with socket.socket() as unlistening:
        unlistening.bind(("127.0.0.1", 0))
        monkeypatch.setenv("ANTHROPIC_BASE_URL", f"http://127.0.0.1:{unlistening.getsockname()[1]}")
        assert "cannot reach the API at 127.0.0.1" in error_of("eval", peeler, status=3)


def test_debug_shows_the_traceback():
    assert "Traceback" in start("eval", "absent", "--debug").communicate()[1]


@pytest.mark.parametrize("console", ["cp932", "gbk", "cp1252"])
def test_a_console_that_lacks_a_character_still_gets_the_result(peeler, monkeypatch, console):
    query = "皮をむいて 🍎 é"
    write_skill(wanted=[query])
    monkeypatch.setenv("PYTHONIOENCODING", console)
    assert "Missed" in run("eval", peeler, encoding=console).stdout
    assert json.loads(run("report", only_run(), "--json", encoding=console).stdout)["results"][0]["query"] == query


def test_try_shows_the_calls_and_the_start_of_the_reply(router, peeler, server):
    server.route = lambda request: answer("No fruit \x1b[31mhere.") if request.turn else tool("Bash", command="ls")
    shown = run("try", peeler, "peel it", "--router", router).stdout
    for expected in ("Did other work", "Bash", "No fruit \\x1b[31mhere."):
        assert expected in shown
    assert not Path("reports").exists()


def test_doctor_names_the_version_the_model_and_who_pays(claude, subscription, server):
    result = result_of("doctor")
    claude_code, api, _ = result["routers"]
    assert (result["chosen"], claude_code["payer"]) == ("claude-code", "your subscription")
    assert claude_code["detail"].startswith("Claude Code 2.")
    assert (api["payer"], api["model"]) == ("your ANTHROPIC_API_KEY", "claude-sonnet-5-6")
    assert not server.requests


def test_doctor_gives_the_fix_for_what_is_not_ready():
    shown = run("doctor").stdout
    for expected in ("npm install", "Set ANTHROPIC_API_KEY", "Runs will use: offline"):
        assert expected in shown


def test_report_renders_a_stored_run_again_and_exports_its_rows(peeler):
    first = run("optimize", peeler).stdout
    (only_run() / "report.html").unlink()
    assert run("report", only_run()).stdout == first
    assert (only_run() / "report.html").exists()
    run("report", only_run(), "--csv", "rows.csv")
    assert Path("rows.csv").read_text(encoding="utf-8-sig") == run("report", only_run(), "--csv").stdout
    assert WANTED[0] in Path("rows.csv").read_text(encoding="utf-8")


def test_an_option_outranks_a_variable_which_outranks_pyproject(peeler, monkeypatch):
    def runs(**options):
        return trigtune.evaluate(peeler, description=GOOD, **options).results[0].runs

    Path("pyproject.toml").write_text('[tool.trigtune]\nruns-per-query = 1\nout = "kept"\nshorten = true\n')
    assert runs() == 1
    monkeypatch.setenv("TRIGTUNE_RUNS_PER_QUERY", "2")
    assert (runs(), runs(runs_per_query=4)) == (2, 4)
    assert len(list(Path("kept", "peeler").iterdir())) == 3
    monkeypatch.setenv("TRIGTUNE_MAX_COST", "lots")
    with pytest.raises(trigtune.InputError, match=r"--max-cost \(from a TRIGTUNE_"):
        runs()


def test_version_and_completion():
    assert run("--version").stdout == f"trigtune {trigtune.__version__}\n"
    typed = {"_TRIGTUNE_COMPLETE": "complete_bash", "COMP_WORDS": "trigtune eval --fail", "COMP_CWORD": "2"}
    assert run(env=os.environ | typed).stdout.split() == ["--fail-under"]


def test_importing_the_library_loads_neither_the_sdk_nor_scikit_learn():
    code = "import sys, trigtune; trigtune.optimize; print({'anthropic', 'sklearn'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


def test_a_copied_result_is_read_without_touching_its_neighbours(peeler):
    Path("copy.json").write_text(trigtune.optimize(peeler).model_dump_json(), encoding="utf-8")
    Path("report.md").write_text("mine")
    assert "Improved" in run("report", "copy.json").stdout
    assert "run's folder" in error_of("apply", "copy.json", status=2)
    assert sorted(path.name for path in Path().glob("*.*")) == ["copy.json", "report.md"]
    assert Path("report.md").read_text() == "mine"


def test_options_are_taken_as_people_type_them(peeler):
    result = result_of("eval", peeler, "--model", "sonnet, haiku", "--fail-under", "50%", "--max-cost", "$2")
    assert (result["router"]["models"], result["gate"]["passed"]) == (["claude-sonnet-5-6", "claude-haiku-5-5"], True)
    assert "Score 50%" in run("report", Path(result["run_dir"], "report.html")).stdout
