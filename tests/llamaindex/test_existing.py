"""Citations through tools and agents, and for responses that FullCite did not write."""

import copy
import json

import pytest
from llama_index.core.agent.workflow import AgentOutput, ReActAgent, ToolCallResult
from llama_index.core.base.llms.types import CitableBlock
from llama_index.core.base.response.schema import Response
from llama_index.core.llms import ChatMessage
from llama_index.core.query_engine import CitationQueryEngine
from llama_index.core.tools import FunctionTool, QueryEngineTool, RetrieverTool, ToolSelection

from fullcite import InputError
from llamaindex_fullcite import (
    FullCiteQueryEngine,
    acite_response,
    cite_response,
    get_cited_answer,
    to_citation_blocks,
)
from tests.llamaindex.parts import HOTELS, LEAVE, QUESTION, ChatLLM, FixedRetriever, handbook, ids, index_of

CITED = f"{LEAVE} [1]"


def query_tool(*replies, **options):
    engine = FullCiteQueryEngine(FixedRetriever(handbook()), ChatLLM(*replies), verifier=None)
    return QueryEngineTool.from_defaults(engine, name="search", **options)


def agent(tool, final, calls=1):
    call = f"Thought: I need a tool.\nAction: search\nAction Input: {json.dumps({'input': QUESTION})}"
    return ReActAgent(tools=[tool], llm=ChatLLM(*[call] * calls, f"Thought: I can answer.\nAnswer: {final}"))


def test_a_tools_output():
    output = query_tool(CITED)(QUESTION)
    assert output.content == CITED
    assert to_citation_blocks(output)[0].cited_content.text == LEAVE


@pytest.mark.parametrize("return_direct", [False, True])
async def test_an_agents_tool_keeps_its_citations(return_direct):
    run = agent(query_tool(CITED, return_direct=return_direct), "You get 25 days.").run(QUESTION)
    (result,) = [event async for event in run.stream_events() if isinstance(event, ToolCallResult)]
    assert get_cited_answer(await run) == get_cited_answer(result)
    assert get_cited_answer(result).citations[0].doc_id == "leave"


async def test_an_agents_own_words_are_checked_against_nodes_and_not_the_tools_prose():
    tool = query_tool(f"{CITED} The gym is free.", f"{CITED} The gym is free.", f"{HOTELS} [2]")
    output = await agent(tool, f"{HOTELS} [1] {LEAVE} [1] The gym is free.", calls=2).run(QUESTION)
    with pytest.raises(InputError, match="2 cited answers"):
        get_cited_answer(output)
    response = await acite_response(output, verifier=None)
    assert str(response) == f"{HOTELS} [1] {LEAVE} [2] The gym is free. [unsupported]"
    assert ids(response) == ["hotels", "leave"]


@pytest.mark.parametrize(
    "tool",
    [
        RetrieverTool.from_defaults(FixedRetriever(handbook()), name="search"),
        FunctionTool.from_defaults(lambda input: LEAVE, name="search"),
        FunctionTool.from_defaults(
            lambda input: [CitableBlock(title="HR", source="hr", content=LEAVE)], name="search"
        ),
    ],
)
async def test_any_tools_result_is_evidence(tool):
    response = cite_response(await agent(tool, LEAVE).run(QUESTION), verifier=None)
    assert (str(response), response.source_nodes[0].text) == (CITED, LEAVE)


def test_a_models_raw_reply_is_no_evidence():
    pending = [ToolSelection(tool_id="1", tool_name="search", tool_kwargs={})]
    output = AgentOutput(
        response=ChatMessage(LEAVE), current_agent_name="a", raw={"text": LEAVE}, tool_calls=pending
    )
    assert str(cite_response(output, verifier=None)) == f"{LEAVE} [unsupported]"


def test_a_response_is_cited_without_a_second_generation_and_stays_as_it_was():
    llm = ChatLLM(f"{HOTELS} The gym is free.")
    plain = index_of(LEAVE, HOTELS).as_query_engine(llm).query(QUESTION)
    plain.metadata["route"] = "hr"
    before = copy.deepcopy(plain)
    response = cite_response(plain, QUESTION, verifier=None)
    assert str(response) == f"{HOTELS} [1] The gym is free. [unsupported]"
    assert (response.source_nodes[0].text, response.metadata["route"]) == (HOTELS, "hr")
    assert get_cited_answer(response).text == str(plain)
    assert (plain, len(llm.prompts)) == (before, 1)
    assert str(cite_response(response, verifier=None)) == str(response)


def test_unsupported_text_is_flagged_and_never_replaced():
    response = cite_response(Response("The gym is free.", handbook()), verifier=None)
    assert str(response) == "The gym is free. [unsupported]"


def test_a_response_of_the_built_in_citation_engine():
    plain = CitationQueryEngine(FixedRetriever(handbook()), ChatLLM(f"{HOTELS[:-1]} [2].")).query("Hotels?")
    response = cite_response(plain, verifier=None)
    assert (str(response), response.source_nodes[0].text.strip()) == (f"{HOTELS} [1]", HOTELS)
    assert plain.source_nodes[0].text.startswith("Source 1:")


async def test_streams_and_chats():
    index, llm = index_of(LEAVE), ChatLLM(LEAVE)
    streaming = index.as_query_engine(llm, streaming=True)

    def chat():
        return index.as_chat_engine(llm=llm)

    for plain in (streaming.query(QUESTION), chat().chat(QUESTION), chat().stream_chat(QUESTION)):
        assert str(cite_response(plain, verifier=None)) == CITED
    for plain in (await streaming.aquery(QUESTION), await chat().astream_chat(QUESTION)):
        with pytest.raises(InputError, match="acite_response"):
            cite_response(plain, verifier=None)
        assert str(await acite_response(plain, verifier=None)) == CITED

    read_by_hand = streaming.query(QUESTION)
    list(read_by_hand.response_gen)
    with pytest.raises(InputError, match="read its stream yourself"):
        cite_response(read_by_hand, verifier=None)


def test_the_llm_can_be_the_judge():
    llm = ChatLLM("No verdict.")
    answer = get_cited_answer(cite_response(Response(LEAVE, handbook()), llm=llm, verifier="llm"))
    assert (answer.verifier, len(llm.prompts)) == ("llm", 1)


@pytest.mark.parametrize("function", [cite_response, get_cited_answer])
def test_a_string_is_not_a_response(function):
    with pytest.raises(InputError, match="str"):
        function(LEAVE)
