"""The scores of a run. Of each row it keeps only the numbers, and in full only the worst few."""

import hashlib
from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from fullcite.evaluation.bootstrap import Estimate, Table, estimate
from fullcite.evaluation.rows import Row
from fullcite.evaluation.scorer import FORMAT_VERSION, RowScore, Setup
from fullcite.types.errors import InputError

if TYPE_CHECKING:
    from fullcite.evaluation.comparison import Comparison

WORST = 50
_LISTED = 100
_MISTAKES = ("missed_refusals", "needless_refusals")
NO_VERIFIER = (
    "No verifier ran, so groundedness and citation_validity are not measured. groundedness_ceiling is what "
    "the rule checks leave standing. To measure them, use the verifier nli (FullCite's extra `local`) or llm."
)


class BadRow(NamedTuple):
    line: int
    """In the file; for rows given in Python, the position. Both count from 1."""
    cause: str


class Report:
    """`Report(scores)` merges `RowScore`s, and `a + b` reports. Their order changes no figure."""

    def __init__(self, scores: Iterable[RowScore] = (), setup: Setup | None = None) -> None:
        self.setup = setup
        self.bad_rows: list[BadRow] = []
        """The first hundred."""
        self.bad_row_count = 0
        self.unscored: dict[str, list[int]] = {}
        """By judge, the indices of the rows that it failed on."""
        self.causes: dict[str, str] = {}
        """By judge, why it first failed."""
        self.outcomes = Counter[str]()
        """How many statements had each outcome."""
        self.questions, self.ids = array("Q"), array("Q")
        """Hashes, by which two runs are paired."""
        self._columns: dict[str, array[float]] = {}
        self._warnings: dict[str, None] = {}
        self._worst: list[tuple[tuple[float, ...], RowScore]] = []
        self._estimates: dict[str, Estimate] | None = None
        for score in scores:
            self.add(score)

    def __len__(self) -> int:
        return len(self.questions)

    def add(self, score: RowScore) -> None:
        self._adopt(score.setup)
        for key, ratio in score.ratios.items():
            self._column(key).extend(ratio)
        for judge, cause in score.failures.items():
            self.unscored.setdefault(judge, []).append(len(self))
            self.causes.setdefault(judge, cause)
        self.questions.append(question_key(score.row))
        self.ids.append(_hash(score.row.id or ""))
        for notes in score.statements:
            self.outcomes[str(notes.get("outcome", "not_judged"))] += 1
        self._warn(score.warnings)
        if any(badness := _badness(score)):
            self._keep([((*badness, self.questions[-1]), score)])

    def add_bad_row(self, bad: BadRow) -> None:
        self.bad_row_count += 1
        if len(self.bad_rows) < _LISTED:
            self.bad_rows.append(bad)

    def __iadd__(self, other: Report) -> Self:
        if other.setup:
            self._adopt(other.setup)
        for key, column in other._columns.items():
            self._column(key).extend(column)
        for judge, indices in other.unscored.items():
            self.unscored.setdefault(judge, []).extend([len(self) + index for index in indices])
        self.questions += other.questions
        self.ids += other.ids
        self.bad_rows = [*self.bad_rows, *other.bad_rows][:_LISTED]
        self.bad_row_count += other.bad_row_count
        self.causes = other.causes | self.causes
        self.outcomes += other.outcomes
        self._warn(other._warnings)
        self._keep(other._worst)
        return self

    def __add__(self, other: Report) -> Report:
        return Report().__iadd__(self).__iadd__(other)

    @property
    def estimates(self) -> dict[str, Estimate]:
        """Each figure that applies to some row, with its 95% bootstrap interval."""
        if self._estimates is None:
            keys = self.measured
            self._estimates = estimate(keys, self.setup.metrics, self.table(keys)) if self.setup else {}
        return self._estimates

    @property
    def metrics(self) -> dict[str, float]:
        return {key: found.value for key, found in self.estimates.items()}

    @property
    def failures(self) -> dict[str, int]:
        """By judge, how many rows it failed on."""
        return {judge: len(indices) for judge, indices in self.unscored.items()}

    @property
    def worst(self) -> list[RowScore]:
        """The fifty worst answers, the worst first. An answer with no fault is not among them."""
        return [score for _, score in sorted(self._worst, key=lambda kept: kept[0], reverse=True)[:WORST]]

    @property
    def warnings(self) -> list[str]:
        found = [NO_VERIFIER] if self.setup and self.setup.verifier is None else []
        if "coverage" in self._columns and not any(self._columns["coverage"][::2]):
            found.append("No statement has a citation. Markers such as [1] must be in the answer's text.")
        if "doc_f1" in self._columns and not any(self._columns.get("gold_retrieved", [])[::2]):
            found.append("No gold source is among any row's sources. Check that both use the same ids.")
        for judge, count in self.failures.items():
            cause = self.causes[judge]
            found.append(f"The judge {judge} failed on {count} of {len(self)} rows, first with {cause}")
        return [*found, *self._warnings]

    @property
    def measured(self) -> list[str]:
        return sorted(self._columns)

    def table(self, keys: Sequence[str]) -> Table:
        table = np.zeros((len(self), 2 * len(keys)))
        for place, key in enumerate(keys):
            pairs = np.array(self._columns.get(key, ())).reshape(-1, 2)
            table[: len(pairs), 2 * place : 2 * place + 2] = pairs
        return table

    def to_dict(self) -> dict[str, Any]:
        """What `fullcite eval --json` prints. A figure that applies to no row is None."""
        setup, found = self.setup or Setup(None, (), {}, {}), self.estimates
        return {
            "format_version": FORMAT_VERSION,
            **(dict.fromkeys(setup.metrics) | self.metrics),
            "rows": len(self),
            "intervals": {key: [each.low, each.high] for key, each in found.items() if each.low is not None},
            "rows_by_metric": {key: each.rows for key, each in found.items()},
            "statements": dict(sorted(self.outcomes.items())),
            "verifier": setup.verifier,
            "judges": list(setup.judges),
            "judge_failures": self.failures,
            "bad_row_count": self.bad_row_count,
            "bad_rows": [bad._asdict() for bad in self.bad_rows],
            "warnings": self.warnings,
        }

    def to_html(self, comparison: Comparison | None = None, title: str = "") -> str:
        """One self-contained page: the figures, plots and the worst answers."""
        from fullcite.evaluation.page import to_html

        return to_html(self, comparison, title)

    def __str__(self) -> str:
        from fullcite.evaluation.tables import as_text

        return as_text(self)

    def _adopt(self, setup: Setup) -> None:
        self._estimates = None
        if self.setup is None:
            self.setup = setup
        elif setup is not self.setup and setup != self.setup:
            raise InputError("These scores come from scorers with different options. Use one for all rows.")

    def _column(self, key: str) -> array[float]:
        """Filled up with zeros for the rows that the metric did not apply to."""
        column = self._columns.get(key)
        if column is None:
            column = self._columns[key] = array("d")
        column.frombytes(bytes(8 * (2 * len(self.questions) - len(column))))
        return column

    def _warn(self, warnings: Iterable[str]) -> None:
        for warning in warnings:
            if len(self._warnings) < _LISTED:
                self._warnings[warning] = None

    def _keep(self, candidates: Iterable[tuple[tuple[float, ...], RowScore]]) -> None:
        self._worst += candidates
        if len(self._worst) > 2 * WORST:
            self._worst = sorted(self._worst, key=lambda kept: kept[0], reverse=True)[:WORST]


def question_key(row: Row) -> int:
    """Without a question or an id, the sources stand for what was asked."""
    return _hash(" ".join((row.question or "").split()) or row.id or repr([s.text for s in row.sources]))


def _hash(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest())


def _badness(score: RowScore) -> tuple[float, ...]:
    """The share of failed statements, where a false citation counts double; then what the judges missed."""
    outcomes = [score.statements[index]["outcome"] for index in score.failed]
    factual = sum(statement.factual for statement in score.row.statements)
    false = sum(outcome not in ("uncited", "partial") for outcome in outcomes)
    mistakes = sum(score.ratios[key].total for key in _MISTAKES if key in score.ratios)
    metrics = score.setup.metrics
    shortfall = sum(
        max(1 - total / over, 0)
        for key, (total, over) in score.ratios.items()
        if key == "doc_f1" or (metrics[key].better > 0 and metrics[key].group in score.setup.judges)
    )
    return (len(outcomes) + false) / max(factual, 1) + mistakes, len(outcomes), shortfall
