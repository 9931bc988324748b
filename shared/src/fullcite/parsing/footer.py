"""Reads the list of sources that models like to put under an answer."""

import regex

from fullcite.parsing.markers import END, Marker, Reading, UndecidedError, ahead
from fullcite.parsing.names import SourceNames

_TITLE = "(?:Sources?|SOURCES?|References|REFERENCES)"
_OPENING = (
    rf"(?:{_TITLE}:|\*\*{_TITLE}(?::\*\*|\*\*:?)|(?<=\n)#{{1,6}} {_TITLE}:?)(?=[ \r\n])"
    r"|(?<=\n)(?=\[\^?\d{1,3}\]:)"
)


def read_footer(raw: str, at: int, names: SourceNames) -> Reading | None:
    """Take the lines that hold nothing but references. "Sources: wind and sun" is prose."""
    opening = ahead(_OPENING, raw, at)
    if not opening:
        return None
    end, markers = at, []
    for line in regex.finditer(rf"\s*([^\s{END}][^\n{END}]*)?", raw, pos=opening.end()):
        if line.end() == len(raw):
            raise UndecidedError
        references = _references(line[1] or "", names)
        if not references:
            break
        end = line.end()
        markers += references
    return Reading(end, markers) if markers else None


def _references(line: str, names: SourceNames) -> list[Marker]:
    numbers = regex.findall(r"\[\^?(\d{1,3})\]", line)
    rest = regex.sub(r"^(?:[-*•]|\d+\.) |\[\^?\d{1,3}\]:?|\.\s*$", "", line)
    written = [name.strip() for name in regex.split("[,;]", rest) if name.strip()]
    if not all(map(names.is_reference, written)):
        return []
    sources = [(n, names.at(int(n))) for n in numbers] or [(name, names.named(name)) for name in written]
    return [Marker(label, source.id if source else None) for label, source in sources]
