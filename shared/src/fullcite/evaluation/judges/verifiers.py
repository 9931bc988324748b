"""What the judges that rest on a verifier share."""

from dataclasses import replace

from fullcite.evaluation.rows import Row
from fullcite.types.answer import Status
from fullcite.types.errors import ModelError
from fullcite.types.verifier import Verdict, Verifier


def name_of(verifier: str | Verifier) -> str:
    """The name that a `CitedAnswer` records for it."""
    return verifier if isinstance(verifier, str) else getattr(verifier, "name", type(verifier).__name__)


def checked(verdict: Verdict) -> Verdict:
    """A verdict that is none must fail the row, and not lower its score."""
    if verdict.status == Status.UNVERIFIED and verdict.sure:
        raise ModelError("The verifier gave no verdict on a sentence. Use one that reads its language.")
    # A judge has to rate: doubt counts as partial support, and so does "no claim" where a fact was expected.
    is_open = verdict.status in (Status.UNVERIFIED, Status.NOT_NEEDED)
    return replace(verdict, status=Status.PARTIAL) if is_open else verdict


def own_verifier_warning(row: Row, verifier: str | Verifier, judge: str) -> list[str]:
    if row.verifier != name_of(verifier):
        return []
    return [
        f"{judge} scored FullCite's output with the verifier that produced it ({row.verifier}), so it is "
        "blind to that verifier's mistakes and its figures are too high. Use another model as judge."
    ]
