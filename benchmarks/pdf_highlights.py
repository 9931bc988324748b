"""Are the rectangles on the right words, in real PDFs as each framework's loader reads them?

    python -m benchmarks.pdf_highlights FOLDER_OF_PDFS [SEED] [--misses]

It needs langchain-community, llama-index-readers-file, pypdf, pymupdf and pdfplumber. The judge is
pdfplumber, which shares no code with PDFium. A citation is right if the letters and digits under its
rectangles are exactly the quote's, on the pages that the loader read them from,
and at the right one of repeated places.
"""

import logging
import random
import re
import sys
import tempfile
import time
import unicodedata
from collections import Counter, defaultdict
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path
from statistics import mean, quantiles
from typing import NamedTuple

import pdfplumber
import pypdf
from langchain_community import document_loaders as loaders
from langchain_text_splitters import RecursiveCharacterTextSplitter
from llama_index.core.node_parser import SentenceSplitter
from llama_index.readers.file import PDFReader
from rapidfuzz.distance import Prefix

from benchmarks.common import print_table
from fullcite import Citation, Pdf, Source
from fullcite.cli.library import read_library
from fullcite.cli.passages import as_source, passages_of
from fullcite.cli.search import PASSAGE_LENGTH
from fullcite.selection.selector import Selector
from fullcite.text.sentences import split_sentences
from langchain_fullcite.documents import to_sources
from llamaindex_fullcite.nodes import read_nodes

EACH = 4
"""Quotes of each kind, for each file and loader."""
SLOW_PAGES = 40
BREAK = "\n\f\n"


class Chunk(NamedTuple):
    source: Source
    whole: str
    """All that the loader read of the page or file, which only the judge sees."""
    start: int
    first_page: int | None
    """The page on which `whole` starts, if the loader's order tells it."""


def langchain(loader, path, most=None, **options):
    splitter = RecursiveCharacterTextSplitter(chunk_size=1000, chunk_overlap=200, add_start_index=True)
    for number, page in enumerate(islice(loader(str(path), **options).lazy_load(), most), 1):
        for chunk in splitter.split_documents([page]):
            if (start := chunk.metadata.pop("start_index")) >= 0:  # Off by default, so FullCite gets none.
                yield Chunk(next(to_sources([chunk])), page.page_content, start, number)


def llamaindex(path):
    splitter = SentenceSplitter()
    for number, page in enumerate(PDFReader().load_data(path), 1):
        for _, source in read_nodes(splitter.get_nodes_from_documents([page])):
            if (start := page.text.find(source.text)) >= 0:
                yield Chunk(source, page.text, start, number)


def command_line(path):
    for file in read_library([path], "utf-8", Selector()).files:
        for passage in passages_of(file, PASSAGE_LENGTH):
            yield Chunk(as_source(file, passage), passage.text, 0, None)


TURNED = "PyPDFLoader, pages turned and cropped"
LOADERS = {
    "LangChain PyPDFLoader": partial(langchain, loaders.PyPDFLoader),
    "PyPDFLoader, whole file as one text": partial(
        langchain, loaders.PyPDFLoader, mode="single", pages_delimiter=BREAK
    ),
    TURNED: partial(langchain, loaders.PyPDFLoader),
    "PyMuPDFLoader": partial(langchain, loaders.PyMuPDFLoader),
    "PDFMinerLoader": partial(langchain, loaders.PDFMinerLoader, most=SLOW_PAGES, mode="page"),
    "PDFPlumberLoader": lambda path: langchain(loaders.PDFPlumberLoader, first_pages(path)),
    "LlamaIndex PDFReader": llamaindex,
    "FullCite's command line": command_line,
}
SCRATCH = tempfile.TemporaryDirectory()


def first_pages(path):
    writer = pypdf.PdfWriter()
    writer.append(path, pages=(0, min(SLOW_PAGES, len(pypdf.PdfReader(path).pages))), import_outline=False)
    writer.write(out := Path(SCRATCH.name, f"first-{path.name}"))
    return out


def turned(path):
    writer = pypdf.PdfWriter(clone_from=path)
    for number, page in enumerate(writer.pages):
        left, bottom, right, top = page.mediabox
        page.rotate(90 * (number % 4)).cropbox = pypdf.generic.RectangleObject(
            (left + 14, bottom + 9, right - 3, top - 5)
        )
    writer.write(out := Path(SCRATCH.name, f"turned-{path.name}"))
    return out


def letters(text):
    text = unicodedata.normalize("NFKD", re.sub(r"\(cid:\d+\)", "", text)).casefold()
    return "".join(c for c in text if c.isalnum() and unicodedata.category(c) != "Lm")


def quotes(chunks, rng):
    """Sentences, runs of three words, and words on both sides of a page break."""
    for kind in ("sentence", "three words", "over a page break"):
        pool = [chunk for chunk in chunks if kind != "over a page break" or BREAK in chunk.source.text]
        for chunk in rng.sample(pool, min(EACH, len(pool))):
            text = chunk.source.text
            words = [word.span() for word in re.finditer(r"\S+", text)]
            if kind == "sentence":
                spans = split_sentences(text)
            elif kind == "three words":
                spans = [(a[0], b[1]) for a, b in zip(words, words[2:], strict=False)]
            else:
                at = sum(end <= text.index(BREAK) for _, end in words)
                first, last = max(at - rng.randint(1, 15), 0), min(at + rng.randint(0, 15), len(words) - 1)
                spans = [(words[first][0], words[last][1])]
            if spans := [(a, b) for a, b in spans if len(letters(text[a:b])) >= 3]:
                yield kind, chunk, Citation.of(chunk.source, *rng.choice(spans), "exact")


@lru_cache(2)
def plumbed(path):
    return pdfplumber.open(path)


@lru_cache(64)
def characters(path, number):
    """Each letter of a page in the order drawn, and its middle in the page's own space."""
    page = plumbed(path).pages[number - 1]
    x0, y0, x1, y1 = page.page_obj.mediabox
    found = list(drawn(page.layout))
    page.close()
    own = {
        0: lambda x, y: (x0 + x, y0 + y),
        90: lambda x, y: (x1 - y, y0 + x),
        180: lambda x, y: (x1 - x, y1 - y),
        270: lambda x, y: (x0 + y, y1 - x),
    }[page.page_obj.rotate]
    return [(c, *own((b.x0 + b.x1) / 2, (b.y0 + b.y1) / 2)) for b in found for c in letters(b.get_text())]


def drawn(item):
    if hasattr(item, "fontname"):
        yield item
    elif hasattr(item, "__iter__"):
        for inner in item:
            yield from drawn(inner)


def judge(path, chunk, citation, highlights):
    """What is wrong, or None."""
    if not highlights:
        return "not found"
    start, end = chunk.start + citation.start, chunk.start + citation.end
    pages = [highlight.page for highlight in highlights]
    if chunk.first_page:
        first = chunk.first_page + chunk.whole.count(BREAK, 0, start)
        parts = enumerate(citation.snippet.split(BREAK), first)
        if pages != [number for number, part in parts if letters(part)]:
            return f"pages {pages}, not {first}"
    elif not 0 <= pages[0] - chunk.source.page <= 2:
        return f"pages {pages}, not {chunk.source.page}"
    under, wanted = "", letters(citation.snippet)
    for highlight in highlights:
        chars = characters(path, highlight.page)
        marked = [
            at
            for at, (_, x, y) in enumerate(chars)
            if any(a <= x <= c and b <= y <= d for a, b, c, d in highlight.rects)
        ]
        under += "".join(chars[at][0] for at in marked)
    if Counter(under) != Counter(wanted):
        return f"other letters: {under}"
    text = "".join(char[0] for char in chars)
    before, after = letters(chunk.whole[max(start - 5000, 0) : start]), letters(chunk.whole[end : end + 5000])
    fit = {
        at: Prefix.similarity(before[::-1], text[:at][::-1])
        + Prefix.similarity(after, text[at + len(wanted) :])
        for at in (found.start() for found in re.finditer(f"(?={wanted})", text))
    }
    if len(pages) == 1 and len(fit) > 1 and fit.get(marked[0], -1) < max(fit.values()):
        return "another place with the same words"
    return None


def main(folder, seed="0", show_misses=None):
    logging.disable(logging.WARNING)
    results, cold, warm = defaultdict(list), defaultdict(list), defaultdict(list)
    for original in sorted(Path(folder).glob("*.pdf")):
        for name, load in LOADERS.items():
            path = turned(original) if name == TURNED else original
            with Pdf(path) as kept:
                for kind, chunk, citation in quotes(list(load(path)), random.Random(seed + path.name + name)):
                    began = time.process_time()
                    with Pdf(path) as pdf:
                        highlights = pdf.locate(chunk.source, citation)
                    middle = time.process_time()
                    assert kept.locate(chunk.source, citation) == highlights
                    times = middle - began, time.process_time() - middle
                    miss = judge(path, chunk, citation, highlights)
                    if miss and show_misses:
                        print(
                            path.name, name, chunk.source.page, repr(citation.snippet), miss, file=sys.stderr
                        )
                    for group in (name, f"Quote: {kind}", f"File: {original.name}", "All"):
                        results[group].append(miss)
                        cold[group].append(1000 * times[0])
                        warm[group].append(1000 * times[1])
    print_table(
        [
            "",
            "Citations",
            "Right",
            "Not found",
            "Mean ms, file opened for each",
            "95th",
            "Mean ms, kept open",
        ],
        (
            [
                group,
                len(results[group]),
                results[group].count(None) / len(results[group]),
                results[group].count("not found"),
                *(
                    round(ms)
                    for ms in (mean(cold[group]), quantiles(cold[group], n=20)[-1], mean(warm[group]))
                ),
            ]
            for group in [*LOADERS, *sorted(results.keys() - LOADERS.keys(), reverse=True)]
        ),
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
