"""Every public call of the core on small and large inputs, with no model; then its limits and its memory.

python -m benchmarks.entry_points DATA_FOLDER
"""

import argparse
import asyncio
import resource
import subprocess
import sys
from collections.abc import Callable
from itertools import cycle, islice, repeat
from pathlib import Path
from time import process_time

from benchmarks.common import print_table, read_rows
from fullcite import Chunk, CitedAnswer, Citer, InputError, ModelInfo, Source, align, cite, select, verify
from fullcite.text.sentences import split_sentences

SIZES = {
    "5 kB, 5 claims": (5, 1_000, 5),
    "100 kB, 50 claims": (20, 5_000, 50),
    "10 MB, 50 claims": (1000, 10_000, 50),
}


class Reciting:
    """A model whose reply is ready, so that only FullCite is timed."""

    info = ModelInfo(context_window=128_000)

    def __init__(self, reply: str) -> None:
        self.reply = reply

    def generate(self, request):
        size = 4 if request.stream else len(self.reply)
        return (Chunk(self.reply[at : at + size]) for at in range(0, len(self.reply), size))

    async def agenerate(self, request):
        for chunk in self.generate(request):
            yield chunk


def milliseconds(call: Callable[[], object], rounds: int) -> str:
    times = []
    for _ in range(rounds):
        began = process_time()
        call()
        times.append(1000 * (process_time() - began))
    return f"{min(times):,.{int(min(times) < 100)}f}"


def calls(text: str, count: int, size: int, claims: int) -> dict[str, Callable[[], object]]:
    starts = islice(cycle(range(0, len(text) - size, size)), count)
    sources = [Source(text=text[start : start + size]) for start in starts]
    quotes = []
    for number, source in islice(cycle(enumerate(sources, 1)), claims):
        whole = [source.text[start:end] for start, end in split_sentences(source.text)][1:-1]
        quotes.append((number, whole[len(quotes) % len(whole)]))
    reworded = [" ".join(quote.split()[:2] + quote.split()[3:]) for _, quote in quotes]
    reply = " ".join(f"{c} {{doc_id: {n}, snippet: {q}}}" for c, (n, q) in zip(reworded, quotes, strict=True))
    citer, question = Citer(Reciting(reply), verifier=None, max_attempts=1), "What did the studies find?"
    answer = citer.answer(question, sources)
    stored = answer.to_json()
    return {
        "`answer`": lambda: citer.answer(question, sources),
        "`aanswer`": lambda: asyncio.run(citer.aanswer(question, sources)),
        "`stream`, 4 characters a chunk": lambda: list(citer.stream(question, sources)),
        "`cite`": lambda: cite(" ".join(reworded), sources, verifier=None),
        "`verify`": lambda: verify(reworded[-1], sources, verifier=None),
        "`align`": lambda: align(reworded[-1], sources),
        "`select`": lambda: select(sources),
        "`to_markdown`": answer.to_markdown,
        "`to_html`": answer.to_html,
        "`to_json`": answer.to_json,
        "`from_json`": lambda: CitedAnswer.from_json(stored),
    }


def refuse_past_limits() -> None:
    """In a process that may use 2 GB and 20 seconds."""
    resource.setrlimit(resource.RLIMIT_AS, (2 * 2**30, 2 * 2**30))
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
    for name, text, sources in [
        ("endless short sources", "A.", repeat("A.")),
        ("endless long sources", "A.", ("a " * 500_000 + str(n) for n in range(10**9))),
        ("a 200 MB answer", "a " * 10**8, ["A."]),
    ]:
        began = process_time()
        try:
            cite(text, sources, verifier=None)
        except InputError:
            print(f"Refused {name} in {1000 * (process_time() - began):.0f} ms.", flush=True)
        else:
            raise SystemExit(f"Took {name}.")


def memory_over_requests(text: str) -> None:
    """Each request brings words that no earlier one had, so that every cache fills."""
    for number in range(1, 10_001):
        start = number * 997 % (len(text) - 1000)
        new = f"Form {number} of zeta{''.join(chr(97 + int(digit)) for digit in str(number))} is due."
        citer = Citer(Reciting(f"{new} {text[start + 200 : start + 400]}"), verifier=None, max_attempts=1)
        citer.answer(f"When is form {number} due?", [new, text[start : start + 1000]]).to_markdown()
        if number in (2_500, 5_000, 7_500, 10_000):
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
            print(f"Peak memory after {number:,} requests: {peak:.0f} MB.", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    rows = read_rows(parser.parse_args().data / "qa" / "pubmedqa.jsonl")
    text = "\n\n".join(dict.fromkeys(doc["text"] for row in rows for doc in row["documents"]))
    memory_over_requests(text)
    timed = [
        {name: milliseconds(call, 7 if size[0] < 100 else 1) for name, call in calls(text, *size).items()}
        for size in SIZES.values()
    ]
    print_table(["milliseconds", *SIZES], ([name, *(column[name] for column in timed)] for name in timed[0]))
    script = "import time; t = time.process_time(); import fullcite; print(time.process_time() - t)"
    seconds = min(float(subprocess.check_output([sys.executable, "-c", script])) for _ in range(5))
    print(f"`import fullcite` takes {seconds:.2f} s.", flush=True)
    subprocess.check_call([sys.executable, "-c", f"from {__spec__.name} import *; refuse_past_limits()"])


if __name__ == "__main__":
    main()
