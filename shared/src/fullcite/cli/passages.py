"""Cuts the parts of a file into passages at paragraphs and sentences, and makes sources of them."""

import re
from collections.abc import Iterator
from itertools import pairwise

from fullcite.cli.formats.document import Part
from fullcite.cli.library import File
from fullcite.text.sentences import split_sentences
from fullcite.types.source import Source

_PARAGRAPH = re.compile(r"\S.*(?:\n[^\S\n]*\S.*)*")
_LONGER_IF_JOINED = 4
"""A table or list stays in one passage up to this many lengths: its rows mean little without the top."""


def passages_of(file: File, length: int) -> Iterator[Part]:
    """Slices of the file's parts, of up to `length` characters."""
    for text, section, page, line in file.parts:
        counted = 0
        for start, end in _packed(text, length):
            if line is not None:
                line, counted = line + text.count("\n", counted, start), start
            yield Part(text[start:end], section, page, line)


def as_source(file: File, passage: Part) -> Source:
    """Its id is the file's path, then its first line or its page."""
    about = file.about
    place = f":{passage.line}" if passage.line else f"#page={passage.page}" if passage.page else ""
    return about.model_copy(
        update={
            "id": about.id + place,
            "text": passage.text,
            "section": passage.section or about.section,
            "page": passage.page or about.page,
            "parent_id": about.id,
            "metadata": {"line": passage.line} if passage.line else {},
        }
    )


def _packed(text: str, length: int) -> Iterator[tuple[int, int]]:
    """Join neighbouring pieces for as long as they fit in one passage."""
    passage = None
    for piece in _pieces(text, length):
        if passage and piece[1] - passage[0] > length:
            leads_in = text[passage[1] - 1] == ":" and piece[1] - passage[0] <= _LONGER_IF_JOINED * length
            if not leads_in:
                yield passage
                passage = None
        passage = (passage[0], piece[1]) if passage else piece
    if passage:
        yield passage


def _pieces(text: str, length: int) -> Iterator[tuple[int, int]]:
    """Paragraphs, or the sentences of one that is too long."""
    for paragraph in _PARAGRAPH.finditer(text):
        at, words = paragraph.start(), paragraph[0].rstrip()
        longest = length * _LONGER_IF_JOINED if words.startswith(("|", "- ", "* ", "1. ")) else length
        ends = [end for _, end in split_sentences(words)[:-1]] if len(words) > longest else []
        # Cutting at the ends keeps each bullet with its item.
        for left, right in pairwise([0, *ends, len(words)]):
            yield at + right - len(words[left:right].lstrip()), at + right
