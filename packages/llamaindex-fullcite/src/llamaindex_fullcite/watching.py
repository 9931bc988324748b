"""Hears how the calls ended that one of LlamaIndex's synthesizers made, since it returns only their text."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from llama_index.core.instrumentation import get_dispatcher  # type: ignore[attr-defined]
from llama_index.core.instrumentation.event_handlers import BaseEventHandler
from llama_index.core.instrumentation.events.llm import (
    LLMChatEndEvent,
    LLMChatInProgressEvent,
    LLMCompletionEndEvent,
    LLMCompletionInProgressEvent,
)
from llama_index.core.llms import LLM

from fullcite.types.model import Chunk
from llamaindex_fullcite.replies import ReplyReader

_PARTS = LLMChatInProgressEvent | LLMCompletionInProgressEvent
_ENDS = LLMChatEndEvent | LLMCompletionEndEvent


class Calls:
    """The calls of one answer."""

    def __init__(self, llm: LLM) -> None:
        self._llm = llm
        self._readers: dict[str | None, ReplyReader] = {}

    @contextmanager
    def watched(self) -> Iterator[None]:
        """Never around a `yield`: a generator may go on in another context."""
        token = _WATCHED.set(self)
        try:
            yield
        finally:
            _WATCHED.reset(token)

    def hear(self, event: Any) -> None:
        is_new = event.span_id not in self._readers
        reader = self._readers.setdefault(event.span_id, ReplyReader(self._llm))
        if isinstance(event, _PARTS):
            reader.part(event.response)
        elif is_new and event.response:
            reader.whole(event.response)

    def end(self) -> Chunk:
        """Raises if any reply was filtered or broke off. If any was cut, so is the answer."""
        reasons = [reader.end().finish_reason for reader in self._readers.values()]
        return Chunk(finish_reason="length" if "length" in reasons else None)


_WATCHED: ContextVar[Calls | None] = ContextVar("fullcite_calls", default=None)


class _Listener(BaseEventHandler):
    def handle(self, event: Any, **kwargs: Any) -> None:
        if (calls := _WATCHED.get()) and isinstance(event, _PARTS | _ENDS):
            calls.hear(event)


get_dispatcher().add_event_handler(_Listener())
