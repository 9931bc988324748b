"""Reads what a workbook shows: each sheet is a section, and each cell is in its number format."""

import re
from collections import defaultdict
from datetime import timedelta
from pathlib import Path
from typing import Any

from fullcite.cli.formats.document import Document, numbered
from fullcite.cli.formats.grid import Cell, Row, row_of, sheet_lines
from fullcite.cli.formats.marks import RAISED, with_marks
from fullcite.cli.formats.office import office_file
from fullcite.types.errors import InputError

_MERGED = re.compile(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
_MOST_MERGED = 1_000_000
# These formats have only a number. Each computer shows them its own way, and 03/04/24 has two readings.
_LOCAL_FORMATS = {
    **dict.fromkeys([14, *range(27, 32), 36, *range(50, 55), 57, 58], "yyyy-mm-dd"),
    22: "yyyy-mm-dd hh:mm",
    # Accounting. openpyxl's copy of it has lost its semicolons.
    44: '$#,##0.00;$(#,##0.00);$"-"',
}


def read_excel(path: Path) -> Document:
    with office_file(path) as members:
        from openpyxl import load_workbook
        from openpyxl.worksheet.cell_range import CellRange

        # openpyxl makes an object of every merged cell.
        merged = (CellRange(ref.decode()).size for xml in members.values() for ref in _MERGED.findall(xml))
        if sum(size["rows"] * size["columns"] for size in merged) > _MOST_MERGED:
            raise InputError(f"it has more than {_MOST_MERGED:,} merged cells. Unmerge the empty ones.")
        book = load_workbook(path, rich_text=True, keep_links=False)
        formulas = [cell for sheet in _shown(book) for cell in _cells(sheet) if cell.data_type == "f"]
        notes = []
        if formulas:
            book = load_workbook(path, rich_text=True, keep_links=False, data_only=True)
            notes += _drop_uncalculated(book, formulas)
        parts = []
        for sheet in _shown(book):
            rows, hides = _rows(sheet)
            if rows:
                parts.append(numbered(sheet_lines(rows))._replace(section=sheet.title))
            if hides:
                notes.append(f"sheet “{sheet.title}” has hidden rows or columns, which were not read.")
        return Document(parts, notes=notes)


def _shown(book: Any) -> list[Any]:
    return [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]


def _cells(sheet: Any) -> list[Any]:
    """`iter_rows` would make every cell up to the farthest one, which may be XFD1048576."""
    return [cell for cell in sheet._cells.values() if cell.value is not None]


def _drop_uncalculated(book: Any, formulas: list[Any]) -> list[str]:
    """A program that writes a workbook leaves each formula with no result, or with 0 for one."""
    results = [book[cell.parent.title][cell.coordinate] for cell in formulas]
    if not (book.calculation and book.calculation.fullCalcOnLoad and all(c.value == 0 for c in results)):
        results = [cell for cell in results if cell.value is None and cell.data_type == "n"]
    for cell in results:
        cell.value = None
    return [
        f"it has formulas with no stored result, such as {cell.parent.title}!{cell.coordinate}. "
        "Open it in a spreadsheet program, and save it."
        for cell in results[:1]
    ]


def _rows(sheet: Any) -> tuple[list[Row], bool]:
    """The rows in view, and whether any value is out of it."""
    hidden_rows = {number for number, row in sheet.row_dimensions.items() if row.hidden}
    groups = (group for group in sheet.column_dimensions.values() if group.hidden)
    hidden_columns = {column for group in groups for column in range(group.min, group.max + 1)}
    cells = {(cell.row, cell.column): Cell(_text(cell), bool(cell.font.b)) for cell in _cells(sheet)}
    for area in sheet.merged_cells.ranges:
        if first := cells.get((area.min_row, area.min_col)):
            left = next((at for at in range(area.min_col, area.max_col) if at not in hidden_columns), 0)
            for place in area.cells:
                cells[place] = first._replace(continued=place[1] > (left or area.max_col))
    grid: defaultdict[int, dict[int, Cell]] = defaultdict(dict)
    for (number, column), cell in cells.items():
        if cell.text.strip() and number not in hidden_rows and column not in hidden_columns:
            grid[number][column] = cell
    hides = any(number in hidden_rows or column in hidden_columns for number, column in cells)
    rows = [row_of(at, grid[at], at - 1 not in grid and at - 1 not in hidden_rows) for at in sorted(grid)]
    return rows, hides


def _text(cell: Any) -> str:
    from openpyxl.utils.escape import unescape
    from xlfmt import format_value

    value, code = cell.value, _LOCAL_FORMATS.get(cell._style.numFmtId, cell.number_format)
    if isinstance(value, list):
        value = with_marks("".join(_run(run, cell.font) for run in value))
    elif cell.font.strike:
        return ""
    if isinstance(value, timedelta):
        value = value / timedelta(days=1)
    is_number = type(value) in (int, float)
    if is_number and code == "General":
        # Excel shortens these to fit the column, which makes 1.23457E+11 of an account number.
        return f"{value:.15g}"
    shown = format_value(unescape(value) if isinstance(value, str) else value, code)
    # Red may be the only sign of a loss.
    if is_number and value < 0 and shown.color and not re.search(r"[-−(▲△]", shown):
        return f"-{shown.strip()}"
    return re.sub(r"(?<=[$€£¥(]) +", "", shown) if is_number else str(shown)


def _run(run: Any, usual: Any) -> str:
    font = getattr(run, "font", usual)
    return "" if font.strike else RAISED * (font.vertAlign == "superscript") + str(run)
