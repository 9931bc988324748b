"""Reads a LangChain model's reply, and tells a whole one from one that was cut, filtered or broken."""

from collections.abc import Callable
from typing import Any

from langchain_core.messages import AIMessage, AIMessageChunk

from fullcite import InputError
from fullcite.generation.providers import ProviderReply
from fullcite.types.model import Chunk

# Only a reply that came in one piece has one of these keys without a reason. `invoke` may stream too.
_SIGNS_OF_WHOLE = ("finish_reason", "stop_reason", "token_usage", "object")


class Reader(ProviderReply):
    def __init__(self, says_why: Callable[[object], bool] = lambda provider: False) -> None:
        """`says_why` takes the reply's `model_provider`."""
        super().__init__(says_why=says_why(None))
        self._expects_reason = says_why
        self.parts: list[AIMessage] = []

    def read(self, part: Any) -> Chunk:
        """A part of an answer in prose."""
        if isinstance(part, str):  # From a completion model.
            part = AIMessageChunk(content=part)
        if not isinstance(part, AIMessage):
            raise InputError(
                f"The model returned a {type(part).__name__}, not a message. Pass it without an output "
                "parser, or use `with_structured_output`."
            )
        if part.tool_calls or part.invalid_tool_calls:
            raise InputError(
                "The model called a tool, which only an agent can run. Pass it without `bind_tools`, or "
                "use `create_agent` with FullCiteMiddleware."
            )
        self.note(part)
        if usage := part.usage_metadata:
            return Chunk(str(part.text), None, usage["input_tokens"], usage["output_tokens"])
        return Chunk(str(part.text))

    def note(self, part: AIMessage) -> None:
        """Takes what a part says about the reply's end."""
        self.parts.append(part)
        blocks = [part.additional_kwargs, *(part.content if isinstance(part.content, list) else ())]
        self._refusal += "".join(str(b.get("refusal") or "") for b in blocks if isinstance(b, dict))
        if not (metadata := part.response_metadata):
            return
        self.read_reason(metadata)
        if not isinstance(part, AIMessageChunk) and any(key in metadata for key in _SIGNS_OF_WHOLE):
            self._says_why = False
        elif not self._says_why:
            self._says_why = self._expects_reason(metadata.get("model_provider"))

    def was_cut(self, message: AIMessage) -> bool:
        """Reads a finished message. Raises `ModelError` if it was refused, filtered or broke off."""
        self.note(message)
        return self.end().finish_reason == "length"
