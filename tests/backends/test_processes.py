"""However a probe ends, no process and no scratch folder outlives it."""

import asyncio
import os

import pytest

from tests.backends.rig import claude_home, in_turns, install_script, processes_left, scratch_left
from tests.loopback import answer, hang, skill, status, stopped, tool
from trigtune.backends.claude_code import process
from trigtune.backends.protocol import PROBE_MAX_TOKENS
from trigtune.errors import RequestFailed, RouterError

posix_only = pytest.mark.skipif(os.name == "nt", reason="The stand-in for claude.cmd is a shell script.")
READY = """
case "$1" in --version) echo 2.1.358; exit;; auth) echo '{"loggedIn": true}'; exit;; esac
"""


@pytest.fixture(params=["api", "claude-code", pytest.param("wrapped", marks=posix_only)])
def started(request, rig, tmp_path, monkeypatch):
    """`wrapped` is Claude Code as the child of a script, as claude.cmd runs it."""
    if request.param != "api":
        program = request.getfixturevalue("claude")
    if request.param == "wrapped":
        install_script(tmp_path / "bin", monkeypatch, f'"{program}" "$@"\nexit $?')
    (tmp_path / "project").mkdir()
    return rig.open(request.param.replace("wrapped", "claude-code"), workspace=tmp_path / "project")


def assert_nothing_is_left(rig):
    assert processes_left() == []
    rig.close()
    assert scratch_left() == []
    assert [path for name in ("sessions", "projects", "plugins") for path in claude_home().glob(f"{name}/*")] == []


def test_nothing_is_left_after_a_trigger(started, server):
    server.route = in_turns(tool("Bash", command="ls"), skill("commits"))
    assert started.probe().skills == ("commits",)
    assert_nothing_is_left(started)
    assert len(server.requests) == 2


def test_nothing_is_left_after_an_error(started, server):
    server.fault = lambda request: status(401)
    with pytest.raises(RouterError):
        started.probe()
    assert_nothing_is_left(started)


def test_nothing_is_left_after_a_probe_that_hangs_is_cancelled(started, server):
    server.fault = lambda request: hang()
    started.cancel_when(lambda: server.requests, started.probing())
    assert_nothing_is_left(started)
    assert len(server.requests) == 1


def test_a_trigger_does_not_wait_for_the_rest_of_the_reply(claude_code, server):
    server.route = lambda request: skill("commits")
    server.fault = lambda request: hang(midway=True)
    assert claude_code.probe().skills == ("commits",)
    assert [used.output for used in claude_code.meter.settled] == [PROBE_MAX_TOKENS]
    assert_nothing_is_left(claude_code)


def test_the_request_that_claude_code_sends_unasked_is_charged_for(claude_code, server):
    server.route = lambda request: answer("A long essay") + stopped("max_tokens")
    assert claude_code.probe().reply == "A long essay"
    assert [used.all_input for used in claude_code.meter.settled] == [2 * (server.requests[0].size // 4)]


@posix_only
def test_a_process_that_will_not_stop_is_killed_however_often_we_are_cancelled(rig, tmp_path, monkeypatch):
    monkeypatch.setattr(process, "_SECONDS_TO_EXIT", 0.2)
    install_script(tmp_path, monkeypatch, f"{READY}\ntrap '' TERM\nsleep 100 &\ntouch {tmp_path / 'up'}\nwait")
    rig.open("claude-code")

    async def cancel_again_and_again():
        task = asyncio.create_task(rig.probing())
        while not task.done():
            await asyncio.sleep(0.01)
            if (tmp_path / "up").exists():
                task.cancel()
        return task

    assert rig.run(cancel_again_and_again()).cancelled()
    assert_nothing_is_left(rig)


@posix_only
@pytest.mark.parametrize(
    ("complaint", "error", "words"),
    [("out of memory", RequestFailed, "out of memory"), ("error: unknown option", RouterError, "claude update")],
)
def test_a_process_that_dies_is_an_error_in_its_own_words(rig, tmp_path, monkeypatch, complaint, error, words):
    install_script(tmp_path, monkeypatch, f"{READY}\necho not json\necho '[]'\necho '{complaint}' >&2\nexit 1")
    with pytest.raises(error, match=words):
        rig.open("claude-code").probe()
    assert len(rig.meter.settled) == 1
    assert_nothing_is_left(rig)
