"""Finds the evidence for quotes and claims in one request's sources."""

from collections.abc import Collection, Sequence
from functools import cached_property
from threading import Lock

from fullcite.grounding.aligner import Rule, align_quote
from fullcite.grounding.attribution import Attribution
from fullcite.grounding.document import Document
from fullcite.grounding.index import Index
from fullcite.grounding.keys import search_keys
from fullcite.grounding.query import Query
from fullcite.grounding.reranker import Reranker
from fullcite.grounding.scorer import fitted_scorers
from fullcite.grounding.view import Viewer
from fullcite.types.answer import Alignment, Citation
from fullcite.types.source import Source, Span


class Grounder:
    """Made once per request. It prepares the sources as they are needed, and threads may share it."""

    def __init__(self, sources: Sequence[Source], reranker: Reranker | None = None) -> None:
        self._documents = [Document(source) for source in sources]
        self._reranker = reranker
        self._built: Index | None = None
        self._building = Lock()
        self._recent: dict[tuple[str, str | None, str, str], Attribution] = {}

    @property
    def _index(self) -> Index:
        with self._building:
            self._built = self._built or Index([document.source for document in self._documents])
            return self._built

    @cached_property
    def viewer(self) -> Viewer:
        return Viewer(self._index)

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
        return self._attribution(claim, question, preceding, lead_in).citations(prefer, strict)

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
        return self._attribution(claim, question, preceding, lead_in).trim(scores) if scores else []

    def rank(
        self, claim: str, *, question: str | None = None, preceding: Sequence[str] = (), limit: int = 4
    ) -> list[Citation]:
        """The sentences that may be a claim's evidence, best first."""
        return self._attribution(claim, question, preceding, "").ranking(limit)

    def relevance(self, question: str) -> list[float]:
        """For each of `sentences`, the weighted share of the question's words that it has."""
        index = self._index
        weights = {key: index.weight(key) for key in search_keys(question)}
        total = sum(weights.values())
        scores = [0.0] * len(index.spans)
        for key, weight in weights.items():
            for number in index.containing(key):
                scores[number] += weight
        return [min(score / total, 1.0) if score else 0.0 for score in scores]

    def _attribution(
        self, claim: str, question: str | None, preceding: Sequence[str], lead_in: str
    ) -> Attribution:
        # One claim is often ranked for the decoder, attributed, and ranked again for rivals.
        key = claim, question, preceding[-1] if preceding else "", lead_in
        found = self._recent.get(key)
        if found is None:
            if len(self._recent) >= 64:
                self._recent.clear()
            index, scorers = self._index, fitted_scorers(self._reranker is not None)
            found = self._recent[key] = Attribution(index, Query(index, *key), scorers, self._reranker)
        return found
