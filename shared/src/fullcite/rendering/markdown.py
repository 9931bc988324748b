"""The marked answer, followed by its quotes. Nothing in it can run, load, hide a flag or pass for one."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from operator import itemgetter

from markdown_it.token import Token

from fullcite.parsing.markers import UNVERIFIED_FLAG
from fullcite.rendering import prose
from fullcite.rendering.captions import (
    conflict_caption,
    faults_of,
    formulas_of,
    labels_of,
    name_of,
    notes,
    one_line,
    place_of,
)
from fullcite.rendering.links import link_to
from fullcite.rendering.marked import Numbering, flag_of
from fullcite.types.answer import Citation, CitedAnswer, Claim, Status
from fullcite.types.source import Source

Edit = tuple[int, int, str]
"""Characters `start:end` of the prose, and what replaces them."""

_ACTIVE = re.compile(r"[\\`*\[\]<~]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])")
_TAG = re.compile(r"<[A-Za-z/!?]")
_LINE_OPENING_TAG = re.compile(r"(?:\A|\n) *(?=<(?!https?:|mailto:))", re.IGNORECASE)
_LOOKALIKE = re.compile(
    r"(?i)[1-9]\d{0,2}\??|\?|effective[\d-]+"
    r"|(?:un|not|partly)?(?:supported|verified)|contradicted|sourcesdisagree"
)
_INDEX = re.compile(r"[A-Za-z0-9](?:\[\w+\])+")
_LIVE = re.compile(r"<(?=[A-Za-z/!?])|\](?=[(:])")
_NO_WIDTH = "\u200b"


def to_markdown(answer: CitedAnswer) -> str:
    sources = {source.id: source for source in answer.sources}
    numbering = Numbering()
    # Where all is unverified, the note at the end says so once.
    mixed = any(claim.status in (Status.SUPPORTED, Status.PARTIAL) for claim in answer.claims)
    markers = [
        numbering.after(claim, sources)
        + f" {UNVERIFIED_FLAG}" * (mixed and claim.status == Status.UNVERIFIED and not claim.doubt)
        for claim in answer.claims
    ]
    read = prose.read(answer)
    text = _marked(read, markers, [claim.end for claim in answer.claims])

    cited: dict[str, dict[str, Citation]] = {}
    for citation in (citation for claim in answer.claims for citation in claim.citations):
        cited.setdefault(citation.doc_id, {}).setdefault(_quoted(citation), citation)
    blocks = [
        f"[{number}] {_entry(source, list(cited[source.id].values()))}"
        for number, source in enumerate(numbering.sources, 1)
    ]
    wording = _wording(read.tokens)
    for index, claim in enumerate(answer.claims):
        blocks += _findings(claim, wording.get(index, claim.text), sources)
    blocks += [f"*{note}*" for note in notes(answer)]
    return "\n\n".join([text.rstrip(), *blocks]) if blocks else text


# The prose


def _marked(read: prose.Prose, markers: Sequence[str], ends: Sequence[int]) -> str:
    text, parts, at = read.text, [], 0
    edits = [edit for block in read.tokens for edit in _edits(block, text, markers, ends)]
    edits += _doubtful_code(read)
    for start, end, replacement in sorted(edits, key=itemgetter(0, 1)):
        parts += [text[at:start], replacement]
        at = end
    return "".join(parts) + text[at:]


def _edits(block: Token, text: str, markers: Sequence[str], ends: Sequence[int]) -> Iterator[Edit]:
    tokens = block.children or []
    for token in tokens:
        if token.type == prose.MARKERS:
            is_below = markers[token.meta["claim"]].startswith("\n")  # Of a code block's closing fence.
            at = ends[token.meta["claim"]] if is_below else token.meta["start"]
            # Glued to these, a marker would be a link.
            gap = " " * text.startswith(("(", "[", ":"), at)
            yield at, at, "\n\n" * ("start" not in block.meta) + markers[token.meta["claim"]] + gap
    if block.type == "fence" and block.map and not block.level:
        lines = block.content.count("\n") + bool(block.content.rpartition("\n")[2])
        if block.map[1] - block.map[0] == 1 + lines:
            # Code that was cut off would swallow the quotes.
            yield len(text), len(text), "\n" * (not text.endswith("\n")) + block.markup
    elif block.type == "inline" and "start" in block.meta:
        yield from _disarmed(block, text)
        yield from _lookalikes(tokens, text)


def _doubtful_code(read: prose.Prose) -> Iterator[Edit]:
    """Around lists and tables, renderers disagree on whether an indented line is code or live text."""
    for before, block in pairwise(read.tokens):
        is_doubtful = block.level or before.tag in ("table", "ul", "ol")
        if block.type == "code_block" and is_doubtful and "start" in block.meta:
            for sign in _LIVE.finditer(read.text, block.meta["start"], block.meta["end"]):
                yield sign.end(), sign.end(), _NO_WIDTH


def _disarmed(block: Token, text: str) -> Iterator[Edit]:
    """Escapes what was read as text here, but another renderer would act on."""
    tokens, offset = block.children or [], block.meta["start"]
    for token in tokens:
        start, end = token.meta["start"], token.meta["end"]
        if token.type == "text" and token.content == "<" and _TAG.match(text, start):
            yield start, start, "\\"
        elif token.type == "text" and token.content == "]" and text.startswith(("(", ":"), end):
            yield end, end, "\\"
        elif token.type == "text" and token.content == "`" * (end - start):
            # After a stray backtick, GitHub's parser can miss a later code span.
            yield from ((at, at, "\\") for at in range(start, end))
        elif token.type in ("code_inline", "link_close", "hardbreak"):
            # A tag that opens a line starts raw HTML, even in the middle of a code span.
            for line in _LINE_OPENING_TAG.finditer(block.content, start - offset, end - offset + 8):
                if offset + line.end() < end:
                    yield offset + line.end(), offset + line.end(), _NO_WIDTH
    if block.content.startswith("[") and any("]:" in token.content for token in tokens):
        yield offset, offset, _NO_WIDTH  # It would define a link.
    for sign in prose.image_signs(tokens):
        yield sign.meta["start"], sign.meta["end"], prose.IMAGE
    if "cell" in block.meta:
        for pipe in prose.CELL_EDGE.finditer(block.content):
            yield offset + pipe.start(), offset + pipe.start(), "\\"


def _lookalikes(tokens: Sequence[Token], text: str) -> Iterator[Edit]:
    """The writer's own "[2]" or "[supported]" gets other brackets. Escaped, it would look the same."""
    opening, inside, indexed_until = None, "", 0
    for token in tokens:
        start, end = token.meta["start"], token.meta["end"]
        content = token.content if token.type.startswith("text") else "`" * (token.type == "code_inline")
        if content == "[":
            if start >= indexed_until and (index := _INDEX.match(text, max(start - 1, 0))):
                indexed_until = index.end()  # As in rows[1]. A real marker follows a space.
            opening, inside = (start, end) if start >= indexed_until else None, ""
        elif opening and content == "]":
            if _LOOKALIKE.fullmatch(unicodedata.normalize("NFKC", inside)):
                yield *opening, "⟦"
                yield start, end, "⟧"
            opening = None
        elif opening and len(inside) < 40:
            inside += "".join(c for c in content if unicodedata.category(c)[0] not in "CMZ")


def _wording(blocks: Sequence[Token]) -> dict[int, str]:
    """Each claim without its formatting."""
    words: dict[int, list[str]] = {}
    for block in blocks:
        for index, token in enumerate(block.children or ()):
            if "claim" in token.meta:
                is_apart = index == 0 or token.tag == "br"
                words.setdefault(token.meta["claim"], []).append(" " * is_apart + token.content)
    return {claim: "".join(parts) for claim, parts in words.items()}


# The quotes


def _findings(claim: Claim, wording: str, sources: Mapping[str, Source]) -> Iterator[str]:
    """The words at fault with their reasons, the calculations, then what the sources say."""
    flag, sentence, caption = flag_of(claim) or "", f"“{_inert(wording)}”", conflict_caption(claim)
    items = [f"- “{_inert(words)}”: {_inert(reason)}" for words, reason in faults_of(claim)]
    items += [f"- {_inert(formula)}" for formula in formulas_of(claim)]
    if items:
        yield "\n".join([f"{flag} {sentence}".lstrip(), *items])
    else:
        caption = f"{flag} {caption} {sentence}".lstrip()
    yield from (f"{caption}: {_entry(sources[c.doc_id], [c])}" for c in claim.conflicts)


def _entry(source: Source, citations: Sequence[Citation]) -> str:
    name = _inert(name_of(source))
    if link := link_to(source, citations[0]):
        name = f"[{name}]({re.sub('&(?=#?[A-Za-z0-9]+;)', '&amp;', link)})"
    heading = ", ".join([name, *map(_inert, place_of(source))])
    return heading + "\n" + "\n>\n".join(map(_quoted, citations))


def _quoted(citation: Citation) -> str:
    """Escaped as one line, as a dollar sign of the quote could pair with one of its labels."""
    labels = labels_of(citation)
    return "> " + _inert(f"“{one_line(citation.snippet)}”" + f" ({labels})" * bool(labels))


def _inert(text: str) -> str:
    """On one line, with nothing that Markdown or a terminal would act on."""
    line = _ACTIVE.sub(r"\\\g<0>", one_line(text))
    # Many renderers read what stands between two dollar signs as a formula.
    return line.replace("$", "\\$") if line.count("$") > 1 else line
