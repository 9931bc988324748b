"""Collects one attempt's prose and claims, and decides when a stream may show them."""

from collections import deque
from collections.abc import Sequence

from fullcite.text.scanner import Segment
from fullcite.text.speech import DECLINE
from fullcite.types.answer import Claim, Repair
from fullcite.types.events import ClaimEvent, TextEvent
from fullcite.types.source import Source

_MAY_DECLINE = ("I can", "I could", "I do", "I'm sorry", "I am sorry", "I'm unable", "Sorry", "Unfortunately")


class Transcript:
    """With `drop`, barred claims are left out, so each sentence is held until it has passed."""

    def __init__(self, sources: Sequence[Source], *, drop: bool, claims_shown: int = 0) -> None:
        self._sources = {source.id: source for source in sources}
        self._drop = drop
        self._claims_before = claims_shown
        self._written: list[str] = []
        self._segments: list[Segment] = []
        self._events: list[TextEvent | ClaimEvent] = []
        self._is_open = False
        self._kept: list[str] = []
        self._kept_length = 0
        self._unjudged: deque[Segment] = deque()
        self._reach = 0  # In the prose as written, of the last claim that was kept or dropped.
        self._owed: tuple[str, str] | None = None  # The line break and bullet before a dropped claim.
        self.claims: list[Claim] = []
        self.dropped: list[Claim] = []

    @property
    def written(self) -> str:
        self._written = ["".join(self._written)]
        return self._written[0]

    @property
    def text(self) -> str:
        return "".join(self._kept)

    @property
    def failed(self) -> list[Claim]:
        return [claim for claim in (*self.claims, *self.dropped) if claim.status.failed]

    @property
    def refuted(self) -> list[Claim]:
        """The failures that the verifier is sure of."""
        return [claim for claim in self.failed if not claim.doubt]

    @property
    def passed(self) -> list[Claim]:
        return [claim for claim in self.claims if claim.citations]

    @property
    def declined(self) -> bool:
        """The model said that it has no answer, and gave none that holds."""
        if self.written.lstrip().startswith(DECLINE):
            return True
        return not self.passed and any(segment.kind == "decline" for segment in self._segments)

    def add_prose(self, prose: str) -> None:
        self._written.append(prose)
        if not self._drop:
            self._keep(prose)

    def add_segment(self, segment: Segment) -> None:
        self._segments.append(segment)
        if self._drop:
            self._unjudged.append(segment)
        else:
            self._claims_before += 1

    def add_claim(self, claim: Claim) -> None:
        kept = self._keep_or_drop(claim, self._unjudged.popleft()) if self._drop else claim
        if kept:
            self.claims.append(kept)
            self._events.append(ClaimEvent.of(kept, self._sources))

    def close(self) -> None:
        if self._drop:
            # A table's rule, if every row under it was dropped.
            self._keep((self._owed[0].rstrip() if self._owed else "") + self.written[self._reach :])

    def take_events(self, final: bool = False) -> list[TextEvent | ClaimEvent]:
        """What may be shown now. An opening that may turn into a refusal is held back."""
        if not (self._is_open or final):
            opening = self.written.lstrip()[: len(DECLINE)]
            may_decline = any(opening[: len(words)] == words[: len(opening)] for words in _MAY_DECLINE)
            if opening == DECLINE or (may_decline and not self.passed):
                return []
            self._is_open = True
        events, self._events = self._events, []
        return events

    def _keep(self, text: str) -> None:
        if text:
            self._kept.append(text)
            self._kept_length += len(text)
            self._events.append(TextEvent(text=text, claims_before=self._claims_before))

    def _keep_or_drop(self, claim: Claim, segment: Segment) -> Claim | None:
        written = self.written
        lines, newline, bullet = written[self._reach : claim.start].rpartition("\n")
        line_break, starts_line = lines + newline, bool(newline) or not self._reach
        ending = written[claim.end : segment.reach].rstrip()
        self._reach = claim.end + len(ending)
        if self._owed:
            # The next claim takes the dropped one's place in its line, list or table.
            line_break = max(self._owed[0], line_break, key=len)
            bullet = bullet if starts_line else self._owed[1]
        if claim.barred:
            self._owed = line_break, bullet
            repair = Repair(action="dropped", detail="Left out of the answer.")
            self.dropped.append(claim.model_copy(update={"repairs": [*claim.repairs, repair]}))
            return None
        self._keep((line_break if self._kept or not self._owed else "") + bullet)
        self._owed = None
        start = self._kept_length
        self._keep(claim.text)
        self._claims_before += 1
        self._keep(ending)
        faults = [fault.moved(start - claim.start) for fault in claim.faults]
        return claim.model_copy(update={"start": start, "end": start + len(claim.text), "faults": faults})
