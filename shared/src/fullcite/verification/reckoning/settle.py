"""What the figures of a claim change in a verifier's verdict."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from fullcite.grounding.facts import Fact, Ledger
from fullcite.text.quantities.vocabulary import is_filler, naming_words
from fullcite.types.answer import Citation, Fault, Status
from fullcite.types.verifier import Check, Verdict
from fullcite.verification.reckoning.reckoner import Reckoning, reckon

_EXACT = 0.99
"""The score of a claim that says nothing but what cells and arithmetic bear out."""


class Settled(NamedTuple):
    verdict: Verdict
    figures: Sequence[Citation] = ()
    """The cells and operands to cite."""
    formulas: Sequence[str] = ()
    is_whole: bool = False
    """They are all the evidence that the claim needs."""

    def cited(
        self, given: Sequence[Citation], found: Sequence[Citation], ledger: Ledger, narrow: bool
    ) -> list[Citation]:
        """What was `found`, with the figures. With `narrow`, a cell replaces a row that was not quoted."""
        figures, kept = list(self.figures), []
        quoted = [one for one in given if one.method != "attributed" and any(map(one.overlaps, figures))]
        for one in dict.fromkeys([*quoted, *found]):
            inside = [
                own
                for own in figures
                if own.overlaps(one) and (not own.cell or one.start <= own.start < own.end <= one.end)
            ]
            if len(inside) == 1 and (one in quoted or not narrow):
                figures[figures.index(inside[0])] = one.model_copy(update={"cell": inside[0].cell})
            elif inside:
                figures = [
                    own.model_copy(update={"method": one.method}) if own in inside else own for own in figures
                ]
            elif not (narrow and (self.is_whole or ledger.frames(one, self.figures))):
                kept.append(one)
        sources = [one.doc_id for one in (*figures, *kept)]
        return sorted(
            dict.fromkeys([*figures, *kept]), key=lambda one: (sources.index(one.doc_id), one.start)
        )


def settle(check: Check, verdict: Verdict, ledger: Ledger, *, semantic: bool, reads: bool) -> Settled:
    """
    Args:
        semantic: A check was asked for. Without one, nothing is ever `supported`.
        reads: The verifier reads the sources. The word of any other stands, but for a clash.
    """
    reckoning = reckon(check, ledger) if check.factual or verdict.status is not Status.NOT_NEEDED else None
    if not reckoning:
        return Settled(verdict)
    found = [(span, one) for span, one in reckoning.findings if one]
    if wrong := [(span, one) for span, one in found if one.outcome == "wrong"]:
        faults = [_fault(reckoning, span, one.reason) for span, one in wrong]
        conflicts = [ledger.cite(fact) for _, one in wrong for fact in one.facts]
        clash = Verdict(
            Status.CONTRADICTED, 0.0 if semantic else None, conflicts, faults=faults, by=verdict.by
        )
        return Settled(clash, formulas=[one.formula for _, one in wrong if one.formula])
    borne_out = [one for _, one in found if one.outcome in ("exact", "likely")]
    # A figure that a sentence gives in the claim's own spelling is the verifier's to judge.
    if not any(
        one.formula or not one.facts or any(_is_news(fact, reckoning) for fact in one.facts)
        for one in borne_out
    ):
        is_shaky = verdict.status is Status.SUPPORTED and any(
            one.outcome == "doubtful" and not one.rest for _, one in found
        )
        return Settled(_in_doubt(verdict) if is_shaky and reads else verdict)
    facts = list(dict.fromkeys(fact for one in borne_out for fact in one.facts))
    formulas = list(dict.fromkeys(one.formula for one in borne_out if one.formula))
    figures = list(dict.fromkeys(map(ledger.cite, facts)))
    has_run = semantic and not (verdict.status is Status.UNVERIFIED and verdict.sure)
    if reckoning.is_whole and reads and has_run:
        rivals = () if verdict.status.flagged else verdict.conflicts
        score = max(verdict.score or 0, _EXACT)
        return Settled(Verdict(Status.SUPPORTED, score, rivals, by=verdict.by), figures, formulas, True)
    if verdict.status.flagged and (reads or not semantic):
        verdict = _without_blame(check, verdict, reckoning, facts, semantic)
    if verdict.status.flagged:
        return Settled(verdict, figures * (not verdict.status.failed), formulas * (not verdict.status.failed))
    return Settled(verdict, figures, formulas, reckoning.is_whole and not semantic)


def _is_news(fact: Fact, reckoning: Reckoning) -> bool:
    return fact.cell is not None or fact.amount.number < 0 or fact.amount.digits not in reckoning.claim.text


def _fault(reckoning: Reckoning, span: tuple[int, int], reason: str) -> Fault:
    origins = [at for at in reckoning.claim.origins[slice(*span)] if at >= 0] or [0]
    return Fault(start=origins[0], end=origins[-1] + 1, reason=reason)


def _in_doubt(verdict: Verdict) -> Verdict:
    return Verdict(Status.UNVERIFIED, verdict.score, added=verdict.added, sure=False, by=verdict.by)


def _without_blame(
    check: Check, verdict: Verdict, reckoning: Reckoning, facts: Sequence[Fact], semantic: bool
) -> Verdict:
    """A model cannot do sums, so its blame of a right figure is void. That vouches for nothing else."""
    findings = [(span, one) for span, one in reckoning.findings if one and one.outcome in ("exact", "likely")]
    right = [_fault(reckoning, span, "") for span, _ in findings]
    rest = frozenset().union(*(one.rest for _, one in findings))
    text = list(check.claim)
    for start, end in ((fault.start, fault.end) for fault in right):
        text[start:end] = " " * (end - start)
    is_all_found = len(findings) == len(reckoning.findings)
    known = (
        frozenset(naming_words(reckoning.claim.text)) - rest
        if is_all_found
        else frozenset().union(*(fact.words for fact in facts))
    )
    faults = [
        fault
        for fault in verdict.faults
        if any(
            word not in known and not is_filler(word)
            for word in naming_words("".join(text[fault.start : fault.end]))
        )
    ]
    if not faults and (verdict.faults or (is_all_found and not (semantic and rest))):
        return _in_doubt(verdict) if semantic else Verdict(Status.UNVERIFIED)
    return replace(verdict, faults=faults)
