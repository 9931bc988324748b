"""Reads a server's reply into chunks, and tells a finished reply from a broken one."""

import json
import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from fullcite.generation.endings import finish_reason_of, word_of
from fullcite.types.errors import ModelError
from fullcite.types.model import Chunk

logger = logging.getLogger("fullcite")

_REMEDY = "Check the server and any proxy before it, then try again."


@contextmanager
def readable() -> Iterator[None]:
    """Around a client that decodes a server's JSON."""
    try:
        yield
    except (json.JSONDecodeError, UnicodeDecodeError) as error:
        raise ModelError(f"The server's reply is not valid JSON. {_REMEDY}") from error


class Reply:
    """Takes a reply whole or in parts. Each `read_*` returns the text that its part adds."""

    def __init__(self) -> None:
        self._reason: str | None = None
        self._refusal = ""
        self._tokens = (0, 0)

    def read_openai(self, part: Mapping[str, Any]) -> Chunk:
        try:
            return self._read_openai(part)
        except (AttributeError, LookupError, TypeError) as error:
            raise ModelError(f"The server's JSON is not a chat completion. {_REMEDY}") from error

    def _read_openai(self, part: Mapping[str, Any]) -> Chunk:
        # Some servers repeat the running totals in every part.
        if usage := part.get("usage"):
            self._tokens = (usage.get("prompt_tokens") or 0, usage.get("completion_tokens") or 0)
        choice = (part.get("choices") or [{}])[0]
        message = choice.get("delta") or choice.get("message") or {}
        # A whole message cannot have broken off, so it need not say why it ended.
        whole = "stop" if "message" in choice and "delta" not in choice else None
        self._read_reason(choice.get("finish_reason") or whole)
        self._refusal += message.get("refusal") or ""
        content = message.get("content") or ""
        if not isinstance(content, str):
            self._refusal += "".join(block.get("refusal") or "" for block in content)
            content = "".join(block["text"] for block in content if block.get("type") == "text")
        return Chunk(content)

    def read_ollama(self, part: Mapping[str, Any]) -> Chunk:
        if part.get("done"):
            self._read_reason(part.get("done_reason") or "stop")
            self._tokens = (part.get("prompt_eval_count") or 0, part.get("eval_count") or 0)
        return Chunk(part["message"].get("content") or "")

    def _read_reason(self, reported: object) -> None:
        """A later "stop", such as a proxy adds, does not make good an earlier cut."""
        if finish_reason_of(reported) and finish_reason_of(self._reason) in (None, "stop"):
            self._reason = word_of(reported)

    def end(self) -> Chunk:
        """The last chunk, with the finish reason and the token counts."""
        if self._refusal:
            raise ModelError(f"The model's provider turned the request down: {self._refusal!r}")
        if self._reason is None:
            raise ModelError("The server's reply broke off before its end. Check the server, then try again.")
        ending = finish_reason_of(self._reason)
        if ending == "content_filter":
            raise ModelError(
                f"The model's provider turned the request down, with the reason {self._reason!r}. "
                "Change the question or the sources, or use another model."
            )
        if ending == "error":
            raise ModelError(f"The server stopped its reply early, with the reason {self._reason!r}.")
        if ending != "stop":
            logger.info("The reply counts as cut off: it ended with the reason %r.", self._reason)
        return Chunk("", "stop" if ending == "stop" else "length", *self._tokens)
