"""Tells the text of a PDF's pages from their running headers, running footers and footnotes."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile

from fullcite.cli.formats.pdf_lines import Line

_MARGIN = 0.2
"""The share of a page, at its top and at its foot, where a running line may be."""
_CLEAR_OF_TEXT = 0.06
_ROW_END = re.compile(r"\d[%)]?$")
_PAGE_NUMBER = re.compile(r"(?i)[-– ]*(?:page |p\. )?(\d{1,5}|[ivx]{1,6})(?: ?(?:of|/) ?\d+)?[-– ]*")
_SCALE = re.compile(r"(?i)\bin (?:\w+ )?(?:thousands|millions|billions)\b|[$€£]\s?['’]?000|单位")


def sort_out(pages: Sequence[list[Line]]) -> Iterator[tuple[str, list[str]]]:
    """Each page's text, and what stands apart from it.

    That is its footnotes, and a running line the first time: "Valid until 31 March" may be said only there.
    """
    sizes = Counter[float]()
    for line in (line for lines in pages for line in lines):
        sizes[round(line.size, 1)] += len(line.text)
    usual = sizes.most_common(1)[0][0] if sizes else 0
    outer = [[*_apart(lines, 1), *_apart(lines, -1)] for lines in pages]
    seen = {""}
    for index, lines in enumerate(pages):
        running = [line for line in outer[index] if line.size < 1.25 * usual and _runs(line, index, outer)]
        body = [line for line in lines if line not in running]
        notes = _footnotes(body, usual)
        asides = ["\n".join(line.text for line in notes)] if notes else []
        for line in running:
            words = re.sub(r"[\W\d]+", "", line.text)
            if words not in seen and not _PAGE_NUMBER.fullmatch(line.text):
                asides.append(line.text)
                seen.add(words)
        yield "\n".join(line.text for line in body[: len(body) - len(notes)]), asides


def _apart(lines: list[Line], upwards: int) -> list[Line]:
    """Up to four lines at the top (1) or the foot (-1), with more than a line's space after them."""
    ordered = sorted(lines, key=lambda line: -upwards * line.height)[:5]
    count = 0
    for at, (line, inner) in enumerate(pairwise(ordered), 1):
        depth = 1 - line.level if upwards > 0 else line.level
        # A table repeats its own header at the top of the text, above a row of figures.
        heads_table = upwards > 0 and depth > _CLEAR_OF_TEXT and _ROW_END.search(inner.text)
        if depth > _MARGIN or heads_table:
            break
        if abs(line.height - inner.height) > 1.7 * max(line.size, inner.size):
            count = at
    return ordered[:count]


def _runs(line: Line, index: int, outer: Sequence[list[Line]]) -> bool:
    """Whether a page nearby has the same there, or the page number that fits."""
    if _SCALE.search(line.text):
        return False
    number = _PAGE_NUMBER.fullmatch(line.text)
    if number and number[1] == str(index + 1):
        return True
    return any(
        abs(other.height - line.height) < 2 and _is_same(line.text, other.text, at - index)
        for at in range(max(index - 2, 0), min(index + 3, len(outer)))
        for other in outer[at]
        if at != index
    )


def _is_same(text: str, other: str, pages_on: int) -> bool:
    """Rows of figures are alike too, so a number may differ only as the page's does."""
    ours, theirs = re.split(r"(\d{1,5})", text), re.split(r"(\d{1,5})", other)
    steps = [int(b) - int(a) for a, b in zip(ours[1::2], theirs[1::2], strict=False)]
    if ours[::2] == theirs[::2]:
        return set(steps) <= {0, pages_on} and steps.count(pages_on) < 2
    if _PAGE_NUMBER.fullmatch(text) and _PAGE_NUMBER.fullmatch(other) and not steps:
        return True
    # A chapter's name changes beside the page number. A footnote has a number too, and a full stop.
    ends = [re.findall(r"^\d{1,5}(?= |$)|(?<= )\d{1,5}$", line) for line in (text, other)]
    return not text.endswith(".") and any(int(b) - int(a) == pages_on for a in ends[0] for b in ends[1])


def _footnotes(body: list[Line], usual: float) -> list[Line]:
    """Small type at the end of the page, which opens with a mark."""
    small = list(takewhile(lambda line: line.size < 0.93 * usual, reversed(body)))[::-1]
    return small if 0 < len(small) < len(body) and re.match(r"\d{1,3}\.?[ A-Z]|[*†‡]", small[0].text) else []
