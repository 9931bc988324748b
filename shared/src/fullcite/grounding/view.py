"""Chooses what a checker reads for a claim. The evidence only has to be somewhere in view."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from heapq import nlargest

from fullcite.grounding.index import Index
from fullcite.types.answer import Citation
from fullcite.types.verifier import Passage, Unit

# In UTF-8 bytes, which follow tokens more closely across scripts than characters do.
_PASSAGE = 900
WHOLE = 4500
"""Sources up to this size are read whole. Of larger ones, the best passages are."""
_SHARE_IF_LARGER = 0.6
_CONTENDERS = 200
_REPEATED = 0.3
"""What a word of the claim is still worth once another passage in view has it."""


class Viewer:
    """Cuts sources into passages, in the same way for every claim, so that each is read only once."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._built: dict[int, Passage] = {}

    def view(self, cited: Iterable[Citation], claim: str, context: str, room: int = WHOLE) -> list[Passage]:
        """What was cited, then what adds most of the claim's words, then the neighbours. In source order."""
        cuts, sizes, homes = self._cuts
        if sum(sizes) <= room:
            return [self._passage(at) for at in range(len(cuts))]
        index, left = self._index, min(room, WHOLE) * _SHARE_IF_LARGER
        worth = {key: _REPEATED * index.weight(key) for key in index.keys(context)[:100]}
        worth |= {key: index.weight(key) for key in index.keys(claim)[:300]}
        keys: dict[int, list[str]] = defaultdict(list)
        for key in worth:
            for at in dict.fromkeys(homes[number] for number in index.containing(key)):
                keys[at].append(key)

        def gain(at: int) -> float:
            return sum(worth[key] for key in keys.get(at, ()))

        needed = list(dict.fromkeys(homes[n] for citation in cited for n in index.touching(citation)))[::-1]
        contenders, chosen = nlargest(_CONTENDERS, keys, key=gain), set[int]()
        while len(chosen) < len(cuts) and (left > 0 or (needed and left > -room)):
            if needed:
                best = needed.pop()
            elif contenders := [at for at in contenders if at not in chosen]:
                best = max(contenders, key=gain)
            else:
                near = [at + step for at in sorted(chosen) for step in (1, -1)] or [0]
                best = next(at for at in near if at not in chosen and 0 <= at < len(cuts))
            chosen.add(best)
            left -= sizes[best]
            worth |= {key: _REPEATED * worth[key] for key in keys.get(best, ())}
        return [self._passage(at) for at in sorted(chosen)]

    def only(self, cited: Iterable[Citation]) -> list[Passage]:
        """The cited units in their context, and no others."""
        homes, grouped = self._cuts[2], defaultdict(list)
        for number in sorted({number for citation in cited for number in self._index.touching(citation)}):
            grouped[homes[number]].append(number)
        return [self._write(numbers) for numbers in grouped.values()]

    @cached_property
    def _cuts(self) -> tuple[list[list[int]], list[int], list[int]]:
        """Each passage's units and size, and each unit's passage."""
        index, last = self._index, None
        cuts: list[list[int]] = []
        sizes: list[int] = []
        homes: list[int] = []
        for number, owner in enumerate(index.owners):
            section = owner, index.units[owner].section(number)
            lead = index.leads.get(number)
            header = index.sentence(lead.number) if lead and lead.kind == "header" else ""
            size = len(f"{header}{index.sentence(number)}  ".encode(errors="replace"))
            if section != last or sizes[-1] + size > _PASSAGE:
                cuts.append([])
                sizes.append(_PASSAGE // 30)
            cuts[-1].append(number)
            sizes[-1] += size
            homes.append(len(cuts) - 1)
            last = section
        return cuts, sizes, homes

    def _passage(self, at: int) -> Passage:
        if at not in self._built:
            self._built[at] = self._write(self._cuts[0][at])
        return self._built[at]

    def _write(self, numbers: Sequence[int]) -> Passage:
        index = self._index
        source, units = index.sources[index.owners[numbers[0]]], index.units[index.owners[numbers[0]]]
        names = (source.title, source.section) if source.header is None else (source.header,)
        # A web address says little, at a great cost in tokens.
        titles = [part[:150] for part in names if part and "://" not in part]
        above = {number: [*titles, *filter(None, units.context(number))] for number in numbers}
        own = [Unit(*index.spans[n], units.readable(n), " > ".join(above[n])) for n in numbers]
        lines = dict.fromkeys(line for context in above.values() for line in context)
        texts = {unit.text for unit in own}
        return Passage(source, " > ".join(line for line in lines if line not in texts), own)
