"""The local checker on whole answers: `python -m benchmarks.answers DATA_FOLDER --cache FILE`.

It reports on one half of the answers. On the other, `--fit` finds the thresholds for
`verification/local/models.py`.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

from benchmarks.common import Row, sources_of
from benchmarks.model_cache import remember_outputs
from benchmarks.whole_answers import RAGTRUTH, Outcome, answers_in, figures, outcome_of, report
from fullcite import cite
from fullcite.verification.local import verifier
from fullcite.verification.local.models import Thresholds

SETS = (*RAGTRUTH, "frontier", "memerag", "manuals")
AIMS = {"ENGLISH": (RAGTRUTH, 0.065, 0.83), "MULTILINGUAL": (("memerag",), 0.14, 0.7)}
"""Each model's sets, the false alarms to allow there, and the share of true sentences to confirm."""
_SURE_ALARMS = 0.015


def by_source(data: Path, name: str, half: str) -> list[Row]:
    """In this order, the checker reads each source once."""
    return sorted(answers_in(data, name, half), key=lambda row: row["documents"][0]["text"])


def check(rows: Sequence[Row]) -> list[Outcome]:
    return [outcome_of(row, cite(row["response"], sources_of(row), row["question"])) for row in rows]


def fit(name: str, rows: Sequence[Row], alarms: float, confirmed: float) -> Thresholds:
    def trying(bounds: Thresholds) -> dict[str, float]:
        setattr(verifier, name, getattr(verifier, name)._replace(thresholds=bounds))
        found = figures(check(rows))
        print(bounds, {figure: round(value, 3) for figure, value in found.items()}, flush=True)
        return found

    def bounds_at(backing: float) -> Thresholds:
        setattr(verifier, name, getattr(verifier, name)._replace(thresholds=Thresholds(backing=backing)))
        # A claim's score is one less its probability of a fault.
        risks = sorted(
            1 - (1 if claim.score is None else claim.score)
            for row in rows
            for claim in cite(row["response"], sources_of(row), row["question"]).claims
            if not any(claim.start < fault["end"] and fault["start"] < claim.end for fault in row["faults"])
        )
        shares = (confirmed, 1 - alarms, 1 - _SURE_ALARMS)
        return Thresholds(*(round(risks[int(share * len(risks))], 2) for share in shares), backing=backing)

    return max(map(bounds_at, (0, 0.5, 1)), key=lambda one: trying(one)["caught"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    parser.add_argument(
        "--cache", type=Path, help="keeps the checker's outputs, so that a stopped run resumes"
    )
    parser.add_argument("--fit", action="store_true")
    options = parser.parse_args()
    remember_outputs(options.cache)
    if not options.fit:
        report({name: check(by_source(options.data, name, "report")) for name in options.sets})
        return
    for model, (names, alarms, confirmed) in AIMS.items():
        if rows := [
            row for name in names if name in options.sets for row in by_source(options.data, name, "fit")
        ]:
            print(model, fit(model, rows, alarms, confirmed))


if __name__ == "__main__":
    main()
