"""Reads an LLM's reply. LlamaIndex has no common field for its finish reason or usage: both are in `raw`."""

from llama_index.core.llms import LLM, ChatResponse, CompletionResponse
from pydantic import BaseModel

from fullcite.generation.providers import ProviderReply, first_field, is_a
from fullcite.types.model import Chunk


class ReplyReader(ProviderReply):
    """Takes a reply whole or in parts, and then says how it ended."""

    def __init__(self, llm: LLM) -> None:
        super().__init__(says_why=False)
        self._openai, self._ollama = is_a(llm, "OpenAI"), is_a(llm, "Ollama")

    def whole(self, response: ChatResponse | CompletionResponse) -> Chunk:
        self._read(response)
        return Chunk(
            response.text if isinstance(response, CompletionResponse) else response.message.content or ""
        )

    def part(self, response: ChatResponse | CompletionResponse) -> Chunk:
        self._read(response)
        return Chunk(response.delta or "")

    def _read(self, response: ChatResponse | CompletionResponse) -> None:
        raw = response.raw
        # In these two formats a finished reply can be told from one that broke off.
        if self._openai and isinstance(raw, BaseModel):
            self._says_why = True
            self.read_openai(raw.model_dump(warnings=False))
        elif self._ollama and raw:
            self._says_why = True
            self.read_ollama(raw)
        elif raw or response.additional_kwargs:
            choice = (first_field([raw], "choices") or [None])[0]
            self.read_reason(choice, raw, first_field([raw], "delta", "response"))
            self.read_usage(first_field([raw], "usage"), response.additional_kwargs)
