"""The marked answer, followed by its quotes."""

import re
from collections.abc import Iterator
from urllib.parse import quote

from fullcite.rendering.marked import mark
from fullcite.text.scanner import Scanner
from fullcite.types.answer import CitedAnswer, Status
from fullcite.types.source import Source

_CONTROL = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+")
_ACTIVE = re.compile(r"[\\`*\[\]<~]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])")


def to_markdown(answer: CitedAnswer) -> str:
    marked = mark(answer)
    blocks = []
    for number, source in enumerate(marked.sources, 1):
        snippets = dict.fromkeys(mark.citation.snippet for mark in marked.marks if mark.number == number)
        blocks.append(f"[{number}] {_name(source)}\n" + "\n>\n".join(map(_quoted, snippets)))
    for claim in answer.claims:
        for conflict in claim.conflicts:
            source = _name(answer.source(conflict.doc_id))
            blocks.append(f"Against “{_inert(claim.text)}”: {source}\n{_quoted(conflict.snippet)}")
    blocks += [f"*{note}*" for note in notes(answer)]
    return "\n\n".join([_with_code_closed(marked.text.rstrip()), *blocks]) if blocks else marked.text


def notes(answer: CitedAnswer) -> Iterator[str]:
    """What a reader should know about the answer as a whole."""
    if any(claim.status == Status.UNVERIFIED for claim in answer.claims):
        yield "Not every claim was verified: a quote may match a sentence without proving it."
    if answer.truncated:
        yield "The answer was cut off at the token limit."
    if any(omission.reason in ("cut", "did_not_fit") for omission in answer.omitted):
        yield "The sources were too long for the model, which saw only their most relevant parts."


def _with_code_closed(text: str) -> str:
    """A code block that was cut off would swallow the quotes."""
    scanner = Scanner()
    last = (scanner.feed(text + "\n\nend") + scanner.close())[-1]
    fence = re.match(r"`{3,}|~{3,}", last.text) if last.kind == "code" else None
    return f"{text}\n{fence[0]}" if fence else text


def _name(source: Source) -> str:
    name = _inert(source.title or source.original_id or source.id)
    if source.url and source.url.lower().startswith(("http://", "https://")):
        on_page = isinstance(source.page, int) and "#" not in source.url
        url = quote(source.url, safe=":/?#@!$&'*+,;=%") + (f"#page={source.page}" if on_page else "")
        name = f"[{name}]({url})"
    details = (
        source.section != source.title and source.section,
        source.page is not None and f"page {source.page}",
        source.effective_date and f"effective {source.effective_date}",
    )
    return ", ".join([name, *(_inert(detail) for detail in details if detail)])


def _quoted(snippet: str) -> str:
    return f"> “{_inert(snippet)}”"


def _inert(text: str) -> str:
    """On one line, with nothing that Markdown or a terminal would act on."""
    return _ACTIVE.sub(r"\\\g<0>", _CONTROL.sub(" ", text).strip())
