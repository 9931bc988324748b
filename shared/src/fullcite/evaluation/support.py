"""Puts a statement and the citations that it was given before a verifier."""

from collections.abc import Sequence

from fullcite.evaluation.rows import Reference, Row
from fullcite.grounding.grounder import Grounder
from fullcite.types.answer import Citation
from fullcite.types.source import Source
from fullcite.types.verifier import Check, Evidence

_CONTEXT_CLAIMS = 3
_OPENING = 1000
_SHORT = 250
"""Up to a sentence or two, there is nothing to choose."""


class Support:
    """Made once for a row. It never looks in a source that was not cited."""

    def __init__(self, row: Row) -> None:
        self._row = row
        self._grounders: dict[tuple[str, ...], Grounder] = {}
        self._preceding: list[tuple[str, ...]] = []
        last: tuple[str, ...] = ()
        for statement in row.statements:
            self._preceding.append(last)
            last = (*last, statement.text)[-_CONTEXT_CLAIMS:] if statement.factual else last

    def check(self, index: int, references: Sequence[Reference]) -> Check | None:
        """For the statement at `index`. None if no reference is valid.

        A quote is judged as it stands. Of a whole source, the sentences that bear on the statement are
        judged: NLI models reject true claims when they are given whole passages.
        """
        row, statement = self._row, self._row.statements[index]
        quoted = [
            Citation.of(row.source(span.doc_id), span.start, span.end, "exact")
            for reference in references
            if (span := reference.span)
        ]
        whole = [row.source(r.doc_id) for r in references if r.doc_id and r.quote is None]
        citations = [*quoted, *self._sentences(index, whole)]
        if not citations:
            return None
        evidence = [Evidence(citation, row.source(citation.doc_id)) for citation in citations]
        preceding = self._preceding[index]
        return Check(
            statement.text, evidence, row.question, statement.lead_in, preceding, extendable=not quoted
        )

    def _sentences(self, index: int, sources: Sequence[Source]) -> list[Citation]:
        if sum(len(source.text) for source in sources) <= _SHORT:
            return _openings(sources)
        key = tuple(source.id for source in sources)
        if key not in self._grounders:
            self._grounders[key] = Grounder(sources)
        grounder, statement = self._grounders[key], self._row.statements[index]
        question, preceding = self._row.question, self._preceding[index]
        return (
            grounder.attribute(
                statement.text, question=question, preceding=preceding, lead_in=statement.lead_in
            )
            or grounder.rank(statement.text, question=question, preceding=preceding, limit=2)
            # No word is shared, as when the source is in another language.
            or _openings(sources)
        )


def _openings(sources: Sequence[Source]) -> list[Citation]:
    return [Citation.of(s, 0, min(len(s.text), _OPENING), "attributed") for s in sources if s.text.strip()]
