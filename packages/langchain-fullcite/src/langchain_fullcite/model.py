"""A LangChain model as a FullCite `ChatModel`."""

from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from typing import Any

from langchain_core.messages import (
    AIMessage,
    AIMessageChunk,
    HumanMessage,
    SystemMessage,
    UsageMetadata,
)
from langchain_core.messages.ai import add_usage
from langchain_core.prompt_values import ChatPromptValue
from langchain_core.runnables import Runnable, RunnableConfig, ensure_config, patch_config

from fullcite import InputError
from fullcite.generation.providers import left_to_citer, prepare_off_loop
from fullcite.generation.servers.fields import Server
from fullcite.generation.servers.reply import readable
from fullcite.types.model import Chunk, ModelInfo, Request
from langchain_fullcite.backends import Backend, backend_of
from langchain_fullcite.caching import Breakpoint, content_of
from langchain_fullcite.huggingface import PipelineBackend
from langchain_fullcite.replies import Reader

_MESSAGES = {"system": SystemMessage, "user": HumanMessage, "assistant": AIMessage}


@dataclass(frozen=True)
class LangChainModel:
    """Calls a model as a child of one run, and keeps its replies for what the core does not carry."""

    backend: Backend | PipelineBackend
    config: RunnableConfig | None = None
    kwargs: dict[str, Any] = field(default_factory=dict)
    replies: list[list[AIMessage]] | None = None
    """The chunks of each call of this run. None in the instance that all runs share."""
    breakpoints: list[Breakpoint] = field(default_factory=list)
    """Those of this run's prompt, set each time that it is filled."""

    @property
    def info(self) -> ModelInfo:
        return self.backend.info

    def warm_up(self) -> None:
        self.backend.warm_up()

    def for_run(self, config: RunnableConfig, kwargs: dict[str, Any]) -> LangChainModel:
        backend = self.backend.for_run(config, kwargs)
        return replace(self, backend=backend, config=config, kwargs=kwargs, replies=[], breakpoints=[])

    def generate(self, request: Request) -> Iterator[Chunk]:
        prompt, reader = self.prompt(request), self._new_reader()
        llm, kwargs = self.backend.call(request, self.kwargs)
        with readable():
            if request.stream:
                parts = llm.stream(prompt, self.call_config(), **kwargs)
                try:
                    yield from map(reader.read, parts)
                finally:
                    if hasattr(parts, "close"):
                        parts.close()
            else:
                yield reader.read(llm.invoke(prompt, self.call_config(), **kwargs))
        yield reader.end()

    async def agenerate(self, request: Request) -> AsyncIterator[Chunk]:
        prompt, reader = self.prompt(request), self._new_reader()
        llm, kwargs = await prepare_off_loop(request, partial(self.backend.call, request, self.kwargs))
        with readable():
            if request.stream:
                parts = llm.astream(prompt, self.call_config(), **kwargs)
                try:
                    async for part in parts:
                        yield reader.read(part)
                finally:
                    if hasattr(parts, "aclose"):
                        await parts.aclose()
            else:
                yield reader.read(await llm.ainvoke(prompt, self.call_config(), **kwargs))
        yield reader.end()

    def reply(self, text: str | None = None) -> AIMessage | None:
        """The reply that has this text, or else the first, as far as it has come."""
        wholes = [_join(parts) for parts in self.replies or () if parts]
        return next((whole for whole in wholes if whole.text == text), wholes[0] if wholes else None)

    def usage(self) -> UsageMetadata | None:
        """The tokens of all of this run's calls, with the provider's details."""
        counts = [
            part.usage_metadata for parts in self.replies or () for part in parts if part.usage_metadata
        ]
        return reduce(add_usage, counts) if counts else None

    def call_config(self) -> RunnableConfig:
        """A model given as `verifier` has no run of its own, and joins the one that it is called in."""
        # LangGraph would show the raw markers and the judge's verdicts to the user.
        return unstreamed(self.config or ensure_config())

    def _new_reader(self) -> Reader:
        reader = Reader(self.backend.says_why)
        if self.replies is not None:
            self.replies.append(reader.parts)
        return reader

    def prompt(self, request: Request) -> ChatPromptValue:
        turns = enumerate(request.messages)
        return ChatPromptValue(
            messages=[_MESSAGES[m["role"]](content_of(turn, m, self.breakpoints)) for turn, m in turns]
        )


def to_model(llm: Any, server: Server | None = None) -> Any:
    """What `Citer` should drive."""
    return (
        LangChainModel(backend_of(llm, server)) if isinstance(llm, Runnable) else left_to_citer(llm, server)
    )


def for_run(model: Any, config: RunnableConfig, kwargs: dict[str, Any]) -> LangChainModel | None:
    """`model` as a child of this run, or None if it is FullCite that runs it."""
    if isinstance(model, LangChainModel):
        return model.for_run(config, kwargs)
    if kwargs:
        raise InputError(f"The arguments {list(kwargs)} can only be passed on to a LangChain chat model.")
    return None


def unstreamed(config: RunnableConfig) -> RunnableConfig:
    """A copy under which LangGraph's `stream_mode="messages"` shows no model's tokens."""
    config = patch_config(config)
    config["tags"] = [*config.get("tags", ()), "nostream"]
    return config


def _join(parts: list[AIMessage]) -> AIMessage:
    # A copy, because the model may still be writing on another thread.
    first, *rest = list(parts)
    if not rest or not isinstance(first, AIMessageChunk):
        return first
    return first + [part for part in rest if isinstance(part, AIMessageChunk)]
