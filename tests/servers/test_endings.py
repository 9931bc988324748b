"""Only a reason that is known to mean "finished" counts as one."""

from enum import Enum

import pytest

from fullcite import Chunk, Citer, ModelError
from fullcite.generation.providers import ProviderReply
from fullcite.generation.servers.openai import OpenAICompatible
from tests.fakes import HANDBOOK, ScriptedModel

Gemini = Enum("Gemini", ["STOP", "MAX_TOKENS", "SPII"])


def ending(*holders):
    reply = ProviderReply(says_why=True)
    for holder in holders:
        reply.read_reason(holder)
    return reply.end().finish_reason


@pytest.mark.parametrize(
    "word", ["stop", "end_turn", "stop_sequence", "COMPLETE", "eos_token", "stopstop", Gemini.STOP, 1]
)
def test_finished(word):
    assert ending({"finish_reason": word}) == "stop"


@pytest.mark.parametrize(
    "word", ["length", "max_tokens", "model_context_window_exceeded", Gemini.MAX_TOKENS, "never_heard_of"]
)
def test_a_limit_or_an_unknown_word_is_a_cut(word):
    assert ending({"stop_reason": word}) == "length"
    assert ending({"stop_reason": word}, {"finish_reason": "stop"}) == "length"


@pytest.mark.parametrize(
    "holder",
    [
        *({"finish_reason": word} for word in ("OTHER", "repetition", "TIMEOUT", "abort")),
        {"stop_reason": "pause_turn"},
        {"stopReason": "malformed_model_output"},
        {"status": "incomplete"},
        {"status": "failed"},
    ],
)
def test_a_failure_is_an_error(holder):
    with pytest.raises(ModelError, match="stopped its reply early"):
        ending(holder)


@pytest.mark.parametrize(
    "holder",
    [
        *({"finish_reason": word} for word in (Gemini.SPII, "BLOCKLIST", "content_filter")),
        {"stop_reason": "refusal"},
        {"stopReason": "guardrail_intervened"},
        {"status": "incomplete", "incomplete_details": {"reason": "content_filter"}},
        {"prompt_feedback": {"block_reason": "OTHER"}},
    ],
)
def test_a_refusal_is_named(holder):
    with pytest.raises(ModelError, match="turned the request down"):
        ending(holder)


def test_a_placeholder_is_no_reason():
    with pytest.raises(ModelError, match="broke off"):
        ending({"finish_reason": "FINISH_REASON_UNSPECIFIED", "status": "in_progress"})
    assert ending({"finish_reason": "null"}, {"status": "completed"}) == "stop"


def test_a_servers_unknown_word_marks_the_answer(mock):
    mock.reply, mock.finish_reason = "Staff get 25 days.", "out_of_credit"
    assert Citer(OpenAICompatible("m", mock.url), verifier=None).answer("Leave?", HANDBOOK).truncated


def test_so_does_one_from_the_callers_own_model():
    model = ScriptedModel([Chunk("Staff get 25 days.", "content_filter")])
    assert Citer(model, verifier=None).answer("Leave?", HANDBOOK).truncated
