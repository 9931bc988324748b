"""A document, or a chunk of one, that an answer may cite."""

from datetime import date
from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict, Field


class Source(BaseModel):
    """One citable text. Every citation offset addresses `text`."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    id: str = ""
    """Unique within a request. An empty id becomes the source's position, from 1."""
    text: str
    original_id: str | None = None
    """The caller's id, when another source had it too and `id` had to be made unique."""
    title: str | None = None
    url: str | None = None
    page: int | str | None = None
    """A page number from 1, or a printed label such as "iv"."""
    section: str | None = None
    score: float | None = None
    """The retriever's score, on the retriever's own scale."""
    effective_date: date | None = None
    superseded: bool = False
    version_of: str | None = None
    """Sources that share this name are versions of one document."""
    parent_id: str | None = None
    """The document that this chunk was cut from."""
    parent_start: int | None = None
    """Where `text` starts in that document; None unless it can be trusted."""
    header: str | None = None
    """What prompts show above the text in place of title, section, page and date. It is not quotable."""
    metadata: dict[str, Any] = Field(default_factory=dict)
    """The caller's own fields, as JSON values. They are never put in a prompt."""

    @property
    def heading(self) -> str:
        """What a model may be told about this source, besides its text."""
        if self.header is not None:
            return self.header
        page = self.page is not None and f"page {self.page}"
        since = self.effective_date and f"effective {self.effective_date}"
        return ", ".join(part for part in (self.title, self.section, page, since) if part)


class Span(NamedTuple):
    """Characters `start:end` of the source `doc_id`."""

    doc_id: str
    start: int
    end: int
