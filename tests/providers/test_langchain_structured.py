"""`with_structured_output` and an agent's `response_format`, on LangChain's real classes."""

import json

import pytest
from langchain.agents import create_agent
from langchain.agents.structured_output import ProviderStrategy, ToolStrategy
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from pydantic import BaseModel

from fullcite import ModelError, UnsupportedClaimError
from langchain_fullcite import (
    FullCiteMiddleware,
    FullCiteRunnable,
    create_cited_retrieval_chain,
    get_cited_answer,
    get_cited_fields,
)
from tests.langchain_adapter.kit import ASK, DOCS, STYLES, call
from tests.providers.langchain_models import PROVIDERS, connect
from tests.providers.wire import Say

pytestmark = pytest.mark.filterwarnings("ignore:Inheritance class", "ignore:Pydantic serializer")


class Rules(BaseModel):
    """The rules."""

    leave_days: int
    notes: list[str]
    is_final: bool


RULES = Rules(leave_days=25, notes=["Hotels are capped at 150 EUR.", "The gym is free [1]."], is_final=True)
VERDICTS = {"$.leave_days": "unverified", "$.notes[0]": "unverified", "$.notes[1]": "unsupported"}
AS_TEXT, AS_CALL = Say(RULES.model_dump_json()), Say(tool=("Rules", RULES.model_dump()))


def verdicts(output):
    return {path: field.status for path, field in get_cited_fields(output).items()}


@pytest.mark.parametrize("method", ["json_schema", "function_calling"])
@pytest.mark.parametrize("provider", PROVIDERS)
async def test_each_field_is_cited_and_the_object_is_unchanged(mock, provider, method):
    llm = connect(provider, mock).with_structured_output(Rules, method=method)
    for style in STYLES:
        mock.say(AS_TEXT if method == "json_schema" else AS_CALL)
        output = await call(style, FullCiteRunnable(llm, verifier=None), ASK)
        assert (output["answer"], verdicts(output)) == (RULES, VERDICTS)
        assert [c.doc_id for c in get_cited_fields(output)["$.leave_days"].citations] == ["leave"]
        assert get_cited_answer(output).usage.output_tokens == 7
        (body,) = map(json.dumps, mock.bodies)
        assert "capped at 150 EUR" in body
        assert "doc_id" not in body


def test_a_chain_with_the_raw_message_and_fallbacks(mock):
    llm = connect("openai", mock).with_fallbacks([connect("responses", mock)])
    mock.say(AS_TEXT)
    chain = create_cited_retrieval_chain(
        lambda _: DOCS, llm.with_structured_output(Rules, include_raw=True), verifier=None
    )
    output = chain.invoke({"input": "Rules?"})
    assert (output["answer"]["parsed"], output["context"], verdicts(output)) == (RULES, DOCS, VERDICTS)


def test_the_judge_is_not_held_to_the_schema_and_is_called_once(mock):
    mock.say(AS_TEXT, "No verdicts.")
    FullCiteRunnable(connect("openai", mock).with_structured_output(Rules), verifier="llm").invoke(ASK)
    assert ["response_format" in body for body in mock.bodies] == [True, False]
    assert "leave days: 25" in json.dumps(mock.bodies[1])


def test_no_sources_no_call_and_no_field_is_dropped(mock):
    mock.say(AS_TEXT)
    llm = connect("openai", mock).with_structured_output(Rules)
    output = FullCiteRunnable(llm, verifier=None).invoke({**ASK, "context": []})
    assert (output["answer"], output["cited_answer"].refusal.reason) == (None, "no_sources")
    assert (verdicts(output), mock.bodies) == ({}, [])
    assert verdicts(FullCiteRunnable(llm, verifier=None, on_unsupported="drop").invoke(ASK)) == VERDICTS
    with pytest.raises(UnsupportedClaimError, match="gym"):
        FullCiteRunnable(llm, verifier=None, on_unsupported="raise").invoke(ASK)


@pytest.mark.parametrize("style", ["invoke", "ainvoke"])
@pytest.mark.parametrize(
    ("provider", "say", "cause"),
    [
        ("openai", Say(refusal="No."), "turned the request down"),
        ("gemini", Say('{"leave_days": 2', "SPII"), "turned the request down"),
        ("bedrock", Say("Which rules?"), "gave no object"),
    ],
)
async def test_a_missing_object_is_named(mock, style, provider, say, cause):
    mock.say(say)
    with pytest.raises(ModelError, match=cause):
        await call(
            style, FullCiteRunnable(connect(provider, mock).with_structured_output(Rules), verifier=None), ASK
        )


def test_half_an_object_does_not_pass_as_whole(mock):
    mock.say(Say('{"leave_days": 25, "notes": ["Hotels are', "MAX_TOKENS"))
    llm = connect("gemini", mock).with_structured_output(Rules.model_json_schema())
    assert FullCiteRunnable(llm, verifier=None).invoke(ASK)["cited_answer"].truncated


@pytest.mark.parametrize("style", ["invoke", "ainvoke"])
@pytest.mark.parametrize("strategy", [ProviderStrategy, ToolStrategy])
@pytest.mark.parametrize("provider", PROVIDERS)
async def test_an_agents_response_format(mock, provider, strategy, style):
    mock.say(AS_TEXT if strategy is ProviderStrategy else AS_CALL)
    middleware = [FullCiteMiddleware(verifier=None)]
    agent = create_agent(connect(provider, mock), middleware=middleware, response_format=strategy(Rules))
    messages = [
        HumanMessage("Rules?"),
        AIMessage("", tool_calls=[{"name": "search", "args": {}, "id": "1"}]),
        ToolMessage("…", artifact=DOCS, tool_call_id="1", name="search"),
    ]
    for _ in range(2):  # The second time, the first object is in the history, and is no source.
        state = await call(style, agent, {"messages": messages})
        assert (state["structured_response"], verdicts(state)) == (RULES, VERDICTS)
        messages = [*state["messages"], HumanMessage("Again?")]
    assert "The gym is free [1]." in json.dumps(mock.bodies[1])
