"""Reads a date as people and databases write it, and never guesses."""

import re
import unicodedata
from contextlib import suppress
from datetime import UTC, date, datetime
from functools import lru_cache
from typing import Literal

DateOrder = Literal["day_first", "month_first"]

_MONTHS = "january february march april may june july august september october november december"
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
_FILLERS = ("st", "nd", "rd", "th", "of", "the", "年", "月", "日", "号", "년", "월", "일")
_TIME_OF_DAY = r"(?:t|\s)\s*\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?\s*(?:[ap]m)?\s*(?:z|utc|gmt)?(?:[+-][\d:]+)?"


def read_date(value: object, order: DateOrder | None = None) -> date | None:
    """None unless `value` names exactly one day. `order` settles dates such as 03/04/2024."""
    if isinstance(value, date):
        return value.date() if isinstance(value, datetime) else value
    text = str(value)
    return _read(text, order) if len(text) < 80 else None


@lru_cache(maxsize=4096)
def _read(text: str, order: DateOrder | None) -> date | None:
    text = unicodedata.normalize("NFKC", text).strip().lower()
    if number := re.fullmatch(r"(\d+)(?:\.\d+)?", text):
        return _from_number(number[1])
    parts = [
        part
        for part in re.findall(r"\d+|[^\W\d_]+", re.sub(_TIME_OF_DAY, " ", text))
        if part not in _FILLERS and not _position(part, _WEEKDAYS)
    ]
    if len(parts) != 3:
        return None
    first, second, third = parts
    if len(first) == 4 and first.isdecimal():
        return _day(first, second, third)
    day_first, month_first = _day(third, second, first), _day(third, first, second)
    if day_first and month_first and day_first != month_first:
        return {"day_first": day_first, "month_first": month_first, None: None}[order]
    return day_first or month_first


def _from_number(digits: str) -> date | None:
    if len(digits) == 8:
        return _day(digits[:4], digits[4:6], digits[6:])
    # Vector stores filter on numbers, so dates are often kept as Unix seconds or milliseconds.
    per_second = {9: 1, 10: 1, 12: 1000, 13: 1000}.get(len(digits))
    # 202403010900 is a date and time run together as likely as it is a moment in 1976.
    if per_second is None or (digits.startswith("20") and _day(digits[:4], digits[4:6], digits[6:8])):
        return None
    return datetime.fromtimestamp(int(digits) / per_second, UTC).date()


def _day(year: str, month: str, day: str) -> date | None:
    if len(year) == 4:
        with suppress(ValueError, OverflowError):
            return date(int(year), _position(month, _MONTHS) or int(month), int(day))
    return None


def _position(word: str, names: str) -> int:
    """Which of the names `word` is, or abbreviates, from 1; otherwise 0."""
    return next((n for n, name in enumerate(names.split(), 1) if len(word) > 2 and name.startswith(word)), 0)
