"""Finds the fields of a source that is JSON, JSON Lines, or a short message around JSON."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import count
from typing import Any, NamedTuple

from fullcite.text.plain import plain
from fullcite.text.sentences import split_sentences

_STRING = r'"(?:[^"\\]|\\.)*+"'
_SCALAR = rf"(?:{_STRING}|[-+.\w]++)"
_ENTRY = re.compile(
    rf"(?:(?P<key>{_STRING})\s*:\s*)?"
    rf"(?:(?P<value>{_SCALAR}|\[\s*+(?:{_SCALAR}\s*+,?\s*+){{0,20}}\])|(?P<opens>[\[{{]))|[\]}}]"
)
_WORD_BREAK = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z]{2})|_")
_CONSTANTS = {"true": "yes", "false": "no", "null": "unknown"}
_HOURS = re.compile(r"([01]?\d|2[0-4]):([0-5]?\d) ?[-–] ?([01]?\d|2[0-4]):([0-5]?\d)")
_LONG = 80
# After "=", "(" or a backtick it is part of some code.
_OPENING = re.compile(r'(?<![^\s:>}\]])(?<!= )(?:\[\s*+)?\{\s*+"')
_QUOTED_JSON = re.compile(r'"(?:\[(?:\s|\\[nrt])*+)?\{(?:\s|\\[nrt])*+\\"')
_CHARACTER = re.compile(r"(?si)\\ud[89ab]..\\ud[c-f]..|\\u....|\\?.")
_FENCE = re.compile(r"(?m)^[ \t]*(?:```|~~~).*|</?\w+>")
_LAYOUT = re.compile(r"\|.*\||<t[dh]\b")
_LONGEST_MESSAGE = 600
_MOST_BROKEN = 20
"""Python's decoder counts the lines before each error, so many of them would take quadratic time."""
_DECODER = json.JSONDecoder(strict=False)


class Step(NamedTuple):
    """The last key or index on the way to a value. A chain, since deep paths written out are quadratic."""

    above: Step | None
    name: str | int
    """A key is as written, in its quotes."""


class Field(NamedTuple):
    """A key with its value, one sentence of a long value, or one sentence of the message around the JSON."""

    start: int
    end: int
    text: str
    """In words: "parking garage: no"."""
    path: str
    """The keys above it."""
    record: int
    """Where its object starts. Fields of one object belong together."""
    step: Step | None = None
    """None for a sentence of the message."""
    value: str = ""
    """As written."""

    @property
    def json_path(self) -> str | None:
        """As in RFC 9535: `$.plans[0].name`. Several values in one source count as an array."""
        names, step = [], self.step
        while step:
            name, step = step.name, step.above
            is_plain = isinstance(name, str) and name[1:-1].isidentifier()
            names.append(f".{str(name)[1:-1]}" if is_plain else f"[{name}]" * (name != ""))
        return "$" + "".join(reversed(names)) if self.step else None


class Value(NamedTuple):
    start: int
    end: int
    parsed: Any
    """None if it was cut off."""


def find_values(text: str) -> list[Value]:
    """None in a document that only shows some JSON: that has headings, lists and tables to be read by."""
    if text.lstrip().startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return [Value(0, len(text), json.loads(text, strict=False))]
    values = list(_embedded(text)) if '":' in text or '" :' in text else []
    size = sum(end - start for start, end, _ in values)
    if not values or len(text) - size > max(size, _LONGEST_MESSAGE):
        return []
    return [] if _LAYOUT.search(message_around(text, values)) else values


def _embedded(text: str) -> Iterator[Value]:
    at = broken = 0
    while broken < _MOST_BROKEN and (opening := _OPENING.search(text, at)):
        try:
            parsed, at = _DECODER.raw_decode(text, opening.start())
            yield Value(opening.start(), at, parsed)
        except json.JSONDecodeError as error:
            at, broken = max(error.pos, opening.end()), broken + 1
            # Agents cut a long result off. The fields before the cut still hold.
            if text.find('":', at) < 0 and (last := text.rfind(",", opening.end(), at)) > 0:
                yield Value(opening.start(), last, None)
        except ValueError, RecursionError:
            return


def message_around(text: str, values: Iterable[Value]) -> str:
    """Of the same length as the text, with line breaks for its JSON, fences and tags."""
    parts, at = [], 0
    for start, end, parsed in values:
        end = len(text) if parsed is None else end
        parts += [text[at:start], "\n" * (end - start)]
        at = end
    return _FENCE.sub(lambda found: "\n" * len(found[0]), "".join(parts) + text[at:])


def find_fields(text: str) -> list[Field]:
    values = find_values(text)
    fields = [
        field
        for number, (start, end, _) in enumerate(values)
        for field in _fields_of(text, start, end, Step(None, number if len(values) > 1 else ""))
    ]
    if not fields or values[0][:2] == (0, len(text)):
        return fields
    message = message_around(text, values)
    edges = [0, *(edge for value in values for edge in value[:2]), len(text)]
    for left, right in zip(edges[::2], edges[1::2], strict=True):
        piece = message[left:right]
        for start, end in split_sentences(piece) if any(map(str.isalnum, piece)) else ():
            fields.append(Field(left + start, left + end, plain(piece[start:end]).text, "", -1 - left))
    return sorted(fields, key=lambda field: field.start)


def _fields_of(text: str, left: int, right: int, root: Step) -> Iterator[Field]:
    above = [("", "", 0, root, count())]
    for entry in _ENTRY.finditer(text, left, right):
        if not (entry["opens"] or entry["value"]):
            above.pop()
            continue
        key = _WORD_BREAK.sub(" ", _unescaped((entry["key"] or "")[1:-1]))[:_LONG]
        parent, path, record, step, items = above[-1]
        step = Step(step, entry["key"] or next(items)) if len(above) > 1 else root
        if entry["opens"]:
            path = " ".join(filter(None, (path[-2 * _LONG :], key)))
            above.append((key, path, entry.start(), step, count()))
        elif inner := _quoted_fields(entry, step):
            yield from inner
        else:
            label, written = " ".join(filter(None, (parent, key))), entry["value"]
            for start, end, value in _parts(entry):
                said = f"{label}: {value}" if label else value
                own = written if end == entry.end() else text[start:end]
                yield Field(start, end, said, path, record, step, own)
                label = ""


def _quoted_fields(entry: re.Match[str], step: Step) -> list[Field]:
    """A tool's message holds its result as a string: JSON in JSON."""
    if not _QUOTED_JSON.match(entry["value"]):
        return []
    text = _unescaped(entry["value"][1:-1])
    try:
        _DECODER.decode(text)
    except ValueError, RecursionError:
        return []
    at = [one.start() for one in _CHARACTER.finditer(entry.string, entry.start("value") + 1, entry.end())]
    return [
        field._replace(start=at[field.start], end=at[field.end], record=at[field.record])
        for field in _fields_of(text, 0, len(text), step)
    ]


def only_spans(text: str, spans: Iterable[tuple[int, int]]) -> str:
    """The text with spaces for all else, so that offsets hold."""
    parts, at = [], 0
    for start, end in sorted(spans):
        parts += [" " * (start - at), text[max(start, at) : end]]
        at = max(at, end)
    return "".join(parts)


def _parts(entry: re.Match[str]) -> list[tuple[int, int, str]]:
    value, at = entry["value"], entry.start("value") + 1
    if len(value) > _LONG and value[0] == '"':
        # An escaped line break keeps its two places, so that offsets hold.
        lines = re.sub(r"\\.", lambda escape: " \n" if escape[0] == r"\n" else escape[0], value[1:-1])
        if len(spans := split_sentences(lines)) > 1:
            return [(at + start, at + end, _unescaped(lines[start:end])) for start, end in spans]
    items = re.findall(_SCALAR, value) if value[0] == "[" else [value]
    said = [
        _unescaped(item[1:-1]).strip() if item[0] == '"' else _CONSTANTS.get(item, item) for item in items
    ]
    return [(*entry.span(), ", ".join(map(_with_clock, said)) or "none")]


def _with_clock(value: str) -> str:
    """Data gives a range of hours as "9:0-17:30", and answers as "9:00 AM to 5:30 PM"."""
    if not (found := _HOURS.fullmatch(value)):
        return value
    times = [(int(found[at]), int(found[at + 1])) for at in (1, 3)]
    spoken = (f"{(hour - 1) % 12 + 1}:{minute:02} {'AP'[hour // 12 % 2]}M" for hour, minute in times)
    return "{} to {} ({}:{:02})".format(*spoken, *times[1])


def _unescaped(piece: str) -> str:
    if "\\" not in piece:
        return piece
    with suppress(ValueError):  # A very long sentence may be cut inside an escape.
        return str(json.loads(f'"{piece}"', strict=False))
    return piece
