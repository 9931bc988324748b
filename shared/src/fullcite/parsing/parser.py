"""Turns a model's output into prose and claims as it arrives. How it is cut up makes no difference."""

import re
from collections import deque
from dataclasses import dataclass, replace

from fullcite.parsing.brackets import RAISED, read_bracket
from fullcite.parsing.footer import read_footer
from fullcite.parsing.markers import END, MORE, Marker, Outcome, Reading
from fullcite.parsing.names import SourceNames
from fullcite.parsing.quotes import read_quote
from fullcite.text.scanner import REASONING_END, REASONING_TAG, Scanner, Segment

# Raised digits are a marker only after a full stop, where they cannot be a power.
_TRIGGER = re.compile(rf"[\[{{(【［<]|(?<=\s)(?:S(?![^oO])|R(?![^eE]))|(?<=\n)[*#]|(?<=[.!?。])[{RAISED}]")
_SEPARATOR = re.compile(r"[,;] ?(?=[\[{【]|\Z)")
_REASONING_EDGE = re.compile(rf"</?{REASONING_TAG}>")
_UNFINISHED_TAG = re.compile(r"</?[a-z]{0,9}\Z")
_HALF_MARKER = re.compile(r"""[{\[]["']?doc|\[s?\d""")
_CONTEXT = 40


@dataclass(frozen=True, slots=True)
class Draft:
    """A claim as written, before it is grounded and checked."""

    segment: Segment
    markers: list[Marker]


class Restart:
    """A closing tag has shown that everything so far was reasoning."""


Parsed = str | Draft | Restart
"""A draft follows the last of its prose, and no piece of prose runs past the end of a draft."""


class AnswerParser:
    def __init__(self, names: SourceNames, *, in_reasoning: bool = False) -> None:
        """`in_reasoning`: the chat template has already opened a reasoning block."""
        self._names = names
        self._raw, self._at = "\n", 1  # Unread output, after a little of what was read.
        self._nuls = ""
        self._in_reasoning = self._saw_reasoning = in_reasoning
        self._out: list[Parsed] = []
        self._cut_off: bool | None = None
        self.truncated = False
        self._start_prose()

    def _start_prose(self) -> None:
        self._scanner = Scanner()
        self._length = 0
        self._tail = ""  # The end of the prose, for context.
        self._held = ""  # Prose that may lie past the end of a claim.
        self._space = ""  # Whitespace that a marker may yet take with it.
        self._space_before_marker: str | None = None
        self._markers: deque[tuple[int, Marker]] = deque()

    def feed(self, text: str) -> list[Parsed]:
        # A NUL waits for what follows it, so that it is not taken for `END`.
        text = self._nuls + text
        ready = text.rstrip(END)
        self._nuls = text[len(ready) :]
        self._read(ready, final=False)
        self._release(self._scanner.settled)
        return self._take()

    def close(self, cut_off: bool | None = None) -> list[Parsed]:
        """`cut_off`: whether the output hit the token limit, if the model said."""
        self._cut_off = cut_off
        self.truncated = bool(cut_off)
        self._read(self._nuls + END, final=True)
        if not self._length:
            # Small models sometimes answer with nothing but a quote.
            for marker in [marker for _, marker in self._markers if marker.quote][:1]:
                self._space, self._space_before_marker = "", None
                self._write(marker.quote or "")
        if self._space_before_marker is None or "\n" in self._space:
            self._append(self._space)
        self._emit(self._scanner.close())
        self._release(self._length)
        return self._take()

    def _take(self) -> list[Parsed]:
        out, self._out = self._out, []
        return out

    def _read(self, text: str, final: bool) -> None:
        keep = max(self._at - 1, 0)
        raw = self._raw = self._raw[keep:] + text
        self._at -= keep
        size = len(raw) - final
        while self._at < size:
            if self._in_reasoning:
                if not self._skip_reasoning():
                    return
                continue
            at_marker_end = self._space_before_marker is not None and not self._space
            trigger = at_marker_end and _SEPARATOR.match(raw, self._at, size)
            trigger = trigger or _TRIGGER.search(raw, self._at, size)
            at = trigger.start() if trigger else size
            self._write(raw[self._at : at])
            self._at = at
            if not trigger:
                return
            outcome = (self._read_tag(at) if raw[at] == "<" else None) or self._read_marker(at, final)
            if outcome is MORE:
                return
            if outcome is None:
                self._write(raw[at])
                self._at = at + 1
            else:
                self._mark(outcome)

    def _skip_reasoning(self) -> bool:
        tag = REASONING_END.search(self._raw, self._at)
        self._at = tag.end() if tag else max(self._at, len(self._raw) - len("</reasoning>"))
        self._in_reasoning = not tag
        return bool(tag)

    def _read_tag(self, at: int) -> Outcome:
        tag = _REASONING_EDGE.match(self._raw, at)
        if not tag:
            return MORE if _UNFINISHED_TAG.match(self._raw, at) else None
        if self._in_code():
            return None
        if tag[0][1] != "/":
            if self._length and "\n" not in self._space:
                return None
            self._in_reasoning = True
        elif self._saw_reasoning or self._names.contain(tag[0]):
            return None
        else:
            self._start_prose()
            self._out = [Restart()]
        self._saw_reasoning = True
        return Reading(tag.end(), [])

    def _read_marker(self, at: int, final: bool) -> Outcome:
        raw, names = self._raw, self._names
        if separator := _SEPARATOR.match(raw, at):
            # The comma in "[1], [2]" goes with the markers.
            return MORE if separator.end() == len(raw) else self._read_marker(separator.end(), final)
        after_marker = self._space_before_marker is not None
        before = self._tail + (self._space or " " * after_marker)
        outcome = read_footer(raw, at, names) if raw[at] in "SR*#[" else None
        if outcome is None and raw[at] in "{[(":
            outcome = read_quote(raw, at, names)
        if outcome is None and raw[at] in "[(【［<" + RAISED:
            outcome = read_bracket(raw, at, before, names)
        if final and not isinstance(outcome, Reading):
            outcome = self._read_half_marker(at, before)
        if outcome is None or (outcome is not MORE and self._in_code()):
            return None
        if isinstance(outcome, Reading) and not after_marker:
            # With the words before it, so that a `[2]` elsewhere in a source hides no citation.
            context = before[-12:]
            if context.strip() and names.contain(context + raw[at : outcome.end]):
                return None
        return outcome

    def _read_half_marker(self, at: int, before: str) -> Reading | None:
        """The output ended inside what would have been a marker."""
        raw = self._raw[: -len(END)]
        if raw[at] not in "{[【" or len(raw) - at > 250:
            return None
        is_half = _HALF_MARKER.match(raw, at) or (self._cut_off and len(raw) - at < 5)
        if not is_half or any(closer in raw[at:] for closer in "}]\n"):
            return None
        waiting = MORE in (read_quote(raw, at, self._names), read_bracket(raw, at, before, self._names))
        return Reading(len(raw), [], unfinished=True) if waiting else None

    def _in_code(self) -> bool:
        ahead = self._scanner.copy()
        ahead.feed(self._joining_space("a"))
        return ahead.in_code

    def _mark(self, reading: Reading) -> None:
        markers = reading.markers
        if reading.unfinished and self._cut_off is not False:
            self.truncated = True
            markers = [replace(marker, quote=None) for marker in markers]
        self._markers += [(self._length, marker) for marker in markers]
        self._space_before_marker = max(self._space_before_marker or "", self._space, key=len)
        self._space = ""
        self._at = reading.end

    def _write(self, text: str) -> None:
        words = text.strip()
        if not words:
            self._space += text
            return
        lead = len(text) - len(text.lstrip())
        self._space += text[:lead]
        space = self._joining_space(words[0])
        self._space, self._space_before_marker = text[lead + len(words) :], None
        self._append(space + words)

    def _joining_space(self, following: str) -> str:
        """The whitespace to write before `following`. A marker takes the space on one side of it."""
        before, after = self._space_before_marker, self._space
        if before is None:
            return after
        if not self._length:
            return ""
        if "\n" in before + after and (after or following not in ".,;:!?"):
            return max(after, before, key=lambda space: space.count("\n"))
        if after:
            return after
        if following.isalnum() or following in '$€£("“':
            return before or " " * self._tail.endswith((".", "!", "?"))
        return before * (following == "|")

    def _append(self, prose: str) -> None:
        self._length += len(prose)
        self._held += prose
        self._tail = (self._tail + prose)[-_CONTEXT:]
        self._emit(self._scanner.feed(prose))

    def _emit(self, segments: list[Segment]) -> None:
        for segment in segments:
            self._release(segment.end)
            markers = []
            while self._markers and self._markers[0][0] <= segment.reach:
                markers.append(self._markers.popleft()[1])
            self._out.append(Draft(segment, markers))

    def _release(self, upto: int) -> None:
        size = upto - (self._length - len(self._held))
        if size > 0:
            self._out.append(self._held[:size])
            self._held = self._held[size:]


def unmark(text: str) -> str:
    """An earlier answer without its markers and flags, whose numbers mean nothing in a new turn."""
    parser = AnswerParser(SourceNames([]))
    prose: list[str] = []
    for part in parser.feed(text) + parser.close(False):
        if isinstance(part, Restart):
            prose.clear()
        elif isinstance(part, str):
            prose.append(part)
    return "".join(prose)
