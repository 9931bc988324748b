"""What each number of a sentence counts, and whether the numbers of another account for it."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import combinations
from math import isclose
from typing import NamedTuple

from fullcite.text.terms import read_terms

# Not a figure to be matched: "about 2 million", "over 100", "the first", "one of".
_HEDGES = frozenset(
    """about around approximately roughly nearly almost some over under above below than least most up
    exceeding exceeds""".split()  # noqa: SIM905
)
_NOT_FIGURES = frozenset(("one", "first", "second", "third", "一"))
_SHORT_YEAR = re.compile(r"\b(([12]\d)\d\d)[–/-](\d\d)\b(?![/.-]\d)")
# The size of each unit in the smallest of its kind. A week has seven days, or five working days.
_SIZES: list[dict[str, tuple[float, ...]]] = [
    {"seconds": (1,), "minute": (60,), "hour": (3600,), "day": (86400,)},
    {"day": (1,), "week": (5, 7)},
    {"month": (1,), "year": (12,), "decade": (120,), "century": (1200,)},
    {"mm": (1,), "cm": (10,), "metre": (1e3,), "km": (1e6,)},
    {"mcg": (1,), "mg": (1e3,), "gram": (1e6,), "kg": (1e9,), "ton": (1e12,)},
    {"ml": (1,), "litre": (1e3,)},
]


class Figure(NamedTuple):
    value: str
    counts: str
    """The unit or noun after it; or which part of a date it is."""
    hedged: bool
    written: str


@lru_cache(maxsize=256)
def read_figures(text: str) -> tuple[Figure, ...]:
    terms = read_terms(_SHORT_YEAR.sub(_both_years, text))
    figures = []
    for at, (kind, value, written) in enumerate(terms):
        if kind in ("number", "date") and written.lower() not in _NOT_FIGURES:
            after_kind, after, _ = terms[at + 1] if at + 1 < len(terms) else (None, "", "")
            if after_kind != "unit" and len(written) == 4 and "1000" <= value <= "2100":
                after = "a year"
            elif kind == "date":
                after = (
                    "a day" if value.isdigit() else "a month" if value.startswith("month") else "a weekday"
                )
            elif after_kind not in ("unit", "word"):
                after = ""
            hedged = any(term[2].lower() in _HEDGES for term in terms[max(at - 2, 0) : at])
            figures.append(Figure(value, after, hedged, written))
    return tuple(figures)


def _both_years(span: re.Match[str]) -> str:
    """ "2018-19" names 2019, but "2018-03" is a month."""
    return f"{span[1]} to {span[2]}{span[3]}" if span[3] > span[1][2:] else span[0]


def follows_from(figure: Figure, given: Sequence[Figure]) -> bool:
    """Whether a figure is given, or is a given one rounded, in another unit, or added to another."""
    if any(figure.value == other.value for other in given):
        return True
    value = _amount(figure)
    if value is None:
        return False
    exact = [other for other in given if figure.hedged and not other.hedged]
    return any(isclose(value, result) for result in _results(figure, given[:30])) or any(
        isclose(value, _amount(other) or 0, rel_tol=0.15) and _digits(figure) < _digits(other)
        for other in exact
    )


def _digits(figure: Figure) -> int:
    return len(figure.value.replace(".", "").strip("-0"))


def _results(figure: Figure, given: Sequence[Figure]) -> Iterator[float]:
    amounts = [(amount, other.counts) for other in given if (amount := _amount(other)) is not None]
    for amount, unit in amounts:
        for sizes in _SIZES:
            if unit != figure.counts and unit in sizes and figure.counts in sizes:
                yield from (amount * old / new for old in sizes[unit] for new in sizes[figure.counts])
    alike = [amount for amount, unit in amounts if unit and unit == figure.counts]
    for one, other in combinations(alike, 2):
        yield from (one + other, abs(one - other))


def _amount(figure: Figure) -> float | None:
    is_number = figure.value.lstrip("-").replace(".", "", 1).isdecimal()
    return float(figure.value) if is_number and not figure.counts.startswith("a ") else None
