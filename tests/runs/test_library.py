import asyncio

import pytest

import trigtune
from tests.runs.scene import GOOD, write_skill


class ByVerb(trigtune.Router):
    async def probe(self, probe):
        verb = probe.query.split()[0]
        return trigtune.Observation(skills=tuple(entry.name for entry in probe.listing.entries if verb in entry.text))


def test_a_router_of_ones_own_runs_the_whole_loop():
    result = trigtune.optimize(write_skill(), router=ByVerb(), candidate=GOOD)
    assert (result.router.kind, result.verdict, result.usage.cost_usd) == ("custom", "improved", None)
    assert trigtune.load_result(result.run_dir) == result


def test_both_forms_work_inside_a_running_loop():
    folder = write_skill(description=GOOD)

    async def notebook_cell():
        awaited = await trigtune.evaluate_async(folder, router=ByVerb())
        return awaited, trigtune.audit("skills", router=ByVerb()).skills[0], await trigtune.lint_async(folder)

    awaited, called, linted = asyncio.run(notebook_cell())
    assert awaited.results == called.results
    assert (awaited.summary.score, linted.failed) == (1, False)


def test_a_fault_in_ones_own_router_is_raised_as_it_is():
    class Faulty(trigtune.Router):
        async def probe(self, probe):
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        trigtune.optimize(write_skill(), router=Faulty())


@pytest.mark.parametrize("option", ["fail_undr", "shorten"])
def test_an_option_that_does_not_apply_is_refused(option):
    with pytest.raises(trigtune.InputError, match="option"):
        trigtune.evaluate(write_skill(), **{option: True})
