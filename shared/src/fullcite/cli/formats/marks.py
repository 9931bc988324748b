"""How every reader writes a raised figure. Run together, 25 days with footnote 1 would be 251 days."""

import re

RAISED = "\x01"
"""Stands before raised text until `with_marks` has seen what comes before it."""

_FOOTNOTE = re.compile(rf"(?<=[.!?。”]){RAISED}(\d{{1,3}}(?:, ?\d{{1,3}})*+)(?!\d)")


def with_marks(text: str) -> str:
    """After a sentence it is a footnote, "2019.[13]". Elsewhere it may be a power, "$480^2"."""
    if RAISED not in text:
        return text
    text = _FOOTNOTE.sub(lambda mark: "".join(f"[{number.strip()}]" for number in mark[1].split(",")), text)
    return re.sub(rf"{RAISED}(?=[-−]?\d)", "^", text).replace(RAISED, "")
