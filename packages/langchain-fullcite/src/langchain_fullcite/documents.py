"""Reads LangChain's documents as FullCite's sources."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from langchain_core.documents import Document
from langchain_core.prompts import BasePromptTemplate, format_document

from fullcite import InputError, Source
from fullcite.selection.sources import SourceLike, source_from

Scored = tuple[Document, float | None]


def to_sources(context: Any, document_prompt: BasePromptTemplate[str] | None = None) -> Iterator[SourceLike]:
    """One source for each document. Lazy, so that an async `Citer` does the work off the event loop."""
    if isinstance(context, str | Mapping | Document | Source):
        context = [context]
    if not isinstance(context, Iterable):
        raise InputError(f"The context must be a list of Documents, not {type(context).__name__}.")
    return (_to_source(item, document_prompt) for item in context)


def as_document(item: Any) -> Scored | None:
    """The document and its score, from any form in which LangChain hands one over. Otherwise None."""
    score = None
    if isinstance(item, tuple | list) and len(item) == 2 and not isinstance(item[1], Document | Mapping):
        item, score = item  # From `similarity_search_with_score`.
    if isinstance(item, Mapping) and "page_content" in item:  # From a checkpoint.
        item = Document(item["page_content"], metadata=item.get("metadata") or {}, id=item.get("id"))
    return (item, score) if isinstance(item, Document) else None


def _to_source(item: Any, document_prompt: BasePromptTemplate[str] | None) -> Any:
    if not (found := as_document(item)):
        return item
    document, score = found
    metadata = document.metadata
    if score is None:
        scores = (metadata.get(key) for key in ("relevance_score", "score"))
        score = next((value for value in scores if hasattr(value, "__float__")), None)
    source = source_from(
        document.page_content,
        metadata,
        id=document.id or metadata.get("id"),
        score=score,
        parent_start=metadata.get("start_index"),
    )
    if document_prompt is None:
        return source
    header = format_document(Document("", metadata=metadata), document_prompt)
    return source.model_copy(update={"header": header.strip()})
