"""The verifier that runs no model."""

from collections.abc import Sequence

from fullcite.types.answer import Status
from fullcite.types.verifier import Check, Verdict
from fullcite.verification.conflicts import read_sides
from fullcite.verification.passages import Passage
from fullcite.verification.reading import Reading, citations_of


class RuleVerifier:
    """Rejects unrelated evidence and changed words. Words alone cannot vouch: the rest is `unverified`."""

    name = "rules"

    def verify(self, checks: Sequence[Check]) -> list[Verdict]:
        return [apply_rules(*read_sides(check)) for check in checks]


def apply_rules(reading: Reading, disputing: Sequence[Passage] = ()) -> Verdict:
    if reading.unrelated:
        return Verdict(Status.UNSUPPORTED, irrelevant=citations_of(reading.passages))
    return reading.rejection() or Verdict(
        Status.UNVERIFIED, None, citations_of(disputing), reading.irrelevant
    )
