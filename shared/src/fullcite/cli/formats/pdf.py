"""Reads a PDF's text page by page. Its bookmarks, where it has any, give the sections."""

import re
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

import pypdfium2 as pdfium

from fullcite.cli.formats.document import Document, Outline, Part
from fullcite.cli.formats.pdf_lines import lines_of
from fullcite.cli.formats.pdf_margins import sort_out
from fullcite.text.boundaries import has_stop
from fullcite.text.sentences import split_sentences
from fullcite.types.errors import InputError
from fullcite.types.limits import MAX_SOURCE_CHARACTERS

_OCR = "Add a text layer first, for example with OCRmyPDF."
_NEARBY = 1500
"""Enough text on each side of a page break to tell how long its lines are."""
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
    texts, scanned, length = [], [], 0
    for index, page in enumerate(pdf):
        texts.append(lines := lines_of(page))
        if not lines and next(page.get_objects(), None):
            scanned.append(index + 1)
        page.close()
        if (length := length + sum(len(line.text) for line in lines)) > MAX_SOURCE_CHARACTERS:
            raise InputError(f"it has more than {MAX_SOURCE_CHARACTERS:,} characters. Split it.")
    outline, asides = Outline(), []
    for index, (body, aside) in enumerate(sort_out(texts)):
        _file_page(outline, body, index + 1, bookmarks[index])
        asides += [Part(text, page=index + 1) for text in aside]
    parts = sorted([*_with_whole_sentences(outline.parts), *asides], key=lambda part: part.page or 0)
    if scanned and not parts:
        raise InputError(f"it is scanned: its pages are pictures with no text. {_OCR}")
    pages = ", ".join(map(str, scanned[:10])) + (f" and {len(scanned) - 10} more" if scanned[10:] else "")
    notes = [f"it has scanned pages, which were not read: {pages}. {_OCR}"] if scanned else []
    if any(_ARABIC.search(part.text) for part in parts):
        notes.append(
            "it has Arabic text, which comes out of a PDF in the wrong order. Give it as text or HTML."
        )
    # The title in a PDF's properties is too often a template's, so the file's name stands for it.
    return Document(parts, notes=notes)


def _with_whole_sentences(parts: list[Part]) -> list[Part]:
    """A sentence that runs over a page break goes to the page that it starts on."""
    whole = parts[:1]
    for before, part in pairwise(parts):
        if part.section == before.section and part.page == (before.page or 0) + 1:
            last, text = whole[-1].text.rstrip(), part.text.lstrip()
            if rest := _rest_of_sentence(last[-_NEARBY:], text[:_NEARBY]):
                whole[-1] = whole[-1]._replace(text=f"{last}\n{text[:rest]}")
                part = part._replace(text=text[rest:].lstrip())
        whole += [part] if part.text else []
    return whole


def _rest_of_sentence(before: str, after: str) -> int:
    """How much of `after` ends the sentence that `before` leaves open. A table's rows have no full stop."""
    seam = len(before) + 1
    ends = (end - seam for start, end in split_sentences(f"{before}\n{after}") if start < len(before) < end)
    rest = next(ends, 0)
    return rest if has_stop(re.sub(r"(?:\[\d+\])+$", "", after[:rest])) or after[:rest].endswith(":") else 0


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
