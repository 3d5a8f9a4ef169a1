"""What an HTTP failure of the Messages API means for a run, whichever router met it."""

from trigtune.errors import RequestFailed, RouterError, RunStopped, TrigtuneError
from trigtune.text import clip

LONGEST_WAIT = 120.0
_OUT_OF_MONEY = ("spend_limit", "spend limit", "usage limit", "credit balance")


def failure(status: int | None, detail: str, login_fix: str, retry_after: float | None = None) -> TrigtuneError:
    detail = clip(detail, 200).rstrip(".")
    if status == 402 or any(phrase in detail.lower() for phrase in _OUT_OF_MONEY):
        return RunStopped("usage_limit", f"The account has reached its spending limit ({detail}).")
    if status in (401, 403):
        return RouterError(f"The login or key was rejected ({detail}). {login_fix}")
    if status == 404:
        return RouterError(f"The model or address was not found ({detail}). Check --model and ANTHROPIC_BASE_URL.")
    if status == 429 and retry_after and retry_after > LONGEST_WAIT:
        return RunStopped("usage_limit", f"A rate limit was reached. It resets in {retry_after / 60:.0f} minutes.")
    if status == 500 and "context size" in detail.lower():
        # llama.cpp's slots share one context, so the same request may fit with fewer beside it.
        return RequestFailed(f"{detail}; give the server a larger context, or lower --concurrency", overloaded=True)
    return RequestFailed(detail, overloaded=status in (429, 529), retry_after=retry_after)
