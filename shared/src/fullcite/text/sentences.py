"""Splits the text of a source into sentences. Answers are split by `scanner.py`."""

import re
from collections.abc import Iterator
from itertools import pairwise

from sentencex import segment

from fullcite.text.lexicon import STOP_WORDS
from fullcite.text.words import compiled, is_unspaced

LONGEST = 700
"""A longer run of text is cut up, as it would be useless as a citation."""

_WINDOW = 2 * LONGEST
_BLOCK_START = re.compile(r"\s*(?:[-*+•▪◦>]\s|#{1,6}\s|\||```|\(?(?:\d{1,3}|[a-z])[.)]\s)")
_LIST_MARKER = re.compile(r"(?:[-*+•▪◦>]|#{1,6}|\d{1,3}[.)])\s+")
_UNPRINTABLE = re.compile(r"[^\S ]|[\ud800-\udfff]")
_AFTER_ACRONYM = re.compile(r"\. (?=[A-Z][a-z])(?<=[A-Z]{2}\. )(?<![DM]R\. )(?<!ST\. )")
"""In "Ask HR. Then wait.", sentencex would take "HR." for "hr.", the hour."""
_FULL_STOPS = tuple(".!?:。！？：؟।")
_CUTS = (r"[.!?。！？]\s", r"[;:；]\s?", r"[,，、]\s?(?!\d)", r"\s", r"\X")


def split_sentences(text: str) -> list[tuple[int, int]]:
    """The offsets of each sentence, heading, list item and table row, without bullets or outer spaces."""
    spans: list[tuple[int, int]] = []
    for start, end in _blocks(text) if "\n" in text else [(0, len(text))]:
        block = text[start:end].lstrip()
        start = end - len(block)
        if marker := _LIST_MARKER.match(block):
            start, block = start + marker.end(), block[marker.end() :]
        pieces = [block] if block.startswith("|") else _segment(_stand_in(block))
        for piece in pieces:
            end = start + len(piece)
            if len(piece) > LONGEST:
                spans += _cut(text, start, end)
            elif size := len(piece.strip()):
                start = end - len(piece.lstrip())
                spans.append((start, start + size))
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


def _blocks(text: str) -> Iterator[tuple[int, int]]:
    """Each line is a block, unless the line break is only there because the page ended."""
    lines = text.split("\n")
    widths = [len(line) for line, following in pairwise(lines) if _runs_on(line, following)]
    # In hard-wrapped text, a full line runs on even if the next starts with a capital.
    wrapped = len(widths) * 5 >= len(lines) and max(widths) <= 130
    full = max(0.8 * max(widths), 30) if wrapped else float("inf")
    start = end = 0
    for line, following in pairwise([*lines, ""]):
        end += len(line) + 1
        fills = len(line) >= full and _may_join(line, following) and not line.rstrip().endswith(_FULL_STOPS)
        if not (fills or (widths and _runs_on(line, following))):
            if line:
                yield start, end - 1
            start = end


def _may_join(line: str, following: str) -> bool:
    return bool(following.strip()) and not (
        line.lstrip().startswith(("#", "|", "```")) or _BLOCK_START.match(following)
    )


def _runs_on(line: str, following: str) -> bool:
    line = line.rstrip()
    if not line or line.endswith(_FULL_STOPS):
        return False
    unfinished = (
        following.lstrip()[:1].islower()
        or line[-1] in ",-\u00ad，、"
        or line[line.rfind(" ") + 1 :] in STOP_WORDS
        or (len(line) >= 20 and is_unspaced(line[-1]))
    )
    return unfinished and _may_join(line, following)


def _cut(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    while start < end:
        stop = end if end - start <= LONGEST else _last_cut(text, start, start + LONGEST)
        piece = text[start:stop]
        if piece.strip():
            yield stop - len(piece.lstrip()), start + len(piece.rstrip())
        start = stop


def _last_cut(text: str, start: int, end: int) -> int:
    """The strongest break in the second half of a stretch."""
    for pattern in _CUTS[:-1]:
        if found := compiled(f"(?r){pattern}").search(text, (start + end) // 2, end):
            return found.end()
    grapheme = compiled(_CUTS[-1]).match(text, end - 30, end + 30)
    return grapheme.end() if grapheme else end
