"""Reads CSV, with commas, semicolons, tabs or bars. Values stay as they are written."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, islice

from fullcite.cli.formats.document import Document, numbered
from fullcite.cli.formats.grid import Cell, row_of, sheet_lines
from fullcite.types.errors import InputError
from fullcite.types.limits import MAX_SOURCE_CHARACTERS

_DECLARED = re.compile(r'"?sep=(.)"?(?=\n)', re.I)
_ONE_COLUMN = re.compile(r"[^,\n]*+(?:\n-?[\d.]*+(?:,\d++)?)++")


def read_delimited(text: str) -> Document:
    csv.field_size_limit(MAX_SOURCE_CHARACTERS)
    if declared := _DECLARED.match(text):
        text = text[declared.end() :]
    records = _records(text, declared[1] if declared else _delimiter(text), strict=True)
    rows = []
    for filled, group in groupby(records, lambda record: any(map(str.strip, record[1]))):
        if filled:
            _check_widths(block := list(group))
            for line, values in block:
                rows.append(row_of(line, dict(enumerate(map(Cell, values))), line == block[0][0]))
    return Document([numbered(sheet_lines(rows))] if rows else [])


def _records(text: str, delimiter: str, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
    """Each with the line that it starts on."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for values in reader:
            yield line, values
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(
            f"a quotation mark at line {line} does not enclose its whole value. Put the value in quotes, "
            "and double each quotation mark in it."
        ) from None


def _delimiter(text: str) -> str:
    """The one that gives most rows the same width. `csv.Sniffer` is misled by titles and decimal commas."""

    def agreeing(delimiter: str) -> int:
        widths = Counter(len(values) for _, values in islice(_records(text[: 10**5], delimiter), 200))
        return max((count for width, count in widths.items() if width > 1), default=0)

    return "\t" if _ONE_COLUMN.fullmatch(text) else max("\t;|,", key=agreeing)


def _check_widths(block: list[tuple[int, list[str]]]) -> None:
    """An unquoted 1,200 would put every later value of its row under the wrong name."""
    widths = [len(values) for _, values in block]
    usual = Counter(widths).most_common(1)[0][0]
    width = max(widths[: widths.index(usual) + 1])
    for line, values in block:
        if width > 1 and any(map(str.strip, values[width:])):
            raise InputError(
                f"line {line} has {len(values)} values, and the lines above it have {width}. "
                "Put quotes around a value that has the separator in it."
            )
