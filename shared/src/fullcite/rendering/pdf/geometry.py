"""What PDFium knows of a page's characters: their text, and the rectangles around a run of them."""

import ctypes
import math
import re
from collections.abc import Iterator
from statistics import median, mode

import pypdfium2 as pdfium

from fullcite.types.answer import Rect

_PAIR = re.compile("[\ud800-\udbff][\udc00-\udfff]")
_HALF = re.compile("[\ud800-\udfff]")


def characters_of(page: pdfium.PdfPage) -> pdfium.PdfTextPage:
    """PDFium orders words as the page is shown, which scrambles them unless their letters stand upright."""
    characters, shown = page.get_textpage(), page.get_rotation()
    count = characters.count_chars()
    turn = mode([_turn(characters, index) for index in range(0, count, count // 24 + 1)] or [shown])
    if turn != shown:
        page.set_rotation(turn)
        try:
            return page.get_textpage()
        finally:
            page.set_rotation(shown)
    return characters


def text_of(page: pdfium.PdfTextPage) -> str:
    """One character for each of PDFium's, so that an offset is also an index for its boxes."""
    text: str = page.get_text_range()
    if len(text) != (count := page.count_chars()):
        # Its own text leaves some characters out, and Python joins the halves of others.
        codes = (pdfium.raw.FPDFText_GetUnicode(page.raw, index) for index in range(count))
        text = "".join(chr(min(code, 0x10FFFF)) for code in codes)
        text = _PAIR.sub(
            lambda pair: pair[0].encode("utf-16", "surrogatepass").decode("utf-16") + "\u200d", text
        )
        text = _HALF.sub("\ufffd", text)
    # Its two signs for a hyphen that breaks a word.
    return text.replace("\x02", "-").replace("\ufffe", "-")


def rects_of(page: pdfium.PdfTextPage, text: str, start: int, end: int, visible: Rect) -> Iterator[Rect]:
    """One for each line or table cell that the characters fill, as far as it is inside `visible`."""
    for upright, boxes in _lines(page, text, start, end):
        # A symbol's font may claim three lines' height, so the line's usual height stands for all.
        low, high = median(box[1] for box in boxes), median(box[3] for box in boxes)
        rect = _turned((min(box[0] for box in boxes), low, max(box[2] for box in boxes), high), upright)
        left, bottom = max(rect[0], visible[0]), max(rect[1], visible[1])
        right, top = min(rect[2], visible[2]), min(rect[3], visible[3])
        if left < right and bottom < top:
            yield round(left, 2), round(bottom, 2), round(right, 2), round(top, 2)


def _lines(page: pdfium.PdfTextPage, text: str, start: int, end: int) -> list[tuple[bool, list[Rect]]]:
    """The characters' boxes, turned so that each line runs along x, and whether it did so already."""
    lines: list[tuple[bool, list[Rect]]] = []
    for index in range(start, end):
        if text[index].isspace():
            continue
        upright = _turn(page, index) in (0, 180)
        box = _turned(page.get_charbox(index, loose=True), upright)
        if not all(map(math.isfinite, box)) or box[3] <= box[1]:
            continue
        if lines and lines[-1][0] == upright and _is_next(lines[-1][1][-1], box):
            lines[-1][1].append(box)
        else:
            lines.append((upright, [box]))
    return lines


def _turn(page: pdfium.PdfTextPage, index: int) -> int:
    """The page rotation at which a character reads from left to right."""
    matrix = pdfium.raw.FS_MATRIX()
    pdfium.raw.FPDFText_GetMatrix(page.raw, index, ctypes.byref(matrix))
    if abs(matrix.a) >= abs(matrix.b):
        return 0 if matrix.a >= 0 else 180
    return 90 if matrix.b > 0 else 270


def _is_next(last: Rect, box: Rect) -> bool:
    height = min(last[3] - last[1], box[3] - box[1])
    shared = min(last[3], box[3]) - max(last[1], box[1])
    return shared > height / 2 and max(box[0] - last[2], last[0] - box[2]) < 1.5 * height


def _turned(box: Rect, upright: bool) -> Rect:
    return box if upright else (box[1], box[0], box[3], box[2])
