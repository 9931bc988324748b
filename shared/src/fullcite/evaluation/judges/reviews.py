"""What a CiteEval judge says about a statement, and how that becomes scores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from statistics import fmean
from typing import Literal, Protocol

from fullcite.evaluation.judges.edits import Action, Edit, EditWeights, normalise, outcomes
from fullcite.evaluation.rows import Reference, Row, Statement
from fullcite.types.errors import ModelError

Method = Literal["ensemble", "itercoe", "editdist"]
Scenario = Literal["full", "cited"]


class Context(StrEnum):
    """What a statement rests on. Only `retrieval` can be cited."""

    QUERY = "query"
    RETRIEVAL = "retrieval"
    RESPONSE = "response"
    MODEL = "model"


@dataclass(frozen=True, slots=True)
class Review:
    """A judge's view of one statement's citations, as they were given."""

    context: Context
    rating: float | None = None
    """From 1 to 5. None if the statement cites nothing."""
    edits: Sequence[Edit] = ()
    reason: str = ""
    unsourced: bool = False
    """Of the type `model`, it states a fact, and is no mere transition."""

    @property
    def needs_citation(self) -> bool:
        return self.context == Context.RETRIEVAL or self.unsourced


class Reviewer(Protocol):
    """Gives CiteEval its types, edits and ratings. It is shown valid citations only."""

    @property
    def name(self) -> str: ...

    def review(self, row: Row, earlier: Mapping[int, Review] | None = None) -> list[Review]:
        """One review for each statement; or, with `earlier`, only for those at its indexes."""


def review_row(reviewer: Reviewer, row: Row, earlier: Mapping[int, Review] | None = None) -> list[Review]:
    """Invalid citations are settled here, since no judge is needed to see that they mislead."""
    valid = [replace(one, references=[r for r in one.references if r.valid]) for one in row.statements]
    reviews = reviewer.review(replace(row, statements=valid), earlier)
    indexes = range(len(row.statements)) if earlier is None else earlier
    return [_settled(row.statements[at], review) for at, review in zip(indexes, reviews, strict=True)]


def _settled(statement: Statement, review: Review) -> Review:
    invalid: list[Reference] = [reference for reference in statement.references if not reference.valid]
    rating = review.rating
    if not statement.references:
        rating = None
    elif len(invalid) == len(statement.references):
        rating = 1
    elif rating is None:
        raise ModelError("The judge gave no rating for a cited sentence.")
    elif invalid:
        rating = min(rating, 4 if len(invalid) == 1 else 3)
    edits = [*(Edit(Action.DELETE_MISLEADING, reference) for reference in invalid), *review.edits]
    if not statement.references and not review.needs_citation:
        edits = []
    effective = [edit for edit in outcomes(statement.references, edits) if edit.action != Action.KEEP]
    return replace(review, rating=rating, edits=tuple(effective))


@dataclass(frozen=True)
class Assessment:
    """One response with its reviews, which answers for any method and either scenario."""

    row: Row
    reviews: Sequence[Review]
    weights: EditWeights = EditWeights()  # noqa: RUF009 (a tuple)

    def statement_scores(
        self, scenario: Scenario = "full", method: Method = "ensemble"
    ) -> list[float | None]:
        """From 0 to 1. None for a statement that needs no citation, or that "cited" leaves out."""
        return [
            self._score(statement, review, method)
            if review.rating is not None
            else 0.0
            if review.needs_citation and scenario == "full"
            else None
            for statement, review in zip(self.row.statements, self.reviews, strict=True)
        ]

    def response_score(self, scenario: Scenario = "full", method: Method = "ensemble") -> float:
        """The mean of the rated statements. With none, 1 unless a citation was needed."""
        rated = [score for score in self.statement_scores(scenario, method) if score is not None]
        return fmean(rated) if rated else float(not any(review.needs_citation for review in self.reviews))

    def _score(self, statement: Statement, review: Review, method: Method) -> float:
        assert review.rating is not None
        itercoe, editdist = normalise(review.rating), self.weights.score(statement.references, review.edits)
        return {"ensemble": (itercoe + editdist) / 2, "itercoe": itercoe, "editdist": editdist}[method]
