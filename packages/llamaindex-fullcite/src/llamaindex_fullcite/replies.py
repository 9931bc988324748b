"""Reads an LLM's reply. LlamaIndex has no common field for its finish reason or usage: both are in `raw`."""

from llama_index.core.llms import LLM, ChatResponse, CompletionResponse
from pydantic import BaseModel

from fullcite.generation.providers import ProviderReply, first_field, is_a
from fullcite.types.model import Chunk
from llamaindex_fullcite.messages import text_of

# With these a finished reply can be told from one that broke off.
_SAY_WHY = ("Anthropic", "OpenAIResponses")
_CACHED = ("cache_read_input_tokens", "cache_creation_input_tokens")


def endings_in(raw: object) -> tuple[object, ...]:
    """The parts of a provider's reply, or of an event of its stream, that may say why it ended."""
    choice = (first_field([raw], "choices") or [None])[0]
    return choice, raw, first_field([raw], "delta", "response")


class ReplyReader(ProviderReply):
    """Takes a reply whole or in parts, and then says how it ended."""

    def __init__(self, llm: LLM) -> None:
        super().__init__(says_why=False)
        self._openai, self._ollama = is_a(llm, "OpenAI"), is_a(llm, "Ollama")
        self._is_strict = any(is_a(llm, name) for name in _SAY_WHY)

    def expect_reason(self) -> None:
        """From now on, a reply that ends without a reason has broken off."""
        self._says_why = True

    def whole(self, response: ChatResponse | CompletionResponse) -> Chunk:
        self._read(response)
        if isinstance(response, CompletionResponse):
            return Chunk(response.text)
        # OpenAIResponses repeats the text of each message in the next.
        return Chunk(getattr(response.raw, "output_text", None) or text_of(response.message))

    def part(self, response: ChatResponse | CompletionResponse) -> Chunk:
        self._says_why |= self._is_strict and bool(response.raw)
        self._read(response)
        return Chunk(response.delta or "")

    def _read(self, response: ChatResponse | CompletionResponse) -> None:
        raw = response.raw
        if self._openai and isinstance(raw, BaseModel):
            self.expect_reason()
            self.read_openai(raw.model_dump(warnings=False))
        elif self._ollama and raw:
            self.expect_reason()
            self.read_ollama(raw)
        elif raw or response.additional_kwargs:
            self.read_reason(*endings_in(raw))
            whole = first_field([raw], "response") or raw
            self._read_tokens(first_field([whole], "usage"), response.additional_kwargs)
            for item in first_field([whole], "output") or () if self._is_strict else ():
                parts = first_field([item], "content") or ()
                self._refusal += "".join(first_field([part], "refusal") or "" for part in parts)

    def _read_tokens(self, *holders: object) -> None:
        self.read_usage(*holders)
        # Anthropic and Bedrock count the cached part of a prompt apart.
        if cached := sum(first_field(holders, name) or 0 for name in _CACHED):
            fresh = first_field(holders, "prompt_tokens", "input_tokens") or 0
            self.read_usage({"input_tokens": fresh + cached})
