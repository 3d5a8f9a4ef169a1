"""The journal: a line for everything that was paid for, written as it ends, so that a run can be resumed."""

import json
import time
import uuid
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from filelock import FileLock, Timeout

from trigtune.backends.protocol import Observation, Tokens
from trigtune.errors import InputError

FILE_NAME = "journal.jsonl"
FORMAT_VERSION = 1
Line = dict[str, Any]


@dataclass
class Totals:
    failed_probes: int = 0
    rewrites: int = 0
    tokens: Tokens = field(default_factory=Tokens)
    cost: float = 0.0
    held: float = 0.0
    """The worst-case cost of the requests that have no reply."""
    dearest: float = 0.0


class Journal:
    """Holds its lines in memory until `kept_in` gives it a folder."""

    def __init__(self) -> None:
        self.header: Line = {}
        self.totals = Totals()
        self.sent: set[str] = set()
        """Every attempt at a probe."""
        self.unanswered: dict[str, float] = {}
        self.answered: set[str] = set()
        self.observations: dict[str, Observation] = {}
        self.answers: dict[str, Any] = {}
        self.failures: Counter[str] = Counter()
        self.batches: dict[str, list[str]] = {}
        self.unconfirmed_batches: list[tuple[float, list[str]]] = []
        self._unwritten: list[Line] = []
        self._file: IO[bytes] | None = None

    @property
    def holds_work(self) -> bool:
        return bool(self.observations or self.answers or self.batches or self.unconfirmed_batches)

    @contextmanager
    def kept_in(self, folder: Path) -> Iterator[None]:
        """Take in what the folder's journal holds, and append to it. No other process can do so meanwhile."""
        path, lock = folder / FILE_NAME, FileLock(folder / ".lock", blocking=False)
        try:
            lock.acquire()
            file = path.open("a+b")
        except Timeout as error:
            raise InputError(f"Another process is working on {folder}. Wait for it, or stop it.") from error
        except OSError as error:
            lock.release()
            raise InputError(f"Cannot write {path}: {error.strerror}. Check the folder's permissions.") from error
        try:
            with file:
                file.seek(0)
                whole = 0
                for line, length in _lines(file, path):
                    self._take_in(line)
                    whole += length
                file.truncate(whole)
                self._file = file
                yield
        finally:
            self._file = None
            lock.release()

    def begin(self, **header: Any) -> None:
        """Each resumption writes a header of its own, and the last one counts."""
        salt = self.header.get("salt") or uuid.uuid4().hex[:8]
        earlier, self._unwritten = self._unwritten, []
        self.write("run", format_version=FORMAT_VERSION, salt=salt, **header)
        self._unwritten = earlier
        self._flush()

    def write(self, kind: str, **fields: Any) -> None:
        line = {"type": kind, **fields}
        self._take_in(line)
        self._unwritten.append(line)
        self._flush()

    def record_submitting(self, requests: list[str]) -> None:
        self.write("submitting", at=time.time(), requests=requests)

    def record_batch(self, batch: str | None, requests: list[str]) -> None:
        self.write("batch", id=batch, requests=requests)

    def _flush(self) -> None:
        if self._file:
            text = "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in self._unwritten)
            self._unwritten.clear()
            try:
                # A lone surrogate comes out as \udXXX, which is also its JSON escape.
                self._file.write(text.encode("utf-8", "backslashreplace"))
                self._file.flush()
            except OSError as error:
                raise InputError(f"Cannot write the journal: {error.strerror}. Fix that, then resume.") from error

    def _take_in(self, line: Line) -> None:
        totals = self.totals
        match line["type"]:
            case "run":
                self.header = line
            case "sent":
                self.sent.add(line["id"])
            case "withheld":
                self.sent.discard(line["id"])
            case "request":
                self.unanswered[line["id"]] = line["most"]
                totals.held += line["most"]
            case "reply":
                self.answered.add(line["id"])
                totals.held -= self.unanswered.pop(line["id"], 0.0)
                totals.tokens = totals.tokens.plus(Tokens(*line["tokens"]))
                totals.cost += line["cost"]
                totals.dearest = max(totals.dearest, line["cost"])
            case "probe":
                self.observations[line["key"]] = Observation(tuple(line["skills"]), tuple(line["tools"]), line["reply"])
            case "failure":
                self.failures[line["key"]] += 1
                totals.failed_probes += 1
            case "rewrite":
                self.answers[line["key"]] = line["answer"]
                totals.rewrites += 1
            case "submitting":
                self.unconfirmed_batches.append((line["at"], line["requests"]))
            case "batch":
                self.unconfirmed_batches = [sent for sent in self.unconfirmed_batches if sent[1] != line["requests"]]
                if line["id"]:
                    self.batches[line["id"]] = line["requests"]


def read_header(folder: Path) -> Line:
    """The latest header of a stored run, with the probes `done` and what it was `stopped_by` since, if anything."""
    path = folder / FILE_NAME
    header: Line = {}
    done = 0
    if path.is_file():
        with path.open("rb") as file:
            for line, _ in _lines(file, path):
                done += line["type"] == "probe"
                if line["type"] == "run":
                    header = line
                elif line["type"] == "stop":
                    header["stopped_by"] = line["reason"]
    if "settings" not in header:
        raise InputError(f"{folder} holds no run to resume. Give a run folder with a {FILE_NAME}, or start afresh.")
    if header["format_version"] > FORMAT_VERSION:
        raise InputError(f"{folder} was written by a newer trigtune. Upgrade to resume it.")
    return header | {"done": done}


def _lines(file: IO[bytes], path: Path) -> Iterator[tuple[Line, int]]:
    """Each line and its length. The last may be torn, by a kill in the middle of a write, and is then left out."""
    for number, raw in enumerate(file, 1):
        try:
            line = json.loads(raw)
        except ValueError:
            line = None
        if isinstance(line, dict) and "type" in line and raw.endswith(b"\n"):
            yield line, len(raw)
        elif file.read(1):
            raise InputError(f"Line {number} of {path} is damaged. Delete that line, then resume.")
