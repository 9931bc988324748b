"""What a claim may cite, spelled as the options of its marker."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property

from fullcite.generation.local.marker import LONGEST_QUOTE, TO_CLOSE, WORD, Option, Quotable
from fullcite.generation.local.vocabulary import Vocabulary
from fullcite.text.words import content_words, root
from fullcite.types.answer import Citation
from fullcite.types.errors import InputError
from fullcite.types.model import QuoteConstraint

# A small model picks the first document whatever it says, so it only gets to choose among near equals.
_NEARLY_BEST = 0.9
_MOST_CANDIDATES = 4
_CLAUSE_END = re.compile(r"(?<=[^\s,;])(?=[,;] |[，；])|(?<=\w\w[.!?])(?= [A-Z])|(?<=[。！？])(?=\w)")


class Evidence:
    """One request's sources and ranking, in one model's tokens."""

    def __init__(self, constraint: QuoteConstraint, vocabulary: Vocabulary) -> None:
        if len(vocabulary.spellable_runs("{doc_id: 0123456789, snippet: }")) > 1:
            raise InputError('This tokenizer cannot spell a citation marker. Use strategy="pointer".')
        self._constraint = constraint
        self._vocabulary = vocabulary
        self._numbers = {source.id: number for number, source in constraint.sources.items()}
        self._ranked: dict[tuple[str, ...], list[Citation]] = {}
        self.guided = constraint.rank is not None

    def candidates(self, claim: str, preceding: Sequence[str]) -> list[Citation]:
        """The claim's plausible evidence, best first."""
        key = (*preceding, claim)
        if key not in self._ranked:
            ranked = self._constraint.rank(claim, preceding) if self._constraint.rank else []
            self._ranked[key] = [citation for citation in ranked if self._is_verbatim(citation)]
        return self._ranked[key]

    def ranked_options(
        self, opening: bytes, claim: str, candidates: list[Citation], cited: Collection[object], room: int
    ) -> list[Option]:
        """The best candidates that the claim has not cited yet, in at most `room` tokens each."""
        left = [citation for citation in candidates if citation not in cited][:_MOST_CANDIDATES]
        left = [citation for citation in left if citation.score >= _NEARLY_BEST * left[0].score]
        wanted = {root(word) for word in content_words(f"{self._constraint.question} {claim}")}
        options: list[Option] = []
        for citation in left:
            quote = self._quotable_part(citation.snippet)
            options += reversed(list(self._spell(opening, citation, _clauses(quote, wanted), room)))
        if left and not options:
            words = WORD.findall(self._quotable_part(left[0].snippet))
            options = list(self._spell(opening, left[0], words, room))[-1:]
        return options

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

    def _spell(self, opening: bytes, citation: Citation, parts: list[str], room: int) -> Iterator[Option]:
        """A marker that ends after each part, for as long as they fit."""
        tokens = self._head(opening, self._numbers[citation.doc_id])
        for index, part in enumerate(filter(None, parts)):
            tokens += self._vocabulary.spell(part.encode() if index else b" " + part.encode())
            if len(tokens) >= room:
                return
            yield Option([*tokens, self._vocabulary.closing], citation)


def _clauses(quote: str, wanted: set[str]) -> list[str]:
    """Cut a quote where it may end: at any clause from which on it adds nothing of the claim or question."""
    clauses = _CLAUSE_END.split(quote)
    if len(clauses) == 1:
        return clauses
    needed = len(clauses)
    for index, clause in enumerate(clauses):
        if found := wanted.intersection(map(root, content_words(clause))):
            wanted, needed = wanted - found, index + 1
    return ["".join(clauses[:needed]), *clauses[needed:]]
