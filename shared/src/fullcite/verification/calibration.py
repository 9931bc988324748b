"""From what a model and the words say to a probability of support, and from that to a status."""

from math import exp
from typing import NamedTuple

from fullcite.types.answer import Status

SURE = 2.5
"""Log-odds above which the model is taken at its word."""
BELOW_HALF = 0.49
_LEAST_PARTIAL = 0.12
"""With the bounds below, as high as it can be while under 8% of the claims that people confirmed fail."""
_IN_DOUBT = -1.5
_OUT_OF_THE_QUESTION = -6.0
_NO_OBJECTION = -4.0
"""Log-odds of contradiction. A claim that adds something stays below, unlike one that replaces it."""
_SHORT = 7


class Signals(NamedTuple):
    """What is known about a claim and one choice of evidence."""

    entailed: float
    """The model's log-odds."""
    contradicted: float
    size: int
    """How many content words the claim has."""
    coverage: float
    """The share of them that the evidence has."""
    names: int = 0
    """How many of the claim's names the evidence lacks."""
    atomic: bool = False
    """It cannot be partly right: it is a short answer or item."""
    answer: bool = False
    """It is a short answer, in which the model reads mostly the question."""
    swapped: bool = False
    """It is a sentence of the evidence with one word replaced: by a synonym, or it is wrong."""
    overstated: bool = False
    """It has a number from nowhere, or has lost a condition."""
    single: bool = False
    """It is one English statement, with no "and" or comma that could join a true part to a false one."""

    @property
    def features(self) -> tuple[float, ...]:
        """In the order of `Calibration`'s weights."""
        return self.entailed, self.coverage, min(self.names, 3), 1


class Calibration(NamedTuple):
    """A logistic regression, from `benchmarks/support.py`. True and false claims weigh the same."""

    entailed: float = 0.16
    coverage: float = 1.6
    names: float = -0.59
    intercept: float = -0.68

    def probability(self, signals: Signals) -> float:
        odds = sum(weight * value for weight, value in zip(self, signals.features, strict=True))
        return 1 / (1 + exp(-odds))

    def decide(self, signals: Signals) -> tuple[Status, float]:
        """A status, and a score that is above one half exactly when that is `supported`."""
        score = self.probability(signals)
        if score > 0.5 and signals.entailed > _least_entailed(signals) and not signals.overstated:
            return Status.SUPPORTED, score
        score = min(score, BELOW_HALF)
        if _is_contradicted(signals):
            return Status.CONTRADICTED, score
        if score < _LEAST_PARTIAL or _has_no_true_part(signals):
            return Status.UNSUPPORTED, score
        return Status.PARTIAL, score


def _least_entailed(signals: Signals) -> float:
    """Shared words never overrule the model, and it must be surer where it is known to slip."""
    if signals.swapped or signals.answer or signals.coverage < 0.5:
        return SURE
    # If every word is there and the model still hesitates, they are put together in another way.
    return 1 if signals.coverage == 1 or signals.atomic else 0


def _is_contradicted(signals: Signals) -> bool:
    # A model finds any two unrelated sentences contradictory.
    missing = round(signals.size * (1 - signals.coverage))
    same_subject = signals.coverage > 0.5 and missing <= 1 + signals.size // 5 and not signals.names
    return same_subject and signals.contradicted > SURE


def _has_no_true_part(signals: Signals) -> bool:
    if signals.entailed > SURE:
        return False
    if not signals.coverage or (signals.coverage < 0.5 and signals.entailed < _OUT_OF_THE_QUESTION):
        return True
    # The shorter a statement, the less room it has for a true part.
    is_short = signals.single and signals.size <= _SHORT
    if is_short and signals.coverage < 0.7 and signals.entailed < _IN_DOUBT - signals.size:
        return True
    if signals.atomic and signals.coverage <= 0.5 and signals.entailed < 1:
        return True
    replaces = signals.size <= _SHORT and signals.contradicted > _NO_OBJECTION
    denied = signals.entailed < _IN_DOUBT or signals.contradicted > 0
    return denied and (signals.atomic or signals.swapped or replaces)
