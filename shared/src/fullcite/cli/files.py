"""Reads text and Markdown files. Each becomes one `Source`, with its front matter as metadata."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import yaml

from fullcite.selection.sources import source_from
from fullcite.types.errors import InputError
from fullcite.types.source import Source

MARKDOWN = (".md", ".markdown", ".mdx")
_READABLE = (*MARKDOWN, ".txt", ".text")
_OTHER_DOCUMENTS = (
    ".pdf",
    ".doc",
    ".docx",
    ".odt",
    ".rtf",
    ".htm",
    ".html",
    ".ppt",
    ".pptx",
    ".xls",
    ".xlsx",
)
_FRONT_MATTER = re.compile(
    r"\s*---[ \t]*\n(?=(?:\s*#.*\n)*\s*[\"']?\w[\w \"'-]*:)(?s:(.*?))^(?:---|\.\.\.)[ \t]*$", re.M
)


def read_files(paths: Sequence[Path], encoding: str) -> tuple[list[Source], list[str]]:
    """The files at or under `paths`, each once, and what was wrong with those that were skipped.

    A source's id is its path. Blank lines stand in for its front matter, so lines keep their numbers.
    """
    try:
        "".encode(encoding)
    except LookupError:
        raise InputError(f"There is no text encoding {encoding!r}. Try cp1252, utf-16 or gb18030.") from None
    files, problems = [], []
    seen = set()
    for path in (file for given in paths for file in _files_at(given, problems)):
        if (real := os.path.realpath(path)) in seen:
            continue
        seen.add(real)
        try:
            files.append(_read(path, encoding))
        except OSError as error:
            problems.append(f"Skipped {path}: {error.strerror}.")
        except InputError as error:
            problems.append(f"Skipped {path}: {error}")
    return files, problems


def _files_at(path: Path, problems: list[str]) -> Iterator[Path]:
    if not os.path.isdir(path):
        yield path
        return

    def report(error: OSError) -> None:
        problems.append(f"Skipped {error.filename}: {error.strerror}.")

    for folder, subfolders, names in os.walk(path, onerror=report):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        # Other documents are listed so that the user hears that they were not searched.
        wanted = (name for name in names if name.lower().endswith(_READABLE + _OTHER_DOCUMENTS))
        yield from (Path(folder, name) for name in sorted(wanted) if not name.startswith("."))


def _read(path: Path, encoding: str) -> Source:
    if path.suffix.lower() in _OTHER_DOCUMENTS:
        raise InputError("only text and Markdown files are read. Export it as one of those.")
    # A guessed encoding would put wrong characters, such as another currency sign, in a verbatim quote.
    wrong_encoding = (
        f"it is not {encoding} text. Name its encoding with --encoding, such as cp1252 or utf-16."
    )
    try:
        text = path.read_text(encoding).removeprefix("\ufeff")
    except UnicodeError:
        raise InputError(wrong_encoding) from None
    if "\0" in text:
        raise InputError(f"it has NUL characters, so {wrong_encoding}")

    metadata: dict[str, Any] = {}
    if block := _FRONT_MATTER.match(text):
        metadata = _front_matter(block[1], first_line=text.count("\n", 0, block.start(1)) + 1)
        text = "\n" * block[0].count("\n") + text[block.end() :]
    if not text.strip():
        raise InputError("it has no text.")
    return source_from(text, metadata, id=path.as_posix())


def _front_matter(block: str, first_line: int) -> dict[str, Any]:
    try:
        # This loader leaves every value a string, so that one reader judges all dates and flags.
        fields = yaml.load(block.replace("\xa0", " "), yaml.BaseLoader)
    except yaml.YAMLError as error:
        place = getattr(error, "problem_mark", None)
        where = f" at line {first_line + place.line}" if place else ""
        # Reading on without it could make an old version look current.
        raise InputError(
            f"its front matter is not valid YAML{where}. Put quotes around a value that has a colon in it."
        ) from None
    if not isinstance(fields, dict):
        raise InputError("its front matter is not a list of `key: value` lines.")
    return {key: value for key, value in fields.items() if isinstance(value, str)}
