"""The `api` router and writer. The model is given the task, and is never asked whether a skill applies."""

import asyncio
import json
import re
import tempfile
from collections.abc import Hashable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from trigtune.backends import protocol
from trigtune.backends.api.account import Account
from trigtune.backends.api.tools import TOOLS, run_in_workspace
from trigtune.backends.protocol import Answer, Meter, Observation, Probe, Tokens, likely_tokens, most_tokens
from trigtune.backends.workspace import copy_workspace
from trigtune.errors import RequestFailed, UnusableAnswer
from trigtune.models import takes_effort
from trigtune.skills.listing import Listing

if TYPE_CHECKING:
    from anthropic.types import Message

    from trigtune.backends.api.client import Client

_SYSTEM = """\
You are an agent that helps a user with software and other work in their project folder. Do what they ask, using \
your tools where they help, and keep replies short.

A skill is a packaged set of instructions for one kind of task. When the task is one that a skill covers, load that \
skill with the Skill tool before you start on it.

The following skills are available:

"""
_OVERHEAD = 1000
"""Tokens of the tools and the instructions above, at most."""
_WORTH_WARMING = 2000
_LOCAL_CONCURRENCY = 4
"""llama.cpp's slots. It queues further requests without a word, and they time out while they wait."""
_ASK_FOR_JSON = "\n\nReply with one JSON object that fits this schema, and nothing else:\n"
_FENCED = re.compile(r"^```(?:json)?\s*(\{.*?\})\s*```\s*$", re.DOTALL | re.MULTILINE)


class _OnApi(protocol.Backend):
    kind = "api"
    billed = True

    def __init__(self, account: Account) -> None:
        self.account = account
        self.label, self.payer = account.label, account.payer

    @cached_property
    def client(self) -> "Client":
        # Loading the SDK takes a second, which a dry run or a refusal need not wait for.
        from trigtune.backends.api.client import Client

        return Client(self.account)

    def load(self) -> None:
        _ = self.client

    async def close(self) -> None:
        if "client" in vars(self):
            await self.client.close()


class ApiRouter(_OnApi, protocol.Router):
    concurrency = 24

    def __init__(self, account: Account, models: Sequence[str], workspace: Path | None, skip: Path | None) -> None:
        super().__init__(account)
        self.models = tuple(dict.fromkeys(map(account.model_id, models))) or (account.model_id(None),)
        if any(map(account.is_local, self.models)):
            self.concurrency = _LOCAL_CONCURRENCY
        self._copy: tempfile.TemporaryDirectory[str] | None = None
        if workspace:
            self._copy = tempfile.TemporaryDirectory(prefix="trigtune-")
            try:
                copy_workspace(workspace, Path(self._copy.name), skip)
            except BaseException:
                self._copy.cleanup()
                raise

    async def probe(self, probe: Probe) -> Observation:
        system = [{"type": "text", "text": _SYSTEM + probe.listing.text, "cache_control": {"type": "ephemeral"}}]
        request = {"model": probe.model, "max_tokens": protocol.PROBE_MAX_TOKENS, "system": system, "tools": TOOLS}
        if takes_effort(probe.model):
            request["output_config"] = {"effort": "medium"}
        messages: list[dict[str, Any]] = [{"role": "user", "content": probe.query}]
        most_input = _OVERHEAD + most_tokens(probe.listing.text + probe.query)
        seen = Observation()
        for turn in range(protocol.MAX_TURNS):
            reply = await self._ask({**request, "messages": list(messages)}, probe, turn, most_input)
            calls = [block for block in reply.content if block.type == "tool_use"]
            for call in calls:
                seen = seen.with_call(call.name, call.input, probe.listing)
            seen = seen.with_text(" ".join(block.text for block in reply.content if block.type == "text"))
            if reply.stop_reason == "refusal" and not seen.reply:
                seen = seen.with_text("(refused)")
            if seen == Observation():
                raise RequestFailed(f"the model stopped ({reply.stop_reason}) before it acted or answered")
            if probe.watch <= set(seen.skills) or not calls or reply.stop_reason == "max_tokens":
                break
            results = [await self._result(call.id, call.name, call.input) for call in calls]
            messages += [{"role": "assistant", "content": reply.content}, {"role": "user", "content": results}]
            most_input += protocol.PROBE_MAX_TOKENS + most_tokens(json.dumps(results, ensure_ascii=False))
        return seen

    async def _ask(self, request: dict[str, Any], probe: Probe, turn: int, most_input: int) -> "Message":
        while True:
            try:
                return await self.client.metered(request, f"{probe.id}-{turn}", probe.meter, most_input)
            except RequestFailed as failure:
                if not turn:
                    raise
                await probe.meter.retry(failure)

    async def _result(self, call_id: str, tool: str, arguments: object) -> dict[str, Any]:
        output = None
        if self._copy and isinstance(arguments, dict):
            output = await asyncio.to_thread(run_in_workspace, Path(self._copy.name), tool, arguments)
        content = output or protocol.NOT_RUN
        return {"type": "tool_result", "tool_use_id": call_id, "content": content, "is_error": output is None}

    def likely_usage(self, listing: Listing, *, cached: bool) -> Tokens:
        prefix = 700 + likely_tokens(listing.text)
        return Tokens(100, 0 if cached else prefix, prefix if cached else 0, 250)

    def cache_key(self, listing: Listing) -> Hashable | None:
        return listing.id if len(listing.text) > 4 * _WORTH_WARMING and not self.batched else None

    async def close(self) -> None:
        if self._copy:
            self._copy.cleanup()
        await super().close()


class ApiWriter(_OnApi, protocol.Writer):
    def __init__(self, account: Account, model: str | None) -> None:
        super().__init__(account)
        self.model = account.model_id(model)

    async def write(self, prompt: str, shape: type[Answer], meter: Meter) -> Answer:
        from anthropic import transform_schema

        schema = transform_schema(shape)
        if self.account.is_local(self.model):
            # llama.cpp accepts `output_config` and ignores it.
            prompt += _ASK_FOR_JSON + json.dumps(schema)
        # `messages.parse` raises on a bad answer before its usage can be counted, so the answer is parsed here.
        output: dict[str, Any] = {"format": {"type": "json_schema", "schema": schema}}
        if takes_effort(self.model):
            output["effort"] = "medium"
        request = {
            "model": self.model,
            "max_tokens": protocol.WRITE_MAX_TOKENS,
            "messages": [{"role": "user", "content": prompt}],
            "output_config": output,
        }
        reply = await self.client.metered(request, "write", meter, _OVERHEAD + most_tokens(prompt))
        text = "".join(block.text for block in reply.content if block.type == "text")
        fenced = _FENCED.search(text)
        try:
            return shape.model_validate_json(fenced[1] if fenced else text)
        except ValidationError as error:
            raise UnusableAnswer(f"its answer ({reply.stop_reason}) was not in the form asked for") from error
