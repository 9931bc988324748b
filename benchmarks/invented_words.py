"""How often the guard on addresses and identifiers fires: `python -m benchmarks.invented_words DATA_FOLDER`.

It runs no model. Only this guard's flags are counted.
"""

import argparse
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from benchmarks.common import read_rows
from fullcite import Status, Verdict, cite
from fullcite.types.verifier import Check
from fullcite.verification.identifiers import invented, is_block
from training.examples import FAULTY, WRITTEN, documents_of

_TECHNICAL = re.compile(r"`|://|www\.|\w@\w|\]\(|--\w")


class Credulous:
    reads = True

    def __init__(self) -> None:
        self.flagged: set[str] = set()

    def verify(self, checks: Sequence[Check]) -> list[Verdict]:
        passed = Verdict(Status.NOT_NEEDED)
        self.flagged |= {check.claim for check in checks if invented(check, passed)}
        return [passed] * len(checks)


def measure(paths: Sequence[Path], data: Path, show: bool) -> None:
    seen: Counter[str] = Counter()
    flagged: Counter[str] = Counter()
    for row in (row for path in paths for row in read_rows(path)):
        sources = [{"text": one["text"], "title": one["title"]} for one in documents_of(row, data)]
        for answer in row["answers"]:
            faulty = [one["span"] for one in answer["sentences"] if one["label"] in FAULTY]
            verifier = Credulous()
            for claim in cite(answer["response"], sources, answer["question"], verifier).claims:
                is_flagged = claim.status.flagged if is_block(claim.text) else claim.text in verifier.flagged
                is_true = not any(start < claim.end and claim.start < end for start, end in faulty)
                kinds = ["code blocks"] if is_block(claim.text) else ["sentences"]
                if kinds == ["sentences"] and _TECHNICAL.search(claim.text):
                    kinds.append("sentences with code or an address")
                kinds = [f"{'true' if is_true else 'faulty'} {kind}" for kind in kinds]
                seen.update(kinds)
                flagged.update(kinds * is_flagged)
                if show and is_true and is_flagged:
                    print(row["id"], repr(claim.text))
    for kind, count in sorted(seen.items(), reverse=True):
        print(f"  {kind}: {flagged[kind]} of {count} flagged ({flagged[kind] / count:.4f})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--show", action="store_true", help="print each false alarm")
    parser.add_argument("--only", choices=("written", "manuals"))
    options = parser.parse_args()
    manuals = Path(__file__).with_name("manual_answers.jsonl")
    for name, paths in (("written", sorted(WRITTEN.glob("*.jsonl"))), ("manuals", [manuals])):
        if options.only in (None, name):
            print(name)
            measure(paths, options.data, options.show)


if __name__ == "__main__":
    main()
