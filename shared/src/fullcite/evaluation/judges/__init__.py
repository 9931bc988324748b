"""The scores that need a judge: ALCE, ratings of support and relevance, and CiteEval."""

from fullcite.evaluation.judges.agreement import (
    agreement,
    consensus_score,
    consensus_type,
    correlate,
    type_agreement,
)
from fullcite.evaluation.judges.alce import Alce
from fullcite.evaluation.judges.citeeval import CiteEval
from fullcite.evaluation.judges.edits import Action, Edit, EditWeights, apply_edits
from fullcite.evaluation.judges.improvement import Improvement
from fullcite.evaluation.judges.reviews import Assessment, Context, Review, Reviewer
from fullcite.evaluation.judges.rubric import Rubric
from fullcite.evaluation.protocol import Judge
from fullcite.generation.models import ModelLike
from fullcite.types.errors import InputError
from fullcite.types.verifier import Verifier

JUDGES = ("alce", "support", "citeeval", "citeeval-local")


def build_judge(name: str, *, verifier: Verifier | None, model: ModelLike | None) -> Judge:
    """One of `JUDGES`, on the verifier or the chat model, whichever it needs."""
    if name not in JUDGES:
        raise InputError(f"There is no judge {name!r}. Use one of {', '.join(JUDGES)}.")
    if name in ("support", "citeeval"):
        if model is None:
            raise InputError(f"The judge {name!r} needs a chat model. Pass one as `model` (--model).")
        return Rubric(model) if name == "support" else CiteEval.llm(model)
    if verifier is None:
        raise InputError(
            f"The judge {name!r} needs an NLI model. Install FullCite with its extra `local`, and pass "
            '"nli" or a hub name as `verifier` (--verifier).'
        )
    return Alce(verifier) if name == "alce" else CiteEval.local(verifier)


__all__ = [
    "JUDGES",
    "Action",
    "Alce",
    "Assessment",
    "CiteEval",
    "Context",
    "Edit",
    "EditWeights",
    "Improvement",
    "Review",
    "Reviewer",
    "Rubric",
    "agreement",
    "apply_edits",
    "build_judge",
    "consensus_score",
    "consensus_type",
    "correlate",
    "type_agreement",
]
