"""An LLM's ratings of each citation, from 1 to 5: its support for the claim, and its relevance."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

from fullcite.evaluation.judges.asking import RATING, Asker, Task, record
from fullcite.evaluation.protocol import Judgement, Metric, Ratio
from fullcite.evaluation.rows import Reference, Row, Statement
from fullcite.generation.models import ModelLike

_TASK = Task(
    "ratings",
    """\
You rate citations. Each item has a claim and the number of the snippet that was cited for it. Use only \
that snippet, not what you know. "earlier" only explains what the claim's words refer to.

support: how much of the claim the snippet backs.
1 none of it, or it says otherwise. 2 a marginal point. 3 a part. 4 all but a small point. 5 all of it.

relevance: how much of the question the snippet answers, whatever the claim says.
1 none of it. 2 it only touches on it. 3 a part. 4 most of it. 5 all of it.""",
    (
        {
            "question": "When does the museum open?",
            "snippets": {"1": "The museum opens at 9.", "2": "The cafe serves soup."},
            "judge": {
                "1": {"claim": "The museum opens at 9 and is free.", "snippet": "1"},
                "2": {"claim": "It has a garden.", "snippet": "2"},
            },
        },
        {"1": {"support": 3, "relevance": 5}, "2": {"support": 1, "relevance": 1}},
    ),
    reply_tokens=30,
)
_METRICS = {
    "judge_support": Metric("How well a citation supports its claim, from 1 to 5"),
    "judge_relevance": Metric("How much of the question a citation answers, from 1 to 5"),
}


class Rubric:
    """Means over all citations. An invalid one gets 1 unasked, and relevance needs a question.

    Args:
        model: Anything that `Citer` takes.
        name: What reports call the model, if it has no name of its own.
    """

    metrics = _METRICS

    def __init__(self, model: ModelLike, *, name: str | None = None) -> None:
        self._asker = Asker(model, name)
        self.name = f"Support and relevance ({self._asker.name})"

    def warm_up(self) -> None:
        self._asker.warm_up()

    def judge(self, row: Row) -> Judgement:
        scales = ["support", "relevance"] if row.question else ["support"]
        cited = [(at, one) for at, statement in enumerate(row.statements) for one in statement.references]
        if not cited:
            return Judgement()
        asked = {str(n): pair for n, pair in enumerate((pair for pair in cited if pair[1].valid), 1)}
        answers = self._asker.ask(
            _TASK,
            lambda keys: _material(row, {key: asked[key] for key in keys}),
            dict.fromkeys(asked, record(dict.fromkeys(scales, RATING))),
        )
        given = {pair: answers[key] for key, pair in asked.items()}

        def ratings(scale: str, pairs: Sequence[tuple[int, Reference]]) -> list[int]:
            return [given[pair][scale] if pair[1].valid else 1 for pair in pairs]

        def means(at: int, statement: Statement) -> dict[str, float]:
            own = [(at, reference) for reference in statement.references]
            return {f"judge_{scale}": fmean(ratings(scale, own)) for scale in scales if own}

        return Judgement(
            {f"judge_{scale}": Ratio(sum(ratings(scale, cited)), len(cited)) for scale in scales},
            [means(at, statement) for at, statement in enumerate(row.statements)],
        )


def _material(row: Row, cited: dict[str, tuple[int, Reference]]) -> dict[str, Any]:
    """A source that is cited whole by many sentences is sent once."""
    numbers: dict[str, str] = {}
    items = {}
    for key, (at, reference) in cited.items():
        assert reference.doc_id is not None
        statement = row.statements[at]
        snippet = reference.quote or row.source(reference.doc_id).text
        items[key] = {
            **({"earlier": row.statements[at - 1].text} if at and not statement.lead_in else {}),
            "claim": f"{statement.lead_in} {statement.text}".strip(),
            "snippet": numbers.setdefault(snippet, str(len(numbers) + 1)),
        }
    question = {"question": row.question} if row.question else {}
    return {**question, "snippets": {number: text for text, number in numbers.items()}, "judge": items}
