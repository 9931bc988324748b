"""Where a node's text stands in its document, when that can be trusted.

LlamaIndex's `start_char_idx` is the result of a search, made when the node was parsed. It is wrong after a
postprocessor swaps the text, when one parser cut another's nodes, and in text that repeats itself.
"""

from collections.abc import Mapping

from llama_index.core.schema import BaseNode, MetadataMode, TextNode
from llama_index.core.storage.docstore import BaseDocumentStore, SimpleDocumentStore


def docstore_of(retriever: object) -> BaseDocumentStore | None:
    """The index's docstore, if it is in memory. Nobody should get look-ups over a network unasked."""
    docstore = getattr(retriever, "_docstore", None)
    return docstore if isinstance(docstore, SimpleDocumentStore) else None


def parent_start(
    node: BaseNode, retrieved: Mapping[str, BaseNode], docstore: BaseDocumentStore | None
) -> int | None:
    def look_up(node_id: str) -> BaseNode | None:
        if node_id in retrieved:
            return retrieved[node_id]
        return docstore.get_document(node_id, raise_error=False) if docstore else None

    text = node.get_content(MetadataMode.NONE)
    document = look_up(node.ref_doc_id) if node.ref_doc_id else None
    if document is not None:
        return only_place(text, document.get_content(MetadataMode.NONE))

    if not isinstance(node, TextNode) or node.parent_node:  # A child counts from the start of its parent.
        return None
    start = node.start_char_idx
    if start is None or start < 0 or node.end_char_idx != start + len(text):
        return None
    if node.prev_node is None:
        return start
    if start == 0 or _overlaps_itself(text):
        return None
    previous = look_up(node.prev_node.node_id)
    # A second parser's chunks count from the start of the first parser's node, and never link to the next.
    if not node.next_node and not (previous and previous.next_node):
        return None
    # The search may have found a short chunk inside the one before.
    previous_end = previous.end_char_idx if isinstance(previous, TextNode) else None
    return start if (previous_end or 0) < start + len(text) else None


def only_place(part: str, whole: str) -> int | None:
    start = whole.find(part)
    return start if start >= 0 and whole.find(part, start + 1) < 0 else None


def _overlaps_itself(text: str) -> bool:
    """Does it end with its own opening? Then the parser's search may have stopped at an earlier copy."""
    opening = text[:4]
    at = text.find(opening, 1)
    while at > 0 and not text.startswith(text[at:]):
        at = text.find(opening, at + 1)
    return at > 0
