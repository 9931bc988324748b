"""Writes an answer, whole or as it streams, into one of LlamaIndex's responses."""

import asyncio
import weakref
from collections.abc import AsyncGenerator, Generator, Iterator, Sequence
from contextlib import aclosing, closing, contextmanager
from contextvars import Context, copy_context
from typing import Any

from llama_index.core.base.response.schema import AsyncStreamingResponse, Response, StreamingResponse
from llama_index.core.schema import NodeWithScore

from fullcite.rendering.display import Display, Part, Reference
from fullcite.types.answer import CitedAnswer
from fullcite.types.events import Event
from fullcite.types.source import Source
from llamaindex_fullcite.nodes import ANSWER_KEY, SPANS_KEY, Passage, own_metadata, writable_copy

CLAIMS_KEY = "checked_claims"


class _ClosingResponse(AsyncStreamingResponse):
    """LlamaIndex's own leaves the model running when this generator is closed."""

    async def async_response_gen(self) -> AsyncGenerator[str]:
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
        display: Display,
        uncitable: Sequence[NodeWithScore] = (),
    ) -> None:
        self._display = display
        self._ids = [passage.source.id for passage in passages]
        self._slots = [item.model_copy(update={"node": writable_copy(item.node)}) for item, _ in passages]
        self._nodes = [*self._slots, *uncitable]
        self._metadata: dict[str, Any] = {item.node_id: own_metadata(item.node) for item in self._nodes}
        self._sources_placed = 0
        # The response holds the generator that holds this writer. Were the link back strong, a dropped
        # response would keep its model running until the next garbage collection.
        self._stream: weakref.ref[StreamingResponse | AsyncStreamingResponse] | None = None

    def whole(self, answer: CitedAnswer) -> Response:
        return Response("".join(map(self._write, self._display.whole(answer))), self._nodes, self._metadata)

    def streaming(self, events: Generator[Event]) -> StreamingResponse:
        text = self._text(self._display.stream(events), copy_context())
        response = StreamingResponse(text, self._nodes, self._metadata)
        self._stream, self._metadata[CLAIMS_KEY] = weakref.ref(response), []
        return response

    def astreaming(self, events: AsyncGenerator[Event]) -> AsyncStreamingResponse:
        text = self._atext(self._display.astream(events), copy_context())
        response = _ClosingResponse(text, self._nodes, self._metadata)
        self._stream, self._metadata[CLAIMS_KEY] = weakref.ref(response), []
        return response

    def _text(self, parts: Generator[Part], context: Context) -> Generator[str]:
        """Runs in the query's context, so that traces show the model's call within the query."""
        with self._keeping_text(), closing(parts):
            while part := context.run(next, parts, None):
                if text := self._write(part):
                    yield text

    async def _atext(self, parts: AsyncGenerator[Part], context: Context) -> AsyncGenerator[str]:
        async def next_part() -> Part | None:
            return await anext(parts, None)

        with self._keeping_text():
            async with aclosing(parts):
                while part := await asyncio.create_task(next_part(), context=context):
                    if text := self._write(part):
                        yield text

    @contextmanager
    def _keeping_text(self) -> Iterator[None]:
        try:
            yield
        finally:
            if self._stream and (response := self._stream()):
                response.response_txt = self._display.text

    def _write(self, part: Part) -> str:
        for reference in part.references:
            if reference.number > self._sources_placed:
                self._place(reference.source)
            self._slots[reference.number - 1].node.metadata.setdefault(SPANS_KEY, []).append(_span(reference))
        if part.claim and self._stream:
            self._metadata[CLAIMS_KEY].append(part.claim.model_dump(mode="json"))
        if part.answer:
            stored = self._metadata[ANSWER_KEY] = self._display.stored(part.answer)
            if self._slots:
                self._slots[0].node.metadata[ANSWER_KEY] = stored
        return part.text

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


def _span(reference: Reference) -> dict[str, Any]:
    number, _, citation, claim, start, end = reference
    return {
        "number": number,
        "claim": claim.text,
        "status": claim.status.value,
        "doubt": claim.doubt,
        "faults": [fault.model_dump() for fault in reference.faults],
        "disputed": claim.disputed,
        "claim_start": start,
        "claim_end": end,
        "snippet": citation.snippet,
        "start": citation.start,
        "end": citation.end,
        "path": citation.path,
        "cell": citation.cell and citation.cell.model_dump(),
        "formulas": claim.formulas,
        "document_start": None,
        "document_end": None,
        **reference.in_document,
    }
