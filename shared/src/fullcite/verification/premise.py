"""Writes out evidence for a model to read."""

from collections.abc import Sequence

from fullcite.verification.passages import Passage
from fullcite.verification.statement import opens_with_pronoun


def antecedent(passage: Passage, cited: Sequence[Passage], needed: set[str]) -> Passage | None:
    """The sentence that a cited "It ..." refers back to, unless that one would be the real evidence."""
    before = passage.before() if opens_with_pronoun(passage.text) else None
    if not before or any(p.source.id == before.source.id and p.start < before.end <= p.end for p in cited):
        return None
    own = needed & set().union(*(one.roots for one in cited))
    return before if len(before.roots & needed - own) <= len(own) else None


def write_premise(passages: Sequence[Passage], needed: set[str]) -> str:
    """Each source's title, then its sentences in their order."""
    parts: list[str] = []
    for doc_id in dict.fromkeys(passage.source.id for passage in passages):
        own = sorted((p for p in passages if p.source.id == doc_id), key=lambda passage: passage.start)
        parts.append(own[0].label)
        for passage in own:
            before = antecedent(passage, passages, needed)
            parts += [before.text if before else "", passage.text]
    return " ".join(part + "." * part[-1].isalnum() for part in dict.fromkeys(parts) if part)
