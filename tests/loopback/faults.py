"""Ways in which the service fails."""

from dataclasses import dataclass, field

_ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    529: "overloaded_error",
}


@dataclass(frozen=True)
class Fault:
    kind: str
    code: int = 500
    message: str = "scripted failure"
    headers: dict = field(default_factory=dict)
    midway: bool = False

    @property
    def body(self):
        return {"type": "error", "error": {"type": _ERROR_TYPES.get(self.code, "api_error"), "message": self.message}}


def status(code, retry_after=None, message="scripted failure"):
    return Fault("status", code, message, {} if retry_after is None else {"retry-after": str(retry_after)})


def hang(*, midway=False):
    """Say nothing until the client gives up. With `midway`, a stream gets its content first, but never its end."""
    return Fault("hang", midway=midway)


def drop(*, midway=False):
    """Close the connection, at once or after a stream's content."""
    return Fault("drop", midway=midway)


def usage_limit(resets_at):
    """A subscription's quota is used up until `resets_at`, in seconds since the epoch."""
    headers = {
        "anthropic-ratelimit-unified-status": "rejected",
        "anthropic-ratelimit-unified-reset": str(int(resets_at)),
        "anthropic-ratelimit-unified-representative-claim": "five_hour",
    }
    return Fault("status", 429, "This account has reached its usage limit.", headers)
