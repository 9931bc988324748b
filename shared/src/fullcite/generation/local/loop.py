"""The decoding loop, which reads many tokens in one forward pass and writes what one at a time would."""

from collections.abc import Iterator
from typing import Protocol

from fullcite.generation.local.grammar import State
from fullcite.generation.local.sampling import Sampler, Scores
from fullcite.generation.local.schema import JsonState

AnyState = State | JsonState

# How many tokens to guess when so many of the last ones occurred before. A long repeat tends to go on.
_GUESS_LENGTHS = {8: 17, 4: 9, 3: 7, 2: 5, 1: 3}


class Reader(Protocol):
    rewinds: bool

    def logits(self, tokens: list[int], last: int = 1) -> Scores: ...


def decode(reader: Reader, prompt: list[int], state: AnyState, sampler: Sampler) -> Iterator[AnyState]:
    """The state after each token of the reply.

    Forced tokens need no logits, and wait for the next pass. That pass also reads a guess at what follows,
    and its logits are used for as long as the model's own choices agree with the guess.
    """
    tokens = list(prompt)
    read: list[int] = []
    while state.room and not state.stopped:
        if (forced := state.forced) is not None:
            state = state.advance(forced)
        else:
            if len(read) < len(tokens):
                guess = _guess(tokens, state.ahead)[: state.room - 1] if reader.rewinds else []
                read = tokens + guess
                logits = reader.logits(read, last=len(guess) + 1)
            state = state.choose(sampler.scores(logits[len(tokens) - len(read) - 1], tokens))
        if read[len(tokens) : len(tokens) + 1] != [state.token]:
            read = []
        tokens.append(state.token)
        yield state


def _guess(tokens: list[int], known: list[int]) -> list[int]:
    """The grammar's likely tokens. Failing that, what followed the last ones before: answers copy sources."""
    if known:
        return known
    text = "".join(map(chr, tokens))
    for size, length in _GUESS_LENGTHS.items():
        if (at := text.rfind(text[-size:], 0, -1)) >= 0:
            return tokens[at + size : at + size + length]
    return []
