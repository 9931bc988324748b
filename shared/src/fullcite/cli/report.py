"""Lays out a cited answer for the terminal, as it streams or sentence by sentence, and marks its PDFs."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from fullcite.cli.exits import PIPE_CLOSED
from fullcite.cli.terminal import Styled, note, show
from fullcite.rendering.captions import (
    conflict_caption,
    doubt_sign,
    faults_of,
    formulas_of,
    labels_of,
    name_of,
    one_line,
    place_of,
)
from fullcite.rendering.marked import Mark, MarkedStream
from fullcite.types.answer import Citation, CitedAnswer, Claim, Status
from fullcite.types.errors import InputError
from fullcite.types.events import DoneEvent, Event
from fullcite.types.source import Source

_COLOURS = {
    Status.SUPPORTED: "green",
    Status.PARTIAL: "yellow",
    Status.UNSUPPORTED: "red",
    Status.CONTRADICTED: "red",
    Status.UNVERIFIED: "yellow",
    Status.NOT_NEEDED: "dim",
}
_INDENT = " " * 4


def with_pdfs(answer: CitedAnswer, read: Iterable[Source], page: bool) -> tuple[CitedAnswer, str]:
    """The answer with the rectangles of its quotes from PDFs, and if asked its page, which shows them.

    Only the files that this command has `read` are opened: stored JSON may name any path.
    """
    if paths := {file.id for file in read if file.id.lower().endswith(".pdf")}:
        from fullcite.rendering.pdf.answers import located, opened

        try:
            with opened(answer, lambda s: s.parent_id if s.parent_id in paths else None) as pdfs:
                marked = located(answer, pdfs)
                note(*marked.warnings[len(answer.warnings) :])
                return marked, marked.to_html(pdf=lambda source: pdfs.get(source.id)) if page else ""
        except InputError as error:
            note(f"The quotes were not marked on the PDF's pages. {error}")
    return answer, answer.to_html() if page else ""


def show_stream(events: Iterable[Event], *, to_the_end: bool) -> CitedAnswer:
    """Print the answer as it is written, then its quotes. `to_the_end`: even if nobody reads them."""
    stream, answer = MarkedStream(), None
    try:
        for event in events:
            if not show(stream.feed(event), end="") and not to_the_end:
                raise SystemExit(PIPE_CLOSED)
            if isinstance(event, DoneEvent):
                answer = event.answer
    finally:
        rest = stream.close()
        if stream.result.text:
            show(rest)
    assert answer is not None
    if not answer.refusal:
        _show_quotes(answer, stream.marks)
    return answer


def _show_quotes(answer: CitedAnswer, marks: Sequence[Mark]) -> None:
    def entry(label: str, citation: Citation, verdict: str, style: str) -> None:
        place = _place(answer.source(citation.doc_id), citation)
        show(
            (f"\n{label} {place} ", "bold"),
            (f"({verdict})", style),
            f"\n{_INDENT}{_labelled(citation)}",
        )

    quotes = {
        (m.number, m.citation.start, m.citation.end, labels_of(m.citation), m.claim.status): m for m in marks
    }
    for (number, *_, status), mark in sorted(quotes.items()):
        entry(f"[{number}{doubt_sign(mark.claim)}]", mark.citation, status, _COLOURS[status])
    sources = {source.id: source for source in answer.sources}
    for claim in answer.claims:
        if claim.faults:
            show(("\n[!] ", "bold"), *_findings(claim, [], sources))
            continue
        if formulas := formulas_of(claim):
            show(f"\n{_INDENT}".join([f"\n{_quoted(claim.text)}", *formulas]))
        for citation in claim.conflicts:
            entry("[!]", citation, f"{conflict_caption(claim).lower()} {_quoted(claim.text)}", "red")


def show_audit(answer: CitedAnswer) -> None:
    """Each sentence with its status and the words for and against it, then the totals."""
    sources = {source.id: source for source in answer.sources}
    for claim in answer.claims:
        show(*_findings(claim, claim.citations, sources), end="\n\n")
    counts = Counter[Status](claim.status for claim in answer.claims if claim.status != Status.NOT_NEEDED)
    totals = ", ".join(f"{counts[status]} {status}" for status in Status if counts[status])
    claims = f"{counts.total()} claim{'s' * (counts.total() != 1)}"
    show((f"{claims}: {totals}." if counts else "The answer makes no claim that needs a source.", "bold"))


def _findings(claim: Claim, support: Sequence[Citation], sources: Mapping[str, Source]) -> Iterator[Styled]:
    colour, doubt = _COLOURS[claim.status], f" ({claim.doubt})" if claim.doubt else ""
    yield f"{claim.status.replace('_', ' ')}{doubt}: ", f"bold {colour}"
    yield _one_line(claim.text)
    for words, reason in faults_of(claim):
        yield f"\n{_INDENT}Fault in “{words}”: ", colour
        yield reason
    yield from (f"\n{_INDENT}{formula}" for formula in formulas_of(claim))
    for label, citations in (("", support), (f"{conflict_caption(claim)}: ", claim.conflicts)):
        for citation in citations:
            yield f"\n{_INDENT}{label}", "red"
            yield _labelled(citation)
            yield f"\n{_INDENT}{_place(sources[citation.doc_id], citation)}", "dim"


def _place(source: Source, citation: Citation) -> str:
    """It begins with `file:line` where it can, which editors and terminals open."""
    name, line = one_line(source.parent_id or "") or name_of(source), source.metadata.get("line")
    if isinstance(line, int):
        down, lines = source.text.count("\n", 0, citation.start), source.metadata.get("lines")
        name += f":{lines[down] if isinstance(lines, list) and lines[down:] else line + down}"
    return ", ".join([name, *place_of(source)])


def _labelled(citation: Citation) -> str:
    labels = labels_of(citation)
    return _quoted(citation.snippet) + f" ({labels})" * bool(labels)


def _quoted(text: str) -> str:
    return f"“{_one_line(text)}”"


def _one_line(text: str) -> str:
    return one_line(re.sub(r"(?<=\w-)\n(?=\w)", "", text))
