from html.parser import HTMLParser

from hypothesis import example, given
from hypothesis import strategies as st

from tests.reporting import factories as make
from trigtune.reporting import html
from trigtune.reporting.diff import diff
from trigtune.reporting.grids import MOST_TAKERS, candidate_grid, theft_matrix
from trigtune.reporting.results import Theft

MARKUP = st.lists(st.sampled_from([*"<>\"'&= a", "</style>", "</title>", "<!--", "<img src=x>", "{{ 1 }}"]), min_size=1)
PROSE = st.text("ab c,議事録\n", max_size=40)


def elements(page):
    found = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, [name for name, _ in attributes]))
    parser.feed(page)
    return found


PLAIN = [elements(html.render(result)) for result in make.saturated("plain")]


@given(MARKUP.map("".join))
@example('" onclick="alert(1)')
def test_users_text_adds_no_element_or_attribute(text):
    assert [elements(html.render(result)) for result in make.saturated(f"x{text}x")] == PLAIN


def test_the_page_grows_linearly():
    small, large = (len(html.render(make.library(size))) for size in (100, 1000))
    assert large < 10.5 * small


def changes(before, after):
    return [span for span in diff(before, after) if span.before != span.after]


def test_english_differs_by_word_and_japanese_by_character():
    assert changes("Writes a commit message.", "Writes a committee message.") == [("commit", "committee")]
    assert changes("会議の議事録をPDFで作る", "商談の議事録をPPTで作る") == [("会議", "商談"), ("PDF", "PPT")]


def test_a_stray_match_does_not_chop_up_a_rewritten_passage():
    assert changes("Helps with the usual things.", "Formats all the tables.") == [
        ("Helps with the usual things", "Formats all the tables")
    ]


@given(PROSE, PROSE)
@example("議" * 50_000, "議事" * 400)
def test_a_diff_loses_nothing(before, after):
    spans = diff(before, after)
    assert ("".join(span.before for span in spans), "".join(span.after for span in spans)) == (before, after)


def test_the_grid_matches_rows_by_query():
    shuffled = make.candidate("Another.", make.rows()[:0:-1])
    grid = candidate_grid(make.optimized(others=[shuffled]))
    assert grid.columns == ["original", "best", "#1"]
    cells = {line.query: line.cells for group in grid.groups for line in group.lines}
    assert [cell.triggers for cell in cells["what should I call this change?"]] == [0, 4, 4]
    assert cells["write a commit message for this diff"][2] is None


def test_the_matrix_keeps_the_heaviest_pairs():
    matrix = theft_matrix(make.library(100).thefts)
    assert len(matrix.takers) == MOST_TAKERS
    assert list(matrix.taken.values()).count(5) == 20
    assert len(matrix.taken) + matrix.pairs_left_out == 100


def test_a_query_that_two_rivals_share_is_lost_once():
    thefts = [Theft(owner="a", taken_by=taker, query="q", rate=0.5) for taker in "bc"]
    assert theft_matrix(thefts).lost == {"a": 1}
