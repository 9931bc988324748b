"""Learns which nodes and tool results hold a model's words, and what those were written from.

LlamaIndex's composed engines hand an answer on as a plain node or string, with no link to its sources. Only
its instrumentation spans show the link. A note is kept by identity, and dies with its object.
"""

import weakref
from collections.abc import Iterable, Sequence
from inspect import BoundArguments
from typing import Any, NamedTuple

from llama_index.core.agent.workflow import AgentOutput, ToolCallResult
from llama_index.core.base.base_query_engine import BaseQueryEngine
from llama_index.core.base.base_retriever import BaseRetriever
from llama_index.core.base.response.schema import (
    AsyncStreamingResponse,
    PydanticResponse,
    Response,
    StreamingResponse,
)
from llama_index.core.chat_engine.types import AgentChatResponse, StreamingAgentChatResponse
from llama_index.core.data_structs.data_structs import IndexGraph
from llama_index.core.instrumentation import get_dispatcher  # type: ignore[attr-defined]
from llama_index.core.instrumentation.span import BaseSpan
from llama_index.core.instrumentation.span_handlers import BaseSpanHandler
from llama_index.core.response_synthesizers import BaseSynthesizer
from llama_index.core.schema import BaseNode, NodeWithScore
from llama_index.core.tools import BaseTool, ToolOutput
from llama_index.core.workflow import StopEvent

_STREAMS = StreamingResponse | AsyncStreamingResponse
_RESPONSES = Response | PydanticResponse | _STREAMS | AgentChatResponse | StreamingAgentChatResponse
_Holder = BaseNode | ToolOutput | AgentOutput
_NO_COINCIDENCE = 40  # Characters.


class Answer(NamedTuple):
    """What a model wrote, and its nodes, or the agent's output that lists its tools' results."""

    text: str
    basis: list[NodeWithScore] | AgentOutput

    def is_in(self, text: str) -> bool:
        """A short answer, such as "Yes", counts only alone or after a label."""
        if len(self.text) >= _NO_COINCIDENCE:
            return self.text in text
        before, found, after = text.rpartition(self.text)
        return bool(found) and not after.strip() and before.rstrip(" \n")[-1:] in ("", ":")


_NOTES: dict[int, Sequence[Answer]] = {}


def answers_behind(holder: _Holder) -> Sequence[Answer]:
    """The answers that a node holds, or those that were given while a tool ran."""
    return _NOTES.get(id(holder), ())


def _note(holder: _Holder, answers: Sequence[Answer]) -> None:
    if answers and id(holder) not in _NOTES:
        _NOTES[id(holder)] = answers
        weakref.finalize(holder, _NOTES.pop, id(holder), None)


def _answers(responses: Iterable[Any]) -> list[Answer]:
    answers = []
    for response in responses:
        # A stream has its text once its reader is done. `str` would read it.
        if isinstance(response, Response | StreamingAgentChatResponse):
            text = response.response or ""
        else:
            text = (response.response_txt or "") if isinstance(response, _STREAMS) else str(response)
        if text := text.strip():
            basis = response if isinstance(response, AgentOutput) else list(response.source_nodes)
            answers.append(Answer(text, basis))
    return answers


def _note_nodes(nodes: Iterable[object], responses: Sequence[Any]) -> None:
    if not (answers := _answers(responses)):
        return
    # An answer may repeat its source word for word.
    sources = {item.node_id for response in responses for item in getattr(response, "source_nodes", ())}
    for item in nodes:
        if isinstance(item, NodeWithScore) and not item.node.ref_doc_id and item.node_id not in sources:
            text = item.get_content()
            _note(item.node, [answer for answer in answers if answer.is_in(text)])


def _note_tree(nodes: Iterable[NodeWithScore], retriever: Any) -> None:
    """Every node of a `TreeIndex` but a leaf is a summary."""

    def note(item: NodeWithScore) -> NodeWithScore:
        if ids := retriever._index_struct.node_id_to_children_ids.get(item.node_id):
            children = [NodeWithScore(node=n, score=item.score) for n in retriever._docstore.get_nodes(ids)]
            _note(item.node, [Answer(item.get_content(), list(map(note, children)))])
        return item

    for item in nodes:
        note(item)


class _Call(BaseSpan):
    given: Any
    """By identity, the responses so far within the nearest engine, retriever or tool."""


class _Listener(BaseSpanHandler[_Call]):
    def new_span(
        self,
        id_: str,
        bound_args: BoundArguments,
        instance: Any = None,
        parent_span_id: str | None = None,
        tags: Any = None,
        **kwargs: Any,
    ) -> _Call | None:
        if isinstance(instance, BaseQueryEngine | BaseRetriever | BaseTool):
            return _Call(id_=id_, parent_id=parent_span_id, given={})
        if not (parent := self.open_spans.get(parent_span_id or "")):
            return None
        if isinstance(instance, BaseSynthesizer):
            _note_nodes(bound_args.arguments.get("nodes") or (), list(parent.given.values()))
        return _Call(id_=id_, parent_id=parent_span_id, given=parent.given)

    def prepare_to_exit_span(
        self, id_: str, bound_args: BoundArguments, instance: Any = None, result: Any = None, **kwargs: Any
    ) -> None:
        call = self.open_spans.pop(id_, None)
        result = result.result if isinstance(result, StopEvent) else result
        if isinstance(result, AgentOutput):
            event = bound_args.arguments.get("ev")
            if isinstance(event, ToolCallResult) and event.tool_output.raw_output is result.raw:
                _note(result, answers_behind(event.tool_output))
        if call is None:
            return
        if isinstance(instance, BaseRetriever) and isinstance(result, list):
            _note_nodes(result, list(call.given.values()))
            if isinstance(getattr(instance, "_index_struct", None), IndexGraph):
                _note_tree(result, instance)
            # The rest are the retriever's own, whatever a later answer says.
            retrieved = Response("", [item for item in result if not answers_behind(item.node)])
            call.given[id(retrieved)] = retrieved
        elif isinstance(result, ToolOutput):
            _note(result, _answers(list(call.given.values())))
        elif isinstance(result, _RESPONSES | AgentOutput):
            call.given[id(result)] = result
        if (parent := self.open_spans.get(call.parent_id or "")) and parent.given is not call.given:
            parent.given.update(call.given)

    def prepare_to_drop_span(
        self, id_: str, bound_args: BoundArguments, instance: Any = None, err: Any = None, **kwargs: Any
    ) -> None:
        self.open_spans.pop(id_, None)


get_dispatcher().add_span_handler(_Listener(open_spans={}))
