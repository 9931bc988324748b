"""The parts of a sentence that can be cited without the rest."""

import re
from functools import reduce
from math import log1p
from operator import or_
from typing import NamedTuple

from rapidfuzz.distance import LCSseq

from fullcite.grounding.features import Candidate
from fullcite.grounding.query import Query
from fullcite.text.language import is_english
from fullcite.text.lexicon import CONDITIONS, HEDGES, NEGATIONS
from fullcite.text.words import spaced

_BREAK = re.compile(r"\s?(?:[,;:]\s|\s[-–—]+\s|—|(?<=\))\s(?=\w)|\s(?=\(|and\s|because\s))")
# "t" is what remains of "n't".
_GOVERNING = NEGATIONS | CONDITIONS | HEDGES | {"t", "cannot"}
_CONDITIONAL = {"if", "unless", "except", "provided", "providing", "when", "whenever", "until", "only"}
_LIMITS_WHAT_FOLLOWS = {"for", "in", "on", "at", "during", "under", "from", "with", "among", "as", "to"}
_MOST_CLAUSES = 12
_FEWEST_WORDS = 4


class Clause(NamedTuple):
    start: int
    """Within the sentence."""
    end: int
    features: list[float]


def clauses(query: Query, sentence: str, candidate: Candidate, elsewhere: int) -> list[Clause]:
    """The runs of clauses that have each of the claim's keys that the sentence has and no other span does."""
    words = candidate.words
    if len(words) < 3 * _FEWEST_WORDS or "|" in sentence:
        return []
    breaks = [found for found in _BREAK.finditer(sentence) if _balanced(sentence[: found.start()])]
    if not 0 < len(breaks) < _MOST_CLAUSES:
        return []
    starts = [0, *(found.end() for found in breaks)]
    ends = [*(found.start() for found in breaks), len(sentence)]
    texts = [f" {spaced(sentence[start:end])} " for start, end in zip(starts, ends, strict=True)]
    parts, keys = [text.split() for text in texts], [query.found_in(text) for text in texts]
    needed = candidate.keys & query.wanted & ~elsewhere
    in_order = LCSseq.similarity(query.words, words)

    governs = [not _GOVERNING.isdisjoint(part) for part in parts]
    # A condition may run on to the end of its sentence.
    conditional = not _CONDITIONAL.isdisjoint(words)

    found = []
    for first in range(len(parts)):
        # "For managers, leave is 30 days" must not lose its opening.
        if first and (governs[first - 1] or not _LIMITS_WHAT_FOLLOWS.isdisjoint(parts[first - 1][:1])):
            break
        if first and sentence[ends[first - 1] : starts[first]].strip() == ":":
            break
        for last in range(len(parts), first, -1):
            kept, cut = reduce(or_, keys[first:last]), last < len(parts)
            if needed & ~kept or not kept & query.wanted:
                break
            if cut and (conditional or governs[last] or parts[last][:1] == ["for"]):
                break
            run = [word for part in parts[first:last] for word in part]
            if min(len(run), len(words) - len(run)) < _FEWEST_WORDS:
                continue
            shared, lost = LCSseq.similarity(query.words, run), candidate.keys & ~kept
            features = [
                len(run) / len(words),
                log1p(len(run)),
                log1p(sum(map(len, parts[:first]))),
                log1p(sum(map(len, parts[last:]))),
                shared / len(run),
                shared / (len(query.words) + 1),
                log1p(max(in_order - shared, 0)),
                (kept & query.own).bit_count() / len(run),
                candidate.pairs.bit_count() / len(run),
                candidate.pairs.bit_count() / (len(query.pairs) + 1),
                query.share(kept, query.own),
                query.share(kept | elsewhere, query.own),
                query.share(lost, query.own),
                query.share(lost, query.asked & ~query.own),
                query.share(query.asked, query.own),
                log1p(query.own.bit_count()),
                float(bool(elsewhere)),
                float(cut and run[-1] in query.words),
                float(cut and run[-1:] == query.words[-1:]),
                float(cut and sentence[ends[last - 1]] == " "),
            ]
            found.append(Clause(starts[first], ends[last - 1], features))
    # The words that govern a clause are only known for English.
    return found if found and is_english(sentence) else []


def _balanced(text: str) -> bool:
    return (
        text.count("(") == text.count(")")
        and text.count("[") == text.count("]")
        and text.count("**") % 2 == 0
    )
