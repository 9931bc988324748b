"""The calculations that a claim may state, and how to write them down."""

from collections.abc import Sequence
from math import log10
from typing import NamedTuple

from fullcite.text.quantities.amounts import SCALE_NAMES, Amount


class Result(NamedTuple):
    expression: str
    value: float
    scale: float = 1
    """That of the operands. `value` is in it."""
    unit: str = ""
    slack: float = 0
    """How far off it may be because its operands are rounded."""

    def formula(self, stated: Amount | None) -> str:
        """With as many decimal places as it takes to compare the result with what was stated."""
        step = (
            stated.step * stated.scale / self.scale
            if stated and stated.scale > 1 < self.scale
            else stated.step
            if stated
            else 0.01
        )
        places = min(max(round(-log10(step)), 2 if self.unit == "times" else 1), 6)
        number = f"{self.value:,.{places}f}".replace("-", "−")
        number = number if self.unit == "%" else number.rstrip("0").rstrip(".")
        unit = {"%": "%", "points": " percentage points"}.get(self.unit, SCALE_NAMES.get(self.scale, ""))
        return f"{self.expression} = {number}{unit}"


def calculate(name: str, operands: Sequence[Amount]) -> Result | None:
    """A difference or a growth rate is from the second operand to the first. None if it has no value."""
    units = {one.unit for one in operands} - {""}
    if not all(one.fits(unit) for one in operands for unit in units):
        return None
    unit, scale = max(units, default=""), min(one.scale for one in operands)
    values = [one.value / scale for one in operands]
    # A count is exact, but an amount in millions is not.
    errors = [one.step * one.scale / scale / 2 * (one.scale > 1 or one.step < 1) for one in operands]
    terms = [_written(value) for value in values]
    if (value := value_of(name, values)) is None:
        return None
    if name in ("sum", "average"):
        count = len(values) if name == "average" else 1
        expression = " + ".join(terms) if count == 1 else f"({' + '.join(terms)}) / {count}"
        return Result(expression, value, scale, unit, sum(errors) / count)
    (one, other), (first, second) = values, terms
    if name == "difference":
        return Result(f"{first} − {second}", value, scale, "points" if unit == "%" else unit, sum(errors))
    slack = (errors[0] + errors[1] * abs(one / other)) / abs(other)
    if name == "ratio":
        return Result(f"{first} / {second}", value, 1, "times", slack)
    part = f"({first} − {second})" if name == "growth" else first
    return Result(f"{part} / {second}", value, 1, "%", 100 * slack)


def value_of(name: str, values: Sequence[float]) -> float | None:
    if name in ("sum", "average"):
        return sum(values) / (len(values) if name == "average" else 1)
    one, other = values
    if name == "difference":
        return one - other
    if not other:
        return None
    return one / other if name == "ratio" else 100 * (one - other * (name == "growth")) / other


def _written(value: float) -> str:
    digits = f"{abs(value):,.6f}".rstrip("0").rstrip(".")
    return f"(−{digits})" if value < 0 else digits
