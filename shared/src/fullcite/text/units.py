"""The one reading of a source: its units, and the context that each cannot be read without."""

import re
from functools import cached_property

from fullcite.text.fields import find_fields
from fullcite.text.layout import Lead, Outline, find_leads
from fullcite.text.plain import plain
from fullcite.text.sentences import split_sentences, with_newlines
from fullcite.text.tables import find_tables

_WITHDRAWN = re.compile(
    r"(?si)(?<!~)~~(?=[^\s~])(?:[^~\n]|~(?!~)|\n(?!\n))++~~|<!--(?:(?!<!--).)*?-->"
    r"|<(del|s|strike)(?: [^<>]*+)?>(?:(?!<\1\b).)*?</\1>"
)
_LONGEST_CONTEXT = 160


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
        if self._fields:
            self.spans = [(field.start, field.end) for field in self._fields]
            return
        tables = find_tables(self.text)
        self.spans = split_sentences(self.text, tables)
        self.leads = find_leads(self.text, self.spans, tables, first)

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
        lead = self.leads.get(number)
        header = self._written(lead.number) if lead and lead.kind == "header" else ""
        return plain(self._written(number), header).text

    def context(self, number: int) -> list[str]:
        """What stands above a unit, the outermost first: headings and lead-ins, or a JSON path."""
        if self._fields:
            return [self._fields[number - self._first].path]
        leads, at = [], number
        while lead := self.leads.get(at):
            at = lead.number
            leads += [at] * (lead.kind != "header")
        above = sorted({*self.headings(number), *leads} - {number})
        return [self.readable(other)[-_LONGEST_CONTEXT:] for other in above]

    def _written(self, number: int) -> str:
        start, end = self.spans[number - self._first]
        return self.text[start:end]
