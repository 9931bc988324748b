"""What every reader gives: a file's words, in parts that each have one place in it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple


class Part(NamedTuple):
    """Text under one heading and on one page."""

    text: str
    section: str | None = None
    page: int | None = None
    line: int | None = None
    """The line of the file that `text` starts on, where lines mean something."""
    lines: Sequence[int] = ()
    """The file's line, or the sheet's row, for each line of `text`, if they do not simply follow `line`."""
    is_json: bool = False


def numbered(lines: Iterable[tuple[int, str]]) -> Part:
    """Text made of pieces that each stand for one line of the file."""
    pieces = [(number, line) for number, text in lines for line in text.split("\n")]
    numbers = [number for number, _ in pieces]
    return Part("\n".join(line for _, line in pieces), line=min(numbers, default=None), lines=numbers)


@dataclass
class Document:
    parts: list[Part]
    metadata: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    """What could not be read, in a file that otherwise could."""

    @property
    def is_report(self) -> bool:
        """Whether `--html` or `--json` wrote it."""
        return self.metadata.get("generator", "").startswith("FullCite")


class Outline:
    """Collects a file's text in reading order, and files it under the headings above it."""

    def __init__(self) -> None:
        self._parts: list[Part] = []
        self._open: dict[int, str] = {}
        self._bare: Part | None = None

    def heading(self, level: int, title: str, written: Part | None = None) -> None:
        """`written` is kept as text if nothing comes under it: such a heading may state a fact."""
        if self._bare and level <= max(self._open):
            self._parts.append(self._bare)
        self._open = {above: name for above, name in self._open.items() if above < level}
        self._bare = written._replace(section=self._section) if written and title else None
        self._open[level] = title

    def text(self, part: Part) -> None:
        if part.text and not part.text.isspace():
            self._parts.append(part._replace(section=self._section))
            self._bare = None

    @property
    def parts(self) -> list[Part]:
        return [*self._parts, self._bare] if self._bare else self._parts

    @property
    def _section(self) -> str | None:
        return " > ".join(filter(None, self._open.values())) or None
