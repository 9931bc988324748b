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

        # The direct path is one more unit, which has no floor.
        self._weights = numpy.column_stack([hidden, direct])
        self._bias = numpy.array([*bias, offset])
        self._floors = numpy.array([*[0.0] * len(bias), -numpy.inf])
        self._output = numpy.array([*output, 1.0])

    def __call__(self, rows: Sequence[Sequence[float]]) -> list[float]:
        import numpy

        units = numpy.array(rows, float).dot(self._weights) + self._bias
        scores = numpy.maximum(units, self._floors).dot(self._output)
        # Rounded, so that equal rows tie exactly wherever they stand in the batch.
        return [round(score, 6) for score in scores.tolist()]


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
