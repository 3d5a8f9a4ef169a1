from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trigtune.skills.find import walk_skills
from trigtune.skills.skill import parse_skill, read_skill
from trigtune.text import fenced
from trigtune.tuning.screen import Screen


def screen(front="description: Peels.", room=None, **options):
    return Screen(parse_skill(Path("peeler/SKILL.md"), f"---\n{front}\n---\nPeel."), room, **options)


@pytest.mark.parametrize(
    "answer",
    [
        "Done, see above.",
        "Here is the improved description: Peels fruit.",
        "Sure! Peels fruit.",
        "I've rewritten it to be clearer.",
        "Option 1: Peels fruit.",
        "Peels fruit. Let me know if you want more.",
        "承知しました。説明文を更新しました。",
        "Peels \x1b[31mfruit.",
        "...",
        "peels",
    ],
)
def test_chat_blanks_and_repeats_are_turned_away(answer):
    admitted, faults = screen().admit([answer], earlier=["Peels."])
    assert (admitted, len(faults)) == ([], 1)


def test_wrapping_is_taken_off():
    answers = ['description: "Peels fruit."', "Peels\n  pears.", '"Peel" means "skin"']
    assert screen().admit(answers, [])[0] == ["Peels fruit.", "Peels pears.", '"Peel" means "skin"']


def test_real_descriptions_are_not_taken_for_chat(corpus):
    descriptions = [read_skill(path).description for path in walk_skills(corpus / "pairs")]
    assert len(descriptions) > 100
    assert "is not a description" not in screen().admit(filter(None, descriptions), [])[1]


@given(st.integers(0, 1400), st.none() | st.integers(0, 3000), st.sampled_from("a皮"))
def test_a_candidate_as_long_as_the_stated_limit_survives_the_listing(when_to_use, room, letter):
    screened = screen(f"description: {letter * 9}\nwhen_to_use: {'w' * when_to_use}", room)
    assert screened.limit == 0 or screened.fault(letter * screened.limit) is None
    assert screened.fault(letter * (screened.limit + 2)) is not None


@given(st.text("`a\n"))
def test_text_cannot_close_its_fence(text):
    fence = fenced(text).partition("\n")[0]
    assert fence not in text
    assert fenced(text) == f"{fence}\n{text}\n{fence}"
