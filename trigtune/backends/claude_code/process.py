"""One Claude Code process: JSON lines in and out, and no survivor when the block ends."""

import asyncio
import json
import tempfile
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import IO, Any

import psutil

from trigtune.errors import RequestFailed, RouterError
from trigtune.text import clip

_LONGEST_LINE = 64_000_000
_SECONDS_TO_EXIT = 3


class Process:
    def __init__(self, child: asyncio.subprocess.Process, stderr: IO[bytes]) -> None:
        assert child.stdin and child.stdout
        self._stdin, self._stdout, self._stderr = child.stdin, child.stdout, stderr

    def send(self, message: Mapping[str, Any]) -> None:
        self._stdin.write(json.dumps(message).encode() + b"\n")

    def send_control(self, subtype: str, **fields: object) -> None:
        self.send({"type": "control_request", "request_id": subtype, "request": {"subtype": subtype, **fields}})

    def send_prompt(self, text: str) -> None:
        # `client_composed` delivers the text as written: an @path in it attaches no file.
        self.send({"type": "user", "client_composed": True, "message": {"role": "user", "content": text}})

    async def event(self) -> dict[str, Any]:
        while line := await self._stdout.readline():
            with suppress(ValueError):
                if isinstance(event := json.loads(line), dict):
                    return event
        self._stderr.seek(0)
        complaint = clip(self._stderr.read(2000).decode("utf-8", "replace"), 200)
        if "unknown option" in complaint:
            raise RouterError(f"This Claude Code lacks a flag that probes need ({complaint}). Run: claude update")
        raise RequestFailed(f"Claude Code ended early: {complaint or 'it gave no reason'}")

    async def output(self) -> str:
        self._stdin.close()
        return (await self._stdout.read()).decode("utf-8", "replace")


@asynccontextmanager
async def running(command: Sequence[str], folder: Path, environment: Mapping[str, str]) -> AsyncIterator[Process]:
    with tempfile.TemporaryFile() as stderr:
        pipe = asyncio.subprocess.PIPE
        try:
            child = await asyncio.create_subprocess_exec(
                *command, cwd=folder, env=environment, stdin=pipe, stdout=pipe, stderr=stderr, limit=_LONGEST_LINE
            )
        except OSError as error:
            raise RouterError(f"Cannot start {command[0]}: {error.strerror}. Reinstall Claude Code.") from error
        try:
            yield Process(child, stderr)
        finally:
            await _despite_cancellation(asyncio.create_task(_reap(child, _terminate(child))))


async def _despite_cancellation(task: asyncio.Task[None]) -> None:
    cancelled = None
    while not task.done():
        try:
            await asyncio.shield(task)
        except asyncio.CancelledError as error:
            cancelled = error
    if cancelled:
        raise cancelled


def _terminate(child: asyncio.subprocess.Process) -> list[psutil.Process]:
    """Ask first: a process that is killed leaves its session file in the user's Claude folder."""
    family: list[psutil.Process] = []
    if child.returncode is None:
        with suppress(psutil.Error):
            # On Windows the child is claude.cmd, and Claude Code is a grandchild. Paused, it can start no other.
            family.append(parent := psutil.Process(child.pid))
            parent.suspend()
            family += parent.children(recursive=True)
    for member in reversed(family):
        with suppress(psutil.Error):
            member.terminate()
            member.resume()
    return family


async def _reap(child: asyncio.subprocess.Process, family: list[psutil.Process]) -> None:
    with suppress(TimeoutError):
        await asyncio.wait_for(child.communicate(), _SECONDS_TO_EXIT)
    for member in family:
        with suppress(psutil.Error):
            member.kill()
    await child.wait()
