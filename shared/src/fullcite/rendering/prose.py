"""Reads an answer as Markdown, and finds where each claim's markers can stand in it.

The text is parsed as it was written, so a marker never changes its formatting, and nothing in the text
can pass for one. Inline tokens carry their offsets in `meta["start"]` and `meta["end"]`.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate, groupby, pairwise
from typing import Literal, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_inline.state_inline import Scanned, StateInline
from markdown_it.token import Token

from fullcite.rendering.captions import printable
from fullcite.rendering.links import is_safe
from fullcite.types.answer import CitedAnswer, Claim, Status

MARKERS = "markers"
"""The type of the token that stands for the markers of the claim numbered `meta["claim"]`."""
IMAGE = "Image: "
"""An image is never fetched. It becomes a link, after this word."""
CELL_EDGE = re.compile(r"(?<!\\)\|")

_DEEPEST = 40
_ROW = re.compile(r"(?:[ \t>]|[-*+][ \t]|\d+[.)][ \t])*\|?")
_WIDE = re.compile(r"[\u2e80-\ud7ff\uf900-\ufaff\uff00-\uffef]")
_LINE_BREAK = re.compile(r"(?i)<br ?/?>")


class Prose(NamedTuple):
    text: str
    """The answer's text, printable."""
    tokens: list[Token]
    """Inline tokens that lie in a claim have its number in `meta["claim"]`."""


def read(answer: CitedAnswer) -> Prose:
    text = printable(answer.text)
    source = text.replace("\r\n", " \n")
    markdown = parser()
    tokens = markdown.parse(source)
    if any(token.level >= _DEEPEST - 2 for token in tokens):
        # The parser drops what is nested deeper, so such a text is taken as plain.
        markdown = parser(plain=True)
        tokens = markdown.parse(source)
    leaves = list(_located(tokens, source))
    claims = _Claims(answer.claims)
    homeless = list(claims.ending(leaves[0].meta["start"] if leaves else len(text), at=len(text)))
    for leaf, reach in zip(leaves, [*(leaf.meta["start"] for leaf in leaves[1:]), len(text)], strict=False):
        leaf.children = list(claims.among(_inline(markdown, leaf))) if leaf.type == "inline" else []
        # A claim may end on signs that are not shown. Its markers go in the last block that shows any of it.
        leaf.children += claims.ending(reach, at=leaf.meta["end"])
    if homeless:
        last = Token("inline", "", 0, children=homeless)
        tokens += [Token("paragraph_open", "p", 1), last, Token("paragraph_close", "p", -1)]
    return Prose(text, tokens)


def image_signs(tokens: Sequence[Token]) -> list[Token]:
    """Each "!" that makes the link after it an image."""
    return [
        sign
        for sign, link in pairwise(tokens)
        if (sign.type, sign.content, link.type) == ("text", "!", "link_open") and not link.markup
    ]


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return is_safe(url)


@cache
def parser(plain: bool = False) -> MarkdownIt:
    """CommonMark with tables. Raw HTML and link definitions are text, and an image is "!" and a link."""
    markdown = _Parser("zero" if plain else "js-default", {"maxNesting": _DEEPEST, "breaks": True})
    markdown.enable(["newline", "escape", "entity"])
    markdown.disable(["inline", "text_join", "fragments_join", "reference", "image"])
    markdown.inline.ruler.before("text", "position", _note_position)
    markdown.inline.ruler.push("line_break", _read_line_break)
    return markdown


# Blocks


def _located(tokens: Sequence[Token], source: str) -> Iterator[Token]:
    """The blocks that hold text, with their offsets. Inline content becomes a slice of the source."""
    lines = source.split("\n")
    starts = [0, *accumulate(len(line) + 1 for line in lines)]
    for first, group in groupby((t for t in tokens if t.map), key=lambda token: (token.map or [0])[0]):
        on_line = list(group)
        in_table = any(token.type == "tr_open" for token in on_line)
        leaves = [token for token in on_line if token.type in ("inline", "fence", "code_block")]
        if in_table:
            _locate_cells(leaves, lines[first], starts[first])
        elif leaves:
            _locate_lines(leaves[0], lines, starts)
        yield from (leaf for leaf in leaves if "start" in leaf.meta)


def _locate_cells(cells: Sequence[Token], line: str, offset: int) -> None:
    """Cells beyond the header's join the last one, where Markdown would drop them."""
    opening = _ROW.match(line)
    assert opening is not None
    at = offset + opening.end()
    row = re.sub(r"(?<!\\)\|\Z", "", line[opening.end() :].rstrip())
    contents = CELL_EDGE.split(row, len(cells) - 1) if len(cells) > 1 else [row]
    for cell, content in zip(cells, contents, strict=False):
        cell.content = content.strip()
        if cell.content:
            start = at + content.index(cell.content)
            cell.meta = {"start": start, "end": start + len(cell.content), "cell": True}
        at += len(content) + 1


def _locate_lines(block: Token, lines: Sequence[str], starts: Sequence[int]) -> None:
    assert block.map is not None
    number = block.map[0] + (block.type == "fence")
    spans = []
    for line in filter(None, map(str.strip, block.content.split("\n"))):
        while (column := lines[number].rfind(line)) < 0:
            number += 1
        spans.append((starts[number] + column, line))
        number += 1
    if not spans:
        return
    block.meta = {"start": spans[0][0], "end": spans[-1][0] + len(spans[-1][1])}
    if block.type == "inline":
        # Spaces take the place of each line's indent or ">", which keeps the offsets.
        padded = ((line + "\n").ljust(following - at) for (at, line), (following, _) in pairwise(spans))
        block.content = "".join(padded) + spans[-1][1]


# Inline content


class _State(StateInline):
    """Notes where in the text each token was made."""

    positions: list[tuple[int, int]]

    def note_position(self) -> None:
        if self.pending:
            self.pushPending()
        self.positions.append((len(self.tokens), self.pos))

    def push(self, ttype: str, tag: str, nesting: Literal[-1, 0, 1]) -> Token:
        if ttype == "link_close":
            self.note_position()
        return super().push(ttype, tag, nesting)

    def scanDelims(self, start: int, canSplitWord: bool) -> Scanned:
        """CommonMark would not close "**年假：**25天", as no space follows the punctuation."""
        found = super().scanDelims(start, canSplitWord)
        end = start + found.length
        before, after = self.src[start - 1 : start], self.src[end : end + 1]
        if canSplitWord and found.length > 1 and _WIDE.search(before + after):
            return Scanned(bool(after.strip()), bool(before.strip()), found.length)
        return found


def _note_position(state: StateInline, silent: bool) -> bool:
    if not silent and isinstance(state, _State):
        state.note_position()
    return False


def _read_line_break(state: StateInline, silent: bool) -> bool:
    """`<br>`, the only way to break a line in a table's cell."""
    if tag := _LINE_BREAK.match(state.src, state.pos, state.posMax):
        if not silent:
            state.push("hardbreak", "br", 0)
        state.pos = tag.end()
    return tag is not None


def _inline(markdown: MarkdownIt, block: Token) -> list[Token]:
    state = _State(block.content, markdown, {}, [])
    state.positions = []
    markdown.inline.tokenize(state)
    state.note_position()
    for rule in markdown.inline.ruler2.getRules(""):
        rule(state)
    offset = block.meta["start"]
    for (first, start), (last, end) in pairwise(state.positions):
        run = state.tokens[first:last]
        for index, token in enumerate(run):
            # Several tokens at once are the characters of one run of "*", or the parts of an autolink.
            width = (end - start) // len(run)
            at = offset + start + index * width
            token.meta = {"start": at, "end": offset + end if token is run[-1] else at + width}
    return state.tokens


# Claims


class _Claims:
    """Hands out the markers of the claims that have any, in order."""

    def __init__(self, claims: Sequence[Claim]) -> None:
        self._claims = [(n, claim) for n, claim in enumerate(claims) if claim.status != Status.NOT_NEEDED]
        spans = [(claim.start, claim.end) for _, claim in self._claims]
        spans += [(fault.start, fault.end) for claim in claims for fault in claim.faults]
        self._edges = sorted({edge for span in spans for edge in span})
        self._ends = [claim.end for _, claim in self._claims]
        self._next = 0

    def ending(self, reach: int, at: int) -> Iterator[Token]:
        """The markers still owed for claims that end by `reach`, placed at `at`."""
        while self._next < len(self._ends) and self._ends[self._next] <= reach:
            yield Token(MARKERS, "", 0, meta={"claim": self._claims[self._next][0], "start": at, "end": at})
            self._next += 1

    def among(self, tokens: Sequence[Token]) -> Iterator[Token]:
        """Cuts text at claims and faults. Markers wait for the end of a code span, escape or address."""
        in_autolink = False
        for token in (piece for whole in tokens for piece in self._cut(whole)):
            start = token.meta["start"]
            if not in_autolink:
                yield from self.ending(start, at=start)
            in_autolink ^= token.markup == "autolink"
            index = bisect_right(self._ends, start)
            if index < len(self._ends) and self._claims[index][1].start < token.meta["end"]:
                token.meta["claim"] = self._claims[index][0]
            yield token

    def _cut(self, token: Token) -> Iterator[Token]:
        start, end = token.meta["start"], token.meta["end"]
        inner = self._edges[bisect_right(self._edges, start) : bisect_left(self._edges, end)]
        if not inner or token.type != "text" or len(token.content) != end - start:
            yield token
            return
        for left, right in pairwise([start, *inner, end]):
            content = token.content[left - start : right - start]
            yield Token("text", "", 0, content=content, meta={"start": left, "end": right})
