"""What to look for, given a claim and the words around it."""

import re
from itertools import pairwise

from fullcite.grounding.index import Index, search_keys
from fullcite.text.lexicon import NUMBER_WORDS, PRONOUNS, REPLIES, SCALES, UNITS
from fullcite.text.words import blank_markup, content_words, words

_AMOUNT_WORDS = {*NUMBER_WORDS, *SCALES, *UNITS}
_CAPITALISED = re.compile(r"(?<=\s)[^\W\da-z_]\w+")


class Query:
    """A claim's search keys and their weights. Sets of keys are bit masks."""

    def __init__(
        self, index: Index, claim: str, question: str | None, previous: str = "", lead_in: str = ""
    ) -> None:
        self.words = words(claim)
        self.pairs = [f" {left} {right} " for left, right in pairwise(self.words[:200])]
        content = [word for word in content_words(claim) if word not in REPLIES]
        own = search_keys(claim, skip=REPLIES)
        asked, led = search_keys(question or ""), search_keys(lead_in)
        earlier = search_keys(previous)

        amount = all(word.isdigit() or word in _AMOUNT_WORDS for word in content)
        self.bare = amount or (len(self.words) <= 4 and bool(question) and claim.istitle())
        """It is no statement by itself: "Yes.", "308", "Paris" or "That is five weeks."."""
        self.refers_back = not PRONOUNS.isdisjoint(self.words[:3])
        borrowed = led
        if not led and (self.bare or len(own) <= 2 or len(self.words) <= 4):
            borrowed = earlier if earlier and (self.refers_back or not asked) else asked
        self.text = blank_markup(claim)
        """The claim, with the words that it leans on, for a reranker."""
        if borrowed:
            self.text = f"{lead_in or (previous if borrowed is earlier else question)} {self.text}"

        self.keys = list(dict.fromkeys([*own, *borrowed, *asked, *earlier]))
        self._bits = {key: 1 << place for place, key in enumerate(self.keys)}
        self.weights = [index.weight(key) for key in self.keys]
        self.own, self.asked, self.earlier = self._mask(own), self._mask(asked), self._mask(earlier)
        self.wanted = self.own | self._mask(borrowed)
        """What the evidence should cover."""
        self.numbers = self._mask([key for key in own if key.strip().isdigit()])
        self.names = self._mask(search_keys(" ".join(_CAPITALISED.findall(claim)))) & self.own
        self._weighed = {0: 0.0}

    def _mask(self, keys: list[str]) -> int:
        return sum([self._bits.get(key, 0) for key in keys])

    def found_in(self, text: str) -> int:
        """The keys that a `spaced` text has."""
        return sum([bit for key, bit in self._bits.items() if key in text])

    def weigh(self, keys: int) -> float:
        weight = self._weighed.get(keys)
        if weight is None:
            weight, rest = 0.0, keys
            while rest:
                place = rest.bit_length() - 1
                weight += self.weights[place]
                rest ^= 1 << place
            self._weighed[keys] = weight
        return weight

    def share(self, found: int, of: int) -> float:
        """The weighted share of the keys `of` that are among the keys `found`."""
        found &= of
        if not found:
            return 0.0
        return (self._weighed.get(found) or self.weigh(found)) / (self._weighed.get(of) or self.weigh(of))
