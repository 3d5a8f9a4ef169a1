"""The loopback server itself, where other tests lean on it."""

import shutil
import threading

import pytest

from tests.backends.rig import PATIENCE
from tests.loopback import Server, answer
from trigtune.errors import RequestFailed


def test_two_hundred_probes_can_be_in_flight(api, server):
    everyone = threading.Barrier(200, timeout=PATIENCE / 2)

    def route(request):
        everyone.wait()
        return answer(request.query)

    server.route = route
    queries = [f"query {number}" for number in range(200)]
    assert [seen.reply for seen in api.probe_all(queries)] == queries
    assert server.peak_in_flight == 200
    assert server.bytes_received == sum(request.size for request in server.probes)


def test_a_mistake_in_a_script_fails_the_test(rig, monkeypatch):
    with pytest.raises(KeyError, match="absent"), Server() as broken:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", broken.url)
        broken.route = lambda request: request.listing["absent"]
        with pytest.raises(RequestFailed):
            rig.open("api").probe()


def test_claude_code_is_out_of_reach_unless_a_test_asks_for_it():
    assert shutil.which("claude") is None
