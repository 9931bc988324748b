"""The part of a sentence that can be cited without the rest."""

import re

from rapidfuzz.distance import LCSseq

from fullcite.grounding.keys import keys_in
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
_REPEATED = 0.6
"""The share of a clause's words that the claim repeats. A paraphrase may rest on more than it shows."""
_FEWEST_CUT = 10


def clause(sentence: str, words: list[str], claim: list[str], needed: set[str]) -> tuple[int, int] | None:
    """The shortest safe run of clauses that has the `needed` keys. `words` are the sentence's."""
    in_order = LCSseq.similarity(claim, words)
    if "|" in sentence or len(words) < _FEWEST_WORDS + _FEWEST_CUT or not 2 < in_order <= 0.8 * len(words):
        return None
    breaks = [found for found in _BREAK.finditer(sentence) if _balanced(sentence[: found.start()])]
    starts = [0, *(found.end() for found in breaks)]
    ends = [*(found.start() for found in breaks), len(sentence)]
    texts = spaced_all([sentence[start:end] for start, end in zip(starts, ends, strict=True)])
    parts = [text.split() for text in texts]
    keys = [keys_in(text, needed) for text in texts]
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
            run = [word for part in parts[first:last] for word in part]
            if len(run) > min(in_order / _REPEATED, len(words) - _FEWEST_CUT):
                break
            is_whole = len(run) >= _FEWEST_WORDS and needed <= set().union(*keys[first:last])
            if is_whole and LCSseq.similarity(claim, run) >= _REPEATED * len(run):
                runs.append((len(run), starts[first], ends[last - 1]))
    # The words that govern a clause are only known for English.
    return min(runs)[1:] if runs and is_english(sentence) else None


def _balanced(text: str) -> bool:
    closed = text.count("(") == text.count(")") and text.count("[") == text.count("]")
    return closed and text.count("**") % 2 == 0
