"""Takes claims as written to checked claims: shows a verifier their evidence, and applies its verdicts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from fullcite.grounding.grounder import Grounder
from fullcite.parsing.markers import Marker
from fullcite.parsing.parser import Draft
from fullcite.text.scanner import Segment
from fullcite.text.speech import DECLINE
from fullcite.text.words import content_roots
from fullcite.types.answer import Citation, Claim, Doubt, Repair, Status
from fullcite.types.source import Source
from fullcite.types.verifier import Check, Evidence, Verdict
from fullcite.verification.faults import faults_at, unmatched
from fullcite.verification.fields import Narrower
from fullcite.verification.identifiers import invented, is_block
from fullcite.verification.reckoning.settle import Settled, settle
from fullcite.verification.statement import context_of

Judge = Callable[[Sequence[Check]], Sequence[Verdict]]

_CONTEXT_CLAIMS = 3
_RIVALS = 3
_WORST_FIRST = (Status.UNSUPPORTED, Status.CONTRADICTED, Status.UNVERIFIED, Status.PARTIAL, Status.SUPPORTED)


@dataclass(frozen=True)
class Case:
    """A claim with one choice of evidence."""

    segment: Segment
    preceding: tuple[str, ...] = ()
    citations: tuple[Citation, ...] = ()
    repairs: tuple[Repair, ...] = ()
    named: frozenset[str] = frozenset()
    """The sources that the writer pointed at."""
    guessed: bool = False
    """The evidence shares so little with the claim that only a verdict of `supported` can make it count."""
    code: tuple[str, ...] = ()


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
        room: int | None,
    ) -> None:
        """
        Args:
            repair: Without it, only the model's exact quotes count.
            semantic: A check was asked for.
            room: How many bytes of the sources the verifier reads. None if it must be handed its evidence.
        """
        self._grounder = grounder
        self._sources = {source.id: source for source in sources}
        self._question = question
        self._repair = repair
        self._semantic = semantic
        self._room = room if repair else None
        self._reads = room is not None
        self._preceding: tuple[str, ...] = ()
        self._code: tuple[str, ...] = ()
        self._citable = sources
        self._narrower = Narrower(self._sources, question)

    def check(self, drafts: Sequence[Draft], judge: Judge) -> list[Claim]:
        """A verifier that does not read the sources gets a second try, with the best evidence in them."""
        cases = [self._ground(draft) for draft in drafts]
        verdicts = self._verdicts(cases, judge)
        others = [self._alternative(case) if verdicts[case].status.flagged else None for case in cases]
        verdicts |= self._verdicts([other for other in others if other], judge)
        chosen = [_better(case, other, verdicts) for case, other in zip(cases, others, strict=True)]
        return [self._claim(case, verdicts[case]) for case in chosen]

    def plan(self, drafts: Sequence[Draft]) -> tuple[list[Check], Callable[[Sequence[Verdict]], list[Claim]]]:
        """For a judge that is called elsewhere: the checks, and what takes their verdicts."""
        cases = [self._ground(draft) for draft in drafts]

        def claims(given: Sequence[Verdict]) -> list[Claim]:
            verdicts = self._verdicts(cases, lambda _: given)
            return [self._claim(case, verdicts[case]) for case in cases]

        return [self._as_check(case) for case in cases if self._is_asked(case)], claims

    def _ground(self, draft: Draft) -> Case:
        segment = draft.segment
        # A source may itself say "I can't help with refunds".
        if segment.kind == "decline" and any(segment.text in one.text for one in self._sources.values()):
            segment = replace(segment, kind="statement")
        named = frozenset(marker.doc_id for marker in draft.markers if marker.doc_id)
        case = Case(segment, self._preceding, named=named, code=self._code)
        if segment.kind == "code":
            self._code = (*self._code, segment.text)[-_CONTEXT_CLAIMS:]
        if not segment.factual:
            return case
        self._preceding = (*self._preceding, segment.text)[-_CONTEXT_CLAIMS:]
        followed = [self._follow(marker, segment.text) for marker in dict.fromkeys(draft.markers)]
        citations = _distinct([citation for found, _ in followed for citation in found])
        case = replace(case, citations=citations, repairs=tuple(repair for _, repair in followed if repair))
        return self._attribute(case, named) if not citations and self._repair else case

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

    def _attribute(self, case: Case, prefer: frozenset[str]) -> Case:
        found = self._grounder.attribute(
            case.segment.text,
            question=self._question,
            preceding=case.preceding,
            lead_in=case.segment.lead_in,
            prefer=prefer,
            strict=not self._semantic,
        )
        return replace(case, citations=tuple(found))

    def _alternative(self, case: Case) -> Case | None:
        """The best evidence in all the sources, if that is anything new."""
        if self._reads or not self._repair:
            return None
        other = self._attribute(case, frozenset())
        # A paraphrase may share one word with its evidence: too few to cite it on, but a judge can tell.
        if (
            not other.citations
            and self._semantic
            and any(shares := self._grounder.relevance(case.segment.text))
        ):
            doc_id, start, end = self._grounder.sentences[shares.index(max(shares))]
            guess = Citation.of(self._sources[doc_id], start, end, "attributed", max(shares))
            other = replace(case, citations=(guess,), guessed=True)
        return other if other.citations and _spans(other.citations) != _spans(case.citations) else None

    def _is_asked(self, case: Case) -> bool:
        """A reader decides for itself whether a heading, a question or a pleasantry claims anything."""
        segment = case.segment
        is_prose = segment.kind not in ("code", "reasoning") and (
            segment.factual or any(map(str.isalpha, segment.text))
        )
        is_header = segment.kind == "lead_in" and "|" in segment.text
        reads_it = self._room is not None and is_prose and not is_header and segment.text != DECLINE
        return bool(case.citations) or reads_it

    def _verdicts(self, cases: Sequence[Case], judge: Judge) -> dict[Case, Verdict]:
        asked = list(filter(self._is_asked, cases))
        given = dict(
            zip(asked, judge([self._as_check(case) for case in asked]) if asked else (), strict=True)
        )
        no_evidence = Verdict(Status.UNSUPPORTED, 0.0 if self._semantic else None)
        return {
            case: given.get(case) or (no_evidence if case.segment.factual else self._unasked(case))
            for case in cases
        }

    def _unasked(self, case: Case) -> Verdict:
        """No verifier reads code, but it may not invent an address or an option."""
        segment, passed = case.segment, Verdict(Status.NOT_NEEDED)
        if segment.kind == "reasoning" or (segment.kind == "code" and not is_block(segment.text)):
            return passed
        check = Check(segment.text, (), self._question, sources=self._citable, code=case.code)
        return invented(check, passed) or passed

    def _as_check(self, case: Case) -> Check:
        segment, cited = case.segment, {citation.doc_id for citation in case.citations}
        rivals: list[Citation] = []
        if self._semantic and not self._reads and len(self._sources) > len(cited):
            ranked = self._grounder.rank(segment.text, question=self._question, preceding=case.preceding)
            rivals = [rival for rival in ranked if rival.doc_id not in cited][:_RIVALS]
        check = self._bare_check(case, rivals)
        viewer = self._grounder.viewer
        if self._room is None:
            return replace(check, passages=viewer.only(case.citations))
        context = f"{context_of(check)} {self._question or ''}"
        return replace(check, passages=viewer.view(case.citations, segment.text, context, self._room))

    def _bare_check(self, case: Case, rivals: Sequence[Citation] = ()) -> Check:
        segment = case.segment
        return Check(
            segment.text,
            [Evidence(citation, self._sources[citation.doc_id]) for citation in case.citations],
            self._question,
            segment.lead_in,
            case.preceding,
            [Evidence(rival, self._sources[rival.doc_id]) for rival in rivals],
            extendable=self._repair,
            heading=segment.heading,
            header=segment.header,
            factual=segment.factual,
            sources=self._citable,
            code=case.code,
        )

    def _settled(self, case: Case, verdict: Verdict) -> Settled:
        """The verdict once the claim's cells are looked up and its sums done again."""
        if case.segment.kind in ("code", "reasoning") or not (self._repair or case.citations):
            return Settled(verdict)
        check, ledger = self._bare_check(case), self._grounder.ledger
        settled = settle(check, verdict, ledger, semantic=self._semantic, reads=self._reads)
        is_quoted = all(any(map(cited.overlaps, case.citations)) for cited in settled.figures)
        if settled.verdict is not verdict and invented(check, settled.verdict):
            return Settled(verdict)
        return settled if self._repair or is_quoted else Settled(verdict)

    def _claim(self, case: Case, verdict: Verdict) -> Claim:
        settled = self._settled(case, verdict)
        verdict = settled.verdict
        segment, status = case.segment, verdict.status
        doubt: Doubt | None = None if verdict.sure else "unsure"
        if status is Status.UNVERIFIED and verdict.sure and self._semantic:
            status, doubt = (status, "unchecked") if segment.factual else (Status.NOT_NEEDED, None)
        citations = [] if status.failed or status is Status.NOT_NEEDED else self._citations(case, verdict)
        if settled.figures and status is not Status.NOT_NEEDED:
            citations = settled.cited(
                case.citations, citations, self._grounder.ledger, self._room is not None
            )
        conflicts = [c for c in _distinct(verdict.conflicts) if not any(c.overlaps(own) for own in citations)]
        faults = list(verdict.faults) * status.flagged
        if status.flagged and not faults:
            evidence = " ".join(citation.snippet for citation in (*case.citations, *conflicts))
            nearest = conflicts[0].snippet if conflicts else ""
            faults = faults_at(segment.text, unmatched(segment.text, evidence), status, nearest)
        claim = Claim(
            text=segment.text,
            start=segment.start,
            end=segment.end,
            status=status,
            score=verdict.score,
            citations=citations,
            conflicts=conflicts * (status is not Status.NOT_NEEDED),
            faults=[fault.moved(segment.start) for fault in faults],
            formulas=list(settled.formulas),
            doubt=doubt,
            repairs=[*case.repairs, *_repairs(case, citations)],
        )
        return self._narrower.narrowed(claim, verdict.added, segment.lead_in)

    def _citations(self, case: Case, verdict: Verdict) -> list[Citation]:
        against = verdict.conflicts
        kept = [
            c
            for c in case.citations
            if c not in verdict.irrelevant and not any(c.overlaps(o) for o in against)
        ]
        if not self._reads:
            return list(_distinct([*kept, *verdict.added]) or case.citations)
        if verdict.score is None or not self._repair:
            return kept
        # The units that a reader relied on are the citations. The writer's own quote of one stands for it,
        # and then another must add to the claim's words.
        quoted = [
            c for c in kept if c.method != "attributed" and any(c.overlaps(unit) for unit in verdict.added)
        ]
        others = [unit for unit in verdict.added if not any(c.overlaps(unit) for c in quoted)]
        segment = case.segment
        if quoted:
            said = content_roots(" ".join(unit.snippet for unit in verdict.added if unit not in others))
            others = [
                unit for unit in others if content_roots(unit.snippet) & content_roots(segment.text) - said
            ]
        found = self._grounder.trim(
            others, segment.text, question=self._question, preceding=case.preceding, lead_in=segment.lead_in
        )
        return list(_distinct([*quoted, *found]))


def _better(case: Case, other: Case | None, verdicts: dict[Case, Verdict]) -> Case:
    if not other:
        return case
    first, second = verdicts[case], verdicts[other]
    # A judge that gave no verdict on the new evidence has not lifted its first one.
    is_silent = first.score is not None and second.status is Status.UNVERIFIED and second.sure
    if is_silent or (other.guessed and second.status is not Status.SUPPORTED):
        return case
    rank = _WORST_FIRST.index
    return other if second.status in _WORST_FIRST and rank(second.status) > rank(first.status) else case


def _repairs(case: Case, citations: Sequence[Citation]) -> list[Repair]:
    """How the citations differ from what the writer gave."""
    repairs = []
    quotes = [c for c in case.citations if c.method != "attributed"]
    if lost := [
        c.snippet
        for c in quotes
        if c not in citations and not any(k.cell and _inside(k, c) for k in citations)
    ]:
        repairs.append(Repair(action="removed", detail=f"Not support for the claim: {lost}."))
    found = list(dict.fromkeys(c.doc_id for c in citations if c.method == "attributed"))
    if found and case.named and case.named.isdisjoint(c.doc_id for c in citations):
        repairs.append(_moved(sorted(case.named), found))
    elif found and (lost or not case.named or any(c.method != "attributed" for c in citations)):
        repairs.append(Repair(action="attributed", detail=f"Evidence was found in {found}."))
    return repairs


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
