"""Shortlists sentences for a claim, and describes them in numbers for the fitted scorer."""

import heapq
from collections import defaultdict
from collections.abc import Collection, Sequence
from math import log, log1p
from typing import NamedTuple

from rapidfuzz.distance import LCSseq

from fullcite.grounding.index import Index
from fullcite.grounding.query import Query
from fullcite.text.lexicon import PRONOUNS

SHORTLIST = 8


class Candidate(NamedTuple):
    number: int
    owner: int
    words: list[str]
    keys: int
    """The query's keys that the sentence has."""
    pairs: int
    """The claim's pairs of neighbouring words that it has, as a bit mask."""
    title: int
    """The keys in its source's title."""
    context: int
    """The keys in the sentence, the one before it or the title."""
    features: list[float]


class Hits:
    """Which keys of a query each sentence and each source has."""

    def __init__(self, index: Index, query: Query) -> None:
        self.index, self.query = index, query
        self.sentences: dict[int, int] = defaultdict(int)
        self._scores: dict[int, float] = defaultdict(float)
        for place, (key, weight) in enumerate(zip(query.keys, query.weights, strict=True)):
            bit = 1 << place
            weight *= 1 if bit & query.wanted else 0.3
            for number in index.containing(key):
                self.sentences[number] |= bit
                self._scores[number] += weight
        self.sources: dict[int, int] = defaultdict(int)
        for number, keys in self.sentences.items():
            self.sources[index.owners[number]] |= keys

    def shortlist(self, owners: Collection[int] | None = None, size: int = SHORTLIST) -> list[int]:
        """The sentences that match best, and those that best fill the gaps of the first."""
        index, query = self.index, self.query
        scores = {
            number: score / (1 + len(index.texts[number]) / 2000)
            + 0.3 * query.weigh(self.sources[owner] & query.wanted)
            for number, score in self._scores.items()
            for owner in [index.owners[number]]
            if owners is None or owner in owners
        }
        ranked = heapq.nlargest(5 * size, scores, key=scores.__getitem__)
        if len(ranked) <= size:
            return ranked
        chosen, rest = ranked[: size - 3], ranked[size - 3 :]
        missing = query.wanted & ~self.sentences[chosen[0]]
        rest.sort(key=lambda number: -query.weigh(self.sentences[number] & missing) - 0.3 * scores[number])
        return chosen + rest[:3]

    def widest(self, size: int) -> list[int]:
        """The sentences that match at all, then the opening ones of each source."""
        index = self.index
        return heapq.nsmallest(
            size,
            range(len(index.texts)),
            key=lambda n: (-self._scores.get(n, 0), n - index.firsts[index.owners[n]], index.texts[n]),
        )

    def describe(self, numbers: Sequence[int]) -> list[Candidate]:
        index, query, share = self.index, self.query, self.query.share
        wanted, found = query.wanted, self.sentences
        titles = {owner: query.found_in(index.titles[owner]) for owner in {index.owners[n] for n in numbers}}
        in_source = {
            owner: share(self.sources.get(owner, 0) | title, wanted) for owner, title in titles.items()
        }
        on_topic = {
            owner: share(self.sources.get(owner, 0) | title, query.asked) for owner, title in titles.items()
        }
        best_source = max(in_source.values(), default=0)
        best = max((share(found.get(number, 0), wanted) for number in numbers), default=0)
        candidates = []
        for number in numbers:
            owner, keys = index.owners[number], found.get(number, 0)
            words = index.texts[number].split()
            text = f" {' '.join(words)} "
            pairs = sum([1 << place for place, pair in enumerate(query.pairs) if pair in text])
            in_order = LCSseq.similarity(query.words, words)
            place = number - index.firsts[owner]
            before = found.get(number - 1, 0) if place else 0
            after = found.get(number + 1, 0) if index.owners[number + 1 : number + 2] == [owner] else 0
            covered = share(keys, wanted)
            features = [
                covered,
                covered - best,
                share(keys | titles[owner], wanted),
                share(keys, wanted & ~titles[owner]),
                share(keys, query.own & ~query.asked),
                share(keys, query.numbers),
                share(keys, query.names),
                share(keys, query.asked & ~wanted),
                share(keys, query.earlier & ~wanted),
                log1p((keys & wanted).bit_count()),
                (keys & wanted).bit_count() / (len(words) + 2),
                pairs.bit_count() / (len(query.pairs) + 1),
                in_order / (len(query.words) + 1),
                in_order / (len(words) + 1),
                log1p(len(words)),
                log1p(wanted.bit_count()),
                in_source[owner],
                in_source[owner] - best_source,
                share(titles[owner], wanted | query.asked),
                share(before, wanted),
                share(before & ~keys, wanted | query.asked | query.earlier),
                share(after, wanted),
                1 / (1 + place),
                float(not PRONOUNS.isdisjoint(words[:2])),
                float(index.sentence(number)[-1].isalnum() or index.sentence(number)[-1] in "?？"),
                on_topic[owner] - max(on_topic.values()),
            ]
            context = keys | before | titles[owner]
            candidates.append(Candidate(number, owner, words, keys, pairs, titles[owner], context, features))
        return candidates


def additions(
    query: Query, candidates: Sequence[Candidate], chosen: Sequence[Candidate]
) -> list[list[float]]:
    """Each candidate's features, followed by what it would add to the sentences chosen so far."""
    keys = pairs = titles = 0
    for taken in chosen:
        keys, pairs, titles = keys | taken.keys, pairs | taken.pairs, titles | taken.title
    wanted, share = query.wanted, query.share
    covered = share(keys, wanted)
    rows = []
    for candidate in candidates:
        new = candidate.keys & ~keys & wanted
        distances = [
            abs(candidate.number - taken.number) for taken in chosen if taken.owner == candidate.owner
        ]
        gain = [
            log(len(chosen)),
            covered,
            share(new, wanted),
            share(new, wanted & ~keys),
            share(new & ~titles, wanted),
            share(new & ~query.asked, wanted),
            log1p(new.bit_count()),
            float(bool(new & query.numbers)),
            log1p((new & query.names).bit_count()),
            (candidate.pairs & ~pairs).bit_count() / (len(query.pairs) + 1),
            log1p((candidate.pairs & ~pairs).bit_count()),
            float(bool(distances)),
            1 / min(distances) if distances else 0.0,
            candidate.features[0] - chosen[0].features[0],
            chosen[0].features[12],
            chosen[0].features[14],
        ]
        rows.append(candidate.features + gain)
    return rows
