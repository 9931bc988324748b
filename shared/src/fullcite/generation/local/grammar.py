"""The grammar of a cited answer: free prose, and a marker where a factual sentence ends.

A `State` is told which token the model wants, and returns the state after the token that it gets.
The decoding loop and the logits processor both drive it, and neither holds a rule of its own.
"""

import codecs
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fullcite.generation.local.evidence import Evidence, Place
from fullcite.generation.local.marker import Choice, Marker, Option
from fullcite.generation.local.sampling import Scores
from fullcite.generation.local.vocabulary import Vocabulary
from fullcite.text.boundaries import STOPS, WIDE_STOPS, has_stop
from fullcite.text.scanner import Scanner, Segment
from fullcite.types.answer import Citation
from fullcite.types.model import QuoteConstraint

EDGE = re.compile(rf"[\n{{]|[{STOPS}]\S*\s|[{WIDE_STOPS}].")
"""Matches the tokens that can open a marker or pass the end of a sentence, wherever they come."""

_OPENING = b"{doc_id"
_MAYBE_OPENING = re.compile(rb"\{(?:doc_id|(?:d(?:o(?:c(?:_i?)?)?)?)?\Z)")
# The scanner ends a sentence only when it sees the next one. This begins one, and is no Markdown.
_NEXT_WORDS = " 0x"
_TABLE_HEADER = re.compile(r"(?:\A|^[^|\n]*\n)[ \t]*\|[^\n]*\Z", re.MULTILINE)


@dataclass(frozen=True)
class Grammar:
    """What stays the same while one answer is written."""

    vocabulary: Vocabulary
    stop_tokens: Collection[int]
    evidence: Evidence | None
    """None to leave the model unconstrained."""

    @classmethod
    def of(
        cls, vocabulary: Vocabulary, stop_tokens: Collection[int], constraint: QuoteConstraint | None
    ) -> Grammar:
        return cls(vocabulary, stop_tokens, Evidence(constraint, vocabulary) if constraint else None)

    def start(self, max_tokens: int, reasoning: bool = False) -> State:
        """The state before the first token. `reasoning` says that the prompt left a <think> open."""
        state = State(self, max_tokens)
        return state._read("<think>") if reasoning else state


@dataclass
class State:
    """An answer so far. Its methods leave it unchanged, so that several tokens can be tried from it."""

    grammar: Grammar
    room: int
    """Tokens left before the limit."""
    token: int = -1
    """The token that led here."""
    stopped: bool = False
    marker: Marker | None = None
    resume: int | None = None
    """The token that a forced marker displaced. It follows the marker, so the answer stays on course."""
    prose: str = ""
    """The answer without its markers, as far as the scanner has read it."""
    held: bytes = b""
    """After the prose: part of a character, or of what may be a marker's opening."""
    scanner: Scanner = field(default_factory=Scanner)
    segments: tuple[Segment, ...] = ()
    cited: tuple[tuple[int, Citation | None], ...] = ()
    """For each closed marker, its offset in the prose and its evidence, which a free quote lacks."""

    @property
    def forced(self) -> int | None:
        """The next token, if the model has no say in it."""
        allowed = self.marker.allowed() if isinstance(self.marker, Choice) else ()
        return allowed[0] if len(allowed) == 1 else None

    @property
    def ahead(self) -> list[int]:
        """The tokens that are likely to come next."""
        resume = [] if self.resume is None or self.resume in self.grammar.stop_tokens else [self.resume]
        return [*(self.marker.ahead if self.marker else ()), *resume]

    @property
    def at_edge(self) -> bool:
        """Whether `steer` may change any token here. Elsewhere it changes only stop tokens and `EDGE`."""
        return self.resume is not None or self.held.startswith(b"{") or has_stop(self.prose.rstrip(" "))

    def choose(self, scores: Scores) -> State:
        """The state after the best token that the grammar can use."""
        if self.marker:
            allowed = self.marker.allowed()
            return self.advance(allowed[int(scores[allowed].argmax())])
        while (state := self.steer(token := int(scores.argmax()))) is None:
            scores = scores.copy()
            scores[token] = -np.inf
        return state

    def advance(self, token: int) -> State:
        """Inside a marker: the state after one of its allowed tokens."""
        assert self.marker
        state = self._emit(token, marker=self.marker.after(token))
        if not state.marker:
            state.cited = (*self.cited, (len(self.prose), self.marker.evidence))
        return state

    def steer(self, token: int) -> State | None:
        """In prose: the state after `token`, or after the one that takes its place. None if it is banned."""
        grammar = self.grammar
        stops = token in grammar.stop_tokens
        if not grammar.evidence:
            return self._emit(token, stopped=stops)
        if not grammar.evidence.guided or self.held:
            return self._write(token)
        piece = b"" if stops else grammar.vocabulary.piece(token)
        if piece.lstrip(b" ").startswith(b"{") and self._is_between_claims():
            # Here a brace can only be a marker, so it opens one at once or not at all.
            claim = self._last_claim()
            opened = self._open(claim, self.resume, by_model=True) if claim and claim.factual else None
            if opened or self.resume is None:
                return opened
        if self.resume is not None:
            claim = self._last_claim()
            further = self._open(claim, self.resume) if claim else None
            return further or self._with(resume=None)._write(self.resume)
        return self._cite_before(token, piece) or self._write(token)

    def _cite_before(self, token: int, piece: bytes) -> State | None:
        """If the token goes past the end of a claim that needs a citation, the step towards its marker."""
        probe, text, here = self.scanner.copy(), piece.decode(errors="replace"), len(self.prose)
        stops = token in self.grammar.stop_tokens
        for claim in probe.close() if stops else probe.feed(text + _NEXT_WORDS):
            if not claim.factual or claim.reach < here or self._is_cited(claim):
                continue
            if claim.end <= here:
                # That a row is a table's header shows only on the next line.
                is_header = not stops and _TABLE_HEADER.search(self.prose)
                return None if is_header or self.scanner.in_code else self._open(claim, resume=token)
            if claim.end < here + len(text):
                return self._write_start(piece[: len(text[: claim.end - here].encode())])
        return None

    def _write(self, token: int) -> State | None:
        """Add a token to the prose, watching for a marker that the model opens in mid-sentence."""
        if token in self.grammar.stop_tokens:
            return self._emit(token, stopped=True)
        data = self.held + self.grammar.vocabulary.piece(token)
        for opening in _MAYBE_OPENING.finditer(data):
            before = self._read(data[: opening.start()].decode(errors="replace"))
            if before.scanner.in_code:
                continue
            if opening[0] != _OPENING:
                return before._emit(token, held=opening[0])
            if opening.end() < len(data):
                return self._write_start(data[len(self.held) : opening.end()])
            return before._emit(token, held=b"")._go_on_with_marker()
        text, size = codecs.utf_8_decode(data, "replace", False)
        return self._read(text)._emit(token, held=data[size:])

    def _write_start(self, head: bytes) -> State | None:
        """Of a token that straddles a marker's edge, write only the longest token before the edge."""
        tokens = self.grammar.vocabulary.first_tokens(head)
        return self._write(tokens[0]) if tokens else None

    def _open(self, claim: Segment, resume: int | None, by_model: bool = False) -> State | None:
        """The state after the first token of a marker for the claim; None if it can have none."""
        follows_marker = self.cited and self.cited[-1][0] == len(self.prose)
        opening = _OPENING if self.prose[-1:].isspace() and not follows_marker else b" " + _OPENING
        options = self._options(claim, opening, self.room - (resume is not None), by_model)
        if not options:
            return None
        return self._with(marker=Choice(options, self.room), resume=resume).advance(options[0].tokens[0])

    def _go_on_with_marker(self) -> State | None:
        """The model wrote `{doc_id` itself. That cannot be taken back, so any source text will do."""
        assert self.grammar.evidence
        claim = self._last_claim()
        options = self._options(claim, b"", self.room, by_model=True) if claim else []
        options = options or self.grammar.evidence.free_options(b"", self.room)
        return self._with(marker=Choice(options, self.room)) if options else None

    def _options(self, claim: Segment, opening: bytes, room: int, by_model: bool) -> list[Option]:
        assert self.grammar.evidence
        cited = [what for offset, what in self.cited if offset > claim.start]
        preceding = [s.text for s in self.segments if s.factual and s.end <= claim.start]
        place = Place(claim.text, claim.lead_in, preceding, cited, opening, room, by_model)
        return self.grammar.evidence.options(place)

    def _last_claim(self) -> Segment | None:
        segments: Sequence[Segment] = (*self.segments, *self.scanner.copy().close())
        return segments[-1] if segments and segments[-1].kind != "reasoning" else None

    def _is_cited(self, claim: Segment) -> bool:
        """Whether a marker follows the claim's last word."""
        offset = self.cited[-1][0] if self.cited else 0
        return offset > claim.start and not any(map(str.isalnum, claim.text[offset - claim.start :]))

    def _is_between_claims(self) -> bool:
        if self.scanner.in_code:
            return False
        claim = self._last_claim()
        if not claim or self._is_cited(claim):
            return True
        ended = (*self.segments, *self.scanner.copy().feed(_NEXT_WORDS))
        return has_stop(claim.text) and bool(ended) and ended[-1].end == claim.end

    def _read(self, text: str) -> State:
        scanner = self.scanner.copy()
        return self._with(
            scanner=scanner, segments=(*self.segments, *scanner.feed(text)), prose=self.prose + text
        )

    def _emit(self, token: int, **changes: Any) -> State:
        return self._with(token=token, room=self.room - 1, **changes)

    def _with(self, **changes: Any) -> State:
        # `dataclasses.replace` takes five times as long, and this runs several times for each token.
        state = object.__new__(State)
        state.__dict__.update(self.__dict__, **changes)
        return state
