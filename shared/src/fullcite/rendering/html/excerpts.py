"""The parts of a source that the page shows: each quote in its sentence, and the text around them all."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from fullcite.rendering.html.direction import direction, stretches
from fullcite.text.sentences import split_sentences
from fullcite.types.answer import Citation

_SENTENCE_REACH = 300
_LONGEST_QUOTE = 800
_SHORTEST_GAP = 400
_BREAKS = (re.compile(r"\n\s*"), re.compile(r"(?<=[.!?])\s+|(?<=[。！？])"), re.compile(r"\s+"))


class Sentence(NamedTuple):
    before: str
    quote: str
    after: str
    direction: str


class Piece(NamedTuple):
    """Text that the same highlights cover from end to end."""

    start: int
    text: str
    citations: int
    conflicts: int


class Passage(NamedTuple):
    skipped: int
    """How many characters are left out before it."""
    direction: str
    pieces: list[Piece]


def in_its_sentence(text: str, citation: Citation) -> Sentence:
    start, end, quote = citation.start, citation.end, citation.snippet
    if len(quote) > _LONGEST_QUOTE:
        quote = f"{quote[: _LONGEST_QUOTE // 2]} … {quote[-_LONGEST_QUOTE // 2 :]}"
    left, right = _sentence_around(text, start)[0], _sentence_around(text, end - 1)[1]
    before = "… " * (start - left >= _SENTENCE_REACH) + text[left:start]
    after = text[end:right] + " …" * (right - end >= _SENTENCE_REACH - 1)
    return Sentence(before, quote, after, direction(before + quote + after))


def _sentence_around(text: str, at: int) -> tuple[int, int]:
    offset = max(at - _SENTENCE_REACH, 0)
    for start, end in split_sentences(text[offset : at + _SENTENCE_REACH]):
        if start <= at - offset < end:
            return offset + start, offset + end
    return at, at + 1


def passages(
    text: str, citations: Sequence[Citation], conflicts: Sequence[Citation], context: int
) -> Iterator[Passage]:
    """The highlights with about `context` characters on each side. The last may be only a gap."""
    layers = [{(c.start, c.end) for c in layer} for layer in (citations, conflicts)]
    spans = sorted(layers[0] | layers[1])
    edges = sorted({edge for span in spans for edge in span})
    changes = [Counter(start for start, _ in layer) for layer in layers]
    for change, layer in zip(changes, layers, strict=True):
        change.subtract(end for _, end in layer)

    shown, supporting, opposing = 0, 0, 0
    for window in _windows(text, spans, context):
        for start, end, way in stretches(text, *window):
            pieces = []
            inner = edges[bisect_right(edges, start) : bisect_left(edges, end)]
            for left, right in pairwise([start, *inner, end]):
                supporting += changes[0].pop(left, 0)
                opposing += changes[1].pop(left, 0)
                pieces.append(Piece(left, text[left:right], supporting, opposing))
            supporting += changes[0].pop(end, 0)
            opposing += changes[1].pop(end, 0)
            yield Passage(start - shown, way, pieces)
            shown = end
    if shown < len(text):
        yield Passage(len(text) - shown, "ltr", [])


def _windows(text: str, spans: Sequence[tuple[int, int]], context: int) -> list[tuple[int, int]]:
    windows: list[tuple[int, int]] = []
    for start, end in spans:
        if not context:
            joins = windows and start <= windows[-1][1]
            windows.append((windows[-1][0], max(end, windows.pop()[1])) if joins else (start, end))
            continue
        left, right = start - context, end + context
        left = 0 if left < _SHORTEST_GAP else _break_in(text, left, left + context // 2)
        right = (
            len(text) if len(text) - right < _SHORTEST_GAP else _break_in(text, right - context // 2, right)
        )
        if windows and left - windows[-1][1] < _SHORTEST_GAP:
            windows[-1] = (min(windows[-1][0], left), max(windows[-1][1], right))
        else:
            windows.append((left, right))
    return windows


def _break_in(text: str, start: int, end: int) -> int:
    """The strongest break in a stretch: of a line, a sentence or a word."""
    for pattern in _BREAKS:
        if found := pattern.search(text, start, end):
            return found.end()
    return start
