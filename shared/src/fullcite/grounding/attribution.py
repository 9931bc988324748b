"""From a claim to the fewest spans that cover it."""

from collections.abc import Collection
from functools import cached_property, reduce
from math import exp, log
from operator import or_

from fullcite.grounding.clauses import DENIALS, clause
from fullcite.grounding.context import in_context
from fullcite.grounding.features import Candidate, additions, describe, sole_match
from fullcite.grounding.hits import Hits
from fullcite.grounding.index import Index
from fullcite.grounding.query import Query
from fullcite.grounding.reranker import Reranker
from fullcite.grounding.scorer import Scorers
from fullcite.text.language import is_english
from fullcite.text.lexicon import STOP_WORDS
from fullcite.text.words import is_unspaced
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
        self._shortlists: dict[frozenset[int] | None, list[Candidate]] = {}
        self._reranked: dict[tuple[str, int], float] = {}

    @cached_property
    def _hits(self) -> Hits:
        return Hits(self.index, self.query)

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

    def citations(self, prefer: Collection[str] = (), strict: bool = False) -> list[Citation]:
        index, query = self.index, self.query
        preferred = frozenset(owner for owner, source in enumerate(index.sources) if source.id in prefer)
        sole = sole_match(index, self.query, preferred)
        if not sole and (alike := self._by_meaning()):
            number, score = max(
                alike, key=lambda found: found[1] + _CLEARLY_BETTER * (index.owners[found[0]] in preferred)
            )
            return in_context(index, query, {number: index.cite(number, score)}, self.query.own)

        chosen = [sole] if sole else self.cover()
        if preferred and any(candidate.owner not in preferred for candidate in chosen):
            named = self.cover(preferred)
            lacks_number = _keys(chosen) & ~_keys(named) & self.query.numbers
            if named and not lacks_number and self._covered(named) >= self._covered(chosen) - _CLEARLY_BETTER:
                chosen = named
        if strict and chosen and chosen[0].owner not in preferred and not self._convinces(chosen):
            return []
        return self._cite(chosen, [self._covered([candidate]) for candidate in chosen])

    def trim(self, scores: dict[int, float]) -> list[Citation]:
        return self._cite(describe(self._hits, list(scores), lean=False), list(scores.values()))

    def _cite(self, chosen: list[Candidate], scores: list[float]) -> list[Citation]:
        index, query = self.index, self.query
        cited, earlier = {}, 0
        for candidate, score in zip(chosen, scores, strict=True):
            number = candidate.number
            # The others may be cut down too, so a key that they share stays in the first that has it.
            part = (
                None if number in index.leads else clause(query, index.sentence(number), candidate, earlier)
            )
            cited[number] = index.cite(number, score, part)
            earlier |= candidate.keys
        return in_context(index, query, cited, self.query.own & ~_keys(chosen))

    def shortlist(self, owners: frozenset[int] | None = None) -> list[Candidate]:
        """The candidates in all sources or in some, with the reranker's opinion among their features."""
        if owners not in self._shortlists:
            candidates = describe(self._hits, self._hits.shortlist(owners), lean=not self._reranker)
            if self._reranker and any(map(self._is_plausible, candidates)):
                scores = self._rerank(self.query.on_topic, [candidate.number for candidate in candidates])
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
        if len(found) < 2:
            return found
        scores = self.scorers.first([candidate.features for candidate in found])
        found = [c for _, c in sorted(zip(scores, found, strict=True), key=lambda s: (-s[0], s[1].number))]
        keys, first = found[0].keys & query.wanted, found[0].number
        equals = [c for c in found if c.keys & query.wanted == keys or first in self.index.headings(c.number)]
        if len(equals) > 1:
            found.insert(0, found.pop(found.index(max(equals, key=self._fidelity))))
        return found

    def _fidelity(self, candidate: Candidate) -> tuple[float, ...]:
        """Tells apart sentences with the same keys, by what the scorer is too coarse to see."""
        query = self.query
        subject = (query.earlier | query.asked) & ~query.own if query.refers_back else 0
        return (
            query.weigh((candidate.keys | candidate.title) & query.wanted),
            query.weigh(candidate.context & subject),
            len(_as_written(query.claim) & _as_written(self.index.sentence(candidate.number))),
            query.bare or DENIALS.isdisjoint(query.words) == DENIALS.isdisjoint(candidate.words),
            query.weigh(candidate.context & query.wanted) if len(candidate.words) < 8 else 0,
        )

    def _convinces(self, chosen: list[Candidate]) -> bool:
        """Whether the spans have most of the claim, or so much of it that chance is no explanation."""
        query, main = self.query, chosen[0]
        if query.bare and 0 < query.own == main.keys & query.own:
            return True
        wanted = (query.bare and query.wanted & ~query.own) or query.own
        figures = main.keys & query.numbers
        wanted = wanted if figures else wanted & ~query.units
        nearby = reduce(or_, [candidate.keys | candidate.title for candidate in chosen], main.context)
        # Where keys are pairs of characters, one word makes several.
        enough = 5 if is_unspaced(query.keys[0]) else 3
        # A question has words to spare, and a table leaves out the verb.
        terse = (query.bare or main.number in self.index.leads) and (main.keys & wanted).bit_count() > 1
        return (
            2 * (nearby & wanted).bit_count() + terse > wanted.bit_count()
            or (main.keys & wanted).bit_count() + figures.bit_count() >= enough
            or (wanted.bit_count() > 4 and self._is_on_topic(main))
            or self._rerank(query.text, [main.number])[0] >= _RERANKER_SURE
        )

    def _is_on_topic(self, candidate: Candidate) -> bool:
        """Whether its source has most of the claim or of the question."""
        query, keys = self.query, self._hits.sources[candidate.owner] | candidate.title
        return max(query.share(keys, query.own), query.share(keys, query.asked)) > 0.5

    def cover(self, owners: frozenset[int] | None = None) -> list[Candidate]:
        """The best sentence, then those that add enough to it."""
        query, chosen = self.query, self.ranked(owners)[:1]
        while 0 < len(chosen) < MOST_SPANS and (options := self.options(chosen, owners)):
            scores = self.scorers.further(additions(query, options, chosen))
            if max(scores) <= 0:
                # Whatever the scorer says, a whole statement of the claim does not go without its evidence.
                gains = [(option.keys & self._missing(chosen)).bit_count() for option in options]
                scores = [gain - max(1, 0.3 * len(c.words)) for gain, c in zip(gains, options, strict=True)]
                if max(scores) <= 0:
                    break
            chosen.append(options[scores.index(max(scores))])
        for candidate in chosen[::-1]:
            others = [other for other in chosen if other is not candidate]
            if others and self._is_redundant(candidate, others):
                chosen = others
        return chosen

    def _is_redundant(self, candidate: Candidate, others: list[Candidate]) -> bool:
        query = self.query
        alone = candidate.keys & query.wanted & ~_keys(others)
        if (alone & ~query.units).bit_count() > 1 or alone & query.names or not _keys(others) & query.numbers:
            return not alone
        # One more word is not worth a sentence about other figures, such as those of another year.
        return not alone or (not candidate.keys & query.numbers and any(map(str.isdigit, candidate.words)))

    def options(self, chosen: list[Candidate], owners: frozenset[int] | None = None) -> list[Candidate]:
        """The sentences that add a key of the claim."""
        query = self.query
        missing, sources = self._missing(chosen), {candidate.owner for candidate in chosen}
        return [
            candidate
            for candidate in self.shortlist(owners)
            if candidate.keys & missing
            # A heading speaks only of what stands under it, and is added for that later.
            if candidate.number not in self.index.headings(candidate.number) or len(candidate.words) > 5
            # A single shared word is chance, unless it is in the same source. A lone number always is.
            if (candidate.keys & query.own & ~(0 if candidate.pairs else query.units)).bit_count() > 1
            or (candidate.owner in sources and candidate.keys & missing & ~query.numbers)
        ]

    def _missing(self, chosen: list[Candidate]) -> int:
        """The keys worth another span. A unit is not, without its number."""
        headed = reduce(or_, [candidate.headed for candidate in chosen])
        return self.query.own & ~(_keys(chosen) | headed | self.query.units)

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
        scored = zip(numbers, self._rerank(self.query.text, numbers), strict=True)
        return sorted((found for found in scored if found[1] >= _RERANKER_SURE), key=lambda found: -found[1])

    def _rerank(self, text: str, numbers: list[int]) -> list[float]:
        """All 0 if there is no reranker."""
        if self._reranker and (new := [number for number in numbers if (text, number) not in self._reranked]):
            scores = self._reranker.score(text, [self.index.readable(number) for number in new])
            self._reranked.update({(text, n): score for n, score in zip(new, scores, strict=True)})
        return [self._reranked.get((text, number), 0.0) for number in numbers]


def _as_written(text: str) -> set[str]:
    """Its content words with their endings and signs: "internal" is not "international", nor "C++" "C#"."""
    return {word.strip(".,;:!?\"'()*`") for word in text.lower().split()} - STOP_WORDS


def _keys(candidates: list[Candidate]) -> int:
    return reduce(or_, [candidate.keys for candidate in candidates], 0)
