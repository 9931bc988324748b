"""Checks the equations that a claim spells out: "$6,439 − $1,577 = $4,862"."""

import ast
import operator
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from fullcite.grounding.facts import Fact
from fullcite.text.quantities.amounts import Amount
from fullcite.text.quantities.mentions import Mention
from fullcite.verification.reckoning.arithmetic import Result
from fullcite.verification.reckoning.cells import has_size
from fullcite.verification.reckoning.naming import Finding

_CONSTANTS = (2, 3, 100)
_SYMBOLS = str.maketrans("−–×x÷[]", "--**/()")
_BETWEEN = re.compile(r"[ ()\[\]]*[-−–+×x*/÷][ ()\[\]]*")
_EQUALS = re.compile(r"[ )\]]*[=≈] ?")
_OPERATORS: dict[type, Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}


def spelled_out(
    text: str, mentions: Sequence[Mention], facts: Sequence[Fact], scales: Collection[float]
) -> dict[int, Finding | None]:
    """By each amount's place. The operands are found by value alone, so a right sum is never "exact"."""
    found: dict[int, Finding | None] = {}
    for places, results in _equations(text, [one.amount for one in mentions]):
        stated, rest = mentions[places.stop].amount, frozenset(mentions[places.start].words)
        amounts = [mentions[at].amount for at in places]
        sought = [next((fact for fact in facts if has_size(one, fact, scales)), None) for one in amounts]
        operands = list(filter(None, sought))
        is_given = all(fact or one.number in _CONSTANTS for fact, one in zip(sought, amounts, strict=True))
        right = [one for one in results if stated.rounds(one.value * one.scale, one.slack * one.scale)]
        formula = (right or results)[0].formula(stated)
        found |= dict.fromkeys(places, Finding("likely", rest=rest) if is_given else None)
        found[places.stop] = Finding("likely", operands, formula, rest=rest) if is_given and right else None
        if not right and operands[1:]:
            found[places.stop] = Finding("wrong", operands, formula, f"The source's figures give {formula}.")
    return found


class Equation(NamedTuple):
    """One that a claim spells out. Its amounts go by their places in the claim."""

    operands: range
    results: Sequence[Result]
    """It may be worked in the amounts' scale or in their digits, and give a fraction or a percentage."""


def _equations(text: str, amounts: Sequence[Amount]) -> Iterator[Equation]:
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
