import base64
import json
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from tests.skills.writing import write_raw, write_skill
from trigtune.errors import InputError
from trigtune.jobs.lint import lint
from trigtune.skills import frontmatter
from trigtune.skills.faults import require_measurable
from trigtune.skills.listing import CUT_AT, Entry, Listing
from trigtune.skills.skill import parse_skill, read_skill

SYNTAX = st.sampled_from([*"\"'#:-\\|>&*![]{}\t\r\n \x85\u2028\ufeff\0", "---", ": ", " #", "🎉", "\\ud83c\\udf89"])
TEXT = st.lists(SYNTAX | st.text(max_size=4)).map("".join)


def test_lint_agrees_with_every_recorded_frontmatter(corpus):
    cases = json.loads((corpus / "frontmatter_cases.json").read_bytes())
    for case in cases:
        content = base64.b64decode(case["content_base64"]) if "content_base64" in case else case["content"]
        write_raw(case["folder"], content, case["file_name"])

    skills = json.loads(lint().model_dump_json())["skills"]

    assert len(cases) == 61
    assert {skill["name"]: (skill["listed"], skill["description"]) for skill in skills} == {
        case["folder"]: (case["listed"], case["description"]) for case in cases
    }


@given(TEXT, st.sampled_from(["", "argument-hint: [a] [b]\n", "metadata:\n\tkey: value\n"]))
def test_a_quoted_description_reads_back_beside_odd_fields(text, other):
    front = frontmatter.parse(f"---\n{other}{frontmatter.description_line(text)}\nname: kept\n---\nBody")
    assert (front.text("description"), front.text("name")) == (text, "kept")


@given(TEXT)
def test_a_quoted_description_is_one_line_of_strict_yaml(text):
    line = frontmatter.description_line(text)
    assert yaml.safe_load(line) == {"description": text}
    assert len(line.splitlines()) == 1
    assert "---" not in line


@given(TEXT)
def test_any_frontmatter_gives_one_line_of_listing_and_spans_inside_the_fences(text):
    skill = parse_skill(Path("demo/SKILL.md"), f"---\ndescription: {text}\n---\nBody")
    assert len(skill.entry().line.splitlines()) == 1
    for field in skill.front.fields.values():
        assert skill.front.start <= field.start <= field.end <= skill.front.end


@pytest.mark.parametrize(
    ("content", "listed"),
    [
        ("---\ndescription: Use when: asked\n---\nBody", "Use when: asked"),
        ("\ufeff---\r\ndescription: Use when: asked\r\n---\r\nBody", "Use when: asked"),
        ("---\ndescription: A\nwhen_to_use: B\n---\nBody", "A - B"),
        ("---\ndescription: |\n  a <b>\n  c\n---\nBody", "a &lt;b&gt; c"),
        ('---\ndescription: "\\ud83c\\udf89 done"\n---\nBody', "🎉 done"),
        ("---\nname: demo\n---\n\n# Heading\nMore", "Heading"),
        ("x" * 200, "x" * 97 + "..."),
        ("---\ndescription: a\0b\n---\nBody", "Body"),
    ],
)
def test_what_is_listed(content, listed):
    assert parse_skill(Path("demo/SKILL.md"), content).entry().text == listed


def test_the_cut_counts_utf16_units():
    assert Entry("a", "x" * CUT_AT).text == "x" * CUT_AT
    assert Entry("a", "x" + "🎉" * 768).text == "x" + "🎉" * 767 + "…"


def test_a_call_resolves_by_folder_before_title():
    listing = Listing([Entry("a", "One", title="b"), Entry("b", "Two"), Entry("c", "Three", title="Sea")])
    assert [listing.resolve(called) for called in ("b", "/a", "Sea", "kit:c", "d")] == ["b", "a", "c", "c", "d"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("---\ndescription: A\ndisable-model-invocation: true\n---\nBody", "never lists .*disable-model-invocation"),
        ("---\ndescription: A\n---\nBody".encode("utf-16"), "UTF-16"),
        ("---\ndescription: Café\n---\nBody".encode("cp1252"), "not UTF-8"),
        ("\n---\ndescription: A\n---\nBody", "blank line"),
    ],
)
def test_a_skill_that_would_be_measured_as_garbage_is_refused(content, cause):
    with pytest.raises(InputError, match=cause):
        require_measurable(read_skill(write_raw("demo", content)))


def test_a_skill_that_paths_hides_is_measured_with_a_notice():
    [notice] = require_measurable(read_skill(write_skill("demo", fields='paths: "*.py"\n')))
    assert "measured as if active" in notice
