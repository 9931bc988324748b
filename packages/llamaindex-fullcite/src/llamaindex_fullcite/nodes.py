"""Turns nodes into sources, and writes citations on copies of them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from llama_index.core.node_parser import TextSplitter
from llama_index.core.schema import BaseNode, MetadataMode, NodeRelationship, NodeWithScore, TextNode
from llama_index.core.storage.docstore import BaseDocumentStore

from fullcite.selection.results import split_results
from fullcite.selection.sources import source_from, with_distinct_ids
from fullcite.text.fields import find_values
from fullcite.types.errors import InputError
from fullcite.types.source import Source
from llamaindex_fullcite.offsets import only_place, parent_start

ANSWER_KEY = "cited_answer"
SPANS_KEY = "cited_spans"
_ADDED_KEYS = (ANSWER_KEY, SPANS_KEY)


class Passage(NamedTuple):
    """A node and the source that stands for it."""

    node: NodeWithScore
    source: Source


def read_nodes(
    nodes: Sequence[NodeWithScore | BaseNode],
    *,
    metadata_mode: MetadataMode = MetadataMode.LLM,
    text_splitter: TextSplitter | None = None,
    docstore: BaseDocumentStore | None = None,
    whole: bool = False,
) -> list[Passage]:
    """A node that holds search results gives one passage for each, unless `whole`."""
    scored = [with_score(node) for node in nodes]
    scored = scored if whole else [result for item in scored for result in _results(item)]
    retrieved = {item.node.node_id: item.node for item in scored}
    placed = [(item, parent_start(item.node, retrieved, docstore)) for item in scored]
    if text_splitter:
        placed = [piece for item, start in placed for piece in _split(item, start, text_splitter)]
    sources = [_source(item, start, metadata_mode) for item, start in placed]
    sources = with_distinct_ids(sources)  # As the core will, so that its citations name these.
    return [Passage(item, source) for (item, _), source in zip(placed, sources, strict=True)]


def own_metadata(node: BaseNode) -> dict[str, Any]:
    """A copy of the node's metadata, without what an earlier answer added."""
    return {key: value for key, value in node.metadata.items() if key not in _ADDED_KEYS}


def writable_copy(node: BaseNode) -> BaseNode:
    """A copy that citations can be written on, and that keeps them out of prompts and embeddings."""
    return node.model_copy(
        update={
            "metadata": own_metadata(node),
            "excluded_llm_metadata_keys": list(
                dict.fromkeys([*node.excluded_llm_metadata_keys, *_ADDED_KEYS])
            ),
            "excluded_embed_metadata_keys": list(
                dict.fromkeys([*node.excluded_embed_metadata_keys, *_ADDED_KEYS])
            ),
        }
    )


def with_text(item: NodeWithScore, text: str) -> NodeWithScore:
    node = item.node.model_copy()
    node.set_content(text)
    return NodeWithScore(node=node, score=item.score)


def with_score(node: NodeWithScore | BaseNode) -> NodeWithScore:
    if isinstance(node, NodeWithScore):
        return node
    if isinstance(node, BaseNode):
        return NodeWithScore(node=node)
    raise InputError(
        f"Expected LlamaIndex nodes, and got a {type(node).__name__}. Wrap text as `TextNode(text=...)`."
    )


def _source(item: NodeWithScore, start: int | None, metadata_mode: MetadataMode) -> Source:
    node = item.node
    source = source_from(
        node.get_content(MetadataMode.NONE),
        own_metadata(node),
        id=node.node_id,
        score=item.score,
        parent_id=node.ref_doc_id,
        parent_start=start,
    )
    # The title, page and date may come from excluded keys, so the prompt shows the node's own header.
    return source.model_copy(update={"header": node.get_metadata_str(metadata_mode).strip()})


def _results(item: NodeWithScore) -> list[NodeWithScore]:
    node = item.node
    if not find_values(text := node.get_content(MetadataMode.NONE)):
        return [item]
    results = split_results(whole := source_from(text, own_metadata(node)))
    if results == [whole]:
        return [item]
    pieces = []
    for number, result in enumerate(results, 1):
        about = result.model_dump(include={"title", "url", "section"}, exclude_none=True)
        piece = TextNode(
            id_=f"{node.node_id}:{number}",
            text=result.text,
            metadata=own_metadata(node) | about,
            excluded_llm_metadata_keys=[*node.excluded_llm_metadata_keys, "url"],
            excluded_embed_metadata_keys=node.excluded_embed_metadata_keys,
        )
        pieces.append(NodeWithScore(node=piece, score=item.score))
    return pieces


def _split(
    item: NodeWithScore, start: int | None, splitter: TextSplitter
) -> list[tuple[NodeWithScore, int | None]]:
    node = item.node
    text = node.get_content(MetadataMode.NONE)
    parts = splitter.split_text(text)
    if parts == [text]:
        return [(item, start)]
    pieces = []
    for number, part in enumerate(parts, 1):
        offset = only_place(part, text)
        at = None if start is None or offset is None else start + offset
        piece = TextNode(
            id_=f"{node.node_id}:{number}",
            text=part,
            start_char_idx=at,
            end_char_idx=None if at is None else at + len(part),
            metadata=own_metadata(node),
            excluded_llm_metadata_keys=node.excluded_llm_metadata_keys,
            excluded_embed_metadata_keys=node.excluded_embed_metadata_keys,
            metadata_template=node.metadata_template,
            metadata_separator=node.metadata_separator,
            relationships={NodeRelationship.SOURCE: node.source_node} if node.source_node else {},
        )
        pieces.append((NodeWithScore(node=piece, score=item.score), at))
    return pieces
