"""The units of a request's sources, searchable by word."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate

from fullcite.grounding.keys import find_key, search_keys
from fullcite.text.layout import Lead
from fullcite.text.units import Units
from fullcite.text.words import spaced_all
from fullcite.types.answer import Citation
from fullcite.types.source import Source

_MOST_REMEMBERED = 4096


class Index:
    """Units are numbered across all sources, in order."""

    def __init__(self, sources: Sequence[Source]) -> None:
        self.sources = sources
        self._positions = {source.id: owner for owner, source in enumerate(sources)}
        self.owners: list[int] = []
        """The position of each sentence's source."""
        self.spans: list[tuple[int, int]] = []
        self.firsts = [0]
        """The first sentence of each source, then the number of sentences."""
        self.leads: dict[int, Lead] = {}
        self.units: list[Units] = []
        self.titles = spaced_all([" ".join(filter(None, (one.title, one.section))) for one in sources])
        self.texts: list[str] = []
        """The words to search. A sentence has those of its lead, too."""
        for owner, source in enumerate(sources):
            units = Units(source.text, len(self.spans))
            self.units.append(units)
            self.owners += [owner] * len(units.spans)
            self.spans += units.spans
            self.firsts.append(len(self.spans))
            self.texts += spaced_all(units.searchable())
            self.leads |= units.leads
        self.own_texts = {n: self.texts[n] for item, lead in self.leads.items() for n in (item, lead.number)}
        """The words of the sentences that lead or are led, each by itself."""
        for number, lead in self.leads.items():
            self.texts[number] = self.own_texts[lead.number] + self.own_texts[number]
        for lead in self.leads.values():
            if lead.kind != "lead-in":
                self.texts[lead.number] = ""  # A header or a question asserts nothing.
        self._joined = "\n".join(self.texts)
        self._ends = list(accumulate([len(text) + 1 for text in self.texts]))
        self._postings: dict[str, list[int]] = {}

    def sentence(self, number: int) -> str:
        start, end = self.spans[number]
        return self.sources[self.owners[number]].text[start:end]

    def headings(self, number: int) -> tuple[int, ...]:
        return self.units[self.owners[number]].headings(number)

    def readable(self, number: int) -> str:
        """A unit with its context, as a model should read it."""
        units = self.units[self.owners[number]]
        return " ".join([*units.context(number), units.readable(number)])

    def touching(self, citation: Citation) -> range:
        """The units that a citation has words of."""
        owner = self._positions[citation.doc_id]
        low, high = self.firsts[owner : owner + 2]
        first = bisect_right(self.spans, citation.start, low, high, key=lambda span: span[1])
        return range(first, bisect_left(self.spans, (citation.end, 0), first, high))

    def cite(self, number: int, score: float, part: tuple[int, int] | None = None) -> Citation:
        """Cite a sentence, or the part of it between two offsets."""
        start, end = self.spans[number]
        if part:
            start, end = start + part[0], start + part[1]
        return Citation.of(self.sources[self.owners[number]], start, end, "attributed", min(score, 1.0))

    def keys(self, text: str) -> list[str]:
        return search_keys(text)

    def containing(self, key: str) -> list[int]:
        """The sentences that have a key. A scan is far cheaper than indexing words that nobody asks for."""
        found = self._postings.get(key)
        if found is None:
            if len(self._postings) > _MOST_REMEMBERED:
                self._postings.clear()
            numbers = {bisect_right(self._ends, at) for at in find_key(self._joined, key)}
            found = self._postings[key] = sorted(numbers)
        return found

    def weight(self, key: str) -> float:
        """Rare keys weigh more."""
        return math.log((len(self.texts) + 8) / (max(len(self.containing(key)), 1) + 0.5))
