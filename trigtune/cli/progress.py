"""Progress on stderr, animated only on a terminal, and the review of drafted queries."""

import signal
import sys
import time
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from trigtune.cli.output import say
from trigtune.jobs.progress import Progress
from trigtune.queries.query import Query
from trigtune.text import clip, count, one_line, printable

if TYPE_CHECKING:
    from rich.status import Status

_SECONDS_BETWEEN_LINES = 30
_LABELS = {True: "Should trigger", False: "Should not trigger"}
_REVIEW = """\
To flip labels, type their numbers (3 12). To drop a query, add a minus (-7).
Enter accepts the list. Ctrl-C leaves the file for you to edit."""


class Stderr(Progress):
    def __init__(self) -> None:
        self._status: Status | None = None
        self._last_line_at = time.monotonic()

    def say(self, message: str) -> None:
        self.clear()
        say(message)

    def update(self, stage: str, probes: int, cost: float | None, leader: str) -> None:
        line = stage.capitalize() + (f": {count(probes, 'probe')} done" if probes else "")
        line += f", ${cost:.2f} spent" if cost else ""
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

    def review(self, queries: Sequence[Query], saved_as: Path) -> Sequence[Query] | None:
        if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
            return None
        self.say(f"The draft is saved as {saved_as}")
        kept = dict(enumerate(queries, 1))
        for label, heading in _LABELS.items():
            say(f"\n{heading}")
            for number, query in kept.items():
                if query.should_trigger == label:
                    say(f"{number:3}  {one_line(query.text)}")
        say(f"\n{_REVIEW}")
        while (answer := _read_line()) not in (None, "", "y", "yes"):
            words = str(answer).replace(",", " ").split()
            if not {word.removeprefix("-") for word in words} <= set(map(str, kept)):
                say(f"Nothing was changed.\n{_REVIEW}")
                continue
            for number in (number for number in map(int, words) if abs(number) in kept):
                if number < 0:
                    say(f"Dropped: {clip(kept.pop(-number).text, 60)}")
                else:
                    kept[number] = query = replace(kept[number], should_trigger=not kept[number].should_trigger)
                    say(f"{_LABELS[query.should_trigger]}: {clip(query.text, 55)}")
        return None if answer is None else list(kept.values())


def _read_line() -> str | None:
    # The event loop's handler only notes a Ctrl-C, and the loop is blocked while we wait.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        print("> ", end="", file=sys.stderr, flush=True)
        line = sys.stdin.readline()
    finally:
        signal.signal(signal.SIGINT, handler)
    return unicodedata.normalize("NFKC", line).strip().lower() if line else None


@contextmanager
def job_options(options: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """The options that a job takes, with progress shown until the block ends."""
    given = {name: value for name, value in options.items() if value != [] and name not in ("json", "debug", "dry_run")}
    progress = Stderr()
    try:
        yield given | {"progress": progress}
    finally:
        progress.clear()
