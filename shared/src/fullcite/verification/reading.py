"""What every verifier knows about a check before any model runs."""

from collections.abc import Iterable
from functools import cached_property

from fullcite.types.answer import Citation, Status
from fullcite.types.verifier import Check, Verdict
from fullcite.verification.language import is_english
from fullcite.verification.mismatch import mismatch
from fullcite.verification.passages import Passage, read_passages, roots_of
from fullcite.verification.statement import read_statement


class Reading:
    """A claim and its evidence, lined up word by word."""

    def __init__(self, check: Check) -> None:
        self.check = check
        self.statement = read_statement(check)
        self.roots = roots_of(self.statement.own)
        self.wanted = self.roots | roots_of(self.statement.context)
        """The words that evidence may share with the claim, or with what the claim leans on."""
        read = read_passages(check.evidence)
        related = [passage for passage in read if passage.roots & self.wanted]
        self.passages = related or read
        self.related = bool(related)
        self.irrelevant = [c for c, _ in check.evidence if c not in citations_of(self.passages)]

    @cached_property
    def english(self) -> bool:
        return is_english(self.statement.text) and is_english(" ".join(p.text for p in self.passages))

    def rejection(self) -> Verdict | None:
        """The verdict, if the words alone show that the claim fails."""
        if not self.related and self.wanted and self.english:
            return Verdict(Status.UNSUPPORTED, irrelevant=[citation for citation, _ in self.check.evidence])
        if found := mismatch(self.statement.own, self.passages):
            return Verdict(found[0], conflicts=citations_of([found[1]]), irrelevant=self.irrelevant)
        return None


def citations_of(passages: Iterable[Passage]) -> list[Citation]:
    return list(dict.fromkeys(citation for passage in passages for citation in passage.citations))
