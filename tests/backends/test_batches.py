"""The `api` router's requests, delivered through the Message Batches API."""

import time

import pytest

from tests.loopback import answer, drop, hang, skill, status, tool
from trigtune.backends.api import batch
from trigtune.backends.api.account import find_account
from trigtune.backends.api.batch import BatchClient, split_at_limits
from trigtune.errors import RequestFailed, RouterError

QUERIES = [f"query {number}" for number in range(7)]


class Log:
    def __init__(self):
        self.batches, self.unconfirmed_batches = {}, []

    def record_submitting(self, requests):
        self.unconfirmed_batches.append((time.time(), requests))

    def record_batch(self, batch, requests):
        self.unconfirmed_batches = [entry for entry in self.unconfirmed_batches if entry[1] != requests]
        if batch:
            self.batches[batch] = requests


@pytest.fixture
def log():
    return Log()


@pytest.fixture
def start(rig, server, log, monkeypatch):
    """Each call is a new run that keeps only the log."""
    monkeypatch.setattr(batch, "_QUIET", 0.01)
    server.route = lambda request: answer(request.query)

    def new_run():
        rig.close()
        rig.open("api").router.client = BatchClient(find_account(), log, lambda notice: None)
        return rig

    return new_run


def replies(observations):
    return [seen.reply for seen in observations]


def sizes(server):
    return [len(each.requests) for each in server.batches]


def test_results_in_any_order_reach_their_own_probes(start, server):
    assert replies(start().probe_all(QUERIES)) == QUERIES
    [sent] = server.batches
    assert [entry["custom_id"] for entry in sent.results] != [request.custom_id for request in sent.requests]
    assert server.requests == sent.requests


def test_a_batched_request_is_the_live_request(start, rig, server):
    rig.open("api").probe()
    start().probe()
    live, batched = server.requests
    assert (batched.body, batched.custom_id) == (live.body, "probe-0")


def test_too_many_requests_are_split(start, server, monkeypatch):
    monkeypatch.setattr(batch, "MAX_REQUESTS", 3)
    assert replies(start().probe_all(QUERIES)) == QUERIES
    assert sizes(server) == [3, 3, 1]


def test_too_many_bytes_are_split(monkeypatch):
    monkeypatch.setattr(batch, "MAX_BYTES", 2500)
    parts = split_at_limits({key: {"text": "x" * 1000} for key in "abcde"})
    assert ["".join(part) for part in parts] == ["ab", "cd", "e"]


def test_only_probes_that_need_another_turn_go_in_a_further_batch(start, server):
    def route(request):
        return tool("Bash", command="ls") if request.query < "query 2" and not request.turn else skill("commits")

    server.route = route
    assert [len(seen.tools) for seen in start().probe_all(QUERIES)] == [2, 2, 1, 1, 1, 1, 1]
    assert sizes(server) == [7, 2]


def test_errored_and_expired_requests_fail_alone_and_can_be_sent_again(start, server):
    server.fault = lambda request: {"query 0": status(529), "query 1": hang()}.get(request.query)
    run = start()
    errored, expired, *rest = run.probe_all(QUERIES)
    assert (type(errored), type(expired), replies(rest)) == (RequestFailed, RequestFailed, QUERIES[2:])
    assert ("overloaded_error" in str(errored), "expired" in str(expired)) == (True, True)
    server.fault = lambda request: None
    assert replies(run.probe_all(QUERIES[:2])) == QUERIES[:2]
    assert replies(start().probe_all(QUERIES)) == QUERIES
    assert sizes(server) == [7, 2]


def test_a_run_stopped_while_it_waits_submits_nothing_twice(start, server, log):
    server.hold_batches = True
    run = start()
    run.cancel_when(lambda: log.batches, run.probing("query 0", id="p0"))
    run.close()
    server.hold_batches = False
    assert replies(start().probe_all(QUERIES)) == QUERIES
    assert sizes(server) == [1, 6]


def test_a_batch_in_progress_is_checked_on_until_it_ends_despite_a_failed_check(start, server):
    checks = []

    def fault(method, path):
        checks.extend([path] * (method == "GET"))
        server.hold_batches = len(checks) < 3
        return status(500) if len(checks) == 1 else None

    server.batch_fault = fault
    assert start().probe("query 0").reply == "query 0"
    assert sizes(server) == [1]


def test_a_submission_whose_answer_was_lost_is_adopted(start, server, log):
    server.batch_fault = lambda method, path: drop()
    assert {type(error) for error in start().probe_all(QUERIES)} == {RouterError}
    assert log.batches == {}
    server.batch_fault = lambda method, path: None
    assert replies(start().probe_all(QUERIES)) == QUERIES
    assert (sizes(server), log.unconfirmed_batches) == ([7], [])


def test_a_submission_that_never_arrived_is_made_on_resuming(start, server, log):
    server.batch_fault = lambda method, path: status(504)
    with pytest.raises(RouterError, match="Resume"):
        start().probe()
    server.batch_fault = lambda method, path: None
    assert start().probe("query 0").reply == "query 0"
    assert (sizes(server), log.unconfirmed_batches) == ([1], [])


@pytest.mark.parametrize(("code", "error"), [(401, RouterError), (429, RequestFailed)])
def test_a_refused_submission_is_not_left_in_doubt(start, server, log, code, error):
    server.batch_fault = lambda method, path: status(code)
    with pytest.raises(error, match=str(code)):
        start().probe()
    assert (log.batches, log.unconfirmed_batches) == ({}, [])


def test_a_probe_cancelled_before_submission_is_not_paid_for(start, server, monkeypatch):
    monkeypatch.setattr(batch, "_QUIET", 0.1)
    run = start()
    run.cancel_when(lambda: run.meter.reserved, run.probing("cancelled"))
    run.probe_all(["wanted"])
    assert [request.query for request in server.requests] == ["wanted"]
