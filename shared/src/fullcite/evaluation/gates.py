"""Decides whether a run passes. What was not measured does not pass."""

from collections.abc import Collection, Mapping
from difflib import get_close_matches

from fullcite.evaluation.comparison import Comparison
from fullcite.evaluation.report import Report
from fullcite.evaluation.scorer import Setup
from fullcite.types.errors import InputError

MOST_UNSCORED = 0.05
"""The share of rows that may be unreadable, or fail their judge, before a figure cannot be trusted."""
_ROUNDING = 1e-12


def check_names(setup: Setup, names: Collection[str]) -> None:
    for name in names:
        if name not in setup.metrics:
            close = get_close_matches(name, list(setup.metrics), 1)
            hint = f"Did you mean {close[0]}?" if close else f"It has {', '.join(setup.metrics)}."
            raise InputError(f"This run has no metric {name!r}. {hint} A judge's metrics need that judge.")


def violations(
    report: Report,
    at_least: Mapping[str, float] | None = None,
    at_most: Mapping[str, float] | None = None,
    no_worse: Collection[str] = (),
    comparison: Comparison | None = None,
) -> list[str]:
    """Why the run fails; empty if it passes. `comparison` must find none of `no_worse` worse."""
    at_least, at_most = at_least or {}, at_most or {}
    names = list(dict.fromkeys([*at_least, *at_most, *no_worse]))
    if report.setup is None:
        return ["No row was scored."]
    check_names(report.setup, names)
    found = []
    for name in names:
        value = report.metrics.get(name)
        unscored = report.bad_row_count + report.failures.get(report.setup.given_by[name], 0)
        total = report.bad_row_count + len(report)
        if value is None:
            found.append(f"{name} was not measured: it needs a verifier, or applies to no row.")
        elif unscored > MOST_UNSCORED * total:
            found.append(f"{name} cannot be trusted: {unscored} of {total} rows could not be scored.")
        elif value < at_least.get(name, value) - _ROUNDING:
            found.append(f"{name} is {value:.4g}, below {at_least[name]:g}.")
        elif value > at_most.get(name, value) + _ROUNDING:
            found.append(f"{name} is {value:.4g}, above {at_most[name]:g}.")
        elif name in no_worse:
            change = comparison.changes.get(name) if comparison else None
            if change is None:
                found.append(f"{name} was not measured in the baseline.")
            elif change.verdict == "worse":
                found.append(f"{name} got worse, from {change.before:.4g} to {change.after:.4g}.")
    return found
