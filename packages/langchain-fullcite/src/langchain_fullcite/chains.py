"""Replacements for `create_stuff_documents_chain` and `create_retrieval_chain`."""

import warnings
from collections.abc import Iterator
from typing import Any

from langchain_core.documents import Document
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.output_parsers import BaseOutputParser, StrOutputParser
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import ConfigurableFieldSpec, Runnable, RunnableConfig
from langchain_core.runnables.base import coerce_to_runnable
from langchain_core.runnables.configurable import DynamicRunnable
from langchain_core.runnables.utils import AddableDict, get_unique_config_specs
from pydantic import BaseModel, create_model

from fullcite import CitedAnswer, InputError
from langchain_fullcite.inputs import Prompt, require
from langchain_fullcite.outputs import CitedText
from langchain_fullcite.runnable import CitingRunnable, Inputs
from langchain_fullcite.wrappers import unwrap


def create_cited_documents_chain(
    llm: Any,
    prompt: Prompt | None = None,
    *,
    output_parser: BaseOutputParser[Any] | None = None,
    **options: Any,
) -> Runnable[Inputs, Any]:
    """Answer `{"input", "context"}` with a string, as `create_stuff_documents_chain` does.

    Args:
        llm: A LangChain model, or anything that `fullcite.Citer` takes.
        prompt: Your own template, with a `{context}` variable.
        output_parser: Reads the marked answer. `get_cited_answer` cannot read what it returns.
        **options: Those of `FullCiteRunnable`.
    """
    if options.pop("document_separator", None) is not None:
        warnings.warn("FullCite separates the sources itself. Leave `document_separator` out.", stacklevel=2)
    chain = CitedDocumentsChain(llm, prompt, **options)
    return chain if output_parser is None or type(output_parser) is StrOutputParser else chain | output_parser


def create_cited_retrieval_chain(
    retriever: Any, llm: Any, prompt: Prompt | None = None, **options: Any
) -> CitedRetrievalChain:
    """Answer `{"input"}` with `{"input", "context", "answer", "cited_answer"}`.

    Args:
        retriever: A retriever, which gets the question; or any other Runnable, such as a history-aware
            retriever, which gets the whole input.
        llm: A LangChain model, or anything that `fullcite.Citer` takes.
        prompt: Your own template, with a `{context}` variable.
        **options: Those of `FullCiteRunnable`.
    """
    return CitedRetrievalChain(retriever, llm, prompt, **options)


class CitedDocumentsChain(CitingRunnable[str]):
    @property
    def OutputType(self) -> type[str]:
        return str

    def _whole(self, inputs: Inputs, message: AIMessage, answer: CitedAnswer) -> str:
        return CitedText.of(message.text, answer)

    def _part(self, chunk: AIMessageChunk, answer: CitedAnswer | None) -> Iterator[str]:
        if answer:
            yield CitedText.of(chunk.text, answer)
        elif text := str(chunk.text):
            yield text


class CitedRetrievalChain(CitingRunnable[dict[str, Any]]):
    def __init__(self, retriever: Any, llm: Any, prompt: Prompt | None = None, **options: Any) -> None:
        if hasattr(retriever, "as_retriever"):
            raise InputError("This is a vector store, not a retriever. Pass `store.as_retriever()`.")
        super().__init__(llm, prompt, **options)
        self.retriever = coerce_to_runnable(retriever)
        inner, _ = unwrap(self.retriever)
        self._takes_question = isinstance(
            inner.default if isinstance(inner, DynamicRunnable) else inner, BaseRetriever
        )

    def _complete(self, inputs: Inputs, config: RunnableConfig) -> Inputs:
        documents = self.retriever.invoke(self._query(inputs), config)
        return {**inputs, self._context_key: documents}

    async def _acomplete(self, inputs: Inputs, config: RunnableConfig) -> Inputs:
        documents = await self.retriever.ainvoke(self._query(inputs), config)
        return {**inputs, self._context_key: documents}

    def _query(self, inputs: Inputs) -> Any:
        question = require(inputs, "input")
        return question if self._takes_question else inputs

    def _whole(self, inputs: Inputs, message: AIMessage, answer: CitedAnswer) -> dict[str, Any]:
        return {**inputs, "answer": str(message.text), "cited_answer": answer}

    def _passed_on(self, inputs: Inputs) -> Inputs:
        return inputs

    def _opening(self, inputs: Inputs) -> Iterator[dict[str, Any]]:
        added = (self._context_key, "answer", "cited_answer")
        yield AddableDict({key: value for key, value in inputs.items() if key not in added})
        yield AddableDict({self._context_key: inputs[self._context_key]})

    def _part(self, chunk: AIMessageChunk, answer: CitedAnswer | None) -> Iterator[dict[str, Any]]:
        if text := str(chunk.text):
            yield AddableDict(answer=text)
        if answer:
            yield AddableDict(cited_answer=answer)

    @property
    def OutputType(self) -> type[dict[str, Any]]:
        return dict[str, Any]

    @property
    def config_specs(self) -> list[ConfigurableFieldSpec]:
        return get_unique_config_specs([*self.retriever.config_specs, *super().config_specs])

    def _input_fields(self) -> dict[str, Any]:
        fields = {"input": (str, ...), **super()._input_fields()}
        del fields[self._context_key]
        return fields

    def get_output_schema(self, config: RunnableConfig | None = None) -> type[BaseModel]:
        added: dict[str, Any] = {
            self._context_key: (list[Document], ...),
            "answer": (str, ...),
            "cited_answer": (CitedAnswer, ...),
        }
        return create_model(self.get_name("Output"), **(self._input_fields() | added))
