"""Compares an amount of a claim with the figure that it names."""

from collections.abc import Collection, Sequence

from fullcite.grounding.facts import Fact
from fullcite.text.quantities.amounts import Amount
from fullcite.text.quantities.vocabulary import CHANGE, DECISIVE, is_filler, naming_words
from fullcite.verification.reckoning.naming import TIE, Finding, Naming, described

_NEAR = 0.25
"""A figure that is named so nearly as well as the best may be the one that is meant."""
_RESULTS = frozenset(naming_words("profit margin result ebitda ebit 益"))
_OUTFLOWS = frozenset(naming_words("loss negative deficit outflow used minus"))
_RATES = frozenset(naming_words("percent rate margin yield"))
_NO_RESULTS = frozenset(
    naming_words("expense tax taxes interest other noncontrolling deferred comprehensive")
)
_PAYMENTS = frozenset(
    naming_words("""
        purchase repurchase payment repayment paid dividend distribution expense depreciation amortization
        write tax treasury acquisition allowance provision impairment charge disposal forfeited loss deficit
    """)
)
"""What a table puts in brackets, and a sentence does not."""


def sizes(fact: Fact, scales: Collection[float]) -> list[float]:
    """What a fact comes to. A table that notes no scale may be in one that the sources note elsewhere."""
    return [*fact.amount.readings, *(fact.amount.value * scale for scale in scales if fact.lacks_scale)]


def has_size(stated: Amount, fact: Fact, scales: Collection[float]) -> bool:
    if not stated.fits(fact.amount.unit):
        return False
    others = [stated._replace(number=reading / stated.scale) for reading in stated.readings]
    return any(one.rounds(size) for one in others for size in sizes(fact, scales))


def is_result(fact: Fact) -> bool:
    """Below zero it is a loss, not a payment."""
    return not _RESULTS.isdisjoint(fact.label) and (_OUTFLOWS | _NO_RESULTS).isdisjoint(fact.label)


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
            return _wrong(top)._replace(is_misplaced=True)  # The figure's change is not the figure.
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
    is_profit = "profit" in naming.own and stated.precision > 3 and rest.isdisjoint(DECISIVE | _OUTFLOWS)
    if agrees is False and (is_profit or not rest - _RESULTS - _OUTFLOWS):
        sign = "negative" if fact.amount.number < 0 else "positive"
        return Finding(
            "wrong", [fact], reason=f"The source gives {described(fact)}, which is {sign}.", is_misplaced=True
        )
    if not agrees or (stated.bound in ("over", "under") and not fact.cell):
        return Finding("stated", [fact], rest=rest)
    return Finding(
        "exact" if is_named else "likely" if fact.cell and naming.names(fact) else "stated", [fact], rest=rest
    )


def _signs_agree(stated: Amount, naming: Naming, fact: Fact) -> bool | None:
    """None if it can be read both ways."""
    says_gain, says_loss = "profit" in naming.own, not _OUTFLOWS.isdisjoint(naming.own)
    is_minus = stated.number < 0 or stated.bracketed
    if fact.amount.number < 0 or (fact.amount.bracketed and is_minus):
        if is_minus or (says_loss and not says_gain):
            return True
        if says_loss or (says_gain and "loss" in naming.own):
            return None
        if is_result(fact) or ("used" in fact.asides and "provid" in naming.own):
            return False
        is_payment = not _PAYMENTS.isdisjoint(fact.label) and fact.asides - {"percent"} <= set(fact.label)
        return True if fact.cell and (is_payment or CHANGE in fact.words or "purchas" in fact.label) else None
    if not _OUTFLOWS.isdisjoint(fact.label) or (
        says_loss and not _OUTFLOWS.isdisjoint(fact.asides) and "provid" in naming.own
    ):
        return None if says_gain and "profit" not in fact.words else True
    if stated.number < 0 or (says_loss and not says_gain and not fact.amount.bracketed):
        return False if is_result(fact) and (fact.cell or says_loss) else None
    return True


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
    others = beside or [fact for fact in above if len(rest) == 1 and not rest & fact.words]
    # A round figure may be near any cell by chance.
    others = [fact for fact in others if stated.precision > 2 or stated.precision >= fact.amount.precision]
    said = set(naming.own)
    is_misplaced = others and all(
        any(not is_filler(word) for word in said & named.words - fact.words) for fact in others
    )
    if rest and not (is_misplaced and stated.precision > 2 and not any(word[0].isdigit() for word in rest)):
        return None
    has_digits = any(stated._replace(scale=1).rounds(amount.number * shift) for shift in (1, 1e-3, 1e3))
    if (
        has_digits
        and stated.fits(amount.unit)
        and (named.may_be_bare or named.lacks_scale or (amount.scale == 1 and stated.scale == 1))
    ):
        return None  # It is not sure which scale the cell is in.
    if not beside and stated.cuts(amount.value):
        return Finding("doubtful", [named], rest=rest)
    if any(not fact.cell for fact in same) and not is_misplaced and not has_digits and stated.precision > 2:
        return None
    return _wrong(named)._replace(is_misplaced=bool(is_misplaced or has_digits))
