"""Reads markers that carry a quote: `{doc_id: 1, snippet: …}` and its dialects."""

import json

import regex

from fullcite.parsing.markers import END, Marker, Reading, UndecidedError, ahead
from fullcite.parsing.names import SourceNames
from fullcite.text.words import compiled

_CLOSER = {"{": "}", "[": "]", "(": ")"}
_QUOTES = {'"': '"', "“": "”", "'": "'"}
_HEAD = r"""(?ix) [{\[(] \s{0,9} ["']? (?P<key>doc(?:ument)?[_\ ]?id|doc|source_id) ["']? \s? [:=] \s{0,2}
    (?: (?P<id>[^\n\0{}]{1,200}?) [,;]? \s{0,9} ["']? (?:snippet|quote) ["']? \s? [:=] \s{0,9} (?=\S)
      | (?P<id>[^\n\0{}]{1,200}) (?P<bare>\}) )"""
_ABANDONED = r"""(?P<abandoned>[{\[]["']?doc(?:_id)?["']?:|\n[ \t\r]*\n|\0\Z)"""
_RUNAWAY = 2000
"""An unclosed quote of this length is a model in a loop, and no answer."""


def read_quote(raw: str, at: int, names: SourceNames) -> Reading | None:
    if not (head := ahead(_HEAD, raw, at)):
        return None
    source, label = names.named(head["id"]), head["id"].strip("\"' ")
    if head["bare"] and (raw[at] != "{" or (not source and _is_record(head["key"], label))):
        return None
    end, quote, unfinished = (
        (head.end(), "", False) if head["bare"] else _find_end(raw, head.end(), raw[at], names)
    )
    marker = Marker(label, source.id if source else None, _unwrap(quote, names) or None)
    return Reading(end, [marker], unfinished)


def _is_record(key: str, value: str) -> bool:
    """`{doc: "hello"}` and `{"doc_id": 7, "size": 2}` are data that the answer speaks of."""
    return (key == "doc" and not value.isdigit()) or regex.search(r""", ?["']?\w+["']?:""", value) is not None


def _find_end(raw: str, start: int, opener: str, names: SourceNames) -> tuple[int, str, bool]:
    """Where the marker ends, its quote, and whether the text ended first.

    A quote may hold the closing bracket. While it reads on in a source, the source decides;
    after that, the brackets must balance.
    """
    depth, verbatim = 0, True
    verbatim_end = None  # The last closer that could end a verbatim quote.
    for point in compiled(rf"{_ABANDONED}|[\{opener}\{_CLOSER[opener]}]").finditer(raw, start):
        at, closes = point.start(), point[0] == _CLOSER[opener]
        if verbatim and names.contain(raw[start : point.end()].lstrip('"“')):
            depth += (point[0] == opener) - closes
            if closes and (depth < 0 or not verbatim_end):
                verbatim_end = (point.end(), raw[start:at], depth < 0)
            continue
        may_be_whole, verbatim = verbatim or raw[at - 1] in "\"”'", False
        if closes and may_be_whole and at > start and names.contain(_unwrap(raw[start:at], names)):
            return point.end(), raw[start:at], False
        if verbatim_end and (verbatim_end[2] or point["abandoned"]):
            return *verbatim_end[:2], False
        if point["abandoned"]:
            return _unclosed(raw[start:at], start, point[0] == END, names)
        if closes and (depth <= 0 or raw[start] == raw[at - 1] == '"'):
            return point.end(), raw[start:at], False
        depth += -1 if closes else 1
    raise UndecidedError


def _unclosed(body: str, start: int, at_end: bool, names: SourceNames) -> tuple[int, str, bool]:
    """The closer was forgotten or cut off. What follows the quote's first sentence may be prose again."""
    first = regex.match(r"(?s).*?[.!?。](?=\s)", body)
    if at_end and not (
        first
        and len(body) < _RUNAWAY
        and body.rstrip().endswith((".", "!", "?", "。"))
        and names.contain(first[0])
        and not names.contain(body.rstrip())
    ):
        return start + len(body), body, True
    quote = first[0] if first else body.rstrip()
    return start + len(quote), quote, False


def _unwrap(quote: str, names: SourceNames) -> str:
    """Take off quotation marks and JSON escapes, unless they are the source's own."""
    quote = quote.strip()
    if len(quote) < 2 or _QUOTES.get(quote[0]) != quote[-1] or names.contain(quote):
        return quote
    if "\\" in quote and not names.contain(quote[1:-1]):
        try:
            return str(json.loads(quote, strict=False)).encode(errors="replace").decode().strip()
        except ValueError:
            pass
    return quote[1:-1].strip()
