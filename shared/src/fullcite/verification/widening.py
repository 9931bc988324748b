"""Finds the sentences of the cited sources that a claim needs beyond its evidence."""

from collections import Counter
from math import log

from fullcite.text.sentences import split_sentences
from fullcite.text.words import fold
from fullcite.types.answer import Citation
from fullcite.verification.passages import Passage, passage_at
from fullcite.verification.reading import Reading

_MOST_ADDED = 3
_MOST_CHARACTERS = 900
_REPEATED = 0.15
"""What a word of the claim is worth in a sentence when the evidence has it already."""


def further_passages(reading: Reading) -> list[Passage]:
    """Attribution cites as little as it can, so it misses the clause that another sentence backs."""
    candidates = _candidates(reading)
    counts = Counter(word for passage in candidates for word in passage.roots & reading.needed)
    weights = {word: log(1 + len(candidates) / (count + 0.5)) for word, count in counts.items()}
    missing = reading.needed - reading.known
    room = _MOST_CHARACTERS - sum(len(passage.text) for passage in reading.passages)

    def worth(passage: Passage) -> float:
        shared = sorted(passage.roots & reading.needed)
        gain = sum(weights[word] * (_REPEATED + (word in missing)) for word in shared)
        return gain / (1 + len(passage.text) / 1000)

    chosen: list[Passage] = []
    while len(chosen) < _MOST_ADDED:
        # The first addition may only restate the claim's words: it is often what a pronoun refers to.
        fitting = [p for p in candidates if len(p.text) <= room and (not chosen or p.roots & missing)]
        if not fitting:
            break
        best = max(fitting, key=worth)
        share = len(best.roots & reading.needed) / len(reading.needed)
        best.citations.append(Citation.of(best.source, best.start, best.end, "attributed", share))
        chosen.append(best)
        candidates.remove(best)
        missing, room = missing - best.roots, room - len(best.text)
    return chosen


def _candidates(reading: Reading) -> list[Passage]:
    cited = [(passage.source.id, passage.start, passage.end) for passage in reading.passages]
    found = []
    for source in {source.id: source for _, source in reading.check.evidence}.values():
        for start, end in split_sentences(source.text):
            folded = fold(source.text[start:end])
            if any(word in folded for word in reading.needed) and not any(
                doc_id == source.id and start < last and first < end for doc_id, first, last in cited
            ):
                found.append(passage_at(source, start, end))
    return [passage for passage in found if passage.roots & reading.needed]
