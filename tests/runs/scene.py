"""Small skills on disk, and a scripted model that routes by the words of a description."""

import json
import random
import subprocess
import sys
import time
from pathlib import Path

from tests.loopback import answer, skill

FRUIT = ["apple", "banana", "cherry", "damson", "elderberry", "fig", "grape", "hazelnut", "kiwi", "lemon"]
METALS = ["argon", "bronze", "copper", "dolomite", "emerald", "flint", "granite", "helium", "iron", "jade"]
WANTED = [f"peel the {fruit}" for fruit in FRUIT]
UNWANTED = [f"polish the {metal}" for metal in METALS]
WEAK, GOOD, GREEDY = "Helps in the kitchen.", "Use it to peel fruit.", "Use it to peel or polish anything."


def write_queries(path, wanted, unwanted):
    rows = [{"query": text, "should_trigger": text in wanted} for text in [*wanted, *unwanted]]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(rows), encoding="utf-8")
    return path


def write_skill(name="peeler", description=WEAK, wanted=WANTED, unwanted=UNWANTED, body="Take the skin off.\n"):
    folder = Path("skills", name)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "SKILL.md").write_text(f"---\nname: {name}\ndescription: {description}\n---\n{body}", encoding="utf-8")
    if wanted:
        write_queries(folder / "evals" / "trigger_eval.json", wanted, unwanted)
    return folder


def by_verb(request):
    """Calls a skill that the query names, or else the first whose description has the query's first word."""
    if request.turn == 0:
        ours = {name: text for name, text in request.listing.items() if name.endswith("er")}
        named = [name for name in ours if name in request.query]
        fitting = [name for name, text in ours.items() if f" {request.query.split()[0]} " in f"{text} "]
        if named or fitting:
            return skill((named or fitting)[0])
    return answer()


def sometimes(share, outcome, seed=0):
    coins = random.Random(seed)
    return lambda request: outcome if coins.random() < share else None


def start(*arguments, **options):
    command = [sys.executable, "-m", "trigtune", *map(str, arguments)]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, **{"encoding": "utf-8", **pipes, **options})


def trigtune(*arguments, status=0, **options):
    process = start(*arguments, **options)
    out, err = process.communicate(timeout=300)
    assert process.returncode == status, f"{out}\n{err}"
    assert "Traceback" not in str(err)
    return subprocess.CompletedProcess(arguments, status, out, err)


def result_of(*arguments, status=0):
    return json.loads(trigtune(*arguments, "--json", status=status).stdout)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def only_run():
    [folder] = Path("reports").glob("*/*")
    return folder
