"""An answer as one page, and as a notebook's output."""

import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import groupby
from pathlib import PureWindowsPath
from typing import TYPE_CHECKING

from markdown_it.token import Token
from markupsafe import Markup, escape

from fullcite.rendering import prose
from fullcite.rendering.captions import notes, one_line, printable
from fullcite.rendering.html.direction import direction
from fullcite.rendering.html.templating import TEMPLATES, render_page
from fullcite.rendering.html.view import View
from fullcite.rendering.marked import mark
from fullcite.types.answer import CitedAnswer, Claim

if TYPE_CHECKING:
    from fullcite.rendering.pdf.answers import Pdfs
    from fullcite.rendering.pdf.file import Pdf

Markers = Callable[[int], str]
"""From a claim's index to the HTML of its markers."""


def to_html(answer: CitedAnswer, whole_sources: bool = False, pdf: Pdfs | None = None) -> str:
    if pdf is None:
        return _page(answer, whole_sources, {})
    from fullcite.rendering.pdf.answers import located, opened

    with opened(answer, pdf) as files:
        return _page(located(answer, files), whole_sources, files)


def _page(answer: CitedAnswer, whole_sources: bool, pdfs: Mapping[str, Pdf]) -> str:
    question = one_line(answer.question or "")
    return render_page(
        TEMPLATES,
        "answer",
        answer=answer,
        view=View(answer, whole_sources, pdfs),
        body=partial(_body, answer),
        question=question,
        direction=direction(question or answer.text),
        notes=list(notes(answer)),
        # A model's folder is not the reader's business.
        verifier=PureWindowsPath(answer.verifier or "").name,
        # Ids differ between answers, which may share one document.
        key=f"fc{zlib.crc32(repr((question, answer.text, answer.citations)).encode(errors='replace')):x}",
    )


def to_notebook(answer: CitedAnswer) -> str:
    """A sandboxed frame keeps the page and the notebook apart. Viewers that remove it leave the text."""
    frame = Markup(
        '<div style="height:{}px;resize:vertical;overflow:hidden"><iframe title="Cited answer" '
        'style="width:100%;height:100%;border:0;border-radius:8px" '
        'sandbox="allow-scripts allow-popups allow-popups-to-escape-sandbox" srcdoc="{}">{}</iframe></div>'
    )
    height = min((240 if answer.refusal else 380) + len(answer.text) // 3 + 16 * answer.text.count("\n"), 720)
    return str(frame.format(height, to_html(answer), printable(mark(answer).text)))


def _body(answer: CitedAnswer, markers: Markers) -> Markup:
    text, tokens = prose.read(answer)
    lines = text.split("\n")
    shown: list[Token] = []
    for token in tokens:
        if style := token.attrs.pop("style", None):
            token.attrs["class"] = str(style).removeprefix("text-align:")
        if token.nesting == 1 and token.level == 0 and token.map:
            token.attrs["dir"] = direction(" ".join(lines[token.map[0] : token.map[1]]))
        if token.type.startswith("heading"):
            token.tag = f"h{min(int(token.tag[1]) + 1, 6)}"  # The question is the page's h1.
        if token.type == "inline":
            html = "".join(_inline(answer, token, markers))
        elif token.tag == "code":
            html = f'<pre dir="ltr" tabindex="0"><code>{escape(token.content)}</code></pre>'
            if token.children:
                html += f"<p>{''.join(markers(child.meta['claim']) for child in token.children)}</p>"
        else:
            shown.append(token)
            continue
        shown.append(Token("inline", "", 0, children=[Token("html_inline", "", 0, content=html)]))
    markdown = prose.parser()
    return Markup(markdown.renderer.render(shown, markdown.options, {}))


def _inline(answer: CitedAnswer, block: Token, markers: Markers) -> Iterator[str]:
    tokens = block.children or []
    for sign in prose.image_signs(tokens):
        sign.content = prose.IMAGE
    opened: list[Token] = []  # The link that is open, and the tags inside it.
    # A claim may start or end inside emphasis or a link, so each run of its text is wrapped apart.
    for claim, run in groupby(tokens, _claim_of_text):
        if claim is not None:
            if words := "".join(_words(answer.claims[claim], run, "cell" in block.meta)):
                status = answer.claims[claim].status
                yield f'<span class="fc-claim fc-{status}" data-claim="{claim}">{words}</span>'
            continue
        for token in run:
            if token.type == prose.MARKERS:
                # Markers are links too, so they stand outside any that is open.
                yield from (f"</{outer.tag}>" for outer in reversed(opened))
                yield markers(token.meta["claim"])
                yield from map(_html, opened)
                continue
            if token.nesting > 0 and (opened or token.tag == "a"):
                opened.append(token)
            elif token.nesting < 0 and opened:
                opened.pop()
            yield _html(token, "cell" in block.meta)


def _words(claim: Claim, tokens: Iterable[Token], in_cell: bool) -> Iterator[str]:
    def is_at_fault(token: Token) -> bool:
        return any(f.start < token.meta["end"] and token.meta["start"] < f.end for f in claim.faults)

    for at_fault, run in groupby(tokens, is_at_fault):
        html = "".join(_html(token, in_cell) for token in run)
        yield f'<span class="fc-fault">{html}</span>' if at_fault and html else html


def _claim_of_text(token: Token) -> int | None:
    return None if token.nesting or token.type == prose.MARKERS else token.meta.get("claim")


def _html(token: Token, in_cell: bool = False) -> str:
    if token.type == "code_inline":
        code = token.content.replace("\\|", "|") if in_cell else token.content
        return f"<code>{escape(code)}</code>"
    if token.type == "link_open" and (address := token.attrs["href"]):
        return f'<a href="{escape(address)}" title="{escape(address)}" target="_blank" rel="noreferrer">'
    if token.tag:
        return f"</{token.tag}>" if token.nesting < 0 else f"<{token.tag}>"
    return str(escape(token.content))
