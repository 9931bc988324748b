"""Finds a chunk's words in the text of a PDF's pages, which another library may have read differently.

The chunk's text around the quote picks the page, and the right one of a repeated quote. The quote is cut
where the two readings part, as at a page break or in a table, and the aligner places each piece.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property
from itertools import accumulate
from typing import NamedTuple

from rapidfuzz.distance import Indel

from fullcite.grounding.document import Document
from fullcite.text.meaning import negates
from fullcite.text.words import UNSPACED, blank_markup, compiled, squeeze
from fullcite.types.answer import Citation
from fullcite.types.source import Source

_CONTEXT = 400
"""Characters of the chunk on each side of a quote."""
_SAMPLE, _SAMPLES = 10, 40
_DISTINCT = 16
"""A run of this many letters is seldom on a page by chance."""
_LEAST_FOUND = 0.75
_STRETCH = 1000
"""Characters of a quote that are placed at once: fewer than most pages have."""
_SPACE = re.compile(r"\s")
_WORD = rf"[{UNSPACED}]|[[\p{{L}}\p{{M}}\p{{N}}]--[{UNSPACED}]]+"
# What pdfminer and pypdf write for a glyph that they cannot name.
_GLYPH = re.compile(r"\(cid:\d+\)|/uni[\dA-F]{4,8}")


class Page:
    """`text` has one character for each of PDFium's."""

    def __init__(self, index: int, text: str) -> None:
        self.index, self.text = index, blank_markup(text)
        self.letters = squeeze(self.text)

    @cached_property
    def document(self) -> Document:
        return Document(Source(text=self.text))


class Place(NamedTuple):
    page: int
    start: int
    end: int


class _Run(NamedTuple):
    """Characters of the excerpt whose letters stand in one piece on each of `pages`."""

    start: int
    end: int
    pages: list[Page]


def find(
    source: Source, citation: Citation, hints: Sequence[int], count: int, read: Callable[[int], Page]
) -> list[Place]:
    """Where the quote stands among `count` pages, or nowhere. The chunk may start on one of `hints`."""
    places: list[Place] = []
    reach = 1 + citation.start // _STRETCH
    wanted, missing, skipped = 0, "", ""
    for left, text, start, end in _excerpts(source.text, citation.start, citation.end):
        if not (letters := len(squeeze(text[start:end]))):
            continue
        wanted += letters
        if not (pages := _likely_pages(squeeze(text), hints, reach, count, read)):
            return []
        for run in _runs(text, start, end, pages):
            piece = run._replace(start=max(run.start, start), end=min(run.end, end))
            last = places[-1] if places else None
            if place := _place(text, piece, run, (source.parent_start or 0) + left, last):
                skipped += text[start : piece.start]
                if last and _follows(last, place, len(squeeze(skipped)), read):
                    place = place._replace(start=places.pop().start)
                places.append(place)
                missing, skipped, start = f"{missing} {skipped}", "", piece.end
                hints, reach = [place.page], 1
        skipped += text[start:end]
    missing += f" {skipped}"
    # Another edition of the file may differ in just the word that matters.
    if re.search(r"\d", missing) or negates(missing) or len(squeeze(missing)) > (1 - _LEAST_FOUND) * wanted:
        return []
    return places


def _excerpts(chunk: str, start: int, end: int) -> Iterator[tuple[int, str, int, int]]:
    """Each stretch of the quote in its context: the offset, the text, and the stretch's ends in it."""
    while start < end:
        space = _SPACE.search(chunk, start + _STRETCH, min(start + _STRETCH + 100, end))
        stop = space.end() if space else min(start + _STRETCH + 100, end)
        left = max(start - _CONTEXT, 0)
        # A glyph counts as one letter that matches none. Accents, which are not counted, keep the offsets.
        text = _GLYPH.sub(
            lambda glyph: "\u0296".ljust(len(glyph[0]), "\u0301"), chunk[left : stop + _CONTEXT]
        )
        yield left, blank_markup(text), start - left, stop - left
        start = stop


def _likely_pages(
    letters: str, hints: Sequence[int], reach: int, count: int, read: Callable[[int], Page]
) -> list[Page]:
    """The pages that hold most of an excerpt, best first. The whole file is read only as a last resort."""
    last = max(len(letters) - _SAMPLE, 0)
    samples = {letters[at : at + _SAMPLE] for at in (*range(0, last, last // _SAMPLES + 1), last)}

    @cache
    def held(index: int) -> set[str]:
        on_page = read(index).letters if 0 <= index < count else ""
        return {sample for sample in samples if sample in on_page}

    near = [hint + step for hint in hints for step in range(-1, reach + 1)]
    for indexes, enough in ((hints, 0.95), ([*hints, *near], 0.6), ([*hints, *near, *range(count)], 0.3)):
        ranked = sorted(dict.fromkeys(indexes), key=lambda index: -len(held(index)))
        best = [index for index in ranked[:4] if len(held(index)) >= max(0.85 * len(held(ranked[0])), 1)]
        if not best:
            continue
        covered = set(held(best[0]))
        if covered != samples:
            best += [index + step for index in best for step in (1, -1) if 0 <= index + step < count]
            covered |= held(best[0] - 1) | held(best[0] + 1)
        if covered != samples:
            # The best page may be the first or last of three that the excerpt touches.
            best += [index for index in (best[0] + 2, best[0] - 2) if held(index) - covered]
        if len(covered) >= enough * len(samples):
            return [read(index) for index in dict.fromkeys(best)]
    return []


def _runs(text: str, start: int, end: int, pages: list[Page]) -> list[_Run]:
    """Cut the excerpt into runs of words, the longest first, and give those that touch the quote in order."""
    words = [word.span() for word in compiled(_WORD).finditer(text)]
    folded = [squeeze(text[a:b]) for a, b in words]
    letters, edges = "".join(folded), [0, *accumulate(map(len, folded))]

    def pages_with(first: int, last: int) -> Iterator[Page]:
        return (page for page in pages if letters[edges[first] : edges[last]] in page.letters)

    ends, last = [], 0  # For each word, the end of the longest run that it starts.
    for first in range(len(words)):
        last = max(last, first)
        while last < len(words) and any(pages_with(first, last + 1)):
            last += 1
        ends.append(last)

    runs, gaps = [], [(0, len(words))]
    while gaps:
        low, high = gaps.pop()
        if low == high or words[high - 1][1] <= start or words[low][0] >= end:
            continue
        first = max(range(low, high), key=lambda word: edges[min(ends[word], high)] - edges[word])
        last = min(ends[first], high)
        if edges[first] < edges[last]:
            gaps += [(low, first), (last, high)]
            a, b = words[first][0], words[last - 1][1]
            if a < end and b > start:
                a, b = a - _marks(text[max(a - 8, 0) : a][::-1]), b + _marks(text[b : b + 8])
                runs.append(_Run(a, b, list(pages_with(first, last))))
    return sorted(runs, key=lambda run: run.start)


def _marks(text: str) -> int:
    """How many marks and spaces lead away from a word, on its line."""
    return len(re.split(r"[^\W_]|\n", text, maxsplit=1)[0])


def _place(text: str, piece: _Run, run: _Run, expected: int, last: Place | None) -> Place | None:
    """Of the places that have a piece's words, the one whose surroundings are most like the chunk's."""
    words = text[piece.start : piece.end].strip()
    before, after = squeeze(text[: piece.start][-_CONTEXT:])[::-1], squeeze(text[piece.end :][:_CONTEXT])
    # Where the readings part, "5 days" may be the end of "25 days".
    beyond = {1: (before, text[run.start : piece.start]), -1: (after, text[piece.end : run.end])}
    cuts = [way for way, (in_chunk, in_run) in beyond.items() if in_chunk and not squeeze(in_run)]
    options = []
    for rank, page in enumerate(piece.pages):
        for match in {*page.document.find_exact(words), *page.document.find_loose(words)}:
            if any(_figure(words, way) != _figure(page.text[match.start : match.end], way) for way in cuts):
                continue
            leading = squeeze(page.text[max(match.start - 2 * _CONTEXT, 0) : match.start])[::-1]
            trailing = squeeze(page.text[match.end : match.end + 2 * _CONTEXT])
            sides = _agreement(before, leading), _agreement(after, trailing)
            place = Place(page.index, match.start, match.end)
            # A running header is on every page, and a formula's symbols on many.
            in_order = place > last if last else not rank
            distance = abs(match.start - expected - piece.start)
            order = sum(sides) + match.score + 0.1 * in_order, -rank, -distance, match.end - match.start
            options.append((order, max(sides), place))
    if not options:
        return None
    _, agreement, place = max(options)
    is_distinct = len(squeeze(text[run.start : run.end])) >= min(_DISTINCT, len(squeeze(text)))
    # Some loaders give each cell of a table a line, in an order of their own.
    is_cell = text[: run.start][-1:] in "\n" and text[run.end :][:1] in "\n"
    is_alone = sum(other.page == place.page for _, _, other in options) == 1
    return place if is_distinct or agreement >= 0.55 or (is_cell and is_alone) else None


def _figure(text: str, way: int) -> list[str]:
    """The digits that a text starts (1) or ends (-1) with."""
    return re.findall(r"^\d+", squeeze(text)[::way])


def _agreement(ours: str, theirs: str) -> float:
    """How alike two texts are that lead away from a quote, the nearest letters counting most."""
    sizes = [min(size, len(ours)) for size in (12, 60, _CONTEXT)]
    return sum(Indel.normalized_similarity(ours[:n], theirs[:n]) for n in sizes) / len(sizes) if ours else 0


def _follows(first: Place, second: Place, skipped: int, read: Callable[[int], Page]) -> bool:
    """Whether all that stands between two places is marks, or the word that the loader misread."""
    if first.page != second.page or second.start < first.end - 8 or second.end < first.end:
        return False
    between = squeeze(read(first.page).text[first.end : second.start])
    return len(between) <= (skipped + 3 if skipped else 0)
