"""Scores one row with every judge. It pickles, so that any number of processes can share the work."""

import logging
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypedDict, get_args

from fullcite.citer import VerifierLike, resolve_verifier
from fullcite.evaluation.checkpoint import Checkpoint, fingerprint
from fullcite.evaluation.formats import RowLike, as_row
from fullcite.evaluation.gold import GoldLabels
from fullcite.evaluation.groundedness import PASSING, Groundedness
from fullcite.evaluation.judges import build_judge
from fullcite.evaluation.judges.asking import model_name
from fullcite.evaluation.judges.verifiers import name_of
from fullcite.evaluation.overlap import Overlap
from fullcite.evaluation.protocol import Judge, Judgement, Metric, Ratio
from fullcite.evaluation.rows import Row
from fullcite.evaluation.similarity import Similarity
from fullcite.evaluation.structure import Structure
from fullcite.generation.models import ModelLike, as_chat_model
from fullcite.hub import warm_up
from fullcite.types.errors import InputError
from fullcite.verification.judge import LlmJudge

logger = logging.getLogger("fullcite")

FORMAT_VERSION = 1
Notes = dict[str, float | str | None]


class ScorerOptions(TypedDict, total=False):
    verifier: VerifierLike
    judges: Sequence[str | Judge]
    model: ModelLike | None
    overlap: Overlap
    k: int
    similarity: bool | str
    jointly: bool


@dataclass(frozen=True)
class Setup:
    """What was measured, and by whom. Scores merge and compare only under the same one."""

    verifier: str | None
    judges: tuple[str, ...]
    metrics: Mapping[str, Metric]
    given_by: Mapping[str, str]
    """By metric, the name of its judge."""


@dataclass(frozen=True, slots=True)
class RowScore:
    """Everything that was found out about one row."""

    row: Row
    setup: Setup
    ratios: Mapping[str, Ratio]
    """The row's part in each figure that applies to it."""
    statements: Sequence[Notes]
    """For each statement: its `outcome`, and whatever the judges noted."""
    failures: Mapping[str, str] = field(default_factory=dict)
    """By judge, why it gave no score."""
    warnings: Sequence[str] = ()

    @property
    def scores(self) -> dict[str, float]:
        """The figures of this row alone."""
        return {key: total / over for key, (total, over) in self.ratios.items()}

    @property
    def failed(self) -> list[int]:
        """The indices of the statements that are uncited, wrongly cited or not supported."""
        return [n for n, notes in enumerate(self.statements) if notes.get("outcome") not in (None, *PASSING)]


class Scorer:
    """Call it on a row, and merge the results with `Report`. One instance serves any number of threads."""

    def __init__(
        self,
        verifier: VerifierLike = "auto",
        judges: Sequence[str | Judge] = (),
        model: ModelLike | None = None,
        *,
        overlap: Overlap = "rouge_l",
        k: int = 5,
        similarity: bool | str = False,
        jointly: bool = False,
    ) -> None:
        """
        Args:
            verifier: As for `Citer`. With None only the rules run, and groundedness is not measured.
            judges: Further judges, by name or as objects.
            model: The language model of `verifier="llm"` and of the judges that need one.
            overlap: How Snippet-F1 compares quotes.
            k: The depth of retrieval's hit@k.
            similarity: Whether to embed claims and what they cite, or the embedding model's hub name.
            jointly: Several cited sources may support a statement together.
        """
        if overlap not in get_args(Overlap):
            raise InputError(f"`overlap` must be one of {', '.join(get_args(Overlap))}, not {overlap!r}.")
        if not isinstance(k, int) or k < 1:
            raise InputError(f"`k` must be a whole number of 1 or more, not {k!r}.")
        self.model = None if model is None else as_chat_model(model)
        checker, own = resolve_verifier(verifier, self.model)
        if checker == "llm":
            asked = own or self.model
            assert asked is not None
            checker = LlmJudge(asked, f"llm ({model_name(verifier if own else model)})")
        self._verifier = checker
        self._free: list[Judge] = [Structure(), GoldLabels(overlap, k)]
        self._paid: list[Judge] = [Groundedness(checker, jointly)]
        if similarity:
            self._paid.append(Similarity(similarity) if isinstance(similarity, str) else Similarity())
        for judge in [judges] if isinstance(judges, str) else judges:
            self._paid.append(
                build_judge(judge, verifier=checker, model=model) if isinstance(judge, str) else judge
            )

        metrics: dict[str, Metric] = {}
        given_by: dict[str, str] = {}
        for judge in (self._free[0], *self._paid, self._free[1]):
            if repeated := metrics.keys() & judge.metrics.keys():
                raise InputError(f"Two judges report {min(repeated)!r}. Give each judge once.")
            metrics |= {key: m._replace(group=m.group or judge.name) for key, m in judge.metrics.items()}
            given_by |= dict.fromkeys(judge.metrics, judge.name)
        names = tuple(judge.name for judge in self._paid)
        self.setup = Setup(name_of(checker) if checker else None, names, metrics, given_by)

    def warm_up(self) -> None:
        """Load the local models now, so that one that cannot be loaded stops the run before it starts."""
        for part in (self._verifier, *self._paid):
            warm_up(part)

    def __call__(self, row: RowLike, checkpoint: Checkpoint | None = None) -> RowScore:
        """Raises `InputError` for a row that cannot be read. A judge's error goes in `failures`."""
        row = as_row(row)
        judgements = [judge.judge(row) for judge in self._free]
        failures = {}
        key = fingerprint(row) if checkpoint else b""
        for judge in self._paid:
            judgement = checkpoint.get(judge, key) if checkpoint else None
            if judgement is None:
                try:
                    judgement = _checked(judge.judge(row), judge, row)
                except Exception as error:
                    logger.debug("The judge %s failed.", judge.name, exc_info=error)
                    failures[judge.name] = f"{type(error).__name__}: {error}"[:300]
                    continue
                if checkpoint:
                    checkpoint.put(judge, key, judgement)
            judgements.append(judgement)

        ratios: dict[str, Ratio] = {}
        statements: list[Notes] = [{} for _ in row.statements]
        warnings = self._own_work(row)
        for judgement in judgements:
            for name, score in judgement.scores.items():
                ratio = score if isinstance(score, Ratio) else Ratio(float(score), 1)
                if ratio.over:
                    ratios[name] = ratio
            for notes, more in zip(statements, judgement.statements, strict=False):
                notes.update(more)
            warnings += judgement.warnings
        return RowScore(row, self.setup, ratios, statements, failures, warnings)

    def _own_work(self, row: Row) -> list[str]:
        mine = "llm" if isinstance(self._verifier, LlmJudge) else self.setup.verifier
        if mine is None or row.verifier != mine:
            return []
        return [
            f"These answers were checked by the verifier that now scores them ({mine}), so groundedness "
            "flatters them. Score them with another verifier too."
        ]


def _checked(judgement: Judgement, judge: Judge, row: Row) -> Judgement:
    for name, score in judgement.scores.items():
        if name not in judge.metrics:
            raise ValueError(f"It gave a score for {name!r}, which is not among its metrics.")
        if not all(map(math.isfinite, score if isinstance(score, Ratio) else [score])):
            raise ValueError(f"It gave {name!r} the score {score}.")
    if len(judgement.statements) not in (0, len(row.statements)):
        raise ValueError(f"It gave {len(judgement.statements)} notes for {len(row.statements)} statements.")
    return judgement
