"""What the gate reads of a source, and the requests that its reranker cannot judge."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from heapq import nlargest

from fullcite.text.units import Units
from fullcite.text.words import content_roots, content_words, root
from fullcite.types.source import Source

Relevance = Callable[[str, Sequence[str]], Sequence[float]]

DEFAULT_GATE_THRESHOLD = 0.22
"""For the default reranker only. It is low, since short personal questions score low."""

_ASKING = (
    "summarise summarize summary overview outline explain describe list tell give show say says know please "
    "rules policy policies details information main key points"
)
_LONGEST_TOPIC = 3
_CLOSER_LOOK = 8
"""How many sentences are read by themselves."""


def gate_text(source: Source) -> str:
    """A chunk often names its subject only in its headings."""
    return "\n".join(filter(None, (source.title, source.section, source.text)))


def sentence_scores(question: str, sources: Sequence[Source], relevance: Relevance) -> list[float]:
    """For each source, the best score of a sentence of it. Only those most like the question are read.

    A reranker scores a chunk as a whole, so the rest of a long one drowns its one relevant sentence.
    """
    asked = content_roots(question)
    readings = [Units(source.text) for source in sources]
    shared = {
        (owner, number): found
        for owner, units in enumerate(readings)
        if len(units.spans) > 1
        for number, text in enumerate(units.searchable())
        if (found := sorted(asked & content_roots(text)))
    }
    counts = Counter(word for found in shared.values() for word in found)
    texts: list[tuple[int, str]] = []
    for owner, number in nlargest(
        _CLOSER_LOOK, shared, key=lambda at: sum(1 / counts[w] for w in shared[at])
    ):
        source, units = sources[owner], readings[owner]
        own, above = units.readable(number), [source.title, source.section, *units.context(number)]
        # A heading may supply the subject, or may drown a short sentence in turn.
        texts += [(owner, text) for text in dict.fromkeys([own, "\n".join(filter(None, [*above, own]))])]
    best = [-math.inf] * len(sources)
    scores = relevance(question, [text for _, text in texts]) if texts else []
    for (owner, _), score in zip(texts, scores, strict=True):
        best[owner] = max(best[owner], score)
    return best


def is_topic_of(question: str, source: Source) -> bool:
    """Whether this is a request such as "Summarise the travel rules", about something that the source names.

    The reranker was trained on questions with one answer, and scores these near zero against any text.
    """
    asked, asking = content_words(question), set(_ASKING.split())
    topic = {root(word) for word in asked if word not in asking}
    is_broad = not asking.isdisjoint(asked) and len(topic) <= _LONGEST_TOPIC
    return is_broad and topic <= content_roots(gate_text(source))
