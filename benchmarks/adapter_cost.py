"""What the two adapters' cost benchmarks share: the requests, the timing and the table."""

import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from benchmarks.common import print_table, read_rows
from fullcite import CitedAnswer
from fullcite.text.sentences import split_sentences

SIZES = {"small": (5, 1000, 5), "large": (10, 5000, 50)}
"""Sources, the characters of each, and the sentences of the answer."""
REQUESTS = 40
OPTIONS = {"verifier": None, "max_attempts": 1}


class Case:
    """Sources, and answers made of some of their sentences."""

    def __init__(self, question: str, texts: list[str], claims: int) -> None:
        self.question, self.texts = question, texts
        sentences = [long_sentences(text) for text in texts]
        picks = [(n % len(texts), n // len(texts)) for n in range(claims)]
        chosen = [(source + 1, sentences[source][at % len(sentences[source])]) for source, at in picks]
        self.replies = {
            "repeats": " ".join(f"{s} {{doc_id: {n}, snippet: {s}}}" for n, s in chosen),
            "shortens": " ".join(f"{shortened(s)} {{doc_id: {n}, snippet: {s}}}" for n, s in chosen),
            "no quotes": " ".join(f"{shortened(s)} [{n}]" for n, s in chosen),
        }


class Interface(NamedTuple):
    built_in: Callable[[Case], Any]
    ours: Callable[[Case], Any]
    answer_of: Callable[[Any], CitedAnswer] | None
    """Reads what `ours` returned; None if that is not a whole answer."""
    asks_for_quotes: bool = True


def long_sentences(text: str) -> list[str]:
    spans = split_sentences(text)
    return [text[start:end] for start, end in spans if 40 < end - start < 300 and text[end - 1] == "."]


def shortened(sentence: str) -> str:
    """Without every sixth word, so that the claim has to be compared with its evidence."""
    *words, last = sentence.split()
    return " ".join([*(word for at, word in enumerate(words, 1) if at % 6), last])


def cases(folder: Path, count: int, size: int, claims: int) -> list[Case]:
    """Each request has text of its own as far as the data goes."""
    rows = [row for name in ("xquad_en", "squad2") for row in read_rows(folder / "qa" / f"{name}.jsonl")]
    corpus = " ".join(dict.fromkeys(" ".join(d["text"].split()) for row in rows for d in row["documents"]))
    starts = (corpus.index(". ", at) + 2 for at in range(0, len(corpus) - 2 * size, size))
    texts = [corpus[start : start + size] for start in starts]
    usable = [text for text in texts if len(long_sentences(text)) >= size // 1000]
    return [
        Case(rows[n]["question"], [usable[(n * count + k) % len(usable)] for k in range(count)], claims)
        for n in range(REQUESTS + 1)
    ]


def compare(folder: Path, interfaces: dict[str, Interface], stage: Callable[[Case, str], None]) -> None:
    """`stage` readies the retriever for a case and the model for a reply, outside the time taken."""
    table = []
    for size, shape in SIZES.items():
        requests = cases(folder, *shape)
        for name, (built_in, ours, answer_of, asks_for_quotes) in interfaces.items():
            forms = list(requests[0].replies) if asks_for_quotes else ["no quotes"]
            runs = [(built_in, "no quotes"), *((ours, form) for form in forms)]
            times: list[list[float]] = [[] for _ in runs]
            for case in requests:
                for taken, (call, form) in zip(times, runs, strict=True):
                    stage(case, case.replies[form])
                    start = time.perf_counter()
                    output = call(case)
                    taken.append(1000 * (time.perf_counter() - start))
                    if call is ours and answer_of and not answer_of(output).citations:
                        raise SystemExit(f"{name}: the answer was not cited, so its time would mean nothing.")
            first, *others = (f"{median(taken[1:]):.1f}" for taken in times)
            table.append([size, name, first, *[""] * (3 - len(others)), *others])
    print(f"Median milliseconds of {REQUESTS} requests")
    print_table(["size", "interface", "built-in", *requests[0].replies], table)


def import_seconds() -> float:
    """In a new process, the best of five. `Citer` is named so that nothing is put off until later."""
    script = (
        "import time; t = time.perf_counter(); from fullcite import Citer; print(time.perf_counter() - t)"
    )
    return min(float(subprocess.check_output([sys.executable, "-c", script])) for _ in range(5))
