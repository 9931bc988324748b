"""Only documents and tools' data are evidence, however deep the agents go."""

import json

import pytest
from langchain.agents import create_agent
from langchain.tools import ToolRuntime
from langchain_core.documents import Document
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langchain_core.tools import tool
from langgraph.types import Command

from langchain_fullcite import (
    FullCiteAttributor,
    FullCiteMiddleware,
    FullCiteRunnable,
    create_cited_documents_chain,
    create_cited_retrieval_chain,
    get_cited_answer,
)
from tests.langchain_adapter.kit import ASK, DOCS, Scripted, call, cited, notes, total
from tests.langchain_adapter.test_middleware import THREAD, agent_with, say, search

DAYS = "Staff get 25 days of leave."
SAID = f"{DAYS} The gym is free."
SHOWN = f"{DAYS} [1] The gym is free. [unsupported]"
OPTIONS = {"verifier": None, "max_attempts": 1}


def as_tool(answer, **options):
    return tool("search", description="Asks HR.", **options)(lambda query: answer())


def inner():
    return FullCiteRunnable(Scripted(SAID), **OPTIONS)


def sub_agent(tools):
    agent = create_agent(Scripted(search("x"), SAID), tools, middleware=[FullCiteMiddleware(verifier=None)])
    return as_tool(lambda: agent.invoke({"messages": [("user", "Rules?")]})["messages"][-1].text)


def wrapped_in_a_document():
    text = inner().invoke(ASK).text
    return text, [Document(text)]


@tool("search")
def by_command(query: str, runtime: ToolRuntime):
    """Asks HR."""
    message = ToolMessage(inner().invoke(ASK).text, tool_call_id=runtime.tool_call_id)
    return Command(update={"messages": [message]})


WITH_ARTIFACT = {"response_format": "content_and_artifact"}
TOOLS = {
    "text": lambda: as_tool(lambda: inner().invoke(ASK).text),
    "stream": lambda: as_tool(lambda: total(inner().stream(ASK)).text),
    "string": lambda: as_tool(lambda: create_cited_documents_chain(Scripted(SAID), **OPTIONS).invoke(ASK)),
    "dict": lambda: as_tool(
        lambda: create_cited_retrieval_chain(lambda _: DOCS, Scripted(SAID), **OPTIONS).invoke(ASK)
    ),
    "attributor": lambda: as_tool(
        lambda: FullCiteAttributor(verifier=None).invoke({**ASK, "answer": SAID})["answer"]
    ),
    "document": lambda: as_tool(wrapped_in_a_document, **WITH_ARTIFACT),
    "command": lambda: by_command,
    "three agents deep": lambda: sub_agent([sub_agent([as_tool(lambda: ("…", DOCS), **WITH_ARTIFACT)])]),
}


@pytest.mark.parametrize("style", ["invoke", "ainvoke"])
@pytest.mark.parametrize("kind", TOOLS)
async def test_a_cited_tools_answer_is_traced_to_its_sources(kind, style):
    agent = agent_with(Scripted(search("x"), SAID), [TOOLS[kind]()], verifier=None)
    for _ in range(2):  # The second turn reads the tool's message from the checkpoint.
        message = (await call(style, agent, {"messages": [("user", "Rules?")]}, THREAD))["messages"][-1]
        assert (message.text, cited(message)) == (SHOWN, [(DAYS, "leave")])


def test_an_agent_that_had_no_sources_gives_none():
    agent = create_agent(Scripted(SAID), middleware=[FullCiteMiddleware(verifier=None)])
    asks = as_tool(lambda: agent.invoke({"messages": [("user", "Rules?")]})["messages"][-1].text)
    assert notes(say(agent_with(Scripted(search("x"), SAID), [asks]))) == []


def test_the_trace_holds_quoted_sources_and_no_metadata():
    context = [Document(DAYS, metadata={"owner": "secret"}), Document("Salaries are a secret.")]
    asks = as_tool(lambda: inner().invoke({**ASK, "context": context}).text)
    state = agent_with(Scripted(search("x"), SAID), [asks]).invoke({"messages": [("user", "Hi?")]}, THREAD)
    assert "secret" not in json.dumps([message.model_dump() for message in state["messages"]])


def answer_after(content, artifact=None):
    messages = [
        HumanMessage("Rules?"),
        AIMessage("", tool_calls=[{"name": "search", "args": {}, "id": "1"}]),
        ToolMessage(content, artifact=artifact, tool_call_id="1", name="search"),
    ]
    agent = create_agent(Scripted(SAID), middleware=[FullCiteMiddleware(verifier=None)])
    return agent.invoke({"messages": messages})["messages"][-1]


def test_a_cited_output_in_an_artifact_is_traced():
    output = inner().invoke(ASK)
    for artifact in (output, output.model_dump(), get_cited_answer(output), {"answer": output}):
        message = answer_after(SAID, artifact)
        assert (message.text, cited(message)) == (SHOWN, [(DAYS, "leave")])


@pytest.mark.parametrize("artifact", [{"answer": 3}, {"messages": 5}, {"cited_answer": "x"}, b"png"])
def test_any_other_artifact_leaves_the_text_as_the_source(artifact):
    assert cited(answer_after(DAYS, artifact)) == [(DAYS, "1")]


PARTS = [{"type": "text", "text": "Welcome."}, {"type": "text", "text": DAYS}]
RESULT = {"source": "leave.md", "title": "Leave", "content": PARTS, "citations": {"enabled": True}}


@pytest.mark.parametrize(
    "block",
    [
        {"type": "search_result", **RESULT, "cache_control": {"type": "ephemeral"}},
        {"type": "non_standard", "value": {"type": "search_result", **RESULT}},
        {"searchResult": {**RESULT, "content": [{"text": DAYS}]}},
        {"type": "document", "title": "Leave", "source": {"type": "text", "data": DAYS}},
        {"type": "document", "title": "Leave", "source": {"type": "content", "content": PARTS}},
        {"document": {"name": "Leave", "source": {"text": DAYS}}},
        {"type": "text-plain", "title": "Leave", "text": DAYS, "mime_type": "text/plain"},
    ],
)
def test_a_providers_citable_block_is_a_source(block):
    message = answer_after([block, {"cachePoint": {"type": "default"}}])
    assert (message.text, [(n["title"], n["cited_text"]) for n in notes(message)]) == (
        SHOWN,
        [("Leave", DAYS)],
    )
