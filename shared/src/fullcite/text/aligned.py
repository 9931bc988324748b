"""Finds the tables that loaders give as plain lines: aligned by spaces, joined by ", ", or as key: value."""

import re
from collections.abc import Iterator
from itertools import groupby
from statistics import median_high
from typing import NamedTuple

from fullcite.text.quantities.amounts import YEAR
from fullcite.text.tables import Span, Table
from fullcite.text.words import is_unspaced

_LONGEST_LINE = 300
_LONGEST_LABEL = 100
_MOST_BETWEEN = 4
"""Lines without figures between two rows: sections, wrapped labels, or a new header."""
_DIGITS = r"(?:\d{1,3}(?: \d{3})+(?=,\d|  )|\d++(?:[.,'’]\d++)*+)"
_VALUE = re.compile(
    rf"(?<!\S)(?:[-−+]?(?:[$€£¥] *+)?(?:\( ?[$€£¥]?{_DIGITS}%? ?\)|[-−]?{_DIGITS})(?: ?%|[xkmM]|bn)?[*¹²³⁴]*"
    r"|(?:[$€£¥] *+)?(?:[-–—]{1,2}|n/?a|N/?A|n\.m\.|NM))(?!\S)"
)
_PERIOD = re.compile(
    r"(?:(?:[A-Z][a-z]{2,8}\.? \d\d?,? |\d\d? [A-Z][a-z]{2,8} |[QH]\d |FY ?|\d\d?[./]\d\d?[./])?"
    rf"{YEAR}(?: ?年(?: ?[\d-]+ ?月|度)?)?|[QH]\d\b|FY ?\d\d\b|(?:% )?[Cc]hange)(?!\S)"
)
_COLUMN_WORD = re.compile(rf"{_PERIOD.pattern}|[^\0-~] [^\0-~](?!\S)|\S+")
_HAN_COLUMN = re.compile(r"^(?=.{,14}$).*(?:[期年]|金额|增减)")
_GAPPED = re.compile(r"\S+(?: \S+)*")
_TWO_FIGURES = re.compile(r"[\d)%] {1,40}[-−$€£¥(\d]|  [-−$€£¥(]?\d|\d, ")
_LISTED = re.compile(r"(?<![a-z] \d)(?<![a-z] \d\d), +[-$€£¥( ]*\d[\d,.]*[)%]*\s*$|, *,\s*$|^, ")
_KEY = re.compile(r"(?:^|, )([^,:\n]{1,40}):(?: |$)")


class _Line(NamedTuple):
    start: int
    text: str
    """With gaps for the commas that keep cells apart."""
    cells: list[Span]
    """Its label and its figures; none if it has no figures."""

    @property
    def span(self) -> Span:
        return self.start + len(self.text) - len(self.text.lstrip()), self.start + len(self.text.rstrip())


def find_aligned(text: str, start: int, end: int) -> Iterator[Table]:
    """Lines of figures are a table only under a header, or if gaps show their columns."""
    if text.find("\n", start, end) < 0 or not _TWO_FIGURES.search(text, start, end):
        return
    found = [(line.start(), line[0]) for line in re.compile(r"[^\n]+").finditer(text, start, end)]
    for keys, group in groupby(found, lambda line: _KEY.findall(line[1][:1000])):
        records = list(group)
        is_data = len(set(keys)) > 1 and sum(line.rstrip()[-1:].isdigit() for _, line in records) > 1
        if is_data and len(records) > 2:
            yield _keyed(records, keys)
    lines = [read_line(at, line) for at, line in found if line.strip()]
    runs: list[list[int]] = []
    for at in (at for at, line in enumerate(lines) if line.cells):
        between = lines[runs[-1][-1] + 1 : at] if runs and at - runs[-1][-1] <= _MOST_BETWEEN + 1 else None
        if between is not None and all(map(is_label, between)):
            runs[-1].append(at)
        else:
            runs.append([at])
    floor = 0
    for run in runs:
        if len(run) > 1 and (table := _table(text, lines, run, floor)):
            yield table
            floor = run[-1] + 1


def _keyed(records: list[tuple[int, str]], keys: list[str]) -> Table:
    cells = []
    for at, line in records:
        found = list(_KEY.finditer(line[:1000]))
        ends = [*(key.start() for key in found[1:]), len(line)]
        cells.append([(at + key.end(), at + end) for key, end in zip(found, ends, strict=True)])
    return Table([(at, at + len(line.rstrip())) for at, line in records], False, cells, keys)


def read_line(start: int, written: str) -> _Line:
    line = re.sub(r",(?= |$)", " ", written) if _LISTED.search(written[-40:]) else written
    values = list(_VALUE.finditer(line)) if len(line) <= _LONGEST_LINE else []
    # A Chinese table may end in a column of remarks.
    if values and line[values[-1].end() :].strip() and not _is_remark(line, values):
        values = []
    first = len(values) - 1
    while first > 0 and not line[values[first - 1].end() : values[first].start()].strip():
        first -= 1
    values = values[first:]
    # In "Level 1    20    30", the gaps show that the 1 is the label's.
    is_close = values[1:] and _gap(line, values[1]) and not _gap(line, values[0]) and values[0].start() > 1
    if is_close and (values[0][0].isalnum() or (values[2:] and _gap(line, values[2]))):
        values = values[1:]
    figures = [value for value in values if any(map(str.isdigit, value[0])) and not _PERIOD.match(value[0])]
    if not figures or (len(values) < 2 and not _gap(line, values[0])):
        return _Line(start, line, [])
    spans = [(0, len(line[: values[0].start()].rstrip())), *(value.span() for value in values)]
    return _Line(start, line, [(start + left, start + right) for left, right in spans])


def _is_remark(line: str, values: list[re.Match[str]]) -> bool:
    if not is_unspaced(line.rstrip()[-1]) and not is_unspaced(line.lstrip()[0]):
        return False
    while values[1:] and line[values[-2].end() : values[-1].start()].strip():
        values.pop()
    return len(values) > 1


def _gap(line: str, value: re.Match[str]) -> bool:
    return line[max(value.start() - 2, 0) : value.start()] == "  "


def is_label(line: _Line) -> bool:
    words = " ".join(line.text.split())
    return (
        len(line.text) <= _LONGEST_LINE
        and len(words) <= _LONGEST_LABEL
        and not words.endswith((".", "。", "?", "!"))
    )


def _table(text: str, lines: list[_Line], run: list[int], floor: int) -> Table | None:
    width = median_high(len(lines[at].cells) for at in run[:4]) - 1
    above = range(run[0] - 1, max(run[0] - _MOST_BETWEEN - 3, floor - 1), -1)
    above = range(above.start, next((at for at in above if not is_label(lines[at])), above.stop), -1)
    top = next((at for at in above if _header(lines[at], width)), None)
    worded = next((at for at in above if _worded(lines[at], width)), None) if top is None else None
    while top is not None and top - 1 in above and _header(lines[top - 1], width):
        top -= 1
    top = worded if top is None else top
    is_gapped = width > 1 and len(run) > 2 and all("  " in text[slice(*lines[at].span)] for at in run)
    if top is None and not is_gapped:
        return None
    rows, cells = [], []
    for at in range(run[0] if top is None else top, run[-1] + 1):
        if (line := lines[at]).text.strip():
            names = _worded(line, width) if at == worded or is_unspaced(line.text[0]) else []
            rows.append(line.span)
            cells.append(line.cells or _header(line, width) or names or [line.span])
    if top is not None and len(cells[0]) > width + 1:
        # The header has more columns than there are figures, so a label is several cells of text.
        for own in cells[1:]:
            own[:1] = [word.span() for word in _GAPPED.finditer(text, *own[0])] or own[:1]
    return Table(rows, top is not None, cells)


def _header(line: _Line, width: int) -> list[Span]:
    """The cells of a line whose gaps or periods show that it names so many columns."""
    text = line.text.rstrip()
    names = [name.span() for name in _GAPPED.finditer(text)]
    if len(names) == 1 and text.startswith("  ") and text.endswith(")"):
        return _placed(line, names * width, width)  # A note above all the columns.
    if len(names) < max(width, 2):
        names = [name.span() for name in _PERIOD.finditer(text)]
        if not (len(names) == width > 1 and names[-1][1] == len(text)):
            return []
        names.insert(0, (0, names[0][0]))
    return _placed(line, names, width)


def _worded(line: _Line, width: int) -> list[Span]:
    """The same for a line with one word to a column."""
    words = list(_COLUMN_WORD.finditer(line.text))
    if sum(bool(_HAN_COLUMN.search(word[0])) for word in words) > 1:
        has_stub = not _HAN_COLUMN.search(words[0][0])
        names = [word.span() for word in words][: width + has_stub]
        return _placed(line, names + [(0, 0)] * (width + has_stub - len(names)), width)
    is_named = all(word[0][0].isupper() or _PERIOD.match(word[0]) for word in words)
    return (
        _placed(line, [word.span() for word in words], width)
        if is_named and len(words) == width + 1 > 2
        else []
    )


def _placed(line: _Line, names: list[Span], width: int) -> list[Span]:
    """The first cell stands above the labels, and may be empty."""
    names = [] if line.cells else [(0, 0)] * (len(names) == width) + names
    return [(line.start + left, line.start + right) for left, right in names]
