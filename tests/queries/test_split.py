from collections import Counter
from dataclasses import replace
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trigtune.errors import InputError
from trigtune.queries.query import Query
from trigtune.queries.split import split_queries
from trigtune.similarity import NEAR_DUPLICATE, Index, group_near_duplicates, terms

SIZES = st.integers(3, 30)
SEEDS = st.integers(0, 1000)
TEMPLATE = "please fill in the tax form for the year and sign it as"


def queries(wanted, unwanted):
    return [Query(f"q{number}", number < wanted) for number in range(wanted + unwanted)]


def sides(split):
    return {query.text: query.split for query in split}


def test_one_query_of_each_kind_is_refused_with_the_number_needed():
    with pytest.raises(InputError, match=r"at least 3 queries of each kind.* 1 should-trigger and 1 should-not"):
        split_queries(queries(1, 1), 0.4, 42)


@given(SIZES, SIZES, st.floats(0.01, 0.99), SEEDS)
def test_each_side_gets_its_share_of_each_kind(wanted, unwanted, holdout, seed):
    given_queries = queries(wanted, unwanted)
    split = split_queries(given_queries, holdout, seed)
    counts = Counter((query.should_trigger, query.split) for query in split)
    assert [replace(query, split=None) for query in split] == given_queries
    assert len(counts) == 4
    assert abs(counts[True, "test"] - wanted * holdout) <= 1
    assert abs(counts[False, "test"] - unwanted * holdout) <= 1


@given(st.permutations(queries(8, 8)), SEEDS)
def test_the_order_of_the_file_does_not_matter(shuffled, seed):
    assert sides(split_queries(shuffled, 0.4, seed)) == sides(split_queries(queries(8, 8), 0.4, seed))


def test_the_seed_matters():
    assert sides(split_queries(queries(10, 10), 0.4, 1)) != sides(split_queries(queries(10, 10), 0.4, 2))


@given(SEEDS)
def test_near_duplicates_stay_on_one_side(seed):
    twins = [Query(f"{TEMPLATE} {name}", True) for name in ("Ann", "Bo", "Cy")]
    split = split_queries(twins + queries(7, 10), 0.4, seed)
    assert len({query.split for query in split[:3]}) == 1


def test_a_set_from_one_template_is_still_split():
    split = split_queries([Query(f"{TEMPLATE} {number}", number < 5) for number in range(10)], 0.4, 42)
    assert Counter(query.split for query in split) == {"train": 6, "test": 4}


@given(SEEDS)
def test_the_files_own_sides_are_kept(seed):
    marked = [Query("mine", True, "test"), Query("yours", False, "train")]
    assert split_queries(marked + queries(5, 5), 0.4, seed)[:2] == marked


@given(st.integers(0, 10), SEEDS)
def test_quoted_queries_go_to_train_unless_no_test_would_be_left(quoted, seed):
    wanted = [Query(f"subject{number} please", True) for number in range(10)]
    split = split_queries(wanted + queries(0, 10), 0.4, seed, " or ".join(query.text for query in wanted[:quoted]))
    tested = [number for number, query in enumerate(split[:10]) if query.split == "test"]
    assert tested
    assert quoted == 10 or min(tested) >= quoted


def test_a_file_with_one_side_is_refused_unless_nothing_is_held_out():
    all_train = [replace(query, split="train") for query in queries(3, 3)]
    assert split_queries(queries(3, 3), 0, 42) == all_train
    with pytest.raises(InputError, match="every query on one side"):
        split_queries(all_train, 0.4, 42)


@given(st.integers(1, 25), st.lists(st.sets(st.integers(0, 24), max_size=4), min_size=2, max_size=8))
def test_groups_are_those_that_comparing_every_pair_gives(size, changes):
    texts = [" ".join(f"w{word}" for word in set(range(size)) ^ change) or "empty" for change in changes]
    expected = {index: {index} for index in range(len(texts))}
    for first, second in combinations(range(len(texts)), 2):
        one, other = terms(texts[first]), terms(texts[second])
        if len(one & other) >= NEAR_DUPLICATE * len(one | other):
            joined = expected[first] | expected[second]
            expected |= dict.fromkeys(joined, joined)
    assert set(map(frozenset, group_near_duplicates(texts))) == set(map(frozenset, expected.values()))


def test_japanese_is_compared_without_spaces():
    texts = ["今日の会議のメモから議事録を作って", "明日の天気を教えて", "今日の会議のメモから議事録を作ってね"]
    assert group_near_duplicates(texts) == [[0, 2], [1]]
    assert Index(texts[:2]).nearest("天気はどう") == [1, 0]
