"""The reader of Claude Code's events, with no process."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.backends.rig import LISTING
from trigtune.backends.claude_code.stream import Transcript
from trigtune.backends.protocol import REPLY_KEPT, Observation, Tokens
from trigtune.errors import RequestFailed, RouterError, RunStopped


def partial(kind, **fields):
    return {"type": "stream_event", "event": {"type": kind, **fields}}


def said(block, **fields):
    return {"type": "assistant", "message": {"content": [block]}, **fields}


def text(words):
    return {"type": "text", "text": words}


def call(name, arguments):
    return {"type": "tool_use", "name": name, "input": arguments}


def system(subtype, **fields):
    return {"type": "system", "subtype": subtype, **fields}


def turn(*blocks, stop_reason="tool_use"):
    return [
        partial("message_start", message={"usage": {"input_tokens": 5, "cache_read_input_tokens": 900}}),
        *map(said, blocks),
        partial("message_delta", delta={"stop_reason": stop_reason}, usage={"input_tokens": None, "output_tokens": 40}),
        partial("message_stop"),
    ]


def read(events):
    transcript = Transcript(LISTING)
    for event in events:
        transcript.feed(event)
    return transcript


def test_usage_is_that_of_the_latest_turn_joined_from_its_start_and_its_end():
    transcript = read([*turn(call("Bash", {})), *turn(text("Done."), stop_reason="end_turn")])
    assert (transcript.turns, transcript.in_turn, transcript.usage) == (2, False, Tokens(5, 0, 900, 40))


def test_a_subagents_call_is_not_the_models_choice():
    assert read([said(call("Skill", {"skill": "commits"}), parent_tool_use_id="toolu_1")]).seen == Observation()


@pytest.mark.parametrize(
    ("blocks", "stop_reason", "goes_on"),
    [([text("Hi.")], "end_turn", False), ([], "end_turn", True), ([text("Hi")], "max_tokens", True)],
)
def test_it_is_known_when_claude_code_goes_on_unasked(blocks, stop_reason, goes_on):
    events = [*turn(call("Bash", {})), *turn(*blocks, stop_reason=stop_reason)]
    assert read(events).goes_on_unasked is goes_on


@pytest.mark.parametrize(
    ("event", "error", "words"),
    [
        ({"type": "result", "subtype": "success", "is_error": True, "result": "API Error"}, RequestFailed, "API Error"),
        ({"type": "result", "subtype": "error_during_execution", "is_error": True}, RequestFailed, "during"),
        (partial("message_stop"), RequestFailed, "broke off"),
        (said(text("Log in"), error="authentication_failed"), RouterError, "claude auth login"),
        (said(text("No funds"), error="billing_error"), RunStopped, "No funds"),
        (said(text("No such model"), error="model_not_found"), RouterError, "--model"),
        (system("api_retry", error_status=401, error="authentication_failed"), RouterError, "rejected"),
        (system("model_fallback", original_model="new", fallback_model="old"), RouterError, "fell back to old"),
        ({"type": "rate_limit_event", "rate_limit_info": {"status": "rejected"}}, RunStopped, "usage limit"),
    ],
)
def test_a_failure_in_the_middle_of_a_reply_is_raised(event, error, words):
    with pytest.raises(error, match=words):
        read([partial("message_start"), said(text("Let me")), event])


HARMLESS = [
    {"type": "result", "subtype": "error_max_turns", "is_error": True},
    {"type": "rate_limit_event", "rate_limit_info": {"status": "allowed_warning"}},
    {"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", "isUsingOverage": True}},
    {"type": "user", "message": {"content": [{"type": "tool_result", "content": "denied", "is_error": True}]}},
    {"type": "from_a_later_version"},
    system("init", skills=["commits"]),
    partial("content_block_start", content_block=call("Skill", {})),
    said({"type": "thinking", "thinking": "commits"}),
    said(text("The reply was too long."), error="max_output_tokens"),
    {},
]
ARGUMENTS = st.none() | st.text() | st.dictionaries(st.just("skill"), st.none() | st.integers() | st.text())
BLOCKS = (
    st.builds(text, st.text(max_size=400))
    | st.builds(call, st.sampled_from(["Bash", "Skill"]), ARGUMENTS)
    | st.builds(call, st.just("Skill"), st.just({"skill": "/commit-writer"}))
)


@given(st.lists(st.lists(BLOCKS, max_size=4), max_size=3), st.data())
def test_other_events_never_change_what_was_seen(turns, data):
    events = [event for blocks in turns for event in turn(*blocks)]
    noisy = list(events)
    for event in data.draw(st.lists(st.sampled_from(HARMLESS))):
        noisy.insert(data.draw(st.integers(0, len(noisy))), event)
    transcript = read(noisy)
    calls = [block for blocks in turns for block in blocks if block["type"] == "tool_use"]
    assert transcript.seen == read(events).seen
    assert (transcript.turns, len(transcript.seen.tools)) == (len(turns), len(calls))
    assert ("commits" in transcript.seen.skills) == (call("Skill", {"skill": "/commit-writer"}) in calls)
    assert len(transcript.seen.reply) <= REPLY_KEPT
