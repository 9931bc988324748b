"""The small fitted networks that weigh the features. `benchmarks/fit_attribution.py` writes weights.json."""

import json
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple


class Network:
    """One hidden layer, beside a direct path from the features to the score."""

    def __init__(self, hidden: Any, bias: Any, output: Any, direct: Any, offset: float) -> None:
        import numpy

        self._hidden, self._bias, self._output, self._direct = map(
            numpy.array, (hidden, bias, output, direct)
        )
        self._offset = offset

    def __call__(self, rows: Sequence[Sequence[float]]) -> list[float]:
        import numpy

        features = numpy.array(rows)
        scores = (
            numpy.maximum(features @ self._hidden + self._bias, 0) @ self._output + features @ self._direct
        )
        # Rounded, so that equal rows tie exactly wherever they stand in the batch.
        return [round(score + self._offset, 6) for score in scores.tolist()]


class Scorers(NamedTuple):
    first: Network
    """Ranks sentences as the main evidence."""
    further: Network
    """Positive if a sentence is worth adding to those chosen."""


@cache
def fitted_scorers(reranked: bool) -> Scorers:
    weights = json.loads(files(__package__).joinpath("weights.json").read_text(encoding="utf-8"))
    return Scorers(
        *(Network(**weights["reranked" if reranked else "lexical"][name]) for name in Scorers._fields)
    )
