"""Turns --router and --rewriter into back ends, and `auto` into the first that is ready."""

from trigtune.backends.api.account import NO_ACCOUNT, Account, find_account
from trigtune.backends.api.router import ApiRouter, ApiWriter
from trigtune.backends.claude_code.login import Login, NotInstalled, find_login
from trigtune.backends.claude_code.router import ClaudeCodeRouter, ClaudeCodeWriter
from trigtune.backends.protocol import Router, Writer
from trigtune.errors import InputError, RouterError
from trigtune.settings import Settings


class Chooser:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._login: Login | None = None
        self._router: Router | None = None
        self.notices: list[str] = []

    async def router(self, own: Router | None = None) -> Router:
        settings = self._settings
        if settings.batch and (own or settings.router not in ("auto", "api")):
            raise InputError("--batch goes through the API, so it needs --router api.")
        if own:
            self._router = own
            return own
        kind = await self._resolve("api" if settings.batch else settings.router)
        if kind == "claude-code":
            login = await self._claude_code()
            models = await login.resolve_models(settings.model)
            self._router = ClaudeCodeRouter(login, models, settings.workspace, settings.out)
        elif kind == "api":
            self._router = ApiRouter(_account(), settings.model, settings.workspace, settings.out)
            if not settings.model and _account().provider == "keyless":
                self.notices.append(f"With no --model, that server is taken to run {self._router.models[0]}.")
            self._router.batched = settings.batch
        else:
            from trigtune.backends.offline import OfflineRouter

            self._router = OfflineRouter()
        return self._router

    async def writer(self) -> Writer | None:
        """None stands for the offline rewriter, which calls no model."""
        settings, router = self._settings, self._router
        kind: str = settings.rewriter
        if kind == "auto":
            kind = router.kind if router else await self._resolve(settings.router)
        model = settings.rewriter_model or next(iter(settings.model), None)
        if kind == "claude-code":
            login = await self._claude_code()
            if router and router.kind == kind and not settings.rewriter_model:
                return ClaudeCodeWriter(login, router.models[0])
            return ClaudeCodeWriter(login, await login.resolve_model(model))
        return ApiWriter(_account(), model) if kind == "api" else None

    async def _resolve(self, kind: str) -> str:
        if kind != "auto":
            return kind
        try:
            await self._claude_code()
        except NotInstalled:
            pass
        except RouterError as error:
            self.notices.append(f"Not using Claude Code. {error}")
        else:
            return "claude-code"
        return "api" if find_account() else "offline"

    async def _claude_code(self) -> Login:
        self._login = self._login or await find_login()
        return self._login


def _account() -> Account:
    if account := find_account():
        return account
    raise RouterError(NO_ACCOUNT)
