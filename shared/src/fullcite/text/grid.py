"""Reads a table as a person does: which rows are its header or open a section, and what each cell is."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from fullcite.text.plain import plain
from fullcite.text.quantities.amounts import YEAR, Amount, read_amounts, scale_in
from fullcite.text.quantities.numerals import without_footnotes
from fullcite.text.tables import Span, Table, cell_spans

_MOST_HEADERS = 5
_BLANK = " \t\r\n\u00a0\u200b\u3000"
_SIGNS, _CLOSERS = ("$", "€", "£", "¥", "$(", "("), (")", "%", ")%", "%)")
_DATED = re.compile(rf"(?<![\d,.]){YEAR}(?!\d|[.,]\d)|\bFY ?\d\d\b")
_SPANNING = re.compile(
    r"(?i)year|month|week|quarter|fiscal|ended|ending|period|as (?:of|at)"
    r"|\d\d?,|\d\d? [a-z]{3}|unaudited|[,:]$"
)
_SPAN = re.compile(r"""(col|row)span=["']?(\d{1,2})\b""")
_BARE = re.compile(r"[-$(]?\d{1,3}(?:,\d{3})*(?:\.\d+)?[)%]?|\d{5,}|\d+\.\d+")
_AFTER_FIGURE = re.compile(r"\s*+(?:\(\w{1,2}\)|[*†]++|[A-Za-z/]{1,12}\.?)?\s*+")
_INNER_EDGE = re.compile(r" ?(?:(?<!\\)\||</t[dh]>\s*+<t[dh][^<>]*+>) *+(?=[-–—(\d)%])")
_NIL = re.compile(r"[$€£¥]?\s*+[-–—]{1,2}\s*+%?")
_TOTAL = re.compile(r"(?i)\W*(?:total|subtotal|net cash)\b|.*[合总]计")


class Row(NamedTuple):
    span: Span
    cells: Sequence[Span]
    """The first is its label, which may be empty."""
    names: Sequence[str] = ()
    """The column of each cell, from all the rows of the header; none if the cells do not line up."""
    heads: Sequence[int] = ()
    """The rows of its header, by their places in the table. The one that names most columns is last."""
    sections: Sequence[int] = ()
    shared: str = ""
    """What the header says of all columns: "Years ended June 30, (in millions)"."""
    kind: Literal["header", "section", "data"] = "header"


def figure_in(cell: str) -> Amount | None:
    """The amount of a cell that holds nothing else. Here brackets are a minus, and a dash is nil."""
    text = without_footnotes(cell).strip(' \t"*_')
    if _NIL.fullmatch(text):
        return Amount(0, len(cell), "0", 0, 1)
    found = next(read_amounts(text), None) if len(text) < 40 else None
    if not found or found.start or not _AFTER_FIGURE.fullmatch(text, found.end):
        return None
    if text[found.end : found.end + 2].strip()[:1].isalpha() and _DATED.search(text):
        return None
    return None if found.is_year else found._replace(number=-found.number) if found.bracketed else found


def read_rows(text: str, table: Table) -> list[Row]:
    cells = table.cells or _cells(text, table)
    texts = [[_unsplit(text[start:end]) for start, end in row] for row in cells]
    # The label of a row may be a number, such as an id.
    counted = [any(map(_is_figure, row[row[0][:1].isalpha() :])) for row in texts]
    is_marked = text[table.rows[0][0]] in " |<"
    has_figures = any(counted[1 : 2 * _MOST_HEADERS])
    rows: list[Row] = []
    heads: list[int] = []
    sections: list[int] = []
    columns: dict[int, tuple[list[str], str]] = {}
    for at, (span, own) in enumerate(zip(table.rows, texts, strict=True)):
        follows = bool(heads) and heads[-1] == at - 1 and len(heads) < _MOST_HEADERS
        if table.names:
            is_header = False
        elif at == 0:
            is_header = table.headed or (has_figures and not counted[0] and is_marked and not table.cells)
        else:
            is_header = has_figures and not counted[at] and _heads(own, texts[at - 1] if follows else None)
            is_header |= follows and not any(own)
        if is_header:
            heads, sections, columns = [*heads, at] if follows else [at], [], {}
            rows.append(Row(span, cells[at]))
            continue
        if (has_figures or table.cells) and not counted[at] and own[0] and not any(own[1:]):
            # A dated section holds those that follow it. Others end where the next begins.
            is_dated = _is_period(own[0])
            nested = sections[-2:] if sections[-1:] == [at - 1] else []
            dated = [other for other in sections if _is_period(texts[other][0])]
            sections = [*sorted({*nested, *dated[-1:]} - set(dated if is_dated else ())), at]
        if len(own) not in columns:
            columns[len(own)] = _columns([texts[head] for head in heads], len(own))
        names, shared = columns[len(own)]
        order = sorted(heads, key=lambda head: len(set(texts[head]))) if heads[1:] else heads
        is_data = sections[-1:] != [at]
        above = [other for other in sections if other != at]
        rows.append(
            Row(
                span,
                cells[at],
                (table.names or names) if is_data else (),
                order,
                above,
                shared,
                "data" if is_data else "section",
            )
        )
        if sections and is_data and _TOTAL.match(own[0]) and not _is_period(texts[sections[-1]][0]):
            sections = sections[:-1]
    return rows


def _is_period(label: str) -> bool:
    return bool(_DATED.search(label)) and all(amount.is_year for amount in read_amounts(label))


def _is_figure(cell: str) -> bool:
    return bool(_BARE.fullmatch(cell) or (re.search(r"\d", cell) and _is_plain_figure(cell)))


def _is_plain_figure(cell: str) -> bool:
    """ "1 year" and "$000" may well be the names of columns."""
    return bool(figure_in(cell)) and not re.search(rf"(?i)year|week|month|^\W*000|^{YEAR} ?[%(]", cell)


def _heads(row: list[str], header_above: list[str] | None) -> bool:
    """Whether a row without figures goes on with the header above it, or opens a new one."""
    filled = [cell for cell in row[1:] if cell]
    is_dated = bool(filled) and all(_DATED.search(cell) or scale_in(cell) for cell in filled[:2])
    if header_above is None:
        filled += row[:1] * (len(row[0]) < 20 and _is_period(row[0]))  # A header may lack its empty corner.
        return len(filled) > 1 and (is_dated or not (row[0] or any(map(_NIL.fullmatch, filled))))
    if not filled:
        is_note = bool(scale_in(row[0])) and row[0][0] == "("
        return is_note or (len(header_above) == 1 and row[0].endswith(","))
    is_open = not all(header_above[1:]) or len(header_above) != len(row) or not any(header_above)
    is_nil = all(map(_NIL.fullmatch, filled))
    return not is_nil and (is_dated or is_open or not row[0] or bool(scale_in(row[0])))


def _cells(text: str, table: Table) -> list[list[Span]]:
    header = text[slice(*table.rows[0])].strip()
    hanging: dict[int, tuple[Span, int]] = {}
    rows, is_typeset = [], False
    for start, end in table.rows:
        start, end = _stripped(text, start, end)
        cells = [(start + left, start + right) for left, right in cell_spans(text[start:end], header)]
        if text.startswith("<tr", start):
            cells = _with_spans(text, cells, hanging)
        cells = [_stripped(text, *cell) for cell in cells] or [(start, start)]
        rows.append(_joined(text, cells) if text[start : start + 1] in "|<" else cells)
        is_typeset |= len(rows[-1]) < len(cells)
    if not is_typeset:
        return rows
    # There, empty cells are only spacing.
    return [[row[0], *(cell for cell in dict.fromkeys(row[1:]) if cell[0] < cell[1])] for row in rows]


def _with_spans(text: str, cells: list[Span], hanging: dict[int, tuple[Span, int]]) -> list[Span]:
    """A cell of HTML stands in each column and row that it spans."""
    row: list[Span] = []
    for cell in [*cells, None]:
        while (above := hanging.get(len(row))) and above[1]:
            hanging[len(row)] = above[0], above[1] - 1
            row.append(above[0])
        if cell:
            spans = dict(_SPAN.findall(text, text.rfind("<", 0, cell[0]), cell[0]))
            for _ in range(max(int(spans.get("col", 1)), 1)):
                hanging[len(row)] = cell, max(int(spans.get("row", 1)) - 1, 0)
                row.append(cell)
    return row[:1] if len(set(row)) == 1 and len(cells) == 1 else row


def _stripped(text: str, start: int, end: int) -> Span:
    cell = text[start:end]
    start += len(cell) - len(cell.lstrip(_BLANK))
    end = start + len(cell.strip(_BLANK))
    is_quoted = end - start > 1 and text[start] == text[end - 1] == '"'
    return start + is_quoted, end - is_quoted


def _joined(text: str, cells: list[Span]) -> list[Span]:
    """Tables taken from filings give the "$", the ")" and the "%" of a figure cells of their own."""
    row: list[Span] = []
    for start, end in cells:
        last = _unsplit(text[slice(*row[-1])]) if row else ""
        opens = last in _SIGNS and re.match(r"[-–—(\d]", text[start:end])
        if opens or (text[start:end] in _CLOSERS and row[1:] and _is_figure(last.lstrip("$("))):
            row[-1] = row[-1][0], end
        else:
            row.append((start, end))
    # A total may have no label, and then such a table has no cell for one.
    return [(row[0][0], row[0][0])] * (row[0] != cells[0]) + row


def cell_text(text: str, span: Span) -> str:
    """In plain words."""
    return plain(_unsplit(text[span[0] : span[1]])).text


def _unsplit(cell: str) -> str:
    return _INNER_EDGE.sub("", cell) if "|" in cell or "</t" in cell else cell


def _columns(header: list[list[str]], width: int) -> tuple[list[str], str]:
    """The name of each of so many cells, and what is said of them all."""
    parts: list[list[str]] = [[] for _ in range(width)]
    shared: list[str] = []
    rows = [[plain(cell).text for cell in row] for row in header if any(row)]
    widest = max(map(len, rows), default=0)
    laid = [row if len(row) == width else _laid_out(row, width, len(row) == widest) for row in rows]
    shared += [
        row[0] for row, own in zip(rows, laid, strict=True) if not own and (len(row) == 1 or scale_in(row[0]))
    ]
    laid = [row for row in laid if row]
    for at, row in enumerate(laid):
        filled, below = list(filter(None, row[1:])), laid[at + 1][1:] if laid[at + 1 :] else []
        is_note = scale_in(row[0]) or (
            _SPANNING.search(row[0]) and " " in row[0] and _DATED.search(" ".join(filled + below))
        )
        (shared if is_note else parts[0]).append(row[0])
        if len(set(filled)) == 1 and width > 2 and rows[1:] and _is_shared(filled, below):
            shared.append(filled[0])
            continue
        is_grouped = len(set(below)) < len(below) or any(map(_DATED.search, below))
        for column, name in enumerate(
            _filled_in(row[1:], below) if filled[1:] and is_grouped else row[1:], 1
        ):
            parts[column].append(name)
    names = [" ".join(dict.fromkeys(filter(None, own))) for own in parts]
    return names if any(names) else [], " ".join(dict.fromkeys(filter(None, shared)))


def _laid_out(row: list[str], width: int, is_lowest: bool) -> list[str]:
    """A header row that lacks its empty cells, if it can be laid over the columns without doubt."""
    has_stub = not row[0] or bool(scale_in(row[0])) or bool((width - 1) % len(row))
    names = row[has_stub:]
    is_periods = any(_DATED.search(name) or _SPANNING.search(name) for name in names)
    if len(row) == 1 or len(row) > width or not (names and all(names) and (is_periods or not row[0])):
        return []
    fits = len(names) == width - 1 or (not is_lowest and (width - 1) % len(names) == 0)
    return [row[0] * has_stub, *_spread(names, width - 1)] if fits else []


def _spread(names: list[str], width: int) -> list[str]:
    return [name for name in names for _ in range(width // len(names))]


def _is_shared(filled: list[str], below: list[str]) -> bool:
    is_over_years = bool(below) and all(_DATED.search(cell) for cell in below if cell)
    return bool(filled[1:] or is_over_years or scale_in(filled[0]) or _SPANNING.search(filled[0]))


def _filled_in(names: list[str], below: list[str]) -> list[str]:
    """A name spans the empty cells after it, or one of the groups of columns that repeat below."""
    filled = list(filter(None, names))
    size = len(names) // len(filled)
    if size * len(filled) == len(names) and below[:size] * len(filled) == below:
        return _spread(filled, len(names))
    spread = [filled[0]]
    for name in names:
        spread.append(name or spread[-1])
    return spread[1:]
