"""Compares an amount of a claim with the figure that it names."""

from collections.abc import Collection, Sequence

from fullcite.grounding.facts import Fact
from fullcite.text.quantities.amounts import Amount
from fullcite.text.quantities.vocabulary import CHANGE, DECISIVE, is_filler, naming_words
from fullcite.verification.reckoning.naming import TIE, Finding, Naming, described

_NEAR = 0.25
"""A figure that is named so nearly as well as the best may be the one that is meant."""
_RESULTS = frozenset(naming_words("profit margin result 益"))
_OUTFLOWS = frozenset(naming_words("loss negative deficit outflow used minus"))
_RATES = frozenset(naming_words("percent rate margin yield"))
_NO_RESULTS = frozenset(
    naming_words("expense tax taxes interest other noncontrolling deferred comprehensive")
)


def sizes(fact: Fact, scales: Collection[float]) -> list[float]:
    """What a fact may come to. A table that notes no scale may be in one that the sources note elsewhere."""
    amount = fact.amount
    if fact.cell and amount.scale == 1 and amount.unit != "%":
        return [*amount.readings, *(amount.value * scale for scale in scales)]
    return [*amount.readings, *[amount.number] * fact.may_be_bare]


def has_size(stated: Amount, fact: Fact, scales: Collection[float]) -> bool:
    if not stated.fits(fact.amount.unit):
        return False
    others = [stated._replace(number=reading / stated.scale) for reading in stated.readings]
    return any(one.rounds(size) for one in others for size in sizes(fact, scales))


def is_rate(fact: Fact) -> bool:
    """It is a percentage, or a bare number that may be one."""
    unit = fact.amount.unit
    return unit in ("%", "points") or (not unit and not fact.words.isdisjoint(_RATES))


def may_be(stated: Amount, fact: Fact) -> bool:
    """Whether the fact is of the amount's kind."""
    if stated.unit in ("%", "points"):
        return is_rate(fact)
    return not (stated.unit or stated.scale > 1) or fact.amount.unit not in ("%", "points")


def look_up(
    stated: Amount, naming: Naming, facts: Sequence[Fact], scales: Collection[float], *, is_earlier: bool
) -> Finding | None:
    """With no year named, the latest is meant; or the one before it, if the amount `is_earlier`."""
    every = naming.ranked(facts)
    ranked = [(score, fact) for score, fact in every if may_be(stated, fact)]
    best = [fact for score, fact in ranked if score >= ranked[0][0] - TIE]
    if (
        not naming.years
        and len({(fact.unit, fact.column - fact.years) for fact in best}) == 1
        and best[0].years
    ):
        best = best[is_earlier:][:1] or best
    same = [fact for fact in facts if has_size(stated, fact, scales)]
    cells = [fact for fact in best if fact.cell]
    is_clear = len({abs(fact.amount.value) for fact in cells or best}) == 1
    near = [fact for score, fact in ranked if score >= ranked[0][0] - _NEAR and fact in same]
    for fact in sorted(near, key=lambda fact: (fact not in best, not fact.cell)):
        top = every[0][1]
        if (
            CHANGE in fact.column - naming.worth.keys()
            and top.unit == fact.unit
            and top is not fact
            and not naming.rest([top])
        ):
            return _wrong(top)  # The figure's change is not the figure.
        is_named = naming.names(fact) and ((is_clear and fact in best) or has_size(stated, best[0], scales))
        return _matched(stated, naming, fact, is_named)
    if told := [fact for _, fact in ranked if fact in same and not fact.cell]:
        return Finding("stated", told[:1])
    if other := next(
        (fact for _, fact in ranked if fact in same and _may_be_meant(naming, fact, best[0])), None
    ):
        return _matched(stated, naming, other, False) if stated.precision > 2 or naming.names(other) else None
    return (
        _unmatched(stated, naming, cells[0], same) if cells and is_clear and naming.names(cells[0]) else None
    )


def _may_be_meant(naming: Naming, fact: Fact, best: Fact) -> bool:
    """It has as many of the claim's words as the best named figure."""
    lost = naming.said(best) - naming.said(fact)
    is_beside = fact.unit == best.unit and not fact.column <= naming.worth.keys()
    return all(map(is_filler, lost)) and not is_beside and (naming.names(fact) or not naming.names(best))


def _wrong(named: Fact) -> Finding:
    return Finding("wrong", [named], reason=f"The source gives {described(named)}.")


def _matched(stated: Amount, naming: Naming, fact: Fact, is_named: bool) -> Finding:
    rest, agrees = naming.rest([fact], ["percent"] * (stated.unit == "%")), _signs_agree(stated, naming, fact)
    if (
        agrees is False
        and not rest & DECISIVE
        and (is_named or stated.precision > 3 or not naming.rest([fact]) - _RESULTS)
    ):
        sign = "negative" if fact.amount.number < 0 else "positive"
        return Finding("wrong", [fact], reason=f"The source gives {described(fact)}, which is {sign}.")
    if not agrees:
        return Finding("stated", [fact], rest=rest)
    return Finding(
        "exact" if is_named else "likely" if fact.cell and naming.names(fact) else "stated", [fact], rest=rest
    )


def _signs_agree(stated: Amount, naming: Naming, fact: Fact) -> bool | None:
    """None if it can be read both ways. A table puts in brackets what a sentence calls a payment."""
    said = set(naming.own) & (_RESULTS | _OUTFLOWS) or set(naming.earlier) & (_RESULTS | _OUTFLOWS)
    is_minus = stated.number < 0 or stated.bracketed
    label = set(fact.label)
    if fact.amount.number < 0 or (fact.amount.bracketed and is_minus):
        if is_minus or (said & _OUTFLOWS and not said & _RESULTS - {"margin"}):
            return True
        if said & _OUTFLOWS:
            return None
        is_result = label & _RESULTS and not label & (_OUTFLOWS | _NO_RESULTS)
        is_flow = "used" in fact.asides - label and "provid" in naming.own
        return (
            False
            if is_result or is_flow or (said and not fact.cell)
            else None
            if said or not fact.cell
            else True
        )
    if label & _OUTFLOWS:
        return None if "profit" in said and "loss" not in said and "profit" not in fact.words else True
    if stated.number < 0:
        return False if fact.cell and label & _RESULTS and not label & _NO_RESULTS else None
    is_loss = "loss" in said and "profit" not in said
    return not is_loss if "profit" in label and not fact.amount.bracketed else True


def _unmatched(stated: Amount, naming: Naming, named: Fact, same: Sequence[Fact]) -> Finding | None:
    """The claim names a cell, which has another figure."""
    rest = naming.rest([named], ["percent"] * (stated.unit == "%"))
    amount = named.amount
    beside = [
        fact for fact in same if fact.cell and fact.label == named.label and fact.place[0] == named.place[0]
    ]
    if rest & DECISIVE or (stated.unit == "%" and amount.unit != "%"):
        return None
    if beside and not naming.years and beside[0].years != named.years:
        return Finding("doubtful", beside[:1], rest=rest)
    # Words of its own may make it another figure, but hardly one that stands in the same row.
    above = [fact for fact in same if fact.place == named.place and naming.said(fact) < naming.said(named)]
    is_misplaced = beside or (above and len(rest) == 1 and not rest & above[0].words)
    if rest and not (is_misplaced and stated.precision > 2 and not any(word[0].isdigit() for word in rest)):
        return None
    has_digits = stated._replace(scale=1).rounds(amount.number) or stated._replace(scale=1).rounds(
        amount.number / 1000
    )
    if has_digits and amount.scale == 1 and stated.scale > 1 and stated.fits(amount.unit):
        return None  # The chunk may have lost its scale.
    if not beside and stated.cuts(amount.value):
        return Finding("doubtful", [named], rest=rest)
    if any(not fact.cell for fact in same) and not is_misplaced and not has_digits and stated.precision > 2:
        return None
    return _wrong(named)
