from typing import NamedTuple
from fullcite.verification.passages import roots_of


def shared_words(check):
    return roots_of(check.claim) & roots_of(" ".join(c.snippet for c, _ in check.evidence))


class Rater(NamedTuple):
    a: float = 0

    def rate(self, check, verdict, spare):
        return 1 + 4 * (verdict.score or 0)
