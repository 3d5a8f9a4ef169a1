"""The SDK's clients, and their exceptions in trigtune's terms."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import anthropic
from anthropic.types import Message

from trigtune.backends.api.account import Account
from trigtune.backends.failures import failure
from trigtune.backends.protocol import Meter, Tokens
from trigtune.errors import RequestFailed, RouterError
from trigtune.text import clip

Request = dict[str, Any]
_CLIENTS = {
    "bedrock": "AsyncAnthropicBedrock",
    "vertex": "AsyncAnthropicVertex",
    "foundry": "AsyncAnthropicFoundry",
}


class Client:
    """Delivers each request at once."""

    def __init__(self, account: Account) -> None:
        self.account = account
        key = {"api_key": "none"} if account.provider == "keyless" else {}
        try:
            # The sampler retries and times out, for the whole run at once.
            self.sdk = getattr(anthropic, _CLIENTS.get(account.provider, "AsyncAnthropic"))(max_retries=0, **key)
        except Exception as error:
            raise self._not_set_up(error) from error

    async def send(self, request: Request, request_id: str) -> Message:
        with self.translated():
            message: Message = await self.sdk.messages.create(**request)
        return message

    async def metered(self, request: Request, request_id: str, meter: Meter, most_input: int) -> Message:
        await meter.reserve(most_input, request["max_tokens"])
        try:
            message = await self.send(request, request_id)
        except Exception:
            meter.settle(Tokens())
            raise
        usage = getattr(message, "usage", None)
        fields = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens")
        meter.settle(Tokens(*(getattr(usage, field, 0) or 0 for field in fields)))
        if not isinstance(getattr(message, "content", None), list):
            raise RequestFailed(f"{self.account.label} did not answer with a message")
        return message

    @contextmanager
    def translated(self) -> Iterator[None]:
        try:
            yield
        except anthropic.APIStatusError as error:
            wait = error.response.headers.get("retry-after", "")
            detail = " ".join(filter(None, (str(error.status_code), error.error_code, _explanation(error))))
            seconds = float(wait) if wait.replace(".", "", 1).isdecimal() else None
            raise failure(error.status_code, detail, self.account.fix, seconds) from error
        except anthropic.APIConnectionError as error:
            raise RequestFailed(f"cannot reach the {self.account.label}") from error
        except (anthropic.APIError, ValueError) as error:
            raise RequestFailed(clip(str(error), 200)) from error
        except Exception as error:
            # boto3 and google-auth raise their own types when there are no credentials.
            raise self._not_set_up(error) from error

    def _not_set_up(self, error: Exception) -> RouterError:
        missing = isinstance(error, ImportError) or "MissingDependency" in type(error).__name__
        fix = f"Install trigtune with its [{self.account.provider}] extra." if missing else self.account.fix
        return RouterError(f"{self.account.label} is not set up: {clip(str(error), 160).rstrip('.')}. {fix}")

    async def close(self) -> None:
        await self.sdk.close()


def _explanation(error: anthropic.APIStatusError) -> str:
    # Bedrock and some gateways put the message at the top of the body.
    body = error.body if isinstance(error.body, dict) else {}
    return str(error.api_message or body.get("message") or "")
