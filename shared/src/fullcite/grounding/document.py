"""Finds a piece of a quote in one source."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from rapidfuzz.distance import Indel, Levenshtein

from fullcite.text.words import blank_markup, compiled, fold, is_unspaced, spaced, squeeze, word_spans
from fullcite.types.source import Source

SIMILAR = 0.75
"""The least share of their letters that a quote and its match have in common."""

_MOST_REPEATS = 1000
_BLOCK = 256
_LONGEST_WORD = 48
_ANCHORS = 12
_END = 8
_SENTENCE_END = re.compile(r"[.!?]\s|[。！？]")
_SAME_MARK = str.maketrans("“”„«»'!?。", '""""""...')


class Match(NamedTuple):
    start: int
    end: int
    score: float


class _Letters(NamedTuple):
    """A text's folded letters and digits, which spacing, hyphens and Markdown do not disturb."""

    text: str
    """The source's text with its link targets blanked."""
    letters: str
    block_starts: list[int]

    def offset(self, position: int) -> int:
        """Where in the text the letter at a position stands."""
        block = bisect_right(self.block_starts, max(position, 0)) - 1
        start, skipped = block * _BLOCK, position - self.block_starts[block]
        piece = self.text[start : start + _BLOCK]
        return start + bisect_right(
            range(1, len(piece) + 1), skipped, key=lambda end: len(squeeze(piece[:end]))
        )


class Document:
    """A source, prepared for loose search when that is first needed."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self._letters: _Letters | None = None

    def find_exact(self, quote: str) -> list[Match]:
        text = self.source.text
        return [
            Match(at, at + len(quote), 1.0)
            for at in _occurrences(text, quote, _MOST_REPEATS)
            if _is_boundary(text, at) and _is_boundary(text, at + len(quote))
        ]

    def find_loose(self, quote: str) -> list[Match]:
        """The runs of whole words that are most like the quote."""
        wanted = squeeze(blank_markup(quote))
        if not wanted:
            return []
        prepared = self._letters = self._letters or _prepare(self.source.text)
        places = list(_occurrences(prepared.letters, wanted, 100))
        matches = [_fit(prepared, quote, wanted, at, 0) for at in places]
        if not any(match.score == 1 for match in matches):
            slack = len(wanted) // 6 + 10
            places = _likely_places(prepared.letters, wanted)
            matches = [_fit(prepared, quote, wanted, at, slack) for at in places]
        return [_with_punctuation(prepared.text, quote, match) for match in matches if match.score >= SIMILAR]


def _prepare(text: str) -> _Letters:
    text = blank_markup(text)
    blocks = [squeeze(text[at : at + _BLOCK]) for at in range(0, len(text), _BLOCK)]
    return _Letters(text, "".join(blocks), [0, *accumulate(map(len, blocks))])


def _occurrences(text: str, part: str, limit: int) -> Iterator[int]:
    at = -1
    for _ in range(limit):
        if (at := text.find(part, at + 1)) < 0:
            return
        yield at


def _is_boundary(text: str, at: int) -> bool:
    """Whether a span may start or end here without splitting a word or a grapheme."""
    if at in (0, len(text)) or text[at] == " " or text[at : at + 2] in (".", ". ", ", ", ".\n", "。"):
        return True
    if text[at - 1] == " " and text[at].isascii():
        return True
    start, end = max(at - _LONGEST_WORD, 0), at + _LONGEST_WORD
    if any(left < at < right for left, right in word_spans(text, start, end)):
        return False
    if text[at - 1 : at + 1].isascii():
        return True
    return any(grapheme.start() == at for grapheme in compiled(r"\X").finditer(text, start, end))


def _likely_places(letters: str, wanted: str) -> list[int]:
    """Where the quote may start. A drifted quote still shares short runs of letters with its source."""
    dense = sum(map(is_unspaced, wanted[:8] + wanted[-8:])) > 4 if not wanted.isascii() else False
    size = min(max(len(wanted) // 4, 2), 3 if dense else 7)
    starts = {
        at - offset
        for offset in range(0, len(wanted) - size + 1, max(size // 2, len(wanted) // _ANCHORS, 1))
        for at in _occurrences(letters, wanted[offset : offset + size], 40)
    }
    rough = [
        (-Indel.normalized_similarity(wanted, letters[max(at, 0) : at + len(wanted)], score_cutoff=0.55), at)
        for at in starts
    ]
    rough.sort()
    places: list[int] = []
    for score, at in rough:
        if score == 0 or score > rough[0][0] + 0.12 or len(places) == 12:
            break
        if all(abs(at - place) > len(wanted) // 2 for place in places):
            places.append(at)
    return places


def _fit(prepared: _Letters, quote: str, wanted: str, at: int, slack: int) -> Match:
    """The match at a place. Most quotes drift only in the middle, and then their two ends fix it."""
    letters, text = prepared.letters, prepared.text
    ends = []
    for piece, expected in ((wanted[:_END], at), (wanted[-_END:], at + max(len(wanted) - _END, 0))):
        window = max(expected - slack, 0), expected + slack + len(piece)
        if letters.count(piece, *window) == 1:
            ends.append(letters.find(piece, *window))
    if len(ends) == 2 and ends[0] <= ends[1]:
        first, last = ends[0], ends[1] + len(wanted[:_END])
        start, end = prepared.offset(first), prepared.offset(last - 1) + 1
        if _is_boundary(text, start) and _is_boundary(text, end):
            return Match(start, end, Indel.normalized_similarity(wanted, letters[first:last]))
    return _fit_words(prepared, quote, wanted, at, slack)


def _fit_words(prepared: _Letters, quote: str, wanted: str, at: int, slack: int) -> Match:
    """The run of whole words, within `slack` letters of a place, that takes the fewest edits to quote."""
    text = prepared.text
    left, right = prepared.offset(at - slack), prepared.offset(at + len(wanted) + slack)
    left = max(left - _LONGEST_WORD, text.rfind(" ", max(left - _LONGEST_WORD, 0), max(left - 2, 0)), 0)
    right += (text[right + 2 : right + _LONGEST_WORD] + " ").index(" ") + 3
    # The margins may have cut a word in two.
    spans = [(a, b) for a, b in word_spans(text, left, right) if (a > left or not left) and b < right]
    if not spans:
        return Match(0, 0, 0.0)
    words = [squeeze(text[a:b]) for a, b in spans]
    edges = [0, *accumulate(map(len, words))]
    letters = "".join(words)
    block = spans[0][0] // _BLOCK
    at -= prepared.block_starts[block] + len(squeeze(text[block * _BLOCK : spans[0][0]]))

    def near(position: int, lowest: int, highest: int) -> range:
        low, high = bisect_right(edges, position - slack) - 1, bisect_left(edges, position + slack)
        low, high = min(max(low, lowest), highest), max(min(high, highest), lowest)
        return range(low, high + 1, (high - low) // 64 + 1)

    def cost(start: int, end: int) -> tuple[int, int]:
        return Levenshtein.distance(wanted, letters[start:end]), abs(end - start - len(wanted))

    first = min(near(at, 0, len(words) - 1), key=lambda word: cost(edges[word], at + len(wanted)))
    last = min(
        near(at + len(wanted), first + 1, len(words)), key=lambda word: cost(edges[first], edges[word])
    )
    if letters[edges[first] : edges[last]] != wanted:
        first, last = _settle_ends(text, spans, words, quote, first, last)
    score = Indel.normalized_similarity(wanted, letters[edges[first] : edges[last]])
    return Match(spans[first][0], spans[last - 1][1], score)


def _settle_ends(
    text: str, spans: list[tuple[int, int]], words: list[str], quote: str, first: int, last: int
) -> tuple[int, int]:
    """Correct the ends of a run by whole words, where counting letters misleads."""
    quoted = spaced(quote).split()

    def settle(edge: int, inward: int, room: int, outermost: list[str]) -> int:
        def same_sentence(word: int) -> bool:
            low, high = sorted((edge, word))
            return not _SENTENCE_END.search(text, spans[low][1], spans[high][0])

        if words[edge] in outermost:
            return edge
        # Leaving "It" unmatched takes fewer edits than matching "It is not", but it would hide the "not".
        for word in range(edge - inward, edge - 5 * inward, -inward):
            if 0 <= word < len(words) and words[word] in outermost and same_sentence(word):
                return word
        # A word or two of the next sentence may happen to share letters with what the quote added.
        for word in range(edge, edge + min(room, 3) * inward, inward):
            if words[word] in quoted:
                break
            if not same_sentence(word + inward):
                return word + inward
        return edge

    first = settle(first, 1, last - first - 1, quoted[:1])
    return first, settle(last - 1, -1, last - first - 1, quoted[-1:]) + 1


def _with_punctuation(text: str, quote: str, match: Match) -> Match:
    """Take in the marks around a match that the quote has at its ends too."""
    start = match.start - _shared_marks(quote[:8], text[max(match.start - 8, 0) : match.start][::-1])
    end = match.end + _shared_marks(quote[:-9:-1], text[match.end : match.end + 200])
    return Match(
        start if start == match.start or _is_boundary(text, start) else match.start,
        end if end == match.end or _is_boundary(text, end) else match.end,
        match.score,
    )


def _shared_marks(quote_edge: str, beyond: str) -> int:
    """How far to go into `beyond`, the text that leads away from a match, to get the quote's marks."""
    marks: list[str] = []
    for character in quote_edge:
        if unicodedata.category(character)[0] in "LMN":
            break
        marks += fold(character).translate(_SAME_MARK).strip()
    taken = 0
    for count, character in enumerate(beyond, 1):
        if not marks or character.isalnum() or character == "\n":
            break
        if (mark := fold(character).translate(_SAME_MARK)) in marks:
            marks.remove(mark)
            taken = count
    return taken
