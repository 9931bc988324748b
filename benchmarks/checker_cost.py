"""CPU time a claim, through `cite`: `python -m benchmarks.checker_cost DATA_FOLDER [OTHER_CHECKOUT ...]`.

Each answer has other sources than the rest, so nothing that was read for one serves another.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

from benchmarks.common import print_table
from benchmarks.whole_answers import RAGTRUTH, answers_in

_EACH = 7
# It uses only the public API, so that any release can run it.
_TIMER = """
import json, sys, time, fullcite
citer = fullcite.Citer(None)
citer.warm_up()
rows, start = json.load(sys.stdin), time.process_time()
claims = sum(len(citer.cite(row["response"], row["documents"], row["question"]).claims) for row in rows)
print(claims, round(1000 * (time.process_time() - start) / claims))
"""


def main(data: Path, *others: Path) -> None:
    rows = []
    for name in RAGTRUTH:
        by_source = {row["documents"][0]["text"]: row for row in answers_in(data, name, "report")}
        rows += list(by_source.values())[:_EACH]
    table = []
    for checkout in (Path(__file__).parents[1], *others):
        variables = os.environ | {"PYTHONPATH": str(checkout / "shared" / "src"), "OMP_NUM_THREADS": "1"}
        printed = subprocess.check_output(
            [sys.executable, "-c", _TIMER], input=json.dumps(rows), env=variables, text=True
        )
        table.append([checkout.name, len(rows), *printed.split()])
    print_table(["checkout", "answers", "claims", "CPU ms a claim"], table)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
