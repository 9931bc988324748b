"""The sources in an agent's tool results. Only documents and data count, never a model's own words."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

from langchain_core.documents import Document
from langchain_core.messages import AnyMessage, HumanMessage, ToolMessage

from fullcite import CitedAnswer, Source
from fullcite.rendering.marked import unmark
from fullcite.rendering.portable import portable
from fullcite.selection.results import as_json
from langchain_fullcite.documents import Scored, as_document
from langchain_fullcite.outputs import get_cited_answer

SOURCES_KEY = "fullcite_sources"
"""In the `response_metadata` of a tool message that a model wrote: the sources under its words."""

Evidence = Scored | Source

_BEDROCK_BLOCKS = ("cachePoint", "document", "image", "searchResult", "video")


def evidence_in(messages: Sequence[AnyMessage], tool_names: Collection[str] | None) -> list[Evidence]:
    """Each tool result once, the latest turn's first: a `[1]` in the answer must not mean an old one."""
    turns: list[list[ToolMessage]] = [[]]
    for message in messages:
        if isinstance(message, HumanMessage):
            turns.append([])
        elif isinstance(message, ToolMessage) and (tool_names is None or message.name in tool_names):
            turns[-1] += [message] * (message.status != "error")
    found: dict[tuple[str, str], Evidence] = {}
    for item in (item for turn in reversed(turns) for message in turn for item in _evidence(message)):
        if isinstance(item, Source):
            found.setdefault((item.original_id or item.id, item.text), item)
        elif item[0].page_content.strip():
            found.setdefault((item[0].id or repr(item[0].metadata), item[0].page_content), item)
    return list(found.values())


def trace(message: ToolMessage, answers: Iterable[CitedAnswer], keep_metadata: Collection[str] = ()) -> None:
    """Notes that the message's text comes from these answers. No provider is sent the note."""
    sources = (source for answer in answers for source in portable(answer, keep_metadata).sources)
    message.response_metadata[SOURCES_KEY] = [
        s.model_dump(mode="json", exclude_defaults=True) for s in sources
    ]


def _evidence(message: ToolMessage) -> Sequence[Evidence]:
    artifact = message.artifact
    items = artifact if isinstance(artifact, list | tuple) else [artifact]
    documents = [found for item in items if (found := as_document(item))]
    traced = message.response_metadata.get(SOURCES_KEY)
    answers = [answer for item in items if (answer := _answer_in(item))]
    if traced is not None or answers:
        under = [*map(Source.model_validate, traced or ()), *(s for a in answers for s in _citable(a))]
        texts, said = {source.text for source in under}, unmark(str(message.text)).strip()
        # A Document that only wraps the answer is no more evidence than the answer is.
        own = [d for d in documents if (text := d[0].page_content) in texts or unmark(text).strip() != said]
        return [*own, *under]
    # An empty artifact is a search that found nothing, whatever its text says.
    return documents if documents or not items else [(document, None) for document in _in_content(message)]


def _answer_in(artifact: Any) -> CitedAnswer | None:
    try:
        return get_cited_answer(artifact) if artifact is not None else None
    except ValueError, TypeError, LookupError:  # Any other artifact.
        return None


def _citable(answer: CitedAnswer) -> list[Source]:
    left_out = {omission.doc_id for omission in answer.omitted if omission.reason != "cut"}
    return [source for source in answer.sources if source.id not in left_out]


def _in_content(message: ToolMessage) -> list[Document]:
    """`message.text` leaves out the blocks that hold documents and data."""
    documents, records = [], []
    for block in (block for block in message.content if isinstance(block, dict)):
        block = block["value"] if block.get("type") == "non_standard" else block
        if document := _citable_block(block, message.tool_call_id):
            documents.append(document)
        elif _kind(block) in (None, "json"):
            records.append(block.get("json", block))
    texts = [as_json(str(message.text)), as_json(records) if records else ""]
    return documents + [Document(t, id=message.tool_call_id, metadata={"title": message.name}) for t in texts]


def _kind(block: dict[str, Any]) -> Any:
    """Bedrock's blocks have no "type": their one key names it."""
    key = next(iter(block), None)
    is_named = len(block) == 1 and key in _BEDROCK_BLOCKS and isinstance(block[key], dict)
    return key if is_named else block.get("type")


def _citable_block(block: dict[str, Any], call_id: str) -> Document | None:
    """A search result or a text document, as Anthropic, Bedrock or LangChain writes it."""
    if (kind := _kind(block)) not in ("search_result", "searchResult", "document", "text-plain"):
        return None
    block = block[kind] if isinstance(block.get(kind), dict) else block
    source = block.get("source")
    holder = source if isinstance(source, dict) else block
    words = (
        holder.get("content") or holder.get("text") or (holder.get("type") == "text" and holder.get("data"))
    )
    if isinstance(words, list):
        words = "\n".join(part["text"] for part in words if isinstance(part, dict) and "text" in part)
    if not isinstance(words, str):
        return None
    metadata = {
        "title": block.get("title") or block.get("name"),
        "source": None if holder is source else source,
    }
    return Document(words, id=call_id, metadata=metadata)
