"""Tells code from prose that is only set like code, in a fence or indented."""

import re

from fullcite.text.boundaries import BULLET, CLOSERS, STOPS, WIDE_STOPS
from fullcite.text.lexicon import STOP_WORDS
from fullcite.text.words import words

PROSE_FENCE = re.compile(r"(?i)|te?xt|plain(?:[- ]?text)?|markdown|md|(?:block)?quote|note|prose|none")
"""What may follow the opening marks of a fence that holds prose."""

_INLINE_CODE = re.compile(r"(?<!`)`[^`]+`(?!`)|https?://\S+")
_SYNTAX = re.compile(
    r"""[{}\\`]|=|\w(?:\((?!s\))|\[(?!\d+\]\W*$))|;\s*$|\s--?[a-z]|::|->|&&|\|\||//|/\*|</?\w+>|"{3}|'{3}"""
    r"|^\s*(?:[$%] |>>>|--|[A-Za-z]*(?:Error|Exception|ERROR|WARNING)\b:"
    r"|[\"'][^\"']*[\"'][:,](?:\s*$| [\"\d]))"
)
_OPENING = re.compile(rf"[\s>]*(?P<bullet>{BULLET}\s+)?[*_\"'“«(¿¡$€£]*(?=(?P<first>\w+))")
_SENTENCE_END = re.compile(rf"[^\s.][{STOPS}][{re.escape(CLOSERS)}]*(?:\s|$)|[{WIDE_STOPS}]")
_ENOUGH = 500


def has_syntax(line: str) -> bool:
    """Whether a line has what only a program, a command or their output has."""
    return _SYNTAX.search(_INLINE_CODE.sub("x", line[:_ENOUGH])) is not None


def is_prose(line: str) -> bool:
    """False for code, and for a line that could be either, such as `pip install it` or a title."""
    opening = _OPENING.match(line := line[:_ENOUGH])
    if not opening or has_syntax(line):
        return False
    first, rest = opening["first"], line[opening.end() :]
    count, has_grammar = len(words(rest)), not STOP_WORDS.isdisjoint(rest.split()[1:])
    if first[0].islower():
        # A command, or a key and its value, unless it is a whole sentence.
        return (
            count > 3
            and has_grammar
            and not rest.startswith(f"{first}:")
            and bool(_SENTENCE_END.search(rest))
        )
    if _SENTENCE_END.search(rest):
        return count > 2
    is_keyword = first.isupper() and len(first) > 2
    return not is_keyword and (count > 1 if opening["bullet"] else count > 3 and has_grammar)
