"""Keeps what a claim shows of a JSON source to the fields that it is about. The others may be private."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from fullcite.text.fields import Field, find_fields
from fullcite.text.language import is_english
from fullcite.text.words import content_roots
from fullcite.types.answer import Citation, Claim, Fault, Repair, Status
from fullcite.types.source import Source
from fullcite.verification.faults import reason_for, unmatched

_ADDRESS = re.compile(r"https?://[^\s\"')]+")
_ESCAPE = re.compile(r"\\[nrt]")
_ADMITS_A_GAP = re.compile(
    r"(?i)know|null|none|empty|blank|missing|clear|certain|sure|specif|list|inform|data|detail|mention"
    r"|stat(?:e|ing)|indicat|confirm|record|given|provided|disclos|\bsays?\b|\bshow|\bset\b|on file|whether"
)
_WITHOUT_QUOTE = {
    "aligned": "The model quoted a JSON source loosely.",
    "removed": "A quote of a JSON source was not support for the claim.",
}


class _Quote(NamedTuple):
    """The part of a citation that lies in one field."""

    citation: Citation
    field: Field
    roots: set[str]

    @property
    def key(self) -> set[str]:
        label, colon, _ = self.field.text.partition(": ")
        return content_roots(label * bool(colon))


class Narrower:
    """Serves one answer. Sources are read when a claim first needs them."""

    def __init__(self, sources: Mapping[str, Source], question: str | None) -> None:
        self._sources = sources
        self._question = question or ""
        self._fields: dict[str, list[Field]] = {}

    def narrowed(self, claim: Claim, used: Sequence[Citation], lead_in: str) -> Claim:
        """`used`: the units that the verifier says it relied on."""
        if any(self._fields_of(c.doc_id) for c in (*claim.citations, *claim.conflicts)):
            own, context = _roots(claim.text), _roots(f"{lead_in} {self._question}")
            cited = _support(self._quotes(claim.citations), own, context, used)
            against = _objections(self._quotes(claim.conflicts), own, context, claim.status)
            claim = claim.model_copy(
                update={
                    "citations": self._merged(claim.citations, cited),
                    "conflicts": self._merged(claim.conflicts, against),
                }
            )
            if not claim.citations and claim.status in (Status.SUPPORTED, Status.UNVERIFIED):
                # Nothing tells which field was meant, and support is never shown without its words.
                doubt = claim.doubt or "unsure"
                claim = claim.model_copy(update={"status": Status.UNVERIFIED, "doubt": doubt})
            claim = _with_unknowns(claim, cited, against)
        return self._discreet(claim) if (claim.faults or claim.repairs) and self._values else claim

    def _fields_of(self, doc_id: str) -> list[Field]:
        if doc_id not in self._fields:
            self._fields[doc_id] = find_fields(self._sources[doc_id].text) if doc_id in self._sources else []
        return self._fields[doc_id]

    def _quotes(self, citations: Iterable[Citation]) -> list[_Quote]:
        quotes: dict[tuple[str, int], _Quote] = {}
        for citation in citations:
            fields = self._fields_of(citation.doc_id)
            first = bisect_right(fields, citation.start, key=lambda field: field.end)
            for field in fields[first : bisect_left(fields, citation.end, key=lambda field: field.start)]:
                is_inside = field.start <= citation.start and citation.end <= field.end
                start, end = (citation.start, citation.end) if is_inside else field[:2]
                snippet = self._sources[citation.doc_id].text[start:end]
                part = citation.model_copy(update={"start": start, "end": end, "snippet": snippet})
                quotes.setdefault((citation.doc_id, start), _Quote(part, field, _roots(field.text)))
        return list(quotes.values())

    def _merged(self, given: Sequence[Citation], kept: Sequence[_Quote]) -> list[Citation]:
        """Each field takes the place of the citation that it came from."""
        merged: list[Citation] = []
        for citation in given:
            parts = [q for q in kept if q.citation.overlaps(citation)]
            merged += [q.citation.model_copy(update={"path": q.field.json_path}) for q in parts]
            merged += [citation] * (not self._fields_of(citation.doc_id))
        return list(dict.fromkeys(merged))

    @cached_property
    def _values(self) -> set[str]:
        """The words of all values in all sources."""
        fields = (field for doc_id in self._sources for field in self._fields_of(doc_id) if field.step)
        values = {field.value if "\\u" not in field.value else field.text for field in fields}
        return content_roots(_ESCAPE.sub(" ", " ; ".join(values - {"true", "false", "null"})))

    def _discreet(self, claim: Claim) -> Claim:
        """A judge's reason or a note on a quote may repeat a field that the reader is not shown."""
        quotes = (*claim.citations, *claim.conflicts)
        fields = [quote.field.text for quote in self._quotes(quotes)]
        shown = content_roots(" ; ".join([claim.text, self._question, *fields, *(c.snippet for c in quotes)]))
        nearest = fields[-1] if claim.conflicts and claim.conflicts[-1].path else ""

        def leaks(text: str) -> bool:
            return not self._values.isdisjoint(content_roots(text) - shown)

        def fault(old: Fault) -> Fault:
            words = claim.text[old.start - claim.start : old.end - claim.start]
            return old.model_copy(update={"reason": reason_for(claim.status, words, nearest)})

        repairs = [
            Repair(action=r.action, detail=_WITHOUT_QUOTE[r.action])
            if r.action in _WITHOUT_QUOTE and (leaks(r.detail) or '":' in r.detail)
            else r
            for r in claim.repairs
        ]
        faults = [fault(old) if leaks(old.reason) else old for old in claim.faults]
        return claim.model_copy(update={"faults": faults, "repairs": repairs})


def _roots(text: str) -> set[str]:
    """An address counts as one word, or any two of them would seem related."""
    return content_roots(_ADDRESS.sub(" ", text)) | {found.rstrip("./") for found in _ADDRESS.findall(text)}


def _support(
    quotes: list[_Quote], own: set[str], context: set[str], used: Sequence[Citation]
) -> list[_Quote]:
    if relied := [quote for quote in quotes if any(map(quote.citation.overlaps, used))]:
        # A field with none of the claim's words may be a paraphrase, unless the others say all of it.
        is_covered = own and own <= set().union(*(quote.roots for quote in relied))
        return [quote for quote in relied if quote.roots & own or not is_covered]
    return quotes if len(quotes) == 1 else _cover(quotes, own) or _cover(quotes, context)


def _objections(quotes: list[_Quote], own: set[str], context: set[str], status: Status) -> list[_Quote]:
    def about(wanted: set[str]) -> list[_Quote]:
        return [
            q for q in quotes if q.key & wanted or len(q.roots & wanted) >= min(len(q.roots - q.key), 2) > 0
        ]

    if status is Status.UNSUPPORTED:
        return _cover(about(own), own)
    return quotes if len(quotes) == 1 else _cover(about(own), own) or _cover(about(context), context)


def _cover(quotes: Sequence[_Quote], wanted: set[str]) -> list[_Quote]:
    """The fields that have the wanted words and fewest others, from the records that have most of them."""
    related = [quote for quote in quotes if quote.roots & wanted]
    records: dict[tuple[str, int], set[str]] = defaultdict(set)
    for quote in related:
        records[quote.citation.doc_id, quote.field.record] |= quote.roots & wanted

    def worth(quote: _Quote) -> tuple[float, int]:
        share = len(quote.roots & wanted) / len(quote.roots)
        return len(quote.roots & left) * share, len(records[quote.citation.doc_id, quote.field.record])

    chosen: list[_Quote] = []
    left = set(wanted)
    while related := [quote for quote in related if quote.roots & left]:
        best = max(related, key=worth)
        # One stray word in a long note does not make it evidence.
        if not chosen or best.key & left or 4 * len(best.roots & wanted) >= len(best.roots):
            chosen.append(best)
        left -= best.roots
    return sorted(chosen, key=lambda quote: quote.citation.start)


def _with_unknowns(claim: Claim, cited: Sequence[_Quote], against: Sequence[_Quote]) -> Claim:
    """Null is unknown: it neither bears a claim out nor contradicts it."""
    nulls = [quote for quote in (*cited, *against) if quote.field.value == "null"]
    if claim.status is Status.CONTRADICTED and len(nulls) == len(claim.conflicts) > 0:
        return _unknown(claim, nulls, Status.UNSUPPORTED, claim.faults)
    if claim.status.flagged or not nulls or _ADMITS_A_GAP.search(claim.text) or not is_english(claim.text):
        return claim
    others = [c for c in claim.citations if not any(c.overlaps(null.citation) for null in nulls)]
    known = " ; ".join([*(c.snippet for c in others), *(q.field.text for q in cited if q not in nulls)])
    open_words = content_roots(claim.text) - content_roots(known)
    nulls = [null for null in nulls if null in cited and null.key & open_words]
    keys = set().union(*(null.key for null in nulls))
    faults = [
        Fault(start=start, end=end, reason="").moved(claim.start)
        for start, end in unmatched(claim.text, known)
        if content_roots(claim.text[start:end]) & keys
    ]
    if not faults:
        return claim
    conflicts = [c for c in claim.citations if any(c.overlaps(null.citation) for null in nulls)]
    claim = claim.model_copy(update={"citations": others, "conflicts": conflicts * (not others)})
    return _unknown(claim, nulls, Status.PARTIAL if others else Status.UNSUPPORTED, faults)


def _unknown(claim: Claim, nulls: Sequence[_Quote], status: Status, faults: Sequence[Fault]) -> Claim:
    names = ", ".join(f"“{null.field.text.partition(': ')[0]}”" for null in nulls)
    reason = f"The source leaves {names} unknown."
    faults = [fault.model_copy(update={"reason": reason}) for fault in faults]
    score = claim.score and 0.0
    return claim.model_copy(update={"status": status, "faults": faults, "score": score, "doubt": None})
