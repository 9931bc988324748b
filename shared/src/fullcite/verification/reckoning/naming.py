"""Which figures of the sources a claim names. Their values play no part, so a coincidence names nothing."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from math import sqrt
from typing import Literal, NamedTuple

from fullcite.grounding.facts import Fact
from fullcite.text.quantities.amounts import Amount
from fullcite.text.quantities.vocabulary import (
    ASSERTING,
    DECISIVE,
    UNSETTLED,
    is_filler,
    is_year,
    naming_words,
    weight,
)

TIE = 0.05
_EARLIER, _AROUND = 0.5, 0.3
_SIGNED = {"profit", "loss"}


class Finding(NamedTuple):
    """What became of one amount of a claim."""

    outcome: Literal["exact", "likely", "stated", "doubtful", "wrong"]
    """ "likely": it fits figures that the claim does not name beyond doubt. "stated": a sentence has it."""
    facts: Sequence[Fact] = ()
    formula: str = ""
    reason: str = ""
    rest: frozenset[str] = frozenset()
    """The words of its clause that the facts do not account for."""
    is_misplaced: bool = False
    """A wrong figure is the table's own, but of another cell, scale or sign."""


@dataclass(frozen=True)
class Naming:
    """The words around one amount of a claim."""

    own: tuple[str, ...]
    earlier: tuple[str, ...]
    around: tuple[str, ...]
    """From the question, the heading and the lead-in."""
    free: frozenset[str]
    """Words that need no cell to account for them, since they only give the topic."""
    is_range: bool = False
    """Two years stand for all those between them too."""
    is_between: bool = False
    """It sets two things side by side, so a difference need not be one over time."""

    @cached_property
    def worth(self) -> dict[str, float]:
        shares = ((self.around, _AROUND), (self.earlier, _EARLIER), (self.own, 1))
        worth = {
            w: share * weight(w) for words, share in shares for w in words if share == 1 or not is_year(w)
        }
        return worth | dict.fromkeys(self.years, weight("2000"))

    @cached_property
    def years(self) -> frozenset[str]:
        return frozenset(filter(is_year, self.own))

    def said(self, fact: Fact) -> frozenset[str]:
        return fact.words.intersection(self.worth)

    def allows(self, fact: Fact) -> bool:
        """It has a word of the fact's label, and no other year."""
        years = self.years - (fact.words - fact.years)
        if years and fact.years and years.isdisjoint(fact.years):
            return False
        telling = [word for word in fact.label if weight(word) > 0.3]
        if telling:
            return any(word in self.worth for word in telling) or self._is_either(telling)
        # A row called "Total" is named by its section or its column.
        return any(word in self.worth for word in fact.label) or (
            fact.cell is not None and any(weight(word) == 1 for word in self.said(fact))
        )

    def _is_either(self, words: Iterable[str]) -> bool:
        """A loss stands in the row of the profit."""
        return not (_SIGNED.isdisjoint(words) or _SIGNED.isdisjoint(self.worth))

    def score(self, *facts: Fact) -> float:
        """Words of the claim that the facts have, less words of theirs that it lacks."""
        shares: dict[str, float] = {}
        for share, part in (
            (0.3, "caption"),
            (0.7, "section"),
            (0.9, "asides"),
            (0.9, "column"),
            (1, "years"),
            (1, "label"),
        ):
            shares |= {word: share for fact in facts for word in getattr(fact, part)}
        gained = sum(shares.get(word, 0) * worth for word, worth in self.worth.items())
        return gained - sum(map(self._cost, facts)) / sqrt(len(facts))

    def _cost(self, fact: Fact) -> float:
        label, column, section = map(self._unsaid, (fact.label, fact.column, fact.section))
        # Words in the label's own order tell "cost of sales" from "sales costs".
        telling = [word for word in fact.label if weight(word) > 0.3]
        in_order = len(telling) > 1 and " ".join(telling) in self._phrase
        return 0.6 * label + 0.4 * column + 0.1 * min(section, 2) - 0.3 * in_order + 0.2 * (not fact.cell)

    @cached_property
    def _phrase(self) -> str:
        return " ".join(word for word in (*self.earlier, *self.own) if weight(word) > 0.3)

    def _unsaid(self, words: Iterable[str], lightest: float = 0) -> float:
        is_signed = not _SIGNED.isdisjoint(self.worth)
        lacking = {word for word in words if word not in self.worth and not (is_signed and word in _SIGNED)}
        return sum(weight(word) for word in lacking if not is_year(word) and weight(word) > lightest)

    def names(self, fact: Fact) -> bool:
        """Whether so little of a label is left out that nothing else can be meant."""
        decisive = DECISIVE & {*fact.label, *fact.column - {"percent"}} | UNSETTLED & (
            fact.caption | fact.section
        )
        if decisive - self.worth.keys():
            return False
        said = sum(map(weight, self.said(fact) - fact.years - (fact.column - set(fact.label))))
        lacking = self._unsaid(fact.label, 0.3)
        return lacking == 0 or (fact.cell is not None and said >= 2 * lacking)

    def rest(self, facts: Sequence[Fact], done: Iterable[str] = ()) -> frozenset[str]:
        """Its own words that neither the facts nor the calculation account for."""
        known = {"total", *done}.union(*(fact.words for fact in facts))
        known |= _SIGNED if known & _SIGNED else set()
        known |= {"net"} if "revenu" in known and "gross" not in known else set()
        topic = self.free.union(*(fact.caption - ASSERTING for fact in facts))
        if any(fact.years for fact in facts):
            topic = frozenset(word for word in topic if not is_year(word))
        if any(word.startswith("month") for word in known):
            topic = frozenset(word for word in topic if not word.startswith("month"))
        return frozenset(word for word in self.own if not (word in known or word in topic or is_filler(word)))

    def ranked(self, facts: Iterable[Fact]) -> list[tuple[float, Fact]]:
        """The best named first, and of those the latest."""
        scored = [(round(self.score(fact), 3), fact) for fact in facts if self.allows(fact)]
        return sorted(scored, key=lambda pair: (pair[0], max(pair[1].years, default="")), reverse=True)


class Names:
    """The numbers that are part of a label or a column's name, as in "Level 3" and "3M"."""

    def __init__(self, facts: Sequence[Fact]) -> None:
        texts = {text for fact in facts if fact.cell for text in (fact.cell.row, fact.cell.column)}
        self._pairs = {pair for text in texts for pair in pairwise(naming_words(text))}
        self._words = {word for fact in facts for word in (*fact.label, *fact.caption) if not word.isdigit()}

    def has(self, text: str, amount: Amount) -> bool:
        own = naming_words(text[amount.start : amount.end])
        if amount.scale > 1:
            return not amount.unit and len(own) == 1 and own[0] in self._words
        word = "".join(text[max(amount.start - 30, 0) : amount.start].split()[-1:])
        before = naming_words(word)[-1:] * word[-1:].isalpha()
        after = naming_words(text[amount.end : amount.end + 30])[:1] * (not amount.unit)
        return (*before, *own[:1]) in self._pairs or (*own[-1:], *after) in self._pairs


def described(fact: Fact) -> str:
    """ "$ 1,821 (in millions) for “Research” under “2018”"."""
    if not (cell := fact.cell):
        return fact.written
    parts = [fact.written, cell.scale and f"({cell.scale})", cell.row and f"for “{cell.row}”"]
    return " ".join(filter(None, [*parts, cell.column and f"under “{cell.column}”"]))
