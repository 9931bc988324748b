"""Lays a report's figures out, for the terminal and the web page alike."""

from typing import NamedTuple

from fullcite.evaluation.bootstrap import Estimate
from fullcite.evaluation.comparison import Change, Comparison
from fullcite.evaluation.report import Report

_LAST = ("Retrieval", "Bias")


class Line(NamedTuple):
    key: str
    meaning: str
    estimate: Estimate
    change: Change | None


def sections(report: Report, comparison: Comparison | None = None) -> dict[str, list[Line]]:
    """The figures that were measured, under their headings."""
    metrics = report.setup.metrics if report.setup else {}
    changes = comparison.changes if comparison else {}
    groups: dict[str, list[Line]] = {}
    for key, found in report.estimates.items():
        line = Line(key, metrics[key].meaning, found, changes.get(key))
        groups.setdefault(metrics[key].group, []).append(line)
    return {
        name: groups[name]
        for name in sorted(groups, key=lambda name: _LAST.index(name) if name in _LAST else -1)
    }


def summary(report: Report, comparison: Comparison | None = None) -> list[str]:
    bad = f"; {report.bad_row_count:,} could not be read" if report.bad_row_count else ""
    lines = [f"{len(report):,} row{'s' * (len(report) != 1)} scored{bad}."]
    if report.setup:
        lines[0] += f" Judged by: {'; '.join(report.setup.judges)}."
    if comparison:
        lines.append(
            f"Compared with the baseline on {comparison.pairs:,} pairs. Unpaired: {comparison.only_in_run:,} "
            f"of this run, {comparison.only_in_baseline:,} of the baseline."
        )
    return lines


def interval(found: Estimate | Change, sign: str = "") -> str:
    return "" if found.low is None else f"{found.low:{sign}.3f} to {found.high:{sign}.3f}"


def as_text(report: Report, comparison: Comparison | None = None) -> str:
    header = ["", "value", "95% interval", "rows"]
    header += ["baseline", "change", "95% interval", ""] if comparison else [""]
    table = [header]
    for name, lines in sections(report, comparison).items():
        table.append([name])
        for key, meaning, found, change in lines:
            cells = [f"  {key}", f"{found.value:.3f}", interval(found), f"{found.rows:,}"]
            if change:
                cells += [f"{change.before:.3f}", f"{change.difference:+.3f}", interval(change, "+")]
                cells.append(change.verdict or "")
            table.append(cells if comparison else [*cells, meaning])
    full = [cells for cells in table if len(cells) > 1]
    widths = [max(len(cells[at]) for cells in full if at < len(cells)) for at in range(len(header))]
    flush_left = (0, len(header) - 1)
    laid_out = [
        "  ".join(
            c.ljust(widths[at]) if at in flush_left else c.rjust(widths[at]) for at, c in enumerate(cells)
        )
        for cells in table
    ]
    return "\n".join([*summary(report, comparison), "", *(line.rstrip() for line in laid_out)])
