"""One answer of any system, with the citations that it gave. Nothing in it has been repaired."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from fullcite.types.source import Source, Span

QuestionType = Literal["yesno", "factoid", "list", "summary"]


class Reference(NamedTuple):
    """One citation as given: of a whole source or of some of its words, valid or not."""

    label: str
    """The number or name, as written."""
    doc_id: str | None
    """None if the row has no such source."""
    quote: str | None = None
    """None if the whole source is cited."""
    span: Span | None = None
    """Where the source has exactly the quote. None if it does not, or nothing was quoted."""

    @classmethod
    def to(cls, source: Source, quote: str | None = None, start: int = 0) -> Reference:
        """A quote is looked for at `start`, then anywhere in the source. Only an exact one is placed."""
        if not quote:
            return cls(source.id, source.id)
        if start < 0 or not source.text.startswith(quote, start):
            start = source.text.find(quote)
        span = Span(source.id, start, start + len(quote)) if start >= 0 else None
        return cls(source.id, source.id, quote, span)

    @property
    def valid(self) -> bool:
        """It names a source, and that source has whatever it quotes."""
        return self.doc_id is not None and (self.quote is None or self.span is not None)


@dataclass(frozen=True, slots=True)
class Statement:
    """A sentence, list item or table row, without its markers."""

    text: str
    references: Sequence[Reference] = ()
    """Each once, in the order written."""
    factual: bool = True
    """False for a greeting, heading, question, code block or refusal, which needs no citation."""
    lead_in: str = ""
    """What a list item or table row is read with: the line that opens the list, or the header row."""
    start: int = 0
    """Where `text` starts in the row's text."""


@dataclass(frozen=True, slots=True)
class Gold:
    """What people say is right. A metric is left out for a row that lacks what it needs."""

    doc_ids: Sequence[Sequence[str]] = ()
    """Sets of sources to cite, each right by itself. They may name sources that were not retrieved."""
    evidence: Sequence[Sequence[Reference]] = ()
    """Sets of quotes to cite, each right by itself."""
    answers: Sequence[str] = ()
    """Reference answers, each right by itself."""
    items: Sequence[Sequence[str]] = ()
    """The short answers that a full answer contains, each with its other spellings."""
    question_type: QuestionType | None = None
    answerable: bool | None = None


@dataclass(frozen=True, slots=True)
class Row:
    """What every metric and judge reads."""

    text: str
    """The answer without markers."""
    statements: Sequence[Statement]
    sources: Sequence[Source]
    """In the order that the system saw them, with distinct ids."""
    question: str | None = None
    id: str | None = None
    refused: bool = False
    verifier: str | None = None
    """For FullCite's own results, the name of the verifier that checked them."""
    gold: Gold = Gold()

    @property
    def references(self) -> list[Reference]:
        """Every citation, once for each statement that gives it."""
        return [reference for statement in self.statements for reference in statement.references]

    def source(self, doc_id: str) -> Source:
        return next(source for source in self.sources if source.id == doc_id)
