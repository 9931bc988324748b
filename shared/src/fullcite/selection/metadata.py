"""Reading the caller's metadata: keys under any spelling, and values that survive JSON."""

import math
from collections.abc import Mapping, Set
from datetime import date, time
from decimal import Decimal
from enum import Enum
from functools import lru_cache
from numbers import Integral, Real
from typing import Any

# Ends self-referring values, and stays within the nesting that pydantic will serialise.
_MAX_DEPTH = 20


@lru_cache(maxsize=4096)
def plain_key(key: str) -> str:
    """`effectiveDate`, `effective_date` and `Effective Date` are one key."""
    return "".join(filter(str.isalnum, key)).lower()


def by_plain_key(metadata: Mapping[str, Any]) -> dict[str, Any]:
    """The entries that have a value, under their plain keys."""
    return {plain_key(key): value for key, value in metadata.items() if value is not None and value != ""}


def is_link(value: object) -> bool:
    return isinstance(value, str) and value[:8].lower().startswith(("http://", "https://"))


def encodable(text: str) -> str:
    """Replace each lone surrogate, which neither JSON nor a tokenizer takes. Offsets do not move."""
    if text.isascii():
        return text
    try:
        text.encode()
    except UnicodeEncodeError:
        return "".join("\ufffd" if "\ud800" <= char <= "\udfff" else char for char in text)
    return text


def json_safe(value: Any, parents: tuple[int, ...] = ()) -> Any:
    """A copy of `value` that comes back from JSON unchanged."""
    kind = type(value)
    if kind is str:
        return encodable(value)
    if value is None or kind is int or kind is bool:
        return value
    if kind is float:
        return value if math.isfinite(value) else None
    if len(parents) >= _MAX_DEPTH or id(value) in parents:
        return None
    inner = (*parents, id(value))
    if kind is dict or isinstance(value, Mapping):
        return {encodable(str(key)): json_safe(item, inner) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [json_safe(item, inner) for item in value]
    if isinstance(value, Set):
        return sorted((json_safe(item, inner) for item in value), key=repr)
    return json_safe(_built_in(value), inner)


def _built_in(value: Any) -> Any:
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Real | Decimal):
        return float(value)
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if hasattr(value, "dtype") and hasattr(value, "tolist"):
        # NumPy would turn a timestamp in nanoseconds into a bare integer.
        return str(value) if str(value.dtype).startswith("datetime") else value.tolist()
    return "".join(str(value))
