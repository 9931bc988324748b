"""Writes a grid of cells as Markdown. HTML, Word, spreadsheets and CSV all come through here."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

Line = tuple[int, str]

_AMOUNT = re.compile(
    r"(?!(?:19|20)\d\d$|\d\d?\.\d\d?\.\d\d|(?:19|20)\d\d\.\d\d?\.)[-−+( ]*+(?:[A-Z]{3} |[A-Z]{0,2}[^\w\s])?"
    r"[-−( ]*+\d[\d.,'’ ]*+(?:[kKmMx]|bn|[A-Z]{3}|[%)€£$¥ ]*+)(?:\^\d+)?"
)


class Cell(NamedTuple):
    text: str
    strong: bool = False
    """Marked as a header, or bold."""
    continued: bool = False
    """Merged with the cell on its left, whose text it repeats."""


class Row(NamedTuple):
    number: int
    cells: dict[int, Cell]
    """By column, in order. Empty ones are left out."""
    after_gap: bool = False

    @property
    def own(self) -> list[Cell]:
        return [cell for cell in self.cells.values() if not cell.continued]

    @property
    def amounts(self) -> set[int]:
        return {column for column, cell in self.cells.items() if _AMOUNT.fullmatch(cell.text)}

    @property
    def strong(self) -> bool:
        return all(cell.strong for cell in self.cells.values())


def row_of(number: int, cells: dict[int, Cell], after_gap: bool = False) -> Row:
    tidy = {at: cell._replace(text=" ".join(cell.text.split())) for at, cell in sorted(cells.items())}
    return Row(number, {at: cell for at, cell in tidy.items() if cell.text}, after_gap)


def sheet_lines(rows: Sequence[Row]) -> Iterator[Line]:
    """A sheet has titles and notes among its rows, and may have several tables, one below the other."""
    start = 0
    last: Row | None = None
    for at, row in enumerate(rows):
        if row.after_gap and last and _opens_table(rows[at : at + 6], last):
            yield from table_lines(rows[start:at])
            yield row.number, ""
            start, last = at, None
        last = row if len(row.own) > 1 else last
    yield from table_lines(rows[start:])


def _opens_table(coming: Sequence[Row], last: Row) -> bool:
    """Empty rows also part the sections of one table, so only a new header tells."""
    wide = [row for row in coming if len(row.own) > 1]
    if len(wide) < 2 or wide[0].amounts:
        return False
    header = wide[0]
    names = [cell.text for cell in header.own]
    above_amounts = any(row.amounts & set(header.cells) for row in wide[1:3])
    is_named = len(set(names)) == len(names) and all(re.search(r"\w\w", name) for name in names)
    return (header.strong and not last.strong) or (above_amounts and is_named)


def table_lines(rows: Sequence[Row], headed: bool = True) -> Iterator[Line]:
    """A merged cell is repeated, so that a row can be quoted alone. Several header rows become one.

    `headed` says that a first row of plain words is the header, even with only two columns.
    """
    wide = [at for at, row in enumerate(rows) if len(row.own) > 1]
    if not wide:
        yield from _prose(rows)
        return
    first, end = _first_row(rows, wide), wide[-1] + 1
    left = min(next(iter(row.cells)) for row in rows[first:end])
    while end < len(rows) and not rows[end].after_gap and _is_short_row(rows[end], left):
        end += 1
    table = rows[first:end]
    count = _header_rows(table, left, headed)
    columns = sorted({at for row in table for at, cell in row.cells.items() if not cell.continued})
    yield from _prose(rows[:first])
    if count:
        yield table[0].number, _line(_names(table[:count], columns))
        yield table[0].number, "|" + " --- |" * len(columns)
    for row in table[count:]:
        # A label across the table is no value of the columns that it covers.
        cells = {left: row.cells[left]} if len(row.own) == 1 and left in row.cells else row.cells
        yield row.number, _line([cells[at].text if at in cells else "" for at in columns])
    if end < len(rows):
        yield rows[end].number, ""
        yield from _prose(rows[end:])


def _first_row(rows: Sequence[Row], wide: list[int]) -> int:
    """What stands above it is a title, a scale, or a line such as "Prepared by | Ann"."""
    width = max(len(rows[at].cells) for at in wide[:20])
    left = min(next(iter(rows[at].cells)) for at in wide[:20])
    first = next(at for at in wide if width < 4 or len(rows[at].cells) > 2 or left not in rows[at].cells)
    if rows[first].amounts and not rows[first].strong:
        first = wide[0]
    # "Year ended December 31" stands over the figures, and not over the labels.
    while first and not rows[first].after_gap and next(iter(rows[first - 1].cells)) > left:
        first -= 1
    return first


def _is_short_row(row: Row, left: int) -> bool:
    """Whether one cell at the end of a table is a row with its values missing, and not a note."""
    return left not in row.cells or (len(row.cells) == 1 and not re.search(r"[:.*)]", row.cells[left].text))


def _header_rows(table: Sequence[Row], left: int, headed: bool) -> int:
    top, body = table[0], table[1:]
    if not body or (top.amounts and left in top.cells and (not top.strong or body[0].strong)):
        return 0
    is_pairs = all(len(row.cells) < 3 for row in table)
    if is_pairs and not (headed or top.strong or left not in top.cells):
        # "Leave | 25 days" is a name and its value, but "Grade | Leave" over such rows is a header.
        has_digit = [bool(re.search(r"\d", row.own[-1].text)) for row in table]
        return int(all(has_digit[1:]) and (not has_digit[0] or all(row.amounts for row in body)))

    def goes_on(at: int) -> bool:
        above, row = table[at - 1], table[at]
        if row.amounts or (left in row.cells and len(row.own) == 1):
            return False
        has_groups = len(above.own) < len(row.cells.keys() - {left}) + (left in above.cells)
        # An empty cell above figures stands for a merged one, where a file cannot merge.
        is_merged = len(above.own) < len(above.cells) or bool(table[at + 1].amounts - above.cells.keys())
        return (has_groups and (is_merged or row.strong or left not in above.cells)) or (
            left not in row.cells and bool(table[at + 1].amounts or has_groups)
        )

    return 1 + len(list(takewhile(goes_on, range(1, min(4, len(body))))))


def _names(header: Sequence[Row], columns: Sequence[int]) -> list[str]:
    names: list[dict[str, None]] = [{} for _ in columns]
    for row in header:
        # CSV has no merged cells: a group's name stands over its first column alone.
        below = [cell.text for cell in header[-1].own]
        spreads = row is not header[-1] and len(row.own) == len(row.cells) and len(set(below)) < len(below)
        text = ""
        for name, at in zip(names, columns, strict=True):
            text = row.cells[at].text if at in row.cells else text * spreads
            name[text] = None
            text *= at != columns[0]
    return [" ".join(text for text in name if text.strip("-–")) for name in names]


def _line(cells: Sequence[str]) -> str:
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def _prose(rows: Sequence[Row]) -> Iterator[Line]:
    for row in rows:
        yield row.number, " ".join(cell.text for cell in row.own) + "\n"
