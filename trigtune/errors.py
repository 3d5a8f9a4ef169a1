"""Failures that a user can act on. Each message names the cause and the remedy."""

from typing import Literal

StopReason = Literal["max_probes", "max_cost", "usage_limit", "rewriter_failed"]


class TrigtuneError(Exception):
    exit_status = 3


class InputError(TrigtuneError):
    """A bad option, skill, query file or run folder."""

    exit_status = 2


class RouterError(TrigtuneError):
    """The measurement is broken, so there is no score."""


class RunStopped(TrigtuneError):
    """The run cannot go on for now, but what it has measured is sound."""

    def __init__(self, reason: StopReason, message: str) -> None:
        super().__init__(message)
        self.reason = reason


class RequestFailed(TrigtuneError):
    """One request to a model failed in a way that is worth another try."""

    def __init__(self, message: str, *, overloaded: bool = False, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.overloaded = overloaded
        self.retry_after = retry_after


class UnusableAnswer(TrigtuneError):
    """A writer answered, but not in the form that was asked for."""
