"""An evaluator for LangSmith. It is a plain function, and imports nothing of LangSmith's."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from fullcite.evaluation.formats import as_row
from fullcite.evaluation.scorer import Scorer
from fullcite.types.answer import CitedAnswer


def langsmith_evaluator(
    inputs: Mapping[str, Any],
    outputs: Mapping[str, Any],
    reference_outputs: Mapping[str, Any] | None = None,
    scorer: Scorer | None = None,
) -> dict[str, list[dict[str, Any]]]:
    """`inputs` and `outputs` together are one row, and `reference_outputs` are its gold labels.

    Bind another `scorer` with `functools.partial`. A judge's failure is feedback without a score.
    """
    # LangSmith puts a result that is no dict under "output".
    result = outputs.get("output")
    nested = {"cited_answer": result} if isinstance(result, CitedAnswer | Mapping) else {}
    score = (scorer or _default_scorer())(as_row({**inputs, **outputs, **nested}, reference_outputs))
    metrics = score.setup.metrics
    results: list[dict[str, Any]] = [
        {"key": key, "score": value} for key, value in score.scores.items() if metrics[key].better
    ]
    results += [{"key": "judge_failure", "comment": f"{j}: {cause}"} for j, cause in score.failures.items()]
    return {"results": results}


@cache
def _default_scorer() -> Scorer:
    return Scorer()
