"""Turns whatever the caller gives as a model into a `ChatModel`."""

import asyncio
import inspect
import os
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from fullcite.generation.servers.hangup import Connection
from fullcite.types.errors import InputError, ModelError
from fullcite.types.model import ChatModel, Chunk, Message, ModelInfo, Request

ModelFunction = Callable[[list[Message]], str] | Callable[[list[Message]], Awaitable[str]]
ModelLike = str | os.PathLike[str] | ChatModel | ModelFunction | Any
"""A hub name or folder, a `ChatModel`, a function from messages to text, or an Outlines model.

With its adapter installed, also a LangChain model or a LlamaIndex LLM.
"""

_ADAPTERS = {"langchain_core": "langchain_fullcite", "llama_index": "llamaindex_fullcite"}


def as_chat_model(model: ModelLike) -> ChatModel:
    # Looked up on the class: `isinstance` would read `info`, which may load a model.
    if all(hasattr(type(model), method) for method in ("generate", "agenerate")) and "info" in dir(model):
        chat_model: ChatModel = model  # type: ignore[assignment]
        return chat_model
    origins = {cls.__module__ for cls in type(model).__mro__}
    if isinstance(model, str | os.PathLike) or "outlines.models.transformers" in origins:
        from fullcite.generation.local.model import LocalModel

        return LocalModel(os.fspath(model) if isinstance(model, os.PathLike) else model)
    if "outlines.models.base" in origins:
        from fullcite.generation.servers.outlines import OutlinesModel

        return OutlinesModel(model)
    for package, adapter in _ADAPTERS.items():
        if any(origin.startswith(package) for origin in origins):
            return _adapted(model, adapter)
    if callable(model):
        return FunctionModel(model)
    raise InputError(
        f"A {type(model).__name__} cannot be used as a model. Give a hub name or folder, an Outlines model, "
        "a ChatModel, or a function from a list of messages to a string."
    )


def _adapted(model: object, adapter: str) -> ChatModel:
    name = type(model).__name__
    if not find_spec(adapter):
        raise InputError(f"{name} is a framework's model. Install {adapter.replace('_', '-')} to use it.")
    adapted: ChatModel = import_module(f"{adapter}.model").to_model(model)
    if adapted is model:
        raise InputError(f"A {name} cannot be used as a model. Give the framework's chat model or LLM.")
    return adapted


class FunctionModel:
    """A function, plain or async, from messages to the whole reply."""

    info = ModelInfo()

    def __init__(self, function: ModelFunction) -> None:
        self._function = function

    def generate(self, request: Request) -> Iterator[Chunk]:
        reply = self._function(request.messages)
        if inspect.iscoroutine(reply):
            reply.close()
            raise InputError("The model is an async function. Call aanswer, astream or acite.")
        yield _as_chunk(reply)

    async def agenerate(self, request: Request) -> AsyncIterator[Chunk]:
        reply: object = await asyncio.to_thread(lambda: self._function(request.messages))
        yield _as_chunk(await reply if inspect.isawaitable(reply) else reply)


def _as_chunk(reply: object) -> Chunk:
    if not isinstance(reply, str):
        raise ModelError(f"The model function returned a {type(reply).__name__}. Return the reply's text.")
    return Chunk(reply)


async def in_thread(chunks: Iterator[Chunk]) -> AsyncGenerator[Chunk]:
    """Read a blocking iterator without blocking the event loop, and close it when cancelled."""
    connection, thread = Connection(), ThreadPoolExecutor(1)
    context = connection.context
    try:
        while chunk := await asyncio.wrap_future(thread.submit(context.run, lambda: next(chunks, None))):
            yield chunk
    finally:
        connection.cut()
        if isinstance(chunks, Generator):
            thread.submit(context.run, chunks.close)
        thread.shutdown(wait=False)
