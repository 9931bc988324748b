"""Writes one answer as an `AIMessage`, whole or in chunks that add up to it."""

from typing import Any

from langchain_core.messages import AIMessage, AIMessageChunk, UsageMetadata, message_chunk_to_message

from fullcite import CitedAnswer
from fullcite.rendering.display import Display, Part
from langchain_fullcite.history import safe_blocks, safe_fields
from langchain_fullcite.model import LangChainModel
from langchain_fullcite.outputs import Block, around_text, report, text_block


class MessageWriter:
    """The text block has the cited answer. The model's reasoning, metadata and usage are kept around it."""

    def __init__(self, id: str, model: LangChainModel | None, display: Display) -> None:
        self._id, self._model, self.display = id, model, display
        self._text_index: int | None = None

    def whole(self, answer: CitedAnswer) -> AIMessage:
        reply = self._reply(answer)
        before, _, after = around_text(reply)
        text = text_block(self.display.whole(answer), self.display)
        blocks = safe_blocks([*before, text, *after], reply)
        return AIMessage(_numbered(blocks), id=self._id, **self._totals(answer, reply))

    def chunk(self, part: Part) -> AIMessageChunk:
        blocks: list[Any] = [text_block([part], self.display)]
        if self._text_index is None:
            so_far = self._reply(None)
            blocks = safe_blocks([*around_text(so_far)[0], *blocks], so_far)
            self._text_index = len(blocks) - 1
        blocks = _numbered(blocks, self._text_index + 1 - len(blocks))
        if part.answer is None:
            return AIMessageChunk(content=blocks, id=self._id, response_metadata={"output_version": "v1"})
        # Adding chunks concatenates the strings in their metadata, so only the last has any.
        reply = self._reply(part.answer)
        blocks += _numbered(safe_blocks(around_text(reply)[2], reply), self._text_index + 1)
        totals = self._totals(part.answer, reply)
        return AIMessageChunk(content=blocks, id=self._id, chunk_position="last", **totals)

    def _reply(self, answer: CitedAnswer | None) -> AIMessage:
        reply = self._model.reply(answer.raw_output if answer else None) if self._model else None
        return reply or AIMessage("")

    def _totals(self, answer: CitedAnswer, reply: AIMessage) -> dict[str, Any]:
        return {
            **safe_fields(reply, report(answer, self.display)),
            "usage_metadata": self._model.usage() if self._model else _usage(answer),
        }


def whole_message(chunks: list[AIMessageChunk]) -> AIMessage:
    message = message_chunk_to_message(chunks[0] + chunks[1:])
    assert isinstance(message, AIMessage)
    return message


def _numbered(blocks: list[Block], start: int = 0) -> list[Any]:
    """Blocks with the same `index` merge when chunks are added."""
    return [{**block, "index": index} for index, block in enumerate(blocks, start)]


def _usage(answer: CitedAnswer) -> UsageMetadata | None:
    read, written = answer.usage.input_tokens, answer.usage.output_tokens
    total = read + written
    return UsageMetadata(input_tokens=read, output_tokens=written, total_tokens=total) if total else None
