"""Finds the figures that a claim's calculation is about, from its words alone."""

from collections.abc import Collection, Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from fullcite.grounding.facts import Fact
from fullcite.text.quantities.vocabulary import CHANGE, is_year, weight
from fullcite.verification.reckoning.naming import Naming

_MOST_FACTS = 40
_QUOTED = 3
"""What it adds that the claim gives both figures itself."""


class Operands(NamedTuple):
    score: float
    facts: tuple[Fact, ...]
    """The later year first; or what the claim names first; or the part before its whole."""
    is_ordered: bool
    """By time, so that a rise can be told from a fall."""


def operands_of(name: str, naming: Naming, facts: Sequence[Fact], quoted: Collection[Fact]) -> list[Operands]:
    """The best named first."""
    is_change = name in ("difference", "growth", "comparison", "multiple")
    top = [fact for _, fact in naming.ranked(facts)[:_MOST_FACTS]]
    found: dict[frozenset[Fact], Operands] = {}

    def add(group: Sequence[Fact], bonus: float = 0) -> None:
        if name == "sum" and len({"total" in fact.label for fact in group}) > 1:
            return  # A total has the other in it already.
        is_ordered = len(group) == 2 and _time(group[0]) != _time(group[1]) and all(map(_time, group))
        is_ordered &= _is_series(*group[:2])
        ordered = (
            sorted(group, key=_time, reverse=True)
            if is_ordered
            else sorted(group, key=lambda fact: _first_named(naming, fact, group))
        )
        found.setdefault(frozenset(group), Operands(naming.score(*group) + bonus, tuple(ordered), is_ordered))

    for one, other in combinations(quoted, 2):
        if _is_series(one, other) or (not is_change and _is_level(one, other)):
            add([one, other], _QUOTED)
    for one, other in combinations(top, 2):
        is_level = _is_level(one, other) and (naming.is_between or not is_change)
        if (is_level or _is_series(one, other)) and _are_told_apart(naming, one, other):
            add([one, other])
    for fact in top:
        series = [other for other in facts if other is fact or _is_series(fact, other)]
        if name in ("sum", "average"):
            for group in _groups(name, naming, fact, series, top):
                add(group, 0.1 * (len(group) > 2))
        elif is_change and len(naming.years - set(fact.label)) < 2 and (before := _before(fact, series)):
            # With no year named, the latest two are meant.
            is_latest = _time(fact) == max(map(_time, series))
            add([fact, before], -0.1 if naming.years or is_latest else -0.3)
        elif name in ("share", "fraction"):
            for whole in _wholes(fact, facts):
                add([fact, whole], -0.1)
    return sorted(found.values(), key=lambda one: -one.score)


def _time(fact: Fact) -> tuple[str, ...]:
    months = sorted(word for word in fact.column if word.startswith("month") and word[5:])
    quarters = sorted(
        word for word in fact.column if len(word) == 2 and word[0] in "qh" and word[1].isdigit()
    )
    years = fact.years or frozenset(filter(is_year, fact.label))
    return (*years, *months, *quarters) if len(years) == 1 else tuple(quarters) if not years else ()


def _telling(words: Collection[str]) -> set[str]:
    return {
        word for word in words if weight(word) > 0.3 and not word.isdigit() and word not in ("profit", "loss")
    }


def _is_series(one: Fact, other: Fact) -> bool:
    """The same thing, at another time or in another column."""
    if not one.amount.fits(other.amount.unit) or (one.amount.unit == "%") != (other.amount.unit == "%"):
        return False
    if one.cell and one.unit == other.unit:
        return (CHANGE in one.column) == (CHANGE in other.column)
    is_alike = _telling(one.label) == _telling(other.label) and _telling(one.column) == _telling(other.column)
    has_label = bool(_telling(one.label)) or one.label == other.label or not (one.cell or other.cell)
    is_beside = one.place == other.place and _telling(one.section) == _telling(other.section)
    return (
        is_alike
        and has_label
        and _time(one) != _time(other)
        and (
            is_beside
            or not (one.cell and other.cell)
            or one.place[0] != other.place[0]
            or (one.place == other.place and one.years != other.years)
        )
    )


def _is_level(one: Fact, other: Fact) -> bool:
    """Two things at the same time."""
    if one.cell and other.cell:
        is_same_column = one.place == other.place or (
            one.place[0] != other.place[0] and one.column == other.column
        )
        return is_same_column and one.years == other.years and one.unit != other.unit
    return one.years == other.years and one.label != other.label


def _are_told_apart(naming: Naming, one: Fact, other: Fact) -> bool:
    """Each has a word of the claim that the other lacks, or the claim says their common words twice."""
    ours, theirs = (naming.said(fact).intersection(naming.own + naming.earlier) for fact in (one, other))
    if ours - theirs and theirs - ours:
        return True
    return (
        ours != theirs
        and one.unit != other.unit
        and any(naming.own.count(word) > 1 for word in _telling(ours & theirs))
    )


def _first_named(naming: Naming, fact: Fact, group: Sequence[Fact]) -> int:
    own = fact.words.difference(*(other.words for other in group if other is not fact))
    words = (*naming.earlier, *naming.own)
    return next(
        (at for at, word in enumerate(words) if word in own and (weight(word) > 0.3 or word == "total")),
        len(words),
    )


def _before(fact: Fact, series: Sequence[Fact]) -> Fact | None:
    alike = [other for other in series if _telling(other.column) == _telling(fact.column) or not fact.years]
    earlier = [other for other in alike if _time(other) and _time(other) < _time(fact)]
    if not earlier and len(series) == 2 and not _time(fact) and series[0] is fact and fact.cell:
        return series[1]
    return max(earlier, key=_time, default=None)


def _groups(
    name: str, naming: Naming, fact: Fact, series: Sequence[Fact], top: Sequence[Fact]
) -> Iterator[list[Fact]]:
    """All the years that are named or lie between them, and all the rows that are named."""
    alike = {
        _time(one): one for one in series if _time(one) and _telling(one.column) == _telling(fact.column)
    }
    years = sorted(naming.years - set(fact.label))
    for group in (
        [one for time, one in alike.items() if time[0] in years],
        [
            one
            for time, one in alike.items()
            if years[1:] and years[0] <= time[0] <= years[-1] and naming.is_range
        ],
        list(alike.values()) * (not years and name == "average"),
        [
            one
            for one in series
            if (one.unit == fact.unit and naming.said(one) - naming.said(fact)) or one is fact
        ],
    ):
        yield from [group] * (len(group) > 1)
    rows = [one for one in top if (one is fact or _is_level(fact, one)) and naming.names(one)]
    rows = [one for one in rows if not any(naming.said(one) < naming.said(other) for other in rows)]
    yield from [rows] * (len({one.label for one in rows}) == len(rows) > 2)


def _wholes(fact: Fact, facts: Sequence[Fact]) -> Iterator[Fact]:
    """The total that a cell is a part of: the next one below it, or the one in its row."""
    table = [other for other in facts if fact.cell and other.place[0] == fact.place[0] and other is not fact]
    below = [
        other
        for other in table
        if other.place == fact.place and other.unit > fact.unit and "total" in other.label
    ]
    yield from dict.fromkeys([*below[:1], *below[-1:]])
    yield from (other for other in table if other.unit == fact.unit and "total" in other.column - fact.column)
