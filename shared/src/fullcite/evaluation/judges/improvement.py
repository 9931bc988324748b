"""CiteEval's iterative improvement: edit the citations until the judge has nothing left to change."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from fullcite.evaluation.judges.edits import apply_edits
from fullcite.evaluation.judges.reviews import Assessment, Review
from fullcite.evaluation.rows import Reference, Row


@dataclass(frozen=True)
class Improvement:
    """An answer with the same prose and better citations."""

    history: Sequence[Assessment]
    """The answer as given, then after each round that changed it."""
    converged: bool
    """False if the rounds ran out, or the judge went back to citations that it had given up."""

    @property
    def row(self) -> Row:
        return self.history[-1].row

    @property
    def scores(self) -> list[float]:
        """The Full score before the first round, and after each."""
        return [assessment.response_score() for assessment in self.history]

    @property
    def text(self) -> str:
        """The prose with `[n]` for a cited source, and `{doc_id: n, snippet: …}` for a quote."""
        row, parts, at = self.row, [], 0
        numbers = {source.id: number for number, source in enumerate(row.sources, 1)}
        for statement in row.statements:
            end = statement.start + len(statement.text)
            markers = "".join(_marker(reference, numbers) for reference in statement.references)
            parts += [row.text[at:end], markers and f" {markers}"]
            at = end
        return "".join([*parts, row.text[at:]])


def improve(
    first: Assessment, review: Callable[[Row, Mapping[int, Review]], list[Review]], max_rounds: int
) -> Improvement:
    """Only the statements that changed are judged again, and they keep their types."""
    history = [first]
    seen = [{frozenset(statement.references)} for statement in first.row.statements]
    while True:
        row, reviews = history[-1].row, list(history[-1].reviews)
        edited = [apply_edits(s.references, r.edits) for s, r in zip(row.statements, reviews, strict=True)]
        changed = [at for at, references in enumerate(edited) if frozenset(references) not in seen[at]]
        if not changed or len(history) > max_rounds:
            settled = all(
                set(new) == set(s.references) for new, s in zip(edited, row.statements, strict=True)
            )
            return Improvement(history, settled)
        statements = list(row.statements)
        for at in changed:
            statements[at] = replace(statements[at], references=edited[at])
            seen[at].add(frozenset(edited[at]))
        row = replace(row, statements=statements)
        for at, new in zip(changed, review(row, {at: reviews[at] for at in changed}), strict=True):
            reviews[at] = new
        history.append(replace(first, row=row, reviews=reviews))


def _marker(reference: Reference, numbers: Mapping[str, int]) -> str:
    name = numbers.get(reference.doc_id or "", reference.label)
    return f"[{name}]" if reference.quote is None else f"{{doc_id: {name}, snippet: {reference.quote}}}"
