"""The result: an answer whose sentences carry their evidence."""

from collections.abc import Collection
from enum import StrEnum
from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, computed_field, model_validator

from fullcite.types.source import Source

if TYPE_CHECKING:
    from fullcite.rendering.pdf.answers import PdfFile, Pdfs

Method = Literal["exact", "aligned", "pointer", "attributed"]
Strategy = Literal["prompt", "posthoc", "constrained", "pointer"]
RefusalReason = Literal["no_sources", "weak_retrieval", "model_declined", "nothing_supported"]
Doubt = Literal["unsure", "unchecked"]
OffsetUnit = Literal["code_points", "utf-16"]
Rect = tuple[float, float, float, float]

FORMAT_VERSION = 1


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)


class Status(StrEnum):
    """What is known about a claim. Compares equal to its lower-case name."""

    SUPPORTED = "supported"
    PARTIAL = "partial"
    UNSUPPORTED = "unsupported"
    CONTRADICTED = "contradicted"
    UNVERIFIED = "unverified"
    """Cited, but not vouched for: no semantic check ran, it failed, or it was in doubt."""
    NOT_NEEDED = "not_needed"
    """A greeting, heading, question, transition, code block, or a true remark about the sources."""

    @property
    def flagged(self) -> bool:
        return self is Status.PARTIAL or self.failed

    @property
    def failed(self) -> bool:
        return self in (Status.UNSUPPORTED, Status.CONTRADICTED)


class Highlight(_Record):
    """Where a quote stands on one page of a PDF."""

    page: int
    """The page's place in the file, from 1, whatever is printed on it."""
    rects: tuple[Rect, ...]
    """Left, bottom, right and top of each line, in the page's own space: before it is turned or cropped."""


class Cell(_Record):
    """Where a cited figure stands in its table. Each is in plain words, and empty if the table has none."""

    row: str = ""
    column: str = ""
    """From all the rows of the header."""
    section: str = ""
    scale: str = ""
    """As the table writes it: "in millions", "£m"."""


class Citation(_Record):
    """Exact words of a source: `source.text[start:end] == snippet`."""

    doc_id: str
    snippet: str
    start: int
    end: int
    method: Method
    """The model quoted it exactly, quoted it loosely, or named its number; or FullCite found it."""
    score: float
    """How well the span matches the quote or the claim, from 0 to 1. Not a measure of support."""
    altered: bool = False
    """The model's quote differed from the snippet in meaning."""
    highlights: tuple[Highlight, ...] = ()
    """Filled by `CitedAnswer.with_highlights`."""
    cell: Cell | None = None
    """Set if the snippet is a cell that the claim names, or is a quote with one such cell in it."""
    path: str | None = None
    """Of the field, if the source is JSON: `$.plans[0].name`."""

    @classmethod
    def of(
        cls, source: Source, start: int, end: int, method: Method, score: float = 1.0, altered: bool = False
    ) -> Self:
        """Cite a slice of a source, which makes the snippet verbatim by construction."""
        snippet = source.text[start:end]
        return cls(
            doc_id=source.id,
            snippet=snippet,
            start=start,
            end=end,
            method=method,
            score=score,
            altered=altered,
        )

    def overlaps(self, other: Citation) -> bool:
        return self.doc_id == other.doc_id and self.start < other.end and other.start < self.end


class Alignment(_Record):
    """Where a quote stands in the sources."""

    citations: list[Citation]
    """One span, or one for each part of a quote with an ellipsis."""

    @property
    def altered(self) -> bool:
        return any(citation.altered for citation in self.citations)


class Repair(_Record):
    """One change that FullCite made to what the model gave."""

    action: Literal["aligned", "moved", "attributed", "removed", "regenerated", "dropped"]
    detail: str


class Fault(_Record):
    """The words at fault in a flagged claim: `answer.text[start:end]`."""

    start: int
    end: int
    reason: str
    """One plain sentence."""

    def moved(self, by: int) -> Fault:
        return Fault(start=self.start + by, end=self.end + by, reason=self.reason)


class Claim(_Record):
    """A sentence, list item or table row: `answer.text[start:end] == text`."""

    text: str
    start: int
    end: int
    status: Status
    score: float | None = None
    """The probability that the evidence supports the claim; None if that was not checked."""
    citations: list[Citation] = []
    """Always empty for an unsupported or contradicted claim."""
    conflicts: list[Citation] = []
    """Source words that speak against the claim or, if it is unsupported, come nearest to it."""
    faults: list[Fault] = []
    """At least one if the status is flagged, and otherwise none."""
    formulas: list[str] = []
    """Its calculations, done again on the cited figures: "(110 − 100) / 100 = 10.0%"."""
    doubt: Doubt | None = None
    """A check was asked for, and it was "unsure" of this status, or it failed and left it "unchecked"."""
    repairs: list[Repair] = []
    path: str | None = None
    """Of the field that it words, if the answer is an object: `$.plans[0].price`."""

    @property
    def disputed(self) -> bool:
        """It has citations, and yet other source words speak against it."""
        return bool(self.citations and self.conflicts)

    @property
    def barred(self) -> bool:
        """`on_unsupported="drop"` leaves it out, and `"raise"` raises: it failed, or its check did."""
        return self.status.failed or self.doubt == "unchecked"


class Refusal(_Record):
    """Why there is no answer, and the words to show in its place."""

    reason: RefusalReason
    message: str


class Omission(_Record):
    """A source that the model did not see, or saw only in part."""

    doc_id: str
    reason: Literal["superseded", "not_yet_effective", "older_version", "weak", "cut", "did_not_fit"]


class Usage(_Record):
    """What the model was asked to do, over all attempts and judge calls. Tokens are as it reported them."""

    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0

    def __add__(self, other: Usage) -> Usage:
        return Usage(
            calls=self.calls + other.calls,
            input_tokens=self.input_tokens + other.input_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
        )


class CitedAnswer(_Record):
    """An answer, its claims and their evidence."""

    format_version: Literal[1] = 1
    """Goes up when older readers would misread the JSON."""
    offsets: OffsetUnit = "code_points"
    """What `start` and `end` count. Only JSON can say "utf-16": reading it converts them back."""
    question: str | None = None
    text: str
    """The prose without markers, or the refusal's message."""
    claims: list[Claim] = []
    sources: list[Source] = []
    """The request's sources, in the caller's order."""
    refusal: Refusal | None = None
    strategy: Strategy | None = None
    """None when existing text was cited."""
    verifier: str | None = None
    """The name of the verifier that judged the claims."""
    attempts: int = 0
    raw_output: str = ""
    """What the model wrote in the attempt that was kept."""
    truncated: bool = False
    """The output was cut off at the token limit."""
    omitted: list[Omission] = []
    dropped: list[Claim] = []
    """Failed claims that `text` leaves out. Their offsets address the prose as the model wrote it."""
    repairs: list[Repair] = []
    """Repairs to the whole answer. Each claim lists its own."""
    warnings: list[str] = []
    usage: Usage = Usage()

    @model_validator(mode="before")
    @classmethod
    def _read_stored(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        if isinstance(version := values.get("format_version"), int) and version > FORMAT_VERSION:
            raise ValueError(
                f"It is in format version {version}, and this release of FullCite reads up to "
                f"{FORMAT_VERSION}. Upgrade FullCite to open it."
            )
        if values.get("offsets") == "utf-16":
            from fullcite.rendering.serialization import in_code_points

            return in_code_points(values)
        return values

    @computed_field  # type: ignore[prop-decorator]
    @property
    def citations(self) -> list[Citation]:
        """Each cited span once, in reading order."""
        spans: dict[tuple[str, int, int], Citation] = {}
        for claim in self.claims:
            for citation in claim.citations:
                spans.setdefault((citation.doc_id, citation.start, citation.end), citation)
        return list(spans.values())

    def source(self, doc_id: str) -> Source:
        """The source that a citation names."""
        for source in self.sources:
            if source.id == doc_id:
                return source
        raise KeyError(f"This answer has no source with the id {doc_id!r}.")

    def to_json(
        self, *, offsets: OffsetUnit = "code_points", uncited_text: bool = True, indent: int | None = None
    ) -> str:
        """
        Args:
            offsets: "utf-16" gives offsets that JavaScript's `slice` can use.
            uncited_text: False empties the text and metadata of each source that no claim quotes.
        """
        from fullcite.rendering.serialization import to_json

        return to_json(self, offsets, uncited_text, indent)

    @staticmethod
    def from_json(stored: str | bytes) -> CitedAnswer:
        """Read what `to_json` wrote, and check that every quote is still at its offsets."""
        from fullcite.rendering.serialization import from_json

        return from_json(stored)

    def to_markdown(self) -> str:
        """The answer with numbered markers, then the list of quotes."""
        from fullcite.rendering.markdown import to_markdown

        return to_markdown(self)

    def with_highlights(self, pdf: Pdfs) -> CitedAnswer:
        """A copy whose quotes know their page and rectangles.

        Args:
            pdf: The PDF that the sources came from, or a function from a source to its PDF or None.
        """
        from fullcite.rendering.pdf.answers import with_highlights

        return with_highlights(self, pdf)

    def to_pdf(self, pdf: PdfFile, *, doc_ids: Collection[str] | None = None) -> bytes:
        """A copy of the PDF with a highlight annotation on each quote, or on those of some sources."""
        from fullcite.rendering.pdf.annotations import to_pdf

        return to_pdf(self, pdf, doc_ids)

    def to_html(self, *, whole_sources: bool = False, pdf: Pdfs | None = None) -> str:
        """One self-contained page. Of a long source it shows the text around the quotes, or all of it.

        Args:
            pdf: As for `with_highlights`. The page then shows the cited parts of the PDF too.
        """
        from fullcite.rendering.html.page import to_html

        return to_html(self, whole_sources, pdf)

    def _repr_html_(self) -> str:
        from fullcite.rendering.html.page import to_notebook

        return to_notebook(self)

    def _repr_mimebundle_(self, **options: object) -> dict[str, str]:
        """A notebook also saves an output as plain text, and `repr` would put every source in it."""
        return {"text/plain": self.to_markdown()}

    def to_inline(self) -> str:
        """The answer with `{doc_id: …, snippet: …}` after each cited claim."""
        from fullcite.rendering.inline import to_inline

        return to_inline(self)
