"""What every model with a client must do, sync and async, against a scripted server."""

import asyncio
from contextlib import aclosing

import httpx
import ollama
import openai
import outlines
import pytest
from outlines.exceptions import APIError, RateLimitError

from fullcite.generation.servers.openai import OpenAICompatible
from fullcite.generation.servers.outlines import OutlinesModel
from fullcite.types.errors import ModelError
from fullcite.types.model import ChatModel, Request

MESSAGES = [{"role": "user", "content": "Hi"}]
CLIENT_ERRORS = (APIError, openai.APIError, ollama.ResponseError, httpx.TransportError)


def openai_client(kind, mock):
    return kind(base_url=mock.url, api_key="k", max_retries=0)


MODELS = {
    "own": lambda mock: OpenAICompatible("m", mock.url, server="vllm", max_retries=0),
    "vllm": lambda mock: OutlinesModel(outlines.from_vllm(openai_client(openai.OpenAI, mock), "m")),
    "async-sglang": lambda mock: OutlinesModel(outlines.from_sglang(openai_client(openai.AsyncOpenAI, mock))),
    "ollama": lambda mock: OutlinesModel(outlines.from_ollama(ollama.Client(mock.host), "m")),
    "async-ollama": lambda mock: OutlinesModel(outlines.from_ollama(ollama.AsyncClient(mock.host), "m")),
}
CALLS = [(name, "async") for name in MODELS] + [(name, "sync") for name in MODELS if "async" not in name]


@pytest.fixture(params=CALLS, ids="-".join)
def read(request, mock):
    """Reads a reply into `chunks`, and closes it after `limit` of them."""
    name, style = request.param
    model = MODELS[name](mock)
    assert isinstance(model, ChatModel)

    async def read(chunks, stream=True, limit=None):
        call = Request(MESSAGES, stream=stream)
        if style == "sync":
            reply = model.generate(call)
            for chunk in reply:
                chunks.append(chunk)
                if len(chunks) == limit:
                    reply.close()
        else:
            async with aclosing(model.agenerate(call)) as reply:
                async for chunk in reply:
                    chunks.append(chunk)
                    if len(chunks) == limit:
                        break

    return read


@pytest.mark.parametrize(("stream", "reason"), [(True, "stop"), (True, "length"), (False, "length")])
async def test_a_reply_has_its_text_usage_and_finish_reason(mock, read, stream, reason):
    mock.finish_reason = reason
    await read(chunks := [], stream)
    assert "".join(chunk.text for chunk in chunks) == "Hello there."
    assert [chunk.finish_reason for chunk in chunks if chunk.finish_reason] == [reason]
    assert (sum(c.input_tokens for c in chunks), sum(c.output_tokens for c in chunks)) == (11, 7)


@pytest.mark.parametrize("fault", ["silence", "torn", "error"])
async def test_a_stream_that_breaks_is_an_error_after_the_text_so_far(mock, read, fault):
    mock.fault = fault
    with pytest.raises(ModelError if fault == "silence" else CLIENT_ERRORS):
        await read(chunks := [])
    assert [(chunk.text, chunk.finish_reason) for chunk in chunks] == [("Hello", None)]


@pytest.mark.parametrize("stream", [True, False])
async def test_broken_json_is_a_model_error(mock, read, stream):
    mock.fault = b'{"choices": [{"delta": {"content": "Hel'
    with pytest.raises(ModelError, match="not valid JSON"):
        await read([], stream)


@pytest.mark.parametrize(
    ("reason", "words"), [("repetition", "stopped"), ("SAFETY", "turned the request down")]
)
async def test_a_reply_that_was_stopped_is_an_error(mock, read, reason, words):
    mock.finish_reason = reason
    with pytest.raises(ModelError, match=f"{words}.*{reason.lower()}"):
        await read([])


async def test_a_rate_limit_is_the_librarys_own_error(mock, read):
    mock.fault = 429
    with pytest.raises((RateLimitError, openai.RateLimitError)):
        await read([])


async def test_closing_a_stream_hangs_up(mock, read):
    mock.fault = "hang"
    await read([], limit=1)
    assert await asyncio.to_thread(mock.hung_up.wait, 10)


@pytest.mark.parametrize("name", ["own", "async-sglang", "async-ollama"])
@pytest.mark.parametrize("stream", [True, False])
async def test_cancelling_a_waiting_task_hangs_up(mock, name, stream):
    mock.fault = "hang"

    async def drain():
        return [chunk async for chunk in MODELS[name](mock).agenerate(Request(MESSAGES, stream=stream))]

    task = asyncio.create_task(drain())
    assert await asyncio.to_thread(mock.waiting.wait, 10)
    task.cancel()
    assert await asyncio.to_thread(mock.hung_up.wait, 10)
