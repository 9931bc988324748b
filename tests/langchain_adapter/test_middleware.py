import json

import pytest
from langchain.agents import create_agent
from langchain.agents.structured_output import ProviderStrategy
from langchain_core.messages import AIMessageChunk
from langchain_core.tools import ToolException, create_retriever_tool, tool
from langgraph.checkpoint.memory import InMemorySaver
from pydantic import BaseModel

from fullcite import InputError, UnsupportedClaimError
from langchain_fullcite import FullCiteMiddleware, get_cited_answer
from tests.langchain_adapter.kit import (
    Agreeable,
    Scripted,
    call,
    cited,
    ending,
    handbook_retriever,
    notes,
    total,
)

DAYS, CAP = "Staff get 25 days of leave each year.", "Hotels are capped at 150 EUR a night."
THREAD = {"configurable": {"thread_id": "1"}}


def search(query, name="search", text=""):
    call = {"name": name, "args": json.dumps({"query": query}), "id": f"call-{query}", "index": 0}
    return [AIMessageChunk(text, tool_call_chunks=[call])]


def agent_with(llm, tools=None, response_format=None, **options):
    retriever = handbook_retriever(k=1)
    tools = tools or [
        create_retriever_tool(retriever, "search", "HR", response_format="content_and_artifact")
    ]
    middleware = [FullCiteMiddleware(**{"verifier": Agreeable(), **options})]
    return create_agent(
        llm, tools, middleware=middleware, checkpointer=InMemorySaver(), response_format=response_format
    )


def say(agent, text="What are the rules?"):
    return agent.invoke({"messages": [("user", text)]}, THREAD)["messages"][-1]


@pytest.mark.parametrize("style", ["invoke", "ainvoke"])
async def test_cites_the_final_answer_from_artifacts(style):
    llm = Scripted(search("leave", text="Leave is long [9]."), f"{DAYS} The gym is free.")
    agent = agent_with(llm)
    state = await call(style, agent, {"messages": [("user", "How much leave?")]}, THREAD)
    _, tool_call, result, message = state["messages"]
    assert tool_call.content == "Leave is long [9]."
    assert message.text == f"{DAYS} [1] The gym is free. [unsupported]"
    assert cited(message) == [(DAYS, result.artifact[0].id)]
    assert (notes(message)[0]["title"], message.usage_metadata["total_tokens"]) == ("handbook.md", 15)
    assert get_cited_answer(state).question == "How much leave?"
    assert get_cited_answer(agent.get_state(THREAD).values) == get_cited_answer(state)
    assert "/srv" not in json.dumps(message.model_dump())
    assert len(llm.prompts) == 2


def test_plain_text_results_are_sources():
    tools = [create_retriever_tool(handbook_retriever(), "search", "HR")]
    message = say(agent_with(Scripted(search("hotel"), CAP), tools))
    assert (cited(message), notes(message)[0]["title"]) == ([(CAP, "call-hotel")], "search")


def test_earlier_sources_stay_citable_under_new_numbers():
    llm = Scripted(
        search("leave"), DAYS, search("hotel"), f"{CAP} [1] {DAYS} [1]", "Staff get 25 days of leave."
    )
    agent = agent_with(llm)
    ((_, leave),) = cited(say(agent))
    second = say(agent, "And hotels?")
    assert second.text == f"{CAP} [1] {DAYS} [2]"
    assert [doc_id == leave for _, doc_id in cited(second)] == [False, True]
    third = say(agent, "Shorten that.")
    assert (third.text, cited(third)[0][1]) == ("Staff get 25 days of leave. [1]", leave)
    assert [m.text for m in llm.prompts[-1] if m.type == "ai" and m.text] == [DAYS, f"{CAP} {DAYS}"]
    assert agent.get_state(THREAD).values["messages"][3].text == f"{DAYS} [1]"


def test_a_document_found_twice_is_one_source():
    agent = agent_with(Scripted(search("leave"), DAYS, search("leave again"), DAYS))
    assert notes(say(agent)) == notes(say(agent))


def test_refuses_drops_and_raises_only_when_asked():
    def answer(text, **options):
        return say(agent_with(Scripted(search("leave"), text), **options))

    assert answer("The gym is free.").text == "The gym is free. [unsupported]"
    assert answer("I can't find that in the documents.").text == "I can't find that in the documents."
    refused = answer("The gym is free.", refuse=True)
    assert refused.text == get_cited_answer(refused).refusal.message
    assert answer(f"The gym is free. {DAYS}", on_unsupported="drop").text == f"{DAYS} [1]"
    assert answer("The gym is free.", on_unsupported="drop").text.strip()
    with pytest.raises(UnsupportedClaimError):
        answer("The gym is free.", on_unsupported="raise")


@tool
def broken(query: str):
    """Fails."""
    raise ToolException("Paris is in France.")


broken.handle_tool_error = True


@tool(response_format="content_and_artifact")
def empty(query: str):
    """Finds nothing."""
    return "No results.", []


@tool
def clock(query: str):
    """Tells the time."""
    return "It is noon."


@pytest.mark.parametrize("used", [None, "broken", "empty", "clock"])
def test_a_conversation_with_no_sources_is_left_alone(used):
    llm = Scripted(*([search("x", used)] if used else []), "Paris is in France [1].")
    message = say(agent_with(llm, [broken, empty, clock], tool_names=["broken", "empty"]))
    assert message.content == "Paris is in France [1]."
    with pytest.raises(InputError, match="no cited answer"):
        get_cited_answer(message)


def test_a_structured_responses_message_keeps_its_json():
    class Leave(BaseModel):
        days: int

    agent = agent_with(Scripted(search("leave"), '{"days": 25}'), response_format=ProviderStrategy(Leave))
    assert say(agent).content == '{"days": 25}'


def test_reasoning_the_providers_annotations_and_the_cut_off_are_kept():
    own = {"type": "citation", "url": "https://example.org", "start_index": 0, "end_index": 5}
    blocks = [{"type": "reasoning", "reasoning": "Hm."}, {"type": "text", "text": DAYS, "annotations": [own]}]
    reply = [AIMessageChunk(blocks, id="msg_1"), ending(finish_reason="length")]
    message = say(agent_with(Scripted(search("leave"), reply)))
    assert (message.id, message.content_blocks[0]) == ("msg_1", blocks[0])
    assert notes(message)[0] == {"type": "citation", "url": "https://example.org"}
    assert get_cited_answer(message).truncated


@pytest.mark.parametrize("own_judge", [False, True])
def test_tokens_stream_once_and_the_judge_is_not_shown(own_judge):
    llm, judge = Scripted(search("leave"), DAYS, "the judge speaks"), Scripted("the judge speaks")
    agent = agent_with(llm, verifier="llm", model=judge if own_judge else None)
    parts = list(
        agent.stream({"messages": [("user", "Leave?")]}, THREAD, stream_mode=["messages", "updates"])
    )
    tokens = [part[0] for mode, part in parts if mode == "messages" and part[0].type != "tool"]
    assert total(tokens).text == DAYS
    assert get_cited_answer(parts[-1][1]["model"]).verifier == "llm"
    assert (len(llm.prompts), len(judge.prompts)) == ((2, 1) if own_judge else (3, 0))


@pytest.mark.parametrize("is_async", [False, True])
async def test_a_dropped_claim_is_never_streamed(is_async):
    agent = agent_with(Scripted(search("leave"), f"The gym is free. {DAYS}"), on_unsupported="drop")
    arguments = ({"messages": [("user", "Leave?")]}, THREAD)
    if is_async:
        parts = [part async for part in agent.astream(*arguments, stream_mode="messages")]
    else:
        parts = list(agent.stream(*arguments, stream_mode="messages"))
    (answer,) = [message for message, _ in parts if message.type != "tool" and message.text]
    assert (answer.text, len(notes(answer))) == (f"{DAYS} [1]", 1)


def test_without_markers_the_text_stays_as_it_was():
    message = say(agent_with(Scripted(search("leave"), DAYS), markers=False))
    assert (message.text, cited(message)[0][0]) == (DAYS, DAYS)
