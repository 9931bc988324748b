"""Lets one of LlamaIndex's synthesizers write the answer, in the model's place."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import aclosing, closing
from datetime import date
from functools import partial
from typing import Any

from llama_index.core.base.response.schema import (
    RESPONSE_TYPE,
    AsyncStreamingResponse,
    Response,
    StreamingResponse,
)
from llama_index.core.prompts.mixin import PromptDictType
from llama_index.core.response_synthesizers import BaseSynthesizer
from llama_index.core.schema import NodeWithScore, QueryType

from fullcite import ChatModel, Chunk, InputError, ModelInfo, Request, select
from fullcite.citer import CallOptions
from fullcite.generation.models import in_thread
from fullcite.selection.selector import SelectorOptions
from llamaindex_fullcite.nodes import Passage, with_text
from llamaindex_fullcite.synthesizer import FullCiteSynthesizer
from llamaindex_fullcite.watching import Calls

_FOR_WRITING = {
    "context_window",
    "guided",
    "instructions",
    "max_attempts",
    "strategy",
    "system_prompt",
    "text_qa_template",
}


class DelegatingSynthesizer(FullCiteSynthesizer):
    """For the response modes that take many calls, such as `refine` and `tree_summarize`."""

    def __init__(self, author: BaseSynthesizer, llm: Any = None, **options: Any) -> None:
        if author._output_cls or author._multimodal:
            raise InputError("FullCite cites prose from text. Leave out `output_cls` and `multimodal`.")
        if unused := sorted(options.keys() & _FOR_WRITING):
            raise InputError(
                f"{unused} would have no effect, since {type(author).__name__} writes the answer."
            )
        options = {"streaming": author._streaming, **options, "strategy": "posthoc", "max_attempts": 1}
        super().__init__(author._llm if llm is None else llm, **options)
        self._author = author
        if options.get("callback_manager"):
            author.callback_manager = self.callback_manager
        self._selection = {name: options[name] for name in SelectorOptions.__annotations__ if name in options}

    def _writing(
        self, query: QueryType, passages: list[Passage], as_of: date | str | None, /, **variables: Any
    ) -> CallOptions:
        assert self.citer.model is not None
        nodes = partial(self._labelled, passages, str(query), as_of)
        return {"model": _Author(self._author, query, nodes, variables, judge=self.citer.model)}

    def _labelled(
        self, passages: list[Passage], question: str, as_of: date | str | None
    ) -> list[NodeWithScore]:
        """The citable nodes, numbered as `CitationQueryEngine` does."""
        options = {**self._selection, "as_of": as_of} if as_of else self._selection
        selection = select([passage.source for passage in passages], question, **options)
        citable = {source.id for source in selection.citable}
        labelled = []
        for number, (item, source) in enumerate(passages, 1):
            if source.id in citable:
                labelled.append(with_text(item, f"Source {number}:\n{source.text}\n"))
                if not source.header:
                    labelled[-1].node.metadata = {}
        return labelled

    def _get_prompts(self) -> PromptDictType:
        return self._author.get_prompts()

    def _update_prompts(self, prompts_dict: PromptDictType) -> None:
        self._author.update_prompts(prompts_dict)


class _Author:
    """The model of one query. Its first call is the synthesizer's answer; a later one is for the judge."""

    def __init__(
        self,
        synthesizer: BaseSynthesizer,
        query: QueryType,
        nodes: Callable[[], list[NodeWithScore]],
        variables: dict[str, Any],
        judge: ChatModel,
    ) -> None:
        self._synthesizer, self._query, self._nodes, self._variables = synthesizer, query, nodes, variables
        self._judge, self._has_written, self._calls = judge, False, Calls(synthesizer._llm)

    @property
    def info(self) -> ModelInfo:
        # The synthesizer fits the sources to the window itself.
        return self._judge.info if self._has_written else ModelInfo()

    def generate(self, request: Request) -> Iterator[Chunk]:
        written, self._has_written = self._has_written, True
        return self._judge.generate(request) if written else self._write()

    def agenerate(self, request: Request) -> AsyncIterator[Chunk]:
        written, self._has_written = self._has_written, True
        return self._judge.agenerate(request) if written else self._awrite()

    def _write(self) -> Iterator[Chunk]:
        with self._calls.watched():
            response = self._synthesizer.synthesize(self._query, self._nodes(), **self._variables)
        yield from self._chunks(response)

    async def _awrite(self) -> AsyncIterator[Chunk]:
        nodes = await asyncio.to_thread(self._nodes)
        with self._calls.watched():
            response = await self._synthesizer.asynthesize(self._query, nodes, **self._variables)
        if isinstance(response, AsyncStreamingResponse):
            async with aclosing(response.response_gen) as parts:
                while (part := await self._anext(parts)) is not None:
                    yield Chunk(part)
            yield self._calls.end()
        else:
            async with aclosing(in_thread(self._chunks(response))) as chunks:
                async for chunk in chunks:
                    yield chunk

    def _chunks(self, response: RESPONSE_TYPE) -> Iterator[Chunk]:
        if isinstance(response, StreamingResponse):
            with closing(response.response_gen) as parts:
                while (part := self._next(parts)) is not None:
                    yield Chunk(part)
        # LlamaIndex's synthesizers put these words in place of an empty reply.
        elif isinstance(response, Response) and response.response != "Empty Response":
            yield Chunk(response.response or "")
        yield self._calls.end()

    def _next(self, parts: Iterator[str]) -> str | None:
        with self._calls.watched():
            return next(parts, None)

    async def _anext(self, parts: AsyncIterator[str]) -> str | None:
        with self._calls.watched():
            return await anext(parts, None)
