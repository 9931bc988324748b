"""Whether a sentence ends here, judged from the words on either side alone, as a stream needs."""

import re
from functools import lru_cache

import sentencex

STOPS = ".!?…؟۔।"
WIDE_STOPS = "。！？"
CLOSERS = "\"'”’“»)]）」』*_~"

_ENDING = re.compile(rf"(?:(\w+) )?([\w.]*?)([{STOPS}]+)([{re.escape(CLOSERS)}]*)\Z")
_ABBREVIATIONS = frozenset(
    [
        "abs",
        "approx",
        "avg",
        "bspw",
        "bzgl",
        "bzw",
        "dept",
        "evtl",
        "excl",
        "ext",
        "ggf",
        "govt",
        "incl",
        "inkl",
        "resp",
        "sog",
        "tel",
        "vgl",
        "zzgl",
        "им",
        "рис",
        "стр",
        "ул",
    ]
)
_OFTEN_LAST = frozenset({"a.m", "p.m", "etc", "usw"})
_BEFORE_ORDINAL = frozenset(
    ["ab", "am", "bis", "das", "dem", "den", "der", "des", "die", "im", "seit", "vom", "zum", "zur"]
)
_OPENERS = frozenset(
    [
        "An",
        "But",
        "Each",
        "He",
        "However",
        "If",
        "In",
        "It",
        "Its",
        "Our",
        "She",
        "That",
        "The",
        "Their",
        "There",
        "These",
        "They",
        "This",
        "Those",
        "We",
        "When",
        "You",
        "Your",
    ]
)


def has_stop(text: str) -> bool:
    return text[-12:].rstrip(CLOSERS).endswith(tuple(STOPS + WIDE_STOPS))


def ends_sentence(before: str, next_word: str, whole_word: bool) -> bool | None:
    """Decide at the space between `before` and `next_word`; None if that takes the rest of the word."""
    ending = _ENDING.search(before[-40:])
    if not ending:
        return False
    previous, word, stops, closers = ending.groups()
    first, folded = next_word[0], word.lower()
    if first in ".,;:)":
        return False
    if stops != "." or closers or not word:
        return not first.islower()
    if folded in _OFTEN_LAST:
        return first.isupper()
    if word.isdigit():
        return not first.islower() and not (len(word) < 3 and (previous or "").lower() in _BEFORE_ORDINAL)
    if not _is_abbreviation(word, before_number=not first.isupper()):
        # Before a small letter, a short word is more often an abbreviation that no list has.
        return not first.islower() or len(word) > 3
    if not first.isupper() or folded in ("e.g", "i.e", "vs"):
        return False
    return next_word in _OPENERS if whole_word else None


@lru_cache(maxsize=4096)
def _is_abbreviation(word: str, before_number: bool) -> bool:
    if word.lower() in _ABBREVIATIONS or re.fullmatch(r"(?:[^\W\d]\.)*[^\W\d]", word):
        return True
    return len(list(sentencex.segment("en", f"see {word}. {'7' if before_number else 'Xavier'}"))) == 1
