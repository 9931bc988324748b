"""Finds the tables in a source, and other records that are cited whole."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_CELL_EDGE = re.compile(
    r"[|\t,;](?:(?<=\|)|(?<=\S\t)|(?<=[,;])[^\s\d]|(?<=[A-Za-z][,;])(?:19|20)\d\d[,;\r\n])"
)
_RULE = re.compile(r"[ |]*:?-[-:| ]*\r?")
_FRAMED = re.compile(r" *+\|.*\|\s*")
_QUOTED_FIELD = re.compile(r'(?<![^,;])"(?:[^"]|"")*+"(?=[,;]\S|\s*$)')
_FIGURE = re.compile(r"\b(?!(?:19|20)\d\d\b)\d")
_HTML_ROW = re.compile(r"(?s)<tr[ >](?:[^<]|<(?!/?tr[ >])){0,5000}+</tr>")
_HTML_CELL = re.compile(r"(?s)<t[dh]\b[^<>]*>((?:[^<]|<(?!/?t[dhr]\b))*+)")
_JSON_OBJECT = re.compile(r'\{\s{0,80}"[^{}]{1,600}\}')


Span = tuple[int, int]


class Table(NamedTuple):
    rows: list[Span]
    headed: bool
    """The first row names the columns. A chunk may start in the middle of a table."""
    cells: Sequence[Sequence[Span]] = ()
    """Of each row, if no one mark keeps them apart."""
    names: Sequence[str] = ()
    """The columns, if each row names them itself."""


def find_tables(text: str) -> list[Table]:
    """Tables in Markdown, HTML, CSV or with tabs, in order. A flat JSON object is a table of one row."""
    found = list(_delimited(text)) if "\n" in text else []
    if "</tr>" in text:
        found += _html(text)
    if "{" in text:
        found += [Table([record.span()], False) for record in _JSON_OBJECT.finditer(text)]
    return apart(found)


def apart(found: Sequence[Table]) -> list[Table]:
    """In order, without those that start inside another."""
    tables: list[Table] = []
    for table in sorted(found, key=lambda table: table.rows):
        if not tables or tables[-1].rows[-1][1] <= table.rows[0][0]:
            tables.append(table)
    return tables


def _html(text: str) -> list[Table]:
    tables: list[Table] = []
    for row in _HTML_ROW.finditer(text):
        if tables and "table" not in text[tables[-1].rows[-1][1] : row.start()]:
            tables[-1].rows.append(row.span())
        else:
            tables.append(Table([row.span()], "<th" in row[0]))
    return tables


def _delimited(text: str) -> Iterator[Table]:
    at = 0
    while edge := _CELL_EDGE.search(text, at):
        mark, start = edge[0][0], text.rfind("\n", 0, edge.start()) + 1
        at = _line_end(text, start)
        header, rows, ruled = text[start:at], [(start, at)], False
        shape = _shape(header, mark)
        while shape and at < len(text):
            end = _line_end(text, at + 1)
            line = text[at + 1 : end]
            if mark == "|" and "|" in line and _RULE.fullmatch(line):
                ruled = True
            elif _shape(line, mark) == shape:
                rows.append((at + 1, end))
            else:
                break
            at = end
        # Two lines of prose may well have as many commas as each other.
        if ruled or (mark != "|" and len(rows) > (1 if mark == "\t" else 2)):
            yield Table(rows, ruled or not _FIGURE.search(header))
        elif mark == "|" and len(rows := [row for row in rows if _FRAMED.fullmatch(text, *row)]) > 1:
            yield Table(rows, not _FIGURE.search(text, *rows[0]))


def _line_end(text: str, start: int) -> int:
    end = text.find("\n", start)
    return len(text) if end < 0 else end


def _shape(line: str, mark: str) -> int:
    """What the rows of one table have in common; 0 for a line that is no row."""
    if mark == "|":
        return int("|" in line)
    if mark == "\t":
        return line.count("\t") if "\t" in line.strip()[4:] or line[:1].isalpha() else 0
    line = _QUOTED_FIELD.sub("", line) if '"' in line else line
    return 0 if line.rstrip().endswith("。") else line.count(mark) - line.count(f"{mark} ")


def cell_spans(row: str, header: str = "") -> list[tuple[int, int]]:
    """Where the cells stand in a row of HTML or Markdown, or one with tabs, semicolons or commas.

    The `header` tells which: a row's own figures may have more commas than it has tabs.
    """
    if not row.startswith("|") and (cells := [cell.span(1) for cell in _HTML_CELL.finditer(row)]):
        return cells
    header = header or row
    mark = "|" if "|" in header else "\t" if "\t" in header else max(";,", key=header.count)
    # Elsewhere than at the start of a field, a quotation mark may be inches.
    cell = re.compile(r"(?:\\\||[^|])*+" if mark == "|" else rf'(?:"(?:[^"]|"")*+")?[^{mark}]*+')
    at, end = int(row.startswith("|")), len(row) - (row.endswith("|") and not row.endswith(r"\|"))
    cells = []
    while at <= end and (found := cell.match(row, at, end)):
        cells.append(found.span())
        at = found.end() + 1
    return cells
