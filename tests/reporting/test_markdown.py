import re

from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from tests.reporting import factories as make
from trigtune.reporting import markdown
from trigtune.text import one_line, printable

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PIECES = [
    *'`|\\*_~[]()<>!#@&$:.,"-+= \n\x1b議a1',
    *("```", "</details>", "<!--", "www.x.test", "http://x.test", "me@x.test", ":tada:", "GH-1", "&amp;", "1. ", "---"),
]
TEXTS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=10).map("".join).filter(str.strip)
GITHUB_ACTS_ON = re.compile(r"@\w|#\d|GH-\d|www\.\w|://|:\w+:")


def inlines(page):
    return [token.children for token in PARSER.parse(page) if token.type == "inline"]


def structure(page):
    tokens = PARSER.parse(page)
    markup = [
        child.type for children in inlines(page) for child in children if child.type not in ("text", "code_inline")
    ]
    return [token.content if token.type == "html_block" else token.type for token in tokens], markup


PLAIN = [structure(markdown.render(result)) for result in make.saturated("plain")]


@given(TEXTS)
@example(make.HOSTILE)
@example("a\\|b `|` \\")
@example('" * "')
@example("1. first")
@example("1)")
def test_users_text_stays_text(text):
    for result, plain in zip(make.saturated(text), PLAIN, strict=True):
        page = markdown.render(result)
        assert structure(page) == plain
        lines = ["".join(child.content for child in children) for children in inlines(page)]
        # Once as a notice, and once as a model's column.
        assert lines.count(printable(one_line(text))) >= 2
        prose = [child.content for children in inlines(page) for child in children if child.type == "text"]
        assert not any(map(GITHUB_ACTS_ON.search, prose))


def test_the_verdict_comes_first_and_the_details_are_folded():
    result = make.optimized(notices=["Two queries are alike."])
    unfolded, folded = markdown.render(result).split("<details>", 1)
    assert unfolded.split("\n\n")[1].startswith("**Improved:** fresh samples")
    assert "| best | train | 100% (34-100) | 100% (34-100) | 0% (0-79) | 100% (41-100) |" in unfolded
    assert "squash these" in folded
    assert "- Two queries are alike." in folded


def test_the_gate_comes_first():
    assert markdown.render(make.audited(gate=make.gate("failed"))).split("\n\n")[1].startswith("**Gate failed:**")


def test_the_line_to_paste_is_exact():
    result = make.optimized(new=f"```\n{make.HOSTILE}  ````")
    blocks = [token.content for token in PARSER.parse(markdown.render(result)) if token.type == "fence"]
    assert blocks == [result.description_line + "\n", "trigtune apply reports/r\n"]


def test_a_thousand_skills_fit_in_a_comment():
    result = make.library(1000)
    result.gate = make.gate(*["failed"] * 1000)
    result.notices = [make.JAPANESE * 5] * 1000
    page = markdown.render(result)
    assert len(page) < 65_536
    assert "| skill-for-topic-20 |" in page
    assert re.search(r"And \d+ more", page)
    assert page.count("<details>") == page.count("</details>") == 3


def test_huge_texts_fit_in_a_comment():
    for result in make.saturated("議*事 録 " * 20_000):
        assert len(markdown.render(result)) < 65_536
