"""Puts a statement and the citations that it was given before a verifier."""

from collections.abc import Sequence
from dataclasses import replace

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
        the evidence, and a verifier that reads gets the passages around them.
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
        lead_in, preceding = statement.lead_in, self._preceding[index]
        header = lead_in * ("|" in lead_in and "|" in statement.text)
        check = Check(statement.text, evidence, row.question, lead_in, preceding, header=header)
        if quoted:
            return replace(check, passages=self._grounder(_sources(check)).viewer.only(citations))
        return replace(check, passages=self._grounder(whole).viewer.view(citations, statement.text, ""))

    def widened(self, check: Check) -> Check:
        """With the rest of the quoted sources in view."""
        viewer = self._grounder(_sources(check)).viewer
        return replace(check, passages=viewer.view([one for one, _ in check.evidence], check.claim, ""))

    def _grounder(self, sources: Sequence[Source]) -> Grounder:
        distinct = {source.id: source for source in sources}
        if (key := tuple(distinct)) not in self._grounders:
            self._grounders[key] = Grounder(list(distinct.values()))
        return self._grounders[key]

    def _sentences(self, index: int, sources: Sequence[Source]) -> list[Citation]:
        if sum(len(source.text) for source in sources) <= _SHORT:
            return _openings(sources)
        grounder, statement = self._grounder(sources), self._row.statements[index]
        question, preceding = self._row.question, self._preceding[index]
        return (
            grounder.attribute(
                statement.text, question=question, preceding=preceding, lead_in=statement.lead_in
            )
            or grounder.rank(statement.text, question=question, preceding=preceding, limit=2)
            # No word is shared, as when the source is in another language.
            or _openings(sources)
        )


def _sources(check: Check) -> list[Source]:
    return [source for _, source in check.evidence]


def _openings(sources: Sequence[Source]) -> list[Citation]:
    return [Citation.of(s, 0, min(len(s.text), _OPENING), "attributed") for s in sources if s.text.strip()]
