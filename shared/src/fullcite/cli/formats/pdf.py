"""Reads a PDF's text page by page. Its bookmarks, where it has any, give the sections."""

import re
from collections import defaultdict
from pathlib import Path

import pypdfium2 as pdfium

from fullcite.cli.formats.document import Document, Outline, Part
from fullcite.types.errors import InputError
from fullcite.types.limits import MAX_SOURCE_CHARACTERS

_OCR = "Add a text layer first, for example with OCRmyPDF."
_ARABIC = re.compile(r"[\u0621-\u064a\ufb50-\ufdff\ufe70-\ufefc]{3}")


def read_pdf(path: Path) -> Document:
    try:
        # PDFium reads what it needs from the stream, so a file of large pictures costs no memory.
        with path.open("rb") as stream, pdfium.PdfDocument(stream) as pdf:
            return _read(pdf)
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise InputError("it is encrypted. Save a copy without the password.") from None
        raise InputError("it is damaged, or is not a PDF. Download or export it again.") from None


def _read(pdf: pdfium.PdfDocument) -> Document:
    bookmarks = defaultdict(list)
    for bookmark in pdf.get_toc():
        if target := bookmark.get_dest():
            bookmarks[target.get_index()].append((bookmark.level, " ".join(bookmark.get_title().split())))
    outline, scanned, length = Outline(), [], 0
    for index, page in enumerate(pdf):
        text = _text(page.get_textpage())
        if not text.strip() and next(page.get_objects(), None):
            scanned.append(index + 1)
        page.close()
        if (length := length + len(text)) > MAX_SOURCE_CHARACTERS:
            raise InputError(f"it has more than {MAX_SOURCE_CHARACTERS:,} characters. Split it.")
        _file_page(outline, text, index + 1, bookmarks[index])
    if scanned and not outline.parts:
        raise InputError(f"it is scanned: its pages are pictures with no text. {_OCR}")
    pages = ", ".join(map(str, scanned[:10])) + (f" and {len(scanned) - 10} more" if scanned[10:] else "")
    notes = [f"it has scanned pages, which were not read: {pages}. {_OCR}"] if scanned else []
    if any(_ARABIC.search(part.text) for part in outline.parts):
        notes.append(
            "it has Arabic text, which comes out of a PDF in the wrong order. Give it as text or HTML."
        )
    # The title in a PDF's properties is too often a template's, so the file's name stands for it.
    return Document(outline.parts, notes=notes)


def _text(page: pdfium.PdfTextPage) -> str:
    """A broken word comes out as "re-", a line break and "funds", which citing reads as one word."""

    def mended(broken: re.Match[str]) -> str:
        # PDFium makes up a space before a hyphen that is drawn apart. A typed space makes it a dash.
        index, length = page.search(broken[0], match_case=True).get_next() or (-1, 0)
        return (
            f"{broken[1]}-" if pdfium.raw.FPDFText_IsGenerated(page, index + length - 2) == 1 else broken[0]
        )

    # The other hyphens it has recognised, and marked.
    text = page.get_text_bounded().replace("\r\n", "\n").replace("\x02", "-\n")
    return re.sub(r"\b([^\W\d]++) -(?=\n[^\W\d])", mended, text) if " -\n" in text else text


def _file_page(outline: Outline, text: str, page: int, bookmarks: list[tuple[int, str]]) -> None:
    at = 0
    for level, title in bookmarks:
        # The page may number a heading that the bookmark does not, and may break it over lines.
        letters = r"\s*".join(map(re.escape, title.replace(" ", "")))
        found = re.compile(rf"^(?:(?:\w+ )?[\dA-Z][\d.]*[.:]? )?{letters} ?$", re.M | re.I).search(text, at)
        start, end = found.span() if found else (at, at)
        outline.text(Part(text[at:start], page=page))
        if found:
            outline.heading(level, title, Part(found[0], page=page))
        else:
            # Named, it would be put over whatever comes before it on the page.
            outline.heading(level, "")
        at = end
    outline.text(Part(text[at:], page=page))
