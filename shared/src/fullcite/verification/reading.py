"""What every verifier knows about a check before any model runs."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property

from fullcite.text.language import is_english
from fullcite.text.lexicon import REPLIES, UNITS
from fullcite.text.meaning import Difference, numbers
from fullcite.text.words import compiled
from fullcite.types.answer import Citation, Status
from fullcite.types.verifier import Check, Verdict
from fullcite.verification.figures import Figure, copies_figures, follows_from, read_figures, respell
from fullcite.verification.mismatch import (
    Comparison,
    closest,
    decisive_change,
    drops_condition,
    drops_hedge,
    may_change,
)
from fullcite.verification.passages import Passage, read_passages, roots_of
from fullcite.verification.old_statement import opens_with_pronoun, read_statement

_NAME = r"(?<=[\p{L}\d,] |\()\p{Lu}\p{L}+"
_SAME_SUBJECT = 0.5
"""For each word that a claim shares with a sentence on its subject, it may have so many of its own."""


class Reading:
    """A claim and its evidence, lined up word by word."""

    def __init__(self, check: Check, passages: Sequence[Passage] | None = None) -> None:
        """`passages` stand in for the check's evidence."""
        self.check = check
        read = read_passages(check.evidence) if passages is None else list(passages)
        self.statement = statement = read_statement(check)
        if (own := respell(statement.own, " ".join(passage.text for passage in read))) != statement.own:
            text = statement.text.replace(statement.own.rstrip("."), own.rstrip("."))
            self.statement = replace(statement, own=own, text=text)
        self.roots = roots_of(self.statement.own) - REPLIES
        self.wanted = self.roots | roots_of(self.statement.context)
        """The words that evidence may share with the claim, or with what the claim leans on."""
        self.needed = self.roots if self.statement.form == "sentence" else self.wanted
        """The words that evidence should have."""
        self._related = [passage for passage in read if not passage.roots.isdisjoint(self.wanted)]
        # What attribution adds to a sentence, such as its heading, may share no word and still limit it.
        sources = {passage.source.id for passage in self._related}
        self.passages = [
            passage
            for passage in read
            if not passage.roots.isdisjoint(self.wanted)
            or (passage.source.id in sources and any(c.method == "attributed" for c in passage.citations))
        ] or read
        cited = citations_of(self.passages)
        self.irrelevant = [citation for citation, _ in check.evidence if citation not in cited]

    @cached_property
    def closest(self) -> Comparison | None:
        """The sentence that the claim repeats most nearly, if any."""
        return closest(self.statement.own, self.roots, self._related)

    @property
    def swaps_a_word(self) -> bool:
        return bool(self.closest and self.closest.swaps_a_word)

    @cached_property
    def unknown_names(self) -> set[str]:
        """The claim's names that the evidence lacks. Only in English does a capital mark one."""
        names = roots_of(" ".join(compiled(_NAME).findall(self.statement.own))) - self.known
        return names if names and self.english else set()

    @cached_property
    def english(self) -> bool:
        return self._evidence_is_english and not self.translated

    @cached_property
    def translated(self) -> bool:
        """The claim is in another language than its evidence, so shared words mean nothing."""
        return is_english(self.statement.text, self._evidence_is_english) != self._evidence_is_english

    @cached_property
    def _evidence_is_english(self) -> bool:
        return all(
            is_english(one.text, is_english(one.source.text[max(one.start - 300, 0) : one.end + 300]))
            for one in self.passages
        )

    @cached_property
    def known(self) -> set[str]:
        """The words of the cited sentences and of their sources' titles."""
        labels = {passage.label for passage in self.passages}
        return set().union(*(passage.roots for passage in self.passages), *map(roots_of, labels))

    @cached_property
    def figures(self) -> list[Figure]:
        return read_figures(self.statement.own)

    @cached_property
    def stray_figures(self) -> list[Figure]:
        """The claim's numbers and dates that the evidence neither gives nor implies."""
        texts = (text for passage in self.passages for text in (passage.text, passage.source.heading))
        evidence = " ; ".join(dict.fromkeys(texts))
        if copies_figures(self.statement.own, evidence) or not self.figures:
            return []
        given = read_figures(evidence)
        return [figure for figure in self.figures if not follows_from(figure, given)]

    @property
    def derived(self) -> set[str]:
        """The words of the claim's figures that the evidence gives, if only in another spelling or unit."""
        given = [figure for figure in self.figures if figure not in self.stray_figures]
        return roots_of(" ".join(figure.written for figure in given))

    @property
    def unrelated(self) -> bool:
        """The evidence has no word or number of the claim's, although the language is the same."""
        if self._related or not self.wanted or self.translated:
            return False
        return len(self.stray_figures) == len(self.figures)

    def rejection(self) -> Verdict | None:
        """The verdict, if a changed word or number shows that the claim fails."""
        comparable = any(may_change(self.statement.own, passage.text) for passage in self._related)
        if comparable and self.closest and (change := self._change()):
            status = Status.UNSUPPORTED if change.kind in ("name", "modal") else Status.CONTRADICTED
            against = [self.closest.passage]
        elif against := self._other_figures():
            status = Status.CONTRADICTED
        elif self.statement.form != "sentence" and any(not figure.hedged for figure in self.stray_figures):
            status = Status.UNSUPPORTED
        else:
            return None
        if status is Status.CONTRADICTED and self._is_about_another(against):
            status, against = Status.UNSUPPORTED, []
        return Verdict(status, conflicts=citations_of(against), irrelevant=self.irrelevant)

    def overstates(self) -> bool:
        """Whether the claim has a number from nowhere, or leaves out its evidence's condition or "may"."""
        if any(map(self._is_invented, self.stray_figures)):
            return True
        best = max(self.passages, key=lambda passage: len(self.needed & passage.roots))
        text = self.statement.text
        return drops_condition(text, self.wanted, best) or drops_hedge(text, self.needed, best)

    def _is_about_another(self, passages: Sequence[Passage]) -> bool:
        """A price for France does not contradict one for Spain, nor does "She won" that Einstein did."""
        subject = roots_of(" ".join(self.statement.own.split()[:1]))
        unnamed = all(opens_with_pronoun(passage.text) for passage in passages)
        return bool(self.unknown_names or (unnamed and subject - self.known))

    def _is_invented(self, figure: Figure) -> bool:
        # "Four minerals" may count what the evidence lists.
        is_tally = figure.written.isalpha() and figure.counts not in UNITS.values()
        return not (figure.hedged or is_tally or figure.value in self._asked)

    @cached_property
    def _asked(self) -> set[str]:
        return {figure.value for figure in read_figures(self.check.question or "")}

    def _change(self) -> Difference | None:
        change = self.closest and decisive_change(self.statement.own, self.closest, self.passages)
        if change and change.kind in ("number", "unit") and not self.stray_figures:
            # It is rounded or converted, unless the very same number stands in another place.
            values = numbers(" ; ".join(passage.text for passage in self.passages))
            return change if numbers(self.statement.own) <= values else None
        return change

    def _other_figures(self) -> list[Passage]:
        """Sentences on the claim's subject that count the same thing, and arrive at another number."""
        if not self.stray_figures:
            return []
        counted = {f.counts for f in self.stray_figures if not f.hedged and f.value not in self._asked} - {""}
        counted -= {figure.counts for figure in self.figures if figure not in self.stray_figures}
        unknown = {word for word in self.needed - self.known if not word.isdigit()}
        return [
            passage
            for passage in self.passages
            if len(unknown) <= _SAME_SUBJECT * len(self.needed & passage.roots)
            and any(figure.counts in counted for figure in read_figures(passage.text))
        ]


def citations_of(passages: Iterable[Passage]) -> list[Citation]:
    return list(dict.fromkeys(citation for passage in passages for citation in passage.citations))
