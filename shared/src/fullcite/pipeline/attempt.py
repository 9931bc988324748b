"""One output, on its way through parsing and checking."""

from collections import deque
from collections.abc import Callable, Iterable

from fullcite.drivers import Join, Next, Open, Start, Steps
from fullcite.parsing.parser import AnswerParser, Parsed, Restart
from fullcite.parsing.structured import StructuredReader
from fullcite.pipeline.checks import Checks
from fullcite.pipeline.ledger import Call
from fullcite.rendering.transcript import Transcript
from fullcite.selection.metadata import encodable
from fullcite.types.answer import Claim
from fullcite.types.events import ClaimEvent
from fullcite.types.model import ChatModel, Chunk, Request


class Attempt:
    def __init__(
        self,
        begin: Callable[[int], tuple[Transcript, Checks]],
        *,
        live: bool = False,
        overlap: bool = False,
        ahead: Steps[list[Claim]] | None = None,
    ) -> None:
        """
        Args:
            begin: From the number of claims shown so far to an empty transcript and its checks.
            live: Yield text and claims as they come.
            overlap: Check finished sentences while the model writes on.
            ahead: The checker's reading of the sources, which starts with the model's call.
        """
        self._begin, self._live, self._overlap, self._ahead = begin, live, overlap, ahead
        self.transcript, self._checks = begin(0)
        self.raw = ""
        self.truncated = False
        self.shown = False
        self._claims_shown = 0
        self._parts: deque[Parsed] = deque()
        self._owed = 0  # Sentences without a verdict.
        self._busy = False

    def improves_on(self, other: Attempt) -> bool:
        """It has fewer failures, and still says what the other had support for."""
        ours, theirs = self.transcript, other.transcript
        if ours.declined or not ours.passed or self.truncated:
            return False
        kept = [c for claim in ours.passed for c in claim.citations]
        return (len(ours.failed) < len(theirs.failed) or not theirs.passed) and all(
            any(citation.overlaps(own) for citation in claim.citations for own in kept)
            for claim in theirs.passed
        )

    @property
    def is_worth_retrying(self) -> bool:
        return bool(self.transcript.refuted) and not self.truncated and not self.transcript.declined

    def write(
        self,
        model: ChatModel,
        request: Request,
        call: Call,
        parser: AnswerParser,
        structure: StructuredReader,
    ) -> Steps[None]:
        """The model is read to its end whatever the checks do: a judge may be waiting for the same model."""
        try:
            yield Open(model, request)
            if self._ahead:
                self._busy = True
                yield Start(self._ahead)
            while (arrived := (yield Next())) is not None:
                if isinstance(arrived, Chunk):
                    call.add(arrived)
                    if self._live:
                        self._parts += parser.feed(structure.feed(encodable(arrived.text)))
                else:
                    self._checked(arrived)
                yield from self._advance(writing=True)
        except Exception:
            if self._live:
                self._parts += parser.close(cut_off=True)
                yield from self._take(wait=False)
                yield from self.show(final=True)
            raise
        raw = call.text
        parts = parser.feed(structure.feed("" if self._live else raw, final=True))
        parts += parser.close(call.cut_off)
        yield from self.finish(parts, raw, parser.truncated)

    def finish(self, parts: Iterable[Parsed], raw: str = "", truncated: bool = False) -> Steps[None]:
        """Take the rest of the output, and check all that is left."""
        self._parts += parts
        self.raw, self.truncated = raw, truncated
        yield from self._advance(writing=False)
        while self._busy or self._owed:
            self._checked((yield Join()) if self._busy else (yield from self._checks.batch()))
            yield from self._advance(writing=False)
        self.transcript.close()
        yield from self.show()

    def show(self, final: bool = False) -> Steps[None]:
        if self._live:
            for event in self.transcript.take_events(final):
                self.shown = True
                self._claims_shown += isinstance(event, ClaimEvent)
                yield event

    def _advance(self, *, writing: bool) -> Steps[None]:
        """The next job starts before anything is shown, so that a slow reader does not hold it up."""
        yield from self._take()
        if not writing:
            self._checks.complete.set()
        if self._overlap and self._owed and not self._busy:
            self._busy = True
            yield Start(self._checks.batch())
        yield from self.show()

    def _take(self, wait: bool = True) -> Steps[None]:
        while self._parts:
            # What was shown cannot be taken back, so its claims are owed before the text starts anew.
            if isinstance(self._parts[0], Restart) and wait and (self._busy or (self.shown and self._owed)):
                return
            part = self._parts.popleft()
            if isinstance(part, str):
                self.transcript.add_prose(part)
            elif isinstance(part, Restart):
                if self.shown and not self._owed:
                    self.transcript.close()
                    yield from self.show()
                (self.transcript, self._checks), self._owed = self._begin(self._claims_shown), 0
            else:
                self.transcript.add_segment(part.segment)
                self._checks.waiting.append(part)
                self._owed += 1

    def _checked(self, claims: list[Claim]) -> None:
        self._busy = False
        self._owed -= len(claims)
        for claim in claims:
            self.transcript.add_claim(claim)
