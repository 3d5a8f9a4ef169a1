import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import offline as benchmark
from trigtune.backends.offline import MOST_NAMED, OfflineRouter
from trigtune.backends.protocol import Probe
from trigtune.skills.listing import Entry, Listing

INVOICES = Entry("invoices", "Creates invoices and chases overdue payments from customers.")
PHOTOS = Entry("photos", "Resizes, crops and watermarks photographs.")
MINUTES = Entry("minutes", "会議のメモから議事録を作成する。")
TRANSLATION = Entry("translation", "把合同和技术文档翻译成英文。")


def observe(query, *entries, watch=(), router=None):
    probe = Probe(query, Listing(entries), frozenset(watch), "tf-idf", "probe", meter=None)
    return asyncio.run((router or OfflineRouter()).probe(probe))


@pytest.mark.parametrize(
    ("query", "skills"),
    [
        ("chase the overdue invoice", ("invoices",)),
        ("I need these cropped and watermarked", ("photos",)),
        ("ＷＡＴＥＲＭＡＲＫ ＴＨＥ ＰＨＯＴＯ", ("photos",)),
        ("今日の会議を議事録にして", ("minutes",)),
        ("请翻译这份合同", ("translation",)),
        ("what is the tallest mountain?", ()),
        ("明日の天気を教えてください", ()),
    ],
)
def test_a_query_goes_to_the_skill_that_shares_its_words(query, skills):
    assert observe(query, INVOICES, PHOTOS, MINUTES, TRANSLATION).skills == skills


@pytest.mark.parametrize("query", ["and from the", "からをする"])
def test_shared_grammar_is_not_a_match(query):
    assert observe(query, INVOICES, MINUTES).outcome("invoices") == "answered"


def test_a_closer_rival_takes_the_query():
    rival = Entry("refunds", "Refunds duplicate card payments.")
    query = "refund the customer's duplicate card payment"
    assert observe(query, INVOICES).outcome("invoices") == "triggered"
    assert observe(query, INVOICES, rival, watch=["invoices"]).skills == ("refunds",)


def test_background_does_not_bury_the_request():
    query = (
        "Our accountant left on Friday, the quarter closes next week and nobody understands her spreadsheet. "
        "Please chase the customers whose invoices are overdue."
    )
    assert observe(query, INVOICES, PHOTOS).skills == ("invoices",)


@pytest.mark.parametrize(
    ("claimed", "ruled_out", "query"),
    [
        ("Use for trimming videos.", "Do not use for trimming videos.", "trim these videos"),
        ("動画の編集に使う。", "動画の編集には使わない。", "動画を編集して"),
        ("适用于视频剪辑。", "不适用于视频剪辑。", "视频剪辑"),
    ],
)
def test_what_a_description_rules_out_does_not_attract(claimed, ruled_out, query):
    assert observe(query, Entry("photos", f"Crops. {claimed}")).skills == ("photos",)
    assert observe(query, Entry("photos", f"Crops. {ruled_out}")).skills == ()


def test_an_exclusion_ends_with_its_sentence():
    entry = Entry("media", "Not for video, e.g. trimming clips. Crops and watermarks photographs.")
    assert observe("watermark the photographs", entry).skills == ("media",)
    assert observe("trimming clips", entry).skills == ()


def test_among_many_alike_only_the_best_and_the_watched_are_named():
    alike = [Entry(f"copy-{letter}", INVOICES.description) for letter in "abcdefghij"]
    skills = observe("chase overdue invoices", *alike, PHOTOS, watch=["copy-j", "photos", "unlisted"]).skills
    assert len(skills) == MOST_NAMED + 1
    assert skills[-1] == "copy-j"


def test_one_router_tells_two_descriptions_of_a_skill_apart():
    router, query = OfflineRouter(), "resize and watermark it"
    assert observe(query, INVOICES, PHOTOS, router=router).skills == ("photos",)
    assert observe(query, INVOICES, Entry("photos", "Prints posters."), router=router).skills == ()


@pytest.mark.parametrize("text", ["", " \n", "?!", "🙂", "\0\x1b[31m", "a", "\ud800", "の" * 5000])
def test_text_without_words_matches_nothing(text):
    assert observe(text, INVOICES).skills == ()
    assert observe("chase overdue invoices", Entry("x", text)).skills == ()


@given(st.text(), st.text())
def test_any_text_yields_only_listed_skills(query, description):
    assert set(observe(query, Entry("odd", description), PHOTOS).skills) <= {"odd", "photos"}


def test_it_meets_its_target_on_real_skills(corpus):
    pairs = benchmark.read_pairs(reported=True)
    _, _, score, _ = asyncio.run(benchmark.accuracy_row(pairs, siblings=True))
    assert score >= benchmark.TARGET


def test_the_benchmark_says_when_the_corpus_is_absent(monkeypatch, tmp_path, capsys):
    monkeypatch.setattr(benchmark, "PAIRS", tmp_path / "absent")
    benchmark.main()
    assert "not measured" in capsys.readouterr().out
