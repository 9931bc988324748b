"""Between Python's offsets, which count code points, and those of JavaScript, Java and C#."""

import re
from bisect import bisect_left
from collections.abc import Callable, Mapping
from typing import Any

_ASTRAL = re.compile("[\U00010000-\U0010ffff]")


class Ruler:
    """Converts offsets in one text, which may grow."""

    def __init__(self, text: str = "") -> None:
        self.length = 0
        self._pairs: list[int] = []  # Where the characters stand that take two UTF-16 units.
        self.extend(text)

    def extend(self, text: str) -> None:
        if not text.isascii():
            self._pairs += [self.length + found.start() for found in _ASTRAL.finditer(text)]
        self.length += len(text)

    def to_utf16(self, offset: int) -> int:
        return offset + bisect_left(self._pairs, offset)

    def from_utf16(self, offset: int) -> int:
        pairs = self._pairs
        return offset - bisect_left(range(len(pairs)), offset, key=lambda index: pairs[index] + index)


def convert(span: dict[str, Any], change: Callable[[int], int]) -> None:
    span["start"], span["end"] = change(span["start"]), change(span["end"])


def convert_claim(claim: dict[str, Any], change: Callable[[int], int]) -> None:
    """All that addresses the prose, in a claim as JSON values."""
    for span in (claim, *claim.get("faults", ())):
        convert(span, change)


def convert_quotes(claim: Mapping[str, Any], changes: Mapping[str, Callable[[int], int]]) -> None:
    """In place, in a claim as JSON values. `changes` has a function for each source's id."""
    for citation in (*claim.get("citations", ()), *claim.get("conflicts", ())):
        convert(citation, changes[citation["doc_id"]])
