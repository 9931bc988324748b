"""What a source's layout says about how its sentences are to be read."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from fullcite.text.boundaries import BULLET, LETTERED

Spans = Sequence[tuple[int, int]]

_COLON = re.compile(r"[:：][*_]{0,2}[ \t\r]*+(?=\n)")
_LINE = re.compile(
    r"(?P<blank>(?:\n[ \t\r]*+(?=\n)){0,2})\n?(?P<indent>[ \t]*+)"
    rf"(?P<bullet>(?:{BULLET}|{LETTERED})[ \t])?(?P<words>[^\n]*+)"
)
# A pattern for each mark, as one that starts with a fixed character is found several times faster.
_QUESTIONS = {
    mark: re.compile(rf"[{mark}][*_]{{0,2}}(?:[ \t\r]*+\n| (?=(?:Yes|No|A:)\W))") for mark in "?？؟"
}
_HEADING = re.compile(
    r"\n(?:(?P<level>#{1,6}) [^\n]++|\*\*[^\n*.]{1,80}\*\*\r?(?=\n)"
    r"|\r?\n[^\W\d_][^\n\d.!?:,|\t。！？：]{1,50}(?=\n\s{0,4}[^\n]{20,}[.。]))"
)


class Lead(NamedTuple):
    """The text that a sentence cannot be read without."""

    number: int
    kind: Literal["header", "lead-in", "question"]


def find_leads(text: str, spans: Spans, first: int) -> dict[int, Lead]:
    """An item's lead-in and an answer's question. Sentences are numbered from `first`."""
    return {
        first + number: Lead(first + lead.number, lead.kind)
        for lead, numbers in _leads(text, spans)
        for number in numbers
    }


def _leads(text: str, spans: Spans) -> Iterator[tuple[Lead, range]]:
    def after(offset: int) -> int:
        return bisect_left(spans, (offset, 0))

    # An inner list comes later, and so takes its items from the outer one.
    for colon in _COLON.finditer(text) if "\n" in text else ():
        if number := after(colon.end()):
            yield Lead(number - 1, "lead-in"), range(number, after(_list_end(text, colon.end())))
    for mark in [found for sign, ends in _QUESTIONS.items() if sign in text for found in ends.finditer(text)]:
        number = after(mark.end())
        if 0 < number < len(spans) and text[spans[number][1] - 1] not in "?？؟":
            start = spans[number - 1][0]
            opens_line = start < 8 or "\n" in text[start - 8 : start] or mark[0][-1] == " "
            if opens_line and spans[number - 1][1] > mark.start():
                yield Lead(number - 1, "question"), range(number, number + 1)


def _list_end(text: str, at: int) -> int:
    """Where the items end that follow the colon before `at`."""
    lead = _LINE.match(text, text.rfind("\n", 0, at) + 1)
    assert lead
    depth, bulleted = len(lead["indent"]), False
    while (line := _LINE.match(text, at)) and (words := line["words"].rstrip()):
        deeper = len(line["indent"]) > depth
        level = len(line["indent"]) == depth and not lead["bullet"]
        # Pasted text has often lost its bullets, and then an item is a short line with no full stop.
        plain = not bulleted and not line["blank"] and len(words) < 60 and words[-1] not in ".:!?。："
        if not (deeper or (level and (line["bullet"] or plain))):
            break
        at, bulleted = line.end(), bulleted or bool(line["bullet"])
    return at


class Outline:
    """The headings of a source, whose sentences are numbered from `first`."""

    def __init__(self, text: str, spans: Spans, first: int) -> None:
        self._starts = [first]
        self._paths: list[tuple[int, ...]] = [()]
        path: list[tuple[int, int]] = []
        for heading in _HEADING.finditer(f"\n\n{text}") if "\n" in text else ():
            number = bisect_left(spans, (heading.end() - 2, 0)) - 1
            if number >= 0 and heading.start() - 2 <= spans[number][0] and spans[number][1] < heading.end():
                level = len(heading["level"] or "#######")
                path = [*(outer for outer in path if outer[0] < level), (level, first + number)]
                self._starts.append(first + number)
                self._paths.append(tuple(number for _, number in reversed(path)))

    def above(self, number: int) -> tuple[int, ...]:
        return self._paths[bisect_right(self._starts, number) - 1]
