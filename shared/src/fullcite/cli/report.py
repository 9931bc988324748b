"""Lays out a cited answer for the terminal: as it streams, or sentence by sentence."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from fullcite.cli.exits import PIPE_CLOSED
from fullcite.cli.terminal import Styled, show
from fullcite.rendering.captions import name_of, one_line, place_of
from fullcite.rendering.marked import Mark, MarkedStream
from fullcite.types.answer import Citation, CitedAnswer, Status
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
            f"\n{_INDENT}{_quoted(citation.snippet)}",
        )

    quotes = {(m.number, m.citation.start, m.citation.end, m.claim.status): m.citation for m in marks}
    for (number, _, _, status), citation in sorted(quotes.items()):
        entry(f"[{number}]", citation, status, _COLOURS[status])
    for claim in answer.claims:
        for citation in claim.conflicts:
            entry("[!]", citation, f"against {_quoted(claim.text)}", "red")


def show_audit(answer: CitedAnswer) -> None:
    """Each sentence with its status and the words for and against it, then the totals."""
    sources = {source.id: source for source in answer.sources}
    for claim in answer.claims:
        status = (f"{claim.status.replace('_', ' ')}: ", f"bold {_COLOURS[claim.status]}")
        lines: list[Styled] = [status, _one_line(claim.text)]
        for label, citations in (("", claim.citations), ("Against: ", claim.conflicts)):
            for citation in citations:
                place = _place(sources[citation.doc_id], citation)
                lines += [
                    (f"\n{_INDENT}{label}", "red"),
                    _quoted(citation.snippet),
                    (f"\n{_INDENT}{place}", "dim"),
                ]
        show(*lines, end="\n\n")
    counts = Counter[Status](claim.status for claim in answer.claims if claim.status != Status.NOT_NEEDED)
    totals = ", ".join(f"{counts[status]} {status}" for status in Status if counts[status])
    claims = f"{counts.total()} claim{'s' * (counts.total() != 1)}"
    show((f"{claims}: {totals}." if counts else "The answer makes no claim that needs a source.", "bold"))


def _place(source: Source, citation: Citation) -> str:
    """It begins with `file:line` where it can, which editors and terminals open."""
    name, line = one_line(source.parent_id or "") or name_of(source), source.metadata.get("line")
    if isinstance(line, int):
        line += source.text.count("\n", 0, citation.start)
        name += f":{line}"
    return ", ".join([name, *place_of(source)])


def _quoted(text: str) -> str:
    return f"“{_one_line(text)}”"


def _one_line(text: str) -> str:
    return one_line(re.sub(r"(?<=\w-)\n(?=\w)", "", text))
