import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trigtune.backends.protocol import Observation, Router, Tokens
from trigtune.errors import RequestFailed, RunStopped
from trigtune.sampling.sampler import Order, Sampler, price_on
from trigtune.skills.listing import Listing

MODEL = "claude-sonnet-5-6"
ANSWERED = Observation(reply="Yes.")


class Scripted(Router):
    billed = True

    def __init__(self, script):
        self.script = script

    async def probe(self, probe):
        await self.script(probe)
        return ANSWERED


def sample(sampler, number):
    orders = [Order(str(n), Listing(()), frozenset(), MODEL, 0) for n in range(number)]
    outcomes = {}
    asyncio.run(sampler.sample(orders, outcomes.__setitem__))
    return outcomes


@given(st.lists(st.lists(st.integers(0, 1000), min_size=1, max_size=3), min_size=1, max_size=20), st.integers(1, 30))
def test_the_cost_cap_holds_for_any_turns_at_any_concurrency(probes, concurrency):
    spent = []

    async def script(probe):
        for output in probes[int(probe.query)]:
            await probe.meter.reserve(0, 1000)
            spent.append(price(Tokens(output=output)))
            await asyncio.sleep(0)
            probe.meter.settle(Tokens(output=output))

    router = Scripted(script)
    price, sampler = price_on(router, MODEL), Sampler(router, concurrency, 60)
    worst = price(Tokens(output=1000))
    sampler.budget.max_cost = cap = 4.5 * worst
    try:
        assert len(sample(sampler, len(probes))) == len(probes)
    except RunStopped:
        assert sum(spent) > cap - worst - 1e-9
    assert sampler.journal.totals.cost == pytest.approx(sum(spent))
    assert sum(spent) <= cap


def test_one_overload_pauses_the_whole_run():
    events = []

    async def script(probe):
        events.append("sent")
        first = len(events) == 1
        await asyncio.sleep(0)
        if first:
            asyncio.get_running_loop().call_later(0.01, events.append, "still pausing")
            raise RequestFailed("529", overloaded=True, retry_after=0.3)

    assert set(sample(Sampler(Scripted(script), 5, 60), 20).values()) == {ANSWERED}
    assert events.index("still pausing") == 5


def test_the_first_probe_of_a_shared_prompt_goes_alone_to_fill_the_cache():
    events = []

    async def script(probe):
        events.append("sent")
        await asyncio.sleep(0.001)
        events.append("answered")

    router = Scripted(script)
    router.cache_key = lambda listing: "shared"
    sample(Sampler(router, 4, 60), 4)
    assert events[:5] == ["sent", "answered", "sent", "sent", "sent"]
