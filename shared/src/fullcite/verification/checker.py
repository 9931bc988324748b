"""Takes claims as written to checked claims: finds their evidence, has it judged, and looks for better."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from fullcite.grounding.grounder import Grounder
from fullcite.parsing.markers import Marker
from fullcite.parsing.parser import Draft
from fullcite.text.scanner import Segment
from fullcite.types.answer import Citation, Claim, Repair, Status
from fullcite.types.source import Source
from fullcite.types.verifier import Check, Evidence, Verdict

Judge = Callable[[Sequence[Check]], Sequence[Verdict]]

_CONTEXT_CLAIMS = 3
_RIVALS = 3
_DERIVED = re.compile(
    r"(?i)[*_]*(?:(?:that|this|which)(?:'s| is| means| equals| makes| comes| works out| amounts| adds)"
    r"|so|thus|therefore|hence|in other words|in total"
    r"|das (?:sind|heißt|entspricht)|also sind)\b|也就是|即|因此|所以"
)
_WORST_FIRST = (Status.UNSUPPORTED, Status.CONTRADICTED, Status.UNVERIFIED, Status.PARTIAL, Status.SUPPORTED)


@dataclass(frozen=True)
class Case:
    """A claim with one choice of evidence."""

    segment: Segment
    citations: tuple[Citation, ...] = ()
    repairs: tuple[Repair, ...] = ()
    preceding: tuple[str, ...] = ()
    inherited: tuple[Citation, ...] = ()
    """The evidence of the claim that this one is derived from."""
    searched: bool = False
    """All the sources have been searched for this evidence, so there is none better."""
    guessed: bool = False
    """The evidence shares so little with the claim that only a verdict of `supported` can make it count."""


class Checker:
    """Checks the claims of one answer, in order. How they are grouped into calls makes no difference."""

    def __init__(
        self,
        grounder: Grounder,
        sources: Sequence[Source],
        question: str | None,
        *,
        repair: bool,
        semantic: bool,
    ) -> None:
        """Without `repair`, only the model's exact quotes count. `semantic`: a model will judge."""
        self._grounder = grounder
        self._sources = {source.id: source for source in sources}
        self._question = question
        self._repair = repair
        self._semantic = semantic
        self._last: Case | None = None

    def check(self, drafts: Sequence[Draft], judge: Judge) -> list[Claim]:
        """Judge the evidence given, then other evidence only for the claims that need it."""
        cases = [self._ground(draft) for draft in drafts]
        verdicts = self._verdicts(cases, judge)
        others = [self._alternative(case) if _wants_more(verdicts[case]) else None for case in cases]
        verdicts |= self._verdicts([other for other in others if other], judge)
        return [self._better(case, other, verdicts) for case, other in zip(cases, others, strict=True)]

    def plan(self, drafts: Sequence[Draft]) -> tuple[list[Check], Callable[[Sequence[Verdict]], list[Claim]]]:
        """For a judge that is asked once: every check that may be needed, and what takes its verdicts."""
        cases = [self._ground(draft) for draft in drafts]
        others = [self._alternative(case) for case in cases]
        everything = [*cases, *filter(None, others)]

        def settle(given: Sequence[Verdict]) -> list[Claim]:
            verdicts = self._verdicts(everything, lambda _: given)
            return [self._better(case, other, verdicts) for case, other in zip(cases, others, strict=True)]

        return [self._as_check(case) for case in everything if case.citations], settle

    def _ground(self, draft: Draft) -> Case:
        segment, last = draft.segment, self._last
        if not segment.factual:
            return Case(segment, searched=True)
        case = Case(
            segment,
            preceding=(*last.preceding, last.segment.text)[-_CONTEXT_CLAIMS:] if last else (),
            inherited=last.citations if last and _DERIVED.match(segment.text) else (),
        )
        citations: list[Citation] = []
        repairs: list[Repair] = []
        for marker in dict.fromkeys(draft.markers):
            found, repair = self._follow(marker, segment.text)
            citations += found
            repairs += [repair] if repair else []
        case = replace(case, citations=_distinct(citations), repairs=tuple(repairs))
        if not citations and self._repair:
            case = self._attribute(case, prefer={marker.doc_id for marker in draft.markers if marker.doc_id})
        self._last = case
        return case

    def _follow(self, marker: Marker, claim: str) -> tuple[list[Citation], Repair | None]:
        """The source words that a marker quotes or points at."""
        if marker.span and marker.doc_id in self._sources:
            return [
                Citation.of(self._sources[marker.doc_id], marker.span.start, marker.span.end, "pointer")
            ], None
        if not marker.quote:
            if marker.doc_id in self._sources:
                return [], None
            return [], Repair(action="removed", detail=f"There is no citable source {marker.label!r}.")
        cited = marker.doc_id if marker.doc_id in self._sources else None
        if not self._repair and not (cited and marker.quote in self._sources[cited].text):
            return [], Repair(
                action="removed", detail=f"Source {marker.label!r} does not say {marker.quote!r}."
            )
        alignment = self._grounder.align(marker.quote, cited, claim=claim)
        if not alignment:
            return [], Repair(action="removed", detail=f"No source says {marker.quote!r}.")
        first = alignment.citations[0]
        if first.doc_id != cited:
            return alignment.citations, _moved([marker.label], [first.doc_id])
        if first.method != "exact":
            return alignment.citations, Repair(action="aligned", detail=f"The model quoted {marker.quote!r}.")
        return alignment.citations, None

    def _attribute(self, case: Case, prefer: set[str]) -> Case:
        segment = case.segment
        found = self._grounder.attribute(
            segment.text,
            question=self._question,
            preceding=case.preceding,
            lead_in=segment.lead_in,
            prefer=prefer,
            strict=not self._semantic,
        )
        citations = _distinct([*found, *case.inherited])
        doc_ids = list(dict.fromkeys(citation.doc_id for citation in citations))
        repairs = case.repairs
        if prefer and citations and prefer.isdisjoint(doc_ids):
            repairs += (_moved(sorted(prefer), doc_ids),)
        elif citations and not prefer:
            repairs += (Repair(action="attributed", detail=f"Evidence was found in {doc_ids}."),)
        return replace(case, citations=citations, repairs=repairs, searched=not prefer)

    def _alternative(self, case: Case) -> Case | None:
        """The best evidence in all the sources, if that is anything new."""
        if not self._repair or not case.segment.factual:
            return None
        other = case if case.searched else self._attribute(case, prefer=set())
        if not other.citations and self._semantic:
            other = self._guess(case)
        return other if other.citations and _spans(other.citations) != _spans(case.citations) else None

    def _guess(self, case: Case) -> Case:
        """A paraphrase may share one word with its evidence: too few to cite it on, but a judge can tell."""
        shares = self._grounder.relevance(case.segment.text)
        if not any(shares):
            return replace(case, citations=())
        doc_id, start, end = self._grounder.sentences[shares.index(max(shares))]
        citation = Citation.of(self._sources[doc_id], start, end, "attributed", max(shares))
        repair = Repair(action="attributed", detail=f"Evidence was found in {[doc_id]}.")
        return replace(case, citations=(citation,), repairs=(*case.repairs, repair), guessed=True)

    def _verdicts(self, cases: Sequence[Case], judge: Judge) -> dict[Case, Verdict]:
        cited = [case for case in cases if case.citations]
        given = iter(judge([self._as_check(case) for case in cited]) if cited else ())
        no_evidence = Verdict(Status.UNSUPPORTED, 0.0 if self._semantic else None)
        return {
            case: next(given)
            if case.citations
            else no_evidence
            if case.segment.factual
            else Verdict(Status.NOT_NEEDED)
            for case in cases
        }

    def _as_check(self, case: Case) -> Check:
        claim, cited = case.segment.text, {citation.doc_id for citation in case.citations}
        rivals: list[Citation] = []
        if self._semantic and len(self._sources) > len(cited):
            ranked = self._grounder.rank(claim, question=self._question, preceding=case.preceding)
            rivals = [rival for rival in ranked if rival.doc_id not in cited][:_RIVALS]
        return Check(
            claim,
            [Evidence(citation, self._sources[citation.doc_id]) for citation in case.citations],
            self._question,
            case.segment.lead_in,
            case.preceding,
            [Evidence(rival, self._sources[rival.doc_id]) for rival in rivals],
            extendable=self._repair,
        )

    def _better(self, case: Case, other: Case | None, verdicts: dict[Case, Verdict]) -> Claim:
        verdict = verdicts[case]
        conflicts = verdict.conflicts
        if other and _wants_more(verdict):
            second = verdicts[other]
            # A judge that gave no verdict on the new evidence has not lifted its first one.
            is_silent = self._semantic and second.status == Status.UNVERIFIED
            if other.guessed and second.status != Status.SUPPORTED:
                verdict = verdict if case.citations else replace(verdict, score=second.score or 0.0)
            elif not is_silent and _WORST_FIRST.index(second.status) > _WORST_FIRST.index(verdict.status):
                case, verdict, conflicts = other, second, [*conflicts, *second.conflicts]
        citations = [c for c in case.citations if c not in verdict.irrelevant and c not in verdict.conflicts]
        repairs = list(case.repairs)
        if verdict.status.failed or verdict.status == Status.NOT_NEEDED:
            citations = []
        elif not (citations or verdict.added):
            citations = list(case.citations)
        if left_out := [c.snippet for c in case.citations if c not in citations]:
            repairs.append(Repair(action="removed", detail=f"Not support for the claim: {left_out}."))
        if verdict.added and not verdict.status.failed:
            citations = list(_distinct([*citations, *verdict.added]))
            repairs.append(Repair(action="attributed", detail="The verifier needed more of the source."))
        return Claim(
            text=case.segment.text,
            start=case.segment.start,
            end=case.segment.end,
            status=verdict.status,
            score=verdict.score,
            citations=citations,
            conflicts=[c for c in _distinct(conflicts) if not _spans([c]) & _spans(citations)],
            repairs=repairs,
        )


def _wants_more(verdict: Verdict) -> bool:
    return verdict.status.failed or verdict.status == Status.PARTIAL


def _moved(named: Sequence[str], found: Sequence[str]) -> Repair:
    return Repair(action="moved", detail=f"The model cited {list(named)}; the evidence is in {list(found)}.")


def _spans(citations: Sequence[Citation]) -> set[tuple[str, int, int]]:
    return {(citation.doc_id, citation.start, citation.end) for citation in citations}


def _distinct(citations: Sequence[Citation]) -> tuple[Citation, ...]:
    """Without those that lie inside another."""
    kept: list[Citation] = []
    for citation in citations:
        if not any(_inside(citation, other) for other in kept):
            kept = [other for other in kept if not _inside(other, citation)] + [citation]
    return tuple(kept)


def _inside(inner: Citation, outer: Citation) -> bool:
    return inner.doc_id == outer.doc_id and outer.start <= inner.start and inner.end <= outer.end
