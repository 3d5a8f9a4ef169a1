import json
import os
import re
import statistics
from collections import Counter
from pathlib import Path

import pytest
import yaml

from tests.conftest import ROOT
from tests.skills.writing import ALIAS_BOMB, unlike_words, write_raw, write_skill
from trigtune.errors import InputError
from trigtune.jobs.lint import lint
from trigtune.reporting.findings import render_lint
from trigtune.skills.find import claude_home


def found(*paths, strict=False):
    return [(finding.check, finding.severity, finding.line) for finding in lint(*paths, strict=strict).findings]


def checks_by_name(*paths):
    return {skill.name: [finding.check for finding in skill.findings] for skill in lint(*paths).skills}


def test_a_sound_skill_has_the_documented_result():
    path = write_skill("pdf", "Reads <PDF> files")
    result = lint()
    document = json.loads(result.model_dump_json())
    assert document["skills"] == [
        {"path": str(path), "name": "pdf", "description": "Reads &lt;PDF&gt; files", "listed": True, "findings": []}
    ]
    assert (document["format_version"], document["router"], document["run_dir"]) == (1, None, None)
    assert set(document["usage"].values()) == {0}
    assert not result.failed
    assert render_lint(result) == "1 skill: no findings."


def test_a_skill_is_checked_once_however_it_is_named():
    write_skill(".claude/skills/pdf")
    assert len(lint("pdf", ".claude", Path(".claude/skills/pdf/SKILL.md").absolute()).skills) == 1


@pytest.mark.parametrize(
    ("path", "cause"), [("absent", "No skill found"), ("empty", "no SKILL.md"), ("notes.md", "not a skill")]
)
def test_a_path_with_no_skill_is_an_input_error(path, cause):
    write_skill("pdf")
    Path("empty").mkdir()
    Path("notes.md").write_text("Notes")
    with pytest.raises(InputError, match=cause):
        lint("pdf", path)


@pytest.mark.parametrize(
    ("content", "check", "line"),
    [
        ("---\ndescription: A\n---\nB".encode("utf-16"), "encoding", 1),
        ("---\nname: demo\ndescription: Café\n---\nB".encode("cp1252"), "encoding", 3),
        ("---\ndescription: A\nB", "frontmatter-unclosed", 1),
        ("<!-- c -->\n---\ndescription: A\n---\nB", "frontmatter-misplaced", 1),
        ("---\nname: demo\ndescription: A --- B\n---\nB", "frontmatter-cut", 3),
        ("---\nname: demo\ndescription: 'It's'\n---\nB", "frontmatter-invalid", 3),
        ("---\nname: demo\n---\nB", "description-missing", 1),
        ("---\ndescription: Fixes issue #12\n---\nB", "description-cut", 2),
        ("---\ndescription: " + "x" * 1537 + "\n---\nB", "description-too-long", 2),
        ("---\ndescription: A\n---\n" + "x" * 1_000_000, "file-too-large", 1),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 25 else "",
)
def test_what_the_runtime_loses_is_an_error(content, check, line):
    write_raw("demo", content)
    assert found() == [(check, "error", line)]
    assert lint().failed


@pytest.mark.parametrize(
    ("fields", "body", "check", "line"),
    [
        ("name: other\n", "B", "name-mismatch", 3),
        ("", "\n", "body-empty", 3),
        ("", "line\n" * 501, "body-too-long", 3),
        ("", "One\nSee [the guide](docs/guide.md#top).", "missing-file", 5),
        ("when_to_use: " + "x" * 1600 + "\ndisable-model-invocation: true\n", "B", "description-too-long", 2),
    ],
    ids=["name", "empty", "long", "link", "never listed"],
)
def test_all_else_is_a_warning(fields, body, check, line):
    write_skill("demo", fields=fields, body=body)
    assert found() == [(check, "warning", line)]
    assert not lint().failed


@pytest.mark.parametrize(
    "body",
    [
        "[search](url) [site](https://example.com/a.md) [top](#top) [file](path/to/file.md) [a]({name}.md)",
        "```\n[in code](gone.md)\n```\n`[in a span](gone.md)`",
        "Run `scripts/build.sh` in the user's project.",
        "[there](my%20notes.md)",
        "A stray \0 in the body.",
        "line\n" * 500,
    ],
    ids=["placeholders", "code", "project file", "escaped", "nul", "500 lines"],
)
def test_a_working_body_gets_no_finding(body):
    write_skill("demo", "Does a job  # a real comment", body=body)
    Path("demo/my notes.md").touch()
    assert found() == []


def test_a_code_span_is_a_reference_when_the_skill_has_that_folder():
    write_skill("demo", body="Run `scripts/gone.py`, then `scripts/there.py`.")
    write_raw("demo/scripts", "", "there.py")
    assert [finding.message.rpartition(": ")[2] for finding in lint().findings] == ["scripts/gone.py"]


@pytest.mark.parametrize(
    ("front", "check"),
    [
        ("name: demo\ndescription: Use when: asked", "spec-yaml"),
        ("description: A", "spec-name"),
        ("name: demo\ndescription: " + "x" * 1025, "spec-length"),
        ("name: demo\ndescription: A\nargument-hint: file", "spec-field"),
    ],
    ids=["yaml", "name", "length", "field"],
)
def test_only_strict_holds_a_skill_to_the_spec(front, check):
    write_raw("demo", f"---\n{front}\n---\nBody")
    assert found() == []
    assert [finding[:2] for finding in found(strict=True)] == [(check, "error")]


def test_one_bad_file_never_stops_the_others():
    write_skill("skills/good")
    write_skill("skills/bomb", fields=ALIAS_BOMB)
    write_skill("skills/deep", fields="key: " + "[" * 60 + "]" * 60 + "\n")
    write_raw("skills/binary", bytes(range(256)) * 10)
    write_raw("skills/lower", "---\ndescription: A\n---\nB", "skill.md")
    for folder in ("pipe", "loop", "folder/SKILL.md"):
        Path("skills", folder).mkdir(parents=True)
    os.mkfifo("skills/pipe/SKILL.md")
    Path("skills/loop/SKILL.md").symlink_to("SKILL.md")
    Path("skills/dangling").symlink_to("gone")
    Path("skills/circle").symlink_to("circle")

    assert checks_by_name() == {
        "good": [],
        "binary": ["encoding"],
        "lower": ["file-name"],
        **{name: ["unreadable"] for name in ("bomb", "deep", "pipe", "folder")},
        **{name: ["symlink-dangling"] for name in ("loop", "dangling", "circle")},
    }
    assert all(finding.message and finding.fix and finding.severity == "error" for finding in lint().findings)


def test_names_and_descriptions_are_compared_only_within_a_listing():
    text = "Reads PDF files and fills in their forms when the user asks for"
    write_skill("one/skills/office/pdf", f"{text} it")
    write_skill("one/skills/legal/pdf", "Signs contracts")
    write_skill("one/skills/forms", f"{text} that")
    write_skill("two/skills/pdf", f"{text} it")
    assert found("two", "one/skills/forms") == []
    assert sorted((finding.check, Path(finding.path).parent.as_posix()) for finding in lint().findings) == [
        ("description-similar", "one/skills/forms"),
        ("description-similar", "one/skills/office/pdf"),
        ("name-duplicate", "one/skills/legal/pdf"),
        ("name-duplicate", "one/skills/office/pdf"),
    ]


def test_a_project_skill_that_the_users_hides_is_an_error():
    write_skill(claude_home() / "skills" / "pdf", "The user's")
    project = write_skill(".claude/skills/pdf", "The project's")
    [finding] = lint(".", claude_home()).findings
    assert (finding.check, finding.severity, finding.path) == ("name-hidden", "error", str(project))


def test_a_skill_under_a_category_is_lost_unless_it_is_linked():
    write_skill(".claude/skills/office/pdf")
    assert found() == [("folder-nested", "error", 1)]
    Path(".claude/skills/pdf").symlink_to("office/pdf")
    assert not lint().failed


def test_a_listing_over_budget_names_the_skills_that_lose_their_description():
    for number in range(25):
        write_skill(f"skills/s{number:02}", unlike_words(number, 1000))
    write_skill("skills/manual", unlike_words(99, 1000), fields="disable-model-invocation: true\n")
    result = lint()
    assert {name: checks for name, checks in checks_by_name().items() if checks} == {
        "s23": ["listing-budget"],
        "s24": ["listing-budget"],
    }
    assert not result.failed
    assert render_lint(result).count("listing-budget") == 1
    assert "only the name of 2 skills: s23, s24" in render_lint(result)


def test_the_terminal_gets_the_place_the_fix_and_no_control_codes():
    write_skill("demo", fields='name: "red\\e[31m\\nnext"\n')
    assert render_lint(lint()).split("\n") == [
        f'{Path("demo/SKILL.md")}:3: warning [name-mismatch] The name is "red\\x1b[31m\\nnext", '
        'but the model calls the skill by its folder, "demo"',
        "    Fix: Make them the same",
        "",
        "1 skill: 0 errors, 1 warning.",
    ]


def test_a_folder_name_that_is_not_utf8_still_gives_json():
    try:
        write_skill(os.fsdecode(b"caf\xe9"), "Orders coffee", fields="name: cafe\n")
    except OSError:
        pytest.skip("This file system takes only UTF-8 names.")
    assert json.loads(lint().model_dump_json())["skills"][0]["name"] == "caf\\udce9"


def test_the_corpus_has_the_errors_that_were_checked_and_few_warnings(corpus):
    result = lint(corpus / "pairs", corpus / "odd")
    assert Counter(finding.check for finding in result.findings if finding.severity == "error") == {
        "description-cut": 3,
        "description-missing": 5,
        "file-name": 4,
        "frontmatter-cut": 1,
        "frontmatter-invalid": 1,
        "frontmatter-misplaced": 4,
        "frontmatter-unclosed": 4,
    }
    assert statistics.median(len(skill.findings) for skill in result.skills) == 0


def test_the_pre_commit_hook_takes_skill_files_only():
    [hook] = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    names = ["SKILL.md", "a/b/skill.md", "a/MY_SKILL.md", "a/SKILL.md.bak"]
    assert [name for name in names if re.search(hook["files"], name)] == names[:2]
