"""From a claim to the fewest spans that cover it."""

from collections.abc import Collection
from functools import reduce
from math import exp, log
from operator import or_

from fullcite.grounding.clauses import Clause, clauses
from fullcite.grounding.features import Candidate, Hits, additions
from fullcite.grounding.index import Index
from fullcite.grounding.query import Query
from fullcite.grounding.reranker import Reranker
from fullcite.grounding.scorer import Scorers
from fullcite.text.language import is_english
from fullcite.types.answer import Citation

MOST_SPANS = 6
_PLAUSIBLE = 0.5
"""The least sum of two shares of a claim's weighted keys: that in a sentence, and that in its source."""
_CLEARLY_BETTER = 0.15
_WIDE_SEARCH = 48
"""How many sentences a reranker reads when shared words do not narrow them down."""
_RERANKER_SURE = 0.3


class Attribution:
    """The search for one claim's evidence."""

    def __init__(self, index: Index, query: Query, scorers: Scorers, reranker: Reranker | None) -> None:
        self.index, self.query, self.scorers = index, query, scorers
        self._reranker = reranker
        self._hits = Hits(index, query)
        self._shortlists: dict[frozenset[int] | None, list[Candidate]] = {}
        self._reranked: dict[int, float] = {}

    def ranking(self, limit: int) -> list[Citation]:
        ranked = self._by_meaning() or [
            (candidate.number, self._covered([candidate]))
            for place, candidate in enumerate(self.ranked())
            if not place or self._is_plausible(candidate)
        ]
        citations, ceiling = [], 1.0
        for number, score in ranked[:limit]:
            ceiling = min(ceiling, score)
            citations.append(self.index.cite(number, ceiling))
        return citations

    def citations(self, prefer: Collection[str] = ()) -> list[Citation]:
        index = self.index
        preferred = frozenset(owner for owner, source in enumerate(index.sources) if source.id in prefer)
        if alike := self._by_meaning():
            number, score = max(
                alike, key=lambda found: found[1] + _CLEARLY_BETTER * (index.owners[found[0]] in preferred)
            )
            return self._with_headers({number: index.cite(number, score)})

        chosen = self.cover()
        if preferred and any(candidate.owner not in preferred for candidate in chosen):
            named = self.cover(preferred)
            lacks_number = _keys(chosen) & ~_keys(named) & self.query.numbers
            if named and not lacks_number and self._covered(named) >= self._covered(chosen) - _CLEARLY_BETTER:
                chosen = named
        cited = {}
        for candidate in chosen:
            options = self.clauses(candidate, chosen)
            scores = self.scorers.clause([option.features for option in options]) if options else [0.0]
            part = options[scores.index(max(scores))][:2] if max(scores) > 0 else None
            cited[candidate.number] = index.cite(candidate.number, self._covered([candidate]), part)
        return self._with_headers(cited)

    def shortlist(self, owners: frozenset[int] | None = None) -> list[Candidate]:
        """The candidates in all sources or in some, with the reranker's opinion among their features."""
        if owners not in self._shortlists:
            candidates = self._hits.describe(self._hits.shortlist(owners))
            if self._reranker and any(map(self._is_plausible, candidates)):
                scores = self._rerank([candidate.number for candidate in candidates])
                logits = [log((score + 1e-6) / (1 - score + 1e-6)) for score in scores]
                for candidate, score, logit in zip(candidates, scores, logits, strict=True):
                    candidate.features.extend([score, logit, logit - max(logits), exp(logit - max(logits))])
            self._shortlists[owners] = candidates
        return self._shortlists[owners]

    def plausible(self, owners: frozenset[int] | None = None) -> list[Candidate]:
        """The candidates for the main evidence: none, unless at least one shares enough with the claim."""
        query, found = self.query, self.shortlist(owners)
        if not any(map(self._is_plausible, found)):
            return []
        # A short answer's own words count for more than any number of the question's.
        answering = [
            c for c in found if 0 < query.own == c.keys & query.own and c.keys & ~query.own & query.wanted
        ]
        return answering or [
            c for c in found if (c.keys & query.own).bit_count() > 1 or self._is_plausible(c)
        ]

    def ranked(self, owners: frozenset[int] | None = None) -> list[Candidate]:
        query, found = self.query, self.plausible(owners)
        if not found:
            return []
        scores = self.scorers.first([candidate.features for candidate in found])
        found = [c for _, c in sorted(zip(scores, found, strict=True), key=lambda s: (-s[0], s[1].number))]
        if query.refers_back:
            # Of the sentences that fit equally well, take the one about what the pronoun stands for.
            subject = (query.earlier | query.asked) & ~query.own
            equals = [candidate for candidate in found if not found[0].keys & query.wanted & ~candidate.keys]
            best = max(equals, key=lambda candidate: query.weigh(candidate.context & subject))
            found.insert(0, found.pop(found.index(best)))
        return found

    def cover(self, owners: frozenset[int] | None = None) -> list[Candidate]:
        """The best sentence, then those that add enough to it."""
        query, chosen = self.query, self.ranked(owners)[:1]
        while 0 < len(chosen) < MOST_SPANS and (options := self.options(chosen, owners)):
            scores = self.scorers.further(additions(query, options, chosen))
            if max(scores) <= 0:
                # Whatever the scorer says, a whole statement of the claim does not go without its evidence.
                gains = [(option.keys & query.own & ~_keys(chosen)).bit_count() for option in options]
                scores = [gain - max(1, 0.3 * len(c.words)) for gain, c in zip(gains, options, strict=True)]
                if max(scores) <= 0:
                    break
            chosen.append(options[scores.index(max(scores))])
        for candidate in chosen[::-1]:
            others = [other for other in chosen if other is not candidate]
            if others and not candidate.keys & query.wanted & ~_keys(others):
                chosen = others
        return chosen

    def options(self, chosen: list[Candidate], owners: frozenset[int] | None = None) -> list[Candidate]:
        """The sentences that add a key of the claim."""
        query = self.query
        missing, sources = query.own & ~_keys(chosen), {candidate.owner for candidate in chosen}
        return [
            candidate
            for candidate in self.shortlist(owners)
            if candidate.keys & missing
            # A single shared word is chance, unless it is in the same source. A lone number always is.
            if (candidate.keys & query.own).bit_count() > 1
            or (candidate.owner in sources and candidate.keys & missing & ~query.numbers)
        ]

    def clauses(self, candidate: Candidate, chosen: list[Candidate]) -> list[Clause]:
        # The others may be cut down too, so a key that they share stays in the first that has it.
        earlier = _keys(chosen[: chosen.index(candidate)])
        return clauses(self.query, self.index.sentence(candidate.number), candidate, earlier)

    def _is_plausible(self, candidate: Candidate) -> bool:
        query, keys = self.query, candidate.keys
        if query.bare:
            return 0 < query.own == keys & query.own or query.share(keys, query.wanted) >= _PLAUSIBLE / 2
        shared = (keys & query.own).bit_count()
        if shared < 2:
            return 2 * shared >= query.own.bit_count()
        in_source = self._hits.sources[candidate.owner] | candidate.title
        fills_sentence = shared >= 0.4 * len(candidate.words)
        return (
            fills_sentence or query.share(keys, query.own) + query.share(in_source, query.own) >= _PLAUSIBLE
        )

    def _covered(self, chosen: list[Candidate]) -> float:
        query = self.query
        return query.share(_keys(chosen), query.wanted if query.bare else query.own)

    def _by_meaning(self) -> list[tuple[int, float]]:
        """The reranker's choice, for a paraphrase or a translation that shares few words."""
        if not self._reranker or not self.query.keys:
            return []
        best = max((self._covered([candidate]) for candidate in self.plausible()), default=0)
        if best >= 0.4 or (best and self.index.english and is_english(self.query.text)):
            return []
        numbers = self._hits.widest(_WIDE_SEARCH)
        scored = zip(numbers, self._rerank(numbers), strict=True)
        return sorted((found for found in scored if found[1] >= _RERANKER_SURE), key=lambda found: -found[1])

    def _rerank(self, numbers: list[int]) -> list[float]:
        if self._reranker and (new := [number for number in numbers if number not in self._reranked]):
            scores = self._reranker.score(self.query.text, [self.index.readable(number) for number in new])
            self._reranked.update(zip(new, scores, strict=True))
        return [self._reranked[number] for number in numbers]

    def _with_headers(self, cited: dict[int, Citation]) -> list[Citation]:
        """Add each table row's header. The main evidence's source comes first, and each source in its order."""
        index = self.index
        for number, citation in list(cited.items()):
            if (header := index.headers.get(number)) is not None:
                cited.setdefault(header, index.cite(header, citation.score))
        sources = [index.owners[number] for number in cited]
        return [cited[n] for n in sorted(cited, key=lambda n: (sources.index(index.owners[n]), n))]


def _keys(candidates: list[Candidate]) -> int:
    return reduce(or_, [candidate.keys for candidate in candidates], 0)
