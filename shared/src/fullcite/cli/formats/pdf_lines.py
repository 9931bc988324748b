"""The lines of one page of a PDF, with where they stand, and without the numbers in its margin."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from ctypes import c_double
from itertools import pairwise
from typing import NamedTuple

import pypdfium2 as pdfium

from fullcite.cli.formats.marks import RAISED, with_marks
from fullcite.rendering.pdf.geometry import characters_of

# PDFium joins the lines of a word that it sees to be hyphenated, and puts this in the hyphen's place.
_HYPHEN = "\x02"
_LINE = re.compile(rf"[^\s{_HYPHEN}](?:[^\r\n{_HYPHEN}]*[^\s{_HYPHEN}])?{_HYPHEN}?")
_EDGE_NUMBER = re.compile(r"\A\d{1,4}(?: +|\Z)| +\d{1,4}\Z")


class Line(NamedTuple):
    text: str
    height: float
    """Of its baseline, in points above the foot of the page."""
    size: float
    """Of its type."""
    level: float
    """The share of the page that is below it."""


class _Letter(NamedTuple):
    """Measured along its own line of writing, so that a page may be turned."""

    x: float
    y: float
    size: float
    level: float
    """-1 off the page."""


class _Page:
    def __init__(self, page: pdfium.PdfPage) -> None:
        self._textpage = characters_of(page)
        self._raw, self._box = self._textpage.raw, page.get_bbox()
        self._letters: dict[int, _Letter] = {}
        count = self._textpage.count_chars()
        text = self._textpage.get_text_range().replace("\ufffe", _HYPHEN)
        # Places in the text must be PDFium's own, and its quick way leaves out control characters.
        if len(text) != count:
            codes = (pdfium.raw.FPDFText_GetUnicode(self._raw, at) for at in range(count))
            text = "".join(chr(code) if 0 < code < 0x110000 else " " for code in codes)
        self.text: str = text.replace(RAISED, " ")

    def origin(self, at: int) -> tuple[float, float]:
        x, y = c_double(), c_double()
        pdfium.raw.FPDFText_GetCharOrigin(self._raw, at, x, y)
        return x.value, y.value

    def letter(self, at: int) -> _Letter:
        if at not in self._letters:
            self._letters[at] = self._measure(at)
        return self._letters[at]

    def _measure(self, at: int) -> _Letter:
        matrix = pdfium.raw.FS_MATRIX()
        pdfium.raw.FPDFText_GetMatrix(self._raw, at, matrix)
        (x, y), (left, foot, right, top) = self.origin(at), self._box
        width = math.hypot(matrix.a, matrix.b) or 1
        cos, sin = matrix.a / width, matrix.b / width
        size = pdfium.raw.FPDFText_GetFontSize(self._raw, at) * (matrix.d * cos - matrix.c * sin)
        across, up = (x - left) / (right - left or 1), (y - foot) / (top - foot or 1)
        level = 0.5 + (up - 0.5) * cos - (across - 0.5) * sin if 0 <= across <= 1 and 0 <= up <= 1 else -1
        return _Letter(x * cos + y * sin, y * cos - x * sin, abs(size), level)

    def is_made_up(self, at: int) -> bool:
        return bool(pdfium.raw.FPDFText_IsGenerated(self._raw, at) == 1)


def lines_of(pdf_page: pdfium.PdfPage) -> list[Line]:
    """A broken word ends its line with a hyphen, which citing reads past."""
    page = _Page(pdf_page)
    spans = [span for line in _LINE.finditer(page.text) for span in _unstacked(page, line)]
    # What is off the page is not seen.
    spans = [
        (start, end) for start, end in spans if max(page.letter(at).level for at in (start, end - 1)) >= 0
    ]
    lines: list[Line] = []
    last = None
    for start, end in _without_line_numbers(page, spans):
        text = _written(page, start, end)
        inner = (page.letter(at) for at in ((start + end) // 2, start, end - 1))
        main = max(inner, key=lambda letter: letter.size)
        first = page.letter(start)
        if last and _is_next(first, last):
            # PDFium may break a line where it steps up to a mark, or down from one.
            joint = RAISED if _is_raised(first, last) else " " * (first.x - last.x > 0.7 * last.size)
            lines[-1] = lines[-1]._replace(text=lines[-1].text + joint + text)
        else:
            lines.append(Line(text, main.y, main.size, main.level))
        last = page.letter(end - 1)
    return [line._replace(text=_whole_letters(with_marks(line.text))) for line in lines]


def _unstacked(page: _Page, line: re.Match[str]) -> Iterator[tuple[int, int]]:
    """PDFium takes single digits, one below the other, for one number that is written downwards."""
    places = range(line.start() + 1, line.end()) if line[0].isdigit() else ()
    breaks = [at for at in places if page.letter(at - 1).y - page.letter(at).y > 0.8 * page.letter(at).size]
    return pairwise([line.start(), *breaks, line.end()])


def _whole_letters(text: str) -> str:
    """PDFium gives a letter beyond U+FFFF in two halves."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _is_next(letter: _Letter, before: _Letter) -> bool:
    size = max(letter.size, before.size)
    return 0 < letter.x - before.x < 3 * size and abs(letter.y - before.y) < 0.7 * size


def _is_raised(mark: _Letter, beside: _Letter) -> bool:
    return mark.size < 0.95 * beside.size and 0.15 < (mark.y - beside.y) / beside.size < 0.8


def _written(page: _Page, start: int, end: int) -> str:
    letters = list(page.text[start:end])
    for number in re.compile(r"[-−]?\d+").finditer(page.text, start, end):
        # Each digit, with its neighbours. Only a change of level is worth a closer look.
        first = number.start() - 1 - (page.text[number.start() - 1] == " ")
        places = [at for at in range(max(first, start), min(number.end() + 2, end)) if page.text[at] != " "]
        levels = {at: page.origin(at)[1] for at in places}
        for left, right in pairwise(places):
            if levels[left] == levels[right]:
                continue
            if right < number.end() and _is_raised(page.letter(right), page.letter(left)):
                letters[right - start] = RAISED + page.text[right]
                if left + 1 < right and page.is_made_up(left + 1):
                    letters[left + 1 - start] = ""
            elif left + 1 == right and page.text[right].isalnum():
                # A footnote's own number, before its text.
                letters[left - start] += " " * _is_raised(page.letter(left), page.letter(right))
    # PDFium makes up a space before a hyphen that is drawn apart. A typed space makes it a dash.
    if re.search(r"[^\W\d] -\Z", page.text[max(start, end - 3) : end]) and page.is_made_up(end - 2):
        letters[-2] = ""
    return "".join(letters).replace(_HYPHEN, "-")


def _without_line_numbers(page: _Page, spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """They count evenly, in a column of their own, beside sentences that run from line to line."""
    if sum(1 for span in spans if _EDGE_NUMBER.search(page.text[slice(*span)])) < 3:
        return spans
    for side in (1, -1):
        numbers = dict(_edge_numbers(page, spans, side))
        steps = Counter(later - number for (number, _), (later, _) in pairwise(numbers.values()))
        if len(numbers) < 3 or max(steps[1], steps[2], steps[5], steps[10]) < max(2, 0.8 * steps.total()):
            continue
        kept = [numbers[span][1] if span in numbers else span for span in spans]
        kept = [(start, end) for start, end in kept if start < end]
        texts = [page.text[start:end] for start, end in kept]
        running = sum(
            len(re.findall(r"[^\W\d]{2,}", text)) > 5 and text[-1] not in ".%)" and following[0].islower()
            for text, following in pairwise(texts)
        )
        if running * 5 >= len(texts) > 0:
            return kept
    return spans


def _edge_numbers(
    page: _Page, spans: list[tuple[int, int]], side: int
) -> Iterator[tuple[tuple[int, int], tuple[int, tuple[int, int]]]]:
    """For each line with a number left (1) or right (-1) of all the words: that, and the line's rest."""
    found, margins = [], []
    for start, end in spans:
        rest = start, end
        for number in _EDGE_NUMBER.finditer(page.text[start:end]):
            inside = (start + number.end(), end) if number.start() == 0 else (start, start + number.start())
            x = side * page.letter(start + number.start() + number[0].index(number[0].strip())).x
            if inside[0] == inside[1] or x < min(
                side * page.letter(at).x for at in (inside[0], inside[1] - 1)
            ):
                found.append((x, (start, end), int(number[0]), rest := inside))
        # A header or a footer may reach into the margin.
        if (
            rest[0] < rest[1]
            and 0.07 < (letter := page.letter(rest[0] if side > 0 else rest[1] - 1)).level < 0.93
        ):
            margins.append(side * letter.x - letter.size)
    margin = min(margins, default=-math.inf)
    return ((span, (number, rest)) for x, span, number, rest in found if x < margin)
