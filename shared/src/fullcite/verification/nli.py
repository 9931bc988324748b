"""The verifier that runs a local NLI model."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from fullcite.text.sentences import split_sentences
from fullcite.text.words import compiled, is_unspaced
from fullcite.types.answer import Status
from fullcite.types.verifier import Check, Verdict
from fullcite.verification.answers import other_answers, restate_answer
from fullcite.verification.calibration import BELOW_HALF, SURE, Calibration, Signals
from fullcite.verification.conflicts import conflicting, read_sides
from fullcite.verification.entailment import EntailmentModel, Inference, entailment_model
from fullcite.verification.passages import Passage, read_passages, roots_of, write_premise
from fullcite.verification.reading import Reading, citations_of
from fullcite.verification.old_statement import is_phrase
from fullcite.verification.widening import further_passages

ENGLISH_MODEL = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
MULTILINGUAL_MODEL = "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"

_REJECTED = 0.05
_PERSON = r"(?:He|She|They|It|His|Her|Their|Its)\b"
_JOIN = r"[,;] | (?:and|but|plus|as well as) "
_PHRASE = 6
_MOST_OTHER_ANSWERS = 3
_TYPICAL_COVERAGE = 0.6
"""Stands in for shared words outside English, where inflection, compounds or translation hide them."""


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
        verdict, settled = self._judge(reading)
        if check.extendable and not disputing and not settled:
            reading, verdict = self._widen(reading, verdict)
        if verdict.status is Status.SUPPORTED and check.rivals and (model := self._model(reading)):
            disputing += conflicting(reading, read_passages(check.rivals), model)
        return replace(verdict, conflicts=[*verdict.conflicts, *citations_of(disputing)])

    def _widen(self, reading: Reading, verdict: Verdict) -> tuple[Reading, Verdict]:
        """Judge again with more of the sources. The further sentences are cited if they change the status."""
        further = further_passages(reading)
        if not further:
            return reading, verdict
        wider = Reading(reading.check, [*reading.passages, *further])
        second, settled = self._judge(wider)
        is_answer, supports = reading.statement.form == "answer", second.status is Status.SUPPORTED
        if is_answer and second.status.failed and not verdict.status.failed:
            return wider, replace(second, conflicts=[])  # The source has a better answer than this one.
        if (score := second.score or 0) <= (verdict.score or 0):
            return reading, verdict
        # Any further sentence moves the model a little, so one that brings no word must convince it.
        brings_words = bool(reading.needed & wider.known - reading.known)
        if supports:
            counts = settled or (brings_words and verdict.status is not Status.CONTRADICTED)
        else:
            lifts = (verdict.status, second.status) == (Status.UNSUPPORTED, Status.PARTIAL)
            counts = lifts and brings_words and not is_answer
        if counts and second.status is not verdict.status:
            return wider, replace(second, added=citations_of(further))
        if verdict.status is Status.CONTRADICTED:
            return reading, verdict
        return reading, replace(
            verdict, score=score if verdict.status is Status.SUPPORTED else min(score, BELOW_HALF)
        )

    def _model(self, reading: Reading) -> EntailmentModel | None:
        model = entailment_model(self.name if self._named or reading.english else MULTILINGUAL_MODEL)
        return model if reading.english or not model.english_only else None

    def _judge(self, reading: Reading) -> tuple[Verdict, bool]:
        """The verdict, and whether it is settled, so that more evidence is not worth reading."""
        if rejection := reading.rejection():
            return replace(rejection, score=_REJECTED), reading.swaps_a_word
        model = self._model(reading)
        signals = model and measure(reading, model)
        if not signals:
            return Verdict(Status.UNVERIFIED, irrelevant=reading.irrelevant), True
        status, score = self._calibration.decide(signals)
        against = reading.passages if status is Status.CONTRADICTED else []
        sure = signals.entailed > SURE and not (signals.names or signals.overstated)
        return Verdict(status, score, citations_of(against), reading.irrelevant), sure or signals.swapped


def measure(reading: Reading, model: EntailmentModel) -> Signals | None:
    """None if even one sentence of the claim and one of the evidence are too long to be read together."""
    statement = reading.statement
    premise = write_premise(reading.passages, reading.needed)
    if model.fits(premise, f"{statement.context} {statement.text}"):
        inference = _infer(reading, model, premise)
    elif not (parts := _infer_in_parts(reading, model)):
        return None
    else:
        inference = parts
    known = roots_of(premise) | reading.derived
    coverage = len(reading.needed & known) / max(len(reading.needed), 1)
    return Signals(
        inference.entailed,
        -SURE if inference.contradicted is None else inference.contradicted,
        size=sum(2 - is_unspaced(word) for word in reading.needed) // 2,
        coverage=coverage if reading.english else max(coverage, _TYPICAL_COVERAGE),
        names=len(reading.unknown_names - known),
        # The multilingual model is seldom sure, so it cannot be held to the higher bar that these set.
        atomic=reading.english and statement.form != "sentence" and len(reading.roots) <= _PHRASE,
        answer=reading.english and statement.form == "answer",
        swapped=reading.swaps_a_word and reading.english,
        single=reading.english and not compiled(_JOIN).search(statement.own),
        overstated=reading.overstates() or _has_another_subject(reading),
    )


def _infer(reading: Reading, model: EntailmentModel, premise: str) -> Inference:
    statement = reading.statement
    [own] = model.infer([(premise, _hypothesis(reading))])
    if own.entailed < 0:
        return own
    if statement.reply:
        # A true sentence does not make the "Yes," before it true.
        [reply] = model.infer([(premise, statement.reply)])
        is_restated = "?" not in statement.reply
        fails = reply.entailed < -SURE if is_restated else (reply.contradicted or 0) > SURE
        return reply if fails else own
    if statement.form == "answer" and (others := _other_hypotheses(reading)):
        best = max(model.infer([(premise, text) for text in others]), key=_entailed)
        lead = best.entailed - own.entailed
        return Inference(-lead, own.contradicted) if lead > 0 else own
    return own


def _hypothesis(reading: Reading) -> str:
    """A list's item, copied with nothing to lean on, can only mean what it meant in that list."""
    statement = reading.statement
    if not statement.context and is_phrase(statement.own):
        for passage in reading.passages:
            if passage.text == f"{passage.frame} {statement.own}":
                return passage.text
    return statement.text


def _other_hypotheses(reading: Reading) -> list[str]:
    statement = reading.statement
    taken = reading.wanted | {figure.value for figure in reading.figures}
    return [
        restate_answer(statement.context, statement.own.replace(own, other, 1))
        for own, other in other_answers(statement.own, " ".join(one.text for one in reading.passages))
        if roots_of(other) and not roots_of(other) & taken
    ][:_MOST_OTHER_ANSWERS]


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


def _has_another_subject(reading: Reading) -> bool:
    """Whether "She ..." rests on a sentence that shares nothing with the claims that say who she is."""
    if not reading.check.preceding or not compiled(_PERSON).match(reading.statement.own):
        return False
    referents = reading.wanted - reading.roots
    return bool(referents) and referents.isdisjoint(roots_of(write_premise(reading.passages, reading.needed)))
