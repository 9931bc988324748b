"""Cuts the parts of a file into passages at paragraphs, sentences and rows, and makes sources of them."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from fullcite.cli.formats.document import Part
from fullcite.cli.formats.records import json_passages
from fullcite.cli.library import File
from fullcite.text import aligned
from fullcite.text.grid import read_rows
from fullcite.text.sentences import split_sentences
from fullcite.text.tables import Span, Table, apart
from fullcite.text.units import all_tables
from fullcite.types.source import Source

_PARAGRAPH = re.compile(r"\S.*(?:\n[^\S\n]*\S.*)*")
_LONGER_IF_JOINED = 4
"""A table or list stays in one passage up to this many lengths: its rows are often compared."""
_LONGEST_CAPTION = 300


class _Piece(NamedTuple):
    start: int
    end: int
    repeated: Sequence[Span] = ()
    """Earlier text that it cannot be read without."""


def passages_of(file: File, length: int) -> Iterator[Part]:
    """Slices of the file's parts, of about `length` characters. A table's later slices repeat its top."""
    for part in file.parts:
        if part.is_json:
            yield from json_passages(part.text, length)
            continue
        breaks = [found.start() for found in re.finditer("\n", part.text)] if part.line else []
        numbers = part.lines or range(part.line or 0, (part.line or 0) + len(breaks) + 1)
        for start, end, repeated in _packed(part.text, length, part.page is not None):
            spans = [*repeated, (start, end)]
            passage = part._replace(text="\n".join(part.text[left:right] for left, right in spans))
            if part.line:
                own = [numbers[bisect_left(breaks, a) : bisect_left(breaks, b) + 1] for a, b in spans]
                lines = [line for some in own for line in some] if repeated or part.lines else ()
                passage = passage._replace(line=own[-1][0], lines=lines)
            yield passage


def as_source(file: File, passage: Part) -> Source:
    """Its id is the file's path, then its first line or its page."""
    about = file.about
    place = f":{passage.line}" if passage.line else f"#page={passage.page}" if passage.page else ""
    places = {"line": passage.line, "lines": list(passage.lines)}
    return about.model_copy(
        update={
            "id": about.id + place,
            "text": passage.text,
            "section": passage.section or about.section,
            "page": passage.page or about.page,
            "parent_id": about.id,
            "metadata": {name: place for name, place in places.items() if place},
        }
    )


def _packed(text: str, length: int, is_printed: bool) -> Iterator[_Piece]:
    """Join neighbouring pieces for as long as they fit in one passage."""
    passage = None
    for piece in _pieces(text, length, is_printed):
        if passage:
            longest = length * (_LONGER_IF_JOINED if text[passage.end - 1] == ":" else 1)
            if piece.repeated or piece.end - passage.start > longest:
                yield passage
                passage = None
        passage = passage._replace(end=piece.end) if passage else piece
    if passage:
        yield passage


def _pieces(text: str, length: int, is_printed: bool) -> Iterator[_Piece]:
    at = 0
    for table in _tables(text, is_printed) if len(text) > length else ():
        if len(table.rows) > 1:
            top = _caption_start(text, at, _indented(text, table.rows[0][0]))
            yield from _prose(text, at, top, length)
            yield from _rows(text, top, table, length)
            at = table.rows[-1][1]
    yield from _prose(text, at, len(text), length)


def _tables(text: str, is_printed: bool) -> list[Table]:
    """In a PDF, lines of figures stay together even if no header fits them: it counts as a caption."""
    tables = all_tables(text)
    if is_printed:
        taken = {start for table in tables for start, _ in table.rows}
        lines = [aligned.read_line(line.start(), line[0]) for line in re.finditer(r"\S.*", text)]
        kinds = (
            "-" if one.start in taken else "r" if one.cells else "-l"[aligned.is_label(one)] for one in lines
        )
        for run in re.finditer("r(?:l?r){2,}", "".join(kinds)):
            rows = lines[slice(*run.span())]
            tables.append(Table([row.span for row in rows], False, [row.cells or [row.span] for row in rows]))
    return apart(tables)


def _prose(text: str, start: int, end: int, length: int) -> Iterator[_Piece]:
    """Paragraphs, or the sentences of one that is too long."""
    for paragraph in _PARAGRAPH.finditer(text, start, end):
        at, words = paragraph.start(), paragraph[0].rstrip()
        longest = length * _LONGER_IF_JOINED if words.startswith(("|", "- ", "* ", "1. ")) else length
        ends = [end for _, end in split_sentences(words)[:-1]] if len(words) > longest else []
        # Cutting at the ends keeps each bullet with its item.
        for left, right in pairwise([0, *ends, len(words)]):
            yield _Piece(at + right - len(words[left:right].lstrip()), at + right)


def _caption_start(text: str, earliest: int, table: int) -> int:
    """A table's title and scale are the sentence above it, and the lines with no full stop above that."""
    at, top = max(earliest, table - 2 * _LONGEST_CAPTION), table
    for start, end in reversed(split_sentences(text[at:table])[-4:]):
        if table - at - start > _LONGEST_CAPTION or (top < table and text[at + end - 1] in ".。"):
            break
        top = at + start
    line = text.rfind("\n", 0, top) + 1
    # A bullet belongs to its item.
    return line if earliest <= line > top - 5 else top


def _rows(text: str, top: int, table: Table, length: int) -> Iterator[_Piece]:
    """The whole table, or runs of its rows, each under the caption, its header and its sections' labels."""
    if table.rows[-1][1] - top <= length * _LONGER_IF_JOINED:
        yield _Piece(top, table.rows[-1][1])
        return
    rows = read_rows(text, table)
    starts = [_indented(text, row.span[0]) for row in rows]
    first = next((at for at, row in enumerate(rows) if row.kind == "data"), 0)

    def up_to(start: int, row: int) -> Span:
        """With the rule that Markdown has under a header."""
        return start, start + len(text[start : starts[row]].rstrip())

    def above(at: int) -> list[Span]:
        heads, own = rows[at].heads, []
        if heads and min(heads) == 0:
            own.append(up_to(top, max(heads) + 1))
        else:
            # A row with gaps may pass for a new header, so the file's own stays, with a row to part the two.
            keeps_first = table.headed and not table.cells
            own.append(up_to(top, first + 1 if keeps_first else 0))
            own += [up_to(starts[min(heads)], max(heads) + 1)] if heads else []
        own += [(starts[section], rows[section].span[1]) for section in rows[at].sections]
        return [(start, end) for start, end in own if start < end]

    # Under a wide header there must still be more rows than header.
    room = max(length, starts[first] - top)
    piece = _Piece(top, rows[first].span[1])
    for at in range(first + 1, len(rows)):
        end = rows[at].span[1]
        if end - piece.start > room and rows[at - 1].kind == "data":
            yield piece
            piece = _Piece(starts[at], end, above(at))
        piece = piece._replace(end=end)
    yield piece


def _indented(text: str, start: int) -> int:
    """Spaces before a header say which columns it stands over."""
    while start and text[start - 1] == " ":
        start -= 1
    return start
