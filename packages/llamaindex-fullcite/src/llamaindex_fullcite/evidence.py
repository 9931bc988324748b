"""Only documents and tools' data are evidence. What a model wrote gives way to the sources under it."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from llama_index.core.agent.workflow import AgentOutput
from llama_index.core.base.llms.types import CitableBlock, TextBlock
from llama_index.core.llms import ChatMessage, ChatResponse, CompletionResponse
from llama_index.core.schema import BaseNode, IndexNode, NodeWithScore, TextNode
from llama_index.core.storage.docstore import BaseDocumentStore
from llama_index.core.tools import ToolOutput

from fullcite import CitedAnswer
from fullcite.parsing.markers import FLAGS
from fullcite.selection.results import as_json
from llamaindex_fullcite.lineage import Answer, answers_behind
from llamaindex_fullcite.nodes import ANSWER_KEY, with_score, with_text
from llamaindex_fullcite.results import tool_outputs

_SOURCE_LABEL = re.compile(r"Source (\d+):\n")
# How `SubQuestionQueryEngine` and `MultiStepQueryEngine` write an answer, for a response that was stored.
_SUB_ANSWER = re.compile(r"Sub question: .*\nResponse: |\nQuestion: .*\nAnswer: ", re.DOTALL)
_FLAGGED = re.compile(rf"[.!?。！？\]] ?(?:{'|'.join(map(re.escape, FLAGS.values()))})")


def traced(
    nodes: Sequence[NodeWithScore | BaseNode],
    beside: Sequence[NodeWithScore] = (),
    docstore: BaseDocumentStore | None = None,
) -> list[NodeWithScore] | None:
    """The originals, or None if every node is one. `beside` are the sources of the sub-answers."""
    scored = list(map(with_score, nodes))
    if all(_under(item, docstore) is None for item in scored):
        return None
    return _originals([*scored, *beside], docstore)


def agents_evidence(output: AgentOutput, docstore: BaseDocumentStore | None) -> list[NodeWithScore]:
    return _originals(_nodes_in(output), docstore)


def unlabelled(nodes: Sequence[NodeWithScore]) -> list[NodeWithScore]:
    """Without the "Source 1:" that `CitationQueryEngine` puts first, which is not the document's text."""
    labels = [_SOURCE_LABEL.match(item.get_content()) for item in nodes]
    is_labelled = all(label and label[1] == str(number) for number, label in enumerate(labels, 1))
    return list(map(_without_label, nodes) if is_labelled else nodes)


def _without_label(item: NodeWithScore) -> NodeWithScore:
    label = _SOURCE_LABEL.match(text := item.get_content())
    return with_text(item, text[label.end() :]) if label else item


def _originals(nodes: Iterable[NodeWithScore], docstore: BaseDocumentStore | None) -> list[NodeWithScore]:
    """Each once, in order. Links between nodes may form a circle."""
    found, seen, pending = [], set(), list(nodes)[::-1]
    while pending:
        item = pending.pop()
        if (key := (item.node_id, item.get_content())) not in seen:
            seen.add(key)
            if (under := _under(item, docstore)) is None:
                found.append(_without_label(item))
            else:
                pending += reversed(under)
    return found


def _under(item: NodeWithScore, docstore: BaseDocumentStore | None) -> list[NodeWithScore] | None:
    """What a model wrote this node from, as far as that is known. None for an original."""
    node, text = item.node, item.get_content()
    if answers := answers_behind(node):
        return [source for answer in answers for source in _nodes_in(answer.basis)]
    if not node.ref_doc_id and _SUB_ANSWER.match(text):
        return []
    # The element parsers put a model's summary above each table, and in an `IndexNode` that points to it.
    summary = node.metadata.get("table_summary")
    if summary and text.startswith(f"{summary}\n"):
        return [with_text(item, text.removeprefix(f"{summary}\n"))]
    links = [node.index_id] if isinstance(node, IndexNode) else [n.node_id for n in node.child_nodes or ()]
    linked = [n for link in links if docstore and (n := docstore.get_document(link, raise_error=False))]
    is_table_summary = isinstance(node, IndexNode) and "col_schema" in node.metadata
    # A hierarchy's parent, and a small chunk that points to a large one, share their words with those.
    if is_table_summary or (linked and not any(_overlap(text, n.get_content()) for n in linked)):
        return [NodeWithScore(node=n, score=item.score) for n in linked]
    return None


def _overlap(one: str, other: str) -> bool:
    return one.strip() in other or other.strip() in one


def _nodes_in(output: object, answers: Sequence[Answer] = ()) -> Iterator[NodeWithScore]:
    """The evidence in a tool's result. `answers` are those that engines and agents gave while it ran."""
    if isinstance(output, NodeWithScore | BaseNode):
        yield with_score(output)
    elif isinstance(output, ToolOutput):
        yield from _nodes_in(output.raw_output, answers_behind(output))
    elif (under := _written_from(output, answers)) is not None:
        yield from _nodes_in(under)
    elif isinstance(output, list | tuple) and not all(isinstance(item, Mapping) for item in output):
        for item in output:
            yield from _nodes_in(item, answers)
    elif isinstance(output, CitableBlock):
        text = "\n".join(block.text for block in output.content if isinstance(block, TextBlock))
        yield NodeWithScore(
            node=TextNode(text=text, metadata={"title": output.title, "source": output.source})
        )
    elif texts := [output.text] if isinstance(output, TextBlock) else _text_blocks(output):
        yield from _nodes_in(texts, answers)
    elif output is not None and not (isinstance(output, list | tuple) and not output):
        bases: list[object] = []
        data = _data_in(output, answers, bases)
        yield from _nodes_in(bases)
        if data or not bases:
            yield NodeWithScore(node=TextNode(text=as_json(data)))


def _written_from(value: object, answers: Sequence[Answer]) -> list[Any] | None:
    """If the value is a model's words, what stands under them."""
    if isinstance(value, AgentOutput):
        # A `return_direct` tool's result comes without its `ToolOutput`.
        direct = answers_behind(value)
        return list(_nodes_in(value.raw, direct)) if direct else tool_outputs(value)
    if isinstance(nodes := getattr(value, "source_nodes", None), list):
        return nodes
    if isinstance(value, CitedAnswer):
        about = {"title", "url", "section"}
        return [
            TextNode(id_=s.id, text=s.text, metadata=s.model_dump(include=about, exclude_none=True))
            for s in value.sources
        ]
    if isinstance(value, str):
        bases = [answer.basis for answer in answers if answer.is_in(value)]
        return bases if bases or _FLAGGED.search(value) else None
    return [] if isinstance(value, ChatResponse | CompletionResponse | ChatMessage) else None


def _data_in(value: object, answers: Sequence[Answer], bases: list[object]) -> object:
    """A record without the fields that hold a model's words. What stands under those goes to `bases`."""

    def is_data(field: object) -> bool:
        if (under := _written_from(field, answers)) is not None:
            bases.append(under)
        return under is None

    if isinstance(value, Mapping):
        return {k: _data_in(v, answers, bases) for k, v in value.items() if k != ANSWER_KEY and is_data(v)}
    if isinstance(value, list | tuple):
        return [_data_in(item, answers, bases) for item in value if is_data(item)]
    return value


def _text_blocks(output: object) -> list[str]:
    """Of an MCP tool's result."""
    blocks = getattr(output, "content", None)
    return [block.text for block in blocks if hasattr(block, "text")] if isinstance(blocks, list) else []
