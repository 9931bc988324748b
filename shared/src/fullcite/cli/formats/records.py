"""Reads JSON and JSON Lines, and cuts them into smaller JSON that is still read by field."""

import json
import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from fullcite.cli.formats.document import Document, Part
from fullcite.text.sentences import split_sentences
from fullcite.types.errors import InputError

_DECODER = json.JSONDecoder(strict=False, parse_int=str)
_BETWEEN = re.compile(r"[\s,:]*+")
_ESCAPE = re.compile(r"\\(?:ud[89ab]..\\ud[c-f]..|u(?!00[0-7]|d[89a-f])....|.)", re.I)
_SHORT = 80
_MOST_REPEATED = 300
_DEEPEST = 20


class _Slice(NamedTuple):
    at: int
    """Where in the file it starts."""
    text: str


def read_json(text: str) -> Document:
    ends, value = [0], None
    try:
        while start := re.compile(r"\S").search(text, ends[-1]):
            value, end = _DECODER.raw_decode(text, start.start())
            ends.append(end)
    except json.JSONDecodeError as error:
        raise InputError(
            f"it is not valid JSON at line {error.lineno}, column {error.colno}: {error.msg}. "
            "Comments, and a comma before a closing bracket, are not allowed."
        ) from None
    except RecursionError:
        raise InputError("its JSON is nested too deeply. Flatten it.") from None
    if isinstance(value, dict) and value.keys() >= {"format_version"} and value.keys() & {"claims", "rows"}:
        return Document([Part(text)], {"generator": "FullCite"})
    if len(ends) > 2:
        text = "[" + ",".join(map(text.__getitem__, map(slice, ends, ends[1:], strict=False))) + "]"
    elif value in (None, "", [], {}):
        return Document([])
    # Search and quotes need the letter, where a program wrote its code.
    text = _ESCAPE.sub(lambda code: json.loads(f'"{code[0]}"') if len(code[0]) > 2 else code[0], text)
    return Document([Part(text, line=1, is_json=True)])


def json_passages(text: str, length: int) -> Iterator[Part]:
    """Each is JSON by itself: some members, inside the keys and the short fields of what holds them."""
    breaks = [found.start() for found in re.finditer("\n", text)]
    start = len(text) - len(text.lstrip())
    for slices, own in _cut(text, _Slice(start, ""), start, len(text.rstrip()), length, 0):
        lines: list[int] = []
        written = ""
        for at, piece in slices:
            line = bisect_left(breaks, at) + 1
            if not lines or line != lines[-1]:
                written += "\n" * bool(lines)
                lines.append(line)
            lines += range(line + 1, line + 1 + piece.count("\n"))
            written += piece
        yield Part(written, line=bisect_left(breaks, own) + 1, lines=lines)


def _cut(
    text: str, key: _Slice, start: int, end: int, length: int, depth: int
) -> Iterator[tuple[list[_Slice], int]]:
    """The slices of each passage of one value, and where the passage's own text starts."""
    if end - start <= length or depth > _DEEPEST or text[start] not in '[{"':
        yield [key, _Slice(start, text[start:end])], key.at
        return
    if text[start] == '"':
        for piece in _sentences(_DECODER.raw_decode(text, start)[0], length):
            yield [key, _Slice(start, json.dumps(piece, ensure_ascii=False))], key.at
        return
    members = list(_members(text, start, end))
    # A record's name, year or currency says what its other fields are about.
    shared, room = {}, _MOST_REPEATED if text[start] == "{" else 0
    is_flat = all(stop - first <= _SHORT for first, _, stop in members)
    for first, value, stop in members[:3] if is_flat else members:
        if text[value] not in "[{" and stop - first <= min(_SHORT, room):
            shared[first] = _Slice(first, text[first:stop] + ",")
            room -= stop - first
    opening = [key, _Slice(start, text[start]), *shared.values()]
    closing = _Slice(end - 1, text[end - 1])
    run: list[_Slice] = []
    size = 0
    rest = [member for member in members if member[0] not in shared] or members[-1:]
    for first, value, stop in rest:
        if run and size + stop - first > length:
            yield [*opening, *run, closing], run[0].at
            run, size = [], 0
        if stop - first > length:
            for slices, own in _cut(text, _Slice(first, text[first:value]), value, stop, length, depth + 1):
                yield [*opening, *slices, closing], own
            continue
        if run:
            run[-1] = run[-1]._replace(text=run[-1].text + ",")
        run.append(_Slice(first, text[first:stop]))
        size += stop - first + 2
    if run:
        yield [*opening, *run, closing], run[0].at


def _members(text: str, start: int, end: int) -> Iterator[tuple[int, int, int]]:
    """Where each member of an object or array starts, where its value starts, and where it ends."""

    def after(at: int) -> int:
        gap = _BETWEEN.match(text, at)
        return gap.end() if gap else at

    at = after(start + 1)
    while at < end - 1:
        value = after(_DECODER.raw_decode(text, at)[1]) if text[start] == "{" else at
        stop = _DECODER.raw_decode(text, value)[1]
        yield at, value, stop
        at = after(stop)


def _sentences(value: str, length: int) -> Iterator[str]:
    value, start, last = value.encode(errors="replace").decode(), 0, 0
    for _, end in split_sentences(value):
        if end - start > length and last > start:
            yield value[start:last].strip()
            start = last
        last = end
    yield value[start:].strip()
