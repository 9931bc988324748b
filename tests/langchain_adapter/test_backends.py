"""LangChain's real client classes, against a mock server on loopback."""

import asyncio
import json
from urllib.parse import urlsplit

import openai
import pytest
from langchain_core.documents import Document
from langchain_core.messages import AIMessageChunk
from langchain_ollama import ChatOllama
from langchain_openai import ChatOpenAI

from fullcite import InputError, ModelError, Request
from fullcite.generation.prompt import POINTER_SCHEMA
from langchain_fullcite import FullCiteRunnable, get_cited_answer
from langchain_fullcite.model import to_model
from tests.langchain_adapter.kit import ASK, REPLY, SHOWN, STYLES, Scripted, call, ending
from tests.servers.mock_server import MockServer

POINTERS = json.dumps({"sentences": [{"text": "Staff get 25 days of leave.", "cites": [1]}]})


@pytest.fixture
def mock():
    with MockServer() as server:
        server.reply = REPLY
        yield server


def client(mock, **settings):
    return ChatOpenAI(model="m", base_url=mock.url, api_key="none", max_retries=0, **settings)


def ollama(mock):
    return ChatOllama(model="m", base_url=mock.host)


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize(
    ("server", "field"), [("vllm", "structured_outputs"), ("sglang", "ebnf"), ("llama.cpp", "grammar")]
)
async def test_the_grammar_joins_the_models_own_extra_body(mock, style, server, field):
    llm = client(mock, extra_body={"top_k": 3})
    runnable = FullCiteRunnable(llm, server=server, strategy="constrained", verifier=None)
    assert (await call(style, runnable, ASK)).text == SHOWN
    (body,) = mock.bodies
    assert "Hotels" in str(body[field])
    assert (body["top_k"], llm.extra_body) == (3, {"top_k": 3})


def test_a_bound_extra_body_is_kept_too(mock):
    llm = client(mock).bind(extra_body={"top_k": 3}).with_retry()
    FullCiteRunnable(llm, server="vllm", strategy="constrained", verifier=None).invoke(ASK)
    assert mock.bodies[0].keys() >= {"top_k", "structured_outputs"}


def test_an_unknown_server_is_sent_no_constraint(mock):
    FullCiteRunnable(client(mock), verifier=None).invoke(ASK)
    assert mock.bodies[0].keys() == {"messages", "model", "stream"}


@pytest.mark.parametrize("style", STYLES)
async def test_a_schema_goes_to_openai_and_a_cut_off_reply_is_kept(mock, style):
    mock.reply, mock.finish_reason = POINTERS[:-2] + ', {"te', "length"
    message = await call(
        style, FullCiteRunnable(client(mock), server="openai", strategy="pointer", verifier=None), ASK
    )
    assert mock.bodies[0]["response_format"]["json_schema"]["schema"] == POINTER_SCHEMA.schema
    assert (message.text, get_cited_answer(message).truncated) == ("Staff get 25 days of leave. [1]", True)


def test_a_schema_takes_the_form_of_the_responses_api(mock):
    backend = to_model(client(mock, use_responses_api=True), "openai").backend
    llm, arguments = backend.call(Request([], constraint=POINTER_SCHEMA), {})
    assert llm._get_request_payload("Hi", **arguments)["text"]["format"]["schema"] == POINTER_SCHEMA.schema


@pytest.mark.parametrize("style", STYLES)
async def test_a_schema_goes_to_ollama_unasked(mock, style):
    mock.reply = POINTERS
    llm = ChatOllama(model="m", base_url=mock.host, num_ctx=2048, num_predict=-1)
    runnable = FullCiteRunnable(llm, strategy="pointer", verifier=None)
    message = await call(style, runnable, ASK)
    assert mock.bodies[0]["format"] == POINTER_SCHEMA.schema
    assert (message.text, message.usage_metadata["total_tokens"]) == ("Staff get 25 days of leave. [1]", 18)
    assert (runnable.citer.model.info.context_window, runnable.citer.model.info.max_output_tokens) == (
        2048,
        None,
    )


def test_openai_is_inferred_only_where_it_is_certain(mock, monkeypatch):
    for name in ("OPENAI_BASE_URL", "OPENAI_API_BASE"):
        monkeypatch.delenv(name, raising=False)

    def info(**settings):  # No request is made.
        return to_model(ChatOpenAI(api_key="none", **settings)).info

    assert info(model="gpt-4o").constraints == {"schema"}
    assert info(model="gpt-4o").context_window == 128_000
    assert not info(model="gpt-3.5-turbo").constraints
    assert not info(model="gpt-4o", base_url=mock.url).constraints


def test_a_server_that_cannot_be_meant_is_refused(mock):
    for llm, server, remedy in [
        (client(mock), "tgi", "Unknown server"),
        (client(mock), "ollama", 'server="openai"'),
        (ollama(mock), "vllm", "Leave `server` out"),
        (client(mock).with_fallbacks([Scripted(REPLY)]), "vllm", "with_fallbacks"),
        (lambda _: REPLY, "vllm", "Leave it out"),
    ]:
        with pytest.raises(InputError, match=remedy):
            FullCiteRunnable(llm, server=server, verifier=None)


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize(
    ("fault", "error"),
    [(429, openai.RateLimitError), ("hang", openai.APITimeoutError), ("refusal", ModelError)],
)
async def test_a_servers_failure_is_the_clients_usual_error(mock, style, fault, error):
    mock.fault = fault
    runnable = FullCiteRunnable(client(mock, timeout=0.1 if fault == "hang" else 20), verifier=None)
    with pytest.raises(error):
        await call(style, runnable, ASK)


@pytest.mark.parametrize(
    ("connect", "fault", "error"),
    [
        (client, "torn", openai.APIConnectionError),
        (client, "silence", ModelError),
        (ollama, "silence", ModelError),
    ],
)
async def test_a_stream_that_breaks_keeps_its_text_and_raises(mock, connect, fault, error):
    mock.fault, chunks = fault, []
    runnable = FullCiteRunnable(connect(mock), strategy="posthoc", verifier=None)
    with pytest.raises(error):
        chunks.extend(runnable.stream(ASK))
    assert "".join(chunk.text for chunk in chunks) == "Hotel"
    with pytest.raises(error):
        await call("astream", runnable, ASK)


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize(
    "why", [{"finish_reason": "content_filter"}, {"stop_reason": "refusal"}, {"finish_reason": "SAFETY"}]
)
async def test_a_reply_that_the_provider_stopped_is_no_refusal(style, why):
    (reason,) = why.values()
    with pytest.raises(ModelError, match=f"turned the request down, with the reason '{reason.lower()}'"):
        await call(style, FullCiteRunnable(Scripted(["The gym is", ending(**why)]), verifier=None), ASK)


def test_a_tool_call_is_not_lost_in_silence():
    reply = [AIMessageChunk("Let me look.", tool_call_chunks=[{"name": "search", "args": "{}", "id": "1"}])]
    with pytest.raises(InputError, match="FullCiteMiddleware"):
        FullCiteRunnable(Scripted(reply), verifier=None).invoke(ASK)


async def test_closing_or_cancelling_hangs_up(mock):
    mock.reply, mock.fault = "Hi a" + " word" * 9, "hang"
    runnable = FullCiteRunnable(client(mock), verifier=None)
    stream = runnable.stream(ASK)
    next(stream)
    stream.close()
    assert await asyncio.to_thread(mock.hung_up.wait, 10)

    for style in ("ainvoke", "astream"):
        mock.waiting.clear()
        mock.hung_up.clear()
        task = asyncio.create_task(call(style, runnable, ASK))
        assert await asyncio.to_thread(mock.waiting.wait, 10)
        task.cancel()
        assert await asyncio.to_thread(mock.hung_up.wait, 10)


def test_a_cited_message_can_be_sent_back_to_a_model(mock):
    llm = client(mock)
    llm.invoke([FullCiteRunnable(llm, verifier=None).invoke(ASK), ("user", "Thanks.")])
    assert mock.bodies[1]["messages"][0] == {
        "role": "assistant",
        "content": [{"type": "text", "text": SHOWN}],
    }


def test_without_num_ctx_the_prompt_fits_ollamas_least_window(mock):
    rooms = "".join(f" Room {number} is on floor {number}." for number in range(2000))
    long = {**ASK, "context": [Document(rooms)]}
    for llm, arguments, least, most in [
        (ollama(mock), {}, 2000, 16_000),
        (ollama(mock).bind(options={"num_ctx": 64_000}), {}, len(rooms), 64_000),
        (ollama(mock), {"options": {"num_ctx": 64_000}}, len(rooms), 64_000),
        (ChatOllama(model="m:cloud", base_url=mock.host), {}, len(rooms), 64_000),
    ]:
        FullCiteRunnable(llm, verifier=None, max_attempts=1).invoke(long, **arguments)
        assert least < len(mock.bodies[-1]["messages"][-1]["content"]) < most


def test_ollamas_v1_address_gets_its_window_and_a_limit_that_it_reads(mock, monkeypatch):
    monkeypatch.setattr("langchain_fullcite.backends.OLLAMA_PORT", urlsplit(mock.url).port)
    runnable = FullCiteRunnable(client(mock, max_tokens=99), verifier=None)
    runnable.invoke(ASK)
    assert (runnable.citer.model.info.context_window, mock.bodies[0]["max_tokens"]) == (4096, 99)
