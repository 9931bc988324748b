"""The processor time and peak memory of `fullcite eval`, on logs of several sizes.

Each row has five real passages, its gold labels, and its reference answer citing a gold passage.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

from benchmarks.common import Row, print_table, read_rows
from fullcite.text.sentences import split_sentences


def cited(row: Row) -> Row:
    text = row.get("long_answer") or row["answers"][0]
    number = [doc["id"] for doc in row["documents"]].index(row["gold_doc_ids"][0]) + 1
    return row | {
        "response": " ".join(f"{text[start:end]} [{number}]" for start, end in split_sentences(text))
    }


def measure(rows: list[Row], size: int, verifier: str) -> list[object]:
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log.jsonl")
        with log.open("w") as file:
            for number, row in enumerate(islice(cycle(rows), size)):
                # No two rows are the same, or the checkpoint would answer for the judge.
                print(json.dumps(row | {"question": f"{row['question']} ({number})"}), file=file)
        command = [sys.executable, "-c", "from fullcite.cli import app; app()", "eval", log, "--json"]
        with subprocess.Popen([*command, "--verifier", verifier], stdout=subprocess.PIPE) as process:
            result = json.load(process.stdout)
            usage = os.wait4(process.pid, 0)[2]
        seconds = usage.ru_utime + usage.ru_stime
        statements = sum(result["statements"].values())
        megabytes = (round(amount / 1e6) for amount in (log.stat().st_size, usage.ru_maxrss * 1024))
        return [verifier, result["rows"], statements, *megabytes, f"{seconds:.1f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--rows", type=int, nargs="+", default=[100, 10_000, 100_000])
    parser.add_argument("--verifier", default="none")
    arguments = parser.parse_args()

    files = [read_rows(arguments.data / "qa" / f"{name}.jsonl") for name in ("bioasq", "expertqa", "clapnq")]
    rows = [cited(row) for file in files for row in file if row["answerable"]]
    random.Random(0).shuffle(rows)
    header = ["verifier", "rows", "statements", "file, MB", "peak memory, MB", "processor seconds"]
    print_table(header, (measure(rows, size, arguments.verifier) for size in arguments.rows))


if __name__ == "__main__":
    main()
