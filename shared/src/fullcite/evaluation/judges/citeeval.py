"""CiteEval (Xu et al. 2025): citations judged against the question, the whole answer and all the sources."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Self, get_args
from zlib import crc32

from fullcite.citer import VerifierLike, resolve_verifier
from fullcite.evaluation.answers import row_from_answer
from fullcite.evaluation.judges.edits import EditWeights
from fullcite.evaluation.judges.improvement import Improvement, improve
from fullcite.evaluation.judges.llm import LlmReviewer
from fullcite.evaluation.judges.local import LocalReviewer
from fullcite.evaluation.judges.reviews import Assessment, Reviewer, Scenario, review_row
from fullcite.evaluation.judges.verifiers import own_verifier_warning
from fullcite.evaluation.protocol import Judgement, Metric, Ratio
from fullcite.evaluation.rows import Row
from fullcite.generation.models import ModelLike
from fullcite.hub import warm_up
from fullcite.types.answer import CitedAnswer
from fullcite.types.errors import InputError

_METRICS = {
    "full": Metric("CiteEval by response; a missing citation scores 0"),
    "cited": Metric("CiteEval by response, of the cited sentences only"),
    "full_statement": Metric("CiteEval Full, pooled over sentences"),
    "cited_statement": Metric("CiteEval Cited, pooled over sentences"),
    "itercoe": Metric("CiteEval Full from the 1 to 5 ratings alone"),
    "editdist": Metric("CiteEval Full from the edits alone"),
    "sentences": Metric("Sentences in a response", 0),
    "share_cited": Metric("Sentences that have a citation", 0),
}


@dataclass(frozen=True)
class CiteEval:
    """Make one with `CiteEval.local()` or `CiteEval.llm(model)`, or from a `Reviewer` of your own."""

    reviewer: Reviewer
    weights: EditWeights = EditWeights()  # noqa: RUF009 (a tuple)

    @classmethod
    def local(cls, verifier: VerifierLike = "nli", *, weights: EditWeights | None = None) -> Self:
        """Needs no LLM. `verifier` is "nli", an NLI model's hub name or folder, or a `Verifier`."""
        is_llm = isinstance(verifier, str | os.PathLike) and verifier == "llm"
        resolved = None if is_llm else resolve_verifier(verifier, None)[0]
        if resolved is None or resolved == "llm":
            raise InputError(
                'The local CiteEval judge needs a verifier: "nli" (with the extra `local`), an NLI model\'s '
                "name, or a Verifier. For a chat model as judge, use the judge `citeeval`."
            )
        return cls(LocalReviewer(resolved), weights or EditWeights())

    @classmethod
    def llm(cls, model: ModelLike, *, name: str | None = None, weights: EditWeights | None = None) -> Self:
        """`model` is anything that `Citer` takes. `name` is what reports call it, if it has none."""
        return cls(LlmReviewer(model, name), weights or EditWeights())

    @property
    def name(self) -> str:
        kind = "local judge" if isinstance(self.reviewer, LocalReviewer) else "judge"
        # Saved progress is kept under the name, so other weights must give another.
        refitted = f", weights {crc32(repr(self.weights).encode()):08x}" * (self.weights != EditWeights())
        return f"CiteEval ({kind}: {self.reviewer.name}{refitted})"

    @property
    def metrics(self) -> Mapping[str, Metric]:
        return {self._key(name): metric for name, metric in _METRICS.items()}

    def warm_up(self) -> None:
        warm_up(self.reviewer)

    def assess(self, answer: Row | CitedAnswer) -> Assessment:
        """Each statement's type, edits and rating. Raises `ModelError` if the judge fails."""
        row = _as_row(answer)
        return Assessment(row, review_row(self.reviewer, row), self.weights)

    def improve(self, answer: Row | CitedAnswer, *, max_rounds: int = 15) -> Improvement:
        """Apply the judge's edits until nothing changes. The prose is left alone."""
        if not isinstance(max_rounds, int) or max_rounds < 1:
            raise InputError(f"`max_rounds` must be a whole number of 1 or more, not {max_rounds!r}.")
        return improve(self.assess(answer), partial(review_row, self.reviewer), max_rounds)

    def judge(self, row: Row) -> Judgement:
        if not (count := len(row.statements)):
            return Judgement()
        assessment = self.assess(row)
        scores: dict[str, float | Ratio] = {
            "itercoe": assessment.response_score("full", "itercoe"),
            "editdist": assessment.response_score("full", "editdist"),
            "sentences": float(count),
            "share_cited": Ratio(sum(bool(one.references) for one in row.statements), count),
        }
        for scenario in get_args(Scenario):
            # An unrated statement takes its response's score, which leaves the response's mean as it is.
            scores[scenario] = mean = assessment.response_score(scenario)
            scores[f"{scenario}_statement"] = Ratio(mean * count, count)
        notes = [
            {
                self._key("type"): review.context.value,
                self._key("rating"): review.rating,
                self._key("edits"): ", ".join(map(str, review.edits)),
                self._key("reason"): review.reason,
                self._key("full"): score,
            }
            for review, score in zip(assessment.reviews, assessment.statement_scores(), strict=True)
        ]
        local = self.reviewer if isinstance(self.reviewer, LocalReviewer) else None
        warnings = own_verifier_warning(row, local.verifier, "CiteEval's local judge") if local else []
        return Judgement({self._key(name): score for name, score in scores.items()}, notes, warnings)

    def _key(self, name: str) -> str:
        return f"citeeval_local_{name}" if isinstance(self.reviewer, LocalReviewer) else f"citeeval_{name}"


def _as_row(answer: Row | CitedAnswer) -> Row:
    if isinstance(answer, CitedAnswer):
        return row_from_answer(answer)
    if not isinstance(answer, Row):
        raise InputError(
            f"A {type(answer).__name__} cannot be judged. Give a CitedAnswer or row_from_text(text, sources)."
        )
    return answer
