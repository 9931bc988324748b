"""The cited parts of a PDF's pages, as pictures for the web page."""

import base64
import struct
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import NamedTuple

import numpy as np
import numpy.typing as npt
import pypdfium2 as pdfium

from fullcite.rendering.pdf.file import Pdf
from fullcite.types.answer import Citation, Rect

_ABOVE, _BESIDE, _MARGIN = 30, 450, 10
"""In points: what is shown over and under a quote, at most beside it, and around the ink."""
_SCALE, _MOST_PIXELS = 2, 2000
_FINE = 100


class Spot(NamedTuple):
    """A quote's rectangles in a picture: x, y, width and height, in its pixels."""

    citation: Citation
    against: bool
    boxes: list[tuple[int, int, int, int]]


class Picture(NamedTuple):
    page: int
    label: str
    """The page's printed number, where the file gives one that is not `page`."""
    width: int
    height: int
    address: str
    spots: list[Spot]


class _Line(NamedTuple):
    """A rectangle as the page is shown: turned, cropped, and measured from the top left."""

    top: float
    bottom: float
    left: float
    right: float
    quote: tuple[Citation, bool]


def pictures(pdf: Pdf, citations: Sequence[Citation], conflicts: Sequence[Citation]) -> Iterator[Picture]:
    """A strip of the page for each quote. Quotes that stand close together share one."""
    by_page: dict[int, list[tuple[Rect, tuple[Citation, bool]]]] = defaultdict(list)
    for quote in dict.fromkeys([*((c, False) for c in citations), *((c, True) for c in conflicts)]):
        for highlight in quote[0].highlights:
            by_page[highlight.page] += [(rect, quote) for rect in highlight.rects]
    for number, rects in sorted(by_page.items()):
        with pdf._page(number - 1) as page:
            lines = sorted(
                (_Line(*_as_shown(page, rect), quote) for rect, quote in rects), key=lambda x: x.top
            )
            label = page.pdf.get_page_label(number - 1)
            drawn = [
                _draw(page, strip, number, "" if label == str(number) else label) for strip in _strips(lines)
            ]
        yield from drawn


def _as_shown(page: pdfium.PdfPage, rect: Rect) -> tuple[float, float, float, float]:
    # PDFium answers in whole pixels, so ask about a much larger picture.
    width, height = (round(side * _FINE) for side in page.get_size())
    convert = pdfium.PdfPosConv(page, (0, 0, width, height, 0)).to_bitmap
    (x0, y0), (x1, y1) = convert(*rect[:2]), convert(*rect[2:])
    return min(y0, y1) / _FINE, max(y0, y1) / _FINE, min(x0, x1) / _FINE, max(x0, x1) / _FINE


def _strips(lines: list[_Line]) -> list[list[_Line]]:
    strips: list[list[_Line]] = []
    reached = -float("inf")
    for line in lines:
        if line.top - reached > 3 * _ABOVE:
            strips.append([])
        strips[-1].append(line)
        reached = max(reached, line.bottom)
    return strips


def _draw(page: pdfium.PdfPage, lines: list[_Line], number: int, label: str) -> Picture:
    width, height = page.get_size()
    first, last = min(line.left for line in lines), max(line.right for line in lines)
    left, right = max(first - _BESIDE, 0), min(last + _BESIDE, width)
    top, bottom = max(lines[0].top - _ABOVE, 0), min(max(line.bottom for line in lines) + _ABOVE, height)
    scale = min(_SCALE, _MOST_PIXELS / max(right - left, bottom - top))
    crop = (left, height - bottom, width - right, top)
    with closing(page.render(scale=scale, crop=crop, rev_byteorder=True)) as bitmap:
        pixels = bitmap.to_numpy()[:, :, :3].copy()

    # Without the page's blank margins, the words come out larger.
    inked = np.flatnonzero(pixels.min(axis=(0, 2)) < 240)
    edges = [*inked[:1], *inked[-1:], (first - left) * scale, (last - left) * scale]
    start = max(int(min(edges) - _MARGIN * scale), 0)
    pixels = pixels[:, start : int(max(edges) + _MARGIN * scale)]

    boxes = defaultdict(list)
    for line in lines:
        x, y = round((line.left - left) * scale) - start, round((line.top - top) * scale)
        boxes[line.quote].append(
            (x, y, round((line.right - line.left) * scale), round((line.bottom - line.top) * scale))
        )
    address = f"data:image/png;base64,{base64.b64encode(_png(pixels)).decode()}"
    spots = [Spot(*quote, own) for quote, own in boxes.items()]
    return Picture(number, label, pixels.shape[1], pixels.shape[0], address, spots)


def _png(pixels: npt.NDArray[np.uint8]) -> bytes:
    """Written here, as Pillow is not part of the base install."""
    height, width, _ = pixels.shape
    is_grey = bool((pixels == pixels[:, :, :1]).all())
    rows = pixels[:, :, 0] if is_grey else pixels.reshape(height, -1)
    chunks = (
        b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 0 if is_grey else 2, 0, 0, 0),
        b"IDAT" + zlib.compress(np.pad(rows, ((0, 0), (1, 0))).tobytes()),  # Each row starts with filter 0.
        b"IEND",
    )
    framed = (
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)
