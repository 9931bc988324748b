"""Writes a claim's times and amounts as its evidence does, so that only real differences are left."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from math import isclose

import regex

from fullcite.text.quantities.amounts import CURRENCIES, Amount, read_amounts, scale_in
from fullcite.text.words import compiled

_TIME = (
    r"(?i)(?<![\d:.,])(?P<hour>\d\d?)"
    r"(?:(?::(?P<minute>\d\d))? ?(?P<half>[ap])(?:m\b|\.m\.)|:(?P<minute>\d\d)\b)"
)
_DIGIT = re.compile(r"\d")


def respell(claim: str, evidence: str, context: str = "", *, exact: bool = False) -> str:
    """ "3 pm" is no other figure than "15:00", nor "$36.5 billion" than "36,500" in millions.

    Args:
        context: What stands above the evidence, and may give its scale.
        exact: A rounded amount stays as it is.
    """
    if not _DIGIT.search(claim):
        return claim
    for amount, given, _ in reversed(list(same_amounts(claim, [(evidence, context)], exact=exact))):
        claim = claim[: amount.start] + given + claim[amount.end :]
    if all(found[0] in evidence for found in compiled(_TIME).finditer(claim)):
        return claim
    spellings = {_time(found): found[0] for found in compiled(_TIME).finditer(evidence)}
    has_24_hours = compiled(r"\b(?:1[3-9]|2[0-3]):\d\d\b").search(evidence)

    def spelled(found: regex.Match[str]) -> str:
        own = "{}:{}".format(*_time(found)) if found["half"] and has_24_hours else found[0]
        return spellings.get(_time(found), own)

    return compiled(_TIME).sub(spelled, claim)


def _time(found: regex.Match[str]) -> tuple[int, str]:
    hour = int(found["hour"])
    return hour % 12 + 12 * (found["half"] in "pP") if found["half"] else hour, found["minute"] or "00"


def same_amounts(
    claim: str, evidence: Sequence[tuple[str, str]], *, exact: bool = False
) -> Iterator[tuple[Amount, str, float]]:
    """Each amount that some text, with its context, writes otherwise: how, and in what unwritten scale."""
    for amount in _amounts(claim):
        written = claim[amount.start : amount.end]
        same = {
            (text[other.start : other.end], factor)
            for text, context in evidence
            for other, factor in _scaled(text, context)
            if _is_same(amount, other, factor, exact)
        }
        # Of several that it might be rounded from, none is known to be the one.
        is_one = len({re.sub(r"\D", "", given).strip("0") for given, _ in same}) == 1
        if is_one and not amount.is_year and all(given != written for given, _ in same):
            yield amount, *min(same)


@lru_cache(maxsize=512)
def _amounts(text: str) -> tuple[Amount, ...]:
    return tuple(read_amounts(text))


@lru_cache(maxsize=512)
def _scaled(text: str, context: str) -> tuple[tuple[Amount, float], ...]:
    amounts = _amounts(text)
    note = (scale_in(text) or scale_in(context)) if amounts else None
    bare = [one for one in amounts if one.scale == 1 and one.unit != "%" and not one.is_year]
    return (*((one, 1) for one in amounts), *((one, note.factor) for one in bare if note))


def _is_same(stated: Amount, given: Amount, factor: float, exact: bool) -> bool:
    is_priced = factor != 1 and not given.unit and stated.unit in CURRENCIES
    is_negative = given.number < 0 or (given.bracketed and stated.number < 0)
    is_alike = stated.fits(given.unit) and bool(stated.unit) == bool(given.unit)
    if not (is_alike or is_priced) or (stated.number < 0) != is_negative:
        return False
    values = [abs(value) * factor for value in given.readings]
    if any(isclose(abs(own), value) for own in stated.readings for value in values):
        return True
    # Only a large amount is rounded without saying so.
    is_rounded = stated.scale > 1 and stated.precision > 1 and stated.bound in ("", "about")
    return not exact and is_rounded and stated.rounds(values[0])
