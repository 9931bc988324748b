"""Time and memory against the size of the sources: `python -m benchmarks.evidence_size DATA_FOLDER`."""

import sys
import time
import tracemalloc
from collections.abc import Callable
from itertools import cycle
from pathlib import Path

from benchmarks.common import print_table, read_rows
from fullcite import align, cite

MEGABYTE = 1_000_000
ABSENT = " ".join(f"The {n}th zeppelin had no quartz in its hold." for n in range(4, 16))[:500]


def corpus(texts: list[str], size: int) -> list[str]:
    """Sources of `size` bytes in all."""
    sources = []
    for text in cycle(texts):
        sources.append(text.encode()[:size].decode(errors="ignore"))
        size -= len(text.encode())
        if size <= 0:
            break
    return sources


def milliseconds(work: Callable[[], object]) -> int:
    times = []
    for _ in range(2):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return round(1000 * min(times))


def peak_megabytes(work: Callable[[], object]) -> str:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{peak / MEGABYTE:.1f}"


def measure(sources: list[str], answer: str) -> list[object]:
    def claims() -> object:
        return cite(answer, sources, verifier=None)

    drifted = sources[-1][-200:].upper()[:90] + sources[-1][-100:]
    quotes = [milliseconds(lambda quote=quote: align(quote, sources)) for quote in (drifted, ABSENT)]
    return [milliseconds(claims), peak_megabytes(claims), *quotes]


def main(data: Path) -> None:
    english, chinese = read_rows(data / "attribution/wice.jsonl"), read_rows(data / "qa/cmrc2018.jsonl")
    answer = "\n\n".join(row["claim"] for row in english[:20])
    kinds = {
        "English": ([doc["text"] for row in english for doc in row["documents"]], answer),
        "Chinese": (
            [doc["text"] for row in chinese for doc in row["documents"]],
            "\n\n".join(f"{row['question'].rstrip('？?')}{row['answers'][0]}。" for row in chinese[:20]),
        ),
        "one word, repeated": (["film " * 2 * MEGABYTE], answer),
        "no spaces": (["thefilmwasmade" * MEGABYTE], answer),
        "no full stops": ([" ".join(row["claim"] for row in english).replace(".", "") * 400], answer),
    }
    print_table(
        ["sources", "MB", "20 claims, ms", "their peak MB", "drifted quote, ms", "absent quote, ms"],
        (
            [kind, f"{size / MEGABYTE:g}", *measure(corpus(texts, size), claims)]
            for kind, (texts, claims) in kinds.items()
            for size in (MEGABYTE // 10, MEGABYTE, 10 * MEGABYTE)
            if size <= MEGABYTE or kind == "English"
        ),
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
