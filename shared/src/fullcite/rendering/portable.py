"""The part of an answer that may travel in a message or a checkpoint."""

from collections.abc import Collection

from fullcite.text.fields import find_values, only_spans
from fullcite.types.answer import CitedAnswer
from fullcite.types.source import Source


def quoted_spans(answer: CitedAnswer) -> dict[str, list[tuple[int, int]]]:
    """By the id of each source that a claim cites, or that speaks against one."""
    spans: dict[str, list[tuple[int, int]]] = {}
    for claim in (*answer.claims, *answer.dropped):
        for citation in (*claim.citations, *claim.conflicts):
            spans.setdefault(citation.doc_id, []).append((citation.start, citation.end))
    return spans


def portable(answer: CitedAnswer, metadata_keys: Collection[str] = ()) -> CitedAnswer:
    """Only the sources that a claim quotes, and of their metadata only `metadata_keys`."""
    quoted = quoted_spans(answer)
    answer = without_uncited_fields(answer)
    sources = [portable_source(source, metadata_keys) for source in answer.sources if source.id in quoted]
    return answer.model_copy(update={"sources": sources})


def without_uncited_fields(answer: CitedAnswer) -> CitedAnswer:
    """A JSON source keeps only its quotes, at their offsets. The raw output goes: it may quote more."""
    data = {source.id for source in answer.sources if find_values(source.text)}
    if not data:
        return answer
    spans = quoted_spans(answer)
    sources = [
        s.model_copy(update={"text": only_spans(s.text, spans.get(s.id, ()))}) if s.id in data else s
        for s in answer.sources
    ]
    return answer.model_copy(update={"sources": sources, "raw_output": ""})


def portable_source(source: Source, metadata_keys: Collection[str] = ()) -> Source:
    allowed = {metadata_keys} if isinstance(metadata_keys, str) else metadata_keys
    metadata = {key: value for key, value in source.metadata.items() if key in allowed}
    return source.model_copy(update={"metadata": metadata, "header": None})
