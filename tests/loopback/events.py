"""A message as a stream of server-sent events."""

import json


def event_stream(message, *, cut_at=None):
    """The encoded events, or only those before the first of type `cut_at`."""
    lines = []
    for event in _events(message):
        if event["type"] == cut_at:
            break
        lines.append(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n")
    return "".join(lines).encode()


def _events(message):
    opening = {"content": [], "stop_reason": None, "usage": message["usage"] | {"output_tokens": 1}}
    yield {"type": "message_start", "message": message | opening}
    for index, block in enumerate(message["content"]):
        empty, deltas = _in_pieces(block)
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        yield {"type": "content_block_stop", "index": index}
    yield {
        "type": "message_delta",
        "delta": {"stop_reason": message["stop_reason"], "stop_sequence": None},
        "usage": {"output_tokens": message["usage"]["output_tokens"]},
    }
    yield {"type": "message_stop"}


def _in_pieces(block):
    if block["type"] == "tool_use":
        return {"input": {}}, [{"type": "input_json_delta", "partial_json": json.dumps(block["input"])}]
    fields = ("thinking", "signature") if block["type"] == "thinking" else ("text",)
    return dict.fromkeys(fields, ""), [{"type": f"{name}_delta", name: block[name]} for name in fields]
