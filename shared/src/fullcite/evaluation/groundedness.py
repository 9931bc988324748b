"""Whether what was cited supports each statement: citation validity and groundedness."""

from collections.abc import Sequence

from fullcite.evaluation.judges.verifiers import name_of
from fullcite.evaluation.protocol import Judgement, Metric, Ratio
from fullcite.evaluation.rows import Reference, Row, Statement
from fullcite.evaluation.support import Support
from fullcite.types.answer import Status
from fullcite.types.verifier import Verifier
from fullcite.verification.guards import RuleVerifier

PASSING = ("supported", "unverified", "not_needed")
"""The outcomes that are no fault of the answer."""

_BEST_FIRST = ("supported", "unverified", "partial", "contradicted", "unsupported")
_GROUP = "Support"
_METRICS = {
    "citation_validity": Metric("cited statements that their citations support", 1, _GROUP),
    "groundedness": Metric("statements that are cited and supported", 1, _GROUP),
    "groundedness_ceiling": Metric("statements that are cited and that no rule rejects", 1, _GROUP),
    "contradicted": Metric("cited statements that their citations contradict", -1, _GROUP),
    "unverified": Metric("cited statements without a verdict, left out above", 0, _GROUP),
}


class Groundedness:
    """A statement is supported if all its citations are valid, and one cited source backs all of it."""

    metrics = _METRICS

    def __init__(self, verifier: Verifier | None, jointly: bool = False) -> None:
        """`jointly`: the cited sources may back it together. With no verifier, only the rules run."""
        self._verifier = verifier
        self._jointly = jointly
        self.name = f"{name_of(verifier or RuleVerifier())}{', sources read jointly' * jointly}"

    def judge(self, row: Row) -> Judgement:
        support = Support(row)
        outcomes = [_by_form(statement) for statement in row.statements]
        asked = [
            (index, check)
            for index, statement in enumerate(row.statements)
            if outcomes[index] is None
            for group in self._groups(statement)
            if (check := support.check(index, group))
        ]
        verdicts = (self._verifier or RuleVerifier()).verify([check for _, check in asked]) if asked else []
        given: list[list[str]] = [[] for _ in outcomes]
        for (index, _), verdict in zip(asked, verdicts, strict=True):
            status = Status(verdict.status)
            given[index].append("unverified" if status is Status.NOT_NEEDED else status.value)
        settled = [
            outcome or min(statuses, key=_BEST_FIRST.index, default="unsupported")
            for outcome, statuses in zip(outcomes, given, strict=True)
        ]
        return Judgement(self._scores(settled), [{"outcome": outcome} for outcome in settled])

    def _groups(self, statement: Statement) -> list[Sequence[Reference]]:
        if self._jointly:
            return [statement.references]
        doc_ids = dict.fromkeys(reference.doc_id for reference in statement.references)
        return [[r for r in statement.references if r.doc_id == doc_id] for doc_id in doc_ids]

    def _scores(self, outcomes: list[str]) -> dict[str, Ratio]:
        factual = len(outcomes) - outcomes.count("not_needed")
        cited = factual - outcomes.count("uncited")
        supported, unverified = outcomes.count("supported"), outcomes.count("unverified")
        contradicted = Ratio(outcomes.count("contradicted"), cited)
        if self._verifier is None:
            return {"groundedness_ceiling": Ratio(unverified, factual), "contradicted": contradicted}
        return {
            "citation_validity": Ratio(supported, cited - unverified),
            "groundedness": Ratio(supported, factual - unverified),
            "contradicted": contradicted,
            "unverified": Ratio(unverified, cited),
        }


def _by_form(statement: Statement) -> str | None:
    """The outcome, if it takes no verifier to tell."""
    if not statement.factual:
        return "not_needed"
    if not statement.references:
        return "uncited"
    if any(reference.doc_id is None for reference in statement.references):
        return "unknown_source"
    return None if all(reference.valid for reference in statement.references) else "misquoted"
