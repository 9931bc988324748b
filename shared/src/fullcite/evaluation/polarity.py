"""Reads yes and no."""

import re

from fullcite.evaluation.rows import Row
from fullcite.text.words import words

_ANYWHERE = dict.fromkeys(("yes", "correct", "true"), True)
_ANYWHERE |= dict.fromkeys(("no", "not", "incorrect", "false"), False)
# Other languages' words count only where they stand alone at the start: "non" also opens English words.
_OPENING = re.compile(
    r"(?i)[\W_]*(?:(?P<yes>yes|ja|oui|s[íì]|sim|tak|evet|да|نعم|हाँ|是的?|对|可以|はい|네|예)"
    r"|no|nein|nee|nej|non|não|nie|hayır|нет|لا|नहीं|不是?|否|不可以|没有|いいえ|아니요)[*_]*(?:\s*[,.!:;，。！、،—–]|\s+-|\s*$)"
)
_CLOSED_QUESTION = re.compile(
    r"(?i)\s*(?:is|are|was|were|am|do|does|did|has|have|had|can|could|may|must|should|will|would)\b"
    r"(?! you (?:please|tell|explain|list|describe|give|show|summari))(?!.*\bor\b)"
)


def polarity(text: str) -> bool | None:
    """The earliest word of agreement or denial decides. None if there is none."""
    if opening := _OPENING.match(text):
        return opening["yes"] is not None
    return next((_ANYWHERE[word] for word in words(text) if word in _ANYWHERE), None)


def is_bare_polarity(text: str) -> bool:
    return _OPENING.fullmatch(text) is not None


def is_yes_no(row: Row) -> bool:
    """By its label if it has one, or else by how the answer or an English question opens."""
    if row.gold.question_type:
        return row.gold.question_type == "yesno"
    return bool(_OPENING.match(row.text) or _CLOSED_QUESTION.match(row.question or ""))
