"""What every verifier knows about a check before any model runs."""

from collections.abc import Iterable
from functools import cached_property

from fullcite.text.language import is_english
from fullcite.text.lexicon import MONTHS, NUMBER_WORDS, REPLIES, WEEKDAYS
from fullcite.text.meaning import Difference
from fullcite.text.terms import read_terms
from fullcite.text.words import compiled, words
from fullcite.types.answer import Citation, Status
from fullcite.types.verifier import Check, Verdict
from fullcite.verification.figures import Figure, follows_from, read_figures
from fullcite.verification.mismatch import Comparison, compare, decisive_change, drops_condition
from fullcite.verification.passages import Passage, read_passages, roots_of
from fullcite.verification.statement import read_statement

_FIGURE_WORDS = frozenset((*NUMBER_WORDS, *MONTHS, *WEEKDAYS)) - {"may", "one", "first"}


class Reading:
    """A claim and its evidence, lined up word by word."""

    def __init__(self, check: Check) -> None:
        self.check = check
        self.statement = read_statement(check)
        self.roots = roots_of(self.statement.own) - REPLIES
        self.wanted = self.roots | roots_of(self.statement.context)
        """The words that evidence may share with the claim, or with what the claim leans on."""
        read = read_passages(check.evidence)
        self._related = [passage for passage in read if not passage.roots.isdisjoint(self.wanted)]
        self._comparisons = [
            comparison
            for passage in self._related
            if (comparison := compare(self.statement.own, self.roots, passage))
        ]
        self.passages = self._related or read
        cited = citations_of(self.passages)
        self.irrelevant = [citation for citation, _ in check.evidence if citation not in cited]

    @cached_property
    def english(self) -> bool:
        return is_english(self.statement.text) and is_english(" ".join(p.text for p in self.passages))

    @cached_property
    def known(self) -> set[str]:
        """The words of the cited sentences and of their sources' titles."""
        labels = {passage.label for passage in self.passages}
        return set().union(*(passage.roots for passage in self.passages), *map(roots_of, labels))

    @cached_property
    def closest(self) -> Comparison | None:
        """The sentence that the claim repeats most nearly, if any."""
        return min(self._comparisons, key=lambda c: len(c.changes) + len(c.added), default=None)

    @cached_property
    def figures(self) -> list[Figure]:
        own = self.statement.own
        if own.isascii() and not compiled(r"\d").search(own) and _FIGURE_WORDS.isdisjoint(words(own)):
            return []
        return read_figures(read_terms(own))

    @cached_property
    def stray_figures(self) -> list[Figure]:
        """The claim's numbers and dates that the evidence neither gives nor implies."""
        unseen = [figure for figure in self.figures if figure.value not in self.known]
        if not unseen:
            return []
        texts = [text for passage in self.passages for text in (passage.text, passage.source.heading)]
        given = read_figures(read_terms(" ; ".join(texts)))
        return [figure for figure in unseen if not follows_from(figure, given)]

    def rejection(self) -> Verdict | None:
        """The verdict, if the words alone show that the claim fails."""
        if not self._related and self._is_comparable():
            return Verdict(Status.UNSUPPORTED, irrelevant=citations_of(self.passages))
        if self.closest and (change := self._change(self.closest)):
            status = Status.UNSUPPORTED if change.kind in ("name", "modal") else Status.CONTRADICTED
            against = [self.closest.passage]
        elif against := self._other_figures():
            status = Status.CONTRADICTED
        elif self.statement.short and not self.check.lead_in and self._lacks_the_answer():
            status = Status.UNSUPPORTED
        else:
            return None
        return Verdict(status, conflicts=citations_of(against), irrelevant=self.irrelevant)

    def overstates(self) -> bool:
        """Whether the claim leaves out a condition of the one sentence that it rests on."""
        best = max(self.passages, key=lambda passage: len(self.roots & passage.roots))
        return bool(self.roots) and drops_condition(self.statement.text, self.wanted, best)

    def _is_comparable(self) -> bool:
        """Whether sharing no word means anything. It does not for a bare "Yes", or across languages."""
        evidence = " ".join(passage.text for passage in self.passages)
        same_language = is_english(self.statement.text) == is_english(evidence)
        return bool(self.wanted) and same_language and (not self.figures or bool(self.stray_figures))

    def _change(self, comparison: Comparison) -> Difference | None:
        change = decisive_change(self.statement.own, comparison, self.passages, self.known)
        if change and change.kind in ("number", "unit") and not self.stray_figures:
            # Rounded or converted, unless the very same number stands in another place.
            return change if all(figure.value in self.known for figure in self.figures) else None
        return change

    def _other_figures(self) -> list[Passage]:
        """Sentences on the claim's subject that count the same thing, and arrive at another number."""
        asked = roots_of(self.check.question or "")
        counted = {f.counts for f in self.stray_figures if f.counts and not f.hedged and f.value not in asked}
        if not counted:
            return []
        values = {figure.value for figure in self.figures}
        subject = (self.wanted if self.statement.short else self.roots) - values
        return [
            passage
            for passage in self.passages
            if len(subject & passage.roots) >= 0.6 * len(subject)
            and any(f.counts in counted and f.value not in values for f in read_figures(read_terms(passage.text)))
        ]

    def _lacks_the_answer(self) -> bool:
        return any(not figure.hedged for figure in self.stray_figures)


def citations_of(passages: Iterable[Passage]) -> list[Citation]:
    return list(dict.fromkeys(citation for passage in passages for citation in passage.citations))
