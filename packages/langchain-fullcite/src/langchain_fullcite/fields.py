"""The citations of a structured answer, by field."""

from dataclasses import dataclass
from typing import Any

from fullcite import Citation, Claim, InputError, Status
from langchain_fullcite.outputs import get_cited_answer

_WORST_FIRST = ("contradicted", "unsupported", "partial", "unverified", "supported", "not_needed")


@dataclass(frozen=True)
class CitedField:
    """One text or number field."""

    claims: list[Claim]
    """One for a number or a phrase, and one for each sentence of a longer text."""

    @property
    def status(self) -> Status:
        """The worst of its claims'."""
        return min((claim.status for claim in self.claims), key=_WORST_FIRST.index)

    @property
    def citations(self) -> list[Citation]:
        return list(dict.fromkeys(citation for claim in self.claims for citation in claim.citations))


def get_cited_fields(output: Any) -> dict[str, CitedField]:
    """Each field of a structured answer by its path, such as `$.plans[0].price`. A refusal has none.

    Raises:
        InputError: The output holds no cited answer, or one in prose.
    """
    answer = get_cited_answer(output)
    fields: dict[str, CitedField] = {}
    for claim in answer.claims:
        if claim.path:
            fields.setdefault(claim.path, CitedField([])).claims.append(claim)
        elif not answer.refusal:
            raise InputError("This answer is prose, and has no fields. Read it with `get_cited_answer`.")
    return fields
