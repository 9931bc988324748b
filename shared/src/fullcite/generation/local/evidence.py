"""What a claim may cite, spelled as the options of its marker."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from fullcite.generation.local.marker import LONGEST_QUOTE, TO_CLOSE, WORD, Option, Quotable
from fullcite.generation.local.vocabulary import Vocabulary
from fullcite.text.words import content_roots
from fullcite.types.answer import Citation
from fullcite.types.errors import InputError
from fullcite.types.model import QuoteConstraint

# A small model picks the first document whatever it says, so it only gets to choose among near equals.
_NEARLY_BEST = 0.9
_MOST_CANDIDATES = 4
_MOST_CITATIONS = 3
# A further marker is forced for evidence that adds so many words, and such a share, of the claim.
_FEWEST_ADDED, _LEAST_ADDED = 2, 0.2
_CLAUSE_END = re.compile(r"(?<=[^\s,;])(?=[,;] |[，；])|(?<=\w\w[.!?])(?= [A-Z])|(?<=[。！？])(?=\w)")


class Place(NamedTuple):
    """Where a marker may open."""

    claim: str
    lead_in: str
    preceding: list[str]
    cited: list[Citation | None]
    """What the claim's earlier markers cite; None for a free quote."""
    opening: bytes
    room: int
    """Tokens that the marker may take."""
    by_model: bool
    """Whether the model wants a marker here. If not, it gets one only if the claim needs it."""


class Evidence:
    """One request's sources and ranking, in one model's tokens."""

    def __init__(self, constraint: QuoteConstraint, vocabulary: Vocabulary) -> None:
        if len(vocabulary.spellable_runs("{doc_id: 0123456789, snippet: }")) > 1:
            raise InputError('This tokenizer cannot spell a citation marker. Use strategy="pointer".')
        self._constraint = constraint
        self._vocabulary = vocabulary
        self._numbers = {source.id: number for number, source in constraint.sources.items()}
        self._ranked: dict[tuple[str, ...], list[Citation]] = {}
        self._last: tuple[Place, list[Option]] | None = None
        self._asked = content_roots(constraint.question)
        self.guided = constraint.rank is not None

    def options(self, place: Place) -> list[Option]:
        """The markers that may come at a place. A logits processor asks once for each token that it tries."""
        if not self._last or self._last[0] != place:
            self._last = place, self._options(place)
        return self._last[1]

    def _options(self, place: Place) -> list[Option]:
        if len(place.cited) >= _MOST_CITATIONS:
            return []
        text = f"{place.lead_in} {place.claim}".lstrip()
        candidates = self._candidates(text, place.preceding)
        if not candidates:
            # Ranking goes by words, so it can miss evidence that the model sees, as in another language.
            return self.free_options(place.opening, place.room) if place.by_model else []
        if any(place.cited) and not place.by_model:
            candidates = self._still_needed(place.claim, candidates, list(filter(None, place.cited)))
        left = [citation for citation in candidates if citation not in place.cited][:_MOST_CANDIDATES]
        options: list[Option] = []
        for citation in left:
            if citation.score >= _NEARLY_BEST * left[0].score:
                parts = _clauses(self._quotable_part(citation.snippet), content_roots(text) | self._asked)
                options += reversed(list(self._spell(place, citation, parts)))
        return options

    def _candidates(self, claim: str, preceding: Sequence[str]) -> list[Citation]:
        """The claim's plausible evidence, best first."""
        key = (*preceding, claim)
        if key not in self._ranked:
            ranked = self._constraint.rank(claim, preceding) if self._constraint.rank else []
            self._ranked[key] = [citation for citation in ranked if self._is_verbatim(citation)]
        return self._ranked[key]

    def _still_needed(self, claim: str, candidates: list[Citation], cited: list[Citation]) -> list[Citation]:
        """The candidate that backs the most of what the cited ones leave open, unless that is little."""
        own = content_roots(claim) - self._asked
        missing = own.difference(*(content_roots(citation.snippet) for citation in cited))
        fewest = max(_FEWEST_ADDED, _LEAST_ADDED * len(own))
        if len(missing) < fewest:
            return []
        added = [len(missing & content_roots(citation.snippet)) for citation in candidates]
        return [candidates[added.index(max(added))]] if max(added) >= fewest else []

    def free_options(self, opening: bytes, room: int) -> list[Option]:
        """Any words of any source."""
        options = [
            Option(self._head(opening, number), then=source)
            for number, source in self._quotable.items()
            if source.has_words
        ]
        return [option for option in options if len(option.tokens) + TO_CLOSE < room]

    @cached_property
    def _quotable(self) -> dict[int, Quotable]:
        return {n: Quotable(source.text, self._vocabulary) for n, source in self._constraint.sources.items()}

    def _is_verbatim(self, citation: Citation) -> bool:
        number = self._numbers.get(citation.doc_id)
        return number is not None and citation.snippet in self._constraint.sources[number].text

    def _quotable_part(self, snippet: str) -> str:
        quote = max((run.strip() for run in self._vocabulary.spellable_runs(snippet)), key=len)
        if len(quote) > LONGEST_QUOTE:
            return "".join(WORD.findall(quote[:LONGEST_QUOTE])[:-1]) or quote[:LONGEST_QUOTE]
        return quote

    def _head(self, opening: bytes, number: int) -> list[int]:
        return self._vocabulary.spell(opening) + self._vocabulary.spell(b": %d, snippet:" % number)

    def _spell(self, place: Place, citation: Citation, parts: list[str]) -> Iterator[Option]:
        """A marker that ends after each part, while they fit. Cut elsewhere, a quote could lose its point."""
        tokens = self._head(place.opening, self._numbers[citation.doc_id])
        for index, part in enumerate(filter(None, parts)):
            tokens += self._vocabulary.spell(part.encode() if index else b" " + part.encode())
            if len(tokens) >= place.room:
                return
            yield Option([*tokens, self._vocabulary.closing], citation)


def _clauses(quote: str, wanted: set[str]) -> list[str]:
    """Cut a quote where it may end: at any clause from which on it adds nothing of the claim or question."""
    clauses = _CLAUSE_END.split(quote)
    if len(clauses) == 1:
        return clauses
    needed = len(clauses)
    for index, clause in enumerate(clauses):
        if found := wanted & content_roots(clause):
            wanted, needed = wanted - found, index + 1
    return ["".join(clauses[:needed]), *clauses[needed:]]
