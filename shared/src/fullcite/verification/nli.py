"""The verifier that runs a local NLI model."""

import math
from collections.abc import Sequence
from dataclasses import replace

from fullcite.types.answer import Status
from fullcite.types.verifier import Check, Verdict
from fullcite.verification.entailment import entailment_model
from fullcite.verification.reading import Reading

ENGLISH_MODEL = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
MULTILINGUAL_MODEL = "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"


class NliVerifier:
    """Judges claims with an NLI model, by hub name or folder. None picks one by the text's language."""

    def __init__(self, name: str | None = None) -> None:
        self.name = name or ENGLISH_MODEL
        self._named = name is not None

    def warm_up(self) -> None:
        entailment_model(self.name).infer([("It is warm.", "It is warm.")])

    def verify(self, checks: Sequence[Check]) -> list[Verdict]:
        return [self._judge(Reading(check)) for check in checks]

    def _judge(self, reading: Reading) -> Verdict:
        if rejection := reading.rejection():
            return replace(rejection, score=0.03)
        if self._named and not reading.english:
            return Verdict(Status.UNVERIFIED)
        model = entailment_model(self.name if reading.english else MULTILINGUAL_MODEL)
        premise = " ".join(passage.text for passage in reading.passages)
        [inference] = model.infer([(premise, reading.statement.text)])
        odds = inference.entailed if reading.statement.polarity is not False else inference.contradicted or 0
        score = 1 / (1 + math.exp(-0.35 * odds))
        status = Status.SUPPORTED if score > 0.5 else Status.PARTIAL if score > 0.2 else Status.UNSUPPORTED
        return Verdict(status, score, irrelevant=reading.irrelevant)
