"""Verdicts against human labels: `python -m benchmarks.support DATA_FOLDER --cache FILE`.

Each file is judged with a calibration fitted on the other three. The fit on all four is printed last, for
`verification/calibration.py`.
"""

import argparse
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from statistics import mean

import numpy as np
from scipy.optimize import minimize

from benchmarks.common import Row, auroc, balanced_accuracy, print_table, read_rows, sources_of
from benchmarks.model_cache import remember_outputs
from fullcite import verify
from fullcite.types.answer import Claim, Status
from fullcite.verification.calibration import Calibration, Signals
from fullcite.verification.nli import NliVerifier

LABELS = ("supported", "partial", "unsupported", "contradicted")

Judged = list[tuple[Row, Claim]]


def is_true(row: Row) -> bool:
    return bool(row["label"] == "supported")


def judge(rows: Sequence[Row], calibration: Calibration, model: str | None) -> Judged:
    verifier = NliVerifier(model, calibration=calibration)
    return [(row, verify(row["claim"], sources_of(row), verifier)) for row in rows]


def signals_of(row: Row, model: str | None) -> Signals | None:
    """Of the evidence that the model liked best; None if no model was asked."""
    seen: list[Signals] = []

    class Recording(Calibration):
        def probability(self, signals: Signals) -> float:
            seen.append(signals)
            return super().probability(signals)

    judge([row], Recording(), model)
    return max(seen, default=None)


def fit(rows: Sequence[Row], signals: dict[str, Signals | None]) -> Calibration:
    # Files differ in their share of true claims, which says nothing about any one claim.
    sizes = Counter((row["source"], is_true(row)) for row in rows)
    read = [(row, found) for row in rows if (found := signals[row["id"]])]
    features = np.array([found.features for _, found in read])
    signs = np.array([1 if is_true(row) else -1 for row, _ in read])
    shares = np.array([1 / sizes[row["source"], is_true(row)] for row, _ in read])
    weights = minimize(lambda w: shares @ np.logaddexp(0, -signs * (features @ w)), features[0] * 0).x
    return Calibration(*weights.round(2).tolist())


def figures(judged: Judged) -> list[float]:
    gold = [is_true(row) for row, _ in judged]
    return [
        balanced_accuracy(gold, [claim.status == Status.SUPPORTED for _, claim in judged]),
        auroc(gold, [claim.score or 0 for _, claim in judged]),
        mean(float(claim.status.failed) for row, claim in judged if is_true(row)),
    ]


def report(files: dict[str, Judged]) -> None:
    table = {name: figures(judged) for name, judged in files.items()}
    table["mean"] = [mean(column) for column in zip(*table.values(), strict=True)]
    header = ["file", "balanced accuracy", "AUROC", "true claims failed"]
    print_table(header, ([name, *values] for name, values in table.items()))
    counts = Counter((row["label"], claim.status) for judged in files.values() for row, claim in judged)
    statuses = list(Status)[:5]
    print_table(["human label", *statuses], ([x, *(counts[x, s] for s in statuses)] for x in LABELS))


def report_calibration(files: dict[str, Judged]) -> None:
    """The share of true claims at each score, if each file had as many true as false ones."""
    bins = np.zeros((5, 2))
    for judged in files.values():
        sizes = Counter(is_true(row) for row, _ in judged)
        for row, claim in judged:
            bins[min(int((claim.score or 0) * 5), 4), int(is_true(row))] += 1 / sizes[is_true(row)]
    shares = bins[:, 1] / bins.sum(1)
    print_table(["score", *(f"{at / 5} to {(at + 1) / 5}" for at in range(5))], [["true", *shares]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cache", type=Path, help="keeps model outputs, so that a stopped run resumes")
    parser.add_argument("--model", help="an NLI model to fit for, in place of the default")
    options = parser.parse_args()
    remember_outputs(options.cache)
    files = {path.stem: read_rows(path) for path in sorted((options.data / "support").glob("*.jsonl"))}
    everything = [row for rows in files.values() for row in rows]
    signals = {row["id"]: signals_of(row, options.model) for row in everything}
    judged = {}
    for name, rows in files.items():
        calibration = fit([row for row in everything if row["source"] != name], signals)
        print(f"Without {name}: {calibration}")
        judged[name] = judge(rows, calibration, options.model)
    report(judged)
    report_calibration(judged)
    print(f"All files: {fit(everything, signals)}")


if __name__ == "__main__":
    main()
