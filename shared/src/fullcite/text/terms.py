"""Reads a text as terms whose values do not depend on spelling: "twenty-five" is "25"."""

import re
from html import unescape
from typing import Literal, NamedTuple

from fullcite.text import lexicon
from fullcite.text.quantities.numerals import HAN_NUMERALS, read_number, without_footnotes
from fullcite.text.words import LETTERS, UNSPACED, blank_markup, compiled, fold, root, squeeze

Kind = Literal["number", "unit", "date", "name", "negation", "modal", "direction", "qualifier", "word"]
Term = tuple[Kind | None, str, str]
"""Its kind (None for a stop word), its value, and the words as written."""

_FIGURES = (
    r"[<>](?=\s?=?\s?[\d.])|\d{4}[-/.]\d\d?[-/.]\d\d?(?!\d)|\d\d?[-/.]\d\d?[-/.]\d{4}(?!\d)"
    r"|(?:(?<![^\s(=:])[-−])?(?:\d++|(?<![^\s(=<>])\.\d++)(?:[.,]\d++|['’\u00a0\u202f\u2009]\d{3}(?!\d))*+"
    r"(?:(?:st|nd|rd|th)\b)?"
)
_DAYTIME = r"[AaPp]\.[Mm]\b"
_TOKEN = (
    rf"{_DAYTIME}|(?:[Nn]on-(?=\p{{L}}))?{LETTERS}|{_FIGURES}"
    rf"|[{HAN_NUMERALS}]++|[{UNSPACED}]\p{{M}}*+|[\p{{Sc}}\p{{No}}%％°≤≥]"
)
_NUMERIC_DATE = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)|(\d\d?)[-/.](\d\d?)[-/.](\d{4})")
_ENTITY = re.compile(r"&#?\w{2,8};")
_CONTRACTED = {"can't": "can", "cannot": "can", "cant": "can", "won't": "will", "shan't": "shall"}
_CONTRACTED |= {
    verb + ending: verb
    for verb in "do does did is are was were has have had could should would must need".split()  # noqa: SIM905
    for ending in ("n't", "nt")
}
_KNOWN: dict[str, tuple[Kind | None, str]] = {
    **{word: (None, word) for word in lexicon.STOP_WORDS},
    **{word: ("date", word) for word in lexicon.WEEKDAYS},
    **{word: ("unit", value) for word, value in lexicon.UNITS.items()},
    **{word: ("direction", value) for word, value in lexicon.DIRECTIONS.items()},
    **{word: ("qualifier", value) for word, value in lexicon.QUALIFIERS.items()},
    **{word: ("modal", value) for word, value in lexicon.MODALS.items()},
    **dict.fromkeys(lexicon.NEGATIONS, ("negation", "not")),
}
_IN_CONTEXT = {*_CONTRACTED, *lexicon.NUMBER_WORDS, *lexicon.SCALES, *lexicon.MONTHS, "no", "not", "per"}
_IN_CONTEXT |= {*lexicon.UNITS_AFTER_A_NUMBER, "月", "日"}


class Tokens(NamedTuple):
    written: list[str]
    folded: list[str]


def tokenise(text: str) -> Tokens:
    """Unlike `words`, it keeps the case, signs and separators that a value depends on."""
    text = _ENTITY.sub(lambda entity: unescape(entity[0]), text)
    written = compiled(_TOKEN).findall(blank_markup(without_footnotes(text)))
    return Tokens(written, list(map(fold, written)))


def read_terms(text: str | Tokens, *, day_first: bool = True) -> list[Term]:
    """The terms of a text, in order, except that a date reads year, month, day and "$5" reads "5 $".

    `day_first` settles a date such as 3/4/2024.
    """
    written, folded = tokenise(text) if isinstance(text, str) else text
    terms: list[Term] = []
    at = 0
    while at < len(written):
        word = folded[at]
        if word in _IN_CONTEXT or not word.isalpha() or word[0] in HAN_NUMERALS:
            at = _read_in_context(written, folded, at, terms, day_first)
        else:
            terms.append(_word(word, written[at]))
            at += 1
    return _order_dates(terms) if any(term[0] == "date" for term in terms) else terms


def _word(word: str, written: str) -> Term:
    if known := _KNOWN.get(word):
        return (*known, written)
    return ("word" if written == written.lower() else "name", root(word), written)


def _read_in_context(
    written: list[str], folded: list[str], at: int, terms: list[Term], day_first: bool
) -> int:
    """Add the terms that start at token `at`, and return the position after them."""
    word, token = folded[at], written[at]
    following = folded[at + 1] if at + 1 < len(folded) else ""
    previous = folded[at - 1] if at else ""
    after_number = bool(terms) and terms[-1][0] == "number"
    if word in _CONTRACTED:
        terms += [_word(_CONTRACTED[word], token), ("negation", "not", token)]
    elif (word, following) == ("per", "cent"):
        terms.append(("unit", "%", "per cent"))
        return at + 2
    elif (word, following) == ("not", "only") or (word == "no" and following[:1].isdigit()):
        terms.append((None, f"{word}.", token))
    elif word == "月" and after_number:
        _, place, digits = terms.pop()
        if terms and terms[-1][2] == "年":
            terms.pop()
        terms.append(("date", f"month {place:0>2}", digits + token))
    elif word == "日" and after_number:
        terms.append((None, word, token))
    elif word in lexicon.UNITS_AFTER_A_NUMBER and (after_number or previous == "°"):
        terms.append(("unit", lexicon.UNITS_AFTER_A_NUMBER[word], token))
    elif word in lexicon.MONTHS and word.isalpha() and _is_month(word, previous, following):
        terms.append(("date", f"month {lexicon.MONTHS[word]}", token))
    elif date := _NUMERIC_DATE.fullmatch(word):
        year, month, day = map(int, date.group(1, 2, 3) if date[1] else date.group(6, 5, 4))
        if month > 12 or (not date[1] and not day_first and day <= 12):
            month, day = day, month
        terms += [("date", value, token) for value in (str(year), f"month {month:02}", str(day))]
    elif number := read_number(folded, at):
        value, end = number
        # A currency that is written first moves behind its amount.
        leads = bool(terms) and terms[-1][1] in "$€£¥₹" and (len(terms) < 2 or terms[-2][0] != "number")
        terms.insert(len(terms) - leads, ("number", value, " ".join(written[at:end])))
        return end
    elif word[-1:].isdigit():
        terms.append(("number", word, token))
    else:
        terms.append(_word(word if word in _KNOWN else squeeze(word.removesuffix("'s")) or word, token))
    return at + 1


def _is_month(word: str, previous: str, following: str) -> bool:
    if following[:1].isdigit() or (len(word) > 3 and word not in ("march", "mayo", "sept")):
        return True
    # "In 2020 may have", "5 may apply": after a number, only an ordinal day makes "may" a month.
    after_day = previous[:1].isdigit() and (word != "may" or not previous.isdigit() or not following)
    return after_day or previous in ("in", "of", "since", "until", "from", "by", "to", "during")


def _order_dates(terms: list[Term]) -> list[Term]:
    """Put the numbers around each month's name in the order year, month, day."""

    def number(at: int, lowest: int, highest: int) -> bool:
        kind, value, _ = terms[at] if 0 <= at < len(terms) else (None, "", "")
        return kind == "number" and value.isdecimal() and len(value) < 5 and lowest <= int(value) <= highest

    for at, (kind, value, _) in enumerate(terms):
        if kind != "date" or not value.startswith("month "):
            continue
        before = at - 2 if at and terms[at - 1][1] == "of" else at - 1
        day = before if number(before, 1, 31) else at + 1 if number(at + 1, 1, 31) else None
        after = at + 2 if day == at + 1 else at + 1
        places = [
            place for place in (after if number(after, 100, 9999) else None, at, day) if place is not None
        ]
        parts: list[Term] = [("date", terms[place][1], terms[place][2]) for place in places]
        for place, part in zip(sorted(places), parts, strict=True):
            terms[place] = part
    return terms
