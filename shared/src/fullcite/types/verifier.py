"""The protocol between FullCite and whatever judges a claim."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, runtime_checkable

from fullcite.types.answer import Citation, Status
from fullcite.types.source import Source


class Evidence(NamedTuple):
    """A cited span, with the source that gives it its context."""

    citation: Citation
    source: Source


@dataclass(frozen=True)
class Check:
    """Does this evidence support this claim?"""

    claim: str
    """As written, Markdown included."""
    evidence: Sequence[Evidence]
    """Never empty. The spans may support the claim singly or jointly."""
    question: str | None = None
    lead_in: str = ""
    """What a list item or table row is read with: the line that opens the list, or the header row."""
    preceding: Sequence[str] = ()
    """The last few claims before this one. They resolve pronouns, and are not evidence."""
    rivals: Sequence[Evidence] = ()
    """Close matches in other sources. They are not evidence, but may conflict with the claim."""
    extendable: bool = False
    """The verdict may cite more sentences of the evidence's sources, in `added`."""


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


@runtime_checkable
class Verifier(Protocol):
    """Gives one verdict per check, in order. A verdict must not depend on the other checks."""

    def verify(self, checks: Sequence[Check]) -> Sequence[Verdict]: ...
