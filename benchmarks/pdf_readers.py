"""Compares permissively licensed PDF libraries: how many sentences come out whole, and how fast.

    python -m benchmarks.pdf_readers DATA_FOLDER OUT_FOLDER [MANUAL.pdf=SAME_MANUAL.html ...]

It needs LibreOffice with its English and German hyphenation, and pypdf, pdfminer.six and pdf-oxide.
"""

import subprocess
import sys
import time
from html import escape
from pathlib import Path

from benchmarks.common import print_table, read_rows
from fullcite.cli.formats.html import read_html
from fullcite.cli.formats.pdf import read_pdf
from fullcite.text.sentences import split_sentences
from fullcite.text.words import words

DOCUMENT = """<?xml version="1.0" encoding="UTF-8"?>
<office:document office:mimetype="application/vnd.oasis.opendocument.text" office:version="1.2"
 xmlns:office="urn:oasis:names:tc:opendocument:xmlns:office:1.0"
 xmlns:style="urn:oasis:names:tc:opendocument:xmlns:style:1.0"
 xmlns:text="urn:oasis:names:tc:opendocument:xmlns:text:1.0"
 xmlns:fo="urn:oasis:names:tc:opendocument:xmlns:xsl-fo-compatible:1.0">
<office:automatic-styles>
<style:style style:name="P" style:family="paragraph">
<style:paragraph-properties fo:text-align="justify" fo:margin-bottom="3mm" style:writing-mode="{direction}"/>
<style:text-properties fo:font-family="DejaVu Serif" fo:font-size="9pt" fo:language="{language}"
 fo:country="{country}" fo:hyphenate="true"/></style:style>
<style:style style:name="S" style:family="section"><style:section-properties
 text:dont-balance-text-columns="true"><style:columns fo:column-count="{columns}" fo:column-gap="6mm"/>
</style:section-properties></style:style>
</office:automatic-styles>
<office:body><office:text><text:section text:style-name="S" text:name="S">{body}</text:section></office:text>
</office:body></office:document>"""
LAYOUTS = [
    ("en", "US", 1),
    ("en", "US", 2),
    ("de", "DE", 2),
    ("ru", "RU", 2),
    ("zh", "CN", 2),
    ("ar", "EG", 1),
]


def with_fullcite(path):
    return [part.text for part in read_pdf(path).parts]


def with_pypdf(path):
    from pypdf import PdfReader

    return [page.extract_text() for page in PdfReader(path).pages]


def with_pdfminer(path):
    from pdfminer.high_level import extract_text

    return [extract_text(path)]


def with_pdf_oxide(path):
    from pdf_oxide import PdfDocument

    document = PdfDocument(str(path))
    return [document.extract_text(page) for page in range(document.page_count())]


READERS = {
    "pypdfium2 (FullCite)": with_fullcite,
    "pypdf": with_pypdf,
    "pdfminer.six": with_pdfminer,
    "pdf-oxide": with_pdf_oxide,
}


def typeset(data, out, language, country, columns):
    """40 XQuAD paragraphs, justified and hyphenated, in a font with ligatures."""
    rows = read_rows(data / "qa" / f"xquad_{language}.jsonl")
    paragraphs = list(dict.fromkeys(doc["text"] for row in rows for doc in row["documents"]))[:40]
    path = out / f"{language}-{columns}-column.pdf"
    if not path.exists():
        body = "".join(f'<text:p text:style-name="P">{escape(text)}</text:p>' for text in paragraphs)
        direction = "rl-tb" if language == "ar" else "lr-tb"
        source = path.with_suffix(".fodt")
        source.write_text(
            DOCUMENT.format(
                body=body, language=language, country=country, columns=columns, direction=direction
            ),
            encoding="utf-8",
        )
        convert = ["soffice", "--headless", "--convert-to", "pdf", "--outdir", out, source]
        subprocess.run(convert, check=True, capture_output=True)
    return path, "\n\n".join(paragraphs)


def whole_sentences(original, pages):
    """The share of sentences of eight or more words that have the same words in the same order."""
    found = " ".join(words("\n".join(pages)))
    sentences = [words(original[start:end]) for start, end in split_sentences(original)]
    kept = [" ".join(sentence) in found for sentence in sentences if len(sentence) >= 8]
    return sum(kept) / len(kept)


def main(data, out, *manuals):
    Path(out).mkdir(exist_ok=True)
    documents = [typeset(Path(data), Path(out), *layout) for layout in LAYOUTS]
    for pdf, html in (manual.split("=") for manual in manuals):
        parts = read_html(Path(html).read_bytes()).parts
        documents.append((Path(pdf), "\n\n".join(part.text for part in parts)))
    rows, seconds = [], dict.fromkeys(READERS, 0.0)
    for path, original in documents:
        best, pages = dict.fromkeys(READERS, float("inf")), {}
        for name, reader in [*READERS.items()] * 2:
            began = time.process_time()
            pages[name] = reader(path)
            best[name] = min(best[name], time.process_time() - began)
        seconds = {name: seconds[name] + best[name] for name in READERS}
        rows.append([path.name, *(whole_sentences(original, pages[name]) for name in READERS)])
    print_table(["Sentences read whole", *READERS], [*rows, ["CPU seconds, all files", *seconds.values()]])


if __name__ == "__main__":
    main(*sys.argv[1:])
