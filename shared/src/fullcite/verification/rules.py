"""The verifier that runs no model."""

import re
from collections.abc import Sequence

from fullcite.types.answer import Status
from fullcite.types.verifier import Check, Verdict
from fullcite.verification.conflicts import read_sides
from fullcite.verification.passages import Passage
from fullcite.verification.reading import Reading, citations_of

_SENTENCE_BREAK = re.compile(r"(?:\A|\n\n|[a-z]{4}[.!?]\s+)\Z")


class RuleVerifier:
    """Rejects unrelated evidence and changed words. Words alone cannot vouch: the rest is `unverified`."""

    name = "rules"

    def verify(self, checks: Sequence[Check]) -> list[Verdict]:
        return [
            Verdict(Status.UNVERIFIED) if _copies_a_sentence(check) else apply_rules(*read_sides(check))
            for check in checks
        ]


def _copies_a_sentence(check: Check) -> bool:
    """A shortcut for the commonest case, in which no rule can find anything."""
    (citation, source), *others = check.evidence
    if others or check.claim != citation.snippet or not check.claim.endswith("."):
        return False
    return bool(_SENTENCE_BREAK.search(source.text, max(citation.start - 8, 0), citation.start))


def apply_rules(reading: Reading, disputing: Sequence[Passage] = ()) -> Verdict:
    if reading.unrelated:
        return Verdict(Status.UNSUPPORTED, irrelevant=citations_of(reading.passages))
    return reading.rejection() or Verdict(
        Status.UNVERIFIED, None, citations_of(disputing), reading.irrelevant
    )
