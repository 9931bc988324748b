"""Says which words of a claim are at fault, and why."""

from collections.abc import Sequence

from fullcite.text.words import content_roots, word_spans
from fullcite.types.answer import Fault, Status

_LONGEST_QUOTE = 160


def reason_for(status: Status, words: str, nearest: str = "") -> str:
    words, nearest = _quoted(words), _quoted(nearest)
    if status is not Status.CONTRADICTED:
        return f"The sources do not say {words}."
    return (
        f"The source says {nearest}, which does not agree with {words}."
        if nearest
        else "A source says otherwise."
    )


def faults_at(claim: str, spans: Sequence[tuple[int, int]], status: Status, nearest: str = "") -> list[Fault]:
    """Spans that only stop words keep apart are one fault. With none, all of the claim is at fault."""
    joined: list[tuple[int, int]] = []
    for start, end in sorted(spans) or [(0, len(claim))]:
        if joined and not content_roots(claim[joined[-1][1] : start]):
            start, end = joined[-1][0], max(end, joined.pop()[1])
        joined.append((start, end))
    return [Fault(start=a, end=b, reason=reason_for(status, claim[a:b], nearest)) for a, b in joined]


def unmatched(claim: str, evidence: str) -> list[tuple[int, int]]:
    """The claim's words that the evidence lacks: the best guess when a verifier names none."""
    known = content_roots(evidence)
    return [(start, end) for start, end in word_spans(claim) if content_roots(claim[start:end]) - known]


def _quoted(text: str) -> str:
    text = " ".join(text.split()).rstrip(".。")
    return text and f"“{text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + '…'}”"
