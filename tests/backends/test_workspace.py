"""Probes may read and search a copy of the workspace, and nothing beyond it."""

from pathlib import Path

import pytest

from tests.backends.rig import in_turns, put, scratch_left
from tests.loopback import answer, skill, tool
from trigtune.backends import workspace as limits
from trigtune.backends.api.tools import run_in_workspace
from trigtune.backends.protocol import NOT_RUN
from trigtune.backends.workspace import reads_inside, workspace_files
from trigtune.errors import InputError


@pytest.fixture
def workspace(tmp_path):
    folder = tmp_path / "project"
    put(folder / "src" / "app.py", "def greet():\n    return 'hello there'\n")
    for private in (".env", ".env.local", ".mcp.json", ".claude/settings.json", ".git/config", "../outside.txt"):
        put(folder / private, "private matter")
    (folder / "link.txt").symlink_to(tmp_path / "outside.txt")
    (folder / "up").symlink_to(tmp_path)
    return folder


def test_the_model_reads_and_searches_the_copy(rig, router, server, workspace):
    looking = [tool("Read", file_path="src/app.py"), tool("Glob", pattern="**/*.py"), tool("Grep", pattern="greet")]
    server.route = in_turns(looking, skill("commits"))
    seen = rig.open(router, workspace=workspace).probe("explain this code")
    assert seen.tools == ("Read", "Glob", "Grep", "Skill(commits)")
    results = server.requests[1].tool_results
    assert sum("hello there" in result for result in results) == 1
    assert sum("src/app.py" in result for result in results) == 2
    assert rig.meter.settled[1].all_input <= rig.meter.reserved[1][0]


def test_the_model_reaches_nothing_outside_the_copy(rig, router, server, workspace):
    outside = [
        tool("Read", file_path=str(workspace / "src" / "app.py")),
        tool("Read", file_path=str(workspace.parent / "outside.txt")),
        tool("Read", file_path="../probe.json"),
        tool("Grep", pattern="private", path=str(workspace.parent)),
        tool("Glob", pattern=f"{workspace.parent}/*"),
        tool("Glob", pattern="*", path=".."),
    ]
    left_out = [tool("Read", file_path=name) for name in (".env", "link.txt", "up/outside.txt", ".mcp.json")]
    server.route = in_turns(outside, left_out, answer())
    rig.open(router, workspace=workspace).probe()
    assert [NOT_RUN in result for result in server.requests[1].tool_results] == [True] * len(outside)
    assert not any("private matter" in result for result in server.requests[2].tool_results)


def test_settings_secrets_links_and_reports_are_not_copied(workspace):
    put(workspace / "reports" / "result.json", "{}")
    assert workspace_files(workspace, skip=workspace / "reports") == [Path("src/app.py")]


def test_a_workspace_that_is_too_large_is_refused_and_leaves_nothing(rig, router, workspace, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILES", 0)
    with pytest.raises(InputError, match="Give a part") as raised:
        rig.open(router, workspace=workspace).probe()
    assert raised.value.exit_status == 2
    assert scratch_left() == []


@pytest.mark.parametrize(
    ("name", "arguments", "allowed"),
    [
        ("Read", {"file_path": "src/../src/app.py"}, True),
        ("Glob", {"pattern": "**/*.{py,md}"}, True),
        ("Grep", {"pattern": "../ or /etc", "glob": "*.py"}, True),
        ("Read", {"file_path": "link.txt"}, False),
        ("Read", {"file_path": "../project2/app.py"}, False),
        ("Read", {"file_path": "~/notes"}, False),
        ("Read", {"file_path": " /notes"}, False),
        ("Read", {"file_path": "a\0b"}, False),
        ("Read", {"file_path": ["src"]}, False),
        ("Glob", {"pattern": "{src,/etc}/*"}, False),
        ("Glob", {"pattern": "C:\\*"}, False),
        ("Grep", {"pattern": "x", "glob": "../*"}, False),
        ("Write", {"file_path": "src/app.py"}, False),
    ],
)
def test_only_reading_inside_is_allowed(workspace, name, arguments, allowed):
    assert reads_inside(workspace, name, arguments) is allowed


def test_the_api_routers_tools_report_a_miss_instead_of_failing(tmp_path):
    put(tmp_path / "a.txt", "One\nTwo\n")
    assert run_in_workspace(tmp_path, "Grep", {"pattern": "two|three"}) == "a.txt:2:Two"
    assert run_in_workspace(tmp_path, "Glob", {"pattern": "./*.txt"}) == "a.txt"
    assert run_in_workspace(tmp_path, "Glob", {"pattern": "*.py"}) == "Nothing found."
    assert "No such file" in run_in_workspace(tmp_path, "Read", {"file_path": "b.txt"})
