"""Keeps the outputs of the NLI model and the reranker in a file, so that a rerun or a refit needs neither."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from fullcite.grounding.reranker import Reranker
from fullcite.verification.entailment import EntailmentModel, Inference

Pairs = Sequence[tuple[str, str]]


def remember_outputs(path: Path | None) -> None:
    """From now on, run a model only on pairs of texts that it has not seen, here or in the file."""
    lines = path.read_text().splitlines() if path and path.exists() else []
    known = {tuple(entry[:3]): entry[3:] for entry in map(json.loads, lines)}
    infer, score = EntailmentModel.infer, Reranker.score

    def outputs(name: str, pairs: Pairs, run: Callable[[Pairs], Sequence[Sequence[Any]]]) -> list[Any]:
        if new := [pair for pair in pairs if (name, *pair) not in known]:
            found = {(name, *pair): output for pair, output in zip(new, run(new), strict=True)}
            known.update(found)
            if path:
                with path.open("a") as file:
                    file.writelines(json.dumps([*key, *output]) + "\n" for key, output in found.items())
        return [known[name, *pair] for pair in pairs]

    def cached_infer(self: EntailmentModel, pairs: Pairs) -> list[Inference]:
        return [Inference(*output) for output in outputs(self.name, pairs, lambda new: infer(self, new))]

    def cached_score(self: Reranker, query: str, texts: Sequence[str]) -> list[float]:
        def run(new: Pairs) -> list[list[float]]:
            return [[value] for value in score(self, query, [text for _, text in new])]

        return [value for [value] in outputs(self.name, [(query, text) for text in texts], run)]

    EntailmentModel.infer = cached_infer  # type: ignore[method-assign]
    Reranker.score = cached_score  # type: ignore[method-assign]
