"""CiteEval's six edit actions, and EditDist, the score that they add up to."""

from collections import Counter
from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import NamedTuple, Self

from fullcite.evaluation.rows import Reference
from fullcite.types.errors import InputError


class Action(StrEnum):
    """What happens to one citation."""

    DELETE_MISLEADING = "delete-misleading"
    """It is irrelevant."""
    DELETE_SUBSTANDARD = "delete-substandard"
    """It is relevant, but there is a better one."""
    DELETE_REDUNDANT = "delete-redundant"
    """It is relevant, but the others suffice."""
    ADD_EVIDENCE = "add-evidence"
    """It supplies missing support."""
    ADD_REFINEMENT = "add-refinement"
    """It replaces a substandard one."""
    ADD_CREDIBILITY = "add-credibility"
    """It corroborates support that was complete."""
    KEEP = "keep"


class Edit(NamedTuple):
    action: Action
    reference: Reference | None
    """None, with `add-evidence`, flags a fact that no source has."""

    def __str__(self) -> str:
        return f"{self.action} {self.reference.label if self.reference else '(no source has it)'}"


def outcomes(references: Sequence[Reference], edits: Iterable[Edit]) -> list[Edit]:
    """What finally becomes of each citation, given or added, once the edits are made in order.

    Deleting an absent citation and adding a present one do nothing. Opposite edits cancel.
    """
    given = {_identity(reference): Edit(Action.KEEP, reference) for reference in references}
    final = dict(given)
    for edit in edits:
        key = _identity(edit.reference)
        is_present = key in final and not _deletes(final[key])
        if _deletes(edit) and is_present:
            if key in given:
                final[key] = Edit(edit.action, given[key].reference)
            else:
                del final[key]
        elif edit.action.startswith("add") and not is_present:
            final[key] = given.get(key, edit)
    return list(final.values())


def apply_edits(references: Sequence[Reference], edits: Iterable[Edit]) -> tuple[Reference, ...]:
    """The citations after the edits. The flag for a fact without a source is never one of them."""
    return tuple(
        edit.reference for edit in outcomes(references, edits) if edit.reference and not _deletes(edit)
    )


class EditWeights(NamedTuple):
    """What each outcome is worth to EditDist. The defaults are those that CiteEval's authors published."""

    delete_misleading: float = 0.06935712
    delete_substandard: float = 0.79767963
    delete_redundant: float = 0.5318322
    add_evidence: float = 0.0
    add_refinement: float = 0.01623296
    add_credibility: float = 0.43404136
    keep: float = 1.00298631
    intercept: float = -0.010901728784493359

    def score(self, references: Sequence[Reference], edits: Iterable[Edit]) -> float:
        """From 0 to 1, and exactly 1 if no edit has any effect."""
        final = outcomes(references, edits)
        if all(edit.action == Action.KEEP for edit in final):
            return 1.0
        return min(max(sum(w * share for w, share in zip(self, _shares(final), strict=True)), 0.0), 1.0)

    @classmethod
    def fit(cls, examples: Iterable[tuple[Sequence[Reference], Iterable[Edit], float]]) -> Self:
        """Least squares on (a statement's citations, its edits, a person's rating from 1 to 5).

        Where the examples leave a weight open, it stays as near the published one as it can.
        """
        import numpy as np

        shares, ratings = [], []
        for references, edits, rating in examples:
            if final := outcomes(references, edits):
                shares.append(_shares(final))
                ratings.append(normalise(rating))
        if not shares:
            raise InputError("There is nothing to fit. Give rated statements that have citations or edits.")
        table, published = np.array(shares), np.array(cls())
        return cls(*(published + np.linalg.lstsq(table, ratings - table @ published, rcond=None)[0]).tolist())


def normalise(rating: float) -> float:
    """A rating from 1 to 5, on the scale from 0 to 1."""
    if not 1 <= rating <= 5:
        raise InputError(f"A rating must be from 1 to 5, not {rating!r}.")
    return (rating - 1) / 4


def _shares(final: Sequence[Edit]) -> list[float]:
    """In the order of `EditWeights`."""
    counts = Counter(edit.action for edit in final)
    return [*(counts[action] / len(final) for action in Action), 1.0]


def _deletes(edit: Edit) -> bool:
    return edit.action.startswith("delete")


def _identity(reference: Reference | None) -> object:
    """ "[1]" and "[leave]" are one citation if they name one source."""
    return reference and (reference._replace(label="") if reference.doc_id else reference)
