"""Scores a log: reads it a row at a time, samples, keeps a bounded number of rows in flight, and merges."""

import heapq
import os
import random
import sys
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, nullcontext
from functools import partial
from itertools import chain
from typing import IO, Any, Unpack, cast

from fullcite.evaluation.checkpoint import Checkpoint
from fullcite.evaluation.formats import RowLike, as_row, identity
from fullcite.evaluation.records import Record, read_records
from fullcite.evaluation.report import BadRow, Report, question_key
from fullcite.evaluation.rows import Row
from fullcite.evaluation.scorer import RowScore, Scorer, ScorerOptions
from fullcite.types.answer import CitedAnswer
from fullcite.types.errors import InputError, ModelError

Log = str | os.PathLike[str] | IO[Any] | Iterable[RowLike]
"""A JSON or JSON Lines file, by path ("-" is standard input) or open, or the rows themselves."""

_FAILURES_IN_A_ROW = 50
_AHEAD = 4


def evaluate(
    log: Log,
    scorer: Scorer | None = None,
    *,
    gold: Log | None = None,
    sample: int | None = None,
    seed: int = 0,
    paired_with: Report | None = None,
    concurrency: int | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    encoding: str | None = None,
    on_row: Callable[[int, RowScore | BadRow], None] | None = None,
    **options: Unpack[ScorerOptions],
) -> Report:
    """Score every row. One that cannot be read goes in the report's `bad_rows`, and the rest still run.

    Args:
        scorer: By default, `Scorer(**options)`.
        gold: Labels kept apart from the log, matched to its rows by id or else by question.
        sample: Score only this many rows, drawn by `seed`.
        paired_with: Score only the questions that this report has.
        concurrency: How many rows may be with the judges at once. By default 4 with a language model, or 1.
        checkpoint: A file that keeps each judge's results, and gives them back to a later run.
        on_row: Called with each row's line and result as it finishes.
    """
    if scorer and options:
        raise InputError(f"Give {sorted(options)} to the Scorer, or give no scorer.")
    for name, count in (("sample", sample), ("concurrency", concurrency)):
        if count is not None and (not isinstance(count, int) or count < 1):
            raise InputError(f"`{name}` must be a whole number of 1 or more, not {count!r}.")
    scorer = scorer or Scorer(**options)
    report = Report(setup=scorer.setup)
    labels = _LabelBook(_records(gold, encoding) if gold is not None else ())

    def read(record: Record) -> Row | None:
        try:
            if record.fault:
                raise InputError(record.fault)
            return as_row(record.value, labels.find(record.value))
        except InputError as error:
            report.add_bad_row(bad := BadRow(record.line, str(error)))
            if on_row:
                on_row(bad.line, bad)
            return None

    with ExitStack() as stack:
        records = stack.enter_context(closing(_records(log, encoding)))
        drawn = _sample(records, sample, seed) if sample else records
        rows: Iterator[tuple[int, Row]] = ((record.line, row) for record in drawn if (row := read(record)))
        if paired_with is not None:
            rows = _partners(rows, paired_with)
        if (first := next(rows, None)) is None:
            return report
        scorer.warm_up()
        saved = stack.enter_context(closing(Checkpoint(checkpoint))) if checkpoint else None
        scores = _score(chain([first], rows), scorer, saved, concurrency or (4 if scorer.model else 1))
        streaks = Counter[str]()
        for line, score in stack.enter_context(closing(scores)):
            report.add(score)
            if on_row:
                on_row(line, score)
            if streaks or score.failures:
                streaks = Counter({judge: streaks[judge] + 1 for judge in score.failures})
                _stop_if_down(streaks, score)
    if gold is not None and not labels.used:
        raise InputError("No row has the id or the question of any gold label. Check the gold file.")
    return report


def _records(log: Log, encoding: str | None) -> Generator[Record]:
    if isinstance(log, str | os.PathLike):
        with nullcontext(sys.stdin.buffer) if os.fspath(log) == "-" else _open(log) as file:
            yield from read_records(file, encoding)
    elif hasattr(log, "read"):
        yield from read_records(cast(IO[Any], log), encoding)
    else:
        items = [log] if isinstance(log, Row | CitedAnswer | Mapping) else log
        yield from (Record(position, item) for position, item in enumerate(items, 1))


def _open(path: str | os.PathLike[str]) -> IO[bytes]:
    try:
        return open(path, "rb")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Give a JSON or JSON Lines file.") from None


class _LabelBook:
    def __init__(self, records: Iterable[Record]) -> None:
        self._by_id: dict[str | None, Mapping[str, Any]] = {}
        self._by_question: dict[str, Mapping[str, Any]] = {}
        self.used = False
        for line, value, fault in records:
            row_id, question = identity(value) if isinstance(value, Mapping) else (None, None)
            if row_id is None and not question:
                raise InputError(
                    f"The gold file, line {line}: {fault or 'A label needs an id or a question.'}"
                )
            if row_id is not None:
                self._by_id[row_id] = value
            if question:
                self._by_question[" ".join(question.split())] = value

    def find(self, item: RowLike) -> Mapping[str, Any] | None:
        if not (self._by_id or self._by_question):
            return None
        row_id, question = identity(item)
        found = self._by_id.get(row_id) or self._by_question.get(" ".join((question or "").split()))
        self.used |= found is not None
        return found


def _partners(rows: Iterable[tuple[int, Row]], report: Report) -> Iterator[tuple[int, Row]]:
    """No more rows for a question than the report has, so that a common one is not paid for many times."""
    wanted = Counter(report.questions)
    for line, row in rows:
        if wanted[key := question_key(row)]:
            wanted[key] -= 1
            yield line, row


def _sample(records: Iterable[Record], size: int, seed: int) -> list[Record]:
    """The records that draw the highest lots, in the log's order."""
    lots = random.Random(seed)
    drawn = heapq.nlargest(size, enumerate(records), key=lambda _: lots.random())
    return [record for _, record in sorted(drawn, key=lambda pair: pair[0])]


def _score(
    rows: Iterator[tuple[int, Row]], scorer: Scorer, saved: Checkpoint | None, concurrency: int
) -> Generator[tuple[int, RowScore]]:
    """In the rows' order."""
    score = partial(scorer, checkpoint=saved)
    if concurrency == 1:
        yield from ((line, score(row)) for line, row in rows)
        return
    threads = ThreadPoolExecutor(concurrency, "fullcite")
    pending: deque[tuple[int, Future[RowScore]]] = deque()
    try:
        for line, row in rows:
            pending.append((line, threads.submit(score, row)))
            while pending and (len(pending) >= _AHEAD * concurrency or pending[0][1].done()):
                line, future = pending.popleft()
                yield line, future.result()
        yield from ((line, future.result()) for line, future in pending)
    finally:
        # The calls under way are already paid for, so they may finish and be saved.
        threads.shutdown(cancel_futures=True)


def _stop_if_down(streaks: Counter[str], score: RowScore) -> None:
    for judge, count in streaks.items():
        if count >= _FAILURES_IN_A_ROW:
            raise ModelError(
                f"The judge {judge} failed on {count} rows in a row, so the run has stopped. Mend the cause "
                f"and run it again. Cause: {score.failures[judge]}"
            )
