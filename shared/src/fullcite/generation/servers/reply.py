"""Reads a server's reply into chunks, and tells a finished reply from a broken one."""

from collections.abc import Mapping
from typing import Any

from fullcite.types.errors import ModelError
from fullcite.types.model import Chunk

_FAILURES = ("abort", "content_filter", "error")


class Reply:
    """Takes a reply whole or in parts. Each `read_*` returns the text that its part adds."""

    def __init__(self) -> None:
        self._reason: str | None = None
        self._refusal = ""
        self._tokens = (0, 0)

    def read_openai(self, part: Mapping[str, Any]) -> Chunk:
        # Some servers repeat the running totals in every part.
        if usage := part.get("usage"):
            self._tokens = (usage.get("prompt_tokens") or 0, usage.get("completion_tokens") or 0)
        choice = (part.get("choices") or [{}])[0]
        message = choice.get("delta") or choice.get("message") or {}
        # A whole message cannot have broken off, so it need not say why it ended.
        whole = "stop" if "message" in choice and "delta" not in choice else None
        self._reason = choice.get("finish_reason") or whole or self._reason
        self._refusal += message.get("refusal") or ""
        content = message.get("content") or ""
        if isinstance(content, list):
            content = "".join(block["text"] for block in content if block.get("type") == "text")
        return Chunk(content)

    def read_ollama(self, part: Mapping[str, Any]) -> Chunk:
        if part.get("done"):
            self._reason = part.get("done_reason") or "stop"
            self._tokens = (part.get("prompt_eval_count") or 0, part.get("eval_count") or 0)
        return Chunk(part["message"].get("content") or "")

    def end(self) -> Chunk:
        """The last chunk, with the finish reason and the token counts."""
        if self._refusal:
            raise ModelError(f"The model's provider turned the request down: {self._refusal!r}")
        if self._reason is None:
            raise ModelError("The server's reply broke off before its end. Check the server, then try again.")
        if self._reason in _FAILURES:
            raise ModelError(f"The server stopped its reply early, with the reason {self._reason!r}.")
        return Chunk("", "length" if self._reason.endswith("length") else "stop", *self._tokens)
