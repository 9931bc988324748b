"""The part of an answer that may travel in a message or a checkpoint."""

from collections.abc import Collection

from fullcite.types.answer import CitedAnswer
from fullcite.types.source import Source


def quoted_ids(answer: CitedAnswer) -> set[str]:
    """The sources that a claim cites, or that speak against one."""
    claims = (*answer.claims, *answer.dropped)
    return {citation.doc_id for claim in claims for citation in (*claim.citations, *claim.conflicts)}


def portable(answer: CitedAnswer, metadata_keys: Collection[str] = ()) -> CitedAnswer:
    """Only the sources that a claim quotes, and of their metadata only `metadata_keys`."""
    quoted = quoted_ids(answer)
    sources = [portable_source(source, metadata_keys) for source in answer.sources if source.id in quoted]
    return answer.model_copy(update={"sources": sources})


def portable_source(source: Source, metadata_keys: Collection[str] = ()) -> Source:
    allowed = {metadata_keys} if isinstance(metadata_keys, str) else metadata_keys
    metadata = {key: value for key, value in source.metadata.items() if key in allowed}
    return source.model_copy(update={"metadata": metadata, "header": None})
