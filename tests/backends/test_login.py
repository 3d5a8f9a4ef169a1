"""Which Claude Code is used, with which model, and who pays."""

import json
import os
from pathlib import Path

import pytest

from tests.backends.rig import claude_home, install_script, processes_left, put, scratch_left
from tests.loopback import skill, usage_limit
from trigtune.backends.claude_code.login import NotInstalled, find_login
from trigtune.errors import RouterError, RunStopped


def credentials_sent(server):
    return {request.headers.get("x-api-key") or request.headers["authorization"] for request in server.requests}


def probe_and_write(rig, server):
    server.route, server.rewrite = lambda request: skill("commits"), lambda request: ["One."]
    rig.open("claude-code")
    assert (rig.probe().skills, rig.write().candidates) == (("commits",), ["One."])


def test_a_key_alone_pays(rig, claude, server):
    probe_and_write(rig, server)
    assert (rig.router.payer, rig.router.billed) == ("your ANTHROPIC_API_KEY", True)
    assert credentials_sent(server) == {"sk-ant-dummy"}


@pytest.mark.parametrize("key_too", [False, True], ids=["alone", "beside a key"])
def test_a_subscription_pays(rig, claude, server, subscription, monkeypatch, key_too):
    if not key_too:
        monkeypatch.delenv("ANTHROPIC_API_KEY")
    probe_and_write(rig, server)
    assert (rig.router.payer, rig.router.billed) == ("your subscription", False)
    assert credentials_sent(server) == {"Bearer sk-ant-oat01-dummy"}


def test_a_subscription_is_not_sent_to_a_server_that_a_key_was_meant_for(rig, claude, subscription, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "https://gateway.invalid")
    login = rig.run(find_login())
    assert (login.payer, login.environment["ANTHROPIC_API_KEY"]) == ("your ANTHROPIC_API_KEY", "sk-ant-dummy")


def test_a_gateways_token_pays_before_a_subscription(rig, claude, server, subscription, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "dummy-token")
    rig.open("claude-code").probe()
    assert (rig.router.payer, rig.router.billed) == ("your ANTHROPIC_AUTH_TOKEN", True)
    assert credentials_sent(server) == {"Bearer dummy-token"}


@pytest.mark.parametrize(
    ("settings", "payer"),
    [
        ({"apiKeyHelper": "echo sk-ant-from-settings"}, "your apiKeyHelper"),
        ({"env": {"ANTHROPIC_API_KEY": "sk-ant-from-settings"}}, "your ANTHROPIC_API_KEY"),
    ],
    ids=["apiKeyHelper", "env"],
)
def test_a_login_in_the_users_settings_is_passed_on(rig, claude, server, monkeypatch, settings, payer):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    put(claude_home() / "settings.json", json.dumps(settings))
    rig.open("claude-code").probe()
    assert (rig.router.payer, rig.router.billed) == (payer, True)
    assert credentials_sent(server) == {"sk-ant-from-settings"}


def test_a_usage_limit_says_when_it_resets(subscription, claude_code, server):
    server.fault = lambda request: usage_limit(4_000_000_000)
    with pytest.raises(RunStopped, match="resets at 2096-10-0"):
        claude_code.probe()


def test_without_a_login_the_fix_is_named(rig, claude, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    with pytest.raises(RouterError, match=r"not logged in.*claude auth login"):
        rig.run(find_login())


def test_without_claude_code_the_fix_is_named(rig):
    with pytest.raises(NotInstalled, match="npm install"):
        rig.run(find_login())


@pytest.mark.skipif(os.name == "nt", reason="The old Claude Code is a shell script.")
@pytest.mark.parametrize(("says", "words"), [("2.1.280 (Claude Code)", "too old.*claude update"), ("?", "Reinstall")])
def test_an_old_claude_code_is_refused_before_it_is_asked_anything_else(rig, tmp_path, monkeypatch, says, words):
    install_script(tmp_path, monkeypatch, f"echo \"$*\" >> {tmp_path / 'calls'}\necho '{says}'")
    with pytest.raises(RouterError, match=words):
        rig.run(find_login())
    assert (tmp_path / "calls").read_text() == "--version\n"


def test_aliases_become_ids_without_calling_a_model(rig, claude, server):
    login = rig.run(find_login())
    models = rig.run(login.resolve_models(["sonnet", "claude-sonnet-5-6", "haiku"]))
    assert models == ("claude-sonnet-5-6", "claude-haiku-5-5")
    assert (server.requests, processes_left(), scratch_left()) == ([], [], [])


def test_the_default_model_is_the_projects_and_then_the_users(rig, claude):
    put(claude_home() / "settings.json", '{"model": "haiku"}')
    assert rig.run(rig.run(find_login()).resolve_models([])) == ("claude-haiku-5-5",)
    put(Path(".claude/settings.local.json"), '{"model": "sonnet"}')
    assert rig.run(rig.run(find_login()).resolve_models([])) == ("claude-sonnet-5-6",)
