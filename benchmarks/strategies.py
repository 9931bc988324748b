"""The four strategies on one real model: how often they cite, and whether they cite the right words."""

import argparse
import hashlib
import json
from dataclasses import asdict
from pathlib import Path
from statistics import mean

from benchmarks.common import Row, document_f1, print_table, read_rows, sources_of, span_f1, spans_of
from benchmarks.questions import Cache
from fullcite import Chunk, CitedAnswer, Citer, LocalModel, Request
from fullcite.parsing.names import SourceNames
from fullcite.parsing.parser import AnswerParser, Draft

RUNS = {
    "prompt": {"strategy": "prompt"},
    "posthoc": {"strategy": "posthoc"},
    "constrained, guided=False": {"strategy": "constrained", "guided": False},
    "constrained": {"strategy": "constrained"},
    "pointer": {"strategy": "pointer"},
}


class Remembering:
    """Asks the model each distinct request once. `prompt` and `posthoc` make the same one."""

    def __init__(self, model: LocalModel, cache: Cache) -> None:
        self.model, self.cache, self.info = model, cache, model.info

    def generate(self, request: Request):
        grammar = request.constraint and getattr(request.constraint, "rank", None) is not None
        key = hashlib.sha256(json.dumps([request.messages, grammar, request.attempt]).encode()).hexdigest()
        chunks = self.cache.get(key, lambda: [asdict(chunk) for chunk in self.model.generate(request)])
        return (Chunk(**chunk) for chunk in chunks)

    def agenerate(self, request: Request):
        raise NotImplementedError


def figures(results: list[tuple[Row, CitedAnswer]]) -> list[object]:
    verbatim, self_cited = [], []
    for _, answer in results:
        # The model's own markers, before any alignment or repair.
        parser = AnswerParser(SourceNames(answer.sources, prompted=True, sentences=[]))
        parts = parser.feed(answer.raw_output) + parser.close(answer.truncated)
        markers = [marker for part in parts if isinstance(part, Draft) for marker in part.markers]
        self_cited.append(bool(markers))
        verbatim += [bool(m.doc_id) and m.quote in answer.source(m.doc_id).text for m in markers if m.quote]
    return [
        mean(document_f1(row, spans_of(answer.citations)) for row, answer in results),
        mean(span_f1(row, spans_of(answer.citations)) for row, answer in results),
        f"{sum(self_cited)}",
        f"{sum(verbatim)} of {len(verbatim)}",
        sum(any(gold.lower() in answer.text.lower() for gold in row["answers"]) for row, answer in results),
        sum(answer.refusal is not None for _, answer in results),
        round(mean(answer.usage.output_tokens for _, answer in results)),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--rows", type=int, default=60)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-360M-Instruct")
    parser.add_argument(
        "--cache", type=Path, help="keeps the model's replies, so that a stopped run carries on"
    )
    arguments = parser.parse_args()

    model = Remembering(LocalModel(arguments.model, max_tokens=160), Cache(arguments.cache))
    citers = {name: Citer(model, verifier=None, max_attempts=1, **options) for name, options in RUNS.items()}
    results = {name: [] for name in RUNS}
    for row in read_rows(arguments.data / "qa" / "xquad_en.jsonl")[: arguments.rows]:
        for name, citer in citers.items():
            results[name].append((row, citer.answer(row["question"], sources_of(row))))
    header = ["strategy", "document F1", "span F1", "answers with a marker", "model's quotes verbatim"]
    header += ["correct", "refused", "output tokens"]
    print_table(header, ([name, *figures(found)] for name, found in results.items()))


if __name__ == "__main__":
    main()
