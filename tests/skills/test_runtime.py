"""What we say is listed, against what the real Claude Code sends."""

import subprocess
from pathlib import Path

from tests.skills.writing import AWKWARD, write_raw, write_skill
from trigtune.files import MEGABYTE
from trigtune.jobs.lint import lint
from trigtune.skills.edit import SkillFile
from trigtune.skills.listing import Listing
from trigtune.skills.skill import read_skill

SKILLS = Path(".claude", "skills")


def listed_lines(claude, server):
    Path(".git").mkdir()
    command = [claude, "-p", "--max-turns", "1", "--no-session-persistence", "--model", "claude-sonnet-5-6"]
    subprocess.run(command, input=b"hello", capture_output=True, check=True, timeout=60)
    body = server.probes[0].body
    contents = [body["system"], *(message["content"] for message in body["messages"])]
    blocks = [block for content in contents for block in ([{"text": content}] if isinstance(content, str) else content)]
    return sorted(line for block in blocks for line in block.get("text", "").split("\n") if line.startswith("- own-"))


def test_applied_skills_are_listed_exactly_as_their_entries_say(claude, server):
    cases = {
        "own-colon": ("---\ndescription: Use when: asked\nargument-hint: [a] [b]\n---\nBody", AWKWARD),
        "own-windows": ("\ufeff---\r\nname: Windows\r\ndescription: >-\r\n  Old\r\n---\r\nBody", AWKWARD),
        "own-bare": ("# No frontmatter\n", "Two\nlines with <tags>\tand ---- dashes"),
        "own-long": ("---\ndescription: Old\nwhen_to_use: " + "often " * 200 + "\n---\nBody", "長い説明" * 200),
        "own-emoji": ("Body", "⚠\ufe0f ✅\ufe0f 1\ufe0f\u20e3 👩\u200d🔧 a\u200db zero\u200bwidth می\u200cخواهم"),
    }
    paths = [write_raw(SKILLS / name, content) for name, (content, _) in cases.items()]
    measured = []
    for path, (_, description) in zip(paths, cases.values(), strict=True):
        file = SkillFile(path)
        measured.append(file.skill.entry(description).line)
        file.apply(file.plan(description), description)

    assert listed_lines(claude, server) == sorted(measured) == sorted(read_skill(path).entry().line for path in paths)


def test_lint_and_the_listing_know_what_is_left_out(claude, server):
    write_skill(SKILLS / "own-first", fields="name: shared\n")
    write_skill(SKILLS / "own-second", fields="name: shared\n")
    write_skill(SKILLS / "own-borrower", fields="name: own-first\n")
    write_skill(SKILLS / "own-manual", fields="disable-model-invocation: true\n")
    write_skill(SKILLS / "own-waiting", fields='paths: "*.py"\n')
    write_skill(SKILLS / "own-category" / "own-nested")
    write_raw(SKILLS / "own-largest", b"---\ndescription: Fits.\n---\n".ljust(MEGABYTE, b"x"))
    write_raw(SKILLS / "own-too-large", b"---\ndescription: Does not.\n---\n".ljust(MEGABYTE + 1, b"x"))
    (SKILLS / "own-dangling").symlink_to("gone")

    listing = Listing(read_skill(Path(skill.path)).entry() for skill in lint().skills if skill.listed)

    assert len(listing.entries) == 4
    assert listed_lines(claude, server) == listing.text.split("\n")
