"""Finds the threshold for any retrieval score from labelled questions."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from fullcite.types.errors import InputError


@dataclass(frozen=True)
class Calibration:
    threshold: float
    """For `min_score` or `gate_threshold`. A score equal to it passes."""
    needless: float
    """The share of these answerable questions that it refuses."""
    missed: float | None
    """The share of these unanswerable questions that it lets through; None if there were none."""


def calibrate_threshold(
    scores: Iterable[float],
    answerable: Iterable[bool],
    *,
    needless: float = 0.05,
    higher_is_better: bool = True,
) -> Calibration:
    """The strictest threshold expected to refuse at most `needless` of new answerable questions.

    `scores` holds the best retrieved score of each question, and `answerable` whether the retrieved
    sources answer it.
    """
    sign = 1 if higher_is_better else -1
    values, labels = list(scores), list(answerable)
    if len(values) != len(labels):
        raise InputError(
            f"There are {len(values)} scores and {len(labels)} labels. Give one of each a question."
        )
    if not 0 < needless < 1:
        raise InputError(f"`needless` is a share between 0 and 1, such as 0.05, not {needless!r}.")
    if any(label not in (True, False) for label in labels):
        raise InputError("Each label in `answerable` must be True or False.")
    if not all(hasattr(value, "__float__") and math.isfinite(value) for value in values):
        raise InputError("Each score must be a finite number. Leave out questions that retrieved nothing.")
    good = sorted(sign * float(value) for value, label in zip(values, labels, strict=True) if label)
    bad = [sign * float(value) for value, label in zip(values, labels, strict=True) if not label]

    # A new score falls below the k-th lowest of n with probability k / (n + 1), whatever the scale.
    rank = min(math.floor(needless * (len(good) + 1) + 1e-9), len(good))
    if rank < 1:
        raise InputError(
            f"A rate of {needless:g} needs at least {math.ceil(1 / needless - 1)} answerable questions, "
            f"and there are {len(good)}. Label more, or allow a higher rate."
        )
    cut = good[rank - 1]
    missed = sum(value >= cut for value in bad) / len(bad) if bad else None
    return Calibration(sign * cut, good.index(cut) / len(good), missed)
