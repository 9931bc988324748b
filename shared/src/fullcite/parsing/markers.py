"""What a marker says, and what reading one can come to."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import regex

from fullcite.text.words import compiled
from fullcite.types.answer import Status
from fullcite.types.source import Span

FLAGS = {
    Status.PARTIAL: "[partly supported]",
    Status.UNSUPPORTED: "[unsupported]",
    Status.CONTRADICTED: "[contradicted]",
}
"""What rendering writes after a claim. They come back in chat history, so parsing knows them too."""
CONFLICT_FLAG = "[sources disagree]"
UNVERIFIED_FLAG = "[unverified]"

END = "\0"
"""Follows the last character of a finished text, so that a pattern's lookahead always has one to see."""


@dataclass(frozen=True, slots=True)
class Marker:
    """One reference that the writer made."""

    label: str
    """The number or name, as written."""
    doc_id: str | None
    """None if there is no such source."""
    quote: str | None = None
    span: Span | None = None
    """The source sentence that a pointer names."""


Edge = Literal["opens", "closes", "stands"]
"""A tag that opens or closes the words that it cites, or one that stands before them and has no partner."""


class Reading(NamedTuple):
    """The text up to `end` is no prose, and holds these markers."""

    end: int
    markers: list[Marker]
    unfinished: bool = False
    edge: Edge | None = None
    stand_in: str = ""
    """Words for the marker's place, where the sentence needs it as a noun."""


class UndecidedError(Exception):
    """It takes more text to tell a marker from prose."""


def ahead(pattern: str, raw: str, at: int) -> regex.Match[str] | None:
    """Match what follows. Each branch of the pattern must end on a character, so that none wins too early."""
    match = compiled(pattern).match(raw, at, partial=True)
    if match and match.partial:
        raise UndecidedError
    return match


def behind(pattern: str, before: str) -> regex.Match[str] | None:
    """Match the end of the prose so far."""
    return compiled(f"(?r){pattern}").match(before)
