"""Reads the citations back from whatever LlamaIndex returned."""

from collections.abc import Iterator
from typing import Any

from llama_index.core.agent.workflow import AgentOutput, ToolCallResult
from llama_index.core.base.llms.types import CitationBlock, TextBlock
from llama_index.core.base.response.schema import AsyncStreamingResponse, Response, StreamingResponse
from llama_index.core.chat_engine.types import AgentChatResponse, StreamingAgentChatResponse
from llama_index.core.tools import ToolOutput

from fullcite.rendering.display import Display, Reference
from fullcite.rendering.marked import mark
from fullcite.types.answer import CitedAnswer
from fullcite.types.errors import InputError
from llamaindex_fullcite.nodes import ANSWER_KEY
from llamaindex_fullcite.writer import CLAIMS_KEY

_TOOL_RESULTS = (Response, StreamingResponse, AsyncStreamingResponse, list, str)
_Found = tuple[CitedAnswer, str | None]
"""An answer, and the text that showed it."""


def get_cited_answer(response: object) -> CitedAnswer:
    """The `CitedAnswer` in a query's or a chat's response, or in a tool's output. Read a stream first.

    For an agent's output it is the answer that its tool gave. `cite_response` cites the agent's own words.
    """
    return _only_answer(response)[0]


def to_citation_blocks(response: object) -> list[CitationBlock]:
    """One block for each citation of each claim, from anything that `get_cited_answer` takes."""
    answer, text = _only_answer(response)
    display = Display(markers=text is None or not _ends_with(text, answer.text))
    return [_block(reference) for part in display.whole(answer) for reference in part.references]


def _block(reference: Reference) -> CitationBlock:
    number, source, citation, _, start, end = reference
    location = {"number": number, "claim_start": start, "claim_end": end}
    location |= {"start": citation.start, "end": citation.end, **reference.in_document}
    if isinstance(source.page, int):
        location["page"] = source.page
    return CitationBlock(
        cited_content=TextBlock(text=citation.snippet),
        source=source.url or source.id,
        title=source.title or source.id,
        additional_location_info=location,
    )


def _only_answer(response: object) -> _Found:
    answers = list(_answers_in(response))
    if len(answers) > 1:
        raise InputError(
            f"The agent's tools gave {len(answers)} cited answers. Call get_cited_answer on each of its "
            "`tool_calls`, or cite the agent's own words with `cite_response`."
        )
    if not answers:
        raise InputError(
            f"This {type(response).__name__} holds no cited answer. Get it from FullCiteSynthesizer, "
            "FullCiteQueryEngine or FullCiteChatEngine, or cite it now with `cite_response`."
        )
    return answers[0]


def tool_outputs(output: AgentOutput) -> list[object]:
    """What the tools of an agent's run returned. A failure is no result, nor is the reason for a handoff."""
    # An agent lists its results among `tool_calls`, but after a `return_direct` tool only `raw` has one.
    results = [call.tool_output for call in output.tool_calls if isinstance(call, ToolCallResult)]
    # Otherwise `raw` is the model's own reply, which is no evidence.
    if not results and output.tool_calls and isinstance(output.raw, _TOOL_RESULTS):
        return [output.raw]
    return [result for result in results if not result.is_error and result.tool_name != "handoff"]


def _answers_in(holder: object) -> Iterator[_Found]:
    if isinstance(holder, CitedAnswer):
        yield holder, None
    elif isinstance(holder, ToolCallResult):
        yield from _answers_in(holder.tool_output)
    elif isinstance(holder, ToolOutput):
        yield from _answers_in(holder.raw_output)
    elif isinstance(holder, AgentOutput):
        for output in tool_outputs(holder):
            yield from _answers_in(output)
    elif isinstance(holder, AgentChatResponse | StreamingAgentChatResponse):
        in_tools = [answer for output in holder.sources for answer in _answers_in(output)]
        yield from in_tools or _stored_in(holder, holder.response)
    elif isinstance(holder, StreamingResponse | AsyncStreamingResponse):
        yield from _stored_in(holder, holder.response_txt)
    elif isinstance(holder, Response):
        yield from _stored_in(holder, holder.response)


def _stored_in(response: Any, text: str | None) -> Iterator[_Found]:
    metadata = getattr(response, "metadata", None) or {}
    if ANSWER_KEY in metadata:
        yield CitedAnswer.model_validate(metadata[ANSWER_KEY]), text
    elif CLAIMS_KEY in metadata:
        raise InputError(
            "The stream has not run to its end, so there is no whole answer. Read it first. "
            f"The claims checked so far are in metadata[{CLAIMS_KEY!r}]."
        )
    elif response.source_nodes and (stored := response.source_nodes[0].metadata.get(ANSWER_KEY)):
        answer = CitedAnswer.model_validate(stored)
        # Routers and sub-question engines pass on the nodes of answers that they have rewritten.
        if text and (_ends_with(text, mark(answer).text) or _ends_with(text, answer.text)):
            yield answer, text


def _ends_with(text: str, ending: str) -> bool:
    return text.strip().endswith(ending.strip())
