"""Finds the few sentences that are worth a closer look."""

import heapq
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection
from itertools import islice

from fullcite.grounding.index import Index
from fullcite.grounding.query import Query

SHORTLIST = 8
_COMMON = 200
"""A key that more sentences have is looked up for the contenders alone, so that large sources stay quick."""


class Hits:
    """Which keys of a query each sentence and each source has."""

    def __init__(self, index: Index, query: Query) -> None:
        self.index, self.query = index, query
        self.sources: dict[int, int] = defaultdict(int)
        self._common: list[tuple[int, float, list[int]]] = []
        rare: dict[int, int] = {}
        scores: dict[int, float] = {}
        topics: dict[int, float] = defaultdict(float)
        for place, key in enumerate(query.keys):
            bit, numbers = 1 << place, index.containing(key)
            if not numbers:
                continue
            weight = query.weigh(bit) * (1 if bit & query.wanted else 0.3)
            if len(numbers) > _COMMON:
                self._common.append((bit, weight, numbers))
            else:
                for number in numbers:
                    rare[number] = rare.get(number, 0) | bit
                    scores[number] = scores.get(number, 0) + weight
            for owner, often in index.frequencies(key):
                self.sources[owner] |= bit
                topics[owner] += often * (2 if bit & query.asked else 1)
        self._rare, self._scores = rare, scores
        best = max(topics.values(), default=1)
        self.topics = {owner: topic / best for owner, topic in topics.items()}
        """How much each source is about the claim and the question; 1 for the one that is most."""

    def keys_in(self, number: int) -> int:
        keys = self._rare.get(number, 0)
        for bit, _, numbers in self._common:
            keys |= bit * _has(numbers, number)
        return keys

    def shortlist(self, owners: Collection[int] | None = None, size: int = SHORTLIST) -> list[int]:
        """The sentences that match best, and those that best fill the gaps of the first."""
        query, texts, owner_of = self.query, self.index.texts, self.index.owners
        bonus = {
            owner: 0.3 * query.weigh(keys & query.wanted) + 4 * self.topics[owner]
            for owner, keys in self.sources.items()
            if owners is None or owner in owners
        }
        scores = {
            number: score / (1 + len(texts[number]) / 2000) + bonus[owner_of[number]]
            for number, score in self._contenders(bonus).items()
            if owner_of[number] in bonus
        }
        ranked = sorted(scores, key=scores.__getitem__, reverse=True)
        ranked = list(islice(filter(self._matches_itself, ranked) if self.index.leads else ranked, 5 * size))
        if len(ranked) <= size:
            return ranked
        chosen, rest = ranked[: size - 3], ranked[size - 3 :]
        missing = query.wanted & ~self.keys_in(chosen[0])
        rest.sort(key=lambda number: -query.weigh(self.keys_in(number) & missing) - 0.3 * scores[number])
        return chosen + rest[:3]

    def widest(self, size: int) -> list[int]:
        """The sentences that match at all, then the opening ones of each source."""
        index, scores = self.index, self._contenders(self.sources)
        return heapq.nsmallest(
            size,
            (number for number, text in enumerate(index.texts) if text),
            key=lambda n: (-scores.get(n, 0), n - index.firsts[index.owners[n]], index.texts[n]),
        )

    def _contenders(self, owners: Collection[int]) -> dict[int, float]:
        """The summed weight of each sentence's keys. With common keys, only for those that may win."""
        if not self._common:
            return self._scores
        scores, owner_of = self._scores, self.index.owners
        lists = sorted((numbers for bit, _, numbers in self._common if bit & self.query.wanted), key=len)
        pool: set[int] = set()
        for numbers in lists:
            pool = pool.intersection(numbers) or pool or {n for n in numbers if owner_of[n] in owners}
        by_rare = heapq.nlargest(
            _COMMON, (n for n in scores if owner_of[n] in owners), key=scores.__getitem__
        )
        return {
            n: scores.get(n, 0) + sum([weight for _, weight, numbers in self._common if _has(numbers, n)])
            for n in [*by_rare, *heapq.nsmallest(5 * SHORTLIST, pool)]
        }

    def _matches_itself(self, number: int) -> bool:
        """A row or an item that is found only by its header or lead-in is about something else."""
        lead, query = self.index.leads.get(number), self.query
        if not lead or lead.kind == "question":
            return True
        return bool(query.found_in(self.index.own_texts[number], query.wanted & ~query.units))


def _has(numbers: list[int], number: int) -> bool:
    at = bisect_left(numbers, number)
    return at < len(numbers) and numbers[at] == number
