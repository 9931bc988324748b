"""Cuts a file into passages at its headings and paragraphs."""

import re
from collections.abc import Iterator
from itertools import accumulate, pairwise
from pathlib import PurePosixPath

from markdown_it import MarkdownIt

from fullcite.cli.files import MARKDOWN
from fullcite.text.sentences import split_sentences
from fullcite.types.source import Source

PASSAGE_LENGTH = 800
"""In characters."""

_blocks = MarkdownIt().disable("inline")
_inline = MarkdownIt()


def passages_of(file: Source) -> Iterator[Source]:
    """Slices of `file.text`. The id of each is the file's path and the line that it starts on."""
    line, counted = 1, 0
    for headings, section_start, section_end in _sections(file):
        for start, end in _packed(file.text, section_start, section_end):
            line += file.text.count("\n", counted, start)
            counted = start
            yield file.model_copy(
                update={
                    "id": f"{file.id}:{line}",
                    "text": file.text[start:end],
                    "title": file.title or PurePosixPath(file.id).name,
                    "section": " > ".join(headings) or None,
                    "parent_id": file.id,
                    "metadata": {"line": line},
                }
            )


def _sections(file: Source) -> Iterator[tuple[list[str], int, int]]:
    """The text between headings, each stretch with the headings above it."""
    open_headings: dict[str, str] = {}
    start = 0
    if file.id.lower().endswith(MARKDOWN):
        line_starts = [0, *accumulate(len(line) + 1 for line in file.text.split("\n"))]
        # Some keyboards put a no-break space after "#", which Markdown does not take for a heading.
        tokens = _blocks.parse(file.text.replace("\xa0", " "))
        for index, token in enumerate(tokens):
            if token.type == "heading_open" and token.level == 0 and token.map:
                yield list(open_headings.values()), start, line_starts[token.map[0]]
                open_headings = {tag: name for tag, name in open_headings.items() if tag < token.tag}
                open_headings[token.tag] = _plain(tokens[index + 1].content)
                start = line_starts[token.map[1]]
    yield list(open_headings.values()), start, len(file.text)


def _plain(markdown: str) -> str:
    parts = _inline.parseInline(markdown)[0].children or []
    return " ".join("".join(part.content or " " * ("break" in part.type) for part in parts).split())


def _packed(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Join neighbouring pieces for as long as they fit in one passage."""
    passage = None
    for piece in _pieces(text, start, end):
        if passage and piece[1] - passage[0] > PASSAGE_LENGTH:
            yield passage
            passage = None
        passage = (passage[0], piece[1]) if passage else piece
    if passage:
        yield passage


def _pieces(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Paragraphs, or the sentences of one that is too long."""
    for paragraph in re.compile(r"\S.*(?:\n[^\S\n]*\S.*)*").finditer(text, start, end):
        at, words = paragraph.start(), paragraph[0].rstrip()
        ends = [end for _, end in split_sentences(words)[:-1]] if len(words) > PASSAGE_LENGTH else []
        # Cutting at the ends keeps each bullet with its item.
        for left, right in pairwise([0, *ends, len(words)]):
            yield at + right - len(words[left:right].lstrip()), at + right
