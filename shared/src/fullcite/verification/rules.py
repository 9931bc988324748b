"""The verifier that runs no model."""

from collections.abc import Sequence

from fullcite.types.answer import Status
from fullcite.types.verifier import Check, Verdict
from fullcite.verification.reading import Reading


class RuleVerifier:
    """Rejects unrelated evidence and changed words. Words alone cannot vouch, so the rest is `unverified`."""

    name = "rules"

    def verify(self, checks: Sequence[Check]) -> list[Verdict]:
        return [
            reading.rejection() or Verdict(Status.UNVERIFIED, irrelevant=reading.irrelevant)
            for reading in map(Reading, checks)
        ]
