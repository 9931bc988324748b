"""Finds the passages that bear on a question, with BM25, in the files that are in effect."""

from collections.abc import Sequence

from fullcite.cli.passages import passages_of
from fullcite.selection.selector import Selection, gate_text
from fullcite.text.words import stems
from fullcite.types.source import Source

_WHY_NOT = {
    "superseded": "it is superseded",
    "not_yet_effective": "it is not yet in effect",
    "older_version": "a newer version is in effect",
}


def retrieve(question: str, files: Selection, limit: int) -> tuple[list[Source], list[str]]:
    """The best passages, and a note on each file that matched as well but is not in effect.

    Versions are settled over all the files first. Settled among the matches alone, an old rule would
    look current whenever its replacement is worded differently.
    """
    ranked = _ranked(question, [passage for file in files.sources for passage in passages_of(file)])
    left_out = {omission.doc_id: _WHY_NOT[omission.reason] for omission in files.omitted}
    matched = {passage.parent_id for passage in ranked[:limit]}
    notes = [f"Left out {path}: {why}." for path, why in left_out.items() if path in matched]
    return [passage for passage in ranked if passage.parent_id not in left_out][:limit], notes


def _ranked(question: str, passages: Sequence[Source]) -> list[Source]:
    """The passages that share a word with the question, best first."""
    import bm25s

    corpus = [stems(gate_text(passage)) for passage in passages]
    asked = stems(question)
    if not asked or not any(corpus):
        return []
    index = bm25s.BM25()
    index.index(corpus, show_progress=False)
    scores = index.get_scores(asked)
    return [passages[at] for at in (-scores).argsort(kind="stable") if scores[at] > 0]
