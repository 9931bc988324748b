"""Cuts an answer into sentences, list items, table rows, headings, code and reasoning, as it is written.

Each decision waits until more text cannot change it, so the size of the pieces fed makes no difference.
"""

import copy
import re
from dataclasses import dataclass
from typing import Literal, Self

from fullcite.text.boundaries import BULLET, CLOSERS, NEXT_WORD, STOPS, WIDE_STOPS, ends_sentence, has_stop
from fullcite.text.code import PROSE_FENCE, has_syntax, is_prose
from fullcite.text.speech import speech_of

Kind = Literal["statement", "aside", "decline", "heading", "lead_in", "code", "reasoning"]

REASONING_TAG = r"(?:think|thinking|reasoning)"
FINAL_CHANNEL = r"(?:<\|start\|>assistant)?<\|channel\|>final(?: ?<\|constrain\|>\w{1,9})?<\|message\|>"
REASONING_END = re.compile(rf"</{REASONING_TAG}>|\[/THINK\]|{FINAL_CHANNEL}|assistantfinal")
LONGEST_END = 80
"""No match of `REASONING_END` is longer."""

_MAYBE_MARKUP = re.compile(r"\s*[ \t\r\xa0>#*+\-•▪◦\d.)|:=_~`$]*(?:\[[ xX]?\]?[ \t]*`*|<[a-z]*)?")
_LONGEST_MARKUP = 2000
_LINE_START = re.compile(
    rf"""(?P<gap>\s*\n)?(?P<indent>[ \t]*)(?:>[ \t]*)*
    (?: (?P<rule>[-*_=|:][-*_=|: \t]{{2,}})(?=\r?\n|\Z)
      | (?P<item>{BULLET})[ \t\xa0]+(?:\[[ xX]\][ \t]+)?
      | (?P<heading>\#{{1,6}})[ \t]+
      | (?P<row>\|)[| \t]*
    )?
    (?=(?P<fence>`{{3,}}(?![^`\n]*`)|~{{3,}}|\$\$(?=[ \t\r]*\n))|(?P<reasoning><{REASONING_TAG}>)|)""",
    re.VERBOSE,
)
_UNFINISHED_FENCE = re.compile(r"`{3,}[^`\n]*\Z")
_TURNING_POINT = re.compile(
    rf"`+|\n|(?<=[{STOPS}{re.escape(CLOSERS)}])[^\S\n]+|[{WIDE_STOPS}]+[”’」』）)*_]*[^\S\n]*"
)
_NUMBERED_LABEL = re.compile(
    r"(?i)[*_\[(]*(?:(?:according to|based on|from|in|per) )?[^\W\d]{1,15} ?#?\d\d?(?:\.\d\d?)*[^\W\d]?"
    r"(?:(?:,| and| &) \d\d?)*(?: says?| states?)?[*_\])]* ?[:：][*_]*"
)
_LIST_NUMBER = re.compile(r"(?:^|: )[*_(]*(\d{1,3})[.)][*_]*\Z")
_BOLD_LABEL = re.compile(r"(\*\*|__)(?:[^\s\d]+ ?){1,4}\1")
_POINTS_AHEAD = re.compile(r"(?i)\b(?:here|this|these|follow\w*|below|example|run|use)\b|^\S+(?: \S+)?$")
_ANNOUNCES = re.compile(r"(?i)^(?:here|below|these|this|the following|follow|run|use)\b")
_TRAILING = " \t\r\n\xa0"


@dataclass(frozen=True, slots=True)
class Segment:
    """One claim's worth of the text, without its bullet, heading marks or outer table pipes."""

    start: int
    end: int
    text: str
    kind: Kind
    lead_in: str
    """The lines that open its list, or its table's header."""
    reach: int
    """Where the pipes and spaces after it end. A marker up to there is its own."""
    heading: str = ""
    """The nearest heading above it."""
    header: str = ""
    """For a row, its table's header row. That keeps its opening pipes if its first cell is empty."""

    @property
    def factual(self) -> bool:
        return self.kind == "statement"


def _says_more_than_a_label(lead_in: str) -> bool:
    longest = 12 if lead_in.rstrip("*_").endswith((":", "：")) else 3
    # "Here are…" announces. "It is case sensitive, as below:" has stated a fact by the time it points ahead.
    openings = (" ".join(clause.split()[:2]) for clause in lead_in.split(",")[:2])
    announces = any(map(_ANNOUNCES.search, openings))
    has_figure = any(map(str.isdigit, lead_in)) and not _NUMBERED_LABEL.fullmatch(lead_in)
    return has_figure or (len(lead_in.split()) > longest and not announces)


class Scanner:
    """Feed it text without markers, and it returns each segment once that is complete."""

    def __init__(self, *, reasoning: bool = True) -> None:
        """`reasoning`: the text may still hold reasoning blocks."""
        self._may_reason = reasoning
        self._text = ""
        self._base = 0  # Offset of `_text`, which drops what is finished.
        self._at = 0
        self._start: int | None = None  # Of the open segment.
        self._mode: Literal["line_start", "prose", "indented", "fence", "reasoning"] = "line_start"
        self._line: Literal["paragraph", "item", "heading", "row", "code"] = "paragraph"
        self._indent = -1  # Of the open list item.
        self._ticks = ""  # What closes the open fence or inline code.
        self._prose_fence = ""  # What closes the open fence, for as long as that may hold prose.
        self._in_table = False
        self._header = ""
        self._pipes = ""  # Those before the open row, if it starts with an empty cell.
        self._number = 0  # Of the last numbered item.
        self._leads: tuple[tuple[int, str], ...] = ()  # Lead-ins in force, with their indents.
        self._heading = ""
        self._done: list[Segment] = []

    def feed(self, text: str) -> list[Segment]:
        keep = self._at if self._start is None else self._start
        self._text = self._text[keep:] + text
        self._base += keep
        self._at -= keep
        self._start = None if self._start is None else 0
        return self._scan(final=False)

    def close(self) -> list[Segment]:
        return self._scan(final=True)

    def copy(self) -> Self:
        return copy.copy(self)

    @property
    def in_code(self) -> bool:
        """Whether text fed next would be in code or in a reasoning block."""
        ahead = self.copy()
        ahead.feed("a")
        if ahead._mode == "line_start":
            return True  # Only a fence's opening line is still undecided after a letter.
        if ahead._mode == "indented" or (ahead._mode == "fence" and ahead._prose_fence):
            return not is_prose(self._text[self._text.rfind("\n") + 1 :])
        return ahead._mode != "prose" or ahead._line == "code" or bool(ahead._ticks)

    @property
    def settled(self) -> int:
        """No segment that is still to come ends before this offset."""
        if self._start is None:
            return self._base + self._at
        seen = len(self._text) if self._mode == "fence" and not self._prose_fence else self._at
        return self._base + max(self._start, len(self._text[:seen].rstrip(_TRAILING + "|")))

    def _scan(self, final: bool) -> list[Segment]:
        self._done = []
        while getattr(self, f"_scan_{self._mode}")(final):
            pass
        if final:
            self._finish(len(self._text), "code" if self._mode == "fence" else None)
        return self._done

    # Each `_scan_*` step returns False when it needs more text.

    def _scan_line_start(self, final: bool) -> bool:
        text, at = self._text, self._at
        limit = at + _LONGEST_MARKUP
        markup, line = _MAYBE_MARKUP.match(text, at, limit), _LINE_START.match(text, at, limit)
        assert markup is not None
        assert line is not None
        may_grow = not final and len(text) <= limit
        if may_grow and (markup.end() == len(text) or _UNFINISHED_FENCE.match(text, line.end())):
            return False
        if at == len(text):
            return False
        after_blank = (line["gap"] or "").count("\n") > 1
        indent = len(line["indent"].expandtabs(4))
        marked = line["rule"] or line["item"] or line["heading"] or line["row"] or line["fence"]
        if not (marked or after_blank) and self._is_wrapped(text[line.end() : line.end() + 1]):
            self._at, self._mode = line.end(), "prose"
            return True

        opens_table = "|" in (line["rule"] or "")
        above = self._finish(at, self._kind_before(line, indent, opens_table))
        if self._prose_fence:
            self._at = self._start = line.end("indent")
            self._mode, self._ticks = "fence", self._prose_fence
            return True
        if self._line in ("item", "row") and after_blank and not (line["item"] or indent):
            self._leads = ()
        self._in_table = opens_table or (self._in_table and not after_blank)
        if opens_table or not self._in_table:
            self._header = self._pipes + above.text if opens_table and above else ""
        self._pipes = text[line.start("row") : line.end()] if line["row"] and line[0].count("|") > 1 else ""
        self._at = self._start = line.end()
        self._mode, self._ticks = "prose", ""
        is_indented = (
            indent >= 4 and self._indent < 0 < self._base + at and (after_blank or self._line == "code")
        )
        if line["fence"]:
            self._mode, self._ticks = "fence", line["fence"]
        elif line["reasoning"] and self._may_reason:
            self._mode = "reasoning"
        elif line["item"]:
            self._line, self._indent = "item", indent
            self._number = int(line["item"][:-1] or self._number)
            self._leads = tuple(lead for lead in self._leads if lead[0] < indent)
        elif line["heading"] and not is_indented:
            self._line, self._indent = "heading", -1
        elif line["row"] or self._in_table:
            self._line = "row"
        elif is_indented:
            self._at = self._start = line.end("indent")
            self._line, self._mode = "code", "indented" if after_blank else "prose"
        elif not (indent and self._indent >= 0):
            self._line, self._indent = "paragraph", -1
        return True

    def _is_wrapped(self, first: str) -> bool:
        """Whether a line that begins with `first` goes on with the open sentence."""
        if self._start is None or self._line not in ("paragraph", "item"):
            return False
        so_far = self._text[self._start : self._at].rstrip()
        if so_far.endswith(",") and so_far.count(" ") > 3:  # Longer than a letter's "Dear Ms Lee,".
            return first.isalnum()
        return first.islower() and " " in so_far and not has_stop(so_far) and not so_far.endswith(":")

    def _kind_before(self, line: re.Match[str], indent: int, opens_table: bool) -> Kind | None:
        """The kind that the next line gives to the open segment, if any."""
        if self._start is None or self._line in ("code", "heading"):
            return None
        text = self._text[self._start : self._at].strip()
        if opens_table:
            return "lead_in"
        if (
            self._line == "row"
            or has_stop(text)
            or not (line["rule"] or self._text[line.end() : line.end() + 1])
        ):
            return None
        if text.rstrip("*_").endswith((":", "：")):
            # What follows is judged together with its lead-in, but code is not judged at all.
            return "lead_in" if not line["fence"] or _POINTS_AHEAD.search(text) else None
        if line["item"] and self._line == "item" and indent > self._indent:
            return "lead_in"
        is_label = (
            len(text) < 60 and self._line == "paragraph" and _BOLD_LABEL.fullmatch(text) and line["item"]
        )
        return "heading" if is_label or (line["rule"] or "").startswith("==") else None

    def _scan_prose(self, final: bool) -> bool:
        text = self._text
        point = _TURNING_POINT.search(text, self._at)
        if not point:
            self._at = len(text)
            return False
        self._at = point.start()
        if point[0] == "\n":
            self._mode = "line_start"
            return True
        if point.end() == len(text) and not final:
            return False
        if point[0][0] == "`":
            self._toggle_code(point)
        elif (
            not self._ticks
            and self._line in ("paragraph", "item")
            and text[point.end() : point.end() + 1] not in "\n"
        ):
            word = NEXT_WORD.match(text, point.end())
            assert word is not None
            before = text[max(self._start or 0, point.start() - 40) : point.start()]
            ends = point[0][0] in WIDE_STOPS or ends_sentence(
                before, word[0], final or word.end() < len(text)
            )
            if ends is None:
                return False
            if ends:
                self._finish(point.end())
                self._start = point.end()
        self._at = point.end()
        return True

    def _toggle_code(self, ticks: re.Match[str]) -> None:
        before, after = (
            ticks.string[ticks.start() - 1 : ticks.start()],
            ticks.string[ticks.end() : ticks.end() + 1],
        )
        if self._ticks:
            self._ticks = "" if ticks[0] == self._ticks else self._ticks
        elif len(ticks[0]) > 1 or not (after.isspace() or (before.isascii() and before.isalpha())):
            self._ticks = ticks[0]

    def _whole_line(self, final: bool) -> str | None:
        end = self._text.find("\n", self._at)
        if end >= 0:
            return self._text[self._at : end]
        return self._text[self._at :] if final and self._at < len(self._text) else None

    def _scan_indented(self, final: bool) -> bool:
        if (line := self._whole_line(final)) is None:
            return False
        self._line, self._mode = "paragraph" if is_prose(line) else "code", "prose"
        return True

    def _scan_fence(self, final: bool) -> bool:
        """The fence's own lines are always code, so that it stays whole when a claim in it is dropped."""
        if (line := self._whole_line(final)) is None:
            return False
        end, bare = self._at + len(line), line.strip(_TRAILING + ">")
        if self._at == self._start and not self._prose_fence:
            if self._ticks != "$$" and PROSE_FENCE.fullmatch(bare.lstrip(self._ticks).strip()):
                self._prose_fence = self._ticks
        elif bare.startswith(self._ticks) and not bare.strip(self._ticks):
            self._finish(end, "code")
            self._at, self._mode, self._ticks, self._prose_fence = end, "line_start", "", ""
            return True
        elif self._prose_fence and is_prose(line):
            opening = _LINE_START.match(self._text, self._at, end)
            assert opening is not None
            self._finish(max(self._at - 1, 0), "code")
            self._at = self._start = opening.end()
            self._mode, self._ticks, self._line = "prose", "", "item" if opening["item"] else "paragraph"
            return True
        elif self._prose_fence and has_syntax(line):
            self._prose_fence = ""  # A sentence further down is a comment or a string.
        self._at = min(end + 1, len(self._text))
        return True

    def _scan_reasoning(self, final: bool) -> bool:
        tag = REASONING_END.search(self._text, self._at)
        if not tag:
            self._at = max(self._at, len(self._text) - LONGEST_END)
            return False
        self._finish(tag.end())
        self._at, self._mode = tag.end(), "line_start"
        return True

    def _finish(self, reach: int, kind: Kind | None = None) -> Segment | None:
        if self._start is None:
            return None
        start, self._start = self._start, None
        text = self._text[start:reach].rstrip(_TRAILING + ("|" if self._line == "row" else ""))
        if not text:
            return None
        if self._mode == "reasoning":
            kind = "reasoning"
        elif kind is None:
            kind = self._line if self._line in ("code", "heading") else self._kind_of(text)

        lead_in = " ".join(lead for _, lead in self._leads)
        heading = self._heading
        header = self._header if self._line == "row" and kind not in ("lead_in", "code") else ""
        if kind == "heading":
            lead_in, heading, self._heading, self._leads = "", "", text, ((-1, text),)
        elif kind == "lead_in":
            self._leads = (*(lead for lead in self._leads if lead[0] < self._indent), (self._indent, text))
            if self._line != "row" and _says_more_than_a_label(text):
                kind = "statement"
        elif self._line == "paragraph":
            self._leads = ()
        start, reach = start + self._base, reach + self._base
        self._done.append(Segment(start, start + len(text), text, kind, lead_in, reach, heading, header))
        return self._done[-1]

    def _kind_of(self, text: str) -> Kind:
        # "25." may well be an answer, so only the number that a list would have next is taken for one.
        number = _LIST_NUMBER.search(text) if self._line != "row" else None
        if number and int(number[1]) in (1, self._number + 1):
            self._number = int(number[1])
            if not number.start():
                return "aside"
        return "lead_in" if _NUMBERED_LABEL.fullmatch(text) else speech_of(text)
