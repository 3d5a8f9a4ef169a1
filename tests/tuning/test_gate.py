import asyncio
import itertools
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import hypergeom

from benchmarks import gate
from trigtune.tuning.gate import Stratum, drop_p_value

counts = st.integers(1, 5).flatmap(lambda runs: st.tuples(st.integers(0, runs), st.just(runs)))
strata = st.lists(st.tuples(counts, counts).map(lambda pair: Stratum(*pair[0], *pair[1])), max_size=3)


@given(strata)
def test_the_p_value_is_that_of_going_through_every_table(found):
    laws = [hypergeom(s.runs_before + s.runs_now, s.right_before + s.right_now, s.runs_now) for s in found]
    chances = [law.pmf(range(s.runs_now + 1)) for law, s in zip(laws, found, strict=True)]
    observed, expected = sum(s.right_now for s in found), 0
    for table in itertools.product(*map(enumerate, chances)):
        total = sum(right for right, _ in table)
        expected += math.prod(chance for _, chance in table) * ((total < observed) + (total == observed) / 2)
    assert drop_p_value(found) == pytest.approx(expected)


@given(strata)
def test_a_drop_one_way_is_a_gain_the_other(found):
    swapped = [Stratum(s.right_now, s.runs_now, s.right_before, s.runs_before) for s in found]
    assert drop_p_value(found) + drop_p_value(swapped) == pytest.approx(1)


def test_in_simulation_it_is_quiet_on_noise_and_catches_a_real_drop():
    false_alarms, caught, _ = asyncio.run(gate.measure(gate.alike, range(60)))
    assert false_alarms <= 0.05
    assert caught >= 0.85
