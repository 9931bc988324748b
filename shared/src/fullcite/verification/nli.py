"""The verifier that runs a local NLI model."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from fullcite.text.sentences import split_sentences
from fullcite.text.words import compiled
from fullcite.types.answer import Status
from fullcite.types.verifier import Check, Verdict
from fullcite.verification.answers import other_answers, weigh_polarity
from fullcite.verification.calibration import SURE, Calibration, Signals
from fullcite.verification.conflicts import conflicting, read_sides
from fullcite.verification.entailment import EntailmentModel, Inference, entailment_model
from fullcite.verification.passages import Passage, read_passages, roots_of
from fullcite.verification.premise import write_premise
from fullcite.verification.reading import Reading, citations_of
from fullcite.verification.widening import further_passages

ENGLISH_MODEL = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
MULTILINGUAL_MODEL = "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"

_REJECTED = 0.05
_PERSON = r"(?:He|She|They|It|His|Her|Their|Its)\b"
_TYPICAL_COVERAGE = 0.6
"""Stands in for shared words where claim and evidence are in different languages."""


class NliVerifier:
    """Judges claims with an NLI model, by hub name or folder. None picks one by the text's language."""

    def __init__(self, name: str | None = None, *, calibration: Calibration | None = None) -> None:
        self.name = name or ENGLISH_MODEL
        self._named = name is not None
        self._calibration = calibration or Calibration()

    def warm_up(self) -> None:
        """Load the model now. The multilingual one waits for the first text that needs it."""
        entailment_model(self.name).infer([("It is warm.", "It is warm.")])

    def verify(self, checks: Sequence[Check]) -> list[Verdict]:
        # Only the pairs of one check share a batch: rounding depends on a batch's shape.
        return [self._verify(check) for check in checks]

    def _verify(self, check: Check) -> Verdict:
        reading, disputing = read_sides(check)
        verdict = self._judge(reading)
        if check.extendable and not disputing and _may_gain(verdict, reading):
            reading, verdict = self._widen(reading, verdict)
        if verdict.status is Status.SUPPORTED and check.rivals and (model := self._model(reading)):
            disputing += conflicting(reading, read_passages(check.rivals), model)
        return replace(verdict, conflicts=[*verdict.conflicts, *citations_of(disputing)])

    def _widen(self, reading: Reading, verdict: Verdict) -> tuple[Reading, Verdict]:
        further = further_passages(reading)
        if not further:
            return reading, verdict
        wider = Reading(reading.check, [*reading.passages, *further])
        second = self._judge(wider)
        if (second.score or 0) <= (verdict.score or 0) or second.status is Status.CONTRADICTED:
            return reading, verdict
        if second.status is verdict.status:
            return reading, replace(verdict, score=second.score)
        return wider, replace(second, added=citations_of(further))

    def _model(self, reading: Reading) -> EntailmentModel | None:
        model = entailment_model(self.name if self._named or reading.english else MULTILINGUAL_MODEL)
        return model if reading.english or not model.english_only else None

    def _judge(self, reading: Reading) -> Verdict:
        if rejection := reading.rejection():
            return replace(rejection, score=_REJECTED)
        model = self._model(reading)
        signals = model and measure(reading, model)
        if not signals:
            return Verdict(Status.UNVERIFIED, irrelevant=reading.irrelevant)
        status, score = self._calibration.decide(signals)
        if status is Status.SUPPORTED and (reading.overstates() or _has_another_subject(reading)):
            status, score = Status.PARTIAL, 0.49
        against = reading.passages if status is Status.CONTRADICTED else []
        return Verdict(status, score, citations_of(against), reading.irrelevant)


def measure(reading: Reading, model: EntailmentModel) -> Signals | None:
    """None if even one sentence of the claim and one of the evidence are too long to be read together."""
    statement = reading.statement
    premise = write_premise(reading.passages, reading.needed)
    if not model.fits(premise, f"{statement.context} {statement.text}"):
        inference = _infer_in_parts(reading, model)
    elif statement.polarity is not None and not statement.own:
        inference = weigh_polarity(model, premise, statement.context, statement.polarity)
    else:
        inference = _infer(reading, model, premise)
    if not inference:
        return None
    coverage = len(reading.needed & roots_of(premise)) / max(len(reading.needed), 1)
    swapped = bool(reading.closest and reading.closest.swaps_a_word)
    return Signals(
        inference.entailed,
        -SURE if inference.contradicted is None else inference.contradicted,
        _TYPICAL_COVERAGE if reading.translated else coverage,
        atomic=len(reading.roots) <= 5 and bool(statement.own),
        swapped=swapped,
        suspect=bool(reading.stray_figures) or reading.translated or statement.form != "sentence",
    )


def _infer(reading: Reading, model: EntailmentModel, premise: str) -> Inference:
    statement = reading.statement
    others = other_answers(reading) if statement.form == "answer" else []
    hypotheses = [statement.text, *(f"{statement.context} {other}" for other in others)]
    own, *rest = model.infer([(premise, hypothesis) for hypothesis in hypotheses])
    if (lead := max((other.entailed - own.entailed for other in rest), default=0)) > 0:
        own = Inference(min(own.entailed, -lead), own.contradicted)
    if statement.polarity is not None:
        # "No, staff get 25 days." is wrong if the evidence plainly says yes.
        reply = weigh_polarity(model, premise, statement.context, statement.polarity)
        return reply if (reply.contradicted or 0) > SURE else own
    return own


def _infer_in_parts(reading: Reading, model: EntailmentModel) -> Inference | None:
    """Each sentence of the claim gets the window of evidence that suits it best. The weakest decides."""
    text, parts = reading.statement.text, []
    if not reading.statement.own:
        return None
    for start, end in split_sentences(text):
        sentence = text[start:end]
        premises = _windows(reading.passages, sentence, model)
        if not premises:
            return None
        parts.append(max(model.infer([(premise, sentence) for premise in premises]), key=_entailed))
    return min(parts, key=_entailed, default=None)


def _windows(passages: Sequence[Passage], sentence: str, model: EntailmentModel) -> list[str]:
    """All the evidence that shares a word with the sentence, the most alike first, in pieces that fit."""
    roots = roots_of(sentence)
    ranked = sorted(passages, key=lambda passage: -len(passage.roots & roots))
    groups: list[list[Passage]] = []
    for passage in [*takewhile(lambda passage: passage.roots & roots, ranked)] or ranked:
        if groups and model.fits(write_premise([*groups[-1], passage], roots), sentence):
            groups[-1].append(passage)
        elif model.fits(write_premise([passage], roots), sentence):
            groups.append([passage])
        else:
            return []
    return [write_premise(group, roots) for group in groups]


def _entailed(inference: Inference) -> float:
    return inference.entailed


def _may_gain(verdict: Verdict, reading: Reading) -> bool:
    """More evidence cannot undo a sentence that the claim repeats and changes."""
    is_changed = reading.closest and reading.closest.swaps_a_word
    return verdict.status not in (Status.SUPPORTED, Status.UNVERIFIED) and not is_changed


def _has_another_subject(reading: Reading) -> bool:
    """Whether "She ..." rests on a sentence that shares nothing with the claims that say who she is."""
    if not reading.check.preceding or not compiled(_PERSON).match(reading.statement.own):
        return False
    referents = reading.wanted - reading.roots
    return bool(referents) and referents.isdisjoint(roots_of(write_premise(reading.passages, reading.needed)))
