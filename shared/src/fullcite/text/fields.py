"""Finds the fields of a source that is JSON."""

import json
import re
from contextlib import suppress
from typing import NamedTuple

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


class Field(NamedTuple):
    """A key with its value, or one sentence of a long value."""

    start: int
    end: int
    text: str
    """In words: "parking garage: no"."""
    path: str
    """The keys above it."""
    record: int
    """Where its object starts. Fields of one object belong together."""


def find_fields(text: str) -> list[Field]:
    """None unless all of the text is one JSON object or array."""
    if not text.lstrip().startswith(("{", "[")):
        return []
    try:
        json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return []
    fields: list[Field] = []
    above = [("", "", 0)]
    for entry in _ENTRY.finditer(text):
        key = _WORD_BREAK.sub(" ", _unescaped((entry["key"] or "")[1:-1]))[:_LONG]
        parent, path, record = above[-1]
        if entry["opens"]:
            above.append((key, " ".join(filter(None, (path[-2 * _LONG :], key))), entry.start()))
        elif not entry["value"]:
            above.pop()
        else:
            label = " ".join(filter(None, (parent, key)))
            for start, end, value in _parts(entry):
                fields.append(Field(start, end, f"{label}: {value}" if label else value, path, record))
                label = ""
    return fields


def _parts(entry: re.Match[str]) -> list[tuple[int, int, str]]:
    value, at = entry["value"], entry.start("value") + 1
    # An escaped line break keeps its two places, so that offsets hold.
    lines = re.sub(r"\\.", lambda escape: " \n" if escape[0] == r"\n" else escape[0], value[1:-1])
    if len(value) > _LONG and value[0] == '"' and len(spans := split_sentences(lines)) > 1:
        return [(at + start, at + end, _unescaped(lines[start:end])) for start, end in spans]
    items = re.findall(_SCALAR, value)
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
    with suppress(ValueError):  # A very long sentence may be cut inside an escape.
        return str(json.loads(f'"{piece}"', strict=False))
    return piece
