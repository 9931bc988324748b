"""Search keys: for a word, what a `spaced` text contains if it has a form of that word."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from fullcite.text.language import is_english
from fullcite.text.lexicon import FOREIGN_STOP_WORDS, NUMBER_WORDS, REPLIES, SCALES, UNITS
from fullcite.text.meaning import numbers
from fullcite.text.words import blank_markup, compiled, content_words, is_unspaced, root, spaced

_ARABIC_PREFIX = re.compile(r"^(?:[وفبك]?ال|لل|و)(?=...)")
_DECIMAL = re.compile(r"\d(?<![\w.]\d)\d{0,11}(?:\.\d{1,12}){1,3}(?!\d)")
_AMOUNT = re.compile(r"(\d+)(?:st|nd|rd|th|[kmbsg]|bn|mg|kg|km|[kmgt]b|ms|[ap]m)")
_COUNTED = re.compile(r"[0-9]+")
_TWO_SYLLABLES = re.compile(r"(?:[\u1100-\u115f][\u1160-\u11ff]+){1,2}")
_CARDINALS = {value: word for word, value in reversed(NUMBER_WORDS.items()) if not word.endswith("th")}
_ONES = "|".join(_CARDINALS[value] for value in range(1, 10))
_COMPOUND = re.compile(rf"(?i)\b(?:twen|thir|for|fif|six|seven|eigh|nine)ty[- ](?:{_ONES})\b")
_HAN_NUMBER = r"[一二两三四五六七八九]?十[一二三四五六七八九]?"
_SILENT = REPLIES | {"many", "much"}
_HAN = " 一二三四五六七八九"


def search_keys(text: str) -> list[str]:
    """One key for each distinct content word. "Yes" and its kind have none, as they repeat nothing."""
    if "ty" in text:
        text = _COMPOUND.sub(lambda found: " ".join(numbers(found[0])), text)
    words = content_words(text)
    if not FOREIGN_STOP_WORDS.isdisjoint(words) and not is_english(text):
        words = [word for word in words if word not in FOREIGN_STOP_WORDS]
    keys = [_key(word) if len(word) < 40 else _key.__wrapped__(word) for word in words if word not in _SILENT]
    if "." in text[:-1] and (decimals := _DECIMAL.findall(blank_markup(text))):
        # As two keys, 4.2 would match 2.4.
        parts = {f" {part} " for decimal in decimals for part in decimal.split(".")}
        keys = [key for key in keys if key not in parts] + [f" {spaced(one)} " for one in decimals]
    if "十" in text:
        values = (value for found in compiled(_HAN_NUMBER).findall(text) for value in numbers(found))
        keys += [f" {value} " for value in values]
    return list(dict.fromkeys(keys))


@lru_cache(maxsize=10_000)
def _key(word: str) -> str:
    # Matching on the start of a word stands in for stemming, in any language and with no work on the sources.
    if word.isascii():
        if NUMBER_WORDS.get(word, 0) > 1 and _CARDINALS.get(NUMBER_WORDS[word]) == word:
            return f" {NUMBER_WORDS[word]} "
        if amount := _AMOUNT.fullmatch(word):
            return f" {amount[1]} "
        return f" {word} " if len(word) < 3 or not word.isalpha() else f" {root(word)[:6]}"
    if is_unspaced(word):
        return "  ".join(word)
    if counted := _COUNTED.match(word):
        return f" {counted[0]} "
    if korean := _TWO_SYLLABLES.match(word):
        return f" {korean[0]}"  # Particles follow without a space.
    if "\u0600" <= word[0] <= "\u06ff":
        return _ARABIC_PREFIX.sub("", word)[:4]
    return f" {word[: min(max(len(word) - 2, 3), 6)]}"


def is_number(key: str) -> bool:
    return key[-1] == " " and key.replace(" ", "").isdigit()


def _spellings(key: str) -> list[tuple[str, re.Pattern[str] | None]]:
    """Each way to write a key: the text to find, and a pattern for what has to follow it, if anything."""
    if is_number(key):
        found: list[tuple[str, re.Pattern[str] | None]] = [(key[:-1], _AFTER_NUMBER)]
        if len(key) < 5 and key.isascii() and (value := int(key)) > 1:
            found += [(spelt, None) for spelt in _in_words(value)]
        return found
    # Three letters start too many other words: "car" finds "cars", but not "career".
    return [(key, _AFTER_SHORT_WORD if len(key) == 4 and key.isascii() and key[-1] != " " else None)]


_AFTER_NUMBER = re.compile(r"[a-z]{0,2} |[^\0-\x7f]")
_AFTER_SHORT_WORD = re.compile(r"(?:s|d|.?ed|.?ing)? ")


def _in_words(value: int) -> list[str]:
    tens, ones = divmod(value, 10)
    english = _CARDINALS.get(value) or f"{_CARDINALS[10 * tens]} {_CARDINALS[ones]}"
    han = f"{_HAN[tens] if tens > 1 else ''}{'十' if tens else ''}{_HAN[ones]}".strip()
    return [f" {english} ", "  ".join(han)]


def find_key(text: str, key: str) -> Iterator[int]:
    """Where a key stands in `spaced` texts, one to a line: once in a line for each way to write it."""
    for start, ending in _spellings(key):
        at = text.find(start)
        while at >= 0:
            if not ending or ending.match(text, at + len(start)):
                yield at
                if (at := text.find("\n", at)) < 0:
                    break
            at = text.find(start, at + 1)


def keys_in(text: str, keys: Iterable[str]) -> set[str]:
    """Those of the keys that a `spaced` text, with a space at either end, has."""
    return {key for key in keys if (key in text or key[-1] == " ") and next(find_key(text, key), -1) >= 0}


_AMOUNT_WORDS = " ".join(filter(str.isascii, (*NUMBER_WORDS, *SCALES, *UNITS)))
AMOUNTS = {key for key in search_keys(_AMOUNT_WORDS) if not is_number(key)}
"""The keys of units and scales, which say nothing without their number."""
