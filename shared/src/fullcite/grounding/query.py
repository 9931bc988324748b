"""What to look for, given a claim and the words around it."""

from collections.abc import Iterable
from itertools import pairwise

from fullcite.grounding.index import Index
from fullcite.grounding.keys import has_key, is_number, name_keys, search_keys
from fullcite.text.lexicon import NUMBER_WORDS, PRONOUNS, SCALES, UNITS
from fullcite.text.words import blank_markup, words

_AMOUNT_KEYS = frozenset(
    search_keys(" ".join(word for word in (*NUMBER_WORDS, *SCALES, *UNITS) if word < "{"))
)
_MOST_KEYS = 300


class Query:
    """A claim's search keys and their weights. Sets of keys are bit masks."""

    def __init__(
        self, index: Index, claim: str, question: str | None, previous: str = "", lead_in: str = ""
    ) -> None:
        self._index, self.claim = index, claim
        self.words = words(claim)
        self.pairs = [f" {left} {right} " for left, right in pairwise(self.words[:200])]
        own, names = index.keys(claim)[:_MOST_KEYS], name_keys(claim)[:_MOST_KEYS]
        asked, led, earlier = [index.keys(text)[:_MOST_KEYS] for text in (question or "", lead_in, previous)]

        short = len(self.words) <= 4
        amount = all(key in _AMOUNT_KEYS or is_number(key) for key in own)
        self.bare = amount or (short and bool(question) and claim.istitle())
        """It is no statement by itself: "Yes.", "308", "Paris" or "That is five weeks."."""
        self.refers_back = not PRONOUNS.isdisjoint(self.words[:3])
        borrowed = led
        if not led and (self.bare or len(own) <= 2 or short):
            borrowed = earlier if earlier and (self.refers_back or not asked) else asked
        leaned_on = lead_in if led else previous if borrowed is earlier else ""
        self.text = " ".join(filter(None, (leaned_on, blank_markup(claim))))
        """The claim, with the words that it leans on."""
        self.on_topic = f"{question} {self.text}" if question else self.text
        """With the question, a reranker ranks better, but also finds evidence where there is none."""
        if self.bare and borrowed is asked:
            self.text = self.on_topic

        own += [key for key in names if key[-1] == " " and key[1:-1].isalpha()]
        self.keys = list(dict.fromkeys([*own, *borrowed, *asked, *earlier]))
        self._bits = {key: 1 << place for place, key in enumerate(self.keys)}
        self.own, self.asked, self.earlier = self._mask(own), self._mask(asked), self._mask(earlier)
        self.wanted = self.own | self._mask(borrowed)
        """What the evidence should cover."""
        self.numbers = self._mask([key for key in own if is_number(key)])
        self.units = self._mask([key for key in self.keys if key in _AMOUNT_KEYS and not is_number(key)])
        self.names = self._mask(names) & self.own
        self._weighed = {0: 0.0}

    def _mask(self, keys: Iterable[str]) -> int:
        mask, bits = 0, self._bits
        for key in keys:
            mask |= bits.get(key, 0)
        return mask

    def found_in(self, text: str, among: int = -1) -> int:
        """The keys that a `spaced` text has."""
        if len(text) < 3:
            return 0
        keys = [key for key, bit in self._bits.items() if bit & among and (key in text or key[-1] == " ")]
        return self._mask([key for key in keys if has_key(text, key)])

    def weigh(self, keys: int) -> float:
        weight = self._weighed.get(keys)
        if weight is None:
            weighed, weight, rest = self._weighed, 0.0, keys
            while rest:
                bit = rest & -rest
                if bit not in weighed:
                    weighed[bit] = self._index.weight(self.keys[bit.bit_length() - 1])
                weight += weighed[bit]
                rest ^= bit
            weighed[keys] = weight
        return weight

    def share(self, found: int, of: int) -> float:
        """The weighted share of the keys `of` that are among the keys `found`."""
        found &= of
        if not found:
            return 0.0
        if found == of:
            return 1.0
        return (self._weighed.get(found) or self.weigh(found)) / (self._weighed.get(of) or self.weigh(of))
