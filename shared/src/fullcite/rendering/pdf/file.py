"""An open PDF, which keeps the text of the pages that it has read."""

import os
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Self

import pypdfium2 as pdfium

from fullcite.rendering.pdf.geometry import characters_of, rects_of, text_of
from fullcite.rendering.pdf.search import Page, find
from fullcite.selection.metadata import by_plain_key
from fullcite.types.answer import Citation, Highlight, Rect
from fullcite.types.errors import InputError
from fullcite.types.source import Source

_LOCK = threading.RLock()
"""PDFium crashes if two threads are in it, even for different files."""


class Pdf:
    """A PDF to find quotes in. Keep it open to spare later answers the reading of its pages."""

    _document: pdfium.PdfDocument | None = None

    def __init__(self, file: str | os.PathLike[str] | bytes, *, password: str | None = None) -> None:
        if not isinstance(file, str | os.PathLike | bytes):
            raise InputError(f"Give a PDF as its path or its bytes, not as {type(file).__name__}.")
        self._file = file if isinstance(file, bytes) else Path(os.path.abspath(file))
        self._name = "the PDF" if isinstance(file, bytes) else os.fspath(file)
        self._password = password
        self._pages: dict[int, Page] = {}
        with _LOCK:
            self._document = self._open()

    def locate(self, source: Source, citation: Citation) -> tuple[Highlight, ...]:
        """A highlight for each page that the quote stands on. None if this file does not show it."""
        if source.text[citation.start : citation.end] != citation.snippet:
            raise InputError(f"The citation does not quote this source. Give the source {citation.doc_id!r}.")
        found: dict[int, list[Rect]] = {}
        with _LOCK:
            places = find(source, citation, self._hints(source), len(self._opened), self._read)
            for index in sorted({place.page for place in places}):
                with self._page(index) as page:
                    characters, text, visible = characters_of(page), self._pages[index].text, page.get_bbox()
                    spans = ((start, end) for on, start, end in places if on == index)
                    found[index] = [r for span in spans for r in rects_of(characters, text, *span, visible)]
        return tuple(Highlight(page=index + 1, rects=tuple(rects)) for index, rects in found.items() if rects)

    def close(self) -> None:
        with _LOCK:
            if self._document is not None:
                self._document.close()
                self._document = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __del__(self) -> None:
        self.close()  # PDFium's own finaliser would not take the lock.

    @contextmanager
    def _page(self, index: int) -> Iterator[pdfium.PdfPage]:
        with _LOCK, closing(self._opened[index]) as page:
            yield page

    @contextmanager
    def _copy(self) -> Iterator[pdfium.PdfDocument]:
        """The file opened again, to be changed in memory."""
        with _LOCK, closing(self._open()) as document:
            yield document

    @property
    def _opened(self) -> pdfium.PdfDocument:
        if self._document is None:
            raise InputError("This Pdf is closed. Use it inside its `with` block, or open it again.")
        return self._document

    def _open(self) -> pdfium.PdfDocument:
        if isinstance(self._file, Path) and not os.path.isfile(self._file):
            raise InputError(
                f"There is no file {self._name}. Give the PDF's path, or its bytes: none is fetched."
            )
        try:
            return pdfium.PdfDocument(self._file, password=self._password)
        except pdfium.PdfiumError as error:
            why = {
                pdfium.raw.FPDF_ERR_PASSWORD: "it is encrypted. Open it as Pdf(file, password=…).",
                pdfium.raw.FPDF_ERR_SECURITY: "it is encrypted. Save a copy without the encryption.",
                pdfium.raw.FPDF_ERR_FILE: "it cannot be opened. Check its permissions.",
            }.get(error.err_code, "it is damaged, or is not a PDF. Download or export it again.")
            raise InputError(f"Cannot read {self._name}: {why}") from None

    def _read(self, index: int) -> Page:
        if index not in self._pages:
            try:
                with self._page(index) as page:
                    text = text_of(characters_of(page))
            except pdfium.PdfiumError:
                text = ""  # One damaged page does not hide the others.
            self._pages[index] = Page(index, text)
        return self._pages[index]

    def _hints(self, source: Source) -> list[int]:
        """Loaders count pages from 0 or from 1, or give the printed label. The text has the last word."""
        if source.page is None:
            return []
        is_counted = isinstance(source.page, int) and 0 < source.page <= len(self._opened)
        counted = [int(source.page) - 1] if is_counted else []
        labelled = self._labels.get(str(source.page), [])
        keys = by_plain_key(source.metadata)
        return labelled + counted if "pagelabel" in keys and "page" not in keys else counted + labelled

    @cached_property
    def _labels(self) -> dict[str, list[int]]:
        labels: dict[str, list[int]] = {}
        for index in range(len(self._opened)):
            labels.setdefault(self._opened.get_page_label(index), []).append(index)
        return labels
