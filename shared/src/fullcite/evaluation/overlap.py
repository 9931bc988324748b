"""How alike two texts, or two sets of citations, are. All measures run from 0 to 1, in any script."""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from functools import cache
from typing import Any, Literal

from rapidfuzz.distance import Indel

from fullcite.evaluation.stemming import stem
from fullcite.text.words import words
from fullcite.types.source import Span

Overlap = Literal["rouge_l", "token_f1", "chrf", "characters"]
Quote = tuple[str | None, str]
"""A source's id, and some words said to be in it."""


def set_f1(predicted: Collection[Hashable], gold: Collection[Hashable]) -> float:
    left, right = set(predicted), set(gold)
    return 2 * len(left & right) / max(len(left) + len(right), 1)


def rouge_l(predicted: str, gold: str, *, stemmed: bool = False) -> float:
    """The F1 of the longest common subsequence of words, which is their normalised Indel similarity."""
    left, right = words(predicted), words(gold)
    if stemmed:
        left, right = list(map(stem, left)), list(map(stem, right))
    return Indel.normalized_similarity(left, right) if left and right else 0.0


def token_f1(predicted: str, gold: str) -> float:
    left, right = Counter(words(predicted)), Counter(words(gold))
    return 2 * (left & right).total() / max(left.total() + right.total(), 1)


def chrf(predicted: str, gold: str) -> float:
    """chrF++, as sacreBLEU computes it."""
    return float(_chrf().sentence_score(predicted, [gold]).score) / 100


TEXT_OVERLAPS: dict[str, Callable[[str, str], float]] = {
    "rouge_l": rouge_l,
    "token_f1": token_f1,
    "chrf": chrf,
}


def snippet_f1(predicted: Sequence[Quote], gold: Sequence[Quote], overlap: Overlap = "rouge_l") -> float:
    """The harmonic mean of each side's mean best overlap with a quote of the same source on the other."""
    if not predicted or not gold:
        return 0.0
    measure = TEXT_OVERLAPS[overlap]
    table = [
        [measure(quote, wanted) if doc_id is not None and doc_id == home else 0.0 for home, wanted in gold]
        for doc_id, quote in predicted
    ]
    precision = sum(map(max, table)) / len(predicted)
    recall = sum(map(max, zip(*table, strict=True))) / len(gold)
    return 2 * precision * recall / (precision + recall) if precision else 0.0


def character_f1(
    predicted: Iterable[Span],
    gold: Iterable[Span],
    texts: Mapping[str, str],
    *,
    invented: int = 0,
    unreachable: int = 0,
) -> float:
    """F1 over the source characters cited, spaces aside. `texts` holds the sources by id.

    `invented` and `unreachable` count the characters of predicted and gold quotes that no source has.
    """
    predicted, gold = list(predicted), list(gold)
    left, right, union = (_covered(spans, texts) for spans in (predicted, gold, predicted + gold))
    return 2 * (left + right - union) / max(left + invented + right + unreachable, 1)


def visible_length(text: str) -> int:
    return sum(map(len, text.split()))


def _covered(spans: Iterable[Span], texts: Mapping[str, str]) -> int:
    total, reached = 0, dict[str, int]()
    for doc_id, start, end in sorted(spans):
        done = reached.get(doc_id, 0)
        total += visible_length(texts[doc_id][max(start, done) : end])
        reached[doc_id] = max(done, end)
    return total


@cache
def _chrf() -> Any:
    from sacrebleu.metrics.chrf import CHRF

    return CHRF(word_order=2)
