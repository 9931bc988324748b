"""The verifier for any NLI model of the hub. It reads the evidence that it is given, and names no words."""

from collections.abc import Sequence
from math import exp

from fullcite.text.language import is_english
from fullcite.text.words import content_roots
from fullcite.types.answer import Status
from fullcite.types.verifier import Check, Verdict
from fullcite.verification.entailment import entailment_model
from fullcite.verification.guards import Line, guarded, lines_of
from fullcite.verification.statement import context_of, own_words

_SURE = 2.5
"""Log-odds at which a model is taken at its word. Short of them, a claim that it rejects is in doubt."""


class NliVerifier:
    """Judges claims with an NLI model, by hub name or folder."""

    def __init__(self, name: str) -> None:
        self.name = name

    def warm_up(self) -> None:
        entailment_model(self.name).infer([("It is warm.", "It is warm.")])

    def verify(self, checks: Sequence[Check]) -> list[Verdict]:
        return [guarded(check, self._verify(check)) for check in checks]

    def _verify(self, check: Check) -> Verdict:
        model, claim = entailment_model(self.name), f"{context_of(check)} {own_words(check).text}".strip()
        wanted, lines = content_roots(claim), lines_of(check)
        while len(lines) > 1 and not model.fits(_premise(lines), claim):
            kept = sorted(lines, key=lambda line: -len(wanted & line.roots))[: len(lines) * 3 // 4]
            lines = [line for line in lines if line in kept]
        premise = _premise(lines)
        is_foreign = model.english_only and not (is_english(claim) and is_english(premise))
        if is_foreign or not model.fits(premise, claim):
            return Verdict(Status.UNVERIFIED)
        [(entailed, contradicted)] = model.infer([(premise, claim)])
        score = 1 / (1 + exp(-entailed))
        if entailed > -_SURE:
            return Verdict(Status.SUPPORTED if entailed > 0 else Status.UNVERIFIED, score, sure=entailed > 0)
        # A model finds any two unrelated sentences contradictory.
        shared = len(wanted & content_roots(premise)) / max(len(wanted), 1)
        if (contradicted or 0) > _SURE and shared > 0.5:
            return Verdict(Status.CONTRADICTED, score, [citation for citation, _ in check.evidence])
        return Verdict(Status.PARTIAL if shared > 0.5 else Status.UNSUPPORTED, score)


def _premise(lines: Sequence[Line]) -> str:
    parts = dict.fromkeys(part for line in lines for part in (line.passage.context, line.unit.text) if part)
    return " ".join(part + "." * part[-1].isalnum() for part in parts)
