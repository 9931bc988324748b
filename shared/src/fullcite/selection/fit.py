"""Chooses the sentences to show when the sources do not fit the model's window."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from fullcite.types.answer import Omission
from fullcite.types.source import Span

_SPILL = 0.25
"""A sentence shares this much of its neighbours' and its source's relevance, to keep passages together."""


def estimate_tokens(text: str) -> int:
    """On the high side for common tokenizers, in any script."""
    return len(text.encode(errors="replace")) // 3 + 1


def most_relevant(
    sentences: Sequence[Span],
    relevance: Sequence[float],
    fits: Callable[[set[int]], bool],
    needs: Callable[[int], Iterable[int]] = lambda _: (),
) -> set[int]:
    """The indexes of as many sentences as fit. Ties go to the earlier one.

    None is kept without those that it `needs`.
    """
    best: dict[str, float] = defaultdict(float)
    for sentence, score in zip(sentences, relevance, strict=True):
        best[sentence.doc_id] = max(best[sentence.doc_id], score)

    def worth(index: int) -> float:
        doc_id = sentences[index].doc_id
        near = (
            i for i in (index - 1, index + 1) if 0 <= i < len(sentences) and sentences[i].doc_id == doc_id
        )
        return relevance[index] + _SPILL * (max((relevance[i] for i in near), default=0) + best[doc_id])

    ranked = sorted(range(len(sentences)), key=worth, reverse=True)
    order = list(dict.fromkeys(index for best_first in ranked for index in (*needs(best_first), best_first)))
    # Doubling first keeps the texts that are measured near the window's size, however large the sources.
    low, high = 0, 1
    while high <= len(order) and fits(set(order[:high])):
        low, high = high, 2 * high
    high = min(high, len(order) + 1)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if fits(set(order[:middle])) else (low, middle)
    return set(order[:low])


def omissions(sentences: Sequence[Span], kept: set[int]) -> list[Omission]:
    shown = {sentences[index].doc_id for index in kept}
    cut = dict.fromkeys(sentence.doc_id for index, sentence in enumerate(sentences) if index not in kept)
    return [Omission(doc_id=doc_id, reason="cut" if doc_id in shown else "did_not_fit") for doc_id in cut]
