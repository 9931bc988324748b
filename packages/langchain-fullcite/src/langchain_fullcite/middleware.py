"""Cites the final answer of a `create_agent` agent from its tool results."""

from collections.abc import Awaitable, Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage
from langchain_core.runnables import ensure_config
from langchain_core.runnables.config import var_child_runnable_config

from fullcite import CitedAnswer, Citer
from fullcite.generation.servers.fields import Server
from fullcite.rendering.display import Display
from fullcite.rendering.marked import unmark
from fullcite.types.model import Message
from langchain_fullcite.backends import Backend
from langchain_fullcite.documents import to_sources
from langchain_fullcite.evidence import Evidence, evidence_in, trace
from langchain_fullcite.history import safe_blocks, safe_fields
from langchain_fullcite.model import for_run, to_model, unstreamed
from langchain_fullcite.outputs import REPORT_KEY, Block, around_text, report, text_block
from langchain_fullcite.replies import Reader
from langchain_fullcite.tracing import announce, collecting

try:
    from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse, ToolCallRequest
except ModuleNotFoundError as error:
    raise ImportError(
        "FullCiteMiddleware needs `langchain`. Install langchain-fullcite with its extra `agents`."
    ) from error


class FullCiteMiddleware(AgentMiddleware):
    """Adds markers, flags and citation annotations to an agent's final answer. Nothing is generated twice.

    A tool's sources are the Documents in its artifact or, failing that, its text or search results. If
    FullCite wrote an answer inside the tool, they are the sources under that answer. A structured response
    stays as it is, and `get_cited_fields` gives its verdicts. Conversations with no sources are left alone.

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
        self._keep_metadata = keep_metadata
        self._new_display = partial(Display, markers, keep_metadata)
        self._judge = None if model is None else to_model(model, server)
        self.citer = Citer(self._judge or _model_of_the_agent, **cite_options)

    def wrap_model_call(
        self, request: ModelRequest, handler: Callable[[ModelRequest], ModelResponse]
    ) -> ModelResponse:
        evidence = evidence_in(request.messages, self._tool_names)
        with self._holding_tokens(evidence):
            response = handler(_without_markers(request))
        if not _is_to_be_cited(response, evidence):
            return response
        was_cut, arguments = _was_cut(request, response), self._arguments(request, evidence)
        if response.structured_response is not None:
            answer = self.citer.cite_fields(response.structured_response, **arguments)
        else:
            answer = self.citer.cite(str(response.result[-1].text), refuse=self._refuse, **arguments)
        return self._cited(response, answer, was_cut)

    async def awrap_model_call(
        self, request: ModelRequest, handler: Callable[[ModelRequest], Awaitable[ModelResponse]]
    ) -> ModelResponse:
        evidence = evidence_in(request.messages, self._tool_names)
        with self._holding_tokens(evidence):
            response = await handler(_without_markers(request))
        if not _is_to_be_cited(response, evidence):
            return response
        was_cut, arguments = _was_cut(request, response), self._arguments(request, evidence)
        if response.structured_response is not None:
            answer = await self.citer.acite_fields(response.structured_response, **arguments)
        else:
            answer = await self.citer.acite(str(response.result[-1].text), refuse=self._refuse, **arguments)
        return self._cited(response, answer, was_cut)

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Any]) -> Any:
        with collecting() as answers:
            return self._traced(request, handler(request), answers)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Any]]
    ) -> Any:
        with collecting() as answers:
            return self._traced(request, await handler(request), answers)

    def _traced(self, request: ToolCallRequest, result: Any, answers: list[CitedAnswer]) -> Any:
        """The result is a message, or a `Command` that adds one."""
        update = getattr(result, "update", None)
        for message in update.get("messages", ()) if isinstance(update, dict) else [result]:
            if (
                answers
                and isinstance(message, ToolMessage)
                and message.tool_call_id == request.tool_call["id"]
            ):
                trace(message, answers, self._keep_metadata)
        return result

    @contextmanager
    def _holding_tokens(self, evidence: list[Evidence]) -> Iterator[None]:
        """Words that may be dropped or refused must not stream. LangGraph then sends whole messages."""
        if not (evidence and self._may_withhold):
            yield
            return
        token = var_child_runnable_config.set(unstreamed(ensure_config()))
        try:
            yield
        finally:
            var_child_runnable_config.reset(token)

    def _arguments(self, request: ModelRequest, evidence: list[Evidence]) -> dict[str, Any]:
        asked = (str(m.text) for m in reversed(request.messages) if isinstance(m, HumanMessage))
        return {
            "sources": to_sources(evidence),
            "question": next(asked, None),
            "model": for_run(self._judge or to_model(request.model, self._server), ensure_config(), {}),
        }

    def _cited(self, response: ModelResponse, answer: CitedAnswer, was_cut: bool) -> ModelResponse:
        *earlier, message = response.result
        answer = announce(answer.model_copy(update={"truncated": True}) if was_cut else answer)
        display = self._new_display()
        if response.structured_response is not None:
            changes = {"response_metadata": {**message.response_metadata, REPORT_KEY: display.stored(answer)}}
            return replace(response, result=[*earlier, message.model_copy(update=changes)])
        assert isinstance(message, AIMessage)
        before, texts, after = around_text(message)
        cited = text_block(display.whole(answer), display)
        # They may be about words that are gone.
        own = [] if answer.refusal or answer.dropped else _own_annotations(texts)
        text = {**next(iter(texts), {}), **cited, "annotations": [*own, *cited["annotations"]]}
        content = safe_blocks([*before, text, *after], message)
        message = message.model_copy(
            update={"content": content, **safe_fields(message, report(answer, display))}
        )
        return replace(response, result=[*earlier, message])


def _is_to_be_cited(response: ModelResponse, evidence: list[Evidence]) -> bool:
    """It is the final answer, and there are sources."""
    for message in response.result:
        if isinstance(message, ToolMessage):  # The echo of a structured response: the model's own words.
            trace(message, ())
    last = response.result[-1] if response.result else None
    is_prose = isinstance(last, AIMessage) and not (last.tool_calls or last.invalid_tool_calls)
    if not is_prose and response.structured_response is None:
        return False
    if not evidence:
        announce(CitedAnswer(text=""))  # Nor is it evidence for an agent that calls this one.
    return bool(evidence)


def _was_cut(request: ModelRequest, response: ModelResponse) -> bool:
    message = next(m for m in reversed(response.result) if isinstance(m, AIMessage))
    return Reader(Backend(request.model, None, ensure_config()).says_why).was_cut(message)


def _model_of_the_agent(messages: list[Message]) -> str:
    """Tells `Citer` that there is a model to judge with. Each call brings the real one."""
    raise AssertionError("The call brought no model.")


def _own_annotations(texts: list[Block]) -> list[Block]:
    """The provider's annotations, less the offsets that the markers have shifted."""
    own = (annotation for block in texts for annotation in block.get("annotations", ()))
    return [{key: value for key, value in a.items() if key not in ("start_index", "end_index")} for a in own]


def _has_markers(message: BaseMessage) -> bool:
    """In a structured response, `[1]` is a list."""
    stored = message.response_metadata.get(REPORT_KEY)
    return stored is not None and bool(stored["claims"]) and not stored["claims"][0].get("path")


def _without_markers(request: ModelRequest) -> ModelRequest:
    """The model would copy the markers of earlier answers, whose numbers no longer hold."""
    messages = list(request.messages)
    for index, message in enumerate(messages):
        if _has_markers(message):
            before, texts, after = around_text(message)
            plain = [{**block, "text": unmark(block["text"]), "annotations": []} for block in texts]
            messages[index] = message.model_copy(update={"content": [*before, *plain, *after]})
    return request.override(messages=messages)
