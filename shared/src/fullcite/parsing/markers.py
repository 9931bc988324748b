"""What a marker says, and what reading one can come to."""

from dataclasses import dataclass
from enum import Enum
from typing import Literal, NamedTuple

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


class Reading(NamedTuple):
    """The text up to `end` is no prose, and holds these markers."""

    end: int
    markers: list[Marker]
    unfinished: bool = False


class Wait(Enum):
    MORE = "more"


MORE = Wait.MORE
Outcome = Reading | Literal[Wait.MORE] | None
"""A marker; or it takes more text to tell; or it is prose."""
