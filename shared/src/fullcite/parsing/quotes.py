"""Reads markers that carry a quote: `{doc_id: 1, snippet: …}` and its dialects."""

import json
from functools import cache

import regex

from fullcite.parsing.markers import END, MORE, Marker, Outcome, Reading
from fullcite.parsing.names import SourceNames

_CLOSER = {"{": "}", "[": "]", "(": ")"}
_QUOTES = {'"': '"', "“": "”", "'": "'"}


@cache
def _head() -> regex.Pattern[str]:
    return regex.compile(
        r"""(?ix) [{\[(] \s{0,9} ["']? (?:doc(?:ument)?[_ ]?id|doc|source_id) ["']? \s? [:=] \s{0,2}
        (?: (?P<id>[^\n\0{}]{1,200}?) [,;]? \s{0,9} ["']? (?:snippet|quote) ["']? \s? [:=] \s{0,9} (?=\S)
          | (?P<id>[^\n\0{}]{1,200}) (?P<bare>\}) )"""
    )


@cache
def _turning_point(opener: str) -> regex.Pattern[str]:
    next_marker = r"""[{\[]["']?doc(?:_id)?["']?:"""
    return regex.compile(rf"(?P<abandoned>{next_marker}|\n[ \t\r]*\n|\0\Z)|[\{opener}\{_CLOSER[opener]}]")


def read_quote(raw: str, at: int, names: SourceNames) -> Outcome:
    head = _head().match(raw, at, partial=True)
    if not head:
        return None
    if head.partial:
        return MORE
    source = names.named(head["id"])
    found = (head.end(), "", False) if head["bare"] else _find_end(raw, head.end(), raw[at], names)
    if found is None:
        return MORE
    end, quote, unfinished = found
    marker = Marker(head["id"].strip("\"' "), source.id if source else None, _unwrap(quote, names) or None)
    return Reading(end, [marker], unfinished)


def _find_end(raw: str, start: int, opener: str, names: SourceNames) -> tuple[int, str, bool] | None:
    """Where the marker ends, its quote, and whether the text ended first. None: it takes more text.

    A quote may hold the closing bracket. While it reads on in a source, the source decides;
    after that, the brackets must balance.
    """
    depth = 0
    verbatim_end = None  # The last closer that could end a verbatim quote.
    for point in _turning_point(opener).finditer(raw, start):
        body = raw[start : point.start()]
        bare = body.lstrip('"“')
        closes = point[0] == _CLOSER[opener]
        if names.contain(bare + point[0]):
            depth += (point[0] == opener) - closes
            if closes and (depth < 0 or not verbatim_end):
                verbatim_end = (point.end(), body, depth < 0)
            continue
        if closes and body and names.contain(_unwrap(body, names)):
            return point.end(), body, False
        if verbatim_end and (verbatim_end[2] or point["abandoned"]):
            return *verbatim_end[:2], False
        if point[0] == END:
            return point.start(), body, True
        if point["abandoned"]:
            # The closer was forgotten: what follows the quote's first sentence may be prose again.
            first = regex.match(r"(?s).*?[.!?。](?=\s)", body)
            quote = first[0] if first else body.rstrip()
            return start + len(quote), quote, False
        if closes and (depth <= 0 or (body[:1] == body[-1:] == '"')):
            return point.end(), body, False
        depth += -1 if closes else 1
    return None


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
