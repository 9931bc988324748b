"""Finds the changed number, name, negation, modal or direction that a model may overlook."""

from collections.abc import Sequence

from fullcite.text.meaning import Difference, differences
from fullcite.text.terms import read_terms
from fullcite.types.answer import Status
from fullcite.verification.passages import Passage, roots_of

_STATUS = dict.fromkeys(("number", "unit", "date", "negation", "direction"), Status.CONTRADICTED)
_STATUS |= dict.fromkeys(("name", "modal"), Status.UNSUPPORTED)
_CLOSE = 0.7


def changes(claim: str, passage: Passage) -> list[Difference]:
    """What the claim says otherwise than a sentence that it plainly repeats."""
    roots = roots_of(claim)
    if len(roots & passage.roots) < max(_CLOSE * (min(len(roots), len(passage.roots)) - 1), 1):
        return []
    return [
        found for found in differences(claim, passage.text) if found.substituted and found.kind in _STATUS
    ]


def mismatch(claim: str, passages: Sequence[Passage]) -> tuple[Status, Passage] | None:
    """The status that a change earns, and the sentence that shows it."""
    roots = roots_of(claim)
    best = max(passages, key=lambda passage: len(roots & passage.roots))
    for found in changes(claim, best):
        return _STATUS[found.kind], best
    return None
