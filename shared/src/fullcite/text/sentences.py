"""Splits the text of a source into sentences. Answers are split by `scanner.py`."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

from fullcite.text.boundaries import BULLET, CLOSERS, LETTERED, NEXT_WORD, STOPS, WIDE_STOPS, ends_sentence
from fullcite.text.lexicon import STOP_WORDS
from fullcite.text.tables import Table, find_tables
from fullcite.text.words import compiled, is_unspaced

LONGEST = 700
"""A longer run of text is cut up, as it would be useless as a citation."""

_BLOCK_START = re.compile(rf"(?:{BULLET}|>|#{{1,6}}|{LETTERED})\s|\||```")
_OPENING = re.compile(rf"\s*+(?:(?:{BULLET}|>|#{{1,6}})\s++(?=\S))?")
_STOP = re.compile(
    rf"[{STOPS}{WIDE_STOPS}](?:"
    r"(?:(?<=[a-z]{5}\.)|(?<=\d{3}\.)|(?<=[ )]\.)|[\"”)])(?P<sure>) (?=[A-Z])"
    r"|(?<=[a-z\d]{3}\.)(?P<unspaced>)(?=[A-Z][a-z]+,?\s[a-z])"
    rf"|(?<=[{WIDE_STOPS}])(?![{WIDE_STOPS}])[”’」』）)*]{{0,4}}(?P<wide>)\s*+"
    rf"|(?P<closers>[{re.escape(CLOSERS)}]{{0,4}})(?: '')?(?:\[\d{{1,3}}\]){{0,9}}(?P<doubtful>)\s++(?=\S))"
)
_INLINE_NUMBER = re.compile(r"(?:^|: )\d\d?\.\Z")
_LINE_END = re.compile(r"\r(?!\n)|[\f\u2028]|^\ufeff")
_LETTER = re.compile(r"[^\W_]")
_WRAPPERS = re.compile(r"</?t(?:able|head|body|foot)\b[^<>]{0,500}>")
_FULL_STOPS = ".!?:。！？：؟।"
_CUTS = (r"[.!?。！？]\s", r"[;:；]\s?", r"[,，、]\s?(?!\d)", r"\s")


def split_sentences(text: str, tables: Sequence[Table] | None = None) -> list[tuple[int, int]]:
    """The offsets of each sentence, heading, list item and table row, without bullets or outer spaces.

    A caller who has `with_newlines(text)` and its tables already may pass those.
    """
    if tables is None:
        text = with_newlines(text)
        tables = find_tables(text)
    spans: list[tuple[int, int]] = []
    at = 0
    for table in tables:
        if _has_words(text[at : table.rows[0][0]]):
            spans += _prose(text, at, table.rows[0][0])
        spans += [piece for row in table.rows for piece in _cut(text, *row)]
        at = table.rows[-1][1]
    if not at or _has_words(text[at:]):
        spans += _prose(text, at, len(text))
    return spans


def with_newlines(text: str) -> str:
    """Text of the same length, with a newline for each other kind of line end, and for a byte order mark."""
    if "\r" in text or "\f" in text or "\u2028" in text or "\ufeff" in text:
        return _LINE_END.sub("\n", text)
    return text


def _has_words(between_tables: str) -> bool:
    return _LETTER.search(_WRAPPERS.sub("", between_tables)) is not None


def _prose(text: str, first: int, last: int) -> list[tuple[int, int]]:
    spans = []
    for start, end in _blocks(text[first:last], first):
        if text[start] <= "?" or not text[start].isalpha():
            start = opening.end() if (opening := _OPENING.match(text, start, end)) else start
        while end > start and text[end - 1].isspace():
            end -= 1
        for stop in _STOP.finditer(text, start, end) if text[start:end][:1] != "|" else ():
            if stop.lastgroup != "doubtful" or _ends(text, start, stop):
                spans.append((start, stop.end(stop.lastindex or 0)))
                start = stop.end()
        if start < end:
            spans.append((start, end))
    if last - first > LONGEST and max([end - start for start, end in spans], default=0) > LONGEST:
        return [piece for span in spans for piece in _cut(text, *span)]
    return spans


def _ends(text: str, start: int, stop: re.Match[str]) -> bool:
    end = stop.end("closers")
    before = " ".join(text[max(end - 40, start) : end].split())
    following = NEXT_WORD.match(text, stop.end())
    return bool(following and ends_sentence(before, following[0], True)) and not _INLINE_NUMBER.search(before)


def _blocks(text: str, offset: int) -> list[tuple[int, int]]:
    """Each line is a block, unless the line break is only there because the page ended."""
    if "\n" not in text:
        return [(offset, offset + len(text))] if text else []
    lines = text.split("\n")
    stripped = [line.strip() for line in lines]
    # The lines that have no full stop, and are followed by more text.
    unfinished = [
        number
        for number, (line, following) in enumerate(pairwise(stripped))
        if line and following and line[-1] not in _FULL_STOPS and line[0] not in "#|`"
    ]
    joined = {n for n in unfinished if _runs_on(stripped[n], stripped[n + 1])}
    # In hard-wrapped text, a full line runs on even if the next starts with a capital.
    if len(joined) * 5 >= len(lines) and (width := max(len(lines[number]) for number in joined)) <= 130:
        joined.update(number for number in unfinished if len(lines[number]) >= max(0.8 * width, 30))
    joined = {number for number in joined if not _BLOCK_START.match(stripped[number + 1])}
    ends = accumulate([len(line) + 1 for line in lines], initial=offset)
    edges = [end for number, end in enumerate(ends, -1) if number not in joined]
    return [(start, end - 1) for start, end in pairwise(edges) if end - start > 1]


def _runs_on(line: str, following: str) -> bool:
    return (
        following[0].islower()
        or line[-1] in ",-\u00ad，、"
        or line[line.rfind(" ") + 1 :] in STOP_WORDS
        or (line[-1] > "z" and len(line) >= 20 and is_unspaced(line[-1]))
    )


def _cut(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    while start < end:
        stop = end if end - start <= LONGEST else _last_cut(text, start, start + LONGEST)
        piece = text[start:stop]
        if piece.strip():
            yield stop - len(piece.lstrip()), start + len(piece.rstrip())
        start = stop


def _last_cut(text: str, start: int, end: int) -> int:
    """The strongest break in the second half of a stretch."""
    for pattern in _CUTS:
        if found := compiled(f"(?r){pattern}").search(text, (start + end) // 2, end):
            return found.end()
    graphemes = compiled(r"\X").finditer(text, end - 40, end + 1)
    return [grapheme.start() for grapheme in graphemes][-1]
