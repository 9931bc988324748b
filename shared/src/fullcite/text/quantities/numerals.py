"""What digits and number words are worth, and which digits are no number at all."""

import re
from decimal import Decimal

from fullcite.text import lexicon

HAN_NUMERALS = "〇零一二两三四五六七八九十百千万亿"
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:(?:,\d\d)*(?:[, ]\d{3})+(?:\.\d+)?|(\.\d{3})+(?:\.\d{3}|,\d+))")
_GROUP_MARK = re.compile(r"['’ \u00a0\u202f\u2009]")
_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_FOOTNOTE = re.compile(
    # After "10" or a bare digit, a raised number is a power.
    rf"(?:(?<=\d\d)(?<!\b10)|(?<=[$€£]\d)|(?<=[$€£]10)|(?<=[.,]\d)|(?<=[%.,)])|(?<=[a-z]{{4}}))[{_RAISED}]++"
    r"|<sup>[\d, ()\[\]*a-z]{1,8}</sup>(?<!\b10<sup>\d</sup>)|\[\^\w{1,8}\]|(?<=[\d%.,])\[\d{1,3}\]"
    r"|(?:(?<=[a-z]{4}\.)|(?<=[a-z] (?:19|20)\d\d\.))\d{1,3}(?= (?!Euro|Dollar)[A-Z](?:[a-z]| ))"
)


def without_footnotes(text: str) -> str:
    """With spaces for the marks in "$480²" and "began in 2019.13 It ended". Offsets are kept."""
    return _FOOTNOTE.sub(lambda mark: " " * len(mark[0]), text)


def read_number(folded: list[str], start: int) -> tuple[str, int] | None:
    """The value of the number that starts at a token, and the position after it."""
    total, group, at = Decimal(0), value_of(folded[start]), start
    room = 0 if group is not None else 100  # What is added to the group must be smaller than this.
    at += group is not None
    group = group or Decimal(0)
    for word in folded[at : at + 16]:
        if (scale := lexicon.SCALES.get(word)) is not None:
            group, room = (group if at > start else Decimal(1)) * scale, 100
            if scale >= 1000:
                total, group = total + group, Decimal(0)
        elif lexicon.NUMBER_WORDS.get(word, 100) < room:
            value = lexicon.NUMBER_WORDS[word]
            group, room = group + value, 10 if value >= 20 else 0
        elif not (word == "and" and room == 100 and at > start and _says_number(folded[at + 1 : at + 3])):
            break
        at += 1
    return (f"{(total + group).normalize():f}", at) if at > start else None


def _says_number(words: list[str]) -> bool:
    """Whether "and" goes on with the same number: "a hundred and five", not "and five hundred"."""
    return bool(words) and words[0] in lexicon.NUMBER_WORDS and words[-1] not in lexicon.SCALES


def value_of(word: str) -> Decimal | None:
    """Of digits in any grouping, or Chinese numerals. It keeps the decimal places that were written."""
    # Longer runs are identifiers, which are compared as they are written.
    if not word or len(word) > 24:
        return None
    if word[0] in HAN_NUMERALS:
        return Decimal(_han_number(word))
    sign, word = (-1, word[1:]) if word[0] in "-−" else (1, word)
    word = word.rstrip("stndrh")
    if _GROUP_MARK.search(word):
        word = _GROUP_MARK.sub("", word)
    elif grouped := _GROUPED.fullmatch(word):
        word = word.replace(".", "") if grouped[1] else word.replace(",", "")
    word = word.replace(",", ".")
    return sign * Decimal(word) if word.replace(".", "", 1).isdecimal() else None


def _han_number(word: str) -> int:
    total = group = digits = 0
    for character in word:
        scale = lexicon.SCALES.get(character)
        if scale is None:
            digits = digits * 10 + lexicon.HAN_DIGITS.get(character, 0)
        elif scale < 10_000:
            group, digits = group + (digits or 1) * scale, 0
        else:
            part = group + digits
            total = ((total + part) or 1) * scale if total < scale else total + part * scale
            group = digits = 0
    return total + group + digits
