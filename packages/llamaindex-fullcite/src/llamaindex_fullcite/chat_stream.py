"""A streamed chat turn.

LlamaIndex's own reads the model on a thread that cannot be stopped. This one reads it as the caller does.
"""

import weakref
from collections.abc import AsyncGenerator, Awaitable, Callable, Generator, Iterator
from contextlib import aclosing, closing, contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from llama_index.core.base.response.schema import AsyncStreamingResponse, StreamingResponse
from llama_index.core.chat_engine.types import StreamingAgentChatResponse
from llama_index.core.instrumentation import get_dispatcher  # type: ignore[attr-defined]
from llama_index.core.instrumentation.events.chat_engine import (
    StreamChatDeltaReceivedEvent,
    StreamChatEndEvent,
    StreamChatErrorEvent,
    StreamChatStartEvent,
)
from llama_index.core.llms import ChatMessage, ChatResponse

from fullcite import InputError

dispatcher = get_dispatcher(__name__)


@dataclass
class ChatStream(StreamingAgentChatResponse):
    """Closing its generator stops the model. `response` always holds the text so far."""

    metadata: dict[str, Any] | None = None

    def read_from(self, answer: StreamingResponse, remember: Callable[[str], None]) -> None:
        self.chat_stream = _Turn(self).parts(answer, remember)

    def aread_from(self, answer: AsyncStreamingResponse, remember: Callable[[str], Awaitable[None]]) -> None:
        self.achat_stream = _Turn(self).aparts(answer, remember)

    @cached_property
    def response_gen(self) -> Generator[str]:
        if self.chat_stream is None:
            raise InputError("This stream is async. Read it with `async_response_gen()`.")
        return _deltas(self.chat_stream)

    async def async_response_gen(self) -> AsyncGenerator[str]:
        if self.achat_stream is None:
            raise InputError("This stream is not async. Read `response_gen`, or call `astream_chat`.")
        async with aclosing(self.achat_stream) as parts:
            async for part in parts:
                yield part.delta or ""


def _deltas(parts: Generator[ChatResponse]) -> Generator[str]:
    with closing(parts):
        for part in parts:
            yield part.delta or ""


class _Turn:
    def __init__(self, stream: ChatStream) -> None:
        # Weak, so that dropping the stream stops the model at once.
        self._stream = weakref.ref(stream)
        self._text = ""

    def parts(self, answer: StreamingResponse, remember: Callable[[str], None]) -> Generator[ChatResponse]:
        with self._reported(), closing(answer.response_gen) as deltas:
            yield from map(self._part, deltas)
            remember(self._text)

    async def aparts(
        self, answer: AsyncStreamingResponse, remember: Callable[[str], Awaitable[None]]
    ) -> AsyncGenerator[ChatResponse]:
        with self._reported():
            async with aclosing(answer.response_gen) as deltas:
                async for delta in deltas:
                    yield self._part(delta)
            await remember(self._text)

    def _part(self, delta: str) -> ChatResponse:
        self._text += delta
        self._set(response=self._text, unformatted_response=self._text)
        dispatcher.event(StreamChatDeltaReceivedEvent(delta=delta))
        return ChatResponse(message=ChatMessage(self._text, role="assistant"), delta=delta)

    @contextmanager
    def _reported(self) -> Iterator[None]:
        dispatcher.event(StreamChatStartEvent())
        try:
            yield
        except Exception as error:
            self._set(exception=error)
            dispatcher.event(StreamChatErrorEvent(exception=error))
            raise
        self._set(is_done=True)
        dispatcher.event(StreamChatEndEvent())

    def _set(self, **fields: object) -> None:
        if stream := self._stream():
            vars(stream).update(fields)
