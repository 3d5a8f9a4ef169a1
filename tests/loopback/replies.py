"""What the scripted model says. Join several blocks with `+`, or return them in a list."""

import json
import uuid
from dataclasses import dataclass

from tests.loopback.request import STRUCTURED_OUTPUT


@dataclass(frozen=True)
class Reply:
    blocks: tuple = ()
    stop_reason: str | None = None

    def __add__(self, other):
        return Reply(self.blocks + other.blocks, other.stop_reason or self.stop_reason)


def answer(text="Here is the answer."):
    return Reply(({"type": "text", "text": text},))


def thinking(text="Let me see."):
    return Reply(({"type": "thinking", "thinking": text, "signature": "c2lnbmVk"},))


def tool(name, /, **arguments):
    return Reply(({"type": "tool_use", "name": name, "input": arguments},))


def skill(name):
    return tool("Skill", skill=name)


def stopped(reason):
    return Reply(stop_reason=reason)


def refusal():
    return stopped("refusal")


def as_reply(scripted):
    if isinstance(scripted, str):
        return answer(scripted)
    return scripted if isinstance(scripted, Reply) else sum(map(as_reply, scripted), Reply())


def as_structured(scripted, request):
    """A list stands for {"candidates": [...]}, a dict for the whole object, and a string for plain chat."""
    if isinstance(scripted, str | Reply):
        return as_reply(scripted)
    value = scripted if isinstance(scripted, dict) else {"candidates": list(scripted)}
    return tool(STRUCTURED_OUTPUT, **value) if STRUCTURED_OUTPUT in request.tools else answer(json.dumps(value))


def as_message(reply, request):
    content = [block | {"id": _id("toolu")} if block["type"] == "tool_use" else block for block in reply.blocks]
    calls = any(block["type"] == "tool_use" for block in content)
    return {
        "id": _id("msg"),
        "type": "message",
        "role": "assistant",
        "model": request.model,
        "content": content,
        "stop_reason": reply.stop_reason or ("tool_use" if calls else "end_turn"),
        "stop_sequence": None,
        "usage": {
            "input_tokens": request.size // 4,
            "cache_creation_input_tokens": 0,
            "cache_read_input_tokens": 0,
            "output_tokens": len(json.dumps(content)) // 4 + 1,
        },
    }


def _id(kind):
    return f"{kind}_{uuid.uuid4().hex[:24]}"
