"""Makes a `Row` of an answer with markers, or of FullCite's own result."""

from collections.abc import Iterable, Mapping

from fullcite.evaluation.rows import Gold, Reference, Row, Statement
from fullcite.parsing.names import SourceNames
from fullcite.parsing.parser import AnswerParser, Draft, Restart
from fullcite.selection.sources import SourceLike, prepare_sources
from fullcite.types.answer import CitedAnswer, Status
from fullcite.types.source import Source


def row_from_text(
    text: str,
    sources: Iterable[SourceLike],
    question: str | None = None,
    *,
    id: str | None = None,
    gold: Gold | None = None,
) -> Row:
    """`[n]` means source n, from 1. Every other form of marker that `cite` reads is read too."""
    prepared = prepare_sources(sources)
    parser = AnswerParser(SourceNames(prepared))
    prose: list[str] = []
    drafts: list[Draft] = []
    for part in parser.feed(text) + parser.close():
        if isinstance(part, Restart):
            prose, drafts = [], []
        elif isinstance(part, Draft):
            drafts.append(part)
        else:
            prose.append(part)
    by_id = {source.id: source for source in prepared}
    statements = [
        Statement(
            draft.segment.text,
            _distinct(_reference(m.label, m.doc_id, m.quote, 0, by_id) for m in draft.markers),
            draft.segment.factual,
            draft.segment.lead_in,
            draft.segment.start,
        )
        for draft in drafts
    ]
    opening = next((d.segment.kind for d in drafts if d.segment.kind in ("statement", "decline")), None)
    refused = not drafts or (opening == "decline" and not any(draft.markers for draft in drafts))
    return Row("".join(prose), statements, prepared, question, id, refused, gold=gold or Gold())


def row_from_answer(answer: CitedAnswer, *, id: str | None = None, gold: Gold | None = None) -> Row:
    """The citations that the answer shows. Its verdicts are not taken on trust, nor are its offsets."""
    by_id = {source.id: source for source in answer.sources}
    lead_ins = _lead_ins(answer.text)
    statements = [
        Statement(
            claim.text,
            _distinct(_reference(c.doc_id, c.doc_id, c.snippet, c.start, by_id) for c in claim.citations),
            claim.status != Status.NOT_NEEDED,
            lead_ins.get(claim.start, ""),
            claim.start,
        )
        for claim in answer.claims
    ]
    refused = answer.refusal is not None
    return Row(
        answer.text, statements, answer.sources, answer.question, id, refused, answer.verifier, gold or Gold()
    )


def _reference(
    label: str, doc_id: str | None, quote: str | None, start: int, by_id: Mapping[str, Source]
) -> Reference:
    if doc_id is None or doc_id not in by_id:
        return Reference(label, None, quote or None)
    return Reference.to(by_id[doc_id], quote, start)._replace(label=label)


def _distinct(references: Iterable[Reference]) -> tuple[Reference, ...]:
    """One source may be named by its number and by its id."""
    first: dict[object, Reference] = {}
    for reference in references:
        first.setdefault(reference[1:] if reference.doc_id else reference, reference)
    return tuple(first.values())


def _lead_ins(text: str) -> dict[int, str]:
    """A claim does not keep its lead-in, so lists and tables are read again."""
    if "\n" not in text:
        return {}
    return {statement.start: statement.lead_in for statement in row_from_text(text, []).statements}
