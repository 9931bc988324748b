"""Any Outlines model other than `Transformers`, as a `ChatModel`."""

import asyncio
import inspect
from collections.abc import AsyncIterator, Iterator
from contextlib import aclosing
from typing import Any, cast

from fullcite.generation.models import in_thread
from fullcite.generation.servers import backends
from fullcite.generation.servers.fields import Server, server_at
from fullcite.generation.servers.reply import readable
from fullcite.types.errors import InputError
from fullcite.types.model import Chunk, Request


class OutlinesModel:
    """Gives each model the best constraint it takes. `Citer` wraps an Outlines model in this itself.

    Args:
        model: What `outlines.from_vllm`, `from_ollama` and so on return, sync or async.
        server: For `from_openai` with another address than OpenAI's: which program answers there.
            An unknown server gets no constraint.
        **settings: Passed to each call, as to the Outlines model itself.
    """

    def __init__(self, model: Any, *, server: Server | None = None, **settings: Any) -> None:
        self._provider = _provider_of(model)
        self._is_async = inspect.iscoroutinefunction(model.generate)
        self._backend: Any
        if self._provider == "openai":
            server = server or server_at(str(model.client.base_url))
            self._backend = backends.Completions(model, server, settings)
        elif server is not None:
            raise InputError(f"server= is for `from_openai` models. Leave it out for {type(model).__name__}.")
        elif self._provider in ("vllm", "sglang"):
            self._backend = backends.Completions(model, cast(Server, self._provider), settings)
        elif self._provider == "ollama":
            self._backend = backends.Ollama(model, settings)
        elif self._provider == "llamacpp":
            self._backend = backends.LlamaCpp(model, settings)
        else:
            self._backend = backends.Plain(model, self._provider, settings)
        self.info = self._backend.info
        self.name: str = getattr(model, "model_name", None) or type(model).__name__

    def generate(self, request: Request) -> Iterator[Chunk]:
        from outlines.exceptions import normalize_provider_errors

        if self._is_async:
            raise InputError("This Outlines model has an async client. Call aanswer, astream or acite.")
        with normalize_provider_errors(self._provider), readable():
            yield from self._backend.call(self._backend.prepare(request))

    def agenerate(self, request: Request) -> AsyncIterator[Chunk]:
        return self._agenerate(request) if self._is_async else in_thread(self.generate(request))

    async def _agenerate(self, request: Request) -> AsyncIterator[Chunk]:
        from outlines.exceptions import normalize_provider_errors

        prepared = await asyncio.to_thread(self._backend.prepare, request)
        with normalize_provider_errors(self._provider), readable():
            async with aclosing(self._backend.acall(prepared)) as chunks:
                async for chunk in chunks:
                    yield chunk


def _provider_of(model: Any) -> str:
    """The name of the Outlines module that the model's class is from; "base" for the user's own."""
    for cls in type(model).__mro__:
        package, _, provider = cls.__module__.rpartition(".")
        if package == "outlines.models" and provider != "transformers":
            return provider
        if package == "outlines.models":
            break
    raise InputError(f"OutlinesModel cannot drive a {type(model).__name__}. Pass it to Citer as it is.")
