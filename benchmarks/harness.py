"""Running a command as a user would, with an empty home and no credential, and measuring it."""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
TRIGTUNE = str(Path(sys.executable).with_name("trigtune"))
CLAUDE_FOLDERS = sorted(ROOT.glob(".tools/claude-code-*/node_modules/.bin"))[-1:]


class Timing(NamedTuple):
    seconds: float
    megabytes: float
    output: str


def timed(command: Sequence[object], folder: Path, server_url: str | None = None) -> Timing:
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        # The pinned Claude Code comes first, and it has no login but the dummy key.
        path = os.pathsep.join([*map(str, CLAUDE_FOLDERS), os.environ["PATH"]])
        quiet = ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_TELEMETRY", "DISABLE_AUTOUPDATER")
        environment = {"PATH": path, "HOME": home, "LANG": "C.UTF-8", **dict.fromkeys(quiet, "1")}
        if server_url:
            environment |= {"ANTHROPIC_API_KEY": "sk-ant-dummy", "ANTHROPIC_BASE_URL": server_url}
            # The server refuses whatever is meant for another host.
            environment |= {"HTTPS_PROXY": server_url, "NO_PROXY": "127.0.0.1"}
        started = time.perf_counter()
        words = list(map(str, command))
        process = subprocess.Popen(words, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=out, stderr=err)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0), err.seek(0)
        if process.returncode:
            raise SystemExit(f"{' '.join(words)} exited {process.returncode}:\n{err.read().decode()[-2000:]}")
        return Timing(seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3), out.read().decode())


def write_skill(folder: Path, description: str, labels: dict[str, bool], body: str = "Do the task.\n") -> Path:
    (folder / "evals").mkdir(parents=True)
    (folder / "SKILL.md").write_text(f"---\nname: {folder.name}\ndescription: {description}\n---\n{body}")
    rows = [{"query": query, "should_trigger": label} for query, label in labels.items()]
    (folder / "evals" / "trigger_eval.json").write_text(json.dumps(rows))
    return folder


def write_library(folder: Path, skills: int, queries: int, seed: int = 0) -> Path:
    """Skills on made-up subjects. A should-trigger query starts with the number of its skill."""
    draw = random.Random(seed)
    vocabulary = ["".join(draw.choices("abcdefghiklmnoprstuvy", k=draw.randint(4, 9))) for _ in range(8000)]
    weights = [1 / rank for rank in range(20, len(vocabulary) + 20)]
    for number in range(skills):
        subject = draw.sample(vocabulary, 12)
        common = draw.choices(vocabulary, weights, k=400)

        def phrase(own: int, other: int, subject: list[str] = subject, common: list[str] = common) -> str:
            return " ".join(draw.sample(subject, own) + draw.sample(common, other))

        labels = {f"{number} {phrase(3, 7)}": True for _ in range(queries // 2)}
        labels |= {phrase(1, 9): False for _ in range(queries // 2)}
        body = "".join(f"## {phrase(2, 1)}\n\nMake the {phrase(3, 6)}.\n\n" for _ in range(20))
        write_skill(folder / f"skill-{number}", f"Handles {phrase(7, 18)}.", labels, body)
    return folder
