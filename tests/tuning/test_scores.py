import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.metrics import balanced_accuracy_score, precision_score, recall_score

from trigtune.reporting.results import Row
from trigtune.reporting.summarise import summarise
from trigtune.tuning.scores import balanced_accuracy, score_interval, wilson

rates = st.lists(st.tuples(st.booleans(), st.integers(0, 6).map(lambda n: n / 6)), min_size=1, max_size=30)


def row(should_trigger, rate):
    counts = {"triggers": round(rate * 6), "runs": 6, "errors": 0}
    return Row(query="q", should_trigger=should_trigger, trigger_rate=rate, passed=True, **counts)


@given(rates.filter(lambda found: len({label for label, _ in found}) == 2 and any(rate for _, rate in found)))
def test_the_figures_are_scikit_learns_with_each_query_weighing_one(found):
    labels, fired = [label for label, _ in found] * 2, [True] * len(found) + [False] * len(found)
    weights = [rate for _, rate in found] + [1 - rate for _, rate in found]
    summary = summarise([row(*rate) for rate in found])
    expected = [
        f(labels, fired, sample_weight=weights) for f in (precision_score, recall_score, balanced_accuracy_score)
    ]
    assert [summary.precision, summary.recall, summary.score] == pytest.approx(expected)


@given(st.integers(1, 200).flatmap(lambda n: st.tuples(st.integers(0, n), st.just(n))))
def test_the_interval_is_wilsons(counts):
    expected = binomtest(*counts).proportion_ci(method="wilson")
    assert wilson(counts[0] / counts[1], counts[1]) == pytest.approx(tuple(expected), abs=1e-6)


@given(rates)
def test_the_interval_holds_the_score_and_narrows_with_more_queries(found):
    (low, high), (narrow_low, narrow_high) = score_interval(found), score_interval(found * 3)
    assert 0 <= low <= narrow_low <= balanced_accuracy(found) <= narrow_high <= high <= 1
    assert narrow_high - narrow_low < high - low


def test_with_one_kind_of_query_the_score_is_that_kinds_accuracy():
    summary = summarise([row(False, 0), row(False, 0)])
    assert (summary.score, summary.precision, summary.recall) == (1, None, None)
