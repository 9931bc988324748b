"""Runs FullCite's constrained decoder on the weights that a Hugging Face pipeline has loaded."""

from collections.abc import AsyncIterator, Iterator
from contextlib import aclosing, closing
from typing import Any

from langchain_core.language_models.chat_models import BaseChatModel, generate_from_stream
from langchain_core.messages import AIMessageChunk, UsageMetadata
from langchain_core.outputs import ChatGenerationChunk, ChatResult
from langchain_core.runnables import Runnable
from pydantic import Field

from fullcite import Chunk, InputError, LocalModel, Request


class PipelineBackend:
    """The pipeline's own loop cannot skip over a known quote, and has no async form."""

    def __init__(self, llm: Any, holder: Any, bound: dict[str, Any]) -> None:
        self._llm, self._name = llm, holder.model_id or holder.pipeline.model.name_or_path
        pipeline = holder.pipeline
        given = {
            **getattr(pipeline, "_generate_kwargs", {}),
            **(holder.pipeline_kwargs or {}),
            **bound.get("pipeline_kwargs", {}),
        }
        if "temperature" in given:
            given.setdefault("do_sample", True)  # As the pipeline does.
        # The chat model may have been given a tokenizer with a template of its own.
        tokenizer = getattr(llm, "tokenizer", None) or pipeline.tokenizer
        self._local = LocalModel.from_generate_kwargs(pipeline.model, tokenizer, given)
        self.info = self._local.info
        _refuse([name for name in bound if name not in ("pipeline_kwargs", "skip_prompt")])

    def warm_up(self) -> None:
        self._local.warm_up()

    def for_run(self, config: object, given: object) -> PipelineBackend:
        return self

    def says_why(self, provider: object) -> bool:
        return False  # There is no connection to break.

    def call(self, request: Request, given: dict[str, Any]) -> tuple[Runnable[Any, Any], dict[str, Any]]:
        _refuse(list(given))
        watchers = {name: getattr(self._llm, name) for name in ("callbacks", "tags", "metadata", "verbose")}
        call = _Call(
            name=self._llm.get_name(), model=self._name, local=self._local, request=request, **watchers
        )
        return call, {}


class _Call(BaseChatModel):
    """One request to the decoder, as a chat model, so that callbacks and tracers see it."""

    model: str
    local: Any = Field(repr=False)
    request: Any = Field(repr=False)
    cache: bool = False

    @property
    def _llm_type(self) -> str:
        return "huggingface-chat-wrapper"

    def _generate(self, *args: Any, **kwargs: Any) -> ChatResult:
        return generate_from_stream(self._stream())

    async def _agenerate(self, *args: Any, **kwargs: Any) -> ChatResult:
        return generate_from_stream(iter([chunk async for chunk in self._astream()]))

    def _stream(self, *args: Any, **kwargs: Any) -> Iterator[ChatGenerationChunk]:
        with closing(self.local.generate(self.request)) as chunks:
            yield from map(self._generation, chunks)

    async def _astream(self, *args: Any, **kwargs: Any) -> AsyncIterator[ChatGenerationChunk]:
        async with aclosing(self.local.agenerate(self.request)) as chunks:
            async for chunk in chunks:
                yield self._generation(chunk)

    def _generation(self, chunk: Chunk) -> ChatGenerationChunk:
        read, written = chunk.input_tokens, chunk.output_tokens
        usage = UsageMetadata(input_tokens=read, output_tokens=written, total_tokens=read + written)
        ending = (
            {"finish_reason": chunk.finish_reason, "model_name": self.model} if chunk.finish_reason else {}
        )
        return ChatGenerationChunk(
            message=AIMessageChunk(content=chunk.text, usage_metadata=usage, response_metadata=ending)
        )


def _refuse(arguments: list[str]) -> None:
    if arguments:
        raise InputError(f"FullCite's decoder cannot take {arguments}. Set the pipeline's `pipeline_kwargs`.")
