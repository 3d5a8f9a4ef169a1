from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.search import measure
from benchmarks.world import Shape
from trigtune.tuning.confirm import Evidence

SEEDS = range(150)


@pytest.mark.parametrize("world", ["equal", "memorising"])
def test_no_real_gain_is_rarely_called_improved(world):
    assert measure(world, Shape(), SEEDS)["improved"] <= 0.05


def test_a_weak_description_is_beaten_with_fewer_probes_than_the_fixed_rule():
    figures = measure("weak", Shape(), SEEDS)
    assert figures["improved"] >= 0.7
    assert figures["but worse"] <= 0.03
    assert figures["probes"] < 0.6 * figures["their probes"]
    assert figures["gain on theirs"] > 0


@given(st.lists(st.floats(0.05, 1), min_size=1, max_size=10))
def test_between_equals_the_chance_of_ever_confirming_is_under_five_percent(weights):
    def chance(evidence, left):
        if evidence.confirmed or not left:
            return float(evidence.confirmed)
        won, lost = replace(evidence), replace(evidence)
        won.add(1, left[0]), lost.add(-1, left[0])
        return (chance(won, left[1:]) + chance(lost, left[1:])) / 2

    assert chance(Evidence(), [1, 1, 1, *weights]) <= 0.05


@given(st.lists(st.sampled_from([-1, 0, 1]), max_size=20))
def test_the_wins_that_it_says_are_needed_are_just_enough(differences):
    evidence = Evidence()
    for difference in differences:
        evidence.add(difference)
    for _ in range(evidence.wins_needed):
        assert not evidence.confirmed
        evidence.add(1)
    assert evidence.confirmed
