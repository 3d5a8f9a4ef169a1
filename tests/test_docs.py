"""The manual's commands and examples run, and it names exactly the options that exist."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
import typer
import yaml

from tests.conftest import ROOT
from tests.loopback import answer, skill
from tests.runs.scene import start
from trigtune.cli.app import app
from trigtune.queries.find import QueryFinder
from trigtune.settings import load_settings
from trigtune.skills.find import walk_skills
from trigtune.skills.skill import read_skill

PAGES = [*sorted(ROOT.glob("README*.md")), *sorted(ROOT.glob("docs/*.md")), ROOT / "skills" / "trigtune" / "SKILL.md"]
OTHER_PROGRAMS = re.compile(r"^.*python -m .*$", re.MULTILINE)
OPTION = re.compile(r"(?<![\w-])--[a-z][a-z-]+")
REWRITTEN = "Writes a commit message from a diff."


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


def pages_with(language):
    return pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, language)], ids=lambda p: p.name)


def options_of(command):
    names = {name for parameter in command.params for name in parameter.opts if name.startswith("--")}
    return names.union(*map(options_of, getattr(command, "commands", {}).values()))


@pytest.fixture
def checkout(server):
    """The example skills, and a model that follows their labels, except that the demo's needs a rewrite to fire."""
    shutil.copytree(ROOT / "queries", "queries")
    skills = [read_skill(path) for path in walk_skills(Path("queries"))]
    owners = {q.text: one.name for one in skills for q in QueryFinder().find(one).queries if q.should_trigger}

    def route(request):
        named = [name for name in request.listing if name in request.query]
        owner = named[0] if named else owners.get(request.query)
        weak = owner == "commit-message-writer" and not named and request.listing[owner] != REWRITTEN
        return skill(owner) if owner and not weak and not request.turn else answer()

    draft = {kind: [f"{kind} {n}" for n in range(5)] for kind in ("should_trigger", "should_not_trigger")}
    server.route, server.rewrite = route, lambda request: draft if "test requests" in request.prompt else [REWRITTEN]


@pages_with("sh")
def test_the_commands_run(checkout, page):
    lines = [line for block in blocks(page, "sh") for line in block.splitlines()]
    for words in (shlex.split(line, comments=True) for line in lines if line.strip()):
        if words[0] == "make":
            subprocess.run(["make", "--dry-run", *words[1:]], cwd=ROOT, check=True, capture_output=True)
        elif words[0] == "trigtune":
            latest = max(Path().glob("reports/*/*"), key=lambda folder: folder.stat().st_mtime, default="")
            arguments, _, redirect = shlex.join(str(latest) if w == "RUN" else w for w in words).partition("'>'")
            process = start(*shlex.split(arguments)[1:])
            out, err = process.communicate()
            assert process.returncode == 0, f"{words}\n{out}\n{err}"
            if redirect:
                Path(redirect.strip()).write_text(out, encoding="utf-8")
        else:
            assert words in (["uv", "tool", "install", "."], ["pipx", "install", "."])


@pages_with("python")
def test_the_examples_run(checkout, page, tmp_path):
    for block in blocks(page, "python"):
        defined = {}
        exec(block, defined)
        for test in (value for name, value in defined.items() if name.startswith("test_")):
            test(tmp_path)
    assert list(Path("reports").glob("*/*/result.json"))


def test_the_example_defaults_load():
    [table] = blocks(ROOT / "docs" / "commands.md", "toml")
    Path("pyproject.toml").write_text(table)
    assert load_settings({}).model == ("sonnet", "haiku")


def test_the_workflows_commands_run(checkout, monkeypatch):
    [workflow] = blocks(ROOT / "docs" / "ci.md", "yaml")
    Path("queries").rename("skills")
    Path("baseline.json").write_text(start("audit", "skills", "--json").communicate()[0], encoding="utf-8")
    monkeypatch.setenv("TRIGTUNE_CHANGED", "true")
    for step in yaml.safe_load(workflow)["jobs"]["triggers"]["steps"]:
        if step.get("run", "").startswith("trigtune "):
            process = start(*shlex.split(step["run"])[1:])
            assert (process.communicate(), process.returncode)[1] == 0
    assert "Gate passed" in Path("summary.md").read_text(encoding="utf-8")


def test_the_readme_shows_what_the_demo_prints():
    shutil.copytree(ROOT / "queries", "queries")
    printed = start("optimize", "queries/commit-message-writer").communicate()[0]
    for page in ROOT.glob("README*.md"):
        shown = blocks(page, "text")[0].splitlines()
        assert [line for line in shown if line.removesuffix(' ..."') not in printed and line != "..."] == []


def test_every_option_is_documented_and_every_documented_option_exists():
    real = options_of(typer.main.get_command(app)) | {"--help"}
    assert set(OPTION.findall((ROOT / "docs" / "commands.md").read_text(encoding="utf-8"))) == real
    for page in PAGES:
        assert set(OPTION.findall(OTHER_PROGRAMS.sub("", page.read_text(encoding="utf-8")))) <= real, page.name


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "`", page.read_text(encoding="utf-8"))
    for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
