"""Turns passages and claims into the network's inputs. Training and checking share it."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from math import log
from typing import Any, NamedTuple

import torch

from fullcite.hub import as_text
from fullcite.text.plain import Plain
from fullcite.types.verifier import Passage
from fullcite.verification.local.network import Query

_LONGEST_PASSAGE = 1024
"""In tokens. Only a table whose header dwarfs its rows comes near it."""


class Tokens(NamedTuple):
    ids: list[int]
    spans: list[tuple[int, int]]
    keys: list[str]
    """By which two tokens count as one word; empty for punctuation."""


def tokenise(tokenizer: Any, text: str) -> Tokens:
    encoded = tokenizer(as_text(tokenizer, text), return_offsets_mapping=True, verbose=False)
    spans = encoded["offset_mapping"]
    keys = [text[start:end].strip().lower()[:5] for start, end in spans]
    return Tokens(encoded["input_ids"], spans, [key if any(map(str.isalnum, key)) else "" for key in keys])


class Scene:
    """Some passages as tokens. Each passage's context counts as one more unit, before its own."""

    def __init__(self, tokenizer: Any, passages: Sequence[Passage]) -> None:
        self._tokenizer = tokenizer
        self.ids: list[tuple[int, ...]] = []
        self.units: list[tuple[int, int]] = []
        """Each unit's passage, and its place there: -1 for the context."""
        self._keys: list[list[str]] = []
        homes = []
        for number, passage in enumerate(passages):
            parts = [passage.context, *(unit.text for unit in passage.units)]
            parts = [part + "." * part[-1:].isalnum() + " " * bool(part) for part in parts]
            ends, first = list(accumulate(map(len, parts))), len(self.units)
            ids, spans, keys = (
                row[:_LONGEST_PASSAGE] for row in tokenise(tokenizer, "".join(parts).rstrip())
            )
            self.ids.append(tuple(ids))
            self.units += [(number, place) for place in range(-1, len(passage.units))]
            self._keys += [[] for _ in parts]
            for (_, end), key in zip(spans, keys, strict=True):
                homes.append(first + (bisect_right(ends, end - 1) if end else 0))
                self._keys[homes[-1]] += [key] * bool(key)
        self.homes = torch.tensor(homes)

    def query(self, context: str, own: Plain, seen: Sequence[int] | None = None) -> tuple[Query, list[range]]:
        """For the passages `seen`, or all. Also the characters of the claim that each token stands for."""
        origins = [-1] * (len(context) + bool(context)) + own.origins
        ids, spans, keys = tokenise(self._tokenizer, f"{context} {own.text}" if context else own.text)
        written = [[at for at in origins[start:end] if at >= 0] for start, end in spans]
        places = [range(found[0], found[-1] + 1) if found else range(0) for found in written]
        shown = [seen is None or passage in seen for passage, _ in self.units]
        units = [row if is_shown else [] for row, is_shown in zip(self._keys, shown, strict=True)]
        runs = {tuple(row[at : at + size]) for row in units for at in range(len(row)) for size in (1, 2, 3)}
        hints, trail = [], ["", ""]
        for key, place in zip(keys, places, strict=True):
            trail += [key] * bool(key)
            hints.append([not place, *(not key or tuple(trail[-size:]) in runs for size in (1, 2, 3))])
        query = Query(
            ids,
            torch.tensor(hints, dtype=torch.float),
            torch.tensor([bool(place) or not any(places) for place in places]),
            _unit_hints(set(keys), units),
            torch.tensor(shown, dtype=torch.float).log(),
        )
        return query, places


def _unit_hints(claim: set[str], units: Sequence[list[str]]) -> Any:
    shared = [sorted(claim.intersection(unit)) for unit in units]
    counts = Counter(key for keys in shared for key in keys)
    worth = {key: log((sum(map(bool, units)) + 2) / (counts[key] + 0.5)) for key in sorted(claim)}
    total = sum(worth.values())
    shares = [sum(worth[key] for key in keys) / total for keys in shared]
    best = shares.index(max(shares))
    beyond = [sum(worth[key] for key in keys if key not in shared[best]) / total for keys in shared]
    return torch.tensor(
        [
            [share, (share + 0.02) / (shares[best] + 0.02), 3 * more, log(1 + len(unit)) / 4]
            for share, more, unit in zip(shares, beyond, units, strict=True)
        ]
    )
