"""From a claim to the fewest units that cover its words. Units go by their numbers in the index."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from math import fsum

from fullcite.grounding.index import Index
from fullcite.grounding.keys import AMOUNTS, is_number, keys_in
from fullcite.text.lexicon import PRONOUNS
from fullcite.text.words import blank_markup, is_unspaced, words

_MOST_KEYS = 300
_SHORTLIST = 12
_MOST_SPANS = 6
_WORTH_A_SPAN = 0.3


class Search:
    """For one claim. `own` are its keys, and `wanted` adds those of the words that it leans on."""

    def __init__(self, index: Index, claim: str, question: str, preceding: Sequence[str], lead_in: str):
        self._index, self.words, self._written = index, words(claim), _as_written(claim)
        self.own = set(index.keys(claim)[:_MOST_KEYS])
        self.figures = set(filter(is_number, self.own))
        short = len(self.words) <= 4
        self._bare = self.own <= self.figures | AMOUNTS or (short and bool(question) and claim.istitle())
        """It is no statement by itself: "Yes.", "308", "Paris" or "That is five weeks."."""
        refers_back = not question or not PRONOUNS.isdisjoint(self.words[:3])
        previous = preceding[-1] if preceding and refers_back else ""
        leaned_on = lead_in or ((previous or question) if self._bare or short or len(self.own) <= 2 else "")
        self.wanted = self.own.union(index.keys(leaned_on)[:_MOST_KEYS])
        # Given the question, a reranker finds its answer, whatever the claim says.
        self.text = f"{leaned_on if self._bare else lead_in} {blank_markup(claim)}".strip()
        self._topic = set(index.keys(f"{question} {previous}")[:_MOST_KEYS])
        self._having = {key: set(index.containing(key)) for key in self.wanted | self._topic}
        self._weights = {key: index.weight(key) for key in self._having}
        self._owners = {key: {index.owners[n] for n in found} for key, found in self._having.items()}

    def keys(self, *numbers: int) -> set[str]:
        return {key for key, having in self._having.items() if not having.isdisjoint(numbers)}

    def covered(self, *numbers: int) -> float:
        return self._share(self.keys(*numbers), self.wanted if self._bare else self.own)

    def shortlist(self, owners: Collection[int] = ()) -> list[int]:
        """The units with most keys, in all sources or in some, and the best for each key of the claim."""
        totals: dict[int, float] = defaultdict(float)
        for key in sorted(self._having):
            for number in self._index.containing(key):
                if not owners or self._index.owners[number] in owners:
                    totals[number] += self._weights[key] * (1 if key in self.wanted else 0.3)
        found = sorted(totals, key=totals.__getitem__, reverse=True)
        best = [next(filter(self._having[key].__contains__, found), None) for key in self.own]
        listed = {*found[:_SHORTLIST], *best}
        return [number for number in found if number in listed and self._matches_itself(number)]

    def ranked(self, shortlist: list[int]) -> list[int]:
        """Those that may be the main evidence, best first."""
        return sorted(filter(self._is_plausible, shortlist), key=self._score, reverse=True)

    def cover(self, owners: Collection[int] = ()) -> list[int]:
        """The best unit, then each that adds enough to those before it."""
        shortlist = self.shortlist(owners)
        chosen = self.ranked(shortlist)[:1]
        while 0 < len(chosen) < _MOST_SPANS:
            best = max(shortlist, key=lambda number: self._gain(number, chosen))
            if self._gain(best, chosen) < _WORTH_A_SPAN:
                break
            chosen.append(best)
        return chosen

    def convinces(self, chosen: list[int]) -> bool:
        """Whether the units and their source have so much of the claim that chance is no explanation."""
        main, keys = chosen[0], self.keys(chosen[0])
        wanted = (self._bare and self.wanted - self.own) or self.own
        wanted = wanted if keys & self.figures else wanted - AMOUNTS
        # A question has words to spare, and a table leaves out the verb.
        terse = (self._bare or main in self._index.leads) and len(keys & wanted) > 1
        # Where keys are pairs of characters, one word makes several.
        enough, long = (5, 9) if any(map(is_unspaced, wanted)) else (3, 5)
        on_topic = self._bare or self.covered(*chosen) + self._share(self._in_source(main), self.own) >= 0.55
        return on_topic and (
            (bool(self.own) and self.own <= keys)
            or 2 * len((self.keys(*chosen) | self._in_title(main)) & wanted) + terse > len(wanted)
            or len(keys & wanted) + len(keys & self.figures) >= enough
            or len(wanted) >= long
        )

    def _score(self, number: int) -> float:
        """The right source matters as much as the right words. The exact wording tells near twins apart."""
        keys, in_source, everything = self.keys(number), self._in_source(number), self.wanted | self._topic
        as_written = self._written & _as_written(self._index.sentence(number))
        return (
            self._share(keys if keys & self.figures else keys - AMOUNTS, self.wanted)
            + self._share(in_source, self.wanted)
            + self._share(self._in_title(number), everything)
            + 0.5 * self._share(in_source, self._topic)
            + 0.5 * len(as_written) / (len(self._written) + 1)
            + 0.1 * self._share(keys, self.figures)
        )

    def _gain(self, number: int, chosen: list[int]) -> float:
        """The share of the claim that a unit adds, and more if it is short or near the others."""
        index, keys, owner = self._index, self.keys(number), self._index.owners[number]
        headings = [heading for taken in chosen for heading in index.headings(taken)]
        new = (keys & self.own) - self.keys(*chosen, *headings) - AMOUNTS
        near = max(0.05 + 0.1 / (abs(number - n) or 1) if index.owners[n] == owner else 0 for n in chosen)
        # One word is chance in another source, as a number is anywhere, or a word beside other figures.
        by_chance = len(keys & self.own - AMOUNTS) < 2 and (not near or new <= self.figures)
        other_digits = self.figures and not keys & self.figures and any(map(str.isdigit, index.texts[number]))
        # A heading speaks only of what stands under it, and comes with that as context.
        if not new or by_chance or (other_digits and len(new) < 2) or number in index.headings(number):
            return 0
        return self._share(new, self.own) + 0.5 * len(new) / len(index.texts[number].split()) + near

    def _is_plausible(self, number: int) -> bool:
        shared = len(self.keys(number) & self.own)
        if self._bare:
            return 0 < shared == len(self.own) or self.covered(number) >= 0.25
        return shared >= min(2, len(self.own) / 2)

    def _matches_itself(self, number: int) -> bool:
        """A row or an item that is found only by its header or lead-in is about something else."""
        lead, texts = self._index.leads.get(number), self._index.own_texts
        return not lead or lead.kind == "question" or bool(keys_in(texts[number], self.wanted - AMOUNTS))

    def _in_title(self, number: int) -> set[str]:
        title = self._index.titles[self._index.owners[number]]
        return keys_in(title, self._having) | self.keys(*self._index.headings(number))

    def _in_source(self, number: int) -> set[str]:
        owner = self._index.owners[number]
        return {key for key, owners in self._owners.items() if owner in owners} | self._in_title(number)

    def _share(self, found: set[str], of: set[str]) -> float:
        # An exact sum, so that the order of a set cannot break a tie.
        return fsum(self._weights[key] for key in found & of) / (fsum(self._weights[key] for key in of) or 1)


def _as_written(text: str) -> set[str]:
    """Words with their endings and signs: "internal" is not "international", nor "C++" "C#"."""
    return {word.strip(".,;:!?\"'()*`") for word in text.lower().split()}
