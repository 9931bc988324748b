"""From what a model and the words say to a probability of support, and from that to a status."""

from math import exp
from typing import NamedTuple

from fullcite.types.answer import Status

SURE = 2.5
"""Log-odds above which the model is taken at its word."""
_LEAST_ENTAILED = -2.0
_LEAST_ATOMIC = -4.0
_LEAST_PARTIAL = 0.22
"""As high as it can be with at most 8% of true claims failing."""


class Signals(NamedTuple):
    """What is known about a claim and one choice of evidence."""

    entailed: float
    """The model's log-odds."""
    contradicted: float
    coverage: float
    """The share of the claim's content words that the evidence has."""
    atomic: bool = False
    """The claim has no parts, so it cannot be partly right."""
    swapped: bool = False
    """It is a sentence of the evidence with one word replaced: by a synonym, or it is wrong."""
    suspect: bool = False
    """Shared words say little for it: it is a short answer, say, or has a number of its own."""


class Calibration(NamedTuple):
    """A logistic regression, fitted by `benchmarks/verdicts.py` on equally many true and false claims."""

    entailed: float = 0.157
    coverage: float = 1.81
    intercept: float = -0.95

    def probability(self, signals: Signals) -> float:
        odds = self.entailed * signals.entailed + self.coverage * signals.coverage + self.intercept
        return 1 / (1 + exp(-odds))

    def decide(self, signals: Signals) -> tuple[Status, float]:
        """A status, and a score that is above one half exactly when that is `supported`."""
        score = self.probability(signals)
        # Shared words may tip the balance, but they never overrule the model.
        least = 0 if signals.suspect or signals.swapped else _LEAST_ENTAILED
        allowed = signals.entailed > least and signals.contradicted < 0
        if allowed and (score > 0.5 or (signals.entailed > SURE and signals.coverage)):
            return Status.SUPPORTED, max(score, 0.51)
        score = min(score, 0.49)
        if signals.contradicted > SURE and signals.coverage >= 0.5:
            return Status.CONTRADICTED, min(score, 0.3)
        if score < _LEAST_PARTIAL or signals.swapped or (signals.atomic and signals.entailed < _LEAST_ATOMIC):
            return Status.UNSUPPORTED, min(score, 0.3)
        return Status.PARTIAL, score
