"""What the adapters share in driving a framework's model: its class, its request and how its reply ended."""

import asyncio
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from fullcite.generation.models import finish_reason_of
from fullcite.generation.servers.fields import Server
from fullcite.generation.servers.reply import Reply
from fullcite.types.errors import InputError
from fullcite.types.model import Chunk, QuoteConstraint, Request

T = TypeVar("T")

_REASON_KEYS = ("finish_reason", "stop_reason", "stopReason", "done_reason")
_FILTERED = {
    "content_filtered",
    "guardrail_intervened",
    "prohibited_content",
    "recitation",
    "refusal",
    "safety",
}


def is_a(model: object, class_name: str) -> bool:
    """`isinstance` for a framework's class, without importing the provider's package."""
    return any(
        kind.__name__ == class_name and kind.__module__.startswith(("langchain", "llama_index"))
        for kind in type(model).__mro__
    )


def left_to_citer(model: T, server: Server | None) -> T:
    """A model that is not the framework's, such as a hub name, which `Citer` reads for itself."""
    if server is not None:
        raise InputError("`server` describes one of the framework's models, and this is none. Leave it out.")
    return model


async def prepare_off_loop(request: Request, prepare: Callable[[], T]) -> T:
    """A grammar takes time to write. Any other request is ready sooner than a thread is."""
    return await asyncio.to_thread(prepare) if isinstance(request.constraint, QuoteConstraint) else prepare()


def first_field(holders: Iterable[object], *names: str) -> Any:
    """The first value under one of the names. Providers return dicts or objects."""
    values = (
        holder.get(name) if isinstance(holder, Mapping) else getattr(holder, name, None)
        for holder in holders
        if holder
        for name in names
    )
    return next(filter(None, values), None)


def reason_in(*holders: object) -> str | None:
    """Why a reply ended, in the words of OpenAI's chat API, wherever and however its provider says so."""
    reported = first_field(holders, *_REASON_KEYS) or first_field(
        [first_field(holders, "incomplete_details")], "reason"
    )
    if not reported:
        return None
    word = str(getattr(reported, "name", reported)).lower()
    return "length" if finish_reason_of(word) == "length" else "content_filter" if word in _FILTERED else word


class ProviderReply(Reply):
    """A reply from any provider. With `says_why`, one that ends without a reason has broken off."""

    def __init__(self, *, says_why: bool) -> None:
        super().__init__()
        self._says_why = says_why

    def read_reason(self, *holders: object) -> None:
        self._reason = reason_in(*holders) or self._reason

    def read_usage(self, *holders: object) -> None:
        """Takes the totals so far."""
        self._tokens = (
            first_field(holders, "prompt_tokens", "input_tokens") or self._tokens[0],
            first_field(holders, "completion_tokens", "output_tokens") or self._tokens[1],
        )

    def end(self) -> Chunk:
        return super().end() if self._reason or self._says_why else Chunk("", None, *self._tokens)
