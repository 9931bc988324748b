"""Runs an NLI model on premise and hypothesis pairs."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from fullcite.hub import load
from fullcite.types.errors import ModelError

# Batches stay small enough for any device, however much evidence a claim has.
_BATCH = 8
_WINDOW = 512
_ENTAILED = r"entail|support|consistent|faithful|grounded|true|yes"
_OPPOSED = r"contradict|refut"


class Inference(NamedTuple):
    """What the model makes of one pair, as log-odds."""

    entailed: float
    contradicted: float | None
    """None from a model that only tells entailment from the rest."""


class EntailmentModel:
    """A sequence classifier whose config names its labels."""

    def __init__(self, name: str) -> None:
        self._model, self._tokenizer, self._lock = load(name, "AutoModelForSequenceClassification")
        from fullcite.verification.deberta import Deberta, is_deberta_v3

        config = self._model.config
        self._entailed, self._opposed = read_labels(name, config.id2label)
        self._window: int = min(self._tokenizer.model_max_length, _WINDOW)
        on_cpu = self._model.device.type == "cpu"
        self._deberta = Deberta(self._model) if on_cpu and is_deberta_v3(config) else None

    def fits(self, premise: str, hypothesis: str) -> bool:
        with self._lock:
            return len(self._tokenizer(premise, hypothesis, verbose=False)["input_ids"]) <= self._window

    def infer(self, pairs: Sequence[tuple[str, str]]) -> list[Inference]:
        """Read pairs that fit. Nothing is ever truncated."""
        import torch

        with self._lock, torch.inference_mode():
            batches = [self._logits(pairs[at : at + _BATCH]) for at in range(0, len(pairs), _BATCH)]
        return [
            Inference(
                _odds(row, self._entailed), None if self._opposed is None else _odds(row, self._opposed)
            )
            for batch in batches
            for row in batch.float().cpu()
        ]

    def _logits(self, pairs: Sequence[tuple[str, str]]) -> Any:
        premises, hypotheses = map(list, zip(*pairs, strict=True))
        # A source that spells out "[SEP]" must not end the premise.
        options = {"split_special_tokens": True}
        if self._deberta:
            return self._deberta.logits(self._tokenizer(premises, hypotheses, **options)["input_ids"])
        batch = self._tokenizer(premises, hypotheses, padding=True, return_tensors="pt", **options)
        return self._model(**batch.to(self._model.device)).logits


@lru_cache(maxsize=4)
def entailment_model(name: str) -> EntailmentModel:
    return EntailmentModel(name)


def read_labels(name: str, labels: dict[int, str]) -> tuple[int, int | None]:
    """The positions of entailment and, if the model has it, contradiction."""
    entailed = [at for at, label in labels.items() if re.match(_ENTAILED, label, re.I)]
    opposed = [at for at, label in labels.items() if re.match(_OPPOSED, label, re.I)]
    if len(entailed) != 1 or len(labels) < 2:
        raise ModelError(
            f"{name!r} is not an NLI model: its labels are {list(labels.values())}. Choose one whose "
            'config.json names an "entailment" label in `id2label`.'
        )
    return entailed[0], opposed[0] if opposed else None


def _odds(logits: Any, label: int) -> float:
    others = [at for at in range(len(logits)) if at != label]
    return float(logits[label] - logits[others].logsumexp(0))
