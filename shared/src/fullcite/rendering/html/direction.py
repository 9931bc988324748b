"""Which way a text runs. A browser's `dir="auto"` goes by the first letter, which is often a Latin name."""

import re
from collections.abc import Iterator
from itertools import groupby

_RIGHT_TO_LEFT = re.compile(r"[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]+")
_WORD = re.compile(r"[^\W\d_]+")


def direction(text: str) -> str:
    """Right to left if at least a third of the words are in such a script."""
    count = len(_RIGHT_TO_LEFT.findall(text))
    return "rtl" if count and 3 * count >= len(_WORD.findall(text)) else "ltr"


def stretches(text: str, start: int, end: int) -> Iterator[tuple[int, int, str]]:
    """`text[start:end]` as runs of whole lines, each with its direction."""
    if not _RIGHT_TO_LEFT.search(text, start, end):
        yield start, end, "ltr"
        return
    lines = re.compile(r"[^\n]+\n*|\n+").finditer(text, start, end)
    for way, group in groupby(lines, key=lambda line: direction(line[0])):
        run = list(group)
        yield run[0].start(), run[-1].end(), way
