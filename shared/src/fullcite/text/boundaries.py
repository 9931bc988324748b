"""Whether a sentence ends here, judged from the words on either side alone, as a stream needs."""

import re
from functools import lru_cache

import sentencex

STOPS = ".!?…؟۔।"
WIDE_STOPS = "。！？"
CLOSERS = "\"'”’“»)]）」』*_~"

_ENDING = re.compile(rf"(?:(\w+) )?([\w.]*?)([{STOPS}]+)([{re.escape(CLOSERS)}]*)\Z")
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
    """Decide at the space between `before` and `next_word`; None if that takes the rest of the word."""
    ending = _ENDING.search(before[-40:])
    if not ending:
        return False
    previous, word, stops, closers = ending.groups()
    first = next_word[0]
    if first in ".,;:)":
        return False
    if stops != "." or closers or not word:
        return not first.islower()
    if _OFTEN_LAST.fullmatch(word):
        if first.isupper() and word.lower() != "etc":
            return not _TIME_ZONE.fullmatch(next_word) if whole_word else None
        return first.isupper() or first in '"“'
    if word.isdigit():
        return not first.islower() and not (len(word) < 3 and _BEFORE_ORDINAL.fullmatch(previous or ""))
    if _BEFORE_NAME.fullmatch(word):
        if not first.isupper() or word in ("e.g", "i.e", "vs"):
            return False
        return bool(_OPENERS.fullmatch(next_word)) if whole_word else None
    if first.islower():
        # Here a short word is more often an abbreviation that no list has.
        return len(word) > 3 and not _is_abbreviation(word)
    return not (first.isdigit() and _is_abbreviation(word))


@lru_cache(maxsize=4096)
def _is_abbreviation(word: str) -> bool:
    return bool(_BEFORE_OTHER.fullmatch(word)) or len(list(sentencex.segment("en", f"see {word}. 7"))) == 1
