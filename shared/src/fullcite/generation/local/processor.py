"""The citation grammar as an Outlines logits processor, for generation loops other than FullCite's own."""

import sys
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from outlines.processors import OutlinesLogitsProcessor

from fullcite.generation.local.grammar import EDGE, Grammar, State
from fullcite.generation.local.sampling import Scores, best_tokens
from fullcite.generation.local.vocabulary import Vocabulary, stop_tokens_of, vocabulary_of
from fullcite.selection.sources import SourceLike, prepare_sources
from fullcite.types.errors import InputError
from fullcite.types.model import QuoteConstraint

# Whether a token may end a sentence takes a ranking to settle, so only likely tokens are tried.
_MOST_TRIED = 16
_LOGIT_MARGIN = 5.0


class _Step(NamedTuple):
    state: State
    tried: dict[int, State]
    """The state after each token that was tried from `state`."""


class QuoteProcessor(OutlinesLogitsProcessor):  # type: ignore[misc]
    """Holds each `{doc_id: N, snippet: …}` to the words of source N. Use one for one call at a time.

    Args:
        model: An Outlines `Transformers` model, or a fast transformers tokenizer.
        sources: The sources, which are numbered from 1; the model then cites when it likes. Or a
            `QuoteConstraint` with a ranking, which forces a citation after each factual sentence. Or a list
            of those, one for each prompt of a batch.
        max_new_tokens: The limit that you give to the model, so that an open marker closes before it.
        tensor_library_name: "torch" or "numpy", whichever the logits come in.
    """

    def __init__(
        self,
        model: Any,
        sources: Iterable[SourceLike] | QuoteConstraint | list[QuoteConstraint],
        *,
        max_new_tokens: int | None = None,
        tensor_library_name: str = "torch",
    ) -> None:
        if tensor_library_name not in ("torch", "numpy"):
            raise InputError(f'tensor_library_name must be "torch" or "numpy", not {tensor_library_name!r}.')
        super().__init__(tensor_library_name)
        tokenizer = getattr(model, "hf_tokenizer", model)
        self._vocabulary = vocabulary_of(tokenizer)
        self._stop_tokens = stop_tokens_of(tokenizer, getattr(model, "model", None))
        self._grammars = [Grammar.of(self._vocabulary, self._stop_tokens, c) for c in _constraints(sources)]
        self._max_tokens = max_new_tokens or sys.maxsize
        # Rows are known by their tokens, because beam search reorders them and assisted decoding rewinds.
        self._steps: dict[tuple[int, int], _Step] = {}

    def reset(self) -> None:
        self._steps = {}

    def process_logits(self, input_ids: Any, logits: Any) -> Any:
        rows: list[list[int]] = input_ids.tolist()
        if len(rows) % len(self._grammars):
            raise InputError(
                f"There are {len(self._grammars)} constraints for {len(rows)} rows. Give one for each prompt."
            )
        prompts = [index * len(self._grammars) // len(rows) for index in range(len(rows))]
        states = [self._state(prompt, row) for prompt, row in zip(prompts, rows, strict=True)]
        if all(state.token < 0 for state in states):
            self.reset()

        is_numpy = isinstance(logits, np.ndarray)
        scores = logits if is_numpy else logits.detach().float().cpu().numpy()
        masked = np.empty_like(scores)
        for index, state in enumerate(states):
            tried = self._mask(state, scores[index], masked[index])
            self._steps[prompts[index], hash(tuple(rows[index]))] = _Step(state, tried)
        return masked if is_numpy else logits.new_tensor(masked)

    def _state(self, prompt: int, row: list[int]) -> State:
        grammar = self._grammars[prompt]
        step = self._steps.get((prompt, hash(tuple(row[:-1]))))
        if not step:
            reasoning = self._vocabulary.read(row[-8:]).rstrip().endswith(b"<think>")
            return grammar.start(self._max_tokens, reasoning)
        state, token = step.state, row[-1]
        if state.stopped:
            return state
        if state.marker:
            after = state.advance(token) if token in state.marker.allowed() else None
        else:
            after = step.tried.get(token) or state.steer(token)
        # Beam search fills spare beams with masked tokens. Such a row may only stop.
        return after if after and after.token == token else State(grammar, 0, token, stopped=True)

    def _mask(self, state: State, scores: Scores, masked: Scores) -> dict[int, State]:
        """Fill `masked`, and give the state after each token that was tried."""
        if state.stopped or state.marker:
            masked.fill(-np.inf)
            allowed = state.marker.allowed() if state.marker else list(self._stop_tokens)
            # An earlier processor, such as a ban on repeats, must not leave the marker with no way on.
            masked[allowed] = scores[allowed] if np.isfinite(scores[allowed]).any() else 0
            return {}

        if state.at_edge:
            masked.fill(-np.inf)
        else:
            masked[:] = scores
            edges = _edge_tokens(self._vocabulary)
            masked[edges[edges < len(scores)]] = masked[list(self._stop_tokens)] = -np.inf
        best = state.choose(scores)
        tried = {best.token: best}
        top = masked[best.token] = scores.max()
        likely = np.flatnonzero(scores >= top - _LOGIT_MARGIN)
        likely = likely[masked[likely] == -np.inf]
        if len(likely) > _MOST_TRIED:
            likely = likely[best_tokens(scores[likely], _MOST_TRIED)]
        for token in likely.tolist():
            if after := state.steer(token):
                tried.setdefault(after.token, after)
                # The token that takes another's place takes its score too.
                masked[after.token] = max(masked[after.token], scores[token])
        return tried


@lru_cache(maxsize=8)
def _edge_tokens(vocabulary: Vocabulary) -> NDArray[np.intp]:
    texts = (piece.decode(errors="replace") for piece in vocabulary.pieces)
    return np.flatnonzero([EDGE.search(text) is not None for text in texts])


def _constraints(sources: Any) -> list[QuoteConstraint]:
    if isinstance(sources, QuoteConstraint):
        return [sources]
    if isinstance(sources, list) and sources and all(isinstance(s, QuoteConstraint) for s in sources):
        return sources
    return [QuoteConstraint(dict(enumerate(prepare_sources(sources), 1)))]
