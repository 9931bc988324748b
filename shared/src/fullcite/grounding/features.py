"""Shortlists sentences for a claim, and describes them in numbers for the fitted scorer."""

import heapq
from collections import defaultdict
from collections.abc import Collection, Sequence
from math import log, log1p
from typing import NamedTuple

from rapidfuzz.distance import LCSseq

from fullcite.grounding.index import Index
from fullcite.grounding.keys import has_key
from fullcite.grounding.query import Query
from fullcite.text.lexicon import PRONOUNS

SHORTLIST = 8
_OUTCLASSED = 0.5


class Candidate(NamedTuple):
    number: int
    owner: int
    words: list[str]
    keys: int
    """The query's keys that the sentence has."""
    pairs: int
    """The claim's pairs of neighbouring words that it has, as a bit mask."""
    title: int
    """The keys in its source's title and in the headings above it."""
    headed: int
    """The keys in those headings."""
    context: int
    """The keys in the sentence, the one before it or the title."""
    features: list[float]


class Hits:
    """Which keys of a query each sentence and each source has."""

    def __init__(self, index: Index, query: Query) -> None:
        self.index, self.query = index, query
        self.sentences: dict[int, int] = defaultdict(int)
        self._scores: dict[int, float] = defaultdict(float)
        self.sources: dict[int, int] = defaultdict(int)
        topics: dict[int, float] = defaultdict(float)
        for place, key in enumerate(query.keys):
            bit, numbers = 1 << place, index.containing(key)
            weight = query.weigh(bit) * (1 if bit & query.wanted else 0.3)
            for number in numbers:
                self.sentences[number] |= bit
                self._scores[number] += weight
            for owner, often in index.frequencies(key):
                self.sources[owner] |= bit
                topics[owner] += often * (2 if bit & query.asked else 1)
        best = max(topics.values(), default=1)
        self.topics = {owner: topic / best for owner, topic in topics.items()}
        """How much each source is about the claim and the question; 1 for the one that is most."""
        for number in self._scores.keys() & index.leads.keys():
            # A row or an item that is found only by its header or lead-in is about something else.
            own = query.found_in(index.own_texts[number]) & query.wanted & ~query.units
            if not own and index.leads[number].kind != "question":
                del self._scores[number]

    def shortlist(self, owners: Collection[int] | None = None, size: int = SHORTLIST) -> list[int]:
        """The sentences that match best, and those that best fill the gaps of the first."""
        index, query = self.index, self.query
        bonus = {
            owner: 0.3 * query.weigh(keys & query.wanted) + 4 * self.topics[owner]
            for owner, keys in self.sources.items()
            if owners is None or owner in owners
        }
        texts, owner_of = index.texts, index.owners
        scores = {
            number: score / (1 + len(texts[number]) / 2000) + bonus[owner_of[number]]
            for number, score in self._scores.items()
            if owner_of[number] in bonus
        }
        ranked = sorted(scores, key=scores.__getitem__, reverse=True)[: 5 * size]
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

    def describe(self, numbers: Sequence[int], lean: bool) -> list[Candidate]:
        """`lean` leaves out the sentences that have a small part of the best one's keys, and no other."""
        index, query, share = self.index, self.query, self.query.share
        wanted, found = query.wanted, self.sentences
        titles = {owner: query.found_in(index.titles[owner]) for owner in {index.owners[n] for n in numbers}}
        in_source = {
            owner: share(self.sources.get(owner, 0) | title, wanted) for owner, title in titles.items()
        }
        on_topic = {
            owner: share(self.sources.get(owner, 0) | title, query.asked) for owner, title in titles.items()
        }
        best_source, best_topic = max(in_source.values(), default=0), max(on_topic.values(), default=0)
        best = max((share(found.get(number, 0), wanted) for number in numbers), default=0)
        held = max([found.get(number, 0) & wanted for number in numbers], key=query.weigh, default=0)
        candidates = []
        for number in numbers:
            owner, keys = index.owners[number], found.get(number, 0)
            if lean and not keys & wanted & ~held and share(keys, wanted) < _OUTCLASSED * best:
                continue
            words, pairs = _words_and_pairs(index, query, number)
            headed, last = 0, index.sentence(number)[-1]
            for heading in index.headings(number):
                headed |= found.get(heading, 0) if heading != number else 0
            title = titles[owner] | headed
            in_order = LCSseq.similarity(query.words, words)
            place = number - index.firsts[owner]
            before = found.get(number - 1, 0) if place else 0
            after = found.get(number + 1, 0) if index.owners[number + 1 : number + 2] == [owner] else 0
            covered = share(keys, wanted)
            features = [
                covered,
                covered - best,
                share(keys | title, wanted),
                share(keys, wanted & ~title),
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
                share(title, wanted | query.asked),
                share(before, wanted),
                share(before & ~keys, wanted | query.asked | query.earlier),
                share(after, wanted),
                1 / (1 + place),
                float(not PRONOUNS.isdisjoint(words[:2])),
                float(last.isalnum() or last in "?？"),
                on_topic[owner] - best_topic,
                self.topics.get(owner, 0),
                max(len(words) / 50 - 1, 0),
            ]
            context = keys | before | title
            candidates.append(Candidate(number, owner, words, keys, pairs, title, headed, context, features))
        return candidates


def sole_match(index: Index, query: Query, owners: Collection[int]) -> Candidate | None:
    """The one sentence that has all of a claim's keys, if there is just one. It needs no scoring.

    Of several, it is the one in the sources `owners`.
    """
    keys = query.keys[: query.wanted.bit_length()]
    if query.own.bit_count() < 3:
        return None
    numbers = index.containing(max(keys, key=len))
    for key in keys:
        numbers = [number for number in numbers if has_key(index.texts[number], key)]
    numbers = [number for number in numbers if index.owners[number] in owners] or numbers
    if len(numbers) != 1:
        return None
    words, pairs = _words_and_pairs(index, query, numbers[0])
    return Candidate(numbers[0], index.owners[numbers[0]], words, query.wanted, pairs, 0, 0, query.wanted, [])


def _words_and_pairs(index: Index, query: Query, number: int) -> tuple[list[str], int]:
    words = index.texts[number].split()
    text = f" {' '.join(words)} "
    return words, sum([1 << place for place, pair in enumerate(query.pairs) if pair in text])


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
