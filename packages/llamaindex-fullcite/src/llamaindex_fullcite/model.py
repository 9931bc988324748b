"""A LlamaIndex LLM as a FullCite `ChatModel`."""

import asyncio
from collections.abc import AsyncIterator, Generator
from contextlib import aclosing, closing
from functools import partial
from inspect import getattr_static
from typing import Any

from llama_index.core import Settings
from llama_index.core.base.llms.generic_utils import messages_to_prompt
from llama_index.core.llms import LLM, CustomLLM
from llama_index.core.llms.structured_llm import StructuredLLM

from fullcite.generation.models import in_thread
from fullcite.generation.providers import is_a, left_to_citer, prepare_off_loop
from fullcite.generation.servers.fields import Server, constraints_of, request_fields
from fullcite.types.errors import InputError
from fullcite.types.model import Chunk, ModelInfo, Request
from llamaindex_fullcite.huggingface import HuggingFaceModel, can_steer
from llamaindex_fullcite.messages import to_chat_messages
from llamaindex_fullcite.replies import ReplyReader
from llamaindex_fullcite.servers import server_of, with_fields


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
        limits = Settings._prompt_helper or self._metadata
        self.info = ModelInfo(
            # `response_format` belongs to the chat endpoint.
            constraints=constraints if self._metadata.is_chat_model else constraints - {"schema"},
            context_window=limits.context_window if limits.context_window > 0 else None,
            max_output_tokens=limits.num_output if limits.num_output > 0 else None,
        )

    def generate(self, request: Request) -> Generator[Chunk, None, None]:
        result, reader = self._call(self._method(request), request)(), ReplyReader(self._llm)
        if request.stream:
            with closing(result) as parts:
                yield from map(reader.part, parts)
        else:
            yield reader.whole(result)
        yield reader.end()

    async def agenerate(self, request: Request) -> AsyncIterator[Chunk]:
        method = "a" + self._method(request)
        # CustomLLM's async methods call the blocking ones on the event loop.
        if getattr_static(self._llm, method) is getattr_static(CustomLLM, method):
            async with aclosing(in_thread(self.generate(request))) as chunks:
                async for chunk in chunks:
                    yield chunk
            return
        call = await prepare_off_loop(request, partial(self._call, method, request))
        result, reader = await call(), ReplyReader(self._llm)
        if request.stream:
            async with aclosing(result) as parts:
                try:
                    async for part in parts:
                        yield reader.part(part)
                finally:
                    if is_a(self._llm, "OpenAI") or is_a(self._llm, "Ollama"):
                        await _hang_up(parts)
        else:
            yield reader.whole(result)
        yield reader.end()

    def _method(self, request: Request) -> str:
        return ("stream_" if request.stream else "") + (
            "chat" if self._metadata.is_chat_model else "complete"
        )

    def _call(self, method: str, request: Request) -> partial[Any]:
        llm, kwargs = with_fields(self._llm, request_fields(request.constraint, self._server))
        messages = to_chat_messages(request.messages, self._metadata.system_role)
        if self._metadata.is_chat_model:
            return partial(getattr(llm, method), messages, **kwargs)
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
