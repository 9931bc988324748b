"""Turns a model's output into prose and claims as it arrives. How it is cut up makes no difference."""

import re
from collections import deque
from dataclasses import dataclass, replace

from fullcite.parsing.dialects import RAISED
from fullcite.parsing.footer import read_footer
from fullcite.parsing.markers import END, Marker, Reading, UndecidedError, ahead, behind
from fullcite.parsing.names import SourceNames
from fullcite.parsing.reasoning import Role, read_tag
from fullcite.parsing.runs import MarkerReader
from fullcite.text.scanner import LONGEST_END, REASONING_END, Scanner, Segment

# Raised digits are a marker only after a full stop, where they cannot be a power.
_TRIGGER = re.compile(
    rf"[\[{{(【［<\ue200]|(?<=\s)(?:S(?![^oO])|R(?![^eE]))|(?<=\n)[*#]|(?<=[.!?。])[{RAISED}]"
    r"|(?:(?<![*_])[*_]{1,3}|~~?|[%^]|[,;–—] ?)(?=[\[{(【<\ue200]|\Z)"
)
_FIRST_LETTER = re.compile(r"\S")
_SEPARATOR = r"[,;] ?(?=[\[{【])"
_HALF_MARKER = re.compile(r"""[{\[]["']?doc|\[(?:s?\d|cite[:_])|\ue200|</?cite\b|</text>""")
_CONTEXT = 200
_PATIENCE = 1000


@dataclass(frozen=True, slots=True)
class Draft:
    """A claim as written, before it is grounded and checked."""

    segment: Segment
    markers: list[Marker]


@dataclass(slots=True)
class _Cited:
    """Prose between two tags. Each claim that it touches has its markers."""

    start: int
    markers: list[Marker]
    end: int | None = None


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
        self._arrived: list[str] = []
        self._awaited = 0  # Characters to come before the unread output is looked at again.
        self._in_reasoning = in_reasoning
        self._last_tag: Role | None = "opens" if in_reasoning else None
        self._out: list[Parsed] = []
        self._cut_off: bool | None = None
        self.truncated = False
        self._start_prose()

    def _start_prose(self) -> None:
        self._scanner = Scanner(reasoning=False)
        self._length = 0
        self._tail = ""  # The end of the prose, for context.
        self._held = ""  # Prose that may lie past the end of a claim.
        self._space = ""  # Whitespace that a marker may yet take with it.
        self._space_before_marker: str | None = None
        self._reader = MarkerReader(self._names)
        self._markers: deque[tuple[int, Marker]] = deque()
        self._spans: deque[_Cited] = deque()
        self._has_links = False  # Of the form `[label][1]`, which need their definitions.

    def feed(self, text: str) -> list[Parsed]:
        # A NUL waits for what follows it, so that it is not taken for `END`.
        text = self._nuls + text
        ready = text.rstrip(END)
        self._nuls = text[len(ready) :]
        self._arrived.append(ready)
        self._awaited -= len(ready)
        if self._awaited > 0:
            return []
        self._read(final=False)
        # What stays undecided is read again from its start, so the longer it gets, the less often.
        unread = len(self._raw) - self._at
        self._awaited = unread // 8 if unread > _PATIENCE else 0
        self._release(self._scanner.settled)
        return self._take()

    def close(self, cut_off: bool | None = None) -> list[Parsed]:
        """`cut_off`: whether the output hit the token limit, if the model said."""
        self._cut_off = cut_off
        self.truncated = bool(cut_off)
        self._arrived.append(self._nuls + END)
        self._read(final=True)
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

    def _read(self, final: bool) -> None:
        keep = max(self._at - 1, 0)
        raw = self._raw = "".join([self._raw[keep:], *self._arrived])
        self._arrived = []
        self._at -= keep
        size = len(raw) - final
        while self._at < size:
            if self._in_reasoning:
                if not self._skip_reasoning():
                    return
                continue
            trigger = None if self._length else _FIRST_LETTER.search(raw, self._at, size)
            if not trigger or trigger[0] != "a":  # Of gpt-oss's "analysis".
                trigger = _TRIGGER.search(raw, self._at, size)
            at = trigger.start() if trigger else size
            self._write(raw[self._at : at])
            self._at = at
            if at == size:
                return
            try:
                is_read = self._read_tag(at) or self._read_marker(at)
            except UndecidedError:
                if not final:
                    return
                is_read = False
            if not is_read and not (final and self._read_half_marker(at)):
                self._has_links |= raw[at] == "[" and bool(behind(r"(?<!\w)\[[^\]\d]+\]", self._before))
                self._write(raw[at])
                self._at = at + 1

    @property
    def _before(self) -> str:
        return self._tail + self._space[-_CONTEXT:]

    def _skip_reasoning(self) -> bool:
        tag = REASONING_END.search(self._raw, self._at)
        self._at = tag.end() if tag else max(self._at, len(self._raw) - LONGEST_END)
        self._in_reasoning = not tag
        return bool(tag)

    def _read_tag(self, at: int) -> bool:
        raw = self._raw
        if raw[at] not in "<[a":
            return False
        tag = read_tag(raw, at, self._before, self._last_tag, self._cut_off)
        if not tag or self._in_code():
            return False
        self._last_tag = tag.does
        if tag.does == "stays" or (tag.does == "restarts" and self._names.contain(raw[at : tag.end])):
            self._write(raw[at : tag.end])
            self._at = tag.end
            return True
        if tag.does == "restarts":
            self._start_prose()
            self._out = [Restart()]
        self._in_reasoning = tag.does == "opens"
        self._mark(Reading(tag.end, []))
        return True

    def _read_marker(self, at: int) -> bool:
        raw, names = self._raw, self._names
        after_marker = self._space_before_marker is not None
        if after_marker and not self._space and (separator := ahead(_SEPARATOR, raw, at)):
            at = separator.end()  # The comma in "[1], [2]" goes with the markers.
        # A marker is no context for the next, unless that starts a sentence or a line.
        stands_apart = (
            not after_marker or "\n" in self._space or (self._space and behind(r"\p{STerm}", self._tail))
        )
        before = self._tail + (self._space[-_CONTEXT:] or " " * after_marker) if stands_apart else ""
        before = before if self._length else "\n"
        is_footer = raw[at] in "SR*#" or (raw[at] == "[" and not self._has_links)
        reading = (read_footer(raw, at, names) if is_footer else None) or self._reader.read(raw, at, before)
        if not reading or self._in_code():
            return False
        if reading.edge == "closes" and (not self._spans or self._spans[-1].end is not None):
            return False
        # With the words before it, so that a `[2]` elsewhere in a source hides no citation.
        context = before[-12:]
        if not after_marker and context.strip() and names.contain(context + raw[at : reading.end]):
            return False
        self._mark(reading)
        return True

    def _read_half_marker(self, at: int) -> bool:
        """The output ended inside what would have been a marker."""
        size = len(self._raw) - len(END)
        if self._raw[at] not in "{[【<\ue200" or size - at > 250:
            return False
        half = self._raw[at:size]
        is_half = _HALF_MARKER.match(half) or (self._cut_off and len(half) < 5)
        if not is_half or (half[0] != "<" and any(closer in half for closer in "}]\n")) or self._in_code():
            return False
        if half[0] == "<" and half.endswith(">") and not self._spans:
            return False
        try:
            self._reader.read(half, 0, self._before)
        except UndecidedError:
            self._mark(Reading(size, [], unfinished=True))
            return True
        return False

    def _in_code(self) -> bool:
        scanner = self._scanner.copy()
        scanner.feed(self._joining_space("a"))
        return scanner.in_code

    def _mark(self, reading: Reading) -> None:
        markers = reading.markers
        if reading.unfinished and self._cut_off is not False:
            self.truncated = True
            markers = [replace(marker, quote=None) for marker in markers]
        self._at = reading.end
        if reading.edge in ("opens", "closes") and self._spans and self._spans[-1].end is None:
            self._spans[-1].end = self._length
        if reading.edge == "opens":
            self._spans.append(_Cited(self._length, markers))
        if reading.edge in ("opens", "stands"):
            return
        if reading.stand_in:
            self._reader.last_noun = list(dict.fromkeys(marker.label for marker in markers))
            self._write(reading.stand_in)
        else:
            self._space_before_marker = max(self._space_before_marker or "", self._space, key=len)
            self._space = ""
        self._markers += [(self._length, marker) for marker in markers]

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
            # "**[1] Leave**" must not become "** Leave**".
            return "" if not before and behind(r"(?<!\S)(?:[*_]{1,3}|\()", self._tail) else after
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
            while self._spans and self._spans[0].end is not None and self._spans[0].end <= segment.start:
                self._spans.popleft()
            markers = [marker for span in self._spans if span.start < segment.end for marker in span.markers]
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
