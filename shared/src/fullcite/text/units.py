"""The one reading of a source: its units, and the context that each cannot be read without."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from fullcite.text.aligned import find_aligned
from fullcite.text.fields import find_fields
from fullcite.text.grid import Row, cell_text, read_rows
from fullcite.text.layout import Lead, Outline, find_leads
from fullcite.text.plain import plain
from fullcite.text.quantities.amounts import scale_in
from fullcite.text.sentences import split_sentences, with_newlines
from fullcite.text.tables import Table, apart, find_tables

_WITHDRAWN = re.compile(
    r"(?si)(?<!~)~~(?=[^\s~])(?:[^~\n]|~(?!~)|\n(?!\n))++~~|<!--(?:(?!<!--).)*?-->"
    r"|<(del|s|strike)(?: [^<>]*+)?>(?:(?!<\1\b).)*?</\1>"
)
_LONGEST_CONTEXT = 160
_CAPTION_UNITS = 4
_NOTE_BELOW = re.compile(r"(?i)\W*(?:in |notes?\b|all |amounts|figures|values|dollars)(?!.*:$)")


class Grid(NamedTuple):
    """A table among the units, which go by their numbers."""

    rows: Sequence[Row]
    numbers: Sequence[int]
    caption: range
    notes: Sequence[int]
    """What gives its scale from outside."""


class Place(NamedTuple):
    grid: Grid
    row: Row


class Units:
    """A unit is a sentence, heading, list item, table row or JSON field. They are numbered from `first`."""

    def __init__(self, text: str, first: int = 0) -> None:
        self.text = with_newlines(text)
        """Of the same length as the source's, with spaces for what is struck out or in a comment."""
        self._first = first
        self._fields = find_fields(self.text)
        if "~~" in text or "<" in text:
            self.text = _WITHDRAWN.sub(self._blanked, self.text)
            self._fields = self._fields and find_fields(self.text)
        self.leads: dict[int, Lead] = {}
        self.places: dict[int, Place] = {}
        """Of each unit that is a row of a table, or a piece of a very long one."""
        if self._fields:
            self.spans = [(field.start, field.end) for field in self._fields]
            return
        tables = all_tables(self.text)
        self.spans = split_sentences(self.text, tables)
        self.leads = find_leads(self.text, self.spans, first)
        above = first
        for table in tables:
            if table.rows[1:]:
                self._add(table, above)
            above = self._number_at(table.rows[-1][1])

    def _add(self, table: Table, earliest: int) -> None:
        rows = read_rows(self.text, table)
        numbers = [self._number_at(row.span[0]) for row in rows]
        end = self._number_at(rows[-1].span[1])
        caption = range(max(numbers[0] - _CAPTION_UNITS, earliest), numbers[0])
        below = range(end, min(end + 2, self._first + len(self.spans)))
        notes = [n for n in reversed(caption) if scale_in(self._written(n))]
        notes += [n for n in below if scale_in(note := self._written(n)) and _NOTE_BELOW.match(note)]
        grid = Grid(rows, numbers, caption, notes[:1])
        for row, number, following in zip(rows, numbers, [*numbers[1:], end], strict=True):
            for piece in range(number, following):
                self.places[piece] = Place(grid, row)
                if (lead := self.leads.get(piece)) and lead.number in self.places:
                    del self.leads[piece]  # A row that ends in a colon opens a section, not a list.
                if row.heads and numbers[row.heads[-1]] < piece:
                    self.leads[piece] = Lead(numbers[row.heads[-1]], "header")

    def _number_at(self, offset: int) -> int:
        return self._first + bisect_left(self.spans, (offset, 0))

    def _blanked(self, found: re.Match[str]) -> str:
        leaves_its_string = self._fields and '"' in re.sub(r"\\.", "", found[0])
        return found[0] if leaves_its_string else " " * len(found[0])

    @cached_property
    def _outline(self) -> Outline:
        return Outline("" if self._fields else self.text, self.spans, self._first)

    def headings(self, number: int) -> tuple[int, ...]:
        """The headings that a unit stands under, the nearest first. A heading stands under itself."""
        return self._outline.above(number)

    def section(self, number: int) -> object:
        """What the units under one heading, or of one JSON object, have in common."""
        return self._fields[number - self._first].record if self._fields else self.headings(number)

    def searchable(self) -> list[str]:
        return [field.text for field in self._fields] or [self.text[start:end] for start, end in self.spans]

    def readable(self, number: int) -> str:
        """A unit in plain words. A row has its column names, and a field its key."""
        if self._fields:
            return self._fields[number - self._first].text
        place = self.places.get(number)
        if not place or not (place.row.heads or place.row.names or place.row.kind == "section"):
            return plain(self._written(number)).text
        (start, end), row = self.spans[number - self._first], place.row
        cells = [cell_text(self.text, (max(left, start), min(right, end))) for left, right in row.cells]
        named = zip(row.names or [""] * len(cells), cells, strict=True)
        return "; ".join(dict.fromkeys(f"{name}: {cell}" if name else cell for name, cell in named if cell))

    def context(self, number: int) -> list[str]:
        """What stands above a unit, the outermost first: headings and lead-ins, or a JSON path."""
        if self._fields:
            return [self._fields[number - self._first].path]
        leads, at = [], number
        while lead := self.leads.get(at):
            at = lead.number
            leads += [at] * (lead.kind != "header")
        above = sorted({*self.headings(number), *leads} - {number})
        lines = [self.readable(other) for other in above]
        if place := self.places.get(number):
            grid, row = place
            lines += [self.readable(note) for note in grid.notes if note not in above] + [row.shared]
            lines += [self.readable(grid.numbers[section]) for section in row.sections]
        return [line[-_LONGEST_CONTEXT:] for line in lines if line]

    def needs(self, number: int) -> list[int]:
        """The units that must stay with a row wherever its table is cut: scale, header and section."""
        if not (place := self.places.get(number)):
            return []
        return [
            *place.grid.notes,
            *(place.grid.numbers[at] for at in (*place.row.heads, *place.row.sections)),
        ]

    def _written(self, number: int) -> str:
        start, end = self.spans[number - self._first]
        return self.text[start:end]


def all_tables(text: str) -> list[Table]:
    marked = find_tables(text)
    edges = [0, *(edge for table in marked for edge in (table.rows[0][0], table.rows[-1][1])), len(text)]
    found = [table for at in range(0, len(edges), 2) for table in find_aligned(text, *edges[at : at + 2])]
    return apart([*marked, *found])
