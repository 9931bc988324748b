"""Meta-evaluation: how well a judge agrees with people."""

from collections import Counter
from collections.abc import Sequence
from math import isfinite, nan
from statistics import fmean
from typing import NamedTuple

from fullcite.evaluation.judges.edits import normalise
from fullcite.evaluation.judges.reviews import Context
from fullcite.types.errors import InputError

Scores = Sequence[Sequence[float | None]]
"""For each response, the score of each statement from 0 to 1. None is "not applicable"."""


class Correlation(NamedTuple):
    """Each is NaN if there are fewer than two pairs, or one side never varies."""

    pearson: float
    spearman: float
    kendall: float
    """Tau-b, which allows for ties."""
    pairs: int


class Agreement(NamedTuple):
    statement: Correlation
    response: Correlation


class TypeAgreement(NamedTuple):
    """Of the type `retrieval` against the other three."""

    precision: float
    recall: float
    f1: float


def correlate(judged: Sequence[float], human: Sequence[float]) -> Correlation:
    """The two may be on any scales."""
    from scipy import stats

    _check_lengths(judged, human, "scores")
    if not all(value is not None and isfinite(value) for value in (*judged, *human)):
        raise InputError("A score is missing or not a number. Leave out the rows on which the judge failed.")
    if min(len(set(judged)), len(set(human))) < 2:
        return Correlation(nan, nan, nan, len(judged))
    tests = (stats.pearsonr, stats.spearmanr, stats.kendalltau)
    pearson, spearman, kendall = (float(test(judged, human).statistic) for test in tests)
    return Correlation(pearson, spearman, kendall, len(judged))


def agreement(judged: Scores, human: Scores) -> Agreement:
    """At both of CiteEval's levels. A statement without a score takes its response's."""
    _check_lengths(judged, human, "responses")
    for ours, theirs in zip(judged, human, strict=True):
        _check_lengths(ours, theirs, "statements in a response")
    left, right = ([_filled(scores) for scores in side if scores] for side in (judged, human))
    return Agreement(
        correlate([score for one in left for score in one], [score for one in right for score in one]),
        correlate([fmean(one) for one in left], [fmean(one) for one in right]),
    )


def type_agreement(judged: Sequence[str], human: Sequence[str]) -> TypeAgreement:
    _check_lengths(judged, human, "types")
    ours, theirs = (
        {at for at, one in enumerate(side) if _type(one) == "retrieval"} for side in (judged, human)
    )
    both = len(ours & theirs)
    return TypeAgreement(
        both / max(len(ours), 1), both / max(len(theirs), 1), 2 * both / max(len(ours) + len(theirs), 1)
    )


def consensus_score(ratings: Sequence[float | None]) -> float | None:
    """Several people's ratings from 1 to 5, as one score from 0 to 1; None if most gave none."""
    given = [normalise(rating) for rating in ratings if rating is not None]
    return fmean(given) if given and 2 * len(given) >= len(ratings) else None


def consensus_type(types: Sequence[str]) -> Context:
    """The type that most people gave. `retrieval` wins a tie, as it wins every mixed case."""
    counts = Counter(map(_type, types))
    return max(Context, key=lambda one: (counts[one], one == Context.RETRIEVAL))


def _filled(scores: Sequence[float | None]) -> list[float]:
    rated = [score for score in scores if score is not None]
    mean = fmean(rated) if rated else 1.0
    return [mean if score is None else score for score in scores]


def _type(name: str) -> Context:
    if name.lower() not in set(Context):
        raise InputError(f"{name!r} is not a type. Use one of {', '.join(Context)}.")
    return Context(name.lower())


def _check_lengths(judged: Sequence[object], human: Sequence[object], what: str) -> None:
    if len(judged) != len(human):
        raise InputError(
            f"The judge has {len(judged)} {what} and people have {len(human)}. They must pair up."
        )
