import json
from pathlib import Path

import pytest

from tests.skills.writing import unlike_words, write_raw, write_skill
from trigtune.errors import InputError
from trigtune.skills.find import claude_home, find_skill, walk_skills
from trigtune.skills.listing import Entry
from trigtune.skills.rivals import find_rivals, fit_rivals


def install_plugins(*names):
    plugins = {f"{name}@market": [{"installPath": str(Path(name).absolute())}] for name in names}
    write_raw(claude_home() / "plugins", json.dumps({"plugins": plugins}), "installed_plugins.json")


def walked(root):
    return sorted(path.as_posix() for path in walk_skills(Path(root)))


def rival_names(folder, extra=(), siblings=True):
    return sorted(rival.name for rival in find_rivals(find_skill(folder), extra, siblings=siblings))


def test_a_skill_is_found_by_folder_or_file():
    path = write_skill("pdf")
    assert find_skill("pdf").path == find_skill("pdf/SKILL.md").path == path


def test_a_project_skill_is_found_from_below_until_the_user_has_one(monkeypatch):
    write_skill(".claude/skills/pdf", "The project's")
    Path("src").mkdir()
    monkeypatch.chdir("src")
    assert find_skill("pdf").description == "The project's"
    write_skill(claude_home() / "skills" / "pdf", "The user's")
    assert find_skill("/pdf").description == "The user's"


def test_a_plugin_skill_needs_its_prefix_only_when_two_plugins_have_it():
    write_skill("one/skills/pdf", "First")
    write_skill("two/skills/pdf", "Second")
    install_plugins("one")
    assert find_skill("pdf").description == "First"
    install_plugins("one", "two")
    assert find_skill("two:pdf").description == "Second"
    with pytest.raises(InputError, match="one:pdf, two:pdf"):
        find_skill("pdf")


@pytest.mark.parametrize("wanted", ["absent", "~nobody-at-all/pdf", "x" * 5000], ids=["name", "user", "long"])
def test_an_unknown_skill_is_an_input_error(wanted):
    with pytest.raises(InputError, match="No skill found"):
        find_skill(wanted)


def test_a_folder_of_skills_suggests_them():
    write_skill("library/pdf")
    with pytest.raises(InputError, match=r"Give a skill's folder: library.pdf"):
        find_skill("library")


def test_a_linked_skill_goes_by_the_name_of_its_link():
    write_skill("real")
    Path("alias").symlink_to("real")
    assert find_skill("alias").name == "alias"


def test_the_walk_goes_deep_but_not_into_dependencies_skills_or_loops():
    for folder in ("repo/a/b/c/deep", "repo/node_modules/kit", "repo/outer", "repo/outer/templates/inner"):
        write_skill(folder)
    Path("repo/a/up").symlink_to("..")
    assert walked("repo") == ["repo/a/b/c/deep/SKILL.md", "repo/outer/SKILL.md"]


def test_a_repository_that_is_a_skill_may_hold_more():
    for folder in ("repo", "repo/skills/pdf", "repo/examples/broken"):
        write_skill(folder)
    assert walked("repo") == ["repo/SKILL.md", "repo/skills/pdf/SKILL.md"]


def test_a_linked_skills_folder_is_walked_once():
    write_skill("repo/skills/pdf")
    Path("repo/.claude").mkdir()
    Path("repo/.claude/skills").symlink_to("../skills")
    assert walked("repo") == ["repo/skills/pdf/SKILL.md"]
    assert walked("repo/.claude") == ["repo/.claude/skills/pdf/SKILL.md"]


def test_only_a_broken_link_where_a_skill_would_stand_is_reported():
    write_skill("repo/library/pdf")
    for link in ("repo/result", "repo/library/gone", "repo/library/.env", "repo/library/latest.log"):
        Path(link).symlink_to("nowhere")
    assert walked("repo") == ["repo/library/gone", "repo/library/pdf/SKILL.md"]


def test_rivals_are_the_listed_siblings_less_copies():
    write_skill("skills/pdf", "Reads PDFs")
    write_skill("skills/pdf-backup", "Reads PDFs")
    write_skill("skills/pdf-v2", fields="name: pdf\n")
    write_skill("skills/manual", fields="disable-model-invocation: true\n")
    write_skill("skills/waiting", fields="paths: src/**\n")
    write_raw("skills/huge", "x" * 1_000_001)
    write_skill("skills/docx")
    assert rival_names("skills/pdf") == ["docx"]
    assert rival_names("skills/pdf", siblings=False) == []


def test_the_root_of_a_repository_has_only_the_rivals_that_are_named():
    for folder in ("pdf", "neighbour", "more/a/xlsx", claude_home() / "skills" / "docx"):
        write_skill(folder)
    Path("pdf/.git").mkdir()
    assert rival_names("pdf") == []
    assert rival_names("pdf", ["more", "installed"]) == ["docx", "xlsx"]


def test_over_budget_the_nearest_rivals_are_kept_and_the_losers_named():
    write_skill("a-far", unlike_words(1, 60))
    write_skill("z-near", "Fills in PDF forms and signs them for the people in the office")
    own = Entry("pdf", "Reads PDF forms")
    kept, [notice] = fit_rivals(own, [find_skill("a-far"), find_skill("z-near")], budget=120, spare=0)
    assert [rival.name for rival in kept] == ["z-near"]
    assert "z-near would lose their description" in notice


def test_a_description_that_is_over_the_budget_alone_is_refused():
    with pytest.raises(InputError, match="only the name"):
        fit_rivals(Entry("pdf", "x" * 200), [], budget=100, spare=0)
