"""What users have stored must open whole in every later release. Never regenerate the files under tests/stored."""

import json
import shutil
from pathlib import Path

import pytest

import trigtune
from tests.runs.scene import GOOD
from tests.runs.scene import trigtune as run
from tests.runs.test_library import ByVerb

STORED = Path(__file__).parents[1] / "stored"


@pytest.fixture(params=sorted(STORED.iterdir()), ids=lambda folder: folder.name)
def runs(request):
    shutil.copytree(request.param, Path(), dirs_exist_ok=True)
    return {json.loads(file.read_bytes())["command"]: file.parent for file in Path("reports").glob("*/*/result.json")}


def holds(whole, part):
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


@pytest.mark.parametrize("command", ["optimize", "eval", "audit"])
def test_a_stored_result_opens_whole(runs, command):
    stored = json.loads((runs[command] / "result.json").read_bytes())
    assert holds(json.loads(run("report", runs[command], "--json").stdout), stored)


def test_a_stored_journal_resumes_without_repeating_a_probe(runs):
    result = trigtune.evaluate("skills/peeler", router=ByVerb(), resume=runs["eval"])
    assert (result.description, result.summary.passed, result.usage.probes) == (GOOD, 6, 6)


def test_a_stored_run_applies(runs):
    assert trigtune.apply(runs["optimize"]).changed
    assert GOOD in Path("skills/peeler/SKILL.md").read_text()
