"""Fits attribution's scorers: `python -m benchmarks.fit_attribution DATA_FOLDER SCORE_CACHE`.

It prints span F1 on held-out rows, then fits on all rows and writes grounding/weights.json.
The reranker's scores are kept in the file SCORE_CACHE, which makes later runs quick.
"""

import json
import sys
import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import mean
from typing import Any
from unittest.mock import patch

import numpy as np

from benchmarks.attribution import FILES, fullcite
from benchmarks.common import Row, gold_choices, print_table, read_rows, sources_of, span_f1
from fullcite import grounding
from fullcite.grounding.attribution import Attribution
from fullcite.grounding.features import Candidate, additions
from fullcite.grounding.index import Index
from fullcite.grounding.keys import search_keys
from fullcite.grounding.query import Query
from fullcite.grounding.reranker import Reranker
from fullcite.grounding.scorer import Network, Scorers
from fullcite.text.sentences import split_sentences
from fullcite.types.source import Span

# Leaving evidence out costs more than the figure shows, as the verifier then rejects a true claim.
FURTHER_BONUS = 0.35
UNFITTED = Scorers(None, None)

Weights = dict[str, Any]


class CachedReranker(Reranker):
    """Appends each new score to a file, so that a stopped run loses nothing."""

    def __init__(self, cache: Path) -> None:
        super().__init__()
        cache.touch()
        self.cache, self.scores = cache, {(query, text): score for query, text, score in read_rows(cache)}

    def score(self, query: str, texts: Sequence[str]) -> list[float]:
        if new := [text for text in texts if (query, text) not in self.scores]:
            with self.cache.open("a") as lines:
                for text, score in zip(new, super().score(query, new), strict=True):
                    self.scores[query, text] = score
                    print(json.dumps([query, text, score]), file=lines)
        return [self.scores[query, text] for text in texts]


@dataclass
class Example:
    """One sentence of a row's claim."""

    row: Row
    search: Attribution
    gold: list[set[tuple[str, int]]]

    def f1(self, chosen: Iterable[Candidate]) -> float:
        index = self.search.index
        spans = [Span(index.sources[c.owner].id, *index.spans[c.number]) for c in chosen]
        cited = characters(spans)
        return max(2 * len(cited & gold) / (len(cited) + len(gold)) for gold in self.gold)


def characters(spans: Iterable[Span]) -> set[tuple[str, int]]:
    """Every fourth one, which is exact enough for a training signal."""
    return {(doc, at) for doc, start, end in spans for at in range(start // 4, end // 4 + 1)}


def examples_of(row: Row, reranker: Reranker | None) -> list[Example]:
    index = Index(sources_of(row))
    claims = [row["claim"][start:end] for start, end in split_sentences(row["claim"])]
    texts = {doc["id"]: doc["text"] for doc in row["documents"]}

    def overlap(claim: str, span: Span) -> int:
        return len({*search_keys(claim)} & {*search_keys(texts[span.doc_id][span.start : span.end])})

    def share_of(claim: str, gold: list[Span]) -> list[Span]:
        """The gold spans that this sentence matches best, and those that match it best."""
        best = max(overlap(claim, span) for span in gold)
        return [s for s in gold if overlap(claim, s) >= min(best, max(overlap(other, s) for other in claims))]

    return [
        Example(
            row,
            Attribution(index, Query(index, claim, row["question"], previous), UNFITTED, reranker),
            [characters(share_of(claim, gold)) for gold in gold_choices(row)],
        )
        for previous, claim in zip(["", *claims], claims, strict=False)
    ]


def train(rows: list[list[float]], gradient: Callable[[Any], Any], decay: float, shift: float = 0) -> Weights:
    """Average three small networks, each fitted by Adam. `gradient` is that of the loss, by score."""
    features = np.array(rows, dtype="f")
    centre, spread = features.mean(0), features.std(0) + 1e-3
    inputs, width, members = (features - centre) / spread, 8, []
    for seed in range(3):
        draw = np.random.default_rng(seed).normal
        shapes = [(inputs.shape[1], width), width, width, inputs.shape[1], 1]
        hidden, bias, output, direct, offset = member = [draw(0, 0.1, shape).astype("f") for shape in shapes]
        moments = [[0, 0] for _ in member]
        for step in range(1, 151):
            active = np.maximum(inputs @ hidden + bias, 0)
            error = gradient(active @ output + inputs @ direct + offset).astype("f")
            inner = np.outer(error, output) * (active > 0)
            slopes = [inputs.T @ inner + decay * hidden, inner.sum(0), active.T @ error + decay * output]
            slopes += [inputs.T @ error + decay * direct, error.sum(keepdims=True)]
            for weight, slope, moment in zip(member, slopes, moments, strict=True):
                moment[:] = 0.9 * moment[0] + 0.1 * slope, 0.99 * moment[1] + 0.01 * slope**2
                weight -= 0.02 * moment[0] / (1 - 0.9**step) / (np.sqrt(moment[1] / (1 - 0.99**step)) + 1e-8)
        members.append(member)

    hiddens, biases, outputs, directs, offsets = zip(*members, strict=True)
    used = abs(np.hstack(outputs)) > 1e-3
    hidden, direct = (np.hstack(hiddens) / spread[:, None])[:, used], np.mean(directs, 0) / spread
    weights = {
        "hidden": hidden,
        "bias": np.hstack(biases)[used] - centre @ hidden,
        "output": np.hstack(outputs)[used] / len(members),
        "direct": direct,
        "offset": np.mean(offsets) - centre @ direct + shift,
    }
    return {name: np.round(np.float64(value), 4).tolist() for name, value in weights.items()}


def fit_first(examples: list[Example]) -> Weights:
    """Softmax over each claim's candidates, towards those that score best alone."""
    found = [(n, e, c) for n, e in enumerate(examples) for c in e.search.plausible()]
    claim = np.array([n for n, _, _ in found])
    target = np.array([e.f1([c]) ** 2 * e.row["weight"] for _, e, c in found])
    mass = np.bincount(claim, target)[claim]

    def gradient(scores: Any) -> Any:
        odds = np.exp(scores - scores.max())
        return (odds / np.bincount(claim, odds)[claim] * mass - target) / target.sum()

    return train([c.features for _, _, c in found], gradient, 0.03)


def fit_further(examples: list[Example]) -> Weights:
    """Whether one more sentence raises F1, weighted by how much is at stake."""
    rows, changes = [], []
    for example in examples:
        search = example.search
        chosen = search.ranked()[:1]
        while chosen and (options := search.options(chosen)):
            before = example.f1(chosen)
            gains = [(example.f1([*chosen, option]) - before) * example.row["weight"] for option in options]
            rows += additions(search.query, options, chosen)
            changes += gains
            if max(gains) <= 0:
                break
            chosen.append(options[gains.index(max(gains))])
    change = np.array(changes)
    stake = abs(change) / abs(change).sum()
    return train(rows, lambda scores: stake * (1 / (1 + np.exp(-scores)) - (change > 0)), 0.04, FURTHER_BONUS)


def fit(examples: list[Example]) -> dict[str, Weights]:
    """Fit each scorer on the choices of those before it."""
    weights, scorers = {}, UNFITTED
    for name, fitter in zip(Scorers._fields, (fit_first, fit_further), strict=True):
        weights[name] = fitter(examples)
        scorers = scorers._replace(**{name: Network(**weights[name])})
        for example in examples:
            example.search.scorers = scorers
    return weights


def through_cite(rows: list[Row], scorers: Scorers, reranker: Reranker | None) -> list[tuple[str, float]]:
    """Each row's file and span F1, as a user would get it with these scorers."""
    with (
        patch("fullcite.grounding.grounder.fitted_scorers", return_value=scorers),
        patch("fullcite.citer._reranker", lambda asked: reranker if asked else None),
    ):
        cited = [fullcite(row, verifier=None, reranker=bool(reranker)) for row in rows]
    return [(row["file"], span_f1(row, spans)) for row, spans in zip(rows, cited, strict=True)]


def held_out(examples: list[Example], rows: list[Row], key: str, reranker: Reranker | None) -> list[float]:
    """Span F1 by file and their mean, each row scored by a fit that saw no row with its `key`."""
    rows, scored = [row for row in rows if row["file"] in FILES], []
    for value in sorted({row[key] for row in rows}):
        weights = fit([example for example in examples if example.row[key] != value])
        scorers = Scorers(**{name: Network(**network) for name, network in weights.items()})
        scored += through_cite([row for row in rows if row[key] == value], scorers, reranker)
    scores = [mean(score for name, score in scored if name == file) for file in FILES]
    return [*scores, mean(scores)]


def training_rows(data: Path) -> list[Row]:
    rows = []
    for file in FILES:
        some = read_rows(data / f"attribution/{file}.jsonl")
        rows += [row | {"file": file, "weight": 300 / len(some)} for row in some]
    # Short answers teach the scorers to lean on the question.
    short = [row for row in read_rows(data / "qa/squad2.jsonl") if row["answerable"]]
    rows += [row | {"file": "squad2", "weight": 0.6, "claim": row["answers"][0]} for row in short]
    # Rows that share a question share a fold.
    return [row | {"fold": zlib.crc32((row["question"] or row["claim"]).encode()) % 5} for row in rows]


def main(data: Path, cache: Path) -> None:
    rows = training_rows(data)
    weights, table = {}, []
    for name, reranker in (("lexical", None), ("reranked", CachedReranker(cache))):
        examples = [example for row in rows for example in examples_of(row, reranker)]
        table.append([name, "a fifth of the rows", *held_out(examples, rows, "fold", reranker)])
        table.append([name, "a whole file", *held_out(examples, rows, "file", reranker)])
        weights[name] = fit(examples)
    print_table(["scorers", "held out", *FILES, "mean"], table)
    Path(grounding.__file__).with_name("weights.json").write_text(
        json.dumps(weights, separators=(",", ":")) + "\n"
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
