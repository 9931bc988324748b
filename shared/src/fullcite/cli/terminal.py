"""Everything the command line prints. No control character from a file, model or server gets through."""

import json
import os
from pathlib import Path

from rich.console import Console
from rich.segment import Segment, Segments
from rich.text import Text

Styled = str | tuple[str, str]
"""Words, or words and their Rich style."""


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Rich would exit with 1, which here says that a claim failed."""
        self.quiet = True
        os.dup2(os.open(os.devnull, os.O_WRONLY), self.file.fileno())


def safe(text: str) -> str:
    from fullcite.rendering.captions import printable

    return printable(text)


def show(*pieces: Styled, end: str = "\n") -> bool:
    """Print to standard output. False if this print found that nobody reads it any more."""
    console = _Console()
    # A `Text`, unlike a string, is never read as Rich markup.
    parts = (
        Text(safe(piece)) if isinstance(piece, str) else Text(safe(piece[0]), piece[1]) for piece in pieces
    )
    console.print(*parts, sep="", end=end, soft_wrap=True)
    return not console.quiet


def note(*messages: str, style: str = "yellow") -> None:
    """Print to standard error, a line each."""
    if messages:
        _Console(stderr=True).print(Text(safe("\n".join(messages)), style), soft_wrap=True)


def show_json(data: object) -> None:
    # JSON leaves the 8-bit control characters raw unless it escapes all that is not ASCII.
    _Console().print(Segments([Segment(json.dumps(data, indent=2) + "\n")]), crop=False)


def write_page(path: Path, html: str) -> None:
    """Call it last, so that a path that cannot be written loses nothing."""
    from fullcite.types.errors import InputError

    try:
        path.write_text(html, encoding="utf-8", errors="replace")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Give --html another path.") from None
    note(f"Wrote {path}.", style="dim")
