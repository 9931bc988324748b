"""Puts a `CitedAnswer` into LangChain's messages and strings, and reads it back."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from langchain_core.messages import BaseMessage

from fullcite import CitedAnswer, InputError, Source
from fullcite.rendering.marked import Mark
from fullcite.rendering.portable import portable, portable_source

REPORT_KEY = "fullcite"
"""Where `response_metadata` holds the answer, as JSON values."""

Block = dict[str, Any]


class CitedText(str):
    """A string that remembers its `CitedAnswer`, also through the `+` that adds up a stream."""

    cited_answer: CitedAnswer

    @classmethod
    def of(cls, text: str, answer: CitedAnswer) -> "CitedText":
        cited = cls(text)
        cited.cited_answer = answer
        return cited

    def __radd__(self, before: object) -> "CitedText":
        if not isinstance(before, str):
            return NotImplemented
        return CitedText.of(before + str(self), self.cited_answer)


def get_cited_answer(output: Any) -> CitedAnswer:
    """The `CitedAnswer` in the output of anything in this package, or in the sum of its stream.

    Raises:
        InputError: The output holds none, as when an agent answered without sources.
    """
    if isinstance(output, CitedAnswer):
        return output
    if isinstance(output, CitedText):
        return output.cited_answer
    if isinstance(output, BaseMessage) and REPORT_KEY in output.response_metadata:
        return CitedAnswer.model_validate(output.response_metadata[REPORT_KEY])
    if isinstance(output, Mapping):
        if output.get("cited_answer") is not None:
            return CitedAnswer.model_validate(output["cited_answer"])
        if "answer" in output:
            return get_cited_answer(output["answer"])
        if output.get("messages"):
            return get_cited_answer(output["messages"][-1])
        if REPORT_KEY in output.get("response_metadata", ()):
            return CitedAnswer.model_validate(output["response_metadata"][REPORT_KEY])
    raise InputError(
        f"This {type(output).__name__} holds no cited answer. Pass FullCite's output as it came, or the sum "
        "of all its chunks: a parser or an edit keeps only the text. An agent's answer has one only when "
        "a tool gave sources."
    )


def names(given: Iterable[str]) -> tuple[str, ...]:
    """One name alone is not a list of its letters."""
    return (given,) if isinstance(given, str) else tuple(given)


def report(answer: CitedAnswer, keep_metadata: Sequence[str]) -> dict[str, Any]:
    """The part of `response_metadata` that is FullCite's."""
    data = portable(answer, keep_metadata).model_dump(mode="json", exclude={"citations"})
    # Without "v1", `.content_blocks` reads the content as the provider's own, and loses the annotations.
    return {"output_version": "v1", REPORT_KEY: data}


def annotations(
    marks: Iterable[Mark], sources: Sequence[Source], keep_metadata: Sequence[str]
) -> list[Block]:
    """LangChain's standard citations. They have no `index`, or equal ones would fuse in a stream."""
    return [_annotation(mark, portable_source(sources[mark.number - 1], keep_metadata)) for mark in marks]


def _annotation(mark: Mark, source: Source) -> Block:
    citation, offset = mark.citation, source.parent_start
    extras = {
        "number": mark.number,
        "doc_id": source.id,
        "original_id": source.original_id,
        "source_start": citation.start,
        "source_end": citation.end,
        "document_start": None if offset is None else offset + citation.start,
        "document_end": None if offset is None else offset + citation.end,
        "page": source.page,
        "section": source.section,
        "status": mark.claim.status.value,
        "score": mark.claim.score,
        "metadata": source.metadata or None,
    }
    annotation = {
        "type": "citation",
        "title": source.title,
        "url": source.url,
        "start_index": mark.start,
        "end_index": mark.end,
        "cited_text": citation.snippet,
        "extras": _known(extras),
    }
    return _known(annotation)


def _known(fields: Block) -> Block:
    return {key: value for key, value in fields.items() if value is not None}


def around_text(message: BaseMessage) -> tuple[list[Block], list[Block], list[Block]]:
    """A message's blocks before its text (reasoning, as a rule), its text blocks, and the rest."""
    before: list[Block] = []
    texts: list[Block] = []
    after: list[Block] = []
    for block in message.content_blocks:
        if block["type"] != "text":
            (after if texts else before).append(dict(block))
        elif block["text"]:
            texts.append(dict(block))
    return before, texts, after
