"""How a judge's scores join the scorer, the report and the command line."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from fullcite.evaluation.rows import Row


class Ratio(NamedTuple):
    """A row's part in a pooled figure: the totals of all rows, over their counts."""

    total: float
    over: float


class Metric(NamedTuple):
    """What a report says about one figure."""

    meaning: str
    better: int = 1
    """1 if higher is better, -1 if lower is, 0 if it only describes."""
    group: str = ""
    """The heading that it stands under. By default, its judge's name."""
    parts: tuple[str, ...] = ()
    """For a macro average: the metrics that it is the mean of. Rows have no score for it."""


@dataclass(frozen=True, slots=True)
class Judgement:
    """What one judge makes of one row."""

    scores: Mapping[str, float | Ratio] = field(default_factory=dict)
    """A float is averaged over rows. A metric that does not apply to the row is left out."""
    statements: Sequence[Mapping[str, float | str | None]] = ()
    """Nothing, or for each of the row's statements what a reviewer should see: a rating, a type, edits."""
    warnings: Sequence[str] = ()
    """A report gives each distinct one once, so they do not name the row."""


class Judge(Protocol):
    """Scores one row at a time. It is called from several threads, and it pickles if its model does."""

    @property
    def name(self) -> str:
        """Which judge this is and on what model. Reports show it, and saved progress is kept under it."""

    @property
    def metrics(self) -> Mapping[str, Metric]:
        """Every key that its scores may have, in the order of the report."""

    def judge(self, row: Row) -> Judgement:
        """An exception is counted as a failure, never as a score, and a resumed run asks again."""
