"""`doctor`: which routers are ready, with which model, and who pays. It calls no model."""

from collections.abc import Mapping
from typing import Any

from trigtune.backends.api.account import NO_ACCOUNT, find_account
from trigtune.backends.claude_code.login import find_login
from trigtune.errors import RouterError
from trigtune.reporting.results import DoctorResult, Readiness
from trigtune.settings import Settings, load_settings


async def doctor(options: Mapping[str, Any]) -> DoctorResult:
    settings = load_settings(options)
    offline = Readiness(kind="offline", ready=True, detail="a preview that matches words; no model, no cost")
    routers = [await _claude_code(settings), _api(settings), offline]
    first_ready = next(router.kind for router in routers if router.ready)
    return DoctorResult(routers=routers, chosen=first_ready if settings.router == "auto" else settings.router)


async def _claude_code(settings: Settings) -> Readiness:
    try:
        login = await find_login()
        model = ", ".join(await login.resolve_models(settings.model))
    except RouterError as error:
        return Readiness(kind="claude-code", ready=False, detail=str(error))
    return Readiness(
        kind="claude-code", ready=True, detail=f"Claude Code {login.version}", model=model, payer=login.payer
    )


def _api(settings: Settings) -> Readiness:
    account = find_account()
    if account is None:
        return Readiness(kind="api", ready=False, detail=NO_ACCOUNT)
    from trigtune.backends.api.client import Client

    try:
        Client(account)
    except RouterError as error:
        return Readiness(kind="api", ready=False, detail=str(error))
    model = ", ".join(map(account.model_id, settings.model or [""]))
    return Readiness(kind="api", ready=True, detail=account.label, model=model, payer=account.payer)
