"""A CiteEval judge without an LLM: the attributor finds the evidence, and a verifier weighs it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from fullcite.evaluation.judges.edits import Action, Edit
from fullcite.evaluation.judges.rating import Rater, shared_words
from fullcite.evaluation.judges.reviews import Context, Review
from fullcite.evaluation.judges.verifiers import checked, name_of
from fullcite.evaluation.rows import Reference, Row
from fullcite.evaluation.support import Support
from fullcite.grounding.grounder import Grounder
from fullcite.hub import warm_up
from fullcite.text.speech import speech_of
from fullcite.text.words import content_roots
from fullcite.types.answer import Citation, Status
from fullcite.types.source import Source, Span
from fullcite.types.verifier import Check, Evidence, Verdict, Verifier

_MOST_CITATIONS = 3
_DOUBTED = 0.6
"""Support with a lower probability gains from a second source."""
_NOTICEABLE = 0.05
"""A citation that adds so much to the probability of support is not redundant."""
_EARLIER = 8
"""How many sentences back a conclusion may reach."""
_ASKING = re.compile(
    r"(?i)(?:you(?:'re| are|'ve| have)? (?:ask(?:ed|ing)?|wonder(?:ed|ing)?|want(?:ed)? to know)"
    r"|(?:your|the) question (?:is|was|asks)|to answer your question|(?:regarding|as for) your question)\b"
)


@dataclass(frozen=True)
class LocalReviewer:
    verifier: Verifier
    rater: Rater = Rater()  # noqa: RUF009 (a tuple)

    @property
    def name(self) -> str:
        return name_of(self.verifier)

    def warm_up(self) -> None:
        warm_up(self.verifier)

    def review(self, row: Row, earlier: Mapping[int, Review] | None = None) -> list[Review]:
        support, grounder = Support(row), Grounder(row.sources)
        quotes = any(one.quote for statement in row.statements for one in statement.references)

        def review(at: int) -> Review:
            new = _Inquiry(self, row, at, support, grounder, quotes).review()
            return replace(new, context=earlier[at].context) if earlier else new

        return [review(at) for at in (range(len(row.statements)) if earlier is None else earlier)]


class _Inquiry:
    """The review of one statement. The verifier sees each choice of citations once."""

    def __init__(
        self, reviewer: LocalReviewer, row: Row, at: int, support: Support, grounder: Grounder, quotes: bool
    ) -> None:
        """With `quotes`, the answer cites words and not whole sources, and so do the edits."""
        self._verifier, self._rater = reviewer.verifier, reviewer.rater
        self._row, self._at, self._statement = row, at, row.statements[at]
        self._support, self._grounder, self._quotes = support, grounder, quotes
        self._checks: dict[tuple[Reference, ...], Check | None] = {}
        self._verdicts: dict[tuple[Reference, ...], Verdict] = {}

    def review(self) -> Review:
        cited = tuple(self._statement.references)
        if not cited and (excuse := self._excuse()):
            return Review(excuse, reason="It states no fact.")
        given = self._verdict(cited)
        if given.status == Status.SUPPORTED:
            context, edits = Context.RETRIEVAL, [*self._prune(cited), *self._corroborate(cited)]
        else:
            context, edits = self._repair(cited)
        unsourced = context == Context.MODEL and self._statement.factual
        if not cited:
            return Review(context, None, edits, "It has no valid citation.", unsourced)
        spare = sum(edit.action in (Action.DELETE_MISLEADING, Action.DELETE_REDUNDANT) for edit in edits)
        rating = self._rater.rate(self._check(cited), given, spare)
        return Review(context, rating, edits, f"By its citations it is {given.status}.", unsourced)

    def _excuse(self) -> Context | None:
        """The type of a statement that asserts nothing."""
        text, asked = self._statement.text, content_roots(self._row.question or "")
        if (opening := _ASKING.match(text)) and content_roots(text[opening.end() :]) <= asked | content_roots(
            "whether"
        ):
            # "To answer your question, X is Y." is a yes, in the question's own words.
            return None if "," in text else Context.QUERY
        if self._statement.factual:
            return None
        if self._row.refused or speech_of(text) == "decline":
            return Context.RESPONSE
        own = content_roots(text)
        return Context.QUERY if own and 2 * len(own & asked) > len(own) else Context.MODEL

    # Citations that support the statement

    def _prune(self, cited: tuple[Reference, ...]) -> Iterator[Edit]:
        """The weakest go first, so that of two that say the same, one stays."""
        kept = cited
        for one in sorted(cited, key=lambda one: (len(self._words((one,))), -cited.index(one))):
            others = tuple(other for other in kept if other != one)
            adds_words = len(self._words((one,))) > 1 and self._words((one,)) - self._words(others)
            if not others or adds_words or self._verdict(others).status != Status.SUPPORTED:
                continue
            if (self._verdict(others).score or 0) < (self._verdict(kept).score or 0) - _NOTICEABLE:
                continue
            if self._verdict((one,)).status == Status.SUPPORTED and len(kept) <= _MOST_CITATIONS:
                continue  # It corroborates.
            kept = others
            yield Edit(Action.DELETE_MISLEADING if self._misleads(one) else Action.DELETE_REDUNDANT, one)

    def _corroborate(self, cited: tuple[Reference, ...]) -> list[Edit]:
        score = self._verdict(cited).score
        if len(cited) > 1 or score is None or score >= _DOUBTED:
            return []
        ranked = self._grounder.rank(self._statement.text, question=self._row.question)
        rival = next((found for found in ranked if found.doc_id != cited[0].doc_id), None)
        if not rival:
            return []
        second = self._verdict((reference := self._reference(rival),))
        is_sure = second.status == Status.SUPPORTED and (second.score or 0) >= _DOUBTED
        return [Edit(Action.ADD_CREDIBILITY, reference)] if is_sure else []

    # Citations that fall short

    def _repair(self, cited: tuple[Reference, ...]) -> tuple[Context, list[Edit]]:
        given = self._verdict(cited).status
        best, status = self._search()
        if status != Status.SUPPORTED and given != Status.PARTIAL and self._follows_from_earlier():
            return Context.RESPONSE, [Edit(Action.DELETE_MISLEADING, one) for one in cited]
        gains = given != Status.PARTIAL or self._words(best) > self._words(cited)
        if status == Status.SUPPORTED or (status == Status.PARTIAL and gains):
            edits = self._replace(cited, best)
        else:
            status = given
            edits = [
                Edit(Action.DELETE_MISLEADING, one) for one in cited if given.failed or self._is_stray(one)
            ]
        if status != Status.SUPPORTED:
            edits.append(Edit(Action.ADD_EVIDENCE, None))
        return Context.MODEL if status.failed else Context.RETRIEVAL, edits

    def _search(self) -> tuple[tuple[Reference, ...], Status]:
        """The best citations in all the sources, and what they are worth."""
        statement = self._statement
        found = self._grounder.attribute(
            statement.text,
            question=self._row.question,
            preceding=[
                one.text for one in self._row.statements[max(self._at - 3, 0) : self._at] if one.factual
            ],
            lead_in=statement.lead_in,
            prefer={one.doc_id for one in statement.references if one.doc_id},
        )
        best = tuple(dict.fromkeys(map(self._reference, found)))
        verdict, check = self._verdict(best), self._check(best)
        if self._quotes and check and verdict.status != Status.SUPPORTED:
            # The attributor cites as little as it can, and the verifier may know what else is needed.
            [wider] = self._verifier.verify([self._support.widened(check)])
            added = map(self._reference, wider.added)
            best += tuple(one for one in added if not any(_overlap(one, other) for other in best))
        return best, self._verdict(best).status

    def _replace(self, cited: Sequence[Reference], best: Sequence[Reference]) -> list[Edit]:
        dropped = [one for one in cited if not any(_overlap(one, other) for other in best)]
        edits = [
            Edit(Action.DELETE_MISLEADING if self._misleads(one) else Action.DELETE_SUBSTANDARD, one)
            for one in dropped
        ]
        refines = any(edit.action == Action.DELETE_SUBSTANDARD for edit in edits)
        new = [one for one in best if not any(_overlap(one, other) for other in cited)]
        return edits + [Edit(Action.ADD_REFINEMENT if refines else Action.ADD_EVIDENCE, one) for one in new]

    def _follows_from_earlier(self) -> bool:
        earlier = [
            one.text for one in self._row.statements[max(self._at - _EARLIER, 0) : self._at] if one.factual
        ]
        if not earlier:
            return False
        said = Source(id="earlier", text="\n".join(earlier))
        grounder = Grounder([said])
        found = grounder.attribute(self._statement.text, preceding=earlier)
        evidence = [Evidence(one, said) for one in found or [Citation.of(said, 0, len(said.text), "pointer")]]
        passages = grounder.viewer.view(found, self._statement.text, "")
        check = Check(
            self._statement.text, evidence, None, self._statement.lead_in, earlier[-3:], passages=passages
        )
        return self._verifier.verify([check])[0].status == Status.SUPPORTED

    def _misleads(self, one: Reference) -> bool:
        return self._verdict((one,)).status.failed

    def _is_stray(self, one: Reference) -> bool:
        """Whether it fails alone, and the others have every word that it shares with the statement."""
        others = tuple(other for other in self._statement.references if other != one)
        return (
            bool(others)
            and self._words((one,)) <= self._words(others)
            and self._misleads(one)
            and (not self._verdict(others).status.failed)
        )

    # Evidence

    def _check(self, references: tuple[Reference, ...]) -> Check | None:
        if references not in self._checks:
            self._checks[references] = self._support.check(self._at, references)
        return self._checks[references]

    def _verdict(self, references: tuple[Reference, ...]) -> Verdict:
        if references not in self._verdicts:
            check = self._check(references)
            verdict = (
                checked(self._verifier.verify([check])[0]) if check else Verdict(Status.UNSUPPORTED, 0.0)
            )
            self._verdicts[references] = replace(verdict, status=Status(verdict.status))
        return self._verdicts[references]

    def _words(self, references: tuple[Reference, ...]) -> set[str]:
        check = self._check(references)
        return shared_words(check) if check else set()

    def _whole(self, doc_id: str) -> Reference:
        number = next(number for number, source in enumerate(self._row.sources, 1) if source.id == doc_id)
        return Reference(str(number), doc_id)

    def _reference(self, citation: Citation) -> Reference:
        whole, span = self._whole(citation.doc_id), Span(citation.doc_id, citation.start, citation.end)
        return whole._replace(quote=citation.snippet, span=span) if self._quotes else whole


def _overlap(one: Reference, other: Reference) -> bool:
    if not one.span or not other.span:
        return one.doc_id == other.doc_id
    return one.doc_id == other.doc_id and one.span.start < other.span.end and other.span.start < one.span.end
