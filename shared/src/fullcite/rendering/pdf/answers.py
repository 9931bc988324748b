"""Gives the quotes of a whole answer their highlights."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cache

from fullcite.rendering.captions import name_of, one_line
from fullcite.rendering.pdf.file import Pdf
from fullcite.types.answer import Citation, CitedAnswer, Claim
from fullcite.types.source import Source

PdfFile = Pdf | str | os.PathLike[str] | bytes
Pdfs = PdfFile | Callable[[Source], PdfFile | None]
"""The PDF that every source came from, or a function that gives each source's, if it has one."""


@contextmanager
def opened(answer: CitedAnswer, pdfs: Pdfs) -> Iterator[dict[str, Pdf]]:
    """The PDF of each quoted source, by its id. Each file is opened once, and the caller's stay open."""
    with ExitStack() as stack:
        files: dict[object, Pdf] = {}

        def open_once(file: PdfFile) -> Pdf:
            key = file if isinstance(file, str | bytes | os.PathLike) else id(file)
            if key not in files:
                files[key] = file if isinstance(file, Pdf) else stack.enter_context(Pdf(file))
            return files[key]

        quoted = {c.doc_id for claim in answer.claims for c in (*claim.citations, *claim.conflicts)}
        given = {s.id: pdfs(s) if callable(pdfs) else pdfs for s in answer.sources if s.id in quoted}
        yield {doc_id: open_once(file) for doc_id, file in given.items() if file is not None}


def located(answer: CitedAnswer, pdfs: Mapping[str, Pdf]) -> CitedAnswer:
    """A copy with highlights, and a warning for each quote that its PDF does not show."""
    sources = {source.id: source for source in answer.sources}
    warnings = list(answer.warnings)

    @cache
    def with_highlights(citation: Citation) -> Citation:
        if citation.doc_id not in pdfs:
            return citation
        source = sources[citation.doc_id]
        highlights = pdfs[source.id].locate(source, citation)
        words = one_line(citation.snippet[:60]) + "…" * (len(citation.snippet) > 60)
        warning = f"The quote “{words}” of {name_of(source)} was not found on the PDF's pages."
        if not highlights and warning not in warnings:
            warnings.append(warning)
        return citation.model_copy(update={"highlights": highlights})

    def of_claim(claim: Claim) -> Claim:
        quotes = {"citations": claim.citations, "conflicts": claim.conflicts}
        return claim.model_copy(update={key: list(map(with_highlights, own)) for key, own in quotes.items()})

    return answer.model_copy(update={"claims": list(map(of_claim, answer.claims)), "warnings": warnings})


def with_highlights(answer: CitedAnswer, pdfs: Pdfs) -> CitedAnswer:
    with opened(answer, pdfs) as files:
        return located(answer, files)
