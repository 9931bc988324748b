"""Runs an NLI model on premise and hypothesis pairs."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from fullcite.hub import as_text, load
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
        self.name = name
        self._model, self._tokenizer, self._lock = load(name, "AutoModelForSequenceClassification")
        config = self._model.config
        self._entailed, self._opposed = read_labels(name, config.id2label)
        self._window: int = min(self._tokenizer.model_max_length, _WINDOW)
        with self._lock:
            self.english_only = is_english_only(self._tokenizer)

    def fits(self, premise: str, hypothesis: str) -> bool:
        with self._lock:
            return len(self._encode([(premise, hypothesis)])["input_ids"][0]) <= self._window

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
        return self._model(
            **self._encode(pairs, padding=True, return_tensors="pt").to(self._model.device)
        ).logits

    def _encode(self, pairs: Sequence[tuple[str, str]], **options: Any) -> Any:
        premises, hypotheses = (
            [as_text(self._tokenizer, text) for text in side] for side in zip(*pairs, strict=True)
        )
        return self._tokenizer(premises, hypotheses, verbose=False, **options)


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


def is_english_only(tokenizer: Any) -> bool:
    """A config names no languages, but a vocabulary has whole words only of those it was built on."""

    def knows(words: str) -> bool:
        pieces = [tokenizer.tokenize(f" {word}") for word in words.split()]
        whole = [len(parts) == 1 and parts[0] != tokenizer.unk_token for parts in pieces]
        return 2 * sum(whole) > len(whole)

    english = knows("although therefore government knowledge several")
    return english and not knows("zwischen jedoch cependant también który который также التي")


def _odds(logits: Any, label: int) -> float:
    others = [at for at in range(len(logits)) if at != label]
    return float(logits[label] - logits[others].logsumexp(0))
