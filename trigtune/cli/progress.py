"""Progress on stderr, animated only on a terminal, and the review of drafted queries."""

import re
import signal
import sys
import time
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from trigtune.cli.output import say
from trigtune.jobs.progress import Progress
from trigtune.queries.query import Query
from trigtune.text import clip, count, one_line, printable

if TYPE_CHECKING:
    from rich.status import Status

_SECONDS_BETWEEN_LINES = 30
_REVIEW = "Enter accepts. Numbers flip a label (3 12), -numbers drop a query (-7), Ctrl-C leaves the file to edit."


class Stderr(Progress):
    def __init__(self) -> None:
        self._status: Status | None = None
        self._last_line_at = time.monotonic()

    def say(self, message: str) -> None:
        self.clear()
        say(message)

    def update(self, stage: str, probes: int, cost: float | None, leader: str) -> None:
        line = f"{stage.capitalize()}: {count(probes, 'probe')} done" + (f", ${cost:.2f} spent" if cost else "")
        if sys.stderr.isatty():
            self._animate(line + (f'\nLeader: "{printable(clip(leader, 200))}"' if leader else ""))
        elif time.monotonic() - self._last_line_at > _SECONDS_BETWEEN_LINES:
            self._last_line_at = time.monotonic()
            say(line)

    def _animate(self, lines: str) -> None:
        from rich.console import Console
        from rich.text import Text

        text = Text(lines, no_wrap=True, overflow="ellipsis")
        if self._status is None:
            self._status = Console(stderr=True).status(text, spinner="line")
            self._status.start()
        self._status.update(text)

    def clear(self) -> None:
        if self._status:
            self._status.stop()
            self._status = None

    def review(self, queries: Sequence[Query]) -> Sequence[Query] | None:
        if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
            return None
        self.clear()
        kept = dict(enumerate(queries, 1))
        while True:
            for label, heading in ((True, "Should trigger"), (False, "Should not trigger")):
                say(f"\n{heading}")
                for number, query in kept.items():
                    if query.should_trigger == label:
                        say(f"{number:3}  {one_line(query.text)}")
            say(f"\n{_REVIEW}")
            answer = _read_line()
            if answer is None or answer.lower() in ("", "y", "yes"):
                return None if answer is None else list(kept.values())
            for number in map(int, re.findall(r"(?<!\d)-?\d{1,4}", answer)):
                if number in kept:
                    kept[number] = replace(kept[number], should_trigger=not kept[number].should_trigger)
                kept.pop(-number, None)


def _read_line() -> str | None:
    # The event loop's handler only notes a Ctrl-C, and the loop is blocked while we wait.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        print("> ", end="", file=sys.stderr, flush=True)
        line = sys.stdin.readline()
    finally:
        signal.signal(signal.SIGINT, handler)
    return unicodedata.normalize("NFKC", line).strip() if line else None


@contextmanager
def job_options(options: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """The options that a job takes, with progress shown until the block ends."""
    given = {name: value for name, value in options.items() if value != [] and name not in ("json", "debug", "dry_run")}
    progress = Stderr()
    try:
        yield given | {"progress": progress}
    finally:
        progress.clear()
