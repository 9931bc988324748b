"""Writes one answer as an `AIMessage`, whole or in chunks that add up to it."""

from collections.abc import Sequence
from typing import Any

from langchain_core.messages import AIMessage, AIMessageChunk, UsageMetadata

from fullcite import CitedAnswer
from fullcite.rendering.marked import MarkedStream, mark
from fullcite.types.events import DoneEvent, Event
from langchain_fullcite.model import LangChainModel
from langchain_fullcite.outputs import Block, annotations, around_text, report


class MessageWriter:
    """The text block has the marked answer. The model's reasoning, metadata and usage are kept around it."""

    def __init__(self, id: str, model: LangChainModel | None, keep_metadata: Sequence[str]) -> None:
        self._id, self._model, self._keep = id, model, keep_metadata
        self._marked = MarkedStream()
        self._marks_sent = 0
        self._text_index: int | None = None

    def whole(self, answer: CitedAnswer) -> AIMessage:
        marked, reply = mark(answer), self._reply(answer)
        before, _, after = around_text(reply)
        text = _text(marked.text, annotations(marked.marks, marked.sources, self._keep))
        return AIMessage(_numbered([*before, text, *after]), id=self._id, **self._totals(answer, reply))

    def chunk(self, event: Event) -> AIMessageChunk | None:
        """What this event adds to the message, if anything."""
        text = self._marked.feed(event)
        marks = self._marked.marks[self._marks_sent :]
        self._marks_sent += len(marks)
        if not (text or marks or isinstance(event, DoneEvent)):
            return None
        blocks = self._extend(text, annotations(marks, self._marked.sources, self._keep))
        if not isinstance(event, DoneEvent):
            return self._chunk(blocks)
        # Adding chunks concatenates the strings in their metadata, so only the last has any.
        reply = self._reply(event.answer)
        content = [*blocks, *_numbered(around_text(reply)[2], blocks[-1]["index"] + 1)]
        return AIMessageChunk(
            content=content, id=self._id, chunk_position="last", **self._totals(event.answer, reply)
        )

    def rest(self) -> AIMessageChunk | None:
        """After an error: the text that was waiting for markers."""
        text = self._marked.close()
        return self._chunk(self._extend(text, [])) if text else None

    def _chunk(self, blocks: list[Any]) -> AIMessageChunk:
        return AIMessageChunk(content=blocks, id=self._id, response_metadata={"output_version": "v1"})

    def _extend(self, text: str, cited: list[Block]) -> list[Block]:
        before: list[Block] = []
        if self._text_index is None:
            before = around_text(self._reply(None))[0]
            self._text_index = len(before)
        return _numbered([*before, _text(text, cited)], self._text_index - len(before))

    def _reply(self, answer: CitedAnswer | None) -> AIMessage:
        reply = self._model.reply(answer.raw_output if answer else None) if self._model else None
        return reply or AIMessage("")

    def _totals(self, answer: CitedAnswer, reply: AIMessage) -> dict[str, Any]:
        return {
            "additional_kwargs": reply.additional_kwargs,
            "response_metadata": {**reply.response_metadata, **report(answer, self._keep)},
            "usage_metadata": self._model.usage() if self._model else _usage(answer),
        }


def _text(text: str, cited: list[Block]) -> Block:
    return {"type": "text", "text": text, "annotations": cited}


def _numbered(blocks: list[Block], start: int = 0) -> list[Any]:
    """Blocks with the same `index` merge when chunks are added."""
    return [{**block, "index": index} for index, block in enumerate(blocks, start)]


def _usage(answer: CitedAnswer) -> UsageMetadata | None:
    read, written = answer.usage.input_tokens, answer.usage.output_tokens
    total = read + written
    return UsageMetadata(input_tokens=read, output_tokens=written, total_tokens=total) if total else None
