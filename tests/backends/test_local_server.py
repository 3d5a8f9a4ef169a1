"""The `api` router and writer on a server that behaves as llama.cpp's does."""

import json

import pytest

from tests.backends.rig import LISTING, MODEL
from tests.loopback import status
from trigtune.backends.api.account import find_account
from trigtune.backends.api.router import ApiRouter
from trigtune.errors import RequestFailed
from trigtune.sampling.sampler import Order, Sampler

LOCAL = "smol"


def sample(rig, count, concurrency=None):
    orders = [Order(f"query {n}", LISTING, frozenset({"commits"}), LOCAL, n) for n in range(count)]
    seen = {}
    rig.run(Sampler(rig.router, concurrency, 30).sample(orders, seen.__setitem__))
    return list(seen.values())


@pytest.mark.parametrize("key", ["sk-ant-dummy", ""], ids=["placeholder key", "no key"])
def test_a_local_model_is_sent_no_more_probes_than_it_has_slots(rig, server, monkeypatch, key):
    monkeypatch.setenv("ANTHROPIC_API_KEY", key)
    server.probe_latency = 0.1
    assert all(sample(rig.open("api", model=LOCAL), 12))
    assert server.peak_in_flight <= 4


def test_a_gateway_to_claude_is_not_slowed_down(api):
    assert api.router.concurrency == ApiRouter.concurrency


def test_only_a_server_of_ones_own_is_local(server, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_BASE_URL")
    assert not find_account().is_local(LOCAL)


def test_a_full_shared_context_narrows_the_run_and_names_the_remedy(rig, server):
    server.fault = lambda request: status(500, message="Context size has been exceeded.")
    with pytest.raises(RequestFailed, match="larger context, or lower --concurrency") as raised:
        rig.open("api", model=LOCAL).probe()
    assert raised.value.overloaded


@pytest.mark.parametrize(("model", "told"), [(LOCAL, True), (MODEL, False)])
def test_a_local_model_is_told_the_schema_in_the_prompt(rig, server, model, told):
    rig.open("api", model=model).write()
    [request] = server.requests
    assert (json.dumps(request.body["output_config"]["format"]["schema"]) in request.prompt) is told


@pytest.mark.parametrize("form", ["{}", "```json\n{}\n```", "Here they are:\n\n```\n{}\n```\n\nGood luck."])
def test_an_answer_is_read_with_or_without_a_code_fence(rig, server, form):
    candidates = ["One.", 'Two:\n```json\n{"a": 1}\n```\n']
    server.rewrite = lambda request: form.format(json.dumps({"candidates": candidates}, indent=2))
    assert rig.open("api", model=LOCAL).write().candidates == candidates
