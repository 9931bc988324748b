"""Cites the final answer of a `create_agent` agent from its tool results."""

from collections.abc import Awaitable, Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from langchain_core.documents import Document
from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, ToolMessage
from langchain_core.runnables import ensure_config
from langchain_core.runnables.config import var_child_runnable_config

from fullcite import CitedAnswer, Citer
from fullcite.generation.providers import reason_in
from fullcite.generation.servers.fields import Server
from fullcite.rendering.display import Display
from fullcite.rendering.marked import unmark
from fullcite.selection.results import as_json
from fullcite.types.model import Message
from langchain_fullcite.documents import Scored, as_document, to_sources
from langchain_fullcite.model import for_run, to_model, unstreamed
from langchain_fullcite.outputs import REPORT_KEY, Block, around_text, report, text_block

try:
    from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
except ModuleNotFoundError as error:
    raise ImportError(
        "FullCiteMiddleware needs `langchain`. Install langchain-fullcite with its extra `agents`."
    ) from error

_DATA_BLOCKS = (None, "json", "search_result")


class FullCiteMiddleware(AgentMiddleware):
    """Adds markers, flags and citation annotations to an agent's final answer. Nothing is generated twice.

    A tool's sources are the Documents in its artifact or, failing that, its text or search results. Tool
    calls, structured responses and conversations with no sources are left alone.

    Args:
        tool_names: The tools whose results are sources. By default, all.
        refuse: Replace an answer that nothing supports with a refusal.
        markers: False leaves `[n]` and the flags out of the text.
        keep_metadata: The keys of the documents' metadata that may go into the answer. By default, none.
        model: The judge for `verifier="llm"`. By default, the agent's model.
        server: What serves the judge, as for `FullCiteRunnable`.
        **cite_options: Those of `fullcite.Citer` that concern checking, such as `verifier`
            and `on_unsupported`.
    """

    def __init__(
        self,
        *,
        tool_names: Collection[str] | None = None,
        refuse: bool = False,
        markers: bool = True,
        keep_metadata: Collection[str] = (),
        model: Any = None,
        server: Server | None = None,
        **cite_options: Any,
    ) -> None:
        self._tool_names = [tool_names] if isinstance(tool_names, str) else tool_names
        self._refuse, self._server = refuse, server
        self._may_withhold = refuse or cite_options.get("on_unsupported", "mark") != "mark"
        self._new_display = partial(Display, markers, keep_metadata)
        self._judge = None if model is None else to_model(model, server)
        self.citer = Citer(self._judge or _model_of_the_agent, **cite_options)

    def wrap_model_call(
        self, request: ModelRequest, handler: Callable[[ModelRequest], ModelResponse]
    ) -> ModelResponse:
        documents = self._documents(request.messages)
        with self._holding_tokens(documents):
            response = handler(_without_markers(request))
        arguments = self._arguments(request, response, documents)
        return self._cited(response, self.citer.cite(**arguments)) if arguments else response

    async def awrap_model_call(
        self, request: ModelRequest, handler: Callable[[ModelRequest], Awaitable[ModelResponse]]
    ) -> ModelResponse:
        documents = self._documents(request.messages)
        with self._holding_tokens(documents):
            response = await handler(_without_markers(request))
        arguments = self._arguments(request, response, documents)
        return self._cited(response, await self.citer.acite(**arguments)) if arguments else response

    @contextmanager
    def _holding_tokens(self, documents: list[Scored]) -> Iterator[None]:
        """Words that may be dropped or refused must not stream. LangGraph then sends whole messages."""
        if not (documents and self._may_withhold):
            yield
            return
        token = var_child_runnable_config.set(unstreamed(ensure_config()))
        try:
            yield
        finally:
            var_child_runnable_config.reset(token)

    def _arguments(
        self, request: ModelRequest, response: ModelResponse, documents: list[Scored]
    ) -> dict[str, Any] | None:
        """Those of `Citer.cite`, or None if this response is not to be cited."""
        message = response.result[-1] if response.result else None
        if not documents or not isinstance(message, AIMessage) or response.structured_response is not None:
            return None
        if message.tool_calls or message.invalid_tool_calls or not message.text.strip():
            return None
        asked = (str(m.text) for m in reversed(request.messages) if isinstance(m, HumanMessage))
        return {
            "text": str(message.text),
            "sources": to_sources(documents),
            "question": next(asked, None),
            "model": for_run(self._judge or to_model(request.model, self._server), ensure_config(), {}),
            "refuse": self._refuse,
        }

    def _documents(self, messages: Sequence[AnyMessage]) -> list[Scored]:
        """Each tool result once, the latest turn's first: a `[1]` in the answer must not mean an old one."""
        turns: list[list[ToolMessage]] = [[]]
        for message in messages:
            if isinstance(message, HumanMessage):
                turns.append([])
            elif isinstance(message, ToolMessage) and self._is_source(message):
                turns[-1].append(message)
        found: dict[tuple[str, str], Scored] = {}
        for message in (message for turn in reversed(turns) for message in turn):
            for document, score in _documents_in(message):
                found.setdefault(
                    (document.id or repr(document.metadata), document.page_content), (document, score)
                )
        return list(found.values())

    def _is_source(self, message: ToolMessage) -> bool:
        return message.status != "error" and (self._tool_names is None or message.name in self._tool_names)

    def _cited(self, response: ModelResponse, answer: CitedAnswer) -> ModelResponse:
        *earlier, message = response.result
        if reason_in(message.response_metadata) == "length":
            answer = answer.model_copy(update={"truncated": True})
        display = self._new_display()
        before, texts, after = around_text(message)
        cited = text_block(display.whole(answer), display)
        text = {**texts[0], **cited, "annotations": [*_own_annotations(texts), *cited["annotations"]]}
        changes = {
            "content": [*before, text, *after],
            "response_metadata": {**message.response_metadata, **report(answer, display)},
        }
        return replace(response, result=[*earlier, message.model_copy(update=changes)])


def _model_of_the_agent(messages: list[Message]) -> str:
    """Tells `Citer` that there is a model to judge with. Each call brings the real one."""
    raise AssertionError("The call brought no model.")


def _documents_in(message: ToolMessage) -> list[Scored]:
    artifact = message.artifact
    if isinstance(artifact, list | tuple) and not artifact:
        return []  # A search that found nothing, whatever its text says.
    found = [as_document(item) for item in (artifact if isinstance(artifact, list | tuple) else [artifact])]
    documents = [item for item in found if item] or [
        (Document(text, id=message.tool_call_id, metadata={"title": message.name}), None)
        for text in _texts_in(message)
    ]
    return [(document, score) for document, score in documents if document.page_content.strip()]


def _texts_in(message: ToolMessage) -> list[str]:
    """`message.text` leaves out the blocks that hold data."""
    blocks = [block for block in message.content if isinstance(block, dict)]
    records = [block.get("json", block) for block in blocks if block.get("type") in _DATA_BLOCKS]
    return [as_json(str(message.text)), as_json(records) if records else ""]


def _own_annotations(texts: list[Block]) -> list[Block]:
    """The provider's annotations, less the offsets that the markers have shifted."""
    own = (annotation for block in texts for annotation in block.get("annotations", ()))
    return [{key: value for key, value in a.items() if key not in ("start_index", "end_index")} for a in own]


def _without_markers(request: ModelRequest) -> ModelRequest:
    """The model would copy the markers of earlier answers, whose numbers no longer hold."""
    messages = list(request.messages)
    for index, message in enumerate(messages):
        if isinstance(message, AIMessage) and REPORT_KEY in message.response_metadata:
            before, texts, after = around_text(message)
            plain = [{**block, "text": unmark(block["text"]), "annotations": []} for block in texts]
            messages[index] = message.model_copy(update={"content": [*before, *plain, *after]})
    return request.override(messages=messages)
