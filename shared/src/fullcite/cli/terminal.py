"""Everything the command line prints. No control character from a file, model or server gets through."""

import json
import re
from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.text import Text

from fullcite.rendering.markdown import notes
from fullcite.rendering.marked import Mark, MarkedStream
from fullcite.types.answer import Citation, CitedAnswer, Status
from fullcite.types.events import DoneEvent, Event
from fullcite.types.source import Source

# Control characters but for tab and newline, the overrides of text direction, and lone surrogates.
_UNSAFE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def _safe(text: str, style: str = "") -> Text:
    """A `Text`, unlike a string, is never read as Rich markup."""
    return Text(_UNSAFE.sub("\ufffd", text.replace("\r", "")), style)


def note(message: str, style: str = "yellow") -> None:
    Console(stderr=True).print(_safe(message, style), soft_wrap=True)


def show_json(answer: CitedAnswer) -> None:
    # JSON leaves the 8-bit control characters raw unless it escapes all that is not ASCII.
    print(json.dumps(answer.model_dump(mode="json"), indent=2))


def show_stream(events: Iterable[Event]) -> None:
    """Print the answer as it is written, then its quotes."""
    console, stream = Console(), MarkedStream()
    answer = None
    try:
        for event in events:
            console.print(_safe(stream.feed(event)), end="", soft_wrap=True)
            if isinstance(event, DoneEvent):
                answer = event.answer
    finally:
        rest = stream.close()
        if stream.result.text:
            console.print(_safe(rest), soft_wrap=True)
    assert answer is not None
    if not answer.refusal:
        _show_evidence(console, answer, stream.marks)
    for message in (*notes(answer), *answer.warnings):
        note(message)


def _show_evidence(console: Console, answer: CitedAnswer, marks: Sequence[Mark]) -> None:
    def show(label: str, citation: Citation, verdict: str, style: str) -> None:
        place = _place(answer.source(citation.doc_id), citation)
        console.print()
        console.print(_safe(f"{label} {place}", "bold"), _safe(f"({verdict})", style), soft_wrap=True)
        console.print(_safe(f"    “{' '.join(citation.snippet.split())}”"), soft_wrap=True)

    quotes = {(m.number, m.citation.start, m.citation.end, m.claim.status): m.citation for m in marks}
    for (number, _, _, status), citation in sorted(quotes.items()):
        show(f"[{number}]", citation, status, "green" if status == Status.SUPPORTED else "yellow")
    for claim in answer.claims:
        for citation in claim.conflicts:
            show("[!]", citation, f"against “{' '.join(claim.text.split())}”", "red")


def _place(passage: Source, citation: Citation) -> str:
    """It begins with `file:line`, which editors and terminals can open."""
    line = passage.metadata["line"] + passage.text.count("\n", 0, citation.start)
    since = passage.effective_date and f"effective {passage.effective_date}"
    return ", ".join(part for part in (f"{passage.parent_id}:{line}", passage.section, since) if part)
