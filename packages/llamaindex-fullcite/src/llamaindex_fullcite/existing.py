"""Cites a response that something else wrote, with no second generation."""

import asyncio
from collections.abc import Collection, Mapping
from typing import Any

from llama_index.core.agent.workflow import AgentOutput
from llama_index.core.base.response.schema import AsyncStreamingResponse, Response, StreamingResponse
from llama_index.core.chat_engine.types import AgentChatResponse, StreamingAgentChatResponse
from llama_index.core.storage.docstore import BaseDocumentStore

from fullcite import CitedAnswer, Citer, InputError
from fullcite.generation.providers import reason_in
from fullcite.generation.servers.fields import Server
from fullcite.rendering.display import Display
from fullcite.rendering.marked import unmark
from fullcite.rendering.portable import quoted_spans
from fullcite.text.fields import find_values, only_spans
from llamaindex_fullcite.evidence import agents_evidence, traced, unlabelled
from llamaindex_fullcite.messages import text_of
from llamaindex_fullcite.model import to_model
from llamaindex_fullcite.nodes import ANSWER_KEY, Passage, read_nodes, with_text
from llamaindex_fullcite.replies import endings_in
from llamaindex_fullcite.writer import CLAIMS_KEY, ResponseWriter


def cite_response(
    response: object,
    question: str | None = None,
    *,
    llm: Any = None,
    server: Server | None = None,
    markers: bool = True,
    keep_metadata: Collection[str] = (),
    docstore: BaseDocumentStore | None = None,
    **citer_options: Any,
) -> Response:
    """A new `Response` with the same words, their markers and flags, and the cited nodes first.

    Args:
        response: A query's or a chat's response, checked against its `source_nodes`; or an agent's
            output, checked against what its tools returned. A stream is read to its end.
        question: What was asked. It helps to check short answers.
        llm: Only needed for `verifier="llm"`.
    """
    citer = Citer(to_model(llm, server), **citer_options)
    text, passages = _read(_finished(response), docstore)
    answer = citer.cite(text, [passage.source for passage in passages], question)
    return _written(response, answer, passages, Display(markers, keep_metadata))


async def acite_response(
    response: object,
    question: str | None = None,
    *,
    llm: Any = None,
    server: Server | None = None,
    markers: bool = True,
    keep_metadata: Collection[str] = (),
    docstore: BaseDocumentStore | None = None,
    **citer_options: Any,
) -> Response:
    """`cite_response`, for async code and async streams."""
    citer = Citer(to_model(llm, server), **citer_options)
    if isinstance(response, AsyncStreamingResponse):
        response = await response.get_response()
    elif isinstance(response, StreamingAgentChatResponse) and response.achat_stream:
        async for _ in response.async_response_gen():
            pass
    else:
        response = await asyncio.to_thread(_finished, response)
    text, passages = await asyncio.to_thread(_read, response, docstore)
    answer = await citer.acite(text, [passage.source for passage in passages], question)
    return _written(response, answer, passages, Display(markers, keep_metadata))


def _finished(response: object) -> object:
    is_chat = isinstance(response, StreamingAgentChatResponse)
    if isinstance(response, AsyncStreamingResponse) or (is_chat and getattr(response, "achat_stream", None)):
        raise InputError("This is an async stream. Use `await acite_response(response)`.")
    if isinstance(response, StreamingAgentChatResponse):
        for _ in response.response_gen:
            pass
    return response.get_response() if isinstance(response, StreamingResponse) else response


def _read(response: object, docstore: BaseDocumentStore | None) -> tuple[str, list[Passage]]:
    text: str | None
    if isinstance(response, AgentOutput):
        # Each tool result has a numbering of its own, so the agent's markers name nothing for certain.
        text, nodes = unmark(text_of(response.response)), agents_evidence(response, docstore)
    elif isinstance(response, Response | AgentChatResponse | StreamingAgentChatResponse):
        if (originals := traced(response.source_nodes, docstore=docstore)) is None:
            text, nodes = response.response, unlabelled(response.source_nodes)
        else:
            text, nodes = unmark(response.response or ""), originals
    else:
        raise InputError(
            f"A {type(response).__name__} cannot be cited. Give a query's or a chat's response, or an "
            "agent's output. For plain text, build Response(text, source_nodes)."
        )
    if not text or not text.strip():
        raise InputError(
            "The response has no text. If you read its stream yourself, cite Response(text, source_nodes)."
        )
    return text, read_nodes(nodes, docstore=docstore)


def _as_shown(passage: Passage, spans: Mapping[str, list[tuple[int, int]]]) -> Passage:
    """Apps show `source_nodes`, and a tool's JSON may have fields that are not for the reader."""
    node, source = passage
    if not find_values(source.text):
        return passage
    return Passage(with_text(node, only_spans(source.text, spans.get(source.id, ()))), source)


def _written(response: object, answer: CitedAnswer, passages: list[Passage], display: Display) -> Response:
    if isinstance(response, AgentOutput):
        if reason_in(*endings_in(response.raw)) not in (None, "stop"):
            answer = answer.model_copy(update={"truncated": True})
        spans = quoted_spans(answer)
        passages = [_as_shown(passage, spans) for passage in passages]
    cited = ResponseWriter(passages, display).whole(answer)
    own = getattr(response, "metadata", None) or {}
    kept = {key: value for key, value in own.items() if key not in (ANSWER_KEY, CLAIMS_KEY)}
    cited.metadata = {**(cited.metadata or {}), **kept}
    return cited
