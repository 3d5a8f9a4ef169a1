"""The user's Claude Code: where it is, whether it is new enough, who pays, and which model it would use."""

import asyncio
import json
import os
import re
import shutil
import tempfile
from collections.abc import Awaitable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from trigtune.backends.api.account import base_url_host
from trigtune.backends.claude_code.process import running
from trigtune.backends.claude_code.stream import LOGIN_FIX
from trigtune.errors import RequestFailed, RouterError
from trigtune.skills.find import claude_home

OLDEST_VERSION = (2, 1, 281)
"""The first to list skills beside a prompt that is delivered as written, with no file attached for an @path."""
_ANSWER_WITHIN = 20
_LOGIN_SETTINGS = ("apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh", "forceLoginMethod")
_MODEL_SETTINGS = ("model", "modelOverrides", "effortLevel", "skillListingBudgetFraction")
_LOGIN_VARIABLES = re.compile(
    r"ANTHROPIC_|AWS_|GOOGLE_|GCLOUD_|CLOUD_ML_|VERTEX_|AZURE_|NODE_EXTRA_CA|(HTTPS?|NO)_PROXY|SLASH_COMMAND_TOOL"
    r"|CLAUDE_CODE_(USE_|SKIP_.*AUTH|OAUTH|CLIENT_|DISABLE_NONESSENTIAL)|DISABLE_(TELEMETRY|ERROR_REPORTING)",
    re.IGNORECASE,
)
# Left by a Claude Code or a git hook that started us, or modes that would hide the skills.
_NOT_INHERITED = re.compile(
    r"CLAUDECODE$|CLAUDE_CODE_(ENTRYPOINT|SSE_PORT|MESSAGING|SESSION|SIMPLE|SAFE_MODE|PLUGIN_DIRS|DISABLE_ATTACH)"
    r"|GIT_(DIR|WORK_TREE|INDEX_FILE)$"
)
_QUIET = {
    "CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK": "1",
    "CLAUDE_CODE_DISABLE_REFUSAL_FALLBACK": "1",
    "CLAUDE_CODE_DISABLE_REFUSAL_RETRY": "1",
    "DISABLE_AUTOUPDATER": "1",
}
# That plugin writes to the user's Claude folder, and leaves a draft there if it is stopped halfway.
_NO_EXTENSIONS = {"disableAllHooks": True, "enabledPlugins": {"cc-plugin-agents-md@builtin": False}}
_SUBSCRIPTION = ("claude.ai", "oauth_token")
_TRUSTED_HOST = re.compile(r"(|api\.anthropic\.com|localhost|127\.0\.0\.1)(:\d+)?")
HEADLESS = [
    *("-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose"),
    *("--include-partial-messages", "--setting-sources", "project", "--strict-mcp-config", "--no-session-persistence"),
]
T = TypeVar("T")


class NotInstalled(RouterError):
    pass


@dataclass(frozen=True)
class Login:
    program: str
    environment: dict[str, str]
    settings: dict[str, Any]
    version: str = ""
    payer: str = ""
    billed: bool = True

    def command(self, scratch: Path, name: str, settings: dict[str, Any]) -> list[str]:
        """Settings go in a file: JSON does not survive cmd.exe, and arguments are visible to other users."""
        file = scratch / f"{name}.json"
        if not file.exists():
            file.write_text(json.dumps({**self.settings, **_NO_EXTENSIONS, **settings}), encoding="utf-8")
        return [self.program, *HEADLESS, "--settings", str(file)]

    def environment_in(self, scratch: Path, **more: str) -> dict[str, str]:
        return {**self.environment, **dict.fromkeys(("TMPDIR", "CLAUDE_CODE_TMPDIR"), str(scratch)), **more}

    async def output(self, *arguments: str) -> str:
        with tempfile.TemporaryDirectory(prefix="trigtune-", ignore_cleanup_errors=True) as scratch:
            command = [self.program, *arguments]
            async with running(command, Path(scratch), self.environment_in(Path(scratch))) as process:
                return await process.output()

    async def resolve_model(self, wanted: str | None) -> str:
        """The id that an alias or the default stands for. Claude Code answers without calling a model."""
        with tempfile.TemporaryDirectory(prefix="trigtune-", ignore_cleanup_errors=True) as name:
            scratch = Path(name)
            (scratch / ".git").mkdir()
            command = self.command(scratch, "settings", {}) + ([f"--model={wanted}"] if wanted else [])
            try:
                async with (
                    asyncio.timeout(_ANSWER_WITHIN),
                    running(command, scratch, self.environment_in(scratch)) as p,
                ):
                    p.send_control("get_settings")
                    while (event := await p.event()).get("type") != "control_response":
                        pass
                return str(event["response"]["response"]["applied"]["model"])
            except (TimeoutError, RequestFailed, KeyError) as error:
                raise RouterError(f"Claude Code did not name its model ({error}). Run: claude doctor") from error

    async def resolve_models(self, wanted: Sequence[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(await _together(map(self.resolve_model, wanted or [""]))))


async def find_login() -> Login:
    """Raises RouterError, with the fix, if Claude Code is not ready."""
    program = shutil.which("claude")
    if program is None:
        raise NotInstalled("Claude Code is not on PATH. Install it: npm install -g @anthropic-ai/claude-code")
    # Probes load no user settings, so those that choose the login and the model are passed on.
    user = _read_settings(claude_home() / "settings.json")
    settings = {key: user[key] for key in (*_LOGIN_SETTINGS, *_MODEL_SETTINGS) if key in user}
    for project in (_read_settings(Path(".claude", name)) for name in ("settings.json", "settings.local.json")):
        settings |= {key: project[key] for key in ("model",) if key in project}
    environment = {key: value for key, value in os.environ.items() if not _NOT_INHERITED.match(key)}
    variables = user.get("env") if isinstance(user.get("env"), dict) else None
    environment |= {key: str(value) for key, value in (variables or {}).items() if _LOGIN_VARIABLES.match(key)}
    login = Login(program, environment | _QUIET, settings)
    try:
        async with asyncio.timeout(_ANSWER_WITHIN):
            # The version comes first: an old Claude Code would take `auth status` for a prompt.
            return await _choose_payer(replace(login, version=await _version(login)))
    except TimeoutError as error:
        raise RouterError(f"{program} did not answer in {_ANSWER_WITHIN} seconds. Run: claude doctor") from error


def _read_settings(path: Path) -> dict[str, Any]:
    try:
        return _json_object(path.read_bytes())
    except OSError:
        return {}


def _json_object(text: str | bytes) -> dict[str, Any]:
    try:
        value = json.loads(text)
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}


async def _version(login: Login) -> str:
    found = re.search(r"(\d+)\.(\d+)\.(\d+)", await login.output("--version"))
    if found is None:
        raise RouterError(f"{login.program} does not report a version. Reinstall Claude Code.")
    if tuple(map(int, found.groups())) < OLDEST_VERSION:
        oldest = ".".join(map(str, OLDEST_VERSION))
        raise RouterError(f"Claude Code {found[0]} is too old to probe safely; {oldest} is needed. Run: claude update")
    return found[0]


async def _auth_status(login: Login) -> dict[str, Any]:
    return _json_object(await login.output("auth", "status"))


async def _together(calls: Iterable[Awaitable[T]]) -> list[T]:
    """Every call ends before a failure is raised, so that no process is left behind."""
    tasks = [asyncio.ensure_future(call) for call in calls]
    await asyncio.gather(*tasks, return_exceptions=True)
    return [task.result() for task in tasks]


async def _choose_payer(login: Login) -> Login:
    """Claude Code bills a key in preference to a subscription, so the key is hidden from it where it has both."""
    environment = login.environment
    gateway = "ANTHROPIC_AUTH_TOKEN" in environment
    # Without its key, Claude Code would send the subscription's token to whatever server the key was meant for.
    trusted = _TRUSTED_HOST.fullmatch(base_url_host(environment.get("ANTHROPIC_BASE_URL", "")))
    choices = [login]
    if environment.get("ANTHROPIC_API_KEY") and trusted and not gateway:
        keyless = {key: value for key, value in environment.items() if key != "ANTHROPIC_API_KEY"}
        choices.insert(0, replace(login, environment=keyless))
    for choice, status in zip(choices, await _together(map(_auth_status, choices)), strict=True):
        if not status.get("loggedIn"):
            continue
        if (provider := status.get("apiProvider", "firstParty")) != "firstParty":
            return replace(login, payer=f"your {provider} account")
        if status.get("authMethod") in _SUBSCRIPTION and not gateway and not status.get("apiKeySource"):
            return replace(choice, payer="your subscription", billed=False)
        if choice is login:
            source = "ANTHROPIC_AUTH_TOKEN" if gateway else status.get("apiKeySource") or "Console account"
            return replace(login, payer=f"your {source}")
    raise RouterError(f"Claude Code {login.version} is not logged in. {LOGIN_FIX}")
