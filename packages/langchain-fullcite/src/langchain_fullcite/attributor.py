"""Cites the output of a chain that already exists."""

from collections.abc import AsyncIterator, Iterator, Mapping
from dataclasses import is_dataclass
from typing import Any

from langchain_core.documents import Document
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.runnables import Runnable, RunnableConfig
from langchain_core.runnables.utils import AddableDict
from pydantic import BaseModel, ConfigDict, Field, create_model

from fullcite import CitedAnswer, Citer, InputError
from fullcite.generation.servers.fields import Server
from langchain_fullcite.documents import to_sources
from langchain_fullcite.inputs import question_of, require
from langchain_fullcite.model import for_run, to_model
from langchain_fullcite.replies import Reader
from langchain_fullcite.structured import parsed_in
from langchain_fullcite.tracing import announce

Values = dict[str, Any]


class FullCiteAttributor(Runnable[Values, Values]):
    """Adds `cited_answer` to `{"answer", "context"}`. The answer is not changed, and none is generated.

    A stream passes through as it comes, and `cited_answer` is its last chunk.

    Args:
        model: A LangChain model, or anything that `fullcite.Citer` takes, to judge with `verifier="llm"`.
        server: What serves `model`, as for `FullCiteRunnable`.
        answer_key: The key of the answer, a string, a message, or an object whose fields are checked.
        context_key: The key of the documents.
        **cite_options: Those of `fullcite.cite`, such as `verifier`.
    """

    def __init__(
        self,
        *,
        model: Any = None,
        server: Server | None = None,
        answer_key: str = "answer",
        context_key: str = "context",
        **cite_options: Any,
    ) -> None:
        self.name = None
        self._model = to_model(model, server)
        self.citer = Citer(self._model, **cite_options)
        self._answer_key, self._context_key = answer_key, context_key

    def invoke(self, input: Values, config: RunnableConfig | None = None, **kwargs: Any) -> Values:
        def cite(values: Values, run_manager: Any, config: RunnableConfig) -> Values:
            answer = self._cite(values, config, kwargs)
            return {**values, "cited_answer": answer}

        return self._call_with_config(cite, input, config)

    async def ainvoke(self, input: Values, config: RunnableConfig | None = None, **kwargs: Any) -> Values:
        async def cite(values: Values, run_manager: Any, config: RunnableConfig) -> Values:
            answer = await self._acite(values, config, kwargs)
            return {**values, "cited_answer": answer}

        return await self._acall_with_config(cite, input, config)

    def transform(
        self, input: Iterator[Values], config: RunnableConfig | None = None, **kwargs: Any
    ) -> Iterator[Values]:
        def parts(chunks: Iterator[Values], run_manager: Any, config: RunnableConfig) -> Iterator[Values]:
            values = AddableDict()
            for chunk in chunks:
                values += (part := self._passed_on(chunk))
                yield part
            yield AddableDict(cited_answer=self._cite(values, config, kwargs))

        return self._transform_stream_with_config(input, parts, config)

    def atransform(
        self, input: AsyncIterator[Values], config: RunnableConfig | None = None, **kwargs: Any
    ) -> AsyncIterator[Values]:
        async def parts(
            chunks: AsyncIterator[Values], run_manager: Any, config: RunnableConfig
        ) -> AsyncIterator[Values]:
            values = AddableDict()
            async for chunk in chunks:
                values += (part := self._passed_on(chunk))
                yield part
            yield AddableDict(cited_answer=await self._acite(values, config, kwargs))

        return self._atransform_stream_with_config(input, parts, config)

    def _passed_on(self, chunk: Any) -> AddableDict:
        if not isinstance(chunk, dict):
            require(chunk, self._answer_key)
        return AddableDict({key: value for key, value in chunk.items() if key != "cited_answer"})

    def _cite(self, values: Values, config: RunnableConfig, kwargs: Values) -> CitedAnswer:
        given, was_cut = _read(require(values, self._answer_key))
        cite = self.citer.cite if isinstance(given, str) else self.citer.cite_fields
        return _finished(cite(given, **self._arguments(values, config, kwargs)), was_cut)

    async def _acite(self, values: Values, config: RunnableConfig, kwargs: Values) -> CitedAnswer:
        given, was_cut = _read(require(values, self._answer_key))
        cite = self.citer.acite if isinstance(given, str) else self.citer.acite_fields
        return _finished(await cite(given, **self._arguments(values, config, kwargs)), was_cut)

    def _arguments(self, values: Values, config: RunnableConfig, kwargs: Values) -> Values:
        return {
            "sources": to_sources(require(values, self._context_key)),
            "question": question_of(values),
            "model": for_run(self._model, config, kwargs),
        }

    def get_input_schema(self, config: RunnableConfig | None = None) -> type[BaseModel]:
        return self._schema("Input")

    def get_output_schema(self, config: RunnableConfig | None = None) -> type[BaseModel]:
        return self._schema("Output", cited_answer=(CitedAnswer, ...))

    def _schema(self, suffix: str, **more: Any) -> type[BaseModel]:
        fields = {
            self._answer_key: (str | AIMessage, Field(union_mode="left_to_right")),
            self._context_key: (list[Document], ...),
            **more,
        }
        return create_model(self.get_name(suffix), __config__=ConfigDict(extra="allow"), **fields)


def _read(answer: Any) -> tuple[Any, bool]:
    """The text or the object, and whether it was cut off."""
    if isinstance(answer, BaseMessage):
        return str(answer.text), isinstance(answer, AIMessage) and Reader().was_cut(answer)
    if isinstance(answer, str):
        return str(answer), False
    if not (isinstance(answer, Mapping | list | BaseModel) or is_dataclass(answer)):
        raise InputError(
            f"The answer must be a string or a message, or have fields, not {type(answer).__name__}."
        )
    return parsed_in(answer), False


def _finished(answer: CitedAnswer, was_cut: bool) -> CitedAnswer:
    return announce(answer.model_copy(update={"truncated": True}) if was_cut else answer)
