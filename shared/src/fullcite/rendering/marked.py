"""The one string that apps show: the prose, `[n]` after each cited claim, and a flag on each doubtful one."""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from fullcite.parsing.markers import CONFLICT_FLAG, FLAGS
from fullcite.parsing.parser import unmark
from fullcite.rendering.captions import doubt_sign
from fullcite.types.answer import Citation, CitedAnswer, Claim
from fullcite.types.events import ClaimEvent, DoneEvent, Event, TextEvent
from fullcite.types.source import Source

__all__ = ["Mark", "MarkedStream", "MarkedText", "Numbering", "flag_of", "mark", "replay", "unmark"]

_CLOSING_FENCE = re.compile(r"(\n[ \t>]*)(?:`{3,}|~{3,})\Z")


class Mark(NamedTuple):
    """One citation of one claim."""

    number: int
    """Its source's marker. Sources are numbered from 1 in reading order."""
    citation: Citation
    claim: Claim
    start: int
    """With `end`, where the claim stands in the marked text."""
    end: int


@dataclass(frozen=True)
class MarkedText:
    text: str
    sources: list[Source]
    """The cited sources: `[n]` is `sources[n - 1]`."""
    marks: list[Mark]


def flag_of(claim: Claim) -> str | None:
    """What a reader must be told about a claim."""
    flags = [FLAGS.get(claim.status), claim.disputed and CONFLICT_FLAG]
    return " ".join(flag for flag in flags if flag) or None


def following(claim: Claim, parts: Iterable[str | None]) -> str:
    """Markers as they follow a claim. On the last line of a code block they would keep its fence open."""
    text = "".join(f" {part}" for part in parts if part)
    fence = _CLOSING_FENCE.search(claim.text[-200:])
    return f"{fence[1]}{text[1:]}" if text and fence else text


class Numbering:
    """Numbers sources in reading order, and names each version once. Every rendering shares it."""

    def __init__(self) -> None:
        self.sources: list[Source] = []
        self.numbers: dict[str, int] = {}
        self._named: set[object] = set()

    def number(self, source: Source) -> int:
        if source.id not in self.numbers:
            self.sources.append(source)
            self.numbers[source.id] = len(self.sources)
        return self.numbers[source.id]

    def version(self, source: Source) -> str | None:
        """Its date, the first time that a part of this version of a document is cited."""
        version = source.version_of, source.effective_date
        if not all(version) or version in self._named:
            return None
        self._named.add(version)
        return f"effective {source.effective_date}"

    def after(self, claim: Claim, sources: Mapping[str, Source]) -> str:
        """The text that follows a claim."""
        cited = [sources[citation.doc_id] for citation in claim.citations]
        sign = doubt_sign(claim)
        numbers = "".join(f"[{number}{sign}]" for number in sorted(set(map(self.number, cited))))
        if sign and not cited:
            numbers = f"[{sign}]"
        versions = [f"[{version}]" for version in map(self.version, cited) if version]
        return following(claim, [numbers, *versions, flag_of(claim)])


class MarkedStream:
    """Turns events into the parts of the marked text. Text waits for the markers before it.

    It also does not begin while the checker reads the sources: it would stand still after one sentence.
    """

    def __init__(self) -> None:
        self._numbering = Numbering()
        self.sources = self._numbering.sources
        self.marks: list[Mark] = []
        """Like `sources`, it grows as claims arrive."""
        self._parts: list[str] = []
        self._length = 0
        self._claims = 0
        self._waiting: deque[TextEvent] = deque()

    @property
    def result(self) -> MarkedText:
        return MarkedText("".join(self._parts), self.sources, self.marks)

    def feed(self, event: Event) -> str:
        shown = len(self._parts)
        if isinstance(event, TextEvent):
            self._waiting.append(event)
        elif isinstance(event, ClaimEvent):
            self._show(self._markers(event))
            self._claims += 1
        elif (refusal := event.answer.refusal) and not self.result.text.endswith(refusal.message):
            self._show("\n\n" + refusal.message)
        while self._waiting and self._waiting[0].claims_before <= self._claims:
            self._show(self._waiting.popleft().text)
        return "".join(self._parts[shown:])

    def close(self) -> str:
        """The text still waiting for markers that will not come, because the model's stream broke."""
        rest = "".join(event.text for event in self._waiting)
        self._waiting.clear()
        self._show(rest)
        return rest

    def _show(self, text: str) -> None:
        self._parts.append(text)
        self._length += len(text)

    def _markers(self, event: ClaimEvent) -> str:
        claim, numbering = event.claim, self._numbering
        markers = numbering.after(claim, {source.id: source for source in event.sources})
        start = self._length - len(claim.text)
        self.marks += [
            Mark(numbering.numbers[c.doc_id], c, claim, start, self._length) for c in claim.citations
        ]
        return markers


def replay(answer: CitedAnswer) -> Iterator[Event]:
    """The events of a stream that ends in this answer."""
    sources = {source.id: source for source in answer.sources}
    at = 0
    for count, claim in enumerate(answer.claims):
        yield TextEvent(text=answer.text[at : claim.end], claims_before=count)
        yield ClaimEvent.of(claim, sources)
        at = claim.end
    if rest := answer.text[at:]:
        yield TextEvent(text=rest, claims_before=len(answer.claims))
    yield DoneEvent(answer=answer)


def mark(answer: CitedAnswer) -> MarkedText:
    stream = MarkedStream()
    for event in replay(answer):
        stream.feed(event)
    return stream.result
