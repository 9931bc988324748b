"""Finds the evidence for quotes and claims in one request's sources."""

from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import accumulate
from threading import Lock

from fullcite.grounding.aligner import Rule, align_quote
from fullcite.grounding.context import in_context
from fullcite.grounding.document import Document
from fullcite.grounding.facts import Ledger
from fullcite.grounding.index import Index
from fullcite.grounding.reranker import Reranker
from fullcite.grounding.search import Search
from fullcite.grounding.view import Viewer
from fullcite.types.answer import Alignment, Citation
from fullcite.types.source import Source, Span

_CLEARLY_BETTER = 0.15
_FOUND_BY_WORDS = 0.4
_RERANKED = 48
_RERANKER_SURE = 0.3


class Grounder:
    """Made once per request. It prepares the sources as they are needed, and threads may share it."""

    def __init__(self, sources: Sequence[Source], reranker: Reranker | None = None) -> None:
        self._documents = [Document(source) for source in sources]
        self._reranker = reranker
        self._built: Index | None = None
        self._building = Lock()

    @property
    def _index(self) -> Index:
        with self._building:
            self._built = self._built or Index([document.source for document in self._documents])
            return self._built

    @cached_property
    def viewer(self) -> Viewer:
        return Viewer(self._index)

    @cached_property
    def ledger(self) -> Ledger:
        return Ledger(self._index)

    def needs(self, number: int) -> list[int]:
        """Those of `sentences` that must be shown with one: a row's header, section and scale."""
        index = self._index
        return index.units[index.owners[number]].needs(number)

    @property
    def sentences(self) -> list[Span]:
        """The sentences of all sources, in order."""
        index = self._index
        return [
            Span(index.sources[owner].id, *span)
            for owner, span in zip(index.owners, index.spans, strict=True)
        ]

    def align(
        self, quote: str, doc_id: str | None = None, *, claim: str | None = None, rule: Rule = "edit"
    ) -> Alignment | None:
        """Find a quote, first in the source `doc_id`. `claim` chooses among repeats."""
        return align_quote(self._documents, quote, doc_id, claim, rule)

    def attribute(
        self,
        claim: str,
        *,
        question: str | None = None,
        preceding: Sequence[str] = (),
        lead_in: str = "",
        prefer: Collection[str] = (),
        strict: bool = False,
    ) -> list[Citation]:
        """The fewest spans that cover a claim; none if no source speaks of it.

        The spans may contradict the claim: judging them is the verifier's job. The sources in `prefer` win
        unless others cover the claim clearly better. `strict` is for when no model will judge: it asks for
        more in common, at the price of missing some paraphrases.
        """
        index = self._index
        search = Search(index, claim, question or "", preceding, lead_in)
        owners = {owner for owner, source in enumerate(index.sources) if source.id in prefer}
        chosen = search.cover()
        doubted = strict and chosen and not search.convinces(chosen)
        if alike := self._by_meaning(search, [] if doubted else chosen):
            best = max(alike, key=lambda n: alike[n] + _CLEARLY_BETTER * (index.owners[n] in owners))
            return in_context(index, search, {best: alike[best]})
        named = search.cover(owners) if owners else []
        has_figures = search.keys(*chosen) & search.figures <= search.keys(*named)
        if named and has_figures and search.covered(*named) >= search.covered(*chosen) - _CLEARLY_BETTER:
            chosen, doubted = named, False
        return [] if doubted else in_context(index, search, {n: search.covered(n) for n in chosen})

    def trim(
        self,
        units: Sequence[Citation],
        claim: str,
        *,
        question: str | None,
        preceding: Sequence[str],
        lead_in: str,
    ) -> list[Citation]:
        """Units that a checker chose, cut to the clauses that matter, with the context that they need."""
        scores = {number: unit.score for unit in units for number in self._index.touching(unit)}
        return in_context(self._index, Search(self._index, claim, question or "", preceding, lead_in), scores)

    def rank(
        self, claim: str, *, question: str | None = None, preceding: Sequence[str] = (), limit: int = 4
    ) -> list[Citation]:
        """The sentences that may be a claim's evidence, best first."""
        search = Search(self._index, claim, question or "", preceding, "")
        ranked = search.ranked(search.shortlist())[:limit]
        scores = self._by_meaning(search, ranked[:1]) or {n: search.covered(n) for n in ranked}
        # No score is above that of a better sentence.
        return list(map(self._index.cite, scores, accumulate(scores.values(), min), strict=True))[:limit]

    def relevance(self, question: str) -> list[float]:
        """For each of `sentences`, the weighted share of the question's words that it has."""
        index = self._index
        weights = {key: index.weight(key) for key in index.keys(question)}
        total = sum(weights.values())
        scores = [0.0] * len(index.spans)
        for key, weight in weights.items():
            for number in index.containing(key):
                scores[number] += weight
        return [min(score / total, 1.0) if score else 0.0 for score in scores]

    def _by_meaning(self, search: Search, found: list[int]) -> dict[int, float]:
        """The reranker's choices, best first, where words found little: a paraphrase or a translation."""
        if not self._reranker or not search.wanted or search.covered(*found) >= _FOUND_BY_WORDS:
            return {}
        index = self._index
        openings = sorted(range(len(index.spans)), key=lambda n: n - index.firsts[index.owners[n]])
        numbers = [n for n in dict.fromkeys(search.shortlist() + openings) if index.texts[n]][:_RERANKED]
        scores = self._reranker.score(search.text, [index.readable(number) for number in numbers])
        ranked = sorted(zip(numbers, scores, strict=True), key=lambda pair: -pair[1])
        return {number: score for number, score in ranked if score >= _RERANKER_SURE}
