"""Turns passages and claims into the network's inputs. Training and checking share it."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from math import log
from typing import Any, NamedTuple

import torch

from fullcite.hub import as_text
from fullcite.text.plain import Plain
from fullcite.text.words import squeeze
from fullcite.types.verifier import Passage
from fullcite.verification.local.network import Query

_LONGEST_PASSAGE = 1024
"""In tokens. Only a table whose header dwarfs its rows comes near it."""
_SWITCH = re.compile(r"(?i)(.{1,80}): (?:(yes|true)|(no|false|none)|(unknown|n/a))\.?")
_AFTERNOON = re.compile(r"(?<![\w:(])(1[3-9]|2[0-3]):([0-5]\d)(?![\w:])")
_WORD = re.compile(r"\w[\w-]{3,}")


class Tokens(NamedTuple):
    ids: list[int]
    spans: list[tuple[int, int]]
    keys: list[str]
    """By which two tokens count as one word; empty for punctuation."""


def tokenise(tokenizer: Any, text: str, most: int | None = None) -> Tokens:
    encoded = tokenizer(as_text(tokenizer, text), return_offsets_mapping=True, verbose=False)
    spans = encoded["offset_mapping"][:most]
    keys = [text[start:end].strip().lower()[:5] for start, end in spans]
    return Tokens(
        encoded["input_ids"][:most], spans, [key if any(map(str.isalnum, key)) else "" for key in keys]
    )


class Scene:
    """Some passages as tokens. Each passage's context counts as one more unit, before its own."""

    def __init__(self, tokenizer: Any, passages: Sequence[Passage]) -> None:
        self._tokenizer = tokenizer
        self.ids: list[tuple[int, ...]] = []
        self.units: list[tuple[int, int]] = []
        """Each unit's passage, and its place there: -1 for the context."""
        self._keys: list[list[str]] = []
        self._switches = [
            (number, squeeze(found[1]), found.lastindex)
            for number, passage in enumerate(passages)
            for unit in passage.units
            if (found := _SWITCH.fullmatch(unit.text))
        ]
        homes = []
        for number, passage in enumerate(passages):
            parts = [passage.context, *(_AFTERNOON.sub(_on_the_clock, unit.text) for unit in passage.units)]
            parts = [part + "." * part[-1:].isalnum() + " " * bool(part) for part in parts]
            ends, first = list(accumulate(map(len, parts))), len(self.units)
            ids, spans, keys = tokenise(tokenizer, "".join(parts).rstrip(), _LONGEST_PASSAGE)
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
        text = f"{context} {own.text}" if context else own.text
        ids, spans, keys = tokenise(self._tokenizer, text)
        written = [[at for at in origins[start:end] if at >= 0] for start, end in spans]
        places = [range(found[0], found[-1] + 1) if found else range(0) for found in written]
        shown = [seen is None or passage in seen for passage, _ in self.units]
        units = [row if is_shown else [] for row, is_shown in zip(self._keys, shown, strict=True)]
        runs = {tuple(row[at : at + size]) for row in units for at in range(len(row)) for size in (1, 2, 3)}
        hints, trail = [], ["", ""]
        named = self._named(text, seen)
        for key, place, (_, end) in zip(keys, places, spans, strict=True):
            trail += [key] * bool(key)
            hints.append([not place, *(not key or tuple(trail[-size:]) in runs for size in (1, 2, 3))])
            hints[-1] += [kind in named.get(end - 1, ()) for kind in (2, 3, 4)]
        query = Query(
            ids,
            torch.tensor(hints, dtype=torch.float),
            torch.tensor([bool(place) or not any(places) for place in places]),
            _unit_hints(set(keys), units),
            torch.tensor(shown, dtype=torch.float).log(),
        )
        return query, places

    def _named(self, text: str, seen: Sequence[int] | None) -> dict[int, set[int | None]]:
        """For each character of a word that names yes-or-no fields, the kinds of value that those have."""
        switches = [(name, kind) for passage, name, kind in self._switches if seen is None or passage in seen]
        return {
            at: kinds
            for word in (_WORD.finditer(text) if switches else ())
            if (kinds := {kind for name, kind in switches if squeeze(word[0]).rstrip("s")[:8] in name})
            for at in range(*word.span())
        }


def _on_the_clock(time: re.Match[str]) -> str:
    """The encoder takes "3 pm" and "15:00" for a contradiction."""
    return f"{time[0]} ({int(time[1]) - 12}{f':{time[2]}'.removesuffix(':00')} pm)"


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
