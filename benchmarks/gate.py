"""Measures the gate alone.

    python -m benchmarks.gate DATA_FOLDER [--cache FILE]

Each file is judged at the default threshold, and at one that was calibrated on the other files.
"""

import argparse
from pathlib import Path

from benchmarks.common import print_table, sources_of
from benchmarks.questions import FILES, KINDS, Cache, Case, cases_of, share
from fullcite import calibrate_threshold
from fullcite.grounding.reranker import Reranker
from fullcite.selection.gate import DEFAULT_GATE_THRESHOLD, gate_text, is_topic_of, sentence_scores


def gate_score(case: Case, cache: Cache) -> float:
    """The best score of a source or a sentence. Whole documents are scored once for both ways of asking."""
    if any(is_topic_of(case.question, source) for source in case.sources):
        return 1.0
    documents = sources_of(case.row)
    texts = [gate_text(document) for document in documents]
    scores = cache.get(f"{case.file}/{case.row['id']}", Reranker().score, case.question, texts)
    whole = [score for score, document in zip(scores, documents, strict=True) if document in case.sources]
    key = f"{case.file}/{case.row['id']}/{case.kind}"
    single = cache.get(key, sentence_scores, case.question, case.sources, Reranker().score)
    return max([*whole, *single], default=0.0)


def fit(data: Path, files: list[str], cache: Cache, needless: float) -> float:
    cases = [case for file in files for case in cases_of(data, file) if case.kind == KINDS[0]]
    scores = [gate_score(case, cache) for case in cases]
    return calibrate_threshold(scores, [True] * len(scores), needless=needless).threshold


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cache", type=Path)
    parser.add_argument("--needless", type=float, default=0.05)
    options = parser.parse_args()
    cache = Cache(options.cache)
    table = []
    for file, sample in [*((file, None) for file in FILES), ("squad2", 50)]:
        threshold = fit(options.data, [other for other in FILES if other != file], cache, options.needless)
        for bar in (DEFAULT_GATE_THRESHOLD, threshold):
            refused = {kind: [] for kind in KINDS}
            for case in cases_of(options.data, file, sample):
                refused[case.kind].append(gate_score(case, cache) < bar)
            missed = [share([not flag for flag in refused[kind]]) for kind in KINDS[1:]]
            table.append([file, bar, share(refused[KINDS[0]]), *missed])
    print_table(["file", "threshold", "refused, with gold", *(f"missed, {k}" for k in KINDS[1:])], table)
    print(f"\nOn {', '.join(FILES)}: {fit(options.data, list(FILES), cache, options.needless):.3f}")


if __name__ == "__main__":
    main()
