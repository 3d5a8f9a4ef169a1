import os
import stat
from pathlib import Path

import pytest
import yaml

from tests.skills.writing import AWKWARD, corpus_skills, write_raw, write_skill
from trigtune.errors import InputError
from trigtune.files import MEGABYTE
from trigtune.skills.edit import SkillFile
from trigtune.skills.frontmatter import description_line
from trigtune.skills.skill import read_skill

LINE = description_line(AWKWARD)


def apply(path, description=AWKWARD):
    file = SkillFile(path)
    edit = file.plan(description)
    file.apply(edit, description)
    return lambda: SkillFile(path).undo(edit, file.skill.description)


def test_every_corpus_skill_reads_back_and_undoes_or_is_left_alone(corpus):
    sources, refused = corpus_skills(corpus), []
    for number, source in enumerate(sources):
        original = source.read_bytes()
        path = write_raw(f"skill{number}", original, source.name)
        try:
            undo = apply(path)
        except InputError:
            refused.append(source)
        else:
            assert read_skill(path).description == AWKWARD, source
            assert read_skill(path).body.strip() == read_skill(source).body.strip(), source
            undo()
        assert path.read_bytes() == original, source
    assert (len(sources), len(refused)) == (219, 10)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("---\ndescription: Use when: asked\nname: a\n---\nB", "---\n{}\nname: a\n---\nB"),
        ("\ufeff---\r\n# why\r\ndescription: Old\r\n---\r\nB\r\n", "\ufeff---\r\n# why\r\n{}\r\n---\r\nB\r\n"),
        ("---\ndescription: >- # note\n  Old\n  text\n\nname: a\n---\n", "---\n{} # note\n\nname: a\n---\n"),
        ("---\ndescription: Old  # note\n---\n", "---\n{}  # note\n---\n"),
        ("---\nargument-hint: [a] [b]\ndescription: Old\n---\n", "---\nargument-hint: [a] [b]\n{}\n---\n"),
        ("---\ntitle: 🎉 日本\ndescription: 'Old\n  text'\n---\n", "---\ntitle: 🎉 日本\n{}\n---\n"),
        ('---\ndescription: "\\ud83c\\udf89 Old" # note\n---\n', "---\n{} # note\n---\n"),
        ("---\ndescription:\nname: a\n---\nB", "---\n{}\nname: a\n---\nB"),
        ("---\r\nname: a\r\n---\r\nB", "---\r\nname: a\r\n{}\r\n---\r\nB"),
        ("\ufeff# Title\n", "\ufeff---\n{}\n---\n# Title\n"),
    ],
)
def test_only_the_description_changes(before, after):
    path = write_raw("demo", before)
    undo = apply(path)
    assert path.read_bytes() == after.format(LINE).encode()
    undo()
    assert path.read_bytes() == before.encode()


def test_a_lenient_description_with_a_bom_and_crlf_is_written_as_valid_yaml():
    path = write_raw("demo", "\ufeff---\r\nname: demo\r\ndescription: Use when: asked\r\n---\r\nBody\r\n")
    apply(path)
    assert yaml.safe_load(path.read_text("utf-8").split("---")[1]) == {"name": "demo", "description": AWKWARD}


def test_a_body_that_is_not_utf8_keeps_its_bytes():
    body = "手順\n".encode("cp932")
    path = write_raw("demo", b"---\ndescription: Old\n---\n" + body)
    apply(path)
    assert path.read_bytes() == f"---\n{LINE}\n---\n".encode() + body


def test_a_link_stays_a_link_and_the_mode_is_kept():
    real = write_skill("real")
    real.chmod(0o640)
    link = Path("linked/SKILL.md")
    link.parent.mkdir()
    link.symlink_to(real.absolute())
    apply(link)
    assert link.is_symlink()
    assert read_skill(real).description == AWKWARD
    assert stat.S_IMODE(real.stat().st_mode) == 0o640
    assert list(real.parent.iterdir()) == [real]


def test_undo_keeps_later_changes_to_the_rest():
    path = write_skill("demo", "Old")
    undo = apply(path)
    path.write_bytes(path.read_bytes().replace(b"---\n", b"---\nname: demo\n", 1) + b"More.\n")
    undo()
    assert path.read_text() == "---\nname: demo\ndescription: Old\n---\nDo the work.\nMore.\n"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\n---\ndescription: Old\n---\n", "blank line"),
        (b'---\ndescription: "Old\n---\n', "does not parse"),
        ("---\ndescription: Old\n---\n".encode("utf-16"), "UTF-16"),
        (b"---\ndescription: &text Old\nwhen_to_use: *text\n---\n", "would not read back"),
        (b"---\ndescription: Old\n---\n".ljust(MEGABYTE, b"x"), "would skip it"),
    ],
    ids=["blank line", "invalid", "utf-16", "anchor", "size"],
)
def test_a_refusal_leaves_the_file_alone(content, cause):
    path = write_raw("demo", content)
    with pytest.raises(InputError, match=cause):
        apply(path)
    assert path.read_bytes() == content


def test_a_failed_write_leaves_the_old_file_and_no_litter(monkeypatch):
    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    path = write_skill("demo", "Old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(InputError, match="No space left"):
        apply(path)
    assert read_skill(path).description == "Old"
    assert list(path.parent.iterdir()) == [path]
