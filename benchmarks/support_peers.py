"""Other judges on a sample of those rows: `python -m benchmarks.support_peers DATA_FOLDER [--judge NAME]`.

Without `--judge`, the peer is the default NLI model as it is usually run: in float32, once on each passage.
"""

import argparse
import time
from collections import Counter
from collections.abc import Callable
from itertools import chain
from pathlib import Path
from statistics import mean

from benchmarks.common import Row, balanced_accuracy, print_table, read_rows, sources_of
from benchmarks.support import is_true
from fullcite import Citer, LocalModel
from fullcite.hub import load
from fullcite.types.answer import Status
from fullcite.verification.nli import ENGLISH_MODEL

Judge = Callable[[Row], Status]


def whole_passage() -> Judge:
    import torch

    model, tokenizer, _ = load(ENGLISH_MODEL, "AutoModelForSequenceClassification", "float32")

    def judge(row: Row) -> Status:
        texts = [document["text"] for document in row["documents"]]
        options = {"truncation": True, "max_length": 512, "padding": True, "return_tensors": "pt"}
        with torch.inference_mode():
            logits = model(**tokenizer(texts, [row["claim"]] * len(texts), **options).to(model.device)).logits
        entailed = logits.softmax(1)[:, model.config.label2id["entailment"]].max()
        return Status.SUPPORTED if entailed > 0.5 else Status.UNSUPPORTED

    return judge


def through(citer: Citer) -> Judge:
    citer.warm_up()
    return lambda row: citer.verify(row["claim"], sources_of(row)).status


def sample(data: Path, per_label: int) -> list[Row]:
    """The first true and false rows of each file, in turns."""
    files = [read_rows(path) for path in sorted((data / "support").glob("*.jsonl"))]
    groups = [[row for row in rows if is_true(row) == label] for rows in files for label in (True, False)]
    return list(chain(*zip(*(group[:per_label] for group in groups), strict=True)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--judge", help='a hub name, to run as verifier="llm"')
    parser.add_argument("--per-label", type=int, default=5, help="true rows, and false rows, of each file")
    options = parser.parse_args()
    judges = {"default": through(Citer(None))}
    if options.judge:
        judges[options.judge] = through(Citer(LocalModel(options.judge, max_tokens=24), verifier="llm"))
    else:
        judges["whole passage"] = whole_passage()
    rows = sample(options.data, options.per_label)
    results: dict[str, list[tuple[Status, float]]] = {name: [] for name in judges}
    for row in rows:
        for name, judge in judges.items():
            began = time.perf_counter()
            results[name].append((judge(row), time.perf_counter() - began))
        print(row["id"], row["label"], *(found[-1][0] for found in results.values()), flush=True)
    gold, table = [is_true(row) for row in rows], []
    for name, found in results.items():
        accuracy = balanced_accuracy(gold, [status == Status.SUPPORTED for status, _ in found])
        counts = dict(Counter(status.value for status, _ in found))
        table.append([name, accuracy, round(1000 * mean(seconds for _, seconds in found)), counts])
    print_table(["judge", "balanced accuracy", "ms a claim", "statuses"], table)


if __name__ == "__main__":
    main()
