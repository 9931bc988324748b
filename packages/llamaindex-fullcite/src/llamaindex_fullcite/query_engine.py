"""The query engine that takes `CitationQueryEngine`'s place."""

import inspect
import warnings
from contextlib import AbstractContextManager
from typing import Any

from llama_index.core import Settings, get_response_synthesizer
from llama_index.core.base.base_retriever import BaseRetriever
from llama_index.core.callbacks import CallbackManager, CBEventType, EventPayload
from llama_index.core.callbacks.base import EventContext
from llama_index.core.indices.base import BaseIndex
from llama_index.core.llms import LLM
from llama_index.core.node_parser import SentenceSplitter, TextSplitter
from llama_index.core.postprocessor.types import BaseNodePostprocessor
from llama_index.core.prompts import BasePromptTemplate
from llama_index.core.query_engine import RetrieverQueryEngine
from llama_index.core.query_engine import citation_query_engine as built_in
from llama_index.core.response_synthesizers import BaseSynthesizer, ResponseMode
from llama_index.core.schema import MetadataMode, NodeWithScore, QueryBundle

from fullcite import Citer, InputError
from fullcite.selection.selector import SelectorOptions
from llamaindex_fullcite.delegating import DelegatingSynthesizer
from llamaindex_fullcite.offsets import docstore_of
from llamaindex_fullcite.synthesizer import FullCiteSynthesizer

_ONE_CALL = (ResponseMode.COMPACT, ResponseMode.SIMPLE_SUMMARIZE)
_NO_ANSWER = (ResponseMode.GENERATION, ResponseMode.NO_TEXT, ResponseMode.CONTEXT_ONLY)


class FullCiteQueryEngine(RetrieverQueryEngine):
    """Takes `CitationQueryEngine`'s arguments, and `FullCiteSynthesizer`'s as further keywords.

    Citations already name sentences, so nodes are cut again only if a chunk size, an overlap or a
    splitter is given. A `response_synthesizer` that is not FullCite's writes the answer, which is then cited.
    """

    def __init__(
        self,
        retriever: BaseRetriever,
        llm: Any = None,
        response_synthesizer: BaseSynthesizer | None = None,
        citation_chunk_size: int | None = None,
        citation_chunk_overlap: int | None = None,
        text_splitter: TextSplitter | None = None,
        node_postprocessors: list[BaseNodePostprocessor] | None = None,
        callback_manager: CallbackManager | None = None,
        metadata_mode: MetadataMode | None = None,
        multimodal: bool = False,
        **options: Any,
    ) -> None:
        if isinstance(retriever, BaseIndex):
            raise InputError("The constructor takes a retriever. Use FullCiteQueryEngine.from_args(index).")
        if multimodal:
            raise InputError("FullCite quotes text, and cannot cite images or sound. Leave `multimodal` out.")
        self.text_splitter = _splitter(text_splitter, citation_chunk_size, citation_chunk_overlap)
        options |= _given(text_splitter=self.text_splitter, metadata_mode=metadata_mode)
        if isinstance(response_synthesizer, FullCiteSynthesizer):
            if llm is not None and llm is not response_synthesizer._llm:
                options["llm"] = llm
            if options:
                raise InputError(f"Give {sorted(options)} to the FullCiteSynthesizer, which is already made.")
            if callback_manager:
                response_synthesizer.callback_manager = callback_manager
        else:
            options = {"docstore": docstore_of(retriever), "callback_manager": callback_manager, **options}
            if response_synthesizer is None:
                response_synthesizer = FullCiteSynthesizer(llm, **options)
            else:
                response_synthesizer = DelegatingSynthesizer(response_synthesizer, llm, **options)
        self.citer = response_synthesizer.citer
        super().__init__(retriever, response_synthesizer, node_postprocessors, callback_manager)

    def retrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        """Like `CitationQueryEngine`, it reports the nodes that are left after the postprocessors."""
        with self._retrieval_event(query_bundle) as event:
            nodes = super().retrieve(query_bundle)
            event.on_end({EventPayload.NODES: nodes})
        return nodes

    async def aretrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        with self._retrieval_event(query_bundle) as event:
            nodes = await super().aretrieve(query_bundle)
            event.on_end({EventPayload.NODES: nodes})
        return nodes

    def _retrieval_event(self, query: QueryBundle) -> AbstractContextManager[EventContext]:
        return self.callback_manager.event(CBEventType.RETRIEVE, {EventPayload.QUERY_STR: query.query_str})

    @classmethod
    def from_args(  # type: ignore[override]
        cls,
        index: BaseIndex[Any],
        llm: Any = None,
        response_synthesizer: BaseSynthesizer | None = None,
        citation_chunk_size: int | None = None,
        citation_chunk_overlap: int | None = None,
        text_splitter: TextSplitter | None = None,
        citation_qa_template: BasePromptTemplate | None = None,
        citation_refine_template: BasePromptTemplate | None = None,
        citation_chat_content_qa_template: BasePromptTemplate | None = None,
        citation_chat_content_refine_template: BasePromptTemplate | None = None,
        retriever: BaseRetriever | None = None,
        node_postprocessors: list[BaseNodePostprocessor] | None = None,
        response_mode: ResponseMode | str | None = None,
        use_async: bool = False,
        streaming: bool = False,
        metadata_mode: MetadataMode | None = None,
        multimodal: bool = False,
        **kwargs: Any,
    ) -> FullCiteQueryEngine:
        """Keywords that FullCite knows go to its synthesizer, and the rest to `index.as_retriever`."""
        if isinstance(index, BaseRetriever):
            raise InputError("`from_args` takes an index. Use FullCiteQueryEngine(retriever).")
        ours = _parameters(FullCiteSynthesizer) | _parameters(Citer) | SelectorOptions.__annotations__.keys()
        options = {name: kwargs.pop(name) for name in kwargs.keys() & ours}
        unused = _given(
            citation_chat_content_qa_template=citation_chat_content_qa_template,
            citation_chat_content_refine_template=citation_chat_content_refine_template,
        )
        if retriever is None:
            retriever = index.as_retriever(**kwargs)
            # Retrievers swallow keywords that they do not know, such as a misspelt `verifier`.
            read = _parameters(type(retriever)) | {"retriever_mode", "vector_store_kwargs"}
            kwargs = {name: value for name, value in kwargs.items() if name not in read}
        unused |= kwargs

        mode = ResponseMode(response_mode or ResponseMode.COMPACT)
        for_many_calls = _given(citation_refine_template=citation_refine_template, use_async=use_async)
        if response_synthesizer is not None:
            unused |= for_many_calls | _given(
                citation_qa_template=citation_qa_template, response_mode=response_mode
            )
        elif mode in _ONE_CALL:
            unused |= for_many_calls
            options |= _given(text_qa_template=citation_qa_template)
        else:
            response_synthesizer = _author(
                mode, llm, citation_qa_template, citation_refine_template, use_async, streaming
            )
        if streaming and not (response_synthesizer and response_synthesizer._streaming):
            options["streaming"] = True
        if unused:
            warnings.warn(f"{sorted(unused)} have no effect on this engine. Leave them out.", stacklevel=2)

        return cls(
            retriever,
            llm,
            response_synthesizer,
            citation_chunk_size,
            citation_chunk_overlap,
            text_splitter,
            node_postprocessors,
            metadata_mode=metadata_mode,
            multimodal=multimodal,
            **options,
        )


def _author(
    mode: ResponseMode,
    llm: Any,
    qa: BasePromptTemplate | None,
    refine: BasePromptTemplate | None,
    use_async: bool,
    streaming: bool,
) -> BaseSynthesizer:
    if mode in _NO_ANSWER:
        raise InputError(
            f"response_mode={mode.value!r} writes no answer from the sources, so nothing can be cited."
        )
    llm = Settings.llm if llm is None else llm
    if not isinstance(llm, LLM):
        raise InputError(
            f'response_mode={mode.value!r} needs a LlamaIndex LLM. Use "compact" with this model.'
        )
    qa = qa or built_in.CITATION_QA_TEMPLATE
    return get_response_synthesizer(
        llm,
        text_qa_template=qa,
        summary_template=qa,
        refine_template=refine or built_in.CITATION_REFINE_TEMPLATE,
        response_mode=mode,
        use_async=use_async,
        streaming=streaming,
    )


def _splitter(splitter: TextSplitter | None, size: int | None, overlap: int | None) -> TextSplitter | None:
    if size is None and overlap is None:
        return splitter
    if splitter:
        raise InputError("Give either `text_splitter` or `citation_chunk_size` and `citation_chunk_overlap`.")
    return SentenceSplitter(
        chunk_size=built_in.DEFAULT_CITATION_CHUNK_SIZE if size is None else size,
        chunk_overlap=built_in.DEFAULT_CITATION_CHUNK_OVERLAP if overlap is None else overlap,
    )


def _given(**arguments: Any) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if value}


def _parameters(kind: type) -> set[str]:
    constructors = (vars(base).get("__init__") for base in kind.__mro__)
    return {name for made in constructors if made for name in inspect.signature(made).parameters}
