"""The part of a sentence that can be cited without the rest."""

import re
from functools import reduce
from operator import or_

from rapidfuzz.distance import LCSseq

from fullcite.grounding.features import Candidate
from fullcite.grounding.query import Query
from fullcite.text.language import is_english
from fullcite.text.lexicon import CONDITIONS, HEDGES, NEGATIONS
from fullcite.text.words import spaced_all

# "t" is what remains of "n't".
DENIALS = NEGATIONS | {"t", "cannot"}
GOVERNING = DENIALS | CONDITIONS | HEDGES

_BREAK = re.compile(r"\s?(?:[,;:]\s|\s[-–—]+\s|—|(?<=\))\s(?=\w)|\s(?=\(|and\s|because\s))")
_CONDITIONAL = {"if", "unless", "except", "provided", "providing", "when", "whenever", "until", "only"}
_LIMITS_WHAT_FOLLOWS = {"for", "in", "on", "at", "during", "under", "from", "with", "among", "as", "to"}
_FEWEST_WORDS = 4
_MOST_KEPT = 0.65
"""A cut that keeps more of the sentence is not worth the loss of context."""
_REPEATED = 0.6
"""The share of a clause's words that the claim repeats. A paraphrase may rest on more than it shows."""
_FEWEST_CUT = 10


def clause(query: Query, sentence: str, candidate: Candidate, elsewhere: int) -> tuple[int, int] | None:
    """The shortest safe run of clauses that has the sentence's keys, those cited `elsewhere` aside."""
    words = candidate.words
    in_order = LCSseq.similarity(query.words, words)
    if len(words) < _FEWEST_WORDS + _FEWEST_CUT or not 2 < in_order <= 0.8 * len(words):
        return None
    breaks = [found for found in _BREAK.finditer(sentence) if _balanced(sentence[: found.start()])]
    if not breaks or "|" in sentence:
        return None
    starts = [0, *(found.end() for found in breaks)]
    ends = [*(found.start() for found in breaks), len(sentence)]
    texts = spaced_all([sentence[start:end] for start, end in zip(starts, ends, strict=True)])
    parts = [text.split() for text in texts]
    keys = [query.found_in(text, candidate.keys & query.wanted) for text in texts]
    needed = candidate.keys & query.wanted & ~elsewhere
    governs = [not GOVERNING.isdisjoint(part) for part in parts]

    # "For managers, leave is 30 days" must not lose its opening.
    leads_on = [
        governs[n] or not _LIMITS_WHAT_FOLLOWS.isdisjoint(part[:1]) or sentence[ends[n] :][:2].strip() == ":"
        for n, part in enumerate(parts)
    ]
    limits = [n for n, part in enumerate(parts) if governs[n] or part[:1] == ["for"]]
    # A condition may run on to the end of its sentence.
    earliest_end = max(limits, default=0) + 1 if _CONDITIONAL.isdisjoint(words) else len(parts)

    runs = []
    for first in range([*leads_on[:-1], True].index(True) + 1):
        for last in range(max(first + 1, earliest_end), len(parts) + 1):
            kept, size = reduce(or_, keys[first:last]), sum(map(len, parts[first:last]))
            if size > min(_MOST_KEPT * len(words), in_order / _REPEATED, len(words) - _FEWEST_CUT):
                break
            if kept and not needed & ~kept and size >= _FEWEST_WORDS:
                run = [word for part in parts[first:last] for word in part]
                if LCSseq.similarity(query.words, run) >= _REPEATED * size:
                    runs.append((size, starts[first], ends[last - 1]))
    # The words that govern a clause are only known for English.
    return min(runs)[1:] if runs and is_english(sentence) else None


def _balanced(text: str) -> bool:
    return (
        text.count("(") == text.count(")")
        and text.count("[") == text.count("]")
        and text.count("**") % 2 == 0
    )
