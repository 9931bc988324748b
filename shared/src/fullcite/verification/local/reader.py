"""Runs a checker's network on one claim and the passages in its view."""

from collections.abc import Sequence
from functools import cache

import torch
from safetensors.torch import load_file

from fullcite.hub import load
from fullcite.text.plain import Plain
from fullcite.types.verifier import Passage
from fullcite.verification.local.encoding import Scene
from fullcite.verification.local.models import Model, Opinion
from fullcite.verification.local.network import VERDICTS, Memory, Network

_REMEMBERED_TOKENS = 3000
"""Each takes 74 kB in float32. An answer's claims share most of their passages."""
_LONGEST_CLAIM = 512


class Reader:
    """Each passage and each claim has a pass of its own: rounding would depend on the shape of a batch."""

    def __init__(self, model: Model) -> None:
        encoder, self._tokenizer, self._lock = load(
            model.encoder, "AutoModelForSequenceClassification", revision=model.revision
        )
        self._network = Network(encoder, load_file(model.weights))
        self._memories: dict[tuple[int, ...], Memory] = {}

    def ask(self, context: str, claim: Plain, passages: Sequence[Passage]) -> Opinion | None:
        """None if the claim is too long to be read in one piece."""
        with self._lock, torch.inference_mode():
            scene = Scene(self._tokenizer, passages)
            query, places = scene.query(context, claim)
            if len(query.ids) > _LONGEST_CLAIM:
                return None
            memory = Memory.join([self._read(ids) for ids in scene.ids])
            [logits] = self._network.ask([query], memory, scene.homes)
        faults = zip(places, logits.faults.sigmoid().tolist(), strict=True)
        evidence = zip(scene.units, logits.evidence.sigmoid().tolist(), strict=True)
        return Opinion(
            **dict(zip(VERDICTS, logits.verdict.softmax(0).tolist(), strict=True)),
            faults=[(place.start, place.stop, chance) for place, chance in faults if place],
            evidence=[chance for (_, place), chance in evidence if place >= 0],
        )

    def _read(self, ids: tuple[int, ...]) -> Memory:
        known = ids in self._memories
        memory = self._memories[ids] = self._memories.pop(ids) if known else self._network.read(list(ids))
        while sum(map(len, self._memories)) > _REMEMBERED_TOKENS:
            del self._memories[next(iter(self._memories))]
        return memory


@cache
def reader_of(model: Model) -> Reader:
    return Reader(model)
