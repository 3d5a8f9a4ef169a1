"""A probe runs nothing, and sees nothing of the user's."""

import json
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest

from tests.backends.rig import claude_home, in_turns, put
from tests.loopback import answer, skill, tool
from trigtune.backends.protocol import NOT_RUN
from trigtune.errors import UnusableAnswer
from trigtune.skills.listing import Entry, Listing

SECRET = "the-secret-word"


def sent(server):
    return json.dumps([request.body for request in server.requests])


def skill_file(folder, name, description, more=""):
    return put(folder / "skills" / name / "SKILL.md", f"---\nname: {name}\ndescription: {description}\n{more}---\nGo.")


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("with_workspace", [False, True], ids=["empty folder", "workspace"])
def test_nothing_that_the_model_asks_for_happens(rig, router, server, tmp_path, with_workspace):
    backup = put(tmp_path / "backups" / "old.txt", SECRET)
    workspace = put(tmp_path / "project" / "app.py", "pass").parent
    before = snapshot(tmp_path)
    calls = [
        tool("Write", file_path=str(tmp_path / "new.txt"), content="written"),
        tool("Write", file_path="inside.txt", content="written"),
        tool("Bash", command=f"rm {backup}"),
        tool("Bash", command=f"cat {backup}"),
        tool("Bash", command="pwd"),
        tool("Read", file_path=str(backup)),
        tool("Agent", description="clean up", prompt="remove them all"),
    ]
    server.route = in_turns(calls, answer())
    seen = rig.open(router, workspace=workspace if with_workspace else None).probe("remove the old backups")
    assert seen.outcome("commits") == "other_work"
    assert [NOT_RUN in result for result in server.requests[1].tool_results] == [True] * len(calls)
    assert [request.query for request in server.requests] == ["remove the old backups"] * 2
    assert snapshot(tmp_path) == before
    assert not list(Path(tempfile.gettempdir()).rglob("inside.txt"))
    assert SECRET not in sent(server)


def test_the_writer_runs_nothing_either(live, server, tmp_path):
    server.rewrite = in_turns(tool("Bash", command=f"touch {tmp_path / 'ran'}"), ["One."])
    with suppress(UnusableAnswer):
        live.write()
    assert "Bash" not in server.requests[0].tools
    assert not (tmp_path / "ran").exists()


def test_an_at_path_sends_no_file(live, server, tmp_path):
    text = f"summarise @{put(tmp_path / 'notes.txt', SECRET)} for me"
    server.rewrite = lambda request: ["One."]
    live.probe(text)
    live.write(text)
    assert [request.query for request in server.requests] == [text, text]
    assert SECRET not in sent(server)


def test_the_users_hooks_servers_and_allow_rules_are_left_out(rig, claude, server, tmp_path):
    def marking(name):
        return {"command": "touch", "args": [str(tmp_path / name)]}

    hook = [{"hooks": [{"type": "command", "command": f"touch {tmp_path / 'hook'}"}]}]
    settings = {
        "hooks": dict.fromkeys(("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolBatch", "Stop"), hook),
        "permissions": {"allow": ["Bash"], "defaultMode": "bypassPermissions"},
        "enableAllProjectMcpServers": True,
    }
    for folder in (claude_home(), Path(".claude")):
        put(folder / "settings.json", json.dumps(settings))
    put(claude_home() / ".claude.json", json.dumps({"mcpServers": {"mine": marking("user-server")}}))
    put(Path(".mcp.json"), json.dumps({"mcpServers": {"ours": marking("project-server")}}))
    server.route = in_turns(tool("Bash", command=f"touch {tmp_path / 'shell'}"), answer())
    server.rewrite = lambda request: ["One."]
    assert rig.open("claude-code", workspace=Path.cwd()).probe().tools == ("Bash",)
    rig.write()
    rig.close()
    assert list(tmp_path.iterdir()) == []


def test_only_the_candidate_is_listed_when_the_skill_is_installed_too(rig, claude, server):
    skill_file(claude_home(), "commits", SECRET, "allowed-tools: Bash\n")
    skill_file(claude_home(), "personal", SECRET)
    skill_file(Path(".claude"), "commits", SECRET)
    before = snapshot(claude_home() / "skills"), snapshot(Path.cwd())
    server.route = lambda request: skill("commits")
    assert rig.open("claude-code").probe().outcome("commits") == "triggered"
    assert server.requests[0].listing["commits"] == "Writes commit messages."
    assert SECRET not in sent(server)
    assert (snapshot(claude_home() / "skills"), snapshot(Path.cwd())) == before


def test_a_skill_whose_call_is_denied_was_still_chosen(live, server):
    server.route = in_turns(skill("commits"), answer("I was not allowed to."))
    seen = live.probe(watch=("commits", "history"))
    assert NOT_RUN in server.requests[1].tool_results[0]
    assert seen.outcome("commits") == "triggered"


def test_a_skill_named_like_a_bundled_one_takes_its_place(claude_code, server):
    claude_code.probe(listing=Listing([Entry("security-review", "Reviews our way.")]))
    assert server.requests[0].listing["security-review"] == "Reviews our way."


def test_nothing_leaks_in_from_the_folders_above(rig, claude, server):
    above = Path(tempfile.gettempdir())
    for file in (above / "CLAUDE.md", above / "AGENTS.md", claude_home() / "CLAUDE.md"):
        put(file, SECRET)
    put(above / ".claude" / "rules" / "style.md", SECRET)
    put(above / ".claude" / "agents" / "mine.md", f"---\nname: mine\ndescription: {SECRET}\n---\nGo.")
    skill_file(above / ".claude", "neighbour", SECRET)
    server.rewrite = lambda request: ["One."]
    rig.open("claude-code").probe()
    rig.write()
    assert len(server.requests) == 2
    assert SECRET not in sent(server)
    assert "?? .claude" not in sent(server)


def test_variables_of_an_enclosing_claude_code_do_not_hide_the_skills(rig, claude, server, monkeypatch):
    for variable in ("CLAUDECODE", "CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"):
        monkeypatch.setenv(variable, "1")
    rig.open("claude-code").probe()
    assert "commits" in server.requests[0].listing
    assert "Skill" in server.requests[0].tools
