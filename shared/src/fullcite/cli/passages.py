"""Cuts the parts of a file into passages at paragraphs, sentences and rows, and makes sources of them."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from fullcite.cli.formats.document import Part
from fullcite.cli.formats.grid import has_amount
from fullcite.cli.formats.records import json_passages
from fullcite.cli.library import File
from fullcite.text.sentences import split_sentences
from fullcite.text.tables import cell_spans, find_tables
from fullcite.types.source import Source

Span = tuple[int, int]

_PARAGRAPH = re.compile(r"\S.*(?:\n[^\S\n]*\S.*)*")
# A PDF's table is only lines that end in figures other than years, with a label among them at times.
_PRINTED_ROW = r".{0,150}[ (](?!(?:19|20)\d\d$)[-−$€£]{0,2}\d[\d.,]*+(?<![.,])[%)]{0,2}(?:\^\d+)?$"
_PRINTED_ROWS = re.compile(rf"^{_PRINTED_ROW}(?:(?:\n[^\d\n.]{{1,60}})?\n{_PRINTED_ROW}){{2,}}+", re.M)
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
    for rows, headed in _tables(text, is_printed) if len(text) > length else ():
        if len(rows) > 1 and rows[0][0] >= at:
            top = _caption_start(text, at, rows[0][0])
            yield from _prose(text, at, top, length)
            yield from _rows(text, top, rows, headed, length)
            at = rows[-1][1]
    yield from _prose(text, at, len(text), length)


def _tables(text: str, is_printed: bool) -> list[tuple[Sequence[Span], bool]]:
    """Each one's rows, and whether the first is its header. In a PDF the header counts as a caption."""
    tables: list[tuple[Sequence[Span], bool]] = [(table.rows, table.headed) for table in find_tables(text)]
    for run in _PRINTED_ROWS.finditer(text) if is_printed else ():
        tables.append(([row.span() for row in re.compile(".+").finditer(text, *run.span())], False))
    return sorted(tables, key=lambda table: table[0][0])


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


def _rows(text: str, top: int, rows: Sequence[Span], headed: bool, length: int) -> Iterator[_Piece]:
    """The whole table, or runs of its rows, each under the caption, the header and its section's label."""
    if rows[-1][1] - top <= length * _LONGER_IF_JOINED:
        yield _Piece(top, rows[-1][1])
        return
    first = text[slice(*rows[0])]

    def cells(row: Span) -> list[str]:
        line = text[slice(*row)].strip()
        return [line[start:end].strip() for start, end in cell_spans(line, first)]

    def is_label(row: Span) -> bool:
        return not any(cells(row)[1:]) and not re.fullmatch(_PRINTED_ROW, text[slice(*row)])

    # More header rows may come before the first figures: years, or units.
    count = next((at for at in range(1, min(6, len(rows))) if has_amount(cells(rows[at])[1:])), 1) * headed
    while count > 1 and is_label(rows[count - 1]) and not cells(rows[count - 1])[0].startswith("("):
        count -= 1
    head = [(top, rows[count][0] - 1)] if top < rows[count][0] else []
    # Under a wide header there must still be more rows than header.
    room = max(length, rows[count][0] - top)
    piece, label = _Piece(top, rows[count][1]), []
    for before, row in pairwise(rows[count:]):
        opens_section = is_label(row)
        if follows_label := is_label(before):
            label = [before]
        if row[1] - piece.start > room and not follows_label:
            yield piece
            piece = _Piece(*row, head if opens_section else [*head, *label])
        piece = piece._replace(end=row[1])
    yield piece
