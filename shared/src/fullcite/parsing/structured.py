"""Rewrites the pointer strategy's JSON, as it arrives, into the prose with `[s12]` that the parser reads."""

import json
import re
from functools import cache

import regex

from fullcite.text.scanner import REASONING_TAG
from fullcite.text.speech import DECLINE

_FIELD = re.compile(r'"text"\s*:\s*"|"cites"\s*:\s*\[(?P<cites>[^\]]*)(?P<closed>\])?|\}')
# Half a surrogate pair waits for its other half.
_STRING = re.compile(
    r'(?:[^"\\]+|\\["\\/bfnrt]|\\ud[89ab][\da-f]{2}\\u[\da-f]{4}|\\u(?!d[89a-f])[\da-f]{4})*', re.IGNORECASE
)
_STARTS_LINE = re.compile(r"[-*•] |\d{1,2}[.)] |#|\||```")


@cache
def _opening() -> regex.Pattern[str]:
    reasoning = rf"(?:<{REASONING_TAG}>.*?</{REASONING_TAG}>\s*)?"
    return regex.compile(rf'(?s)\s*{reasoning}(?:```(?:json)?\s*)?\{{\s*"sentences"\s*:\s*\[')


class StructuredReader:
    """Reads `{"sentences": [{"text": …, "cites": [12]}]}`. Other output passes through, since a server
    may ignore the schema."""

    def __init__(self, expected: bool = True) -> None:
        self._unread = ""
        self._is_json: bool | None = None if expected else False
        self._in_string = False
        self._sentence = ""  # The start of a sentence, until it shows what should separate it from the last.
        self._started = False
        self._cites = ""
        self._saw_brace = False
        self._after_block: bool | None = None  # None until there is a sentence.

    def feed(self, text: str, final: bool = False) -> str:
        self._unread += text
        if self._is_json is None:
            opening = _opening().match(self._unread, partial=not final)
            if opening and opening.partial:
                return ""
            self._is_json = bool(opening)
            self._unread = self._unread[opening.end() if opening else 0 :]
        if not self._is_json:
            out, self._unread = self._unread, ""
            return out
        out = ""
        while (piece := self._read_string() if self._in_string else self._read_field()) is not None:
            out += piece
        if final:
            out += self._start_sentence() + self._cites
            if self._after_block is None and self._saw_brace:
                return DECLINE
        return out

    def _read_field(self) -> str | None:
        field = _FIELD.search(self._unread)
        if not field or (field["cites"] is not None and not field["closed"]):
            return None
        self._unread = self._unread[field.end() :]
        if field["closed"]:
            self._cites = "".join(f" [s{number}]" for number in re.findall(r"\d{1,6}", field["cites"]))
        elif field[0] == "}":
            self._saw_brace = True
            cites, self._cites = self._cites, ""
            return cites
        else:
            self._in_string, self._started = True, False
        return ""

    def _read_string(self) -> str | None:
        body = _STRING.match(self._unread)
        assert body is not None
        self._sentence += json.loads(f'"{body[0]}"', strict=False)
        rest = self._unread = self._unread[body.end() :]
        if rest.startswith('"'):
            self._in_string, self._unread = False, rest[1:]
        elif len(rest) >= 12 or '"' in rest[2:]:
            # Not an escape that JSON has, so the backslash is meant as itself.
            self._sentence, self._unread = self._sentence + "\\", rest[1:]
        elif not body[0]:
            return None
        if self._in_string and not self._started and len(self._sentence) < 4:
            return ""
        return self._start_sentence()

    def _start_sentence(self) -> str:
        text, self._sentence = self._sentence, ""
        if self._started or not text:
            return text
        is_block = bool(_STARTS_LINE.match(text))
        if self._after_block is None or text[0].isspace():
            gap = ""
        else:
            gap = "\n" if is_block else "\n\n" if self._after_block else " "
        self._started, self._after_block = True, is_block
        return gap + text
