"""Every test runs in an empty home, with no credential and no way to reach a real model."""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.loopback import Server

ROOT = Path(__file__).resolve().parent.parent
_IN_CI = bool(os.environ.get("CI"))
_KEPT = ("PYTEST_", "COVERAGE_", "PLAYWRIGHT_", "LD_LIBRARY_PATH", "SYSTEMROOT", "COMSPEC", "PATHEXT")
_FIXED = {
    "LANG": "C.UTF-8",
    "TERM": "dumb",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "DISABLE_TELEMETRY": "1",
    "DISABLE_AUTOUPDATER": "1",
    "DISABLE_ERROR_REPORTING": "1",
    "AWS_EC2_METADATA_DISABLED": "true",
    "NO_GCE_CHECK": "true",
}

settings.register_profile(
    "quick",
    max_examples=60,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def path_without_claude(tmp_path_factory):
    folders = [str(Path(sys.executable).parent), *os.get_exec_path()]
    kept = [folder for folder in dict.fromkeys(folders) if folder and not shutil.which("claude", path=folder)]
    # The developer's own Claude Code may share a folder with programs that tests need.
    links = tmp_path_factory.mktemp("bin")
    for name in ("node", "git", "sh"):
        if (program := shutil.which(name)) and not shutil.which(name, path=os.pathsep.join(kept)):
            (links / Path(program).name).symlink_to(program)
    return os.pathsep.join([*kept, str(links)])


@pytest.fixture(autouse=True)
def isolated(tmp_path_factory, monkeypatch, path_without_claude):
    """The folder that holds this test's `home`, `tmp` and `cwd`. `tmp_path` is elsewhere, and stays empty."""
    root = tmp_path_factory.mktemp("isolated")
    for name in ("home", "tmp", "cwd"):
        (root / name).mkdir()
    for variable in [variable for variable in os.environ if not variable.startswith(_KEPT)]:
        monkeypatch.delenv(variable)
    places = {
        "PATH": path_without_claude,
        "CLAUDE_CONFIG_DIR": root / "home" / ".claude",
        **dict.fromkeys(("HOME", "USERPROFILE"), root / "home"),
        **dict.fromkeys(("TMPDIR", "TEMP", "TMP"), root / "tmp"),
    }
    for variable, value in (_FIXED | places).items():
        monkeypatch.setenv(variable, str(value))
    monkeypatch.setattr(tempfile, "tempdir", str(root / "tmp"))
    monkeypatch.chdir(root / "cwd")
    return root


@pytest.fixture
def server(isolated, monkeypatch):
    with Server() as running:
        monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-ant-dummy")
        monkeypatch.setenv("ANTHROPIC_BASE_URL", running.url)
        yield running


@pytest.fixture
def fenced(server, monkeypatch):
    """Sends calls to any other host to the loopback server, which refuses them."""
    monkeypatch.setenv("HTTPS_PROXY", server.url)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")


@pytest.fixture
def claude(fenced, monkeypatch):
    """Puts the pinned Claude Code on PATH, pointed at the loopback server, and returns the program's path."""
    folders = sorted(ROOT.glob(".tools/claude-code-*/node_modules/.bin"), key=lambda folder: folder.stat().st_mtime)
    program = shutil.which("claude", path=folders[-1]) if folders else None
    if program is None:
        (pytest.fail if _IN_CI else pytest.skip)("Claude Code is not installed. With Node, run: make claude-code")
    monkeypatch.setenv("PATH", str(folders[-1]), prepend=os.pathsep)
    return Path(program)


@pytest.fixture(params=["api", "claude-code"])
def router(request, server):
    """The name of each live router in turn, ready to use."""
    if request.param == "claude-code":
        request.getfixturevalue("claude")
    return request.param


@pytest.fixture
def subscription(isolated):
    """A dummy Claude subscription. `server` also sets a key: delete ANTHROPIC_API_KEY to have only this login."""
    login = {
        "accessToken": "sk-ant-oat01-dummy",
        "refreshToken": "x",
        "expiresAt": 4_000_000_000_000,
        "scopes": ["user:inference", "user:profile"],
        "subscriptionType": "max",
    }
    file = Path(os.environ["CLAUDE_CONFIG_DIR"], ".credentials.json")
    file.parent.mkdir(exist_ok=True)
    file.write_text(json.dumps({"claudeAiOauth": login}), encoding="utf-8")
    return file


@pytest.fixture
def corpus():
    folder = ROOT.parent / "shared" / "corpus"
    if not folder.is_dir():
        pytest.skip("The corpus of real skills is not beside this checkout.")
    return folder
