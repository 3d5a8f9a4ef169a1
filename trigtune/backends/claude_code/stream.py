"""Reads Claude Code's stream of events. It starts no process and does no I/O."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from trigtune.backends.failures import failure
from trigtune.backends.protocol import Observation, Tokens
from trigtune.errors import RequestFailed, RouterError, RunStopped
from trigtune.skills.listing import Listing

Event = Mapping[str, Any]
LOGIN_FIX = "Check your key if you use one, or run: claude auth login"
_STATUS_OF = {"authentication_failed": 401, "billing_error": 402, "model_not_found": 404, "rate_limit": 429}
_USAGE_FIELDS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens")
_NO_FAILURE = ("error_max_turns", "error_max_structured_output_retries")


@dataclass
class Transcript:
    listing: Listing = field(default_factory=lambda: Listing(()))
    seen: Observation = field(default_factory=Observation)
    turns: int = 0
    in_turn: bool = False
    usage: Tokens = field(default_factory=Tokens)
    """Of the latest turn."""
    stop_reason: str | None = None
    calls_in_turn: int = 0
    spoke_in_turn: bool = False
    questions: list[Event] = field(default_factory=list)
    """What Claude Code is waiting for us to answer."""
    result: Event | None = None

    @property
    def goes_on_unasked(self) -> bool:
        """After a reply that is cut short or empty, Claude Code sends another request without asking us."""
        empty = self.stop_reason == "end_turn" and not (self.calls_in_turn or self.spoke_in_turn)
        return empty or self.stop_reason == "max_tokens"

    def feed(self, event: Event) -> None:
        """Raises when the event means that the request failed."""
        if event.get("parent_tool_use_id"):
            return
        match event.get("type"):
            case "stream_event":
                self._partial(event.get("event") or {})
            case "assistant" if not event.get("error"):
                for block in (event.get("message") or {}).get("content") or ():
                    if block.get("type") == "tool_use":
                        self.seen = self.seen.with_call(block.get("name", ""), block.get("input"), self.listing)
                        self.calls_in_turn += 1
                    elif block.get("type") == "text":
                        self.seen = self.seen.with_text(block.get("text", ""))
                        self.spoke_in_turn = True
            case "assistant" if (event.get("message") or {}).get("stop_reason") == "refusal":
                # It is reported as an API error, but it is the model's answer.
                self.stop_reason = "refusal"
            case "assistant" if event["error"] != "max_output_tokens":
                texts = [block.get("text", "") for block in (event.get("message") or {}).get("content") or ()]
                status = event.get("api_error_status") or _STATUS_OF.get(event["error"])
                detail = " ".join(texts) or event["error"]
                raise failure(status or (529 if " 529 " in detail else None), detail, LOGIN_FIX)
            case "control_request":
                self.questions.append(event)
            case "rate_limit_event":
                _check_limit(event.get("rate_limit_info") or {})
            case "system":
                _check_system(event)
            case "result":
                self.result = event
                # An API failure ends with subtype "success"; running out of turns is an "error" that is none.
                if event.get("is_error") and event.get("subtype") not in _NO_FAILURE and self.stop_reason != "refusal":
                    detail = event.get("result") or f"Claude Code stopped with {event.get('subtype')}"
                    raise failure(event.get("api_error_status"), str(detail), LOGIN_FIX)

    def _partial(self, event: Event) -> None:
        match event.get("type"):
            case "message_start":
                self.turns, self.in_turn, self.stop_reason, self.usage = self.turns + 1, True, None, Tokens()
                self.calls_in_turn, self.spoke_in_turn = 0, False
                self._count((event.get("message") or {}).get("usage") or {})
            case "message_delta":
                self.stop_reason = (event.get("delta") or {}).get("stop_reason")
                self._count(event.get("usage") or {})
            case "message_stop":
                self.in_turn = False
                # Claude Code closes a reply itself when the connection is lost.
                if self.stop_reason is None:
                    raise RequestFailed("the reply broke off")

    def _count(self, usage: Event) -> None:
        self.usage = Tokens(*(usage.get(key) or known for key, known in zip(_USAGE_FIELDS, self.usage, strict=True)))


def _check_limit(info: Event) -> None:
    if info.get("status") == "rejected" and not info.get("isUsingOverage"):
        resets = info.get("resetsAt")
        when = f" It resets at {datetime.fromtimestamp(resets).astimezone():%Y-%m-%d %H:%M %Z}." if resets else ""
        raise RunStopped("usage_limit", f"Your Claude usage limit is reached.{when}")


def _check_system(event: Event) -> None:
    if event.get("subtype") == "api_retry":
        # Claude Code would retry ten times on its own. The sampler does that for the whole run.
        status = event.get("error_status")
        detail = f"{status} {event.get('error')}" if status else "Claude Code cannot reach the API"
        raise failure(status, detail, LOGIN_FIX, (event.get("retry_delay_ms") or 0) / 1000)
    if event.get("subtype") == "model_fallback":
        raise RouterError(
            f"{event.get('original_model')} is not available, and Claude Code fell back to "
            f"{event.get('fallback_model')}. Choose a model that you can use with --model."
        )
