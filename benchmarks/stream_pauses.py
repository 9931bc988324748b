"""How long a stream's marked text stands still: `python -m benchmarks.stream_pauses DATA_FOLDER [CASE ...]`.

Real answers are replayed at 60 chunks a second, with no wait before the first. The local checker is real, and
no two answers share a source. The judge is a stand-in that takes 0.8 s, and 0.3 s more for each claim.
"""

import argparse
import asyncio
import json
import time
from collections.abc import AsyncIterator, Iterator
from itertools import pairwise
from pathlib import Path
from statistics import median

from benchmarks.common import Row, print_table, read_rows, sources_of
from fullcite import Chunk, Citer, ModelInfo, Request
from fullcite.rendering.marked import MarkedStream

_ANSWERS = 20
_CHUNKS_A_SECOND = 60
_CHUNK = 4
_SHORT, _LONG = 4000, 4500
"""In characters of sources. The local checker reads short ones whole, and picks passages from long ones."""
_CASES = ("local", "local-long", "judge")


class Paced:
    """Keeps to its timetable as a server does, however late it is read."""

    info = ModelInfo()

    def timetable(self, request: Request) -> list[tuple[float, str]]:
        raise NotImplementedError

    def generate(self, request: Request) -> Iterator[Chunk]:
        start = time.perf_counter()
        for due, text in self.timetable(request):
            time.sleep(max(start + due - time.perf_counter(), 0))
            yield Chunk(text)

    async def agenerate(self, request: Request) -> AsyncIterator[Chunk]:
        start = time.perf_counter()
        for due, text in self.timetable(request):
            await asyncio.sleep(start + due - time.perf_counter())
            yield Chunk(text)


class Writer(Paced):
    def __init__(self, text: str) -> None:
        self._text = text

    def timetable(self, request: Request) -> list[tuple[float, str]]:
        starts = range(0, len(self._text), _CHUNK)
        return [(n / _CHUNKS_A_SECOND, self._text[at : at + _CHUNK]) for n, at in enumerate(starts)]


class Judge(Paced):
    def __init__(self) -> None:
        self.calls: list[float] = []

    def timetable(self, request: Request) -> list[tuple[float, str]]:
        claims = json.loads(request.messages[-1]["content"])["claims"]
        self.calls.append(0.8 + 0.3 * len(claims))
        entries = [{"claim": int(number), "verdict": "unsure", "support": [1]} for number in claims]
        return [(self.calls[-1], json.dumps({"claims": entries}))]


async def measure(row: Row, judge: Judge | None, is_async: bool) -> list[float]:
    """Seconds to the first word, of the longest pause after it, and in all."""
    citer = Citer(Writer(row["response"]), verifier=judge or "nli")
    citer.warm_up()
    arguments = row["question"] or "Summarise the text.", sources_of(row)
    marked, start = MarkedStream(), time.perf_counter()
    if is_async:
        times = [time.perf_counter() async for event in citer.astream(*arguments) if marked.feed(event)]
    else:
        times = [time.perf_counter() for event in citer.stream(*arguments) if marked.feed(event)]
    pause = max((after - before for before, after in pairwise(times)), default=0)
    return [times[0] - start, pause, time.perf_counter() - start]


def rows_for(data: Path, case: str) -> list[Row]:
    is_long = case == "local-long"
    names = ("ragtruth_summary", "ragtruth_json", "reports") if is_long else ("frontier",)
    answers = (row for name in names for row in read_rows(data / "answers" / f"{name}.jsonl"))
    by_source = {row["documents"][0]["text"]: row for row in answers}
    sizes = ((row, sum(len(doc["text"]) for doc in row["documents"])) for row in by_source.values())
    rows = [row for row, size in sizes if (size > _LONG if is_long else size <= _SHORT)]
    return rows[:: max(len(rows) // _ANSWERS, 1)][:_ANSWERS]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("cases", nargs="*", choices=_CASES)
    parser.add_argument("--async", dest="is_async", action="store_true")
    options = parser.parse_args()
    table = []
    for case in options.cases or _CASES:
        rows = rows_for(options.data, case)
        judges = [Judge() if case == "judge" else None for _ in rows]
        measured = [asyncio.run(measure(*pair, options.is_async)) for pair in zip(rows, judges, strict=True)]
        first, pauses, totals = zip(*measured, strict=True)
        cells = [case, len(rows), median(first), median(pauses), max(pauses), sum(p < 0.5 for p in pauses)]
        calls = [judge.calls for judge in judges if judge]
        beyond = [pause - max(own) for pause, own in zip(pauses, calls, strict=False)]
        table.append([*cells, median(totals), *((median(map(len, calls)), max(beyond)) if calls else "--")])
    header = ["case", "answers", "first word", "longest pause", "worst", "under 0.5 s", "whole stream"]
    print_table([*header, "judge calls", "worst pause less the longest call"], table)


if __name__ == "__main__":
    main()
