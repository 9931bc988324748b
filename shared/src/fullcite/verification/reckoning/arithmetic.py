"""The calculations that a claim may state, and how to write them down."""

import ast
import operator
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from math import log10
from typing import NamedTuple

from fullcite.text.quantities.amounts import SCALE_NAMES, Amount

_SYMBOLS = str.maketrans("−–×x÷[]", "--**/()")
_BETWEEN = re.compile(r"[ ()\[\]]*[-−–+×x*/÷][ ()\[\]]*")
_EQUALS = re.compile(r"[ )\]]*[=≈] ?")
_OPERATORS: dict[type, Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}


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
    if len(units) > 1:
        return None
    unit, scale = units.pop() if units else "", min(one.scale for one in operands)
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


class Equation(NamedTuple):
    """One that a claim spells out. Its amounts go by their places in the claim."""

    operands: range
    results: Sequence[Result]
    """It may be worked in the amounts' scale or in their digits, and give a fraction or a percentage."""


def equations(text: str, amounts: Sequence[Amount]) -> Iterator[Equation]:
    first = 0
    for at in range(1, len(amounts)):
        gap = text[amounts[at - 1].end : amounts[at].start]
        if _BETWEEN.fullmatch(gap) and at - first < 20:
            continue
        if at - first > 1 and _EQUALS.fullmatch(gap) and (found := _worked(text, amounts[first : at + 1])):
            is_last = at + 1 == len(amounts) or not _BETWEEN.fullmatch(
                text[amounts[at].end : amounts[at + 1].start]
            )
            yield from [Equation(range(first, at), found)] * is_last
        first = at


def _worked(text: str, amounts: Sequence[Amount]) -> list[Result]:
    *operands, stated = amounts
    gaps = [
        text[one.end : other.start].rstrip("=≈ ") for one, other in zip(operands, amounts[1:], strict=True)
    ]
    closed = "".join(gaps).translate(_SYMBOLS)
    opening = "(" * (closed.count(")") - closed.count("("))
    written = opening + text[operands[0].start : operands[-1].end] + gaps[-1]
    results = []
    for values, scale in (
        ([one.value / (100 if one.unit == "%" else 1) for one in operands], stated.scale),
        ([one.number for one in operands], 1),
    ):
        if any(one.bracketed for one in operands):
            break  # Either a sign or a grouping.
        source = opening + "".join(f"({value}){gap}" for value, gap in zip(values, gaps, strict=True))
        with suppress(SyntaxError, ArithmeticError, KeyError):
            value = _value(ast.parse(source.translate(_SYMBOLS), mode="eval").body) / scale
            for factor in (100, 1) if stated.unit == "%" else (1,):
                results.append(
                    Result(written, value * factor, stated.scale, stated.unit, abs(value * factor) / 500)
                )
    return results


def _value(node: ast.expr) -> float:
    match node:
        case ast.Constant(int(number) | float(number)):
            return number
        case ast.UnaryOp(ast.USub(), operand):
            return -_value(operand)
        case ast.BinOp(left, sign, right):
            return _OPERATORS[type(sign)](_value(left), _value(right))
    raise SyntaxError
