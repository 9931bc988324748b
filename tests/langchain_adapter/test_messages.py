"""Annotations, and what else a message carries."""

import json
from datetime import datetime
from pathlib import Path

import pytest
from langchain_core.documents import Document
from langchain_core.load import dumps, loads
from langchain_core.messages import AIMessageChunk, Citation, messages_from_dict, messages_to_dict
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph

from fullcite import Source
from langchain_fullcite import FullCiteRunnable, get_cited_answer
from tests.langchain_adapter.kit import (
    ASK,
    HOTELS,
    LEAVE,
    REPLY,
    SHOWN,
    STYLES,
    Agreeable,
    Scripted,
    call,
    cited,
    ending,
    notes,
    prompt_text,
)


def test_an_annotation_is_langchains_standard_citation():
    metadata = {"source": "https://hr.example/a.pdf", "title": "Rules", "page": 2, "total_pages": 9}
    document = Document(
        "😀 Hi. Staff get 25 days of leave.", id="a", metadata={**metadata, "start_index": 100}
    )
    llm = Scripted("Hello! Staff get 25 days of leave. {doc_id: 1, snippet: Staff get 25 days of leave.}")
    (note,) = notes(FullCiteRunnable(llm, verifier=Agreeable()).invoke({**ASK, "context": [document]}))
    assert note.keys() <= Citation.__annotations__.keys()
    assert note == {
        "type": "citation",
        "title": "Rules",
        "url": "https://hr.example/a.pdf",
        "start_index": 7,
        "end_index": 34,
        "cited_text": "Staff get 25 days of leave.",
        "extras": {
            "number": 1,
            "doc_id": "a",
            "source_start": 6,
            "source_end": 33,
            "document_start": 106,
            "document_end": 133,
            "page": 3,
            "status": "supported",
            "score": 0.9,
        },
    }


def through_a_checkpoint(message):
    builder = StateGraph(MessagesState).add_node("answer", lambda _: {"messages": [message]})
    graph = builder.add_edge(START, "answer").compile(checkpointer=InMemorySaver())
    thread = {"configurable": {"thread_id": "1"}}
    graph.invoke({"messages": []}, thread)
    return graph.get_state(thread).values["messages"][-1]


@pytest.mark.filterwarnings("ignore:.*beta")
@pytest.mark.parametrize("provider", ["openai", "anthropic", "google_genai"])
@pytest.mark.parametrize("style", ["invoke", "stream"])
async def test_annotations_survive(provider, style):
    llm = Scripted([REPLY, ending(model_provider=provider)])
    message = await call(style, FullCiteRunnable(llm, verifier=None), ASK)
    copies = [
        message,
        loads(dumps(message), allowed_objects="messages"),
        *messages_from_dict(json.loads(json.dumps(messages_to_dict([message])))),
        through_a_checkpoint(message),
    ]
    for copy in copies:
        assert cited(copy) == [(HOTELS.page_content, "hotels"), (LEAVE.page_content, "leave")]
        assert get_cited_answer(copy) == get_cited_answer(message) == get_cited_answer(copy.model_dump())


@pytest.mark.parametrize("style", STYLES)
async def test_reasoning_blocks_are_kept_and_never_cited(style):
    def block(**fields):
        return AIMessageChunk([fields], response_metadata={"model_provider": "anthropic"})

    reply = [
        block(type="thinking", thinking="Maybe 40 ", index=0),
        block(type="thinking", thinking="days [2].", index=0),
        block(type="text", text=REPLY[:20], index=1),
        block(type="text", text=REPLY[20:], index=1),
    ]
    message = await call(style, FullCiteRunnable(Scripted(reply), verifier=None), ASK)
    reasoning, text = message.content_blocks
    assert (reasoning["type"], reasoning["reasoning"]) == ("reasoning", "Maybe 40 days [2].")
    assert (text["text"], len(text["annotations"])) == (SHOWN, 2)


@pytest.mark.parametrize("style", STYLES)
async def test_a_message_holds_cited_sources_and_allowed_metadata_only(style):
    metadata = {"source": "/srv/secret/leave.md", "owner": "secret", "team": Path("hr"), "seen": datetime.min}
    context = [Document(LEAVE.page_content, metadata=metadata), Document("Salaries are a secret.")]
    llm = Scripted("Staff get 25 days of leave [1].")
    runnable = FullCiteRunnable(llm, verifier=None, keep_metadata="team")
    message = await call(style, runnable, {**ASK, "context": context})
    assert "secret" not in json.dumps(message.model_dump())
    assert "/srv" not in prompt_text(llm)
    (note,), (source,) = notes(message), get_cited_answer(message).sources
    assert note["extras"]["metadata"] == source.metadata == {"team": "hr"}
    assert note["title"] == "leave.md"


def test_every_form_of_document_is_read():
    text = LEAVE.page_content
    runnable = FullCiteRunnable(Scripted("Staff get 25 days of leave [1]."), verifier=None)
    for context, name, score in [
        ([(LEAVE, 0.5)], "leave", 0.5),
        ([LEAVE.model_dump()], "leave", None),
        ([Document(text, metadata={"id": 7, "relevance_score": 0.25})], "7", 0.25),
        ([Document(text, metadata={"score": "high"})], "1", None),
        ([Source(id="own", text=text)], "own", None),
        (text, "1", None),
    ]:
        (source,) = get_cited_answer(runnable.invoke({**ASK, "context": context})).sources
        assert (source.id, source.text, source.score) == (name, text, score)
