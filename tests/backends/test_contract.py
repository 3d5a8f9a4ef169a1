"""What every live router and writer must do."""

import asyncio

import pytest

from tests.backends.rig import LISTING, MODEL, QUERY, Ledger, in_turns
from tests.loopback import answer, drop, refusal, skill, status, stopped, thinking, tool, usage_limit
from trigtune.backends.protocol import NOT_RUN, REPLY_KEPT, Observation, Tokens
from trigtune.errors import RequestFailed, RouterError, RunStopped, UnusableAnswer
from trigtune.skills.listing import Entry, Listing

GIT_STATUS = tool("Bash", command="git status")


def test_a_trigger_ends_the_probe_after_one_request(live, server):
    server.route = lambda request: thinking() + answer("I will load it.") + skill("commits")
    seen = live.probe()
    live.close()
    assert seen == Observation(("commits",), ("Skill(commits)",), "I will load it.")
    assert seen.outcome("commits") == "triggered"
    assert [(request.query, request.model) for request in server.requests] == [(QUERY, MODEL)]


def test_a_direct_answer_keeps_how_the_reply_began(live, server):
    server.route = lambda request: answer("Fix the typo. " * 100)
    seen = live.probe()
    assert seen.outcome("commits") == "answered"
    assert seen.reply == ("Fix the typo. " * 100)[:REPLY_KEPT]


def test_a_rival_that_takes_the_query_is_named(live, server):
    server.route = in_turns(skill("history"), answer())
    seen = live.probe()
    assert (seen.outcome("commits"), seen.skills) == ("rival", ("history",))


def test_a_skill_called_after_a_shell_command_is_a_trigger(live, server):
    server.route = in_turns(thinking() + GIT_STATUS, skill("commits"))
    assert live.probe().tools == ("Bash", "Skill(commits)")
    assert NOT_RUN in server.requests[1].tool_results[0]


def test_a_skill_called_after_another_is_a_trigger_and_both_are_recorded(live, server):
    server.route = in_turns(skill("history"), GIT_STATUS + GIT_STATUS, GIT_STATUS + skill("commits"))
    seen = live.probe()
    assert (seen.outcome("commits"), seen.skills) == ("triggered", ("history", "commits"))


def test_a_probe_stops_after_three_turns_of_other_work(live, server):
    server.route = in_turns(GIT_STATUS, GIT_STATUS, GIT_STATUS, skill("commits"))
    seen = live.probe()
    live.close()
    assert (seen.outcome("commits"), seen.tools) == ("other_work", ("Bash",) * 3)
    assert len(server.requests) == 3


def test_a_probe_goes_on_until_every_watched_skill_is_called(live, server):
    server.route = in_turns(skill("commits"), skill("history"))
    assert live.probe(watch=("commits", "history")).skills == ("commits", "history")


def test_every_spelling_of_the_name_is_a_trigger_and_ends_the_probe(live, server):
    spellings = ["commit-writer", "/commits", "plugin:commits"]
    server.route = lambda request: skill(request.query.removeprefix("call "))
    seen = live.probe_all([f"call {spelling}" for spelling in spellings])
    live.close()
    assert [each.skills for each in seen] == [("commits",)] * 3
    assert len(server.requests) == 3


def test_a_call_to_an_unknown_tool_is_not_the_end(live, server):
    server.route = in_turns(tool("Teleport"), tool("Skill"), skill("commits"))
    assert live.probe().tools == ("Teleport", "Skill", "Skill(commits)")
    assert len(live.meter.settled) == 3


def test_a_refusal_is_an_answer_and_is_not_asked_again(live, server):
    server.route = lambda request: refusal()
    seen = live.probe()
    live.close()
    assert (seen.outcome("commits"), seen.reply) == ("answered", "(refused)")
    assert len(server.requests) == 1


def test_a_reply_that_is_all_thinking_is_an_error_not_a_miss(live, server):
    server.route = lambda request: thinking() + stopped("max_tokens")
    with pytest.raises(RequestFailed, match="max_tokens"):
        live.probe()


def test_the_model_is_shown_the_listing_and_the_query_as_they_are(live, server):
    listing = Listing(
        [
            Entry("awkward", 'Use when: "quoted" # --- <b>\\n\nnext line', when_to_use="日本語の依頼"),
            Entry("long", "word " * 400),
            *LISTING.entries,
        ]
    )
    query = 'コミット "this"\n  and that'
    live.probe(query, listing=listing)
    [request] = server.requests
    assert request.query == query
    assert {entry.name: request.listing[entry.name] for entry in listing.entries} == {
        entry.name: entry.text for entry in listing.entries
    }


def test_probes_in_flight_together_see_only_their_own_candidate(live, server):
    server.route = lambda request: answer(request.listing["commits"])
    wordings = ["First wording.", "Second wording.", "Third wording."]

    async def together():
        listings = (Listing([Entry("commits", wording)]) for wording in wordings)
        return await asyncio.gather(*(live.probing(listing=listing, meter=Ledger()) for listing in listings))

    assert [seen.reply for seen in live.run(together())] == wordings


def test_each_request_is_reserved_for_and_then_settled(live, server):
    server.route = in_turns(GIT_STATUS, skill("commits"))
    live.probe()
    assert [used.input for used in live.meter.settled] == [request.size // 4 for request in server.requests]
    for (most_input, most_output), used in zip(live.meter.reserved, live.meter.settled, strict=True):
        assert used.all_input <= most_input
        assert 1 < used.output <= most_output


@pytest.mark.parametrize("affordable", [0, 1])
def test_a_request_that_the_meter_refuses_is_never_sent(live, server, affordable):
    class Capped(Ledger):
        async def reserve(self, most_input, most_output):
            if len(self.reserved) == affordable:
                raise RunStopped("max_cost", "The cap is reached.")
            await super().reserve(most_input, most_output)

    # Claude Code asks no permission for a tool that does not exist.
    server.route = lambda request: tool("Teleport")
    with pytest.raises(RunStopped):
        live.probe(meter=Capped())
    live.close()
    assert len(server.requests) == affordable


@pytest.mark.parametrize(
    ("fault", "error", "words"),
    [
        (status(401), RouterError, "rejected"),
        (status(404), RouterError, "--model"),
        (status(400, message="Your credit balance is too low"), RunStopped, "spending limit"),
        (status(500), RequestFailed, "500"),
        (drop(), RequestFailed, "cannot reach"),
    ],
    ids=["bad login", "unknown model", "no credit", "server error", "dropped connection"],
)
def test_a_failure_is_an_error_with_its_cause_and_costs_nothing(live, server, fault, error, words):
    server.fault = lambda request: fault
    with pytest.raises(error, match=words):
        live.probe()
    assert live.meter.settled == [Tokens()]


@pytest.mark.parametrize("code", [429, 529])
def test_an_overloaded_service_is_left_to_the_caller_to_retry(live, server, code):
    server.fault = lambda request: status(code, retry_after=7)
    with pytest.raises(RequestFailed) as raised:
        live.probe()
    live.close()
    assert raised.value.overloaded
    # Claude Code adds up to a quarter at random.
    assert 7 <= raised.value.retry_after <= 9


def test_a_failure_in_a_later_turn_is_an_error_not_a_miss(live, server):
    server.route = lambda request: GIT_STATUS
    server.fault = lambda request: status(500) if request.turn else None
    with pytest.raises(RequestFailed):
        live.probe()
    assert [used.input > 0 for used in live.meter.settled] == [True, False]


def test_a_reply_that_breaks_off_is_an_error_not_a_miss(live, server):
    server.route = lambda request: answer("Let me load")
    server.fault = lambda request: drop(midway=True)
    with pytest.raises(RequestFailed):
        live.probe()
    assert len(live.meter.settled) == 1


def test_a_usage_limit_stops_the_run(subscription, live, server):
    server.fault = lambda request: usage_limit(4_000_000_000)
    with pytest.raises(RunStopped) as raised:
        live.probe()
    assert raised.value.reason == "usage_limit"


def test_the_writer_returns_the_shape_asked_for_in_one_request(live, server):
    server.rewrite = lambda request: ["One.", "二つ目。"]
    assert live.write("Write two.").candidates == ["One.", "二つ目。"]
    live.close()
    [request] = server.requests
    assert (request.prompt, request.model, request.listing) == ("Write two.", MODEL, {})
    assert [used.input for used in live.meter.settled] == [request.size // 4]


@pytest.mark.parametrize(
    "reply",
    ["Done, see above.", {"candidates": 3}, refusal(), answer('{"candidates": ["On') + stopped("max_tokens")],
    ids=["chat", "wrong shape", "refusal", "cut off"],
)
def test_an_answer_in_another_form_is_paid_for_but_never_returned(live, server, reply):
    server.rewrite = lambda request: reply
    with pytest.raises(UnusableAnswer):
        live.write()
    live.close()
    [(most_input, _)], [used] = live.meter.reserved, live.meter.settled
    assert server.requests[0].size // 4 <= used.all_input <= most_input
    assert len(server.requests) <= 2 or reply.stop_reason == "max_tokens"


def test_the_writer_reports_a_failure_as_the_router_does(live, server):
    server.fault = lambda request: status(529)
    with pytest.raises(RequestFailed) as raised:
        live.write()
    assert raised.value.overloaded
    assert live.meter.settled == [Tokens()]
