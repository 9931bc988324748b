"""What the adapters share in driving a framework's model: its class, its request and how its reply ended."""

import asyncio
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from fullcite.generation.endings import Ending, finish_reason_of, word_of
from fullcite.generation.servers.fields import Server
from fullcite.generation.servers.reply import Reply
from fullcite.types.errors import InputError
from fullcite.types.model import Chunk, QuoteConstraint, Request

T = TypeVar("T")

_REASON_KEYS = ("finish_reason", "stop_reason", "stopReason", "done_reason", "finishReason")
_NOT_BLOCKED = ("block_reason_unspecified", "blocked_reason_unspecified")

OLLAMA_PORT = 11434


def ollama_window(model_name: object) -> int | None:
    """Without `num_ctx`, Ollama may serve this little and silently cut the rest. Its cloud does not."""
    return None if str(model_name).endswith(("-cloud", ":cloud")) else 4096


def is_a(model: object, class_name: str) -> bool:
    """`isinstance` for a framework's class, without importing the provider's package."""
    return any(
        kind.__name__ == class_name and kind.__module__.startswith(("langchain", "llama_index"))
        for kind in type(model).__mro__
    )


def left_to_citer[T](model: T, server: Server | None) -> T:
    """A model that is not the framework's, such as a hub name, which `Citer` reads for itself."""
    if server is not None:
        raise InputError("`server` describes one of the framework's models, and this is none. Leave it out.")
    return model


async def prepare_off_loop[T](request: Request, prepare: Callable[[], T]) -> T:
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


def reason_in(*holders: object) -> Ending | None:
    """Why a reply ended, in the words of OpenAI's chat API, wherever and however its provider says so."""
    return finish_reason_of(_reported_in(holders))


def _reported_in(holders: Iterable[object]) -> object:
    # Gemini gives a reason for blocking a prompt, and OpenAI's Responses API a status.
    blocked = first_field([first_field(holders, "prompt_feedback")], "block_reason")
    status = first_field(holders, "status")
    reported = (
        (blocked and word_of(blocked) not in _NOT_BLOCKED and "content_filter")
        or first_field([first_field(holders, "incomplete_details")], "reason")
        or first_field(holders, *_REASON_KEYS)
        or (status in ("completed", "incomplete", "failed", "cancelled") and status)
    )
    # OpenAI's refusal ends with "stop", and in a stream only LangChain's own field tells of it.
    is_refusal = first_field(holders, "normalized_finish_reason") == "refusal"
    return "refusal" if is_refusal and finish_reason_of(reported) != "content_filter" else reported


class ProviderReply(Reply):
    """A reply from any provider. With `says_why`, one that ends without a reason has broken off."""

    def __init__(self, *, says_why: bool) -> None:
        super().__init__()
        self._says_why = says_why

    def read_reason(self, *holders: object) -> None:
        self._read_reason(_reported_in(holders))

    def read_usage(self, *holders: object) -> None:
        """Takes the totals so far."""
        self._tokens = (
            first_field(holders, "prompt_tokens", "input_tokens") or self._tokens[0],
            first_field(holders, "completion_tokens", "output_tokens") or self._tokens[1],
        )

    def end(self) -> Chunk:
        has_ending = self._reason or self._refusal or self._says_why
        return super().end() if has_ending else Chunk("", None, *self._tokens)


def takes_calls_at_once(model: object) -> bool:
    """False for a framework's class that runs an engine in this process, which two calls could crash."""
    names = " ".join(cls.__name__ for cls in type(model).__mro__).lower()
    return not any(engine in names for engine in ("llamacpp", "mlx", "gpt4all"))
