"""The `claude-code` router and writer.

A probe's every tool call needs permission, and so does each further turn. Both come from us, so nothing runs and
no tool result is sent unless we answer.
"""

import asyncio
import json
import os
import time
from collections.abc import Hashable, Sequence
from functools import cached_property
from pathlib import Path

from pydantic import ValidationError

from trigtune.backends import protocol
from trigtune.backends.claude_code.login import Login
from trigtune.backends.claude_code.process import Process, running
from trigtune.backends.claude_code.scratch import Scratch
from trigtune.backends.claude_code.stream import Event, Transcript
from trigtune.backends.protocol import Answer, Meter, Observation, Probe, Tokens, likely_tokens, most_tokens
from trigtune.backends.workspace import reads_inside
from trigtune.errors import RequestFailed, TrigtuneError, UnusableAnswer
from trigtune.skills.listing import Listing

_RUN_NOTHING = {"permissions": {"ask": ["*"]}, "disableSkillShellExecution": True}
_PROBE_FLAGS = [
    *("--max-turns", str(protocol.MAX_TURNS), "--permission-mode", "default", "--permission-prompt-tool", "stdio"),
    "--exclude-dynamic-system-prompt-sections",
]
# A call that is invalid asks for no permission, so this callback is what holds back the next request.
_PAUSE_AFTER_TOOLS = {"PostToolBatch": [{"hookCallbackIds": ["next-turn"], "timeout": 86_400}]}
_OWN_PROMPT = 28_000
"""Tokens of Claude Code's prompt and tools, at most."""
_LARGEST_READ = 25_000
_SECONDS_FOR_USAGE = 0.5
_CPU_SECONDS_TO_START = 0.18


class _OnClaudeCode(protocol.Backend):
    kind = "claude-code"
    label = "Claude Code"

    def __init__(self, login: Login, workspace: Path | None = None, skip: Path | None = None) -> None:
        self._login, self._workspace, self._skip = login, workspace, skip
        self.payer, self.billed = login.payer, login.billed

    @cached_property
    def _scratch(self) -> Scratch:
        return Scratch(self._workspace, self._skip)

    def _environment(self, max_tokens: int) -> dict[str, str]:
        return self._login.environment_in(self._scratch.root, CLAUDE_CODE_MAX_OUTPUT_TOKENS=str(max_tokens))

    async def close(self) -> None:
        if "_scratch" in vars(self):
            self._scratch.remove()


class ClaudeCodeRouter(_OnClaudeCode, protocol.Router):
    concurrency = 12

    def __init__(self, login: Login, models: Sequence[str], workspace: Path | None, skip: Path | None) -> None:
        super().__init__(login, workspace, skip)
        self.models = tuple(models)
        self._next_start = 0.0

    async def probe(self, probe: Probe) -> Observation:
        project = self._scratch.project(probe.listing)
        command = [*self._login.command(self._scratch.root, "probe", _RUN_NOTHING), *_PROBE_FLAGS]
        command.append(f"--model={probe.model}")
        if self._workspace:
            # Naming them adds them to the tools. They still need our permission: an ask rule outranks this.
            command += ["--allowedTools", "Glob,Grep"]
        most_input = _OWN_PROMPT + most_tokens(probe.listing.text + probe.query)
        await probe.meter.reserve(most_input, protocol.PROBE_MAX_TOKENS)
        transcript = Transcript(probe.listing)
        await self._stagger()
        async with running(command, project, self._environment(protocol.PROBE_MAX_TOKENS)) as process:
            process.send_control("initialize", hooks=_PAUSE_AFTER_TOOLS)
            process.send_prompt(probe.query)
            while not await self._follow_turn(process, transcript, probe):
                reads = transcript.calls_in_turn if self._workspace else 0
                most_input += protocol.PROBE_MAX_TOKENS + _LARGEST_READ * reads
                await probe.meter.reserve(most_input, protocol.PROBE_MAX_TOKENS)
                await self._answer_until_next_turn(process, transcript, probe, project)
        if transcript.seen == Observation():
            raise RequestFailed(f"the model stopped ({transcript.stop_reason}) before it acted or answered")
        return transcript.seen

    async def _stagger(self) -> None:
        """Started together, all would fight for the processor and then all wait for the model, in lockstep."""
        now = time.monotonic()
        start = max(now, self._next_start)
        self._next_start = start + _CPU_SECONDS_TO_START / (os.cpu_count() or 1)
        await asyncio.sleep(start - now)

    async def _follow_turn(self, process: Process, transcript: Transcript, probe: Probe) -> bool:
        """Read to the end of one reply, and say whether the outcome is known."""

        def triggered() -> bool:
            return probe.watch <= set(transcript.seen.skills)

        try:
            async with asyncio.timeout(None) as deadline:
                while transcript.result is None and (transcript.in_turn or not transcript.turns):
                    await _read(process, transcript, probe.meter)
                    if triggered() and deadline.when() is None:
                        deadline.reschedule(asyncio.get_running_loop().time() + _SECONDS_FOR_USAGE)
        except TimeoutError:
            # The reply is cut off before its usage arrives, so it is charged as if it ran to the limit.
            transcript.usage = transcript.usage._replace(output=protocol.PROBE_MAX_TOKENS)
        probe.meter.settle(_with_unasked_request(transcript))
        if transcript.stop_reason == "refusal" and not transcript.seen.reply:
            transcript.seen = transcript.seen.with_text("(refused)")
        over = transcript.result is not None or transcript.turns >= protocol.MAX_TURNS
        return triggered() or over or transcript.stop_reason != "tool_use"

    async def _answer_until_next_turn(
        self, process: Process, transcript: Transcript, probe: Probe, project: Path
    ) -> None:
        transcript.usage = Tokens()
        while transcript.result is None and not transcript.in_turn:
            while transcript.questions:
                process.send(self._answer(transcript.questions.pop(0), project))
            await _read(process, transcript, probe.meter)

    def _answer(self, event: Event, project: Path) -> Event:
        request = event.get("request") or {}
        arguments = request.get("input") or {}
        decision: Event = {"behavior": "deny", "message": protocol.NOT_RUN}
        if request.get("subtype") == "hook_callback":
            decision = {}
        elif self._workspace and reads_inside(project, request.get("tool_name", ""), arguments):
            decision = {"behavior": "allow", "updatedInput": arguments}
        response = {"subtype": "success", "request_id": event.get("request_id"), "response": decision}
        return {"type": "control_response", "response": response}

    def likely_usage(self, listing: Listing, *, cached: bool) -> Tokens:
        # The listing comes after the query, so it is never shared between queries.
        return Tokens(cache_write=3500 + likely_tokens(listing.text), cache_read=12_000, output=250)

    def cache_key(self, listing: Listing) -> Hashable | None:
        return self.kind


class ClaudeCodeWriter(_OnClaudeCode, protocol.Writer):
    def __init__(self, login: Login, model: str) -> None:
        super().__init__(login)
        self.model = model

    async def write(self, prompt: str, shape: type[Answer], meter: Meter) -> Answer:
        command = [
            *self._login.command(self._scratch.root, "write", {}),
            *(f"--model={self.model}", "--tools", "", "--disable-slash-commands", "--permission-mode", "dontAsk"),
            *("--max-turns", "2", "--system-prompt", "Do the task and give the answer as structured output."),
            *("--json-schema", json.dumps(shape.model_json_schema())),
        ]
        # Two turns: Claude Code asks again when the first answer is not structured.
        await meter.reserve(2 * (2000 + most_tokens(prompt)) + protocol.WRITE_MAX_TOKENS, 2 * protocol.WRITE_MAX_TOKENS)
        transcript, used = Transcript(), Tokens()
        project = self._scratch.project(transcript.listing)
        async with running(command, project, self._environment(protocol.WRITE_MAX_TOKENS)) as process:
            process.send_prompt(prompt)
            while transcript.result is None and not transcript.goes_on_unasked:
                was_in_turn = transcript.in_turn
                await _read(process, transcript, meter, used)
                if was_in_turn and not transcript.in_turn:
                    used, transcript.usage = used.plus(transcript.usage), Tokens()
        meter.settle(used.plus(_with_unasked_request(transcript)))
        try:
            return shape.model_validate((transcript.result or {}).get("structured_output"))
        except ValidationError as error:
            raise UnusableAnswer("its answer was not in the form asked for") from error


def _with_unasked_request(transcript: Transcript) -> Tokens:
    """It may be sent before the process stops. Its input is what was just sent, so it is charged as cached."""
    usage = transcript.usage
    return usage.plus(Tokens(cache_read=usage.all_input)) if transcript.goes_on_unasked else usage


async def _read(process: Process, transcript: Transcript, meter: Meter, earlier: Tokens = Tokens()) -> None:  # noqa: B008
    try:
        event = await process.event()
        try:
            transcript.feed(event)
        except RequestFailed as failure:
            if event.get("subtype") != "api_retry" or transcript.in_turn or not transcript.turns:
                raise
            # Between turns, Claude Code is left to send the request again itself.
            await meter.retry(failure)
    except TrigtuneError:
        # The request failed, so the rest of what was set aside for it is free again.
        meter.settle(earlier.plus(transcript.usage))
        raise
