import pytest
from hypothesis import given
from hypothesis import strategies as st

from trigtune.skills.skill import read_skill
from trigtune.tuning.offline_rewriter.candidates import MOST_CANDIDATES, offline_candidates

DESCRIPTION = "Edits photos for the web."
BODY = """
# Photos

Add a **watermark** to each picture
in a [folder](folders.md).

## When to use

- User wants thumbnails for a gallery
- Converting scans to greyscale

## Colour Profiles

Keep the original beside the edited copy.

## Step 2: Sharpen edges

```
Rotate every sideways portrait upright.
```

| Remove the red eyes from flash portraits. |

This also removes location metadata.

## When not to use

Animated banners belong with the video tools.
Do not use this skill to trim a video.
"""
LONG = (
    "Edits photos (JPEG and PNG) for the web, including banners and icons. It was written for the shop. "
    "Use when a picture needs cropping; any size will do."
)


def rewrite(missed=(), wrongly_fired=(), *, description=DESCRIPTION, body=BODY, shorten=False, limit=1024):
    return offline_candidates(description, body, missed, wrongly_fired, shorten=shorten, limit=limit)


@pytest.mark.parametrize(
    ("missed", "added"),
    [
        ("watermarking, please", "Add a watermark to each picture in a folder."),
        ("I need a thumbnail", "Use when the user wants thumbnails for a gallery."),
        ("make it greyscale", "Use when converting scans to greyscale."),
        ("the colours look wrong", "Also covers colour profiles."),
    ],
)
def test_a_miss_is_covered_in_the_words_of_the_body(missed, added):
    assert rewrite([missed]) == [f"{DESCRIPTION} {added}"]


@pytest.mark.parametrize(
    "missed",
    [
        pytest.param("book a flight to Lisbon", id="not in the body"),
        pytest.param("rotate the sideways portrait", id="code"),
        pytest.param("red eyes from the flash", id="table"),
        pytest.param("strip location metadata", id="leans on the sentence before"),
        pytest.param("an animated banner", id="ruled out"),
        pytest.param("sharpen the edges", id="a step's heading"),
        pytest.param("an original poem", id="one word of an instruction"),
    ],
)
def test_nothing_untrue_or_out_of_context_is_added(missed):
    assert rewrite([missed]) == []


def test_the_first_candidate_covers_several_misses_in_the_order_of_the_body():
    first = rewrite(["greyscale scans", "watermark it"])[0]
    assert first.endswith("picture in a folder. Use when converting scans to greyscale.")


def test_a_false_trigger_is_ruled_out_in_the_bodys_own_words():
    assert rewrite([], ["trim my video for the web"]) == [f"{DESCRIPTION} Do not use this skill to trim a video."]


def test_a_topic_of_the_skill_is_never_ruled_out():
    assert rewrite([], ["what is a colour profile?"]) == []


def test_a_sentence_that_lures_is_dropped_unless_it_says_when_to_use_the_skill():
    (candidate,) = rewrite([], ["shop cropping"], description=LONG, body="")
    assert candidate == LONG.replace("It was written for the shop. ", "")


def test_japanese_stays_japanese():
    body = "写真に透かしを入れて、\n無断転載を防ぐ。\n\nResize the 透かし to fit the frame.\n\n## 背景の除去\n"
    first, *_ = rewrite(
        ["透かしで転載を防ぎたい", "背景を消して"], ["請求書を編集して"], description="写真を編集する", body=body
    )
    assert first == ("写真を編集する。写真に透かしを入れて、無断転載を防ぐ。背景の除去も扱う。")


def test_chinese_stays_chinese():
    body = "## 使用场景\n\n- 用户想给一批照片加水印\n\n## 背景去除\n"
    first, *_ = rewrite(["加个水印", "去掉背景"], description="编辑照片。", body=body)
    assert first == "编辑照片。当用户想给一批照片加水印时使用。也涵盖背景去除。"


def test_another_language_gets_no_english_frame():
    description, sentence = "Bearbeitet Fotos für das Web.", "Fügt jedem Bild ein Wasserzeichen hinzu."
    body = f"{sentence}\n\n## Farbprofile\n"
    found = rewrite(["Wasserzeichen bitte", "Farbprofile"], ["the privacy policy"], description=description, body=body)
    assert found == [f"{description} {sentence}"]


def test_a_later_sentence_makes_room_under_the_limit():
    found = rewrite(["watermark it"], description=f"{DESCRIPTION} It was written for the shop.", limit=75)
    assert found == [f"{DESCRIPTION} Add a watermark to each picture in a folder."]


def test_shortening_drops_asides_clauses_and_then_sentences():
    found = rewrite(description=LONG, shorten=True)
    assert found[0] == "Edits photos for the web. It was written for the shop. Use when a picture needs cropping."
    assert LONG.replace("It was written for the shop. ", "") in found
    assert found[-1] == "Edits photos for the web."


def test_a_huge_description_is_shortened_to_whole_sentences():
    found = rewrite(description=f"{DESCRIPTION} " * 20_000, shorten=True)
    assert found
    assert all(len(text) <= 1024 and text.endswith(DESCRIPTION) for text in found)


@given(st.text(), st.text(), st.lists(st.text(), max_size=3), st.booleans(), st.integers(0, 200))
def test_any_text_yields_distinct_candidates_within_the_limit(description, body, queries, shorten, limit):
    found = rewrite(
        [*queries, "watermark"], queries, description=description, body=BODY + body, shorten=shorten, limit=limit
    )
    assert len(set(found)) == len(found) <= MOST_CANDIDATES
    assert all(0 < len(text) <= limit and text != description for text in found)


def test_real_skills_yield_single_lines_with_no_new_markup(corpus):
    rewritten = 0
    for path in sorted(corpus.rglob("SKILL.md")):
        skill = read_skill(path)
        for text in rewrite(skill.body.splitlines()[:40:4], description=skill.description, body=skill.body):
            rewritten += 1
            assert all(text.count(mark) <= skill.description.count(mark) for mark in "\n`|#*<"), path
    assert rewritten > 200
