"""A LangChain model as a FullCite `ChatModel`."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any, Literal

from langchain_core.messages import (
    AIMessage,
    AIMessageChunk,
    BaseMessage,
    HumanMessage,
    SystemMessage,
    UsageMetadata,
)
from langchain_core.messages.ai import add_usage
from langchain_core.prompt_values import ChatPromptValue
from langchain_core.runnables import Runnable, RunnableConfig, patch_config

from fullcite import InputError
from fullcite.generation.models import finish_reason_of
from fullcite.generation.servers.fields import Server
from fullcite.types.model import Chunk, ModelInfo, QuoteConstraint, Request
from langchain_fullcite.backends import Backend, backend_of
from langchain_fullcite.huggingface import PipelineBackend

_MESSAGES = {"system": SystemMessage, "user": HumanMessage, "assistant": AIMessage}
_FINISH_KEYS = ("finish_reason", "stop_reason", "stopReason", "done_reason")


@dataclass(frozen=True)
class LangChainModel:
    """Calls a model as a child of one run, and keeps its replies for what the core does not carry."""

    backend: Backend | PipelineBackend
    config: RunnableConfig | None = None
    kwargs: dict[str, Any] = field(default_factory=dict)
    replies: list[list[AIMessage]] | None = None
    """The chunks of each call of this run. None in the instance that all runs share."""

    @property
    def info(self) -> ModelInfo:
        return self.backend.info

    def warm_up(self) -> None:
        self.backend.warm_up()

    def for_run(self, config: RunnableConfig, kwargs: dict[str, Any]) -> "LangChainModel":
        config = patch_config(config)
        # LangGraph would show the raw markers and the judge's verdicts to the user.
        config["tags"] = [*config.get("tags", ()), "nostream"]
        return replace(self, config=config, kwargs=kwargs, replies=[])

    def generate(self, request: Request) -> Iterator[Chunk]:
        prompt, reply = _prompt(request), self._new_reply()
        llm, kwargs = self.backend.call(request, self.kwargs)
        if not request.stream:
            yield _read(llm.invoke(prompt, self.config, **kwargs), reply)
            return
        parts = llm.stream(prompt, self.config, **kwargs)
        try:
            for part in parts:
                yield _read(part, reply)
        finally:
            if hasattr(parts, "close"):
                parts.close()

    async def agenerate(self, request: Request) -> AsyncIterator[Chunk]:
        prompt, reply = _prompt(request), self._new_reply()
        if isinstance(request.constraint, QuoteConstraint):  # A grammar takes time to write.
            llm, kwargs = await asyncio.to_thread(self.backend.call, request, self.kwargs)
        else:
            llm, kwargs = self.backend.call(request, self.kwargs)
        if not request.stream:
            yield _read(await llm.ainvoke(prompt, self.config, **kwargs), reply)
            return
        parts = llm.astream(prompt, self.config, **kwargs)
        try:
            async for part in parts:
                yield _read(part, reply)
        finally:
            if hasattr(parts, "aclose"):
                await parts.aclose()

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

    def _new_reply(self) -> list[AIMessage]:
        reply: list[AIMessage] = []
        if self.replies is not None:
            self.replies.append(reply)
        return reply


def to_model(llm: Any, server: Server | None = None) -> Any:
    """What `Citer` should drive. Anything but a Runnable is for `Citer` itself to read."""
    if not isinstance(llm, Runnable):
        if server is not None:
            raise InputError("`server` describes a LangChain chat model, and this is not one. Leave it out.")
        return llm
    return LangChainModel(backend_of(llm, server))


def for_run(model: Any, config: RunnableConfig, kwargs: dict[str, Any]) -> LangChainModel | None:
    """`model` as a child of this run, or None if it is FullCite that runs it."""
    if isinstance(model, LangChainModel):
        return model.for_run(config, kwargs)
    if kwargs:
        raise InputError(f"The arguments {list(kwargs)} can only be passed on to a LangChain chat model.")
    return None


def finish_reason(message: BaseMessage) -> Literal["stop", "length"] | None:
    metadata = message.response_metadata
    reasons = (*map(metadata.get, _FINISH_KEYS), (metadata.get("incomplete_details") or {}).get("reason"))
    return finish_reason_of(next(filter(None, reasons), None))


def _prompt(request: Request) -> ChatPromptValue:
    return ChatPromptValue(messages=[_MESSAGES[m["role"]](m["content"]) for m in request.messages])


def _read(part: Any, reply: list[AIMessage]) -> Chunk:
    if isinstance(part, str):  # From a completion model.
        part = AIMessageChunk(content=part)
    if not isinstance(part, AIMessage):
        raise InputError(
            f"The model returned a {type(part).__name__}, not a message. "
            "Pass it without an output parser or `with_structured_output`."
        )
    reply.append(part)
    usage = part.usage_metadata
    return Chunk(
        str(part.text),
        finish_reason(part),
        usage["input_tokens"] if usage else 0,
        usage["output_tokens"] if usage else 0,
    )


def _join(parts: list[AIMessage]) -> AIMessage:
    # A copy, because the model may still be writing on another thread.
    first, *rest = list(parts)
    if not rest or not isinstance(first, AIMessageChunk):
        return first
    return first + [part for part in rest if isinstance(part, AIMessageChunk)]
