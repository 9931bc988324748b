"""How replies end, and what is sent back: LangChain's real classes against the mock."""

import json

import pytest
from langchain.agents import create_agent
from langchain.chat_models import init_chat_model
from langchain_core.documents import Document
from langchain_core.messages import AIMessage, AIMessageChunk, HumanMessage, SystemMessage, ToolMessage
from langchain_core.prompts import ChatPromptTemplate, MessagesPlaceholder
from langchain_core.runnables import ConfigurableField, RunnableLambda

from fullcite import ModelError
from langchain_fullcite import FullCiteAttributor, FullCiteMiddleware, FullCiteRunnable, get_cited_answer
from tests.langchain_adapter.kit import ASK, DOCS, HOTELS, STYLES, Scripted, call, cited, notes
from tests.providers.langchain_models import PROVIDERS, connect
from tests.providers.wire import Say

pytestmark = pytest.mark.filterwarnings("ignore:Received unexpected tool", "ignore:Inheritance class")

DAYS = "Staff get 25 days of leave."
LINKED = {**ASK, "context": [Document(DAYS, id="leave", metadata={"url": "https://hr.example/a"}), HOTELS]}
SEARCHED = [
    HumanMessage("How much leave?"),
    AIMessage("", tool_calls=[{"name": "search", "args": {}, "id": "1"}]),
    ToolMessage("…", artifact=DOCS, tool_call_id="1", name="search"),
]


def runnable(llm, prompt=None, **options):
    return FullCiteRunnable(llm, prompt, **{"verifier": None, "max_attempts": 1, **options})


def agent_answer(llm, messages=SEARCHED, streamed=False, **options):
    agent = create_agent(llm, middleware=[FullCiteMiddleware(verifier=None, **options)])
    if not streamed:
        return agent.invoke({"messages": messages})["messages"][-1]
    parts = agent.stream({"messages": messages}, stream_mode=["messages", "values"])
    return [state for mode, state in parts if mode == "values"][-1]["messages"][-1]


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("provider", PROVIDERS)
async def test_a_reply_in_several_blocks_is_cited(mock, provider, style):
    mock.say(f"Staff get 25 |days of leave. [1] {HOTELS.page_content}")
    message = await call(style, runnable(connect(provider, mock)), ASK)
    assert cited(message) == [(DAYS, "leave"), (HOTELS.page_content, "hotels")]
    assert not get_cited_answer(message).truncated
    assert provider == "openai" or message.usage_metadata["output_tokens"] == 7


def only_text(provider, text):
    """An answer's turn, with nothing but its words."""
    part = {"text": text} if provider in ("gemini", "bedrock") else {"type": "text", "text": text}
    if provider == "responses":
        part = {"type": "output_text", "text": text, "annotations": []}
        return [{"type": "message", "role": "assistant", "content": [part]}]
    return [
        {"role": "model", "parts": [part]}
        if provider == "gemini"
        else {"role": "assistant", "content": [part]}
    ]


@pytest.mark.parametrize("way", ["invoke", "stream", "no markers", "agent"])
@pytest.mark.parametrize("writer", PROVIDERS)
async def test_as_history_every_provider_is_sent_the_text_alone(mock, writer, way):
    mock.say(Say(f"{DAYS} {HOTELS.page_content} The gym is free.", reasoning="Hm."))
    thinking = {"thinking": {"type": "enabled", "budget_tokens": 1024}} if writer == "anthropic" else {}
    llm = connect(writer, mock, **thinking)
    if way == "agent":
        message = agent_answer(llm)
    else:
        style = "invoke" if way == "invoke" else "stream"
        message = await call(style, runnable(llm, markers=way != "no markers"), LINKED)
    assert len(notes(message)) == 2 + (way == "no markers")
    assert writer == "openai" or message.content_blocks[0]["reasoning"] == "Hm."
    for reader in PROVIDERS:
        connect(reader, mock).invoke([HumanMessage("Rules?"), message, HumanMessage("Thanks.")])
        body = mock.bodies[-1]
        turns = body.get("messages") or body.get("input") or body["contents"]
        assert turns[1:-1] == only_text(reader, message.text), reader


def test_a_providers_own_search_is_kept_out_of_the_history(mock):
    search = {"type": "server_tool_use", "id": "srvtoolu_1", "name": "web_search", "input": {"query": "x"}}
    blocks = [search, {"type": "text", "text": DAYS}]
    llm = Scripted([AIMessageChunk(blocks, response_metadata={"model_provider": "anthropic"})])
    message = agent_answer(llm)
    metadata = message.response_metadata
    assert (metadata["provider_blocks"][0]["name"], metadata["original_model_provider"]) == (
        "web_search",
        "anthropic",
    )
    connect("anthropic", mock).invoke([HumanMessage("Rules?"), message, HumanMessage("Thanks.")])
    assert mock.bodies[0]["messages"][1:-1] == only_text("anthropic", f"{DAYS} [1]")


CUT = [
    ("openai", "length"),
    ("openai", "a_new_reason"),
    ("responses", "max_output_tokens"),
    ("anthropic", "max_tokens"),
    ("anthropic", "model_context_window_exceeded"),
    ("gemini", "MAX_TOKENS"),
    ("bedrock", "max_tokens"),
]


@pytest.mark.parametrize(("provider", "reason"), CUT)
async def test_a_cut_reply_says_so(mock, provider, reason):
    mock.say(Say(f"{DAYS} Hotels are", reason))
    llm = connect(provider, mock)
    outputs = [await call(style, runnable(llm), ASK) for style in STYLES]
    outputs += [agent_answer(llm), agent_answer(llm, streamed=True)]
    outputs.append(FullCiteAttributor(verifier=None).invoke({**ASK, "answer": llm.invoke("Rules?")}))
    assert [get_cited_answer(output).truncated for output in outputs] == [True] * 7


FAILED = [
    ("openai", Say(DAYS, "content_filter"), "turned the request down"),
    ("openai", Say(DAYS, "repetition"), "stopped its reply early.*repetition"),
    ("openai", Say(refusal="I won't."), "turned the request down"),
    ("responses", Say(DAYS, "content_filter"), "turned the request down.*content_filter"),
    ("responses", Say(refusal="I won't."), "turned the request down.*I won't"),
    ("anthropic", Say(DAYS, "pause_turn"), "stopped its reply early.*pause_turn"),
    ("anthropic", Say(reason="refusal"), "turned the request down.*refusal"),
    ("gemini", Say(DAYS, "SPII"), "turned the request down.*spii"),
    ("gemini", Say(DAYS, "BLOCKLIST"), "turned the request down.*blocklist"),
    ("gemini", Say(DAYS, "OTHER"), "stopped its reply early.*other"),
    ("gemini", Say(reason="prompt:SAFETY"), "turned the request down"),
    ("bedrock", Say(DAYS, "malformed_model_output"), "stopped its reply early.*malformed"),
    ("bedrock", Say("Sorry.", "guardrail_intervened"), "turned the request down.*guardrail"),
]


@pytest.mark.parametrize(("provider", "say", "cause"), FAILED)
async def test_a_refused_filtered_or_failed_reply_is_named(mock, provider, say, cause):
    mock.say(say)
    llm = connect(provider, mock)
    for style in STYLES:
        with pytest.raises(ModelError, match=cause):
            await call(style, runnable(llm), ASK)
    for streamed in (False, True):
        with pytest.raises(ModelError, match=cause):
            agent_answer(llm, streamed=streamed)
    with pytest.raises(ModelError, match=cause):
        FullCiteAttributor(verifier=None).invoke({**ASK, "answer": llm.invoke("Rules?")})


@pytest.mark.parametrize("provider", PROVIDERS)
async def test_a_stream_that_ends_early_raises(mock, provider):
    mock.say(Say(DAYS, fault="broken"))
    llm = connect(provider, mock)
    raises = lambda: pytest.raises((ModelError, ConnectionError), match=r"broke off|Incomplete")  # noqa: E731
    for style in ("stream", "astream"):
        with raises():
            await call(style, runnable(llm), ASK)
    with raises():
        agent_answer(llm, streamed=True)
    with raises():  # Under `astream_events`, a model streams even for `ainvoke`.
        [event async for event in RunnableLambda(runnable(llm).ainvoke).astream_events(ASK)]


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("provider", ["openai", "responses", "anthropic"])
async def test_json_that_is_not_valid_is_named(mock, provider, style):
    mock.say(Say(DAYS, fault="garbage"))
    with pytest.raises(ModelError, match="not valid JSON"):
        await call(style, runnable(connect(provider, mock)), ASK)


def test_a_refusal_keeps_none_of_the_providers_citations(mock):
    result = {
        "type": "search_result",
        "source": "hr/leave.md",
        "title": "Leave",
        "citations": {"enabled": True},
    }
    result |= {"content": [{"type": "text", "text": DAYS}], "cache_control": {"type": "ephemeral"}}
    where = {"search_result_index": 0, "start_block_index": 0, "end_block_index": 1, "source": "hr/leave.md"}
    citation = {"type": "search_result_location", "cited_text": DAYS, "title": "Leave", **where}
    messages = [*SEARCHED[:2], ToolMessage([result], tool_call_id="1", name="search")]
    mock.say(Say("Staff get 99 days of leave.", citations=[citation]), Say(DAYS, citations=[citation]))
    refused = agent_answer(connect("anthropic", mock), messages, refuse=True)
    assert (get_cited_answer(refused).refusal.reason, notes(refused)) == ("nothing_supported", [])
    theirs, ours = notes(agent_answer(connect("anthropic", mock), messages, refuse=True))
    assert (theirs["extras"]["search_result_index"], ours["title"], ours["cited_text"]) == (0, "Leave", DAYS)


EPHEMERAL, POINT = {"cache_control": {"type": "ephemeral"}}, {"cachePoint": {"type": "default"}}


@pytest.mark.parametrize("style", STYLES)
async def test_anthropics_cache_breakpoints_stay_where_they_were(mock, style):
    prompt = ChatPromptTemplate(
        [
            ("system", "Be brief."),
            ("system", [{"type": "text", "text": "You work in HR.", **EPHEMERAL}]),
            MessagesPlaceholder("chat_history"),
            (
                "human",
                [{"type": "text", "text": "{context}", **EPHEMERAL}, {"type": "text", "text": "{input}"}],
            ),
        ]
    )
    history = [HumanMessage("Hi."), AIMessage([{"type": "text", "text": "Hello. [1]", **EPHEMERAL}])]
    mock.say("The gym is free.")
    cites = runnable(connect("anthropic", mock), prompt, max_attempts=2)
    await call(style, cites, {**ASK, "chat_history": history})
    assert len(mock.bodies) == (1 if "stream" in style else 2)
    for body in mock.bodies:
        (own, rules), (_, answer, question) = body["system"], body["messages"]
        assert own == {"type": "text", "text": "Be brief.\n\nYou work in HR.", **EPHEMERAL}
        assert answer["content"] == [{"type": "text", "text": "Hello.", **EPHEMERAL}]
        sources, asked = question["content"]
        assert sources["cache_control"] == EPHEMERAL["cache_control"]
        assert sources["text"].endswith(HOTELS.page_content)
        assert asked["text"].startswith(ASK["input"])
        assert rules.keys() == asked.keys() == {"type", "text"}


def test_bedrocks_cache_point_stays_and_the_judge_is_sent_none(mock):
    system = SystemMessage([{"type": "text", "text": "You work in HR."}, POINT])
    prompt = ChatPromptTemplate([system, ("human", "{context}\n\n{input}")])
    mock.say(DAYS)
    runnable(connect("bedrock", mock), prompt, verifier="llm").invoke(ASK)
    writer, judge = mock.bodies
    assert writer["system"][:2] == [{"text": "You work in HR."}, POINT]
    assert "cachePoint" not in json.dumps(judge)


def wrapped(kind, mock):
    """A model whose window is 1,000 tokens under the config that comes with it."""
    small, large = ({"max_input_tokens": size} for size in (1000, 100_000))
    # `configurable_fields` builds the model anew, and then takes its default for `streaming=False`.
    llm = connect("openai", mock, profile=large, streaming=True)
    if kind == "fallbacks":
        return llm.with_fallbacks([connect("anthropic", mock, profile=small)]), None
    if kind == "fields":
        return llm.configurable_fields(profile=ConfigurableField("p")), {"configurable": {"p": small}}
    if kind == "alternatives":
        other = connect("anthropic", mock, profile=small)
        llm = llm.configurable_alternatives(ConfigurableField("llm"), other=other)
        return llm.with_config(configurable={"llm": "other"}).with_retry(), None
    settings = {"api_key": "dummy", "base_url": mock.url, "profile": small, "max_retries": 0}
    default = {"model": "openai:a"} if kind == "init with a default" else {}
    llm = init_chat_model(**default, configurable_fields=["model"], **settings)
    return llm, {"configurable": {"model": "openai:m"}}


@pytest.mark.parametrize("kind", ["fallbacks", "fields", "alternatives", "init", "init with a default"])
async def test_a_wrapped_model_keeps_its_window_and_its_stream_check(mock, kind):
    llm, config = wrapped(kind, mock)
    long = {**ASK, "context": [Document(DAYS + "".join(f" Room {n} is on floor {n}." for n in range(400)))]}
    mock.say(DAYS)
    answer = get_cited_answer(runnable(llm).invoke(long, config))
    assert [omission.reason for omission in answer.omitted] == ["cut"]
    assert len(json.dumps(mock.bodies[0])) < 4000
    mock.say(Say(DAYS, fault="broken"))
    for style in ("stream", "astream"):
        with pytest.raises(ModelError, match="broke off"):
            await call(style, runnable(llm), ASK, config)


def test_a_fallback_that_gives_no_reason_is_not_taken_for_broken(mock):
    mock.say(Say(DAYS, fault="garbage"), Say(DAYS, fault="broken"))
    cites = runnable(connect("openai", mock).with_fallbacks([Scripted([DAYS])]))
    assert "".join(chunk.text for chunk in cites.stream(ASK)) == f"{DAYS} [1]"
    with pytest.raises(ModelError, match="broke off"):
        list(cites.stream(ASK))


def test_a_grammar_reaches_the_responses_api(mock):
    mock.say(DAYS)
    runnable(connect("responses", mock), server="vllm", strategy="constrained").invoke(ASK)
    assert "Hotels" in mock.bodies[0]["structured_outputs"]["grammar"]
