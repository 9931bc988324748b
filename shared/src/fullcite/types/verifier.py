"""The protocol between FullCite and whatever judges a claim."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol, runtime_checkable

from fullcite.types.answer import Citation, Fault, Status
from fullcite.types.source import Source


class Evidence(NamedTuple):
    """A cited span, with the source that gives it its context."""

    citation: Citation
    source: Source


class Unit(NamedTuple):
    """A sentence, heading, list item, table row or JSON field of a source."""

    start: int
    end: int
    text: str
    """In plain words. A row has its column names, and a field its key."""
    context: str
    """What it cannot be read without: title, headings, lead-in or JSON path."""


class Passage(NamedTuple):
    """Neighbouring units of one section of a source."""

    source: Source
    context: str
    """As much of their context as is not among them."""
    units: Sequence[Unit]


@dataclass(frozen=True)
class Check:
    """Does this evidence support this claim?"""

    claim: str
    """As written, Markdown included."""
    evidence: Sequence[Evidence]
    """The spans may support the claim singly or jointly. Empty only for a verifier that `reads`."""
    question: str | None = None
    lead_in: str = ""
    """What a list item or table row is read with: the line that opens the list, or the header row."""
    preceding: Sequence[str] = ()
    """The last few claims before this one. They resolve pronouns, and are not evidence."""
    rivals: Sequence[Evidence] = ()
    """Close matches in other sources. They are not evidence, but may conflict with the claim."""
    extendable: bool = False
    """The verdict may cite more of the sources, in `added`."""
    heading: str = ""
    """The answer's own heading above the claim."""
    header: str = ""
    """If the claim is a row, its table's header."""
    passages: Sequence[Passage] = ()
    """The evidence in its context. If `extendable`, also what else of the sources bears on the claim."""
    factual: bool = True
    """False for what looks like a heading, question or greeting. Only a verifier that `reads` gets those."""
    sources: Sequence[Source] = field(default=(), repr=False)
    """All that are citable, in view or not."""
    code: Sequence[str] = ()
    """The answer's last few code blocks before the claim."""


@dataclass(frozen=True)
class Verdict:
    """The answer to one `Check`."""

    status: Status
    score: float | None = None
    """The probability of support."""
    conflicts: Sequence[Citation] = ()
    """Spans of the evidence or the rivals that contradict the claim."""
    irrelevant: Sequence[Citation] = ()
    """Spans of the evidence that add nothing, and should not be shown as support."""
    added: Sequence[Citation] = ()
    """Source words beyond the evidence that this verdict rests on."""
    faults: Sequence[Fault] = ()
    """With offsets into `Check.claim`. A flag without any blames the words that the evidence lacks."""
    sure: bool = True
    """False marks doubt: `unverified` then counts as checked, and a failure causes no retry or refusal."""
    by: str | None = None
    """The model that judged, if the verifier has several."""
    error: Exception | None = None
    """Why this check could not be made, for the log."""


@runtime_checkable
class Verifier(Protocol):
    """Gives one verdict per check, in order. A verdict must not depend on the other checks.

    One with the attribute `reads = True` finds the evidence itself, in `Check.passages`. It gets each
    sentence once, and may answer `not_needed`.
    """

    def verify(self, checks: Sequence[Check]) -> Sequence[Verdict]: ...
