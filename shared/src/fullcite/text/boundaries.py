"""Whether a sentence ends here, judged from the words on either side alone, as a stream needs."""

import re
import unicodedata
from functools import lru_cache

import sentencex

from fullcite.text.words import compiled

STOPS = ".!?…؟۔।"
WIDE_STOPS = "。！？"
CLOSERS = "\"'”’“»)]）」』*_~"

BULLET = r"(?:[-*+•▪◦]|\d{1,3}[.)])"
"""What opens a list item, before its space."""
LETTERED = r"\(?(?:\d{1,3}|[a-z])[.)]"
"""The same in a contract, where the mark is part of the clause's name."""
NEXT_WORD = re.compile(r"\(?\w{1,12}\.?|.", re.DOTALL)

_ENDING = re.compile(rf"(?:([\w.]+) )?([\w.]*?)([{STOPS}]+)([{re.escape(CLOSERS)}]*)\Z")
# `\w` stops at these, which would leave the last letter of "جدًا" or "don't" looking like an initial.
_INSIDE_A_WORD = r"[\p{M}\u200c\u200d]|(?<=\w)['’](?=\w\.)"
_CLIPPED = re.compile(r"(?!No\b|May\b)[A-Z][a-z]{1,5}")
"""The shape of the abbreviations in references, which no list can hold: "Cir", "Supp", "Biol"."""
_IN_BRACKETS = re.compile(r"\([^()]*\Z")
_INITIAL = re.compile(r"[A-Z]\.")
_COURT = re.compile(r"\d+(?:st|nd|r?d|th)")
_BEFORE_NAME = re.compile(
    r"(?i)dr|mrs?|ms|prof|st|mt|jr|sr|gen|gov|sen|rev|capt|lt|col|sgt|inc|ltd|corp|co|vs|cf|approx|excl|incl"
    r"|rep|hon|pres|fig|messrs|mme|sra|dra|ave|ft"
    r"|bspw|bzgl|bzw|ca|evtl|ggf|inkl|sog|vgl|zzgl|им|ул|(?:[^\W\d]{1,2}\.)+[^\W\d]|[^\W\d]"
)
_BEFORE_OTHER = re.compile(r"(?i)abs|avg|dept|ext|govt|resp|tel|рис|стр")
_OFTEN_LAST = re.compile(r"(?i)[ap]\.m|etc|usw")
_TIME_ZONE = re.compile(r"UTC|[A-Z]{1,3}T")
_BEFORE_ORDINAL = re.compile(r"(?i)ab|am|bis|das|de[mnrs]|die|im|seit|vom|zu[mr]")
_OPENERS = re.compile(
    r"An|But|Each|He|However|If|In|Its?|Our|She|That|The(?:ir|re|se|y)?|This|Those|We|When|Your?"
)


def has_stop(text: str) -> bool:
    return text[-12:].rstrip(CLOSERS).endswith(tuple(STOPS + WIDE_STOPS))


def ends_sentence(before: str, next_word: str, whole_word: bool) -> bool | None:
    """Decide at the space between `before` and a `NEXT_WORD`; None if that takes the rest of the word."""
    before = before[-40:]
    if not before.isascii() or "'" in before:
        before = compiled(_INSIDE_A_WORD).sub("a", unicodedata.normalize("NFC", before))
    ending = _ENDING.search(before)
    if not ending:
        return False
    previous, word, stops, closers = ending.groups("")
    first, following = next_word[0], next_word.rstrip(".")
    if first in ".,;:)":
        return False
    if stops != "." or closers or not word:
        return not first.islower()
    if _OFTEN_LAST.fullmatch(word):
        if first.isupper() and word.lower() != "etc":
            return not _TIME_ZONE.fullmatch(following) if whole_word else None
        return first.isupper() or first in '"“'
    if word.isdigit():
        return not first.islower() and not (len(word) < 3 and _BEFORE_ORDINAL.fullmatch(previous))
    clipped = _CLIPPED.fullmatch(word)
    in_reference = clipped and (_is_clipped(previous) or _IN_BRACKETS.search(before))
    if in_reference or _BEFORE_NAME.fullmatch(word):
        if not first.isupper() or word in ("e.g", "i.e", "vs"):
            return False
        return bool(_OPENERS.fullmatch(following)) if whole_word else None
    if first.islower():
        # Here a short word is more often an abbreviation that no list has.
        return len(word) > 3 and not _is_abbreviation(word)
    # Abbreviations come in runs: "550 F. Supp. 2d", "J. Biol. Chem. 270", "9th Cir. 1999".
    in_run = clipped and (_COURT.fullmatch(previous) or _INITIAL.fullmatch(previous))
    if not (in_run or (len(word) < 8 and _is_abbreviation(word))):
        return True
    if first == "(":
        return next_word[1:2].isupper() if whole_word else None
    if clipped and first.isupper():
        return not (_is_clipped(next_word) or _INITIAL.fullmatch(next_word)) if whole_word else None
    return not (first.isdigit() or first in "[§¶&")


def _is_clipped(word: str) -> bool:
    """With its full stop, and not a title such as "Dr.", which a name follows."""
    return (
        word.endswith(".") and bool(_CLIPPED.fullmatch(word[:-1])) and not _BEFORE_NAME.fullmatch(word[:-1])
    )


@lru_cache(maxsize=4096)
def _is_abbreviation(word: str) -> bool:
    return bool(_BEFORE_OTHER.fullmatch(word)) or len(list(sentencex.segment("en", f"see {word}. 7"))) == 1
