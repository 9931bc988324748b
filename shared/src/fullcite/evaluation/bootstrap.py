"""Figures and their 95% intervals. Whole rows are resampled, since a row's statements are not independent."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fullcite.evaluation.protocol import Metric

Table = NDArray[np.float64]
"""One line for each row. Its columns are each metric's total and then its count."""

_BATCH_CELLS = 1 << 20


class Estimate(NamedTuple):
    value: float
    low: float | None
    """None, like `high`, if only one row has the figure."""
    high: float | None
    rows: int
    """How many rows it rests on."""


def estimate(
    keys: Sequence[str],
    metrics: Mapping[str, Metric],
    table: Table,
    baseline: Table | None = None,
    resamples: int = 1000,
) -> dict[str, Estimate]:
    """With `baseline`, whose lines pair with the table's, the differences from it."""
    tables = [table] if baseline is None else [table, baseline]
    # Sorting makes the intervals the same in whatever order the rows were scored and merged.
    order = np.lexsort([column for each in tables for column in each.T]) if keys else np.arange(0)
    sums = [np.array([[math.fsum(column.tolist()) for column in each.T]]) for each in tables]
    resampled = _resample(tables, order, resamples)

    found = {}
    for name, metric in metrics.items():
        places = [2 * keys.index(key) for key in metric.parts or [name] if key in keys]
        if not places:
            continue
        figures = [_figure(np.vstack(both), places) for both in zip(sums, resampled, strict=True)]
        value, *_ = values = figures[0] - figures[1] if baseline is not None else figures[0]
        rows = int(np.any([each[:, place + 1] > 0 for each in tables for place in places], axis=0).sum())
        if not math.isnan(value):
            varies = rows > 1 and resamples
            low, high = np.nanpercentile(values[1:], [2.5, 97.5]).tolist() if varies else (None, None)
            found[name] = Estimate(float(value), low, high, rows)
    return found


def _resample(tables: Sequence[Table], order: NDArray[np.intp], resamples: int) -> list[Table]:
    """For each table, the column sums of each resample. All share one draw, which is what pairs them."""
    size, random = len(order), np.random.default_rng(0)
    batch = max(_BATCH_CELLS // max(size, 1), 1)
    sums: list[list[Table]] = [[table[:0]] for table in tables]
    for done in range(0, resamples, batch):
        weights = np.zeros((min(batch, resamples - done), size))
        for line in weights if size else ():
            line[order] = np.bincount(random.integers(size, size=size), minlength=size)
        for parts, table in zip(sums, tables, strict=True):
            parts.append(weights @ table)
    return [np.vstack(parts) for parts in sums]


def _figure(sums: Table, places: Sequence[int]) -> Table:
    """The mean of those ratios that have a count; NaN where none has."""
    totals, counts = sums[:, places], sums[:, [place + 1 for place in places]]
    ratios = np.divide(totals, counts, out=np.zeros_like(totals), where=counts > 0)
    defined = (counts > 0).sum(axis=1)
    means: Table = np.divide(ratios.sum(axis=1), defined, out=np.full(len(sums), np.nan), where=defined > 0)
    return means
