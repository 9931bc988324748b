"""LlamaIndex's own model classes, against a loopback server."""

import asyncio
import gc
import json

import openai
import pytest
from llama_index.core.llms import CompletionResponse
from llama_index.llms.ollama import Ollama
from llama_index.llms.openai import OpenAI
from llama_index.llms.openai_like import OpenAILike
from pydantic import BaseModel

from fullcite import InputError, ModelError
from llamaindex_fullcite import FullCiteChatEngine, FullCiteSynthesizer, get_cited_answer
from tests.llamaindex.parts import (
    LEAVE,
    QUESTION,
    STYLES,
    BlockingLLM,
    ChatLLM,
    FixedRetriever,
    handbook,
    node,
    respond,
)

CITED = f"{LEAVE} [1]"
POINTED = json.dumps({"sentences": [{"text": LEAVE, "cites": [1]}]})
each_style = pytest.mark.parametrize("style", STYLES)
streams = pytest.mark.parametrize("style", ["stream", "astream"])


def like(server, **fields):
    return OpenAILike(
        model="m", api_base=server.url, api_key="k", is_chat_model=True, max_retries=0, **fields
    )


def ollama(server):
    return Ollama("m", base_url=server.host, context_window=4096)


def synthesizer(llm, **options):
    return FullCiteSynthesizer(llm, verifier=None, **options)


@each_style
@pytest.mark.parametrize(
    ("name", "field"), [("vllm", "structured_outputs"), ("sglang", "ebnf"), ("llama.cpp", "grammar")]
)
async def test_a_grammar_joins_the_users_extra_body(server, style, name, field):
    server.reply = f"{LEAVE} {{doc_id: 1, snippet: {LEAVE}}}"
    llm = like(server, additional_kwargs={"extra_body": {"top_k": 3}, "seed": 1})
    response = await respond(synthesizer(llm, server=name, strategy="constrained"), style)
    (body,) = server.bodies
    assert "Hotels" in str(body[field])
    assert (body["top_k"], body["seed"], str(response)) == (3, 1, CITED)
    assert llm.additional_kwargs == {"extra_body": {"top_k": 3}, "seed": 1}


def test_quotes_are_checked_when_the_server_ignores_the_grammar(server):
    server.reply = f"{LEAVE} {{doc_id: 1, snippet: Staff get plenty of holidays.}}"
    response = synthesizer(like(server), server="vllm", strategy="constrained").synthesize(
        QUESTION, handbook()
    )
    assert "structured_outputs" in server.bodies[0]
    assert [citation.snippet for citation in get_cited_answer(response).citations] == [LEAVE]


@each_style
async def test_a_schema_of_sentence_numbers(server, style):
    server.reply = POINTED
    response = await respond(synthesizer(like(server), server="openai", strategy="pointer"), style)
    assert server.bodies[0]["response_format"]["type"] == "json_schema"
    assert (str(response), get_cited_answer(response).citations[0].method) == (CITED, "pointer")


@streams
async def test_ollama_gets_its_format(server, style):
    server.reply = POINTED
    response = await respond(synthesizer(ollama(server), strategy="pointer"), style)
    assert server.bodies[0]["format"]["required"] == ["sentences"]
    assert (str(response), get_cited_answer(response).usage.output_tokens) == (CITED, 7)


def test_the_server_is_inferred_only_where_it_is_certain(server):
    def takes(llm):
        return set(synthesizer(llm).citer.model.info.constraints)

    hosted = "https://api.openai.com/v1"  # Never called.
    assert takes(OpenAI("gpt-4o", api_key="k", api_base=hosted)) == {"schema"}
    assert takes(OpenAI("gpt-3.5-turbo", api_key="k", api_base=hosted)) == set()
    assert takes(OpenAI("gpt-4o", api_key="k", api_base=server.url)) == set()
    assert takes(like(server)) == set()
    assert takes(like(server, should_use_structured_outputs=True)) == {"schema"}


def test_what_cannot_be_sent_is_refused(server):
    class Shape(BaseModel):
        days: int

    for llm, name in [
        (ChatLLM(""), "vllm"),
        (like(server), "ollama"),
        (ollama(server), "vllm"),
        (str, "vllm"),
    ]:
        with pytest.raises(InputError, match="`server`"):
            synthesizer(llm, server=name)
    with pytest.raises(InputError, match="Unknown server"):
        synthesizer(like(server), server="vlm")
    with pytest.raises(InputError, match="as_structured_llm"):
        synthesizer(ChatLLM("").as_structured_llm(Shape))


@each_style
async def test_usage_and_the_token_limit(server, style):
    server.reply, server.finish_reason = f"{CITED} Hotels are", "length"
    answer = get_cited_answer(await respond(synthesizer(like(server)), style))
    assert (answer.truncated, answer.usage.input_tokens, answer.usage.output_tokens) == (True, 11, 7)


async def test_a_server_that_refuses_stream_options_can_be_spared_them(server):
    server.reply = CITED
    await respond(synthesizer(like(server, additional_kwargs={"stream_options": openai.omit})), "stream")
    assert "stream_options" not in server.bodies[0]


def test_the_sources_fit_the_window_that_ollama_is_sent(server):
    server.reply, limits = CITED, {"num_ctx": 2048, "num_predict": 500}
    made = synthesizer(Ollama("m", base_url=server.host, context_window=131_072, additional_kwargs=limits))
    filler = " ".join(f"Room {number} is on the second floor." for number in range(1500))
    response = made.synthesize(QUESTION, [node(f"{filler} {LEAVE}")])
    (body,) = server.bodies
    assert (str(response), body["options"]["num_ctx"]) == (CITED, 2048)
    assert sum(len(message["content"]) for message in body["messages"]) < 4 * (2048 - 500)


@pytest.mark.parametrize(
    "raw",
    [
        {"stop_reason": "max_tokens", "usage": {"input_tokens": 11, "output_tokens": 7}},
        {"choices": [{"finish_reason": "length"}], "usage": {"prompt_tokens": 11, "completion_tokens": 7}},
    ],
)
def test_other_providers_usage_and_token_limit(raw):
    class Provider(BlockingLLM):
        def complete(self, prompt, formatted=False):
            return CompletionResponse(text=CITED, raw=raw)

    answer = get_cited_answer(synthesizer(Provider()).synthesize(QUESTION, handbook()))
    assert (answer.truncated, answer.usage.input_tokens, answer.usage.output_tokens) == (True, 11, 7)


def test_a_completion_models_own_format_is_used():
    llm = BlockingLLM(CITED, completion_to_prompt=lambda prompt: f"[INST]{prompt}[/INST]")
    synthesizer(llm).synthesize(QUESTION, handbook())
    assert llm.prompts[0].startswith("[INST]system: ")
    llm = BlockingLLM(CITED, messages_to_prompt=lambda messages: f"<chat>{messages[-1].content}")
    synthesizer(llm).synthesize(QUESTION, handbook())
    assert llm.prompts[0].startswith("<chat>")
    assert LEAVE in llm.prompts[0]


@each_style
@pytest.mark.parametrize(("fault", "error"), [(429, openai.RateLimitError), ("hang", openai.APITimeoutError)])
async def test_the_clients_errors_pass_through(server, style, fault, error):
    server.fault = fault
    with pytest.raises(error):
        await respond(synthesizer(like(server, timeout=0.1 if fault == "hang" else 60)), style)


@streams
@pytest.mark.parametrize(("fault", "error"), [("torn", openai.APIConnectionError), ("silence", ModelError)])
async def test_a_stream_that_breaks_halfway(server, style, fault, error):
    server.reply, server.fault, shown = CITED, fault, []
    with pytest.raises(error):
        await respond(synthesizer(like(server)), style, shown=shown)
    assert "".join(shown) == "Staff"


@pytest.fixture
def no_collection():
    gc.disable()
    yield
    gc.enable()


@pytest.mark.usefixtures("no_collection")
@pytest.mark.parametrize("llm_at", [like, ollama])
@pytest.mark.parametrize("way", ["sync", "async", "response", "chat", "cancel"])
async def test_closing_a_stream_hangs_up(server, llm_at, way):
    server.reply, server.fault = "Oh, you get 25 days.", "hang"
    made = synthesizer(llm_at(server), streaming=True)
    if way == "sync":
        parts = made.synthesize(QUESTION, handbook()).response_gen
        next(parts)
        parts.close()
    elif way == "cancel":
        task = asyncio.create_task(respond(made, "astream"))
        await asyncio.to_thread(server.waiting.wait, 10)
        task.cancel()
    else:
        if way == "chat":
            engine = FullCiteChatEngine(FixedRetriever(handbook()), llm_at(server), verifier=None)
            response = await engine.astream_chat(QUESTION)
        else:
            response = await made.asynthesize(QUESTION, handbook())
        parts = response.response_gen if way == "async" else response.async_response_gen()
        await anext(parts)
        await parts.aclose()
    assert await asyncio.to_thread(server.hung_up.wait, 5)
