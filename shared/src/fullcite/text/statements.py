"""Words each text or number field of a structured answer as a statement that can be checked."""

import json
import re
from collections.abc import Iterator
from typing import Any

from fullcite.text.sentences import split_sentences

_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])|[_\s]+")
_NAMING_KEY = re.compile(r"(?i)(?:^|_)(?:name|title)$")
_EMPTY_KEYS = {"answer", "data", "items", "output", "response", "result", "results", "text", "value"}
_LONGEST_NAME = 80
_SENTENCE_ENDS = tuple(".!?。！？؟।")


def statements_in(
    value: Any, path: str = "$", keys: tuple[str, ...] = (), subject: str = ""
) -> Iterator[tuple[str, str]]:
    """Each statement in a JSON value, after its field's path: ("$.plans[0].price", "Pro price: 20")."""
    if isinstance(value, dict):
        naming = _naming_key(value, is_item=path.endswith("]"))
        for key, inner in value.items():
            step = f".{key}" if key.isidentifier() else f"[{json.dumps(key, ensure_ascii=False)}]"
            # Without its record's name, a figure would pass for any record's.
            is_named = naming not in (None, key)
            about = value[naming] if is_named else subject
            yield from statements_in(inner, path + step, (key,) if is_named else (*keys[-1:], key), about)
    elif isinstance(value, list):
        for index, inner in enumerate(value):
            yield from statements_in(inner, f"{path}[{index}]", keys, subject)
    elif isinstance(value, str | int | float) and not isinstance(value, bool):
        words = (_WORD_BREAK.sub(" ", key).strip() for key in keys if key.lower() not in _EMPTY_KEYS)
        label = " ".join(" ".join((subject, *words)).split())
        text = value if isinstance(value, str) else str(value).removesuffix(".0")
        parts = [line[start:end] for line in text.splitlines() for start, end in split_sentences(line)]
        for part in filter(None, map(str.strip, parts)):
            stands_alone = not label or (not subject and _is_sentence(part))
            yield path, part if stands_alone else f"{subject if _is_sentence(part) else label}: {part}"


def _naming_key(record: dict[str, Any], is_item: bool) -> str | None:
    """The field that tells which thing a record is about. In a list, that is by default its first words."""
    names = [
        key
        for key, value in record.items()
        if isinstance(value, str) and 0 < len(value) <= _LONGEST_NAME and not _is_sentence(value)
    ]
    return next(filter(_NAMING_KEY.search, names), names[0] if names and is_item else None)


def _is_sentence(text: str) -> bool:
    return text.endswith(_SENTENCE_ENDS) and (len(text.split()) > 3 or not text[-1].isascii())
