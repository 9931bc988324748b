"""Reads an LLM's reply. LlamaIndex has no common field for its finish reason or usage: both are in `raw`."""

from collections.abc import Mapping
from typing import Any

from llama_index.core.llms import LLM, ChatResponse, CompletionResponse
from pydantic import BaseModel

from fullcite.generation.models import finish_reason_of
from fullcite.generation.servers.reply import Reply
from fullcite.types.model import Chunk
from llamaindex_fullcite.servers import is_a

_REASON_KEYS = ("finish_reason", "stop_reason", "stopReason")


class ReplyReader:
    """Takes a reply whole or in parts, and then says how it ended."""

    def __init__(self, llm: LLM) -> None:
        self._openai, self._ollama = is_a(llm, "OpenAI"), is_a(llm, "Ollama")
        self._known: Reply | None = None
        self._reason: object = None
        self._input_tokens = self._output_tokens = 0

    def whole(self, response: ChatResponse | CompletionResponse) -> Chunk:
        self._read(response)
        return Chunk(
            response.text if isinstance(response, CompletionResponse) else response.message.content or ""
        )

    def part(self, response: ChatResponse | CompletionResponse) -> Chunk:
        self._read(response)
        return Chunk(response.delta or "")

    def end(self) -> Chunk:
        if self._known:
            return self._known.end()
        return Chunk("", finish_reason_of(self._reason), self._input_tokens, self._output_tokens)

    def _read(self, response: ChatResponse | CompletionResponse) -> None:
        raw = response.raw
        # In these two formats the core can also tell a finished reply from one that broke off.
        if self._openai and isinstance(raw, BaseModel):
            self._known = self._known or Reply()
            self._known.read_openai(raw.model_dump(warnings=False))
        elif self._ollama and raw:
            self._known = self._known or Reply()
            self._known.read_ollama(raw)
        elif raw or response.additional_kwargs:
            choice = (_find([raw], "choices") or [None])[0]
            reason = _find([choice, raw, _find([raw], "delta")], *_REASON_KEYS)
            self._reason = reason or self._reason
            # Streams report running totals.
            usages = [_find([raw], "usage"), response.additional_kwargs]
            self._input_tokens = _find(usages, "prompt_tokens", "input_tokens") or self._input_tokens
            self._output_tokens = _find(usages, "completion_tokens", "output_tokens") or self._output_tokens


def _find(holders: list[Any], *names: str) -> Any:
    """The first value under one of the names. Providers return dicts or objects."""
    values = (
        holder.get(name) if isinstance(holder, Mapping) else getattr(holder, name, None)
        for holder in holders
        for name in names
    )
    return next(filter(None, values), None)
