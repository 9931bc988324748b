"""Rewrites the pointer strategy's JSON, as it arrives, into the prose with `[s12]` that the parser reads."""

import json
import re

from fullcite.parsing.markers import UndecidedError, ahead
from fullcite.text.scanner import LONGEST_END, REASONING_END
from fullcite.text.speech import DECLINE

# A model may send the list as a string, with its quotes escaped or not, or a string in place of the list.
_OPENING = (
    r'\s{0,99}(?:```(?:json)?\s{0,99})?\{\s{0,99}"sentences"\s{0,99}:\s{0,99}'
    r'(?:\[|"(?=(?:[\s\[{]|\\[nrt]){0,99}?\{(?:\s|\\[nrt]){0,99}(?:(?P<escaped>\\)"|"))'
    r'|"(?=\[\])|(?P<text>")(?=[^\s\[{\\]))'
)
_FIELD = re.compile(
    r'"text"\s{0,99}:\s{0,99}"|\}|"cites"\s{0,99}:\s{0,99}'
    r'(?P<cites>\[[^\]}]{0,2000}\]|"[^"}]{0,2000}"|[\d.-]{1,20}(?=[\s,}]))'
)
_LONGEST_FIELD = 2300
_CITE = re.compile(r"(?<![\w.-])s?(\d{1,6}(?:-\d{1,6})?)(?:\.0)?(?![\w.-])", re.IGNORECASE)
_STEP = 4096
# Half a surrogate pair waits for its other half.
_STRING = re.compile(
    r'(?:[^"\\]+|\\["\\/bfnrt]|\\ud[89ab][\da-f]{2}\\u[\da-f]{4}|\\u(?!d[89a-f])[\da-f]{4})*', re.IGNORECASE
)
_STARTS_LINE = re.compile(r"[-*•] |\d{1,2}[.)] |#|\||```")


def _unescape(text: str) -> tuple[str, str]:
    """As much of a JSON string as has arrived, and the rest: its closing quote, or half an escape."""
    pieces = []
    while True:
        body = _STRING.match(text)
        assert body is not None
        pieces.append(json.loads(f'"{body[0]}"', strict=False))
        text = text[body.end() :]
        if text.startswith('"') or not (len(text) >= 12 or '"' in text[2:]):
            return "".join(pieces), text
        # Not an escape that JSON has, so the backslash is meant as itself.
        pieces.append("\\")
        text = text[1:]


class StructuredReader:
    """Reads `{"sentences": [{"text": …, "cites": [12]}]}`. Other output passes through, since a server
    may ignore the schema."""

    def __init__(self, expected: bool = True) -> None:
        self._unread = ""
        self._expected = expected
        self._is_json: bool | None = None
        self._passed = ""  # The end of what has passed through. JSON may follow reasoning.
        self._escaped: str | None = None  # Unread, of a list that came as a string.
        self._in_string = False
        self._sentence = ""  # The start of a sentence, until it shows what should separate it from the last.
        self._started = False
        self._cites = ""
        self._saw_brace = False
        self._after_block: bool | None = None  # None until there is a sentence.

    def feed(self, text: str, final: bool = False) -> str:
        if not self._expected:
            return text
        out = "".join(self._read(text[at : at + _STEP]) for at in range(0, len(text), _STEP))
        if not final:
            return out
        if not self._is_json:
            return out + self._unread
        out += self._start_sentence() + self._cites
        return out + DECLINE if self._after_block is None and self._saw_brace else out

    def _read(self, text: str) -> str:
        out = ""
        if not self._is_json:
            self._unread += text
            out = self._pass_to_json()
            if not self._is_json:
                return out
            text, self._unread = self._unread, ""
        if self._escaped is not None:
            text, self._escaped = _unescape(self._escaped + text)
            if self._escaped.startswith('"'):
                text, self._escaped = text + self._escaped, None
        self._unread += text
        while (piece := self._read_string() if self._in_string else self._read_field()) is not None:
            out += piece
        return out

    def _pass_to_json(self) -> str:
        out = ""
        while self._unread:
            if self._is_json is None:
                try:
                    opening = ahead(_OPENING, self._unread, 0)
                except UndecidedError:
                    break
                self._is_json = bool(opening)
                if opening:
                    self._unread = self._unread[opening.end() :]
                    self._escaped = "" if opening["escaped"] else None
                    self._in_string = bool(opening["text"])
                    break
            seen = self._passed + self._unread
            closer = REASONING_END.search(seen)
            end = closer.end() if closer else len(seen)
            out += seen[len(self._passed) : end]
            self._unread, self._passed = seen[end:], "" if closer else seen[-LONGEST_END:]
            self._is_json = None if closer else False
        return out

    def _read_field(self) -> str | None:
        if not (field := _FIELD.search(self._unread)):
            self._unread = self._unread[-_LONGEST_FIELD:]
            return None
        self._unread = self._unread[field.end() :]
        if field["cites"]:
            self._cites = "".join(f" [s{number}]" for number in _CITE.findall(field["cites"]))
        elif field[0] == "}":
            self._saw_brace = True
            cites, self._cites = self._cites, ""
            return cites
        else:
            self._in_string, self._started = True, False
        return ""

    def _read_string(self) -> str | None:
        text, self._unread = _unescape(self._unread)
        self._sentence += text
        if self._unread.startswith('"'):
            self._in_string, self._unread = False, self._unread[1:]
        elif not text:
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
