"""Turns logits into scores whose highest is the model's pick."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fullcite.types.errors import InputError

Scores = NDArray[np.float32]

_RETRY_STEP = 0.5
_HOTTEST_RETRY = 1.5
# Tokens outside top-k and top-p keep their order, for the places where the grammar admits no others.
_SET_BACK = 1e4


@dataclass(frozen=True)
class Sampling:
    temperature: float = 0.0
    top_p: float = 0.95
    top_k: int = 50
    repetition_penalty: float = 1.0

    def __post_init__(self) -> None:
        if not (self.temperature >= 0 and 0 < self.top_p <= 1 and self.top_k >= 0 < self.repetition_penalty):
            raise InputError(
                f"{self} is out of range. Give a temperature and top_k of 0 or more, a top_p above 0 "
                "and up to 1, and a repetition_penalty above 0."
            )


class Sampler:
    """Adds Gumbel noise, so that taking the best score among any set of tokens samples from that set."""

    def __init__(self, sampling: Sampling, attempt: int = 1) -> None:
        self._sampling = sampling
        raised = min(sampling.temperature + _RETRY_STEP * (attempt - 1), _HOTTEST_RETRY)
        self.temperature = max(sampling.temperature, raised)
        # Someone who asked for greedy decoding expects the same answer twice, retries included.
        self._random = np.random.default_rng(None if sampling.temperature else attempt)

    def scores(self, logits: Scores, seen: Sequence[int]) -> Scores:
        scores = logits.copy()
        if (penalty := self._sampling.repetition_penalty) != 1:
            repeated = np.unique(seen)
            scores[repeated] *= np.where(scores[repeated] > 0, 1 / penalty, penalty)
        if not self.temperature:
            return scores
        scores /= self.temperature
        likely = self._likely(scores)
        scores += self._random.gumbel(size=len(scores)) - _SET_BACK
        scores[likely] += _SET_BACK
        return scores

    def _likely(self, scores: Scores) -> NDArray[np.intp]:
        best = best_tokens(scores, self._sampling.top_k or len(scores))
        weights = np.exp(scores[best] - scores[best[0]])
        return best[: np.searchsorted(weights.cumsum(), self._sampling.top_p * weights.sum()) + 1]


def best_tokens(scores: Scores, count: int) -> NDArray[np.intp]:
    """The `count` tokens with the highest scores, best first."""
    best = np.argpartition(-scores, min(count, len(scores)) - 1)[:count]
    return best[np.lexsort((best, -scores[best]))]
