"""ALCE's citation recall and precision (Gao et al. 2023), on a local NLI model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from typing import Literal

from fullcite.evaluation.judges.verifiers import checked, name_of, own_verifier_warning
from fullcite.evaluation.protocol import Judgement, Metric
from fullcite.evaluation.rows import Reference, Row, Statement
from fullcite.grounding.grounder import Grounder
from fullcite.hub import warm_up
from fullcite.selection.fit import most_relevant
from fullcite.text.language import is_english
from fullcite.types.answer import Citation, Status
from fullcite.types.errors import InputError, ModelError
from fullcite.types.source import Source
from fullcite.types.verifier import Check, Evidence, Verifier
from fullcite.verification.entailment import entailment_model
from fullcite.verification.local.models import MULTILINGUAL
from fullcite.verification.local.verifier import LocalVerifier
from fullcite.verification.nli import NliVerifier

ENGLISH_MODEL = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
MOST_CITATIONS = 3
"""ALCE reads a sentence's first three citations."""

_METRICS = {
    "alce_recall": Metric("Sentences that their citations together entail"),
    "alce_precision": Metric("Citations that entail their sentence, or that the others need"),
}


@dataclass(frozen=True)
class Alce:
    """
    Args:
        verifier: An NLI model's hub name or folder, or a `Verifier`. ALCE is defined on a bare NLI model, so
            the default one stands in for FullCite's own checker, and no guards apply.
        read: "sources" reads each cited source whole, as ALCE does. "quotes" reads only the cited words.
    """

    verifier: str | Verifier = ENGLISH_MODEL
    read: Literal["sources", "quotes"] = "sources"

    metrics = _METRICS

    def __post_init__(self) -> None:
        if self.read not in ("sources", "quotes"):
            raise InputError(f'`read` must be "sources" or "quotes", not {self.read!r}.')
        if isinstance(self.verifier, LocalVerifier):
            object.__setattr__(self, "verifier", ENGLISH_MODEL)

    @property
    def name(self) -> str:
        return f"ALCE on {self.read} ({name_of(self.verifier)})"

    def warm_up(self) -> None:
        warm_up(NliVerifier(self.verifier) if isinstance(self.verifier, str) else self.verifier)

    def judge(self, row: Row) -> Judgement:
        if not row.statements:
            return Judgement()
        results = [self._credit(row, statement) for statement in row.statements]
        credits = [credit for _, given in results for credit in given]
        return Judgement(
            {
                "alce_recall": sum(entailed for entailed, _ in results) / len(results),
                "alce_precision": sum(credits) / max(len(credits), 1),
            },
            [{"alce_recall": float(entailed)} for entailed, _ in results],
            own_verifier_warning(row, self.verifier, "ALCE"),
        )

    def recall(self, row: Row, statement: Statement) -> bool:
        """Whether one statement's citations entail it."""
        cited = self._cited(row, statement)
        return bool(cited) and None not in cited and self._entails(_first(cited), statement)

    def _credit(self, row: Row, statement: Statement) -> tuple[bool, list[bool]]:
        cited = self._cited(row, statement)
        if not self.recall(row, statement):
            return False, [False] * min(len(cited), MOST_CITATIONS)
        passages = _first(cited)
        entails = cache(lambda chosen: self._entails([passages[at] for at in chosen], statement))
        return True, earn_credit(len(passages), entails)

    def _cited(self, row: Row, statement: Statement) -> list[Source | None]:
        """What each distinct citation points at; None if at nothing."""
        found: dict[object, Source | None] = {}
        for reference in statement.references:
            quote = reference.quote if self.read == "quotes" else None
            found.setdefault((reference.doc_id or reference.label, quote), self._passage(row, reference))
        return list(found.values())

    def _passage(self, row: Row, reference: Reference) -> Source | None:
        if reference.doc_id is None:
            return None
        source = row.source(reference.doc_id)
        if self.read == "sources" or reference.quote is None:
            return source
        return source.model_copy(update={"text": reference.quote}) if reference.valid else None

    def _entails(self, passages: Sequence[Source], statement: Statement) -> bool:
        # Two quotes of one source are two passages.
        passages = [passage.model_copy(update={"id": str(at)}) for at, passage in enumerate(passages)]
        if isinstance(self.verifier, str | NliVerifier):
            return _model_entails(name_of(self.verifier), passages, statement.text)
        evidence = [Evidence(Citation.of(one, 0, len(one.text), "pointer"), one) for one in passages]
        view = Grounder(passages).viewer.view((), statement.text, statement.lead_in)
        check = Check(statement.text, evidence, lead_in=statement.lead_in, passages=view)
        [verdict] = self.verifier.verify([check])
        return checked(verdict).status == Status.SUPPORTED


def earn_credit(count: int, entails: Callable[[tuple[int, ...]], bool]) -> list[bool]:
    """For citations that entail together: whether each does so alone, or the others do not without it."""
    return [
        count == 1 or entails((at,)) or not entails(tuple(other for other in range(count) if other != at))
        for at in range(count)
    ]


def _first(cited: Sequence[Source | None]) -> list[Source]:
    return [passage for passage in cited[:MOST_CITATIONS] if passage]


def _model_entails(name: str, passages: Sequence[Source], sentence: str) -> bool:
    foreign = not all(is_english(text[:1000]) for text in (sentence, *(one.text for one in passages)))
    model = entailment_model(MULTILINGUAL.encoder if foreign and name == ENGLISH_MODEL else name)
    premise = "\n".join(_titled(passage, passage.text) for passage in passages)
    if len(premise) > 10_000 or not model.fits(premise, sentence):
        premise = _shortened(passages, sentence, lambda text: model.fits(text, sentence))
    return bool(premise.strip()) and model.infer([(premise, sentence)])[0].entailed > 0


def _shortened(passages: Sequence[Source], sentence: str, fits: Callable[[str], bool]) -> str:
    """As many of the likeliest sentences as fit. Cutting the end would lose the last citation whole."""
    grounder = Grounder(passages)
    spans = grounder.sentences

    def write(kept: set[int]) -> str:
        return "\n".join(
            _titled(source := passages[int(at)], " ".join(source.text[span.start : span.end] for span in own))
            for at, own in groupby((spans[index] for index in sorted(kept)), lambda span: span.doc_id)
        )

    kept = most_relevant(spans, grounder.relevance(sentence), lambda kept: fits(write(kept)))
    if not kept:
        raise ModelError("A sentence is too long for the NLI model to read beside any of its evidence.")
    return write(kept)


def _titled(source: Source, text: str) -> str:
    return f"Title: {source.title}\n{text}" if source.title else text
