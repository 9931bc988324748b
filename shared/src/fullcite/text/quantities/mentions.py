"""Each amount of a sentence, with the words that say what it is an amount of, and for which year."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from fullcite.text.quantities.amounts import YEAR, Amount, read_amounts
from fullcite.text.quantities.vocabulary import CHANGE, FALLS, RISES, is_year, loose_words, naming_words

Role = Literal["", "to", "from"]

_HEDGE = r"(?:(?:about|around|approximately|roughly|nearly|almost|just|only|an?|net|loss|profit|of) )*"
_BREAK = re.compile(
    rf"[;；，]|(?<![a-z] \d)(?<![a-z] \d\d), |,(?! ?{YEAR})|\(| (?:and|or)(?! {YEAR}\b(?! was| were)) "
    rf"| (?:versus|vs|compared|while|whereas|but|against|up|down|with)\b| (?:from|to|than|by) {_HEDGE}\Z"
)
_ROLE = re.compile(
    rf"(?i)\b(?:(?P<to>to|at|reach(?:ed|ing))|from|versus|vs\.?|compared (?:with|to)|against|than) {_HEDGE}\Z"
)
_BASELINE = re.compile(
    rf"(?i)(?:\b(?:from|than|compared|over|versus|vs|since)\b[^\d;]{{0,45}}(?:\d\d?, )?|[比较])({YEAR})(?!\d)"
)
_BY = re.compile(rf"(?i)\bby {_HEDGE}\Z")
_LISTS = re.compile(r",? ?(?:and )?|、|和")
_YEARS = re.compile(rf"{YEAR}(?:(?:, (?:and )?| and )(?:[A-Z][a-z]+ \d\d?, )?{YEAR})+")
_FOLD = re.compile(
    r"(?i)\b(?:(more than|over)|(less than)|nearly|almost|roughly|about)? ?\b(doubled|tripled|halved|twice)\b"
)
_FOLDS = {"doubled": 2, "twice": 2, "tripled": 3, "halved": 0.5}


class Mention(NamedTuple):
    amount: Amount
    words: tuple[str, ...]
    """Those of its own clause, with its years."""
    earlier: tuple[str, ...]
    """Those of the clauses before it, which it may leave unsaid: "and $4 in 2018"."""
    role: Role = ""
    """Whether it is the end of a change, or what is compared with."""
    direction: int = 0
    """1 if its clause speaks of a rise, and -1 of a fall."""
    baseline: tuple[str, ...] = ()
    """The years that its clause compares with."""

    @property
    def years(self) -> frozenset[str]:
        return frozenset(filter(is_year, self.words))


def direction_of(text: str) -> int:
    words = loose_words(text)
    return (not RISES.isdisjoint(words)) - (not FALLS.isdisjoint(words))


def read_mentions(text: str, is_name: Callable[[str, Amount], bool] | None = None) -> list[Mention]:
    """`is_name` tells which numbers are part of a name, as in "Level 3"."""
    amounts = [one for one in read_amounts(text) if not one.is_year and not (is_name and is_name(text, one))]
    amounts = sorted([*amounts, *map(_multiple, _FOLD.finditer(text))])
    gaps = [text[one.end : other.start] for one, other in pairwise(amounts)]
    breaks = [_BREAK.search(gap) for gap in gaps]
    cuts = [one.end + (found.start() if found else 0) for one, found in zip(amounts, breaks, strict=False)]
    mentions: list[Mention] = []
    for amount, start, end in zip(amounts, [0, *cuts], [*cuts, len(text)], strict=False):
        before, after = text[start : amount.start], text[amount.end : end]
        found = _ROLE.search(before[-60:])
        role: Role = "" if not found else "to" if found["to"] else "from"
        words = naming_words(f"{before} ; {after}") + (CHANGE,) * (
            not amount.digits or bool(_BY.search(before))
        )
        baseline = tuple(_BASELINE.findall(f"{before} ; {after}"))
        earlier = (*mentions[-1].earlier, *mentions[-1].words)[-40:] if mentions else ()
        mentions.append(Mention(amount, words, earlier, role, direction_of(f"{before} {after}"), baseline))
    return _with_years(text, mentions, gaps)


def _multiple(found: re.Match[str]) -> Amount:
    times = _FOLDS[found[3].lower()]
    is_over = bool(found[1]) == (times > 1)
    bound: Literal["over", "under", "about"] = (
        "about" if not (found[1] or found[2]) else "over" if is_over else "under"
    )
    start = found.end() - len(found[0].lstrip())
    return Amount(start, found.end(), "", times, times / 5, unit="times", bound=bound)


def _with_years(text: str, mentions: list[Mention], gaps: Sequence[str]) -> list[Mention]:
    """ "$5 and $4 in 2019 and 2018" gives each its own, and "In 2019" goes for all that have none."""
    series = [re.findall(YEAR, found) for found in _YEARS.findall(text)]
    first = 0
    for last in range(len(mentions)):
        if last < len(gaps) and _LISTS.fullmatch(gaps[last]):
            continue
        run = mentions[first : last + 1]
        if run[1:] and (years := next((own for own in series if len(own) == len(run)), None)):
            words = tuple(word for word in (*run[0].words, *run[-1].words) if not is_year(word))
            scale = run[-1].amount.scale
            mentions[first : last + 1] = [
                run[0]._replace(
                    amount=one.amount._replace(
                        scale=max(one.amount.scale, scale if one.amount.scale == 1 else 0)
                    ),
                    words=(*words, year),
                )
                for one, year in zip(run, years, strict=True)
            ]
        first = last + 1
    named = {year for one in mentions for year in one.years}
    for at, one in enumerate(mentions):
        # The year of "up from $4 in 2018" is not that of what comes before.
        is_lent = len(named) == 1 and not any(o.baseline or (o.years and o.role == "from") for o in mentions)
        if is_lent and not one.years and one.role != "from":
            mentions[at] = one._replace(words=(*one.words, *named))
    return mentions
