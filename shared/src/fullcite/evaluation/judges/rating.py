"""The local judge's rating from 1 to 5, from a verdict and the words that the citations cover."""

from typing import NamedTuple

from fullcite.text.words import content_roots
from fullcite.types.answer import Status
from fullcite.types.verifier import Check, Verdict
from fullcite.verification.guards import lines_of

_BANDS = {Status.SUPPORTED: (4, 5), Status.PARTIAL: (1, 4), Status.UNSUPPORTED: (1, 2)}
"""The rubric's ratings that a verdict allows. Shared words place a statement within them, never beyond."""
_SURE = 0.85
"""The probability that the NLI verifier gives a claim that copies its evidence."""


class Rater(NamedTuple):
    words: float = 0.2
    """The weight of covered words against the verifier's probability. `benchmarks/citeeval.py` fits it."""

    def rate(self, check: Check | None, verdict: Verdict, spare: int = 0) -> float:
        """`spare` counts misleading and redundant citations. The first two cost a quarter each."""
        if not check or verdict.status not in _BANDS or (verdict.status.failed and verdict.conflicts):
            return 1.0
        sure = verdict.status == Status.SUPPORTED if verdict.score is None else min(verdict.score / _SURE, 1)
        support = self.words * _coverage(check, verdict) + (1 - self.words) * sure
        least, most = _BANDS[verdict.status]
        return 1 + (min(max(1 + 4 * support, least), most) - 1) * (1 - min(spare, 2) / 4)


def _coverage(check: Check, verdict: Verdict) -> float:
    """Words that only echo the question need no evidence."""
    claimed = content_roots(check.claim)
    new = claimed - content_roots(check.question or "") or claimed
    added = content_roots(" ".join(citation.snippet for citation in verdict.added))
    return len(new & (shared_words(check) | added)) / len(new) if new else 1.0


def shared_words(check: Check) -> set[str]:
    """The claim's words that the cited sentences or their contexts have."""
    cited = [line.roots for line in lines_of(check) if any(line.touches(one) for one, _ in check.evidence)]
    return content_roots(check.claim) & set().union(*cited)
