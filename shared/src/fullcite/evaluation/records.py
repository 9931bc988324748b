"""Reads JSON and JSON Lines a row at a time, with line numbers, and carries on after a broken row.

Streaming JSON libraries give no line numbers and stop at the first fault, so this walks the outermost
brackets itself, and leaves each row to the standard decoder.
"""

import io
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any, NamedTuple, cast

from fullcite.evaluation.formats import is_row, rows_of_columns
from fullcite.types.errors import InputError

_CHUNK = 1 << 18
_LONGEST_TOKEN = 12
_WRAPPERS = ("data", "rows", "results", "samples", "records", "items", "examples", "predictions")
_SPACE = re.compile(r"[\s\ufeff\x1a\x1e]*")
_UNDECODED = re.compile("[\udc80-\udcff]")
_decode = json.JSONDecoder().raw_decode


class Record(NamedTuple):
    line: int
    """Where it starts, from 1."""
    value: Any
    fault: str | None = None
    """Why there is no value."""


def read_records(file: IO[Any], encoding: str | None = None) -> Iterator[Record]:
    """Objects one after another, an array of them, or an object with such an array, as ALCE writes."""
    if isinstance(file, io.TextIOBase):
        yield from _Reader(file, "valid").records()
        return
    buffer = io.BufferedReader(cast(io.RawIOBase, file))
    try:
        encoding = encoding or json.detect_encoding(buffer.peek(4)[:4])
        text = io.TextIOWrapper(buffer, encoding, "surrogateescape")
    except LookupError:
        raise InputError(f"There is no text encoding {encoding!r}. Try cp1252, utf-16 or gb18030.") from None
    try:
        yield from _Reader(text, encoding).records()
    except UnicodeError:
        raise InputError(f"The file is not {encoding} text. Name its encoding with --encoding.") from None
    finally:
        text.detach().detach()  # The file is the caller's to close.


class _Reader:
    def __init__(self, file: io.TextIOBase, encoding: str) -> None:
        self._file, self._encoding = file, encoding
        self._text, self._at = "", 0
        self._counted, self._line = 0, 1
        self._indent: str | None = ""  # The spaces so far on this line; None if there is more than spaces.

    def records(self) -> Iterator[Record]:
        has_bare_rows = False
        while following := self._peek():
            if following == "[" and self._opens_objects():
                # Among rows of one line each, a [ that is never closed is the fault of its own line.
                yield from self._array(self._line_here() if has_bare_rows else None)
            elif following == "{" and not has_bare_rows and self._enter_wrapper():
                yield from self._array()
                self._leave_wrapper()
            elif not self._take(","):
                record = self._record("")
                has_bare_rows |= isinstance(record.value, dict)
                columns = rows_of_columns(record.value)
                yield from (Record(record.line, row) for row in columns) if columns else [record]

    def _array(self, blamed: int | None = None) -> Iterator[Record]:
        self._take("[")
        broken = False
        while not self._take("]"):
            if not self._peek():
                if not broken:
                    yield Record(
                        blamed or self._line_here(),
                        None,
                        "The file ends before its closing ]: it is cut off.",
                    )
                return
            if not self._take(","):
                record = self._record("" if blamed else self._indent)
                broken = record.fault is not None
                yield record

    def _record(self, indent: str | None) -> Record:
        line = self._line_here()
        if self._at > _CHUNK:
            self._text, self._at, self._counted = self._text[self._at :], 0, 0
        start = self._at
        try:
            value = self._value()
        except (ValueError, RecursionError) as error:
            return Record(line, None, self._skip(error, indent))
        self._indent = None
        if not self._text.isascii() and _UNDECODED.search(self._text, start, self._at):
            return Record(line, None, f"It is not {self._encoding} text. Name the encoding with --encoding.")
        return Record(line, value)

    def _skip(self, error: Exception, indent: str | None) -> str:
        """Go to the next line that opens a row as this one did. Gives what was wrong."""
        opening = re.compile(rf"\n(?={re.escape(indent or '')}\{{)")
        cause = "It is not valid JSON: it is nested too deeply, or has too long a number"
        if isinstance(error, json.JSONDecodeError):
            before, rest = self._text[self._at : error.pos], self._text[error.pos : error.pos + 80]
            lines = before.count("\n")
            place = f"line {self._line + lines}" if lines else f"character {len(before) + 1} of the row"
            cause = f"It is not valid JSON: {error.msg.removesuffix(' at')} at {place}"
            if not rest.strip() or "Unterminated" in error.msg or opening.search(before + rest[:2]):
                cause = "It is not valid JSON: it is cut off, or lacks a closing quote or bracket"
        while not (found := indent is not None and opening.search(self._text, self._at)):
            self._at = max(self._at, len(self._text) - len(indent or "") - 2)
            self._line_here()
            self._text, self._at, self._counted = self._text[self._at :], 0, 0
            if not self._fill():
                self._at = len(self._text)
                return f"{cause}." + " The rest of the file cannot be read." * (indent is None)
        self._at = found.start()
        return f"{cause}."

    def _enter_wrapper(self) -> bool:
        """If this object holds the rows in one of its members, go to where they begin."""
        start = self._at
        with suppress(ValueError, RecursionError):  # It is reported when the object is read as a row.
            for key in self._members("{"):
                if key.lower() in _WRAPPERS and self._opens_objects():
                    first = self._first_item()
                    if is_row(first) or "docs" in (first or ()):
                        return True
        self._at = start
        return False

    def _leave_wrapper(self) -> None:
        with suppress(ValueError, RecursionError):
            list(self._members(","))
            self._take("}")

    def _members(self, opener: str) -> Iterator[str]:
        """Each key, while the reader stands before its value."""
        while self._take(opener) and self._peek() == '"':
            key, opener = self._value(), ","
            self._take(":")
            yield key
            self._value()

    def _opens_objects(self) -> bool:
        start = self._at
        found = self._take("[") and self._peek() in ("{", "]")
        self._at = start
        return found

    def _first_item(self) -> Any:
        start = self._at
        item = self._value() if self._take("[") and self._peek() == "{" else None
        self._at = start
        return item

    def _value(self) -> Any:
        self._peek()
        while True:
            try:
                value, end = _decode(self._text, self._at)
            except json.JSONDecodeError as error:
                may_go_on = len(self._text) - error.pos < _LONGEST_TOKEN or "Unterminated" in error.msg
                if not (may_go_on and self._fill()):
                    raise
            else:
                if end < len(self._text) or not self._fill():
                    self._at = end
                    return value

    def _peek(self) -> str:
        """The next character that is not a space, or "" at the end."""
        while True:
            space = _SPACE.match(self._text, self._at)
            assert space is not None
            self._at = space.end()
            if "\n" in space[0]:
                self._indent = space[0].rpartition("\n")[2]
            elif self._indent is not None:
                self._indent += space[0]
            if self._at < len(self._text) or not self._fill():
                return self._text[self._at : self._at + 1]

    def _take(self, character: str) -> bool:
        found = self._peek() == character
        if found:
            self._at, self._indent = self._at + 1, None
        return found

    def _fill(self) -> bool:
        # Doubling keeps the retries on one huge row linear.
        more = self._file.read(max(_CHUNK, len(self._text) - self._at))
        self._text += more
        return bool(more)

    def _line_here(self) -> int:
        self._line += self._text.count("\n", self._counted, self._at)
        self._counted = self._at
        return self._line
