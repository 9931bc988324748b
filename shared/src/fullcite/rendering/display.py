"""What an adapter hands to its app: the text to show, and where each citation stands in it."""

from collections.abc import AsyncGenerator, Collection, Generator, Iterator
from contextlib import aclosing, closing
from typing import Any, NamedTuple

from fullcite.rendering.marked import MarkedStream, replay
from fullcite.rendering.portable import portable, portable_source
from fullcite.types.answer import Citation, CitedAnswer, Claim, Fault
from fullcite.types.events import ClaimEvent, DoneEvent, Event, TextEvent
from fullcite.types.source import Source


class Reference(NamedTuple):
    """One citation of one claim."""

    number: int
    """Its source's place in reading order, from 1."""
    source: Source
    """With only the metadata that may travel."""
    citation: Citation
    claim: Claim
    claim_start: int
    """With `claim_end`, where the claim stands in the text that is shown."""
    claim_end: int

    @property
    def faults(self) -> list[Fault]:
        """The claim's, with offsets into the text that is shown."""
        return [fault.moved(self.claim_start - self.claim.start) for fault in self.claim.faults]

    @property
    def in_document(self) -> dict[str, int]:
        """Where the snippet stands in the document that its source was cut from, if that is known."""
        if (offset := self.source.parent_start) is None:
            return {}
        return {"document_start": offset + self.citation.start, "document_end": offset + self.citation.end}


class Part(NamedTuple):
    """What one event adds."""

    text: str
    references: Collection[Reference] = ()
    claim: Claim | None = None
    """The claim that has just been checked."""
    answer: CitedAnswer | None = None
    """Set in the last part."""


class Display:
    """Serves one answer.

    With `markers`, the text has `[n]` and flags, so what follows a claim waits for its verdict. Without,
    it is the bare prose, and never waits.
    """

    def __init__(self, markers: bool = True, keep_metadata: Collection[str] = ()) -> None:
        self.markers = markers
        self._keep = keep_metadata
        self._marked = MarkedStream()
        self._sources: list[Source] = []
        self._shown: list[str] = []
        self._prose_length = self._claims = 0
        self._claim_ends: dict[int, int] = {}

    @property
    def text(self) -> str:
        """All that has been shown."""
        return "".join(self._shown)

    def whole(self, answer: CitedAnswer) -> Iterator[Part]:
        return filter(None, map(self._part, replay(answer)))

    def stream(self, events: Generator[Event]) -> Generator[Part]:
        """If the model's stream breaks, the text that was waiting comes before the error."""
        try:
            with closing(events):
                yield from filter(None, map(self._part, events))
        except Exception:
            if part := self._rest():
                yield part
            raise

    async def astream(self, events: AsyncGenerator[Event]) -> AsyncGenerator[Part]:
        try:
            async with aclosing(events):
                async for event in events:
                    if part := self._part(event):
                        yield part
        except Exception:
            if part := self._rest():
                yield part
            raise

    def stored(self, answer: CitedAnswer) -> dict[str, Any]:
        """The answer as JSON values, for a message or a checkpoint."""
        return portable(answer, self._keep).model_dump(mode="json")

    def _part(self, event: Event) -> Part | None:
        marks_before = len(self._marked.marks)
        text = self._marked.feed(event)
        if isinstance(event, DoneEvent):
            return self._show(Part(text, answer=event.answer))
        if isinstance(event, ClaimEvent):
            references = self._references(event.claim, marks_before)
            return self._show(Part(text if self.markers else "", references, event.claim))
        assert isinstance(event, TextEvent)
        if not self.markers:
            text = event.text
            self._prose_length += len(text)
            self._claim_ends[event.claims_before] = self._prose_length
        return self._show(Part(text)) if text else None

    def _references(self, claim: Claim, marks_before: int) -> list[Reference]:
        self._sources += [portable_source(s, self._keep) for s in self._marked.sources[len(self._sources) :]]
        prose_end = self._claim_ends.pop(self._claims, claim.end)
        self._claims += 1
        references = []
        for mark in self._marked.marks[marks_before:]:
            end = mark.end if self.markers else prose_end
            source = self._sources[mark.number - 1]
            references.append(
                Reference(mark.number, source, mark.citation, claim, end - len(claim.text), end)
            )
        return references

    def _rest(self) -> Part | None:
        text = self._marked.close()
        return self._show(Part(text)) if text and self.markers else None

    def _show(self, part: Part) -> Part:
        self._shown.append(part.text)
        return part
