"""A copy of a PDF with a highlight annotation on each quote."""

import ctypes
import io
from collections import defaultdict
from collections.abc import Collection
from contextlib import closing, nullcontext

import pypdfium2 as pdfium

from fullcite.rendering.captions import conflict_caption, one_line
from fullcite.rendering.pdf.answers import PdfFile, located
from fullcite.rendering.pdf.file import Pdf
from fullcite.types.answer import CitedAnswer, Highlight
from fullcite.types.errors import InputError

_FOR, _AGAINST = (255, 226, 90), (255, 160, 150)


def to_pdf(answer: CitedAnswer, file: PdfFile, doc_ids: Collection[str] | None) -> bytes:
    known = {source.id for source in answer.sources}
    wanted = known if doc_ids is None else {doc_ids} if isinstance(doc_ids, str) else set(doc_ids)
    if unknown := wanted - known:
        raise InputError(f"This answer has no source {unknown.pop()!r}. Give ids from `answer.sources`.")
    with nullcontext(file) if isinstance(file, Pdf) else Pdf(file) as pdf:
        notes: dict[tuple[Highlight, bool], list[str]] = defaultdict(list)
        is_quoted = False
        for claim in located(answer, dict.fromkeys(wanted, pdf)).claims:
            for against, citations in ((False, claim.citations), (True, claim.conflicts)):
                label = conflict_caption(claim) if against else "Cited for"
                for citation in (citation for citation in citations if citation.doc_id in wanted):
                    is_quoted = True
                    for highlight in citation.highlights:
                        notes[highlight, against].append(
                            f"{label}: “{one_line(claim.text)}” ({claim.status})"
                        )
        if is_quoted and not notes:
            raise InputError(
                "None of the quotes is on this PDF's pages. Give the file that the sources were read from; "
                "a scan needs a text layer."
            )
        with pdf._copy() as copy:
            for (highlight, against), lines in notes.items():
                with closing(copy[highlight.page - 1]) as page:
                    _annotate(page, highlight, _AGAINST if against else _FOR, "\n".join(dict.fromkeys(lines)))
            copy.save(saved := io.BytesIO())
    return saved.getvalue()


def _annotate(page: pdfium.PdfPage, highlight: Highlight, colour: tuple[int, int, int], note: str) -> None:
    raw = pdfium.raw
    annotation = raw.FPDFPage_CreateAnnot(page, raw.FPDF_ANNOT_HIGHLIGHT)
    for left, bottom, right, top in highlight.rects:
        # Viewers round off the two ends of a line, so the corners must say which way it runs.
        along = (left, top, right, top, left, bottom, right, bottom)
        upward = (left, bottom, left, top, right, bottom, right, top)
        corners = along if right - left >= top - bottom else upward
        raw.FPDFAnnot_AppendAttachmentPoints(annotation, raw.FS_QUADPOINTSF(*corners))
    lefts, bottoms, rights, tops = zip(*highlight.rects, strict=True)
    raw.FPDFAnnot_SetRect(annotation, raw.FS_RECTF(min(lefts), max(tops), max(rights), min(bottoms)))
    raw.FPDFAnnot_SetColor(annotation, raw.FPDFANNOT_COLORTYPE_Color, *colour, 255)
    raw.FPDFAnnot_SetFlags(annotation, raw.FPDF_ANNOT_FLAG_PRINT)
    for key, text in ((b"T", "FullCite"), (b"Contents", note)):
        wide = ctypes.create_string_buffer(f"{text}\0".encode("utf-16-le"))
        raw.FPDFAnnot_SetStringValue(annotation, key, ctypes.cast(wide, raw.FPDF_WIDESTRING))
    raw.FPDFPage_CloseAnnot(annotation)
