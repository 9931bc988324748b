"""Reads one file, of any kind that the commands take, within the limits on size."""

import codecs
import os
import re
import sys
from contextlib import nullcontext
from pathlib import Path

import webencodings

from fullcite.cli.formats.delimited import read_delimited
from fullcite.cli.formats.document import Document
from fullcite.cli.formats.excel import read_excel
from fullcite.cli.formats.html import read_html
from fullcite.cli.formats.records import read_json
from fullcite.cli.formats.text import read_markdown, read_plain
from fullcite.cli.formats.word import read_word
from fullcite.types.errors import InputError
from fullcite.types.limits import MAX_SOURCE_CHARACTERS

STANDARD_INPUT = Path("-")
MARKDOWN = (".md", ".markdown", ".mdx")
PLAIN = (".txt", ".text", ".rst", ".adoc")
HTML = (".html", ".htm", ".xhtml")
DELIMITED = (".csv", ".tsv")
JSON = (".json", ".jsonl", ".ndjson")
TEXT = (*MARKDOWN, *PLAIN, *DELIMITED, *JSON)
WORD = (".docx", ".docm")
EXCEL = (".xlsx", ".xlsm")
_SAVE_AS = {
    **dict.fromkeys((".doc", ".odt", ".rtf"), ".docx"),
    **dict.fromkeys((".xls", ".xlsb", ".ods"), ".xlsx"),
    **dict.fromkeys((".ppt", ".pptx", ".odp", ".epub"), "PDF"),
}
OFFICE = (*WORD, *EXCEL, *_SAVE_AS)
READABLE = (*TEXT, *HTML, *WORD, *EXCEL, ".pdf")
KINDS = "text, Markdown, HTML, PDF, DOCX, XLSX, CSV or JSON"

_TEXT_READERS = {
    **dict.fromkeys(MARKDOWN, read_markdown),
    **dict.fromkeys(DELIMITED, read_delimited),
    **dict.fromkeys(JSON, read_json),
}
# Saved terminal output has them. The digits of one would read as a figure.
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


def read_document(path: Path, encoding: str) -> Document:
    """Raises `OSError`, or an `InputError` whose message goes after the file's name."""
    suffix = path.suffix.lower()
    if suffix in _SAVE_AS:
        raise InputError(f"{suffix} files are not read. Save it as {_SAVE_AS[suffix]}.")
    if suffix in (".pdf", *OFFICE) and not path.stat().st_size:
        document = Document([])
    elif suffix == ".pdf":
        from fullcite.cli.formats.pdf import read_pdf

        document = read_pdf(path)
    elif suffix in OFFICE:
        document = read_word(path) if suffix in WORD else read_excel(path)
    elif suffix in HTML:
        document = read_html(_read_bytes(path))
    else:
        document = _TEXT_READERS.get(suffix, read_plain)(_decode(_read_bytes(path), encoding))
    if not document.parts:
        raise InputError("it is empty: there is no text in it.")
    return document


def read_text(path: Path, encoding: str = "utf-8") -> str:
    """The text of a file, or of standard input for "-"."""
    try:
        return _decode(_read_bytes(path), encoding)
    except (OSError, InputError) as error:
        raise InputError(f"Cannot read {name_of(path)}: {cause(error)}") from None


def name_of(path: Path) -> str:
    return "standard input" if path == STANDARD_INPUT else str(path)


def cause(error: Exception) -> str:
    return f"{error.strerror or error}." if isinstance(error, OSError) else str(error)


def _read_bytes(path: Path) -> bytes:
    piped = path == STANDARD_INPUT
    if piped or os.path.getsize(path) <= MAX_SOURCE_CHARACTERS:
        # A pipe has no size to ask for.
        with nullcontext(sys.stdin.buffer) if piped else path.open("rb") as stream:
            data = stream.read(MAX_SOURCE_CHARACTERS + 1)
        if len(data) <= MAX_SOURCE_CHARACTERS:
            return data
    raise InputError(f"it is larger than the limit, {MAX_SOURCE_CHARACTERS // 10**6} MB. Split it.")


def _decode(data: bytes, encoding: str) -> str:
    """A byte order mark wins. Nothing is guessed: a guess could put another currency sign in a quote."""
    try:
        text: str = webencodings.decode(
            data, webencodings.Encoding(encoding, codecs.lookup(encoding)), errors="strict"
        )[0]
    except UnicodeError:
        text = "\0"
    # An export may leave a stray NUL in text. Binary files, and UTF-16 read as bytes, are full of them.
    if text.count("\0") * 100 > len(text):
        binary = "binary, or " if b"\0" in data else ""
        raise InputError(
            f"it is {binary}not {encoding} text. Save it as UTF-8, or name the encoding of your text files "
            "with --encoding, such as cp1252 or gb18030."
        )
    return _COLOUR_CODE.sub("", text).replace("\0", " ").replace("\r\n", "\n").replace("\r", "\n")
