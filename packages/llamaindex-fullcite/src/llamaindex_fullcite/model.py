"""A LlamaIndex LLM as a FullCite `ChatModel`."""

import asyncio
from collections.abc import AsyncIterator, Generator, Sequence
from contextlib import aclosing, closing
from copy import copy
from functools import partial
from inspect import getattr_static
from typing import Any

from llama_index.core.base.llms.generic_utils import messages_to_prompt
from llama_index.core.llms import LLM, CustomLLM
from llama_index.core.llms.structured_llm import StructuredLLM

from fullcite.generation.models import in_thread
from fullcite.generation.providers import is_a, left_to_citer, prepare_off_loop, takes_calls_at_once
from fullcite.generation.servers.fields import Server, constraints_of, request_fields
from fullcite.generation.servers.reply import readable
from fullcite.types.errors import InputError
from fullcite.types.model import Chunk, ModelInfo, Request
from llamaindex_fullcite.caching import Mark, put_back
from llamaindex_fullcite.huggingface import HuggingFaceModel, can_steer
from llamaindex_fullcite.messages import to_chat_messages
from llamaindex_fullcite.replies import ReplyReader
from llamaindex_fullcite.servers import limits_of, server_of, usage_options, with_fields
from llamaindex_fullcite.taps import tapped

_LEFT_OPEN = ("OpenAI", "OpenAIResponses", "Anthropic", "GoogleGenAI", "Ollama")


def to_model(llm: Any, server: Server | None = None) -> Any:
    """What `Citer` should drive."""
    if not isinstance(llm, LLM):
        return left_to_citer(llm, server)
    if isinstance(llm, StructuredLLM) or llm.output_parser is not None:
        raise InputError(
            "FullCite cites prose. Pass the LLM without `as_structured_llm` or an `output_parser`."
        )
    server = server_of(llm, server)
    return HuggingFaceModel(llm) if can_steer(llm) else LlamaIndexModel(llm, server)


class LlamaIndexModel:
    """Calls the LLM's own methods, so its callbacks, retries, rate limiter and errors apply as usual."""

    def __init__(self, llm: LLM, server: Server | None) -> None:
        self._llm, self._server, self._metadata = llm, server, llm.metadata
        constraints = constraints_of(server)
        window, output = limits_of(llm)
        self._marks: Sequence[Mark] = ()
        self.info = ModelInfo(
            # `response_format` belongs to the chat endpoint.
            constraints=constraints if self._metadata.is_chat_model else constraints - {"schema"},
            context_window=window,
            max_output_tokens=output,
            concurrent=takes_calls_at_once(llm),
        )

    def caching(self, marks: Sequence[Mark]) -> LlamaIndexModel | None:
        """This model for one request, or None if its class takes no cache points."""
        if not is_a(self._llm, "Anthropic") and not is_a(self._llm, "BedrockConverse"):
            return None
        model = copy(self)
        model._marks = marks
        return model

    def generate(self, request: Request) -> Generator[Chunk]:
        reader = ReplyReader(self._llm)
        call = self._call(self._method(request), request, reader)
        with readable():
            if request.stream:
                with closing(call()) as parts:
                    yield from map(reader.part, parts)
            else:
                yield reader.whole(call())
        yield reader.end()

    async def agenerate(self, request: Request) -> AsyncIterator[Chunk]:
        method = "a" + self._method(request)
        if self._needs_thread(method):
            async with aclosing(in_thread(self.generate(request))) as chunks:
                async for chunk in chunks:
                    yield chunk
            return
        reader = ReplyReader(self._llm)
        call = await prepare_off_loop(request, partial(self._call, method, request, reader))
        with readable():
            if request.stream:
                async with aclosing(await call()) as parts:
                    try:
                        async for part in parts:
                            yield reader.part(part)
                    finally:
                        if any(is_a(self._llm, name) for name in _LEFT_OPEN):
                            await _hang_up(parts)
            else:
                yield reader.whole(await call())
        yield reader.end()

    def _needs_thread(self, method: str) -> bool:
        # Bedrock's own async stream cannot be stopped, and only its blocking client is tapped.
        if method == "astream_chat" and is_a(self._llm, "BedrockConverse"):
            return getattr(self._llm, "_async_client", None) is None
        # CustomLLM's async methods call the blocking ones on the event loop.
        return getattr_static(self._llm, method) is getattr_static(CustomLLM, method)

    def _method(self, request: Request) -> str:
        return ("stream_" if request.stream else "") + (
            "chat" if self._metadata.is_chat_model else "complete"
        )

    def _call(self, method: str, request: Request, reader: ReplyReader) -> partial[Any]:
        llm, kwargs = with_fields(self._llm, request_fields(request.constraint, self._server))
        messages = to_chat_messages(request.messages, self._metadata.system_role)
        if self._metadata.is_chat_model:
            put_back(messages, self._marks)
            kwargs |= usage_options(llm) if request.stream else {}
            return partial(getattr(tapped(llm, reader), method), messages, **kwargs)
        prompt = (llm.messages_to_prompt or messages_to_prompt)(messages)
        if llm.messages_to_prompt is messages_to_prompt and llm.completion_to_prompt:
            # With no chat format of its own, the model's instruction format is in these two.
            prompt = llm.completion_to_prompt(prompt)
            if llm.query_wrapper_prompt:
                prompt = llm.query_wrapper_prompt.format(query_str=prompt)
        return partial(getattr(llm, method), prompt, formatted=True, **kwargs)


async def _hang_up(parts: AsyncIterator[object]) -> None:
    """Cancel a read: closing LlamaIndex's generator leaves its connection to the garbage collector."""

    async def read() -> None:
        async for _ in parts:
            pass

    reading = asyncio.create_task(read())
    asyncio.get_running_loop().call_soon(reading.cancel)
    await asyncio.gather(reading, return_exceptions=True)
