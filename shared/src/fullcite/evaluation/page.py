"""The report as one web page: plots, the figures, and the worst answers first."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from fullcite.evaluation.comparison import Comparison
from fullcite.evaluation.export import cited_text
from fullcite.evaluation.groundedness import PASSING
from fullcite.evaluation.report import Report
from fullcite.evaluation.rows import Reference, Row
from fullcite.evaluation.scorer import RowScore
from fullcite.evaluation.structure import LENGTHS, POSITIONS
from fullcite.evaluation.support import Support
from fullcite.evaluation.tables import interval, sections, summary
from fullcite.rendering.captions import name_of
from fullcite.rendering.html.templating import render_page

_HEADLINE = ("groundedness", "groundedness_ceiling", "coverage", "citation_validity", "doc_f1", "snippet_f1")
_EXCERPT = 500
_STATEMENTS = 60
_OUTCOMES = {
    "supported": ("supported", "good"),
    "unverified": ("not verified", "plain"),
    "not_judged": ("judge failed", "plain"),
    "partial": ("partly supported", "warn"),
    "uncited": ("no citation", "warn"),
    "unsupported": ("unsupported", "bad"),
    "contradicted": ("contradicted", "bad"),
    "misquoted": ("misquoted", "bad"),
    "unknown_source": ("unknown source", "bad"),
}


class Bar(NamedTuple):
    label: str
    value: float
    low: float | None = None
    high: float | None = None
    tone: str = "plain"


class Cited(NamedTuple):
    name: str
    words: str


class Shown(NamedTuple):
    """A statement of one of the worst answers."""

    text: str
    label: str
    tone: str
    cited: list[Cited]
    notes: Mapping[str, object]


def to_html(report: Report, comparison: Comparison | None = None, title: str = "") -> str:
    found = report.estimates
    return render_page(
        Path(__file__).with_name("templates"),
        "report",
        title=title,
        report=report,
        summary=summary(report, comparison),
        headline={key: found[key] for key in _HEADLINE if key in found},
        plots={name: bars for name, bars in _plots(report).items() if bars},
        sections=sections(report, comparison),
        comparison=comparison,
        interval=interval,
        worst=[(score, list(_statements(score))) for score in report.worst],
    )


def _plots(report: Report) -> dict[str, list[Bar]]:
    def bars(labels: Mapping[str, str]) -> list[Bar]:
        found = report.estimates
        return [Bar(label, *found[key][:3]) for key, label in labels.items() if key in found]

    counts = report.outcomes
    total = sum(counts[key] for key in _OUTCOMES)
    return {
        "Statements, by outcome": [
            Bar(label, counts[key] / total, tone=tone)
            for key, (label, tone) in _OUTCOMES.items()
            if counts[key]
        ],
        "Citations, by source position": bars(POSITIONS),
        "Uncited statements, by words in the answer": bars(LENGTHS),
    }


def _statements(score: RowScore) -> Iterator[Shown]:
    row, support = score.row, Support(score.row)
    # Of a very long answer, the faults come before the rest.
    kept = dict.fromkeys([*score.failed, *range(len(row.statements))])
    for index in sorted(list(kept)[:_STATEMENTS]):
        statement, notes = row.statements[index], dict(score.statements[index])
        outcome = str(notes.pop("outcome", "not_judged"))
        label, tone = _OUTCOMES.get(outcome, ("", "plain"))
        cited = [_cited(row, support, index, r, outcome not in PASSING) for r in statement.references]
        shown = {
            k: f"{v:.3g}" if isinstance(v, float) else v for k, v in notes.items() if v not in (None, "")
        }
        yield Shown(statement.text, label, tone, cited, shown)


def _cited(row: Row, support: Support, index: int, reference: Reference, with_words: bool) -> Cited:
    if reference.doc_id is None:
        return Cited(f"[{reference.label}] is not among the {len(row.sources)} sources", "")
    name = name_of(row.source(reference.doc_id))
    words = cited_text(row, reference) if with_words else ""
    if not reference.valid:
        name += " does not have these words"
    elif reference.quote is None and len(words) > _EXCERPT and (check := support.check(index, [reference])):
        words = " … ".join(evidence.citation.snippet for evidence in check.evidence)
        name += ", excerpt"
    return Cited(name, words if len(words) <= _EXCERPT else f"{words[:_EXCERPT]}…")
