"""Splits the text of a source into sentences. Answers are split by `scanner.py`."""

import re
from collections.abc import Iterator
from itertools import accumulate, pairwise

from sentencex import segment

from fullcite.text.lexicon import STOP_WORDS
from fullcite.text.words import compiled, is_unspaced

LONGEST = 700
"""A longer run of text is cut up, as it would be useless as a citation."""

_WINDOW = 2 * LONGEST
_BLOCK_START = re.compile(r"(?:[-*+•▪◦>]\s|#{1,6}\s|\||```|\(?(?:\d{1,3}|[a-z])[.)]\s)")
_LIST_MARKER = re.compile(r"(?:[-*+•▪◦>]|#{1,6}|\d{1,3}[.)])\s+")
_INNER_STOP = re.compile(r"[.!?](?!\Z)")
_UNPRINTABLE = re.compile(r"[^\S ]|[\ud800-\udfff]")
_AFTER_ACRONYM = re.compile(r"\. (?=[A-Z][a-z])(?<=[A-Z]{2}\. )(?<![DM]R\. )(?<!ST\. )")
"""In "Ask HR. Then wait.", sentencex would take "HR." for "hr.", the hour."""
_FULL_STOPS = ".!?:。！？：؟।"
_CUTS = (r"[.!?。！？]\s", r"[;:；]\s?", r"[,，、]\s?(?!\d)", r"\s")


def split_sentences(text: str) -> list[tuple[int, int]]:
    """The offsets of each sentence, heading, list item and table row, without bullets or outer spaces."""
    spans: list[tuple[int, int]] = []
    for start, end in _blocks(text) if "\n" in text else [(0, len(text))]:
        block = text[start:end].lstrip()
        if marker := _LIST_MARKER.match(block):
            block = block[marker.end() :]
        start = end - len(block)
        undivided = block[:1] == "|" or (block.isascii() and not _INNER_STOP.search(block))
        for piece in (block,) if undivided else _segment(_stand_in(block)):
            end = start + len(piece)
            if end - start > LONGEST:
                spans += _cut(text, start, end)
            elif trimmed := piece.lstrip():
                start = end - len(trimmed)
                spans.append((start, start + len(trimmed.rstrip())))
            start = end
    return spans


def _stand_in(block: str) -> str:
    """Text of the same length that sentencex reads correctly."""
    if not block.isprintable():
        # It panics on some wide spaces, and cannot be passed lone surrogates.
        block = _UNPRINTABLE.sub(" ", block)
    return _AFTER_ACRONYM.sub("! ", block)


def _segment(block: str) -> list[str]:
    """Pieces that add up to the block. sentencex takes quadratic time on Chinese, so it gets windows."""
    pieces: list[str] = []
    at = 0
    while at < len(block):
        found: list[str] = segment("en", block[at : at + _WINDOW])
        if at + _WINDOW < len(block):
            if len(found) > 1:
                found.pop()
            else:
                found = [block[at : _last_cut(block, at, at + LONGEST)]]
        pieces += found
        at += sum(map(len, found)) or _WINDOW
    return pieces


def _blocks(text: str) -> list[tuple[int, int]]:
    """Each line is a block, unless the line break is only there because the page ended."""
    lines = text.split("\n")
    # The lines that have no full stop, and are followed by more plain text.
    joinable = [
        number
        for number, (line, following) in enumerate(pairwise([line.strip() for line in lines]))
        if line and following and line[-1] not in _FULL_STOPS and line[0] not in "#|`"
        if not _BLOCK_START.match(following)
    ]
    joined = {number for number in joinable if _runs_on(lines[number].rstrip(), lines[number + 1].lstrip())}
    # In hard-wrapped text, a full line runs on even if the next starts with a capital.
    if len(joined) * 5 >= len(lines) and (width := max(len(lines[number]) for number in joined)) <= 130:
        joined.update(number for number in joinable if len(lines[number]) >= max(0.8 * width, 30))
    ends = accumulate([len(line) + 1 for line in lines])
    edges = [0, *(end for number, end in enumerate(ends) if number not in joined)]
    return [(start, end - 1) for start, end in pairwise(edges) if end - start > 1]


def _runs_on(line: str, following: str) -> bool:
    return (
        following[0].islower()
        or line[-1] in ",-\u00ad，、"
        or line[line.rfind(" ") + 1 :] in STOP_WORDS
        or (len(line) >= 20 and is_unspaced(line[-1]))
    )


def _cut(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    while start < end:
        stop = end if end - start <= LONGEST else _last_cut(text, start, start + LONGEST)
        piece = text[start:stop]
        if piece.strip():
            yield stop - len(piece.lstrip()), start + len(piece.rstrip())
        start = stop


def _last_cut(text: str, start: int, end: int) -> int:
    """The strongest break in the second half of a stretch."""
    for pattern in _CUTS:
        if found := compiled(f"(?r){pattern}").search(text, (start + end) // 2, end):
            return found.end()
    graphemes = compiled(r"\X").finditer(text, end - 40, end + 1)
    return [grapheme.start() for grapheme in graphemes][-1]
