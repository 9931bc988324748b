"""Does a claim's calculation again."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import permutations
from typing import NamedTuple

from fullcite.grounding.facts import Fact
from fullcite.text.quantities.amounts import Amount
from fullcite.text.quantities.vocabulary import CHANGE, naming_words
from fullcite.verification.reckoning.arithmetic import Result, calculate, value_of
from fullcite.verification.reckoning.cells import is_result, may_be
from fullcite.verification.reckoning.naming import TIE, Finding, Naming
from fullcite.verification.reckoning.operands import Operands, operands_of

_LOOSE = 1.2
"""Operands that are named so much worse than the best may still be the ones that are meant."""
_MOST_CHOICES = 60
_POOL = 10
_WORKED_AS = {"comparison": "difference", "multiple": "ratio", "fraction": "ratio"}
_PARTS = frozenset(naming_words("percent share margin represents accounted constituted made contributed"))
_DONE = {
    "difference": naming_words("change percent prior"),
    "growth": naming_words("change percent rate prior"),
    "share": (*_PARTS, *naming_words("ratio contribution")),
    "fraction": _PARTS,
    "ratio": naming_words("ratio change large high big"),
    "multiple": naming_words("ratio change"),
    "average": naming_words("average percent two three both"),
    "sum": naming_words("percent two three both"),
    "comparison": naming_words("change prior"),
}


class Stated(NamedTuple):
    amount: Amount | None
    """None for a bare "rose" or "was higher"."""
    direction: int


def kinds_of(amount: Amount, words: Collection[str]) -> list[str]:
    """The calculations that the words of a clause call for."""
    is_rate = amount.unit == "%" or (not amount.unit and "percent" in words)
    kinds = ["average"] * ("averag" in words)
    if amount.unit == "times" or ("ratio" in words and not is_rate):
        return [*["multiple"] * (CHANGE in words), "ratio"]
    if CHANGE in words or amount.unit == "points":
        kinds += ["difference", "growth"] if is_rate else ["difference"]
    elif is_rate:
        kinds += ["fraction"] * (not amount.unit) + ["share"] * (
            "ratio" in words or "total" in words or not _PARTS.isdisjoint(words) or "of" in words
        )
    return kinds + ["sum"] * ("total" in words and CHANGE not in words)


def recompute(
    kinds: Sequence[str],
    stated: Stated,
    naming: Naming,
    facts: Sequence[Fact],
    quoted: Sequence[Fact],
    scales: Collection[float],
) -> Finding | None:
    """The finding of the first kind that bears the claim out, or else of the first that has any."""
    found = [_recompute(kind, stated, _for_kind(kind, naming), facts, quoted, scales) for kind in kinds]
    order = ("exact", "likely", "doubtful", "wrong")

    def rank(one: Finding) -> tuple[bool, int, int]:
        return one.outcome not in order[:2], len(one.rest), order.index(one.outcome)

    return min(filter(None, found), key=rank, default=None)


def _for_kind(kind: str, naming: Naming) -> Naming:
    """A margin is a profit over the revenue."""
    if kind == "share" and "margin" in naming.own:
        return replace(naming, own=(*naming.own, *naming_words("profit revenue")))
    return naming


def _recompute(
    kind: str,
    stated: Stated,
    naming: Naming,
    facts: Sequence[Fact],
    quoted: Sequence[Fact],
    scales: Collection[float],
) -> Finding | None:
    amount = stated.amount
    if amount and kind in ("difference", "sum", "average"):
        facts = [fact for fact in facts if may_be(amount, fact)]
    choices = operands_of(kind, naming, facts, [fact for fact in quoted if fact in facts])
    if not choices:
        return None
    best = [one for one in choices if one.score >= choices[0].score - TIE]
    is_clear = len({frozenset(abs(fact.amount.value) for fact in one.facts) for one in best}) == 1

    def is_named(one: Operands) -> bool:
        return all(fact in quoted or naming.names(fact) for fact in one.facts)

    rest = naming.rest(best[0].facts, _DONE[kind])
    for one in choices[:_MOST_CHOICES]:
        own = naming.rest(one.facts, _DONE[kind])
        # Operands that have as many of the claim's words as the best may be the ones that are meant.
        if one not in best and (not own <= rest or one.score < choices[0].score - _LOOSE):
            continue
        for result in _results(kind, one):
            if not _agrees(kind, stated, result, one, scales):
                continue
            digits = amount.precision if amount and amount.bound in ("", "about") else 0
            # Where the claim's words fit several rows or columns, enough digits tell which it means.
            is_meant = (one in best and is_clear) or (digits > 2 and (one in best or not own))
            if is_meant and is_named(one):
                return Finding("exact", one.facts, result.formula(amount), rest=own)
            if digits > 2 - (is_named(one) and not own):
                return Finding("likely", one.facts, result.formula(amount), rest=own)
    one, results = best[0], list(_results(kind, best[0]))
    if not (results and is_clear and is_named(one)):
        return None
    is_near = any(_agrees(kind, stated, result, one, scales, loosely=True) for result in results)
    if rest or is_near or any(len(fact.years) > 1 for fact in one.facts):
        # A "total" is more often a figure of its own than a sum.
        return Finding("doubtful", one.facts, rest=rest) if kind != "sum" or is_near else None
    formula = results[0].formula(amount)
    return Finding("wrong", one.facts, formula, f"The source's figures give {formula}.")


def is_derivable(kinds: Sequence[str], stated: Amount, naming: Naming, facts: Sequence[Fact]) -> bool:
    """Whether some two figures give the amount, to more digits than chance would among so many.

    That is no support. It only means that a model which cannot do sums is no judge of the amount.
    """
    if stated.precision < 3 or stated.bound in ("over", "under"):
        return False
    near = dict.fromkeys(fact for _, fact in naming.ranked(facts))
    pool = [*near][:_POOL] if stated.precision < 4 else [*near | dict.fromkeys(facts)][: 4 * _POOL]
    # The years of one row, or the rows of one year, or the figures of sentences.
    values = (
        value_of(_WORKED_AS.get(kind, kind), [one.amount.value, other.amount.value])
        for one, other in permutations(pool, 2)
        if one.unit == other.unit or one.place[1] == other.place[1] or not (one.cell and other.cell)
        for kind in kinds
        if one in near or other in near
    )
    return any(value and stated.rounds(value) for value in values)


def _results(kind: str, operands: Operands) -> Iterator[Result]:
    """The likeliest reading first."""
    amounts = [_signed(fact, operands.facts) for fact in operands.facts]
    name = _WORKED_AS.get(kind, kind)
    orders = [amounts]
    if kind in ("share", "fraction") and abs(amounts[0].value) > abs(amounts[1].value):
        orders.insert(0, amounts[::-1])
    elif kind == "growth" and not operands.is_ordered:
        orders.append(amounts[::-1])
    if (kind == "multiple" and not operands.is_ordered) or (
        kind in ("share", "fraction") and operands.is_ordered
    ):
        return
    if kind == "ratio" and operands.is_ordered:
        orders.append(amounts[::-1])
    yield from filter(None, (calculate(name, order) for order in orders))


def _signed(fact: Fact, among: Sequence[Fact]) -> Amount:
    """A sentence's "loss of $5" is below another's "profit of $3"."""
    is_loss = not fact.cell and "loss" in fact.label and any("loss" not in other.label for other in among)
    return fact.amount._replace(number=-abs(fact.amount.number)) if is_loss else fact.amount


def _agrees(
    kind: str,
    stated: Stated,
    result: Result,
    operands: Operands,
    scales: Collection[float],
    *,
    loosely: bool = False,
) -> bool:
    amount, direction = stated
    first, second = (_signed(fact, operands.facts).value for fact in operands.facts[:2])
    rise = (first > second) - (first < second)
    # Of two losses, the larger has both grown and fallen.
    is_open = first <= 0 and second <= 0
    if is_open and direction and not is_result(operands.facts[0]) and not (amount and amount.number < 0):
        rise, is_open = -rise, loosely  # A payment that is further below zero has risen.
    if not amount:
        return direction == rise or (is_open and (loosely or is_result(operands.facts[0])))
    sign = -1 if amount.number < 0 else direction if not amount.bracketed else 0
    if kind in ("difference", "growth"):
        is_directed = operands.is_ordered or (
            direction and amount.number > 0 and loosely is False and kind == "difference"
        )
        if (
            sign
            and is_directed
            and not is_open
            and sign != rise
            and not (second < 0 < first and sign * result.value > 0)
        ):
            return False
    elif (amount.number < 0 < result.value and not is_open) or (
        result.value < 0 < amount.number
        and not loosely
        and any(map(is_result, operands.facts)) | ("loss" in operands.facts[0].label and kind == "share")
    ):
        return False
    is_rate = {amount.unit, result.unit} == {"%", "points"} or (
        amount.unit in ("%", "points") and not result.unit
    )
    if not (amount.fits(result.unit) or is_rate):
        return False
    factors = [result.scale, *[1] * (loosely and all(fact.may_be_bare for fact in operands.facts))]
    if result.unit not in ("%", "points", "times") and all(fact.lacks_scale for fact in operands.facts):
        factors += [*scales, *[amount.scale] * loosely]
    slack = result.slack * loosely
    return any(
        amount.rounds(result.value * factor, slack * factor)
        or (loosely and amount.cuts(result.value * factor))
        for factor in factors
    )
