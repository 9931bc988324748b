"""Puts a `CitedAnswer` into LangChain's messages and strings, and reads it back."""

from collections.abc import Iterable, Mapping
from typing import Any

from langchain_core.messages import BaseMessage

from fullcite import CitedAnswer, Claim, InputError
from fullcite.rendering.display import Display, Part, Reference
from fullcite.types.answer import Fault

REPORT_KEY = "fullcite"
"""Where `response_metadata` holds the answer, as JSON values."""

Block = dict[str, Any]


class CitedText(str):
    """A string that remembers its `CitedAnswer`, also through the `+` that adds up a stream."""

    cited_answer: CitedAnswer

    @classmethod
    def of(cls, text: str, answer: CitedAnswer) -> CitedText:
        cited = cls(text)
        cited.cited_answer = answer
        return cited

    def __radd__(self, before: object) -> CitedText:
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


def report(answer: CitedAnswer, display: Display) -> dict[str, Any]:
    """The part of `response_metadata` that is FullCite's."""
    # Without "v1", `.content_blocks` reads the content as the provider's own, and loses the annotations.
    return {"output_version": "v1", REPORT_KEY: display.stored(answer)}


def text_block(parts: Iterable[Part], display: Display) -> Block:
    """Annotations have no `index`, or equal ones would fuse in a stream."""
    texts: list[str] = []
    annotations: list[Block] = []
    for text, references, claim, _ in parts:
        texts.append(text)
        annotations += map(_citation, references)
        if claim and (claim.status.flagged or claim.doubt) and not (references or display.markers):
            # Nothing else would tell of it before the stream ends.
            value = {**_verdict(claim, claim.faults), "start_index": claim.start, "end_index": claim.end}
            annotations.append({"type": "non_standard_annotation", "value": value})
    return {"type": "text", "text": "".join(texts), "annotations": annotations}


def _citation(reference: Reference) -> Block:
    number, source, citation, claim, start, end = reference
    extras = {
        "number": number,
        "doc_id": source.id,
        "original_id": source.original_id,
        "source_start": citation.start,
        "source_end": citation.end,
        **reference.in_document,
        "path": citation.path,
        "cell": citation.cell and citation.cell.model_dump(),
        "formulas": claim.formulas or None,
        "page": source.page,
        "section": source.section,
        "effective_date": source.effective_date and source.effective_date.isoformat(),
        **_verdict(claim, reference.faults),
        "score": claim.score,
        "disputed": claim.disputed or None,
        "metadata": source.metadata or None,
    }
    annotation = {
        "type": "citation",
        "title": source.title,
        "url": source.url,
        "start_index": start,
        "end_index": end,
        "cited_text": citation.snippet,
        "extras": _known(extras),
    }
    return _known(annotation)


def _verdict(claim: Claim, faults: Iterable[Fault]) -> Block:
    spans = [{"start_index": f.start, "end_index": f.end, "reason": f.reason} for f in faults]
    return _known({"status": claim.status.value, "doubt": claim.doubt, "faults": spans or None})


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
