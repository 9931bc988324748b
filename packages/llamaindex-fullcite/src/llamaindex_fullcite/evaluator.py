"""`fullcite.evaluation` as a LlamaIndex evaluator."""

import asyncio
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Unpack

from llama_index.core.base.response.schema import Response
from llama_index.core.evaluation import BaseEvaluator, EvaluationResult
from llama_index.core.llms import LLM
from llama_index.core.prompts.mixin import PromptDictType
from pydantic import Field

from fullcite.types.errors import InputError
from llamaindex_fullcite.model import to_model
from llamaindex_fullcite.nodes import read_nodes
from llamaindex_fullcite.results import get_cited_answer

if TYPE_CHECKING:
    from fullcite.evaluation.scorer import RowScore, ScorerOptions


class CitationResult(EvaluationResult):
    scores: dict[str, float] = Field(default_factory=dict)
    """Every figure that applies to this answer, under the names that `fullcite eval` gives them."""


class FullCiteEvaluator(BaseEvaluator):
    """Scores the citations of any query engine's response. Marker `[n]` means context n.

    Args:
        metric: The figure that becomes `score`. By default groundedness, or coverage with no verifier.
        threshold: The worst score that passes.
        llm: The model for `verifier="llm"`, and for the judges that need one.
        options: Those of `fullcite.evaluation.Scorer`.
    """

    def __init__(
        self,
        metric: str | None = None,
        threshold: float | None = None,
        *,
        llm: LLM | None = None,
        **options: Unpack[ScorerOptions],
    ) -> None:
        from fullcite.evaluation.gates import check_names
        from fullcite.evaluation.scorer import Scorer

        if llm is not None:
            options["model"] = to_model(llm)
        self.scorer = Scorer(**options)
        setup = self.scorer.setup
        self.metric = metric or ("groundedness" if setup.verifier else "coverage")
        check_names(setup, [self.metric])
        self._sign = setup.metrics[self.metric].better or 1
        self.threshold = float(self._sign > 0) if threshold is None else threshold

    async def aevaluate(
        self,
        query: str | None = None,
        response: str | None = None,
        contexts: Sequence[str] | None = None,
        **labels: Any,
    ) -> EvaluationResult:
        """`labels` are gold labels, such as `reference` or `gold_doc_ids`."""
        return await asyncio.to_thread(self.evaluate, query, response, contexts, **labels)

    def evaluate(
        self,
        query: str | None = None,
        response: str | None = None,
        contexts: Sequence[str] | None = None,
        **labels: Any,
    ) -> EvaluationResult:
        if response is None or contexts is None:
            raise InputError("FullCiteEvaluator needs the `response` and the `contexts` that it cites.")
        return self._result({"question": query, "response": response, "contexts": contexts}, labels, response)

    async def aevaluate_response(
        self, query: str | None = None, response: Response | None = None, **labels: Any
    ) -> EvaluationResult:
        return await asyncio.to_thread(self.evaluate_response, query, response, **labels)

    def evaluate_response(
        self, query: str | None = None, response: Response | None = None, **labels: Any
    ) -> EvaluationResult:
        """The base class passes on only strings, which would lose the quotes and the nodes' ids."""
        if response is None:
            raise InputError("FullCiteEvaluator needs the `response` to score.")
        text = (response.response or "") if isinstance(response, Response) else str(response)
        sources = [passage.source.model_dump() for passage in read_nodes(response.source_nodes)]
        row: dict[str, Any] = {"question": query, "response": text, "contexts": sources}
        with suppress(InputError):
            row = {"question": query, "cited_answer": get_cited_answer(response)}
        return self._result(row, labels, text)

    def _result(self, row: Mapping[str, Any], labels: Mapping[str, Any], text: str) -> EvaluationResult:
        from fullcite.evaluation.formats import as_row

        scored = self.scorer(as_row(row, labels))
        score = scored.scores.get(self.metric)
        failure = scored.failures.get(scored.setup.given_by[self.metric])
        return CitationResult(
            query=scored.row.question,
            contexts=[source.text for source in scored.row.sources],
            response=text,
            score=score,
            passing=None if score is None else self._sign * (score - self.threshold) >= 0,
            feedback=_feedback(scored),
            invalid_result=score is None,
            invalid_reason=None if score is not None else failure or f"{self.metric} does not apply here.",
            scores=scored.scores,
        )

    def _get_prompts(self) -> PromptDictType:
        return {}

    def _update_prompts(self, prompts_dict: PromptDictType) -> None:
        """The judges' prompts go with their schemas, so they cannot be replaced."""


def _feedback(scored: RowScore) -> str:
    lines = [f"{scored.statements[n]['outcome']}: {scored.row.statements[n].text}" for n in scored.failed]
    lines += [f"{judge} failed: {cause}" for judge, cause in scored.failures.items()]
    return "\n".join([*(lines or ["No statement failed."]), *scored.warnings])
