"""Time and peak memory of `lint` on 500 and 5,000 generated skills, beside the spec's reference validator.

python -m benchmarks.lint [--reference-python PATH]
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from tabulate import tabulate

SIZES = (500, 5000)
_REPEATS = 3
_LINT = (
    "from trigtune.jobs.lint import lint\nfrom trigtune.reporting.findings import render_lint",
    "result = lint(root)\nrender_lint(result)\nchecked = len(result.skills)",
)
_REFERENCE = (
    "from skills_ref import validate",
    "checked = len([validate(folder) for folder in sorted(root.iterdir())])",
)
# Imports are left out of the time, or they would hide how the work grows.
_HARNESS = """
import json, pathlib, resource, sys, time
{imports}
root = pathlib.Path(sys.argv[1])
wall, cpu = time.perf_counter(), time.process_time()
{work}
wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(json.dumps([checked, wall, cpu, peak / 1e6]))
"""


class Cost(NamedTuple):
    skills: int
    seconds: float
    cpu_seconds: float
    megabytes: float


def generate(root: Path, size: int) -> None:
    """Skills of about 6 kB, with words as unevenly common as real ones, and links, code and mixed YAML styles."""
    chance = random.Random(size)
    vocabulary = ["".join(chance.choices("abcdefghijklmnopqrstuvwxyz", k=chance.randint(2, 9))) for _ in range(8000)]
    weights = list(accumulate(1 / rank for rank in range(1, len(vocabulary) + 1)))

    def words(number: int) -> str:
        return " ".join(chance.choices(vocabulary, cum_weights=weights, k=number))

    for number in range(size):
        folder = root / f"skill-{number:04}"
        (folder / "references").mkdir(parents=True)
        (folder / "references" / "guide.md").write_text(words(20))
        style = chance.choices(["{}. Use when {}.", '"{}: {}"', ">-\n  {}\n  {}", "{}. Use when: {}"], [12, 4, 3, 1])[0]
        sections = [
            f"## {words(3)}\n\n{words(50)}\n\n- `{words(2)}` {words(8)}\n- {words(10)}\n\n```sh\n{words(6)}\n```\n"
            for _ in range(12)
        ]
        (folder / "SKILL.md").write_text(
            f"---\nname: {folder.name}\ndescription: {style.format(words(20), words(30))}\nlicense: MIT\n---\n\n"
            f"See [the guide](references/guide.md).\n\n" + "\n".join(sections)
        )


def measure(python: str, program: tuple[str, str], root: Path) -> Cost:
    """The best of a few runs, each in a process of its own so that the peak is its own."""
    command = [python, "-c", _HARNESS.format(imports=program[0], work=program[1]), str(root)]
    runs = [json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout) for _ in range(_REPEATS)]
    return Cost(*map(min, zip(*runs, strict=True)))


def main(arguments: Sequence[str] = ()) -> None:
    parser = argparse.ArgumentParser(description="Time lint on thousands of generated skills.")
    parser.add_argument("--reference-python", metavar="PATH", help="an interpreter that has skills-ref installed")
    reference_python = parser.parse_args(arguments).reference_python
    with tempfile.TemporaryDirectory() as scratch:
        roots = [Path(scratch, str(size)) for size in SIZES]
        for root, size in zip(roots, SIZES, strict=True):
            generate(root, size)
        small, large = (measure(sys.executable, _LINT, root) for root in roots)
        reference = measure(reference_python, _REFERENCE, roots[-1]) if reference_python else None

    rows = [("lint", *small), ("lint", *large), *([("skills-ref", *reference)] if reference else [])]
    print(tabulate(rows, ["", "skills", "seconds", "CPU seconds", "peak MB"], floatfmt=("", "", ".2f", ".2f", ".0f")))
    skills, seconds, cpu, memory = (after / before for before, after in zip(small, large, strict=True))
    print(
        f"\n{skills:.0f} times the skills: {seconds:.1f} times the time, {cpu:.1f} times the CPU time and "
        f"{memory:.1f} times the memory (target: at most 12)."
    )
    if reference:
        print(
            f"lint is {reference.seconds / large.seconds:.1f} times as fast as skills-ref, and "
            f"{reference.cpu_seconds / large.cpu_seconds:.1f} times by CPU time (target: at least 2)."
        )


if __name__ == "__main__":
    main(sys.argv[1:])
