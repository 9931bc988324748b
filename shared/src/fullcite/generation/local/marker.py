"""The inside of a marker: which tokens may come between `{doc_id` and `}`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from fullcite.generation.local.vocabulary import Vocabulary
from fullcite.text.words import UNSPACED
from fullcite.types.answer import Citation

LONGEST_QUOTE = 1000
"""In bytes for a free quote, and in characters for a ranked one."""

# A word, or one character of punctuation or of a script without spaces, with the space before it.
# "3.5" and "can't" are one word each, since half of either would say something else.
WORD = re.compile(rf"\s*(?:[^\W{UNSPACED}]+(?:[.,'’][^\W{UNSPACED}]+)*|\S)")
TO_CLOSE = 5
"""The most tokens that one character and the closing brace can take."""
_TO_END_A_WORD = 12
_GAP = b"\xff"  # Never part of UTF-8.


class Words(NamedTuple):
    """A source as bytes, with the places where a quote may start and end."""

    data: bytes
    starts: list[int]
    ends: set[int]


class Quotable:
    """A source that may be quoted freely. It is cut into words only once the model names it."""

    def __init__(self, text: str, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self._runs = [run.strip() for run in vocabulary.spellable_runs(text)]
        self.has_words = any(self._runs)

    @cached_property
    def words(self) -> Words:
        data, starts, ends = bytearray(), [], set()
        for run in self._runs:
            for word in WORD.findall(run):
                data += word.encode()
                starts.append(len(data) - len(word.lstrip().encode()))
                ends.add(len(data))
            data += _GAP
        return Words(bytes(data), starts, ends)


@dataclass(frozen=True, slots=True)
class FreeQuote:
    """Any run of whole words of one source, in any tokens: the paper's grammar."""

    source: Quotable
    room: int
    """Tokens left, the closing brace included."""
    size: int = -1
    """Bytes quoted. It is -1 before the space that follows `snippet:`."""
    places: Sequence[int] = ()
    """Where in the source the quote so far ends, for each of its occurrences."""

    ahead = ()
    evidence = None

    def allowed(self) -> list[int]:
        data, vocabulary = self.source.words.data, self.source.vocabulary
        if self._must_close:
            return [vocabulary.closing]
        if self.size < 0:
            onward = {b" " + data[at : at + vocabulary.longest] for at in self.source.words.starts}
        elif self.room <= TO_CLOSE:
            onward = {data[at : self._character_end(at)] for at in self.places}
        else:
            onward = {data[at : at + vocabulary.longest] for at in self.places}
        longest = {vocabulary.first_piece(text.partition(_GAP)[0]) for text in onward}
        tokens = {token for piece in longest for token in vocabulary.first_tokens(piece)}
        if self._ends_word:
            tokens.add(vocabulary.closing)
        return sorted(tokens)

    def after(self, token: int) -> FreeQuote | None:
        """The quote after an allowed token; None once it is closed. A `}` of the source does not close it."""
        piece = self.source.vocabulary.piece(token)
        text, places = (piece[1:], self.source.words.starts) if self.size < 0 else (piece, self.places)
        places = [at + len(text) for at in places if self.source.words.data.startswith(text, at)]
        if self._must_close or not places:
            return None
        return FreeQuote(self.source, self.room - 1, self.size + len(piece), places)

    @property
    def _ends_word(self) -> bool:
        return self.size > 0 and not self.source.words.ends.isdisjoint(self.places)

    @property
    def _must_close(self) -> bool:
        if self.room <= TO_CLOSE and self.size > 0:
            return not _continues_character(self.source.words.data[self.places[0]])
        return (self.room <= _TO_END_A_WORD or self.size >= LONGEST_QUOTE) and self._ends_word

    def _character_end(self, at: int) -> int:
        at += 1
        while _continues_character(self.source.words.data[at]):
            at += 1
        return at


def _continues_character(byte: int) -> bool:
    return byte >> 6 == 0b10


class Option(NamedTuple):
    """One way for a marker to go on."""

    tokens: list[int]
    evidence: Citation | None = None
    """What the marker cites if this option is taken."""
    then: Quotable | None = None
    """The source to quote freely after the tokens. None if they close the marker."""


@dataclass(frozen=True, slots=True)
class Choice:
    """A few known token sequences. Only where they part is there anything for the model to decide."""

    options: list[Option]
    """The likeliest first."""
    room: int
    at: int = 0

    @property
    def ahead(self) -> list[int]:
        """The likeliest tokens to come."""
        return self.options[0].tokens[self.at :]

    @property
    def evidence(self) -> Citation | None:
        """What the marker cites if it closes at the next token."""
        return min(self.options, key=lambda option: len(option.tokens)).evidence

    def allowed(self) -> list[int]:
        return sorted({option.tokens[self.at] for option in self.options})

    def after(self, token: int) -> Choice | FreeQuote | None:
        """The marker after an allowed token; None once it is closed."""
        options = [option for option in self.options if option.tokens[self.at] == token]
        if unfinished := [option for option in options if len(option.tokens) > self.at + 1]:
            return Choice(unfinished, self.room - 1, self.at + 1)
        return FreeQuote(options[0].then, self.room - 1) if options[0].then else None


Marker = Choice | FreeQuote
