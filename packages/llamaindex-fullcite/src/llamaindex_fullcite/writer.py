"""Writes an answer, whole or as it streams, into one of LlamaIndex's responses."""

import asyncio
import weakref
from collections.abc import AsyncGenerator, Collection, Generator, Sequence
from contextlib import aclosing, closing
from contextvars import Context, copy_context
from typing import Any

from llama_index.core.base.response.schema import AsyncStreamingResponse, Response, StreamingResponse
from llama_index.core.schema import NodeWithScore

from fullcite.rendering.marked import Mark, MarkedStream, replay
from fullcite.rendering.portable import portable
from fullcite.types.answer import CitedAnswer
from fullcite.types.events import ClaimEvent, DoneEvent, Event
from fullcite.types.source import Source
from llamaindex_fullcite.nodes import ANSWER_KEY, SPANS_KEY, Passage, own_metadata, writable_copy

CLAIMS_KEY = "checked_claims"


class _ClosingResponse(AsyncStreamingResponse):
    """LlamaIndex's own leaves the model running when this generator is closed."""

    async def async_response_gen(self) -> AsyncGenerator[str, None]:
        async with aclosing(self._yield_response()) as parts:
            try:
                async for part in parts:
                    yield part
            except GeneratorExit:
                await self.response_gen.aclose()
                raise


class ResponseWriter:
    """Owns the nodes and the metadata of one response."""

    def __init__(
        self,
        passages: Sequence[Passage],
        keep_metadata: Collection[str],
        uncitable: Sequence[NodeWithScore] = (),
    ) -> None:
        self._keep_metadata = keep_metadata
        self._ids = [passage.source.id for passage in passages]
        self._slots = [item.model_copy(update={"node": writable_copy(item.node)}) for item, _ in passages]
        self._nodes = [*self._slots, *uncitable]
        self._metadata: dict[str, Any] = {item.node_id: own_metadata(item.node) for item in self._nodes}
        self._marked = MarkedStream()
        self._sources_placed = self._marks_written = 0
        # The response holds the generator that holds this writer. Were the link back strong, a dropped
        # response would keep its model running until the next garbage collection.
        self._stream: weakref.ref[StreamingResponse | AsyncStreamingResponse] | None = None

    def whole(self, answer: CitedAnswer) -> Response:
        return Response("".join(map(self._feed, replay(answer))), self._nodes, self._metadata)

    def streaming(self, events: Generator[Event, None, None]) -> StreamingResponse:
        response = StreamingResponse(self._text(events, copy_context()), self._nodes, self._metadata)
        self._stream, self._metadata[CLAIMS_KEY] = weakref.ref(response), []
        return response

    def astreaming(self, events: AsyncGenerator[Event, None]) -> AsyncStreamingResponse:
        response = _ClosingResponse(self._atext(events, copy_context()), self._nodes, self._metadata)
        self._stream, self._metadata[CLAIMS_KEY] = weakref.ref(response), []
        return response

    def _text(self, events: Generator[Event, None, None], context: Context) -> Generator[str, None, None]:
        """Runs in the query's context, so that traces show the model's call within the query."""
        try:
            with closing(events):
                while event := context.run(lambda: next(events, None)):
                    if text := self._feed(event):
                        yield text
        except Exception:
            if text := self._marked.close():
                yield text
            raise
        finally:
            self._keep_text()

    async def _atext(
        self, events: AsyncGenerator[Event, None], context: Context
    ) -> AsyncGenerator[str, None]:
        async def next_event() -> Event | None:
            return await anext(events, None)

        try:
            async with aclosing(events):
                while event := await asyncio.create_task(next_event(), context=context):
                    if text := self._feed(event):
                        yield text
        except Exception:
            if text := self._marked.close():
                yield text
            raise
        finally:
            self._keep_text()

    def _keep_text(self) -> None:
        if self._stream and (response := self._stream()):
            response.response_txt = self._marked.result.text

    def _feed(self, event: Event) -> str:
        text = self._marked.feed(event)
        if isinstance(event, ClaimEvent):
            for source in self._marked.sources[self._sources_placed :]:
                self._place(source)
            for mark in self._marked.marks[self._marks_written :]:
                self._write(mark)
            if self._stream:
                self._metadata[CLAIMS_KEY].append(event.claim.model_dump(mode="json"))
        elif isinstance(event, DoneEvent):
            stored = portable(event.answer, self._keep_metadata).model_dump(mode="json")
            self._metadata[ANSWER_KEY] = stored
            if self._slots:
                self._slots[0].node.metadata[ANSWER_KEY] = stored
        return text

    def _place(self, source: Source) -> None:
        """Move a newly cited node to the place that its marker names.

        The nodes change slots and the list stays as it is: chat engines copy the list before the stream runs.
        """
        place, at = self._sources_placed, self._ids.index(source.id)
        self._ids.insert(place, self._ids.pop(at))
        slots = self._slots[place : at + 1]
        held = [(slot.node, slot.score) for slot in slots]
        for slot, (node, score) in zip(slots, [held[-1], *held[:-1]], strict=True):
            slot.node, slot.score = node, score
        self._sources_placed += 1

    def _write(self, mark: Mark) -> None:
        citation, offset = mark.citation, self._marked.sources[mark.number - 1].parent_start
        self._slots[mark.number - 1].node.metadata.setdefault(SPANS_KEY, []).append(
            {
                "number": mark.number,
                "claim": mark.claim.text,
                "status": mark.claim.status.value,
                "claim_start": mark.start,
                "claim_end": mark.end,
                "snippet": citation.snippet,
                "start": citation.start,
                "end": citation.end,
                "document_start": None if offset is None else offset + citation.start,
                "document_end": None if offset is None else offset + citation.end,
            }
        )
        self._marks_written += 1
