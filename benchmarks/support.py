"""Verdicts on single claims against people's: `python -m benchmarks.support DATA_FOLDER --cache FILE`.

It reads only rows whose sources the checker was not trained on.
"""

import argparse
import random
from pathlib import Path
from statistics import mean

from benchmarks.common import auroc, balanced_accuracy, print_table, read_rows, sources_of
from benchmarks.model_cache import remember_outputs
from fullcite import verify
from fullcite.types.answer import Status
from training.examples import is_for_training


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument(
        "--cache", type=Path, help="keeps the checker's outputs, so that a stopped run resumes"
    )
    parser.add_argument("--verifier", default="nli", help='"nli" or a hub name')
    parser.add_argument(
        "--per-label", type=int, default=50, help="true claims of each file, and as many others"
    )
    options = parser.parse_args()
    remember_outputs(options.cache)
    table = {}
    for path in sorted((options.data / "support").glob("*.jsonl")):
        rows = [row for row in read_rows(path) if not is_for_training(row)]
        random.Random(0).shuffle(rows)
        kinds = [[row for row in rows if (row["label"] == "supported") is kind] for kind in (True, False)]
        rows = [row for kind in kinds for row in kind[: options.per_label]]
        gold = [row["label"] == "supported" for row in rows]
        claims = [
            verify(row["claim"], sources_of(row), options.verifier, question=row["question"]) for row in rows
        ]
        table[path.stem] = [
            balanced_accuracy(gold, [claim.status is Status.SUPPORTED for claim in claims]),
            auroc(gold, [claim.score or 0 for claim in claims]),
            mean(float(claim.status.flagged) for claim, is_true in zip(claims, gold, strict=True) if is_true),
        ]
    table["mean"] = [mean(column) for column in zip(*table.values(), strict=True)]
    header = ["file", "balanced accuracy", "AUROC", "true claims flagged"]
    print_table(header, ([name, *values] for name, values in table.items()))


if __name__ == "__main__":
    main()
