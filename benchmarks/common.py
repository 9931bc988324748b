"""What the benchmarks share: reading the data folder, the quality figures, and tables."""

import json
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from fullcite.evaluation.overlap import character_f1, set_f1
from fullcite.types.answer import Citation
from fullcite.types.source import Source, Span

Row = dict[str, Any]


def read_rows(path: Path) -> list[Row]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def sources_of(row: Row) -> list[Source]:
    return [Source(id=doc["id"], text=doc["text"], title=doc.get("title")) for doc in row["documents"]]


def spans_of(citations: Iterable[Citation]) -> list[Span]:
    return [Span(citation.doc_id, citation.start, citation.end) for citation in citations]


def gold_choices(row: Row) -> list[list[Span]]:
    """The row's equally valid sets of evidence. A short answer stands for its whole sentence."""
    choices = [row["evidence_sentences"]] if row.get("evidence_sentences") else row.get("evidence_sets")
    return [
        [Span(e["doc_id"], e["start"], e["end"]) for e in choice] for choice in choices or [row["evidence"]]
    ]


def document_f1(row: Row, spans: Iterable[Span]) -> float:
    cited = {span[0] for span in spans}
    return max(set_f1(cited, {span.doc_id for span in gold}) for gold in gold_choices(row))


def span_f1(row: Row, spans: Iterable[Span]) -> float:
    """F1 over the cited characters, spaces aside, against the gold choice that fits best."""
    texts, cited = {doc["id"]: doc["text"] for doc in row["documents"]}, list(spans)
    return max(character_f1(cited, gold, texts) for gold in gold_choices(row))


def balanced_accuracy(gold: Sequence[bool], accepted: Sequence[bool]) -> float:
    pairs = list(zip(gold, accepted, strict=True))
    return sum(pairs.count((label, label)) / gold.count(label) for label in (True, False)) / 2


def auroc(gold: Sequence[bool], scores: Sequence[float]) -> float:
    """The chance that a true claim outscores a false one; a tie counts half."""
    false = sorted(score for label, score in zip(gold, scores, strict=True) if not label)
    true = [score for label, score in zip(gold, scores, strict=True) if label]
    return sum(bisect_left(false, s) + bisect_right(false, s) for s in true) / (2 * len(true) * len(false))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print Markdown, ready for the docs."""
    for cells in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(f"{c:.3f}" if isinstance(c, float) else str(c) for c in cells), "|", flush=True)
