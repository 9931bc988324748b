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
_BATCH = 400
"""Words that are cut into runs at once, which keeps a long quote's time linear."""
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
    left = max(citation.start - _CONTEXT, 0)
    text = blank_markup(source.text[left : citation.end + _CONTEXT])
    text = _GLYPH.sub(lambda glyph: " " * len(glyph[0]), text)
    start, end = citation.start - left, citation.end - left
    if not (wanted := len(squeeze(text[start:end]))):
        return []
    pages = _likely_pages(squeeze(text), hints, 1 + citation.start // 1000, count, read)
    expected = (source.parent_start or 0) + left

    places: list[Place] = []
    missing, reached = "", start
    for run in _runs(text, start, end, pages):
        piece = run._replace(start=max(run.start, start), end=min(run.end, end))
        if not (place := _place(text, piece, run, expected)):
            continue
        skipped = text[reached : piece.start]
        missing, reached = f"{missing} {skipped}", piece.end
        if places and _follows(places[-1], place, len(squeeze(skipped)), read):
            place = place._replace(start=places.pop().start)
        places.append(place)
    missing += f" {text[reached:end]}"
    # Another edition of the file may differ in just the word that matters.
    if re.search(r"\d", missing) or negates(missing) or len(squeeze(missing)) > (1 - _LEAST_FOUND) * wanted:
        return []
    return places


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
        if len(held(best[0])) < len(samples):
            best += [index + step for index in best for step in (1, -1) if 0 <= index + step < count]
        if len(held(best[0]).union(*(held(i) for i in best if abs(i - best[0]) == 1))) >= enough * len(
            samples
        ):
            return [read(index) for index in dict.fromkeys(best)]
    return []


def _runs(text: str, start: int, end: int, pages: list[Page]) -> Iterator[_Run]:
    """Cut the excerpt into runs of words, the longest first, and give those that touch the quote in order."""
    spans = [word.span() for word in compiled(_WORD).finditer(text)]
    for batch in range(0, len(spans), _BATCH):
        words = spans[batch : batch + _BATCH]
        folded = [squeeze(text[a:b]) for a, b in words]
        letters, edges = "".join(folded), [0, *accumulate(map(len, folded))]

        ends, last = [], 0  # For each word, the end of the longest run that it starts.
        for first in range(len(words)):
            last = max(last, first)
            while last < len(words) and any(
                letters[edges[first] : edges[last + 1]] in p.letters for p in pages
            ):
                last += 1
            ends.append(last)

        runs, gaps = [], [(0, len(words))]
        while gaps:
            low, high = gaps.pop()
            if low == high or words[high - 1][1] <= start or words[low][0] >= end:
                continue
            first = max(range(low, high), key=lambda word: edges[min(ends[word], high)] - edges[word])
            last = min(ends[first], high)
            if run := letters[edges[first] : edges[last]]:
                gaps += [(low, first), (last, high)]
                # With the marks that cling to its two ends.
                a = words[first][0] - len(_marks(text[max(words[first][0] - 8, 0) : words[first][0]][::-1]))
                b = words[last - 1][1] + len(_marks(text[words[last - 1][1] : words[last - 1][1] + 8]))
                if words[first][0] < end and words[last - 1][1] > start:
                    runs.append(_Run(a, b, [page for page in pages if run in page.letters]))
        yield from sorted(runs, key=lambda run: run.start)


def _marks(text: str) -> str:
    return re.split(r"[^\W_]|\n", text, maxsplit=1)[0]


def _place(text: str, piece: _Run, run: _Run, expected: int) -> Place | None:
    """Of the places that have a piece's words, the one whose surroundings are most like the chunk's."""
    words = text[piece.start : piece.end].strip()
    before, after = squeeze(text[: piece.start][-_CONTEXT:])[::-1], squeeze(text[piece.end :][:_CONTEXT])
    options = []
    for rank, page in enumerate(piece.pages):
        for match in {*page.document.find_exact(words), *page.document.find_loose(words)}:
            sides = (
                _agreement(
                    before, squeeze(page.text[max(match.start - 2 * _CONTEXT, 0) : match.start])[::-1]
                ),
                _agreement(after, squeeze(page.text[match.end : match.end + 2 * _CONTEXT])),
            )
            distance = abs(match.start - expected - piece.start)
            order = sum(sides) + match.score, -rank, -distance, match.end - match.start
            options.append((order, max(sides), Place(page.index, match.start, match.end)))
    if not options:
        return None
    _, agreement, place = max(options)
    is_distinct = len(squeeze(text[run.start : run.end])) >= min(_DISTINCT, len(squeeze(text)))
    return place if is_distinct or agreement >= 0.55 else None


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
