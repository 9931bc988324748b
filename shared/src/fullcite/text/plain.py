"""Text as a person reads it: without Markdown, and with each cell of a row beside its column's name."""

from typing import NamedTuple

from fullcite.text.tables import cell_spans
from fullcite.text.words import blank_markup, compiled

# Stars between two digits are a power.
_MARKS = (
    r"(?!(?<=\d)\*\*\d)\*{2,3}|__|`+|(?<![\w*])[*_](?=\w)|(?<=[\p{L}.,:!?])[*_](?![\w*])"
    r"|!?\[(?=[^\[\]]*\]\()"
)


class Plain(NamedTuple):
    text: str
    origins: list[int]
    """For each character, its offset in the text as written; -1 for one that was added."""


def plain(written: str, header: str = "") -> Plain:
    """With a `header`, `written` is a row of that table: "Grade: Senior; Days: 30"."""
    if not header and written == " ".join(written.split()) and not any(mark in written for mark in "*_`[]<"):
        return Plain(written, list(range(len(written))))
    shown = list(blank_markup(written))
    for mark in compiled(_MARKS).finditer(written):
        shown[mark.start() : mark.end()] = [""] * len(mark[0])
    cells = cell_spans(written, header) if header else [(0, len(written))]
    names = [plain(header[start:end]).text for start, end in cell_spans(header)] if header else []
    text: list[str] = []
    origins: list[int] = []
    for name, (start, end) in zip(
        names if len(names) == len(cells) else [""] * len(cells), cells, strict=True
    ):
        kept = [at for at in range(start, end) if shown[at]]
        kept = [
            at for n, at in enumerate(kept) if not shown[at].isspace() or (n and shown[kept[n - 1]].strip())
        ]
        if kept := kept[:-1] if kept and shown[kept[-1]].isspace() else kept:
            added = "; " * bool(text) + f"{name}: " * bool(name)
            text += [*added, *(shown[at].strip() or " " for at in kept)]
            origins += [-1] * len(added) + kept
    return Plain("".join(text), origins)
