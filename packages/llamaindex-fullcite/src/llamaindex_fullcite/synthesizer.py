"""The response synthesizer, which every other class here builds on."""

import asyncio
import warnings
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from functools import partial
from typing import Any

from llama_index.core import Settings
from llama_index.core.base.response.schema import RESPONSE_TYPE, AsyncStreamingResponse, StreamingResponse
from llama_index.core.callbacks import CallbackManager, CBEventType, EventPayload
from llama_index.core.instrumentation import get_dispatcher  # type: ignore[attr-defined]
from llama_index.core.instrumentation.events.synthesis import SynthesizeEndEvent, SynthesizeStartEvent
from llama_index.core.llms import LLM
from llama_index.core.node_parser import TextSplitter
from llama_index.core.prompts import BasePromptTemplate
from llama_index.core.prompts.mixin import PromptDictType
from llama_index.core.response_synthesizers import BaseSynthesizer
from llama_index.core.schema import MetadataMode, NodeWithScore, QueryType, TextNode
from llama_index.core.storage.docstore import BaseDocumentStore
from llama_index.core.types import RESPONSE_TEXT_TYPE

from fullcite import Citer, InputError
from fullcite.citer import CallOptions
from fullcite.generation.servers.fields import Server
from fullcite.rendering.display import Display
from llamaindex_fullcite.caching import marks_in
from llamaindex_fullcite.evidence import traced
from llamaindex_fullcite.messages import to_messages
from llamaindex_fullcite.model import LlamaIndexModel, to_model
from llamaindex_fullcite.nodes import Passage, read_nodes
from llamaindex_fullcite.templates import QA_TEMPLATE, as_template, bind
from llamaindex_fullcite.writer import ResponseWriter

dispatcher = get_dispatcher(__name__)


class FullCiteSynthesizer(BaseSynthesizer):
    """Answers with a checked quote for every claim. Marker `[n]` is `source_nodes[n - 1]`.

    Args:
        llm: A LlamaIndex LLM, or anything that `Citer` takes. By default `Settings.llm`.
        streaming: Return a `StreamingResponse`, or an `AsyncStreamingResponse` from the async methods.
        text_qa_template: Your own prompt, with `{context_str}` and `{query_str}`.
        server: What an OpenAI-compatible `llm` talks to, so that it can be sent a grammar or a schema.
        markers: False leaves `[n]` and the flags out of the text, which then never waits for a verdict.
        keep_metadata: The node metadata keys that the stored `CitedAnswer` may carry.
        metadata_mode: `LLM` shows the model each node's metadata, less the excluded keys. `NONE` shows none.
        text_splitter: Cuts the nodes into smaller sources first.
        docstore: Where to look up a node's document or neighbour, to check its offsets.
        **citer_options: For `Citer`: `strategy`, `verifier`, `on_unsupported` and so on.
    """

    def __init__(
        self,
        llm: Any = None,
        *,
        streaming: bool = False,
        text_qa_template: BasePromptTemplate | str | None = None,
        callback_manager: CallbackManager | None = None,
        server: Server | None = None,
        markers: bool = True,
        keep_metadata: Collection[str] = (),
        metadata_mode: MetadataMode = MetadataMode.LLM,
        text_splitter: TextSplitter | None = None,
        docstore: BaseDocumentStore | None = None,
        **citer_options: Any,
    ) -> None:
        # The base constructor is not called: it needs a LlamaIndex LLM, to set up packing that is not used.
        if metadata_mode not in (MetadataMode.LLM, MetadataMode.NONE):
            raise InputError(
                f"metadata_mode={metadata_mode} would show the model metadata that is excluded from it. Use "
                "MetadataMode.LLM or NONE, and take keys out of `excluded_llm_metadata_keys` to show them."
            )
        self._llm = Settings.llm if llm is None else llm
        self._callback_manager = Settings.callback_manager
        # LlamaIndex's factory gives the LLM the global callbacks, even if that takes away its own.
        has_own = isinstance(self._llm, LLM) and self._llm.callback_manager.handlers
        if callback_manager or self._callback_manager.handlers or not has_own:
            self.callback_manager = callback_manager or self._callback_manager
        self._streaming = streaming
        self._template = as_template(text_qa_template or QA_TEMPLATE)
        self._new_display = partial(Display, markers, keep_metadata)
        self._docstore = docstore
        self._passages = partial(
            read_nodes, metadata_mode=metadata_mode, text_splitter=text_splitter, docstore=docstore
        )
        if isinstance(self._llm, LLM):
            prompts = (self._llm.system_prompt, citer_options.get("system_prompt"))
            citer_options["system_prompt"] = "\n\n".join(filter(None, prompts)) or None
        self.citer = Citer(to_model(self._llm, server), **citer_options)

    @property
    def callback_manager(self) -> CallbackManager:
        return self._callback_manager

    @callback_manager.setter
    def callback_manager(self, callback_manager: CallbackManager) -> None:
        self._callback_manager = callback_manager
        if isinstance(self._llm, LLM):
            self._llm.callback_manager = callback_manager

    def synthesize(
        self,
        query: QueryType,
        nodes: list[NodeWithScore],
        additional_source_nodes: Sequence[NodeWithScore] | None = None,
        *,
        streaming: bool | None = None,
        **response_kwargs: Any,
    ) -> RESPONSE_TYPE:
        """`response_kwargs` are `chat_history`, `as_of`, and your template's other variables."""
        with self._reported(query) as responses:
            passages, writer = self._read(nodes, additional_source_nodes or ())
            arguments = self._arguments(query, passages, **response_kwargs)
            if self._streaming if streaming is None else streaming:
                responses.append(writer.streaming(self.citer.stream(**arguments)))
            else:
                responses.append(writer.whole(self.citer.answer(**arguments)))
        return responses[0]

    async def asynthesize(
        self,
        query: QueryType,
        nodes: list[NodeWithScore],
        additional_source_nodes: Sequence[NodeWithScore] | None = None,
        *,
        streaming: bool | None = None,
        **response_kwargs: Any,
    ) -> RESPONSE_TYPE:
        with self._reported(query) as responses:
            passages, writer = await asyncio.to_thread(self._read, nodes, additional_source_nodes or ())
            arguments = self._arguments(query, passages, **response_kwargs)
            if self._streaming if streaming is None else streaming:
                responses.append(writer.astreaming(self.citer.astream(**arguments)))
            else:
                responses.append(writer.whole(await self.citer.aanswer(**arguments)))
        return responses[0]

    def get_response(
        self, query_str: str, text_chunks: Sequence[str], **response_kwargs: Any
    ) -> RESPONSE_TEXT_TYPE:
        """The text alone. Use `synthesize` to learn which source each marker names."""
        return _text_of(self.synthesize(query_str, _as_nodes(text_chunks), **response_kwargs))

    async def aget_response(
        self, query_str: str, text_chunks: Sequence[str], **response_kwargs: Any
    ) -> RESPONSE_TEXT_TYPE:
        return _text_of(await self.asynthesize(query_str, _as_nodes(text_chunks), **response_kwargs))

    def _get_prompts(self) -> PromptDictType:
        return {"text_qa_template": self._template}

    def _update_prompts(self, prompts_dict: PromptDictType) -> None:
        if unused := sorted(prompts_dict.keys() - {"text_qa_template"}):
            warnings.warn(
                f"FullCite answers in one call with text_qa_template, and does not use {unused}.",
                stacklevel=3,
            )
        self._template = as_template(prompts_dict.get("text_qa_template", self._template))

    def _read(
        self, nodes: Sequence[NodeWithScore], beside: Sequence[NodeWithScore]
    ) -> tuple[list[Passage], ResponseWriter]:
        if (originals := traced(nodes, beside, self._docstore)) is not None:
            nodes, beside = originals, ()
        passages = self._passages(nodes)
        return passages, ResponseWriter(passages, self._new_display(), beside)

    def _arguments(
        self, query: QueryType, passages: list[Passage], /, as_of: date | str | None = None, **others: Any
    ) -> dict[str, Any]:
        """Those of `Citer.answer`."""
        sources = [passage.source for passage in passages]
        options = self._writing(query, passages, as_of, **others)
        return {"question": str(query), "sources": sources, "as_of": as_of, **options}

    def _writing(
        self, query: QueryType, passages: list[Passage], as_of: date | str | None, /, **variables: Any
    ) -> CallOptions:
        """How the answer gets written. `asked_as` is what the model is shown for a condensed question."""
        history = list(variables.pop("chat_history", None) or ())
        question = variables.pop("asked_as", None) or str(query)
        llm = self._llm if isinstance(self._llm, LLM) else None
        marks, model = marks_in(history), self.citer.model
        return {
            "history": to_messages(history),
            "prompt": bind(self._template, llm, question, variables, marks),
            "model": model.caching(marks) if isinstance(model, LlamaIndexModel) else None,
        }

    @contextmanager
    def _reported(self, query: QueryType) -> Iterator[list[RESPONSE_TYPE]]:
        """Sends the callbacks and events of a synthesis. The body adds its response to the list."""
        responses: list[RESPONSE_TYPE] = []
        dispatcher.event(SynthesizeStartEvent(query=query))
        # Outside an engine, the LLM would start a trace of its own and empty the stack of open events.
        with (
            self._callback_manager.as_trace("synthesize"),
            self._callback_manager.event(
                CBEventType.SYNTHESIZE, {EventPayload.QUERY_STR: str(query)}
            ) as event,
        ):
            yield responses
            event.on_end({EventPayload.RESPONSE: responses[0]})
        dispatcher.event(SynthesizeEndEvent(query=query, response=responses[0]))


def _as_nodes(text_chunks: Sequence[str]) -> list[NodeWithScore]:
    return [NodeWithScore(node=TextNode(text=text)) for text in text_chunks]


def _text_of(response: RESPONSE_TYPE) -> RESPONSE_TEXT_TYPE:
    if isinstance(response, StreamingResponse | AsyncStreamingResponse):
        return response.response_gen
    return str(response)
