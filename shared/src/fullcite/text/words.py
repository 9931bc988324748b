"""Words, in any script: folding, finding and stemming them."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from functools import cache

import regex

from fullcite.text.lexicon import STOP_WORDS

UNSPACED = r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff"
UNSPACED += r"\uf900-\ufaff\uff66-\uff9d\U00020000-\U000323af"
"""Thai, Lao, Burmese, Khmer, Japanese and Chinese, where each character counts as a word."""

_LETTER = rf"[[\p{{L}}\p{{M}}\u00ad\u200c\u200d]--[{UNSPACED}]]"
LETTERS = rf"(?=\p{{L}}){_LETTER}++(?:(?:['’]|[-\u00ad\u2010][ \t]*\r?\n[ \t]*){_LETTER}++)*+"
"""A pattern for `regex.V1`: a run of letters, which an apostrophe or a line-break hyphen does not end."""

_NUMBER = r"(?:(?<![^\s(])[-−])?\p{N}++(?:[.,]\d++)*+\p{M}*+"
_SIGNS = r"[\p{M}\p{GCB=Extend}\p{GCB=SpacingMark}]*+"
_WORD = rf"\p{{GCB=Prepend}}?(?:[{UNSPACED}]{_SIGNS}|(?:{LETTERS}|{_NUMBER})++)"
_LINE_BREAK_HYPHEN = re.compile(r"[-\u00ad\u2010][ \t]*\r?\n[ \t]*(?=[^\W\d])")
_HIRAGANA = re.compile(r"(?:[\u3041-\u3096][\u3099\u309a]?)+")
_THOUSANDS = re.compile(r",(?=\d{3}\b)(?<=\d,)")
_RAISED = re.compile(r"(?<=\d)(?=[⁰¹²³⁴-⁹])")
_MARKUP = re.compile(
    r"\]\((?:[^()\s]|\([^()\s]{0,200}\)){1,2000}(?: \"[^\"\n]{0,200}\")?\)"
    r"|</?(?:a|b|br|code|em|i|li|mark|p|span|strong|sub|sup|td|th|tr|u)(?: [a-z-]+=[^<>\n]{0,500})? ?/?>"
)


class _Table(dict[int, str]):
    """For `str.translate`: converts each character when it is first met."""

    def __init__(self, convert: Callable[[str], str]) -> None:
        self._convert = convert

    def __missing__(self, code: int) -> str:
        if len(self) > 30_000:
            self.clear()
        self[code] = converted = self._convert(chr(code))
        return converted


def _fold_character(character: str) -> str:
    folded = ""
    for part in unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold()):
        category = unicodedata.category(part)
        # Marks below U+0900 are accents and optional vowels. Those of later scripts spell the word.
        optional = category == "Mn" and (part < "\u0900" or "\ufe00" <= part <= "\ufe0f")
        if category == "Nd":
            folded += str(int(part))
        elif not optional and category != "Cf" and part != "\N{ARABIC TATWEEL}":
            folded += "'" if part in "’‘ʼ" else part
    return folded


def _spells(character: str) -> bool:
    return unicodedata.category(character)[0] in "LMN"


def _space_character(character: str) -> str:
    return "".join(
        " " if not _spells(part) else f" {part} " if is_unspaced(part) else part
        for part in _fold_character(character)
    )


_FOLDED = _Table(_fold_character)
_SPACED = _Table(_space_character)
_SQUEEZED = _Table(lambda character: "".join(filter(_spells, _fold_character(character))))
# Bytes translate several times faster than strings, and most text is ASCII.
_ASCII_SPACED = bytes(code if chr(code).isalnum() else 32 for code in bytes(range(256)).lower())
_ASCII_MARKS = bytes(code for code in range(128) if not chr(code).isalnum())


@cache
def compiled(pattern: str) -> regex.Pattern[str]:
    """Compile one of the package's Unicode patterns when it is first needed, which keeps importing fast."""
    return regex.compile(pattern, regex.V1)


def is_unspaced(word: str) -> bool:
    """Whether a word is of a script that is written without spaces."""
    return word >= "\u0e00" and compiled(f"[{UNSPACED}]").match(word) is not None


def fold(text: str) -> str:
    """Remove case, accents, ligatures and width. Offsets are not kept."""
    return text.lower() if text.isascii() else text.translate(_FOLDED)


def squeeze(text: str) -> str:
    """Only the folded letters and digits. `squeeze(a + b) == squeeze(a) + squeeze(b)`."""
    if text.isascii():
        return text.encode().translate(_ASCII_SPACED, _ASCII_MARKS).decode()
    return text.translate(_SQUEEZED)


def blank_markup(text: str) -> str:
    """Overwrite link targets and inline HTML tags with spaces. Offsets are kept."""
    if "](" in text or "<" in text:
        return _MARKUP.sub(lambda match: " " * len(match[0]), text)
    return text


def spaced(text: str) -> str:
    """The folded words of a text, with one or more spaces between them."""
    if "\n" in text:
        text = _LINE_BREAK_HYPHEN.sub("", text)
    text = _THOUSANDS.sub("", blank_markup(text))
    if not text.isascii():
        text = _RAISED.sub(" ", text)  # Folded, "480²" would be 4802.
    return text.encode().translate(_ASCII_SPACED).decode() if text.isascii() else text.translate(_SPACED)


def spaced_all(texts: Sequence[str]) -> list[str]:
    """`spaced` for many texts, each with a space at either end."""
    return [f" {spaced(text)} " for text in texts]


def words(text: str) -> list[str]:
    """The folded words of a text."""
    return spaced(text).split()


def word_spans(text: str, start: int = 0, end: int | None = None) -> Iterator[tuple[int, int]]:
    """Where the words of `text[start:end]` stand. "2.5" and "can't" are one word each."""
    return (match.span() for match in compiled(_WORD).finditer(text, start, end))


def content_roots(text: str) -> set[str]:
    return set(map(root, content_words(text)))


def content_words(text: str) -> list[str]:
    """The folded words that carry meaning. Scripts without spaces give overlapping pairs of characters."""
    if text.isascii():
        return [word for word in words(text) if word not in STOP_WORDS]
    found: list[str] = []
    for run, word in compiled(rf"([{UNSPACED}](?:  [{UNSPACED}])*+)|(\S+)").findall(spaced(text)):
        # Japanese writes its grammar in hiragana, and its content words in other scripts.
        for letters in _HIRAGANA.sub(" ", run.replace(" ", "")).split() or run.replace(" ", "").split():
            found += [letters[at : at + 2] for at in range(max(len(letters) - 1, 1))]
        found += [word] if word else []
    return [word for word in found if word not in STOP_WORDS]


def root(word: str, shortest: int = 4) -> str:
    """A folded word without its English ending. It is a prefix of the word, so it can be searched for."""
    if len(word) >= shortest and word[-1] in "sdgey" and not word.endswith("ss") and word.isalpha():
        for ending in ("ings", "ing", "ies", "ied", "es", "ed", "ly", "s", "e", "y"):
            if word.endswith(ending) and len(word) - len(ending) >= shortest - (ending == "s"):
                return word[: -len(ending)]
    return word
