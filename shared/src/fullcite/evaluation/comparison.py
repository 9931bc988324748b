"""Two runs, compared on the questions that both answered."""

from collections import defaultdict, deque
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from fullcite.evaluation.bootstrap import estimate
from fullcite.evaluation.report import Report
from fullcite.types.errors import InputError

_NOISE = 1e-9


class Change(NamedTuple):
    before: float
    after: float
    difference: float
    low: float | None
    """With `high`, the 95% interval of the difference."""
    high: float | None
    rows: int
    rose: int
    """The pairs in which the figure went up."""
    fell: int
    verdict: Literal["better", "worse", "changed"] | None
    """None if the interval includes no change."""


@dataclass(frozen=True)
class Comparison:
    changes: dict[str, Change]
    pairs: int
    only_in_baseline: int
    only_in_run: int

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"changes": {key: change._asdict() for key, change in self.changes.items()}}


def compare(baseline: Report, run: Report) -> Comparison:
    """Rows pair by question, and by id where a question repeats. The bootstrap resamples whole pairs."""
    if baseline.setup != run.setup or run.setup is None:
        raise InputError("The two runs were scored with different options. Score both with one scorer.")
    old, new = _pairs(baseline, run)
    if not old:
        raise InputError("The two runs have no question in common, so there is nothing to compare.")
    metrics = run.setup.metrics
    keys = sorted({*baseline.measured} & {*run.measured})
    before, after = baseline.table(keys)[old], run.table(keys)[new]
    # A row that a judge failed on in one run would otherwise count in the other alone.
    for table, report, lines in ((after, baseline, old), (before, run, new)):
        for place, key in enumerate(keys):
            if unscored := report.unscored.get(run.setup.given_by[key]):
                table[np.isin(lines, unscored), 2 * place : 2 * place + 2] = 0

    starts = estimate(keys, metrics, before, resamples=0)
    changes = {}
    for key, (difference, low, high, rows) in estimate(keys, metrics, after, before).items():
        rose = fell = 0
        if key in keys:
            at = 2 * keys.index(key)
            # Cross-multiplied, so that a pair with no count on one side is a tie.
            steps = after[:, at] * before[:, at + 1] - before[:, at] * after[:, at + 1]
            rose, fell = int((steps > _NOISE).sum()), int((steps < -_NOISE).sum())
        verdict: Literal["better", "worse", "changed"] | None = None
        if low is not None and high is not None and (low > _NOISE or high < -_NOISE):
            gain = difference * metrics[key].better
            verdict = "better" if gain > 0 else "worse" if gain < 0 else "changed"
        start = starts[key].value
        changes[key] = Change(start, start + difference, difference, low, high, rows, rose, fell, verdict)
    return Comparison(changes, len(old), len(baseline) - len(old), len(run) - len(new))


def _pairs(baseline: Report, run: Report) -> tuple[list[int], list[int]]:
    partners: dict[int, int] = {}
    for with_id in (True, False):
        taken = set(partners.values())
        waiting: dict[tuple[int, int], deque[int]] = defaultdict(deque)
        for line, (question, row_id) in enumerate(zip(baseline.questions, baseline.ids, strict=True)):
            if line not in taken:
                waiting[question, row_id * with_id].append(line)
        for line, (question, row_id) in enumerate(zip(run.questions, run.ids, strict=True)):
            if line not in partners and (queue := waiting.get((question, row_id * with_id))):
                partners[line] = queue.popleft()
    return list(partners.values()), list(partners)
