"""Drives a router or a writer from a synchronous test."""

import asyncio
import os
import shutil
import tempfile
from pathlib import Path

import psutil
from pydantic import BaseModel

from trigtune.backends.api.account import find_account
from trigtune.backends.api.router import ApiRouter, ApiWriter
from trigtune.backends.claude_code.login import find_login
from trigtune.backends.claude_code.router import ClaudeCodeRouter, ClaudeCodeWriter
from trigtune.backends.protocol import Probe
from trigtune.skills.listing import Entry, Listing

MODEL = "claude-sonnet-5-6"
QUERY = "word this commit for me"
LISTING = Listing(
    [
        Entry("commits", "Writes commit messages.", title="commit-writer"),
        Entry("history", "Explains the history of a repository."),
    ]
)
PATIENCE = 60
"""Seconds after which a test that would otherwise hang fails."""


class Candidates(BaseModel):
    candidates: list[str]


class Ledger:
    """A meter that writes down each call."""

    def __init__(self):
        self.reserved, self.settled = [], []

    async def reserve(self, most_input, most_output):
        assert len(self.reserved) == len(self.settled), "the last request was not settled"
        self.reserved.append((most_input, most_output))

    async def retry(self, failure):
        raise failure

    def settle(self, used):
        self.settled.append(used)
        assert len(self.reserved) == len(self.settled), "nothing was reserved"


class Rig:
    def __init__(self, runner):
        self._runner = runner
        self.router = self.writer = None
        self.meter = Ledger()

    def run(self, coroutine):
        return self._runner.run(asyncio.wait_for(coroutine, PATIENCE))

    def open(self, kind, *, workspace=None, model=MODEL):
        if kind == "api":
            self.router = ApiRouter(find_account(), [model], workspace, None)
            self.writer = ApiWriter(find_account(), model)
        else:
            login = self.run(find_login())
            self.router = ClaudeCodeRouter(login, [model], workspace, None)
            self.writer = ClaudeCodeWriter(login, model)
        return self

    def probing(self, query=QUERY, *, listing=LISTING, watch=("commits",), id="probe", meter=None):
        probe = Probe(query, listing, frozenset(watch), self.router.models[0], id, meter or self.meter)
        return self.router.probe(probe)

    def probe(self, query=QUERY, **details):
        return self.run(self.probing(query, **details))

    def probe_all(self, queries, **details):
        """Each query's observation or exception, with all of them in flight together."""

        async def together():
            probes = (self.probing(query, id=f"p{n}", meter=Ledger(), **details) for n, query in enumerate(queries))
            return await asyncio.gather(*probes, return_exceptions=True)

        return self.run(together())

    def cancel_when(self, condition, coroutine):
        async def interrupted():
            task = asyncio.create_task(coroutine)
            while not condition() and not task.done():
                await asyncio.sleep(0.005)
            task.cancel()
            await asyncio.wait([task])
            assert task.cancelled()

        self.run(interrupted())

    def write(self, prompt="Write two descriptions."):
        return self.run(self.writer.write(prompt, Candidates, self.meter))

    def close(self):
        for backend in filter(None, (self.router, self.writer)):
            self.run(backend.close())
        self.router = self.writer = None


def in_turns(*replies):
    return lambda request: replies[request.turn]


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def claude_home():
    return Path(os.environ["CLAUDE_CONFIG_DIR"])


def install_script(folder, monkeypatch, script):
    """Put a shell script on PATH under Claude Code's name."""
    put(folder / "claude", f"#!{shutil.which('sh')}\n{script}\n").chmod(0o755)
    monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)


def processes_left():
    """Found by their working folder, so that one whose parent has died is found too."""
    scratch = str(Path(tempfile.gettempdir()).resolve())
    return [process for process in psutil.process_iter(["cwd"]) if (process.info["cwd"] or "").startswith(scratch)]


def scratch_left():
    return list(Path(tempfile.gettempdir()).iterdir())
