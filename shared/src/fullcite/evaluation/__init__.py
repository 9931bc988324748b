"""Scores the citations of any system's answers."""

from fullcite.evaluation.answers import row_from_answer, row_from_text
from fullcite.evaluation.bootstrap import Estimate
from fullcite.evaluation.comparison import Change, Comparison, compare
from fullcite.evaluation.export import FailedClaims, RowScores
from fullcite.evaluation.formats import as_row
from fullcite.evaluation.gates import violations
from fullcite.evaluation.judges import Alce, CiteEval, Rubric
from fullcite.evaluation.langsmith import langsmith_evaluator
from fullcite.evaluation.protocol import Judge, Judgement, Metric, Ratio
from fullcite.evaluation.report import BadRow, Report
from fullcite.evaluation.rows import Gold, Reference, Row, Statement
from fullcite.evaluation.runner import evaluate
from fullcite.evaluation.scorer import RowScore, Scorer

__all__ = [
    "Alce",
    "BadRow",
    "Change",
    "CiteEval",
    "Comparison",
    "Estimate",
    "FailedClaims",
    "Gold",
    "Judge",
    "Judgement",
    "Metric",
    "Ratio",
    "Reference",
    "Report",
    "Row",
    "RowScore",
    "RowScores",
    "Rubric",
    "Scorer",
    "Statement",
    "as_row",
    "compare",
    "evaluate",
    "langsmith_evaluator",
    "row_from_answer",
    "row_from_text",
    "violations",
]
