"""A framework's model as `verifier`, at every entry point."""

import pytest
from langchain.agents import create_agent
from langchain_core.callbacks import get_usage_metadata_callback
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.runnables import RunnableLambda
from langgraph.graph import START, MessagesState, StateGraph
from llama_index.core.base.response.schema import Response

import fullcite
import langchain_fullcite as lc
import llamaindex_fullcite as li
from tests.fakes import HANDBOOK, judge_reply
from tests.langchain_adapter import kit
from tests.llamaindex import parts

QUESTION = kit.ASK["input"]
REPLY = "Hotels are capped at 150 EUR. Staff get 25 days of paid leave. Hotels have a gym."
SHOWN = (
    "Hotels are capped at 150 EUR. [1?] Staff get 25 days of paid leave. [2] [partly supported] "
    "Hotels have a gym. [unsupported]"
)
FOUND = [
    ("unverified", "unsure", []),
    ("partial", None, [("paid", "Pay is not mentioned.")]),
    ("unsupported", None, [("a gym", "No gym is mentioned.")]),
]
VERDICTS = judge_reply(
    {"verdict": "unsure", "support": [2]},
    {"verdict": "partial", "support": [1], "faulty": ["paid"], "reason": "Pay is not mentioned."},
    {"verdict": "unsupported", "faulty": ["a gym"], "reason": "No gym is mentioned."},
)
JUDGES = {
    "langchain": lambda: kit.Scripted(VERDICTS),
    "langchain, bound": lambda: kit.Scripted(VERDICTS).bind(temperature=0).with_retry(),
    "llamaindex chat": lambda: parts.ChatLLM(VERDICTS),
    "llamaindex completion": lambda: parts.BlockingLLM(VERDICTS),
}


def found(answer):
    assert answer.verifier == "llm"
    return [
        (c.status, c.doubt, [(answer.text[f.start : f.end], f.reason) for f in c.faults])
        for c in answer.claims
    ]


def writing(**options):
    return lc.FullCiteRunnable(
        kit.Scripted(REPLY), verifier=kit.Scripted(VERDICTS), max_attempts=1, **options
    )


@pytest.mark.parametrize("judge", JUDGES.values(), ids=JUDGES)
async def test_plain_cite(judge):
    assert found(fullcite.cite(REPLY, HANDBOOK, verifier=judge())) == FOUND
    assert found(await fullcite.acite(REPLY, HANDBOOK, verifier=judge())) == FOUND


def test_without_its_adapter_the_package_is_named(monkeypatch):
    monkeypatch.setattr("fullcite.generation.models.find_spec", lambda name: None)
    with pytest.raises(fullcite.InputError, match="Install langchain-fullcite"):
        fullcite.cite(REPLY, HANDBOOK, verifier=kit.Scripted(VERDICTS))


@pytest.mark.parametrize("other", [kit.LEAVE, parts.WordEmbedding()], ids=["document", "embedding"])
def test_a_frameworks_other_objects_are_no_judges(other):
    with pytest.raises(fullcite.InputError, match=type(other).__name__):
        fullcite.cite(REPLY, HANDBOOK, verifier=other)


@pytest.mark.parametrize("markers", [True, False])
@pytest.mark.parametrize("style", range(4))
async def test_both_adapters_give_the_same_faults_and_doubt(style, markers):
    message = await kit.call(kit.STYLES[style], writing(markers=markers), kit.ASK)
    made = parts.synthesizer(REPLY, verifier=parts.ChatLLM(VERDICTS), markers=markers)
    response = await parts.respond(made, parts.STYLES[style], QUESTION)
    assert message.text == str(response) == (SHOWN if markers else REPLY)
    assert lc.get_cited_answer(message).claims == li.get_cited_answer(response).claims
    assert found(lc.get_cited_answer(message)) == FOUND

    notes = [note.get("extras") or note["value"] for note in kit.notes(message)]
    assert [
        (
            note["status"],
            note.get("doubt"),
            [(message.text[f["start_index"] : f["end_index"]], f["reason"]) for f in note.get("faults", ())],
        )
        for note in notes
    ] == FOUND[: 2 if markers else 3]
    spans = [span for item in response.source_nodes for span in item.metadata["cited_spans"]]
    assert [
        (s["status"], s["doubt"], [(str(response)[f["start"] : f["end"]], f["reason"]) for f in s["faults"]])
        for s in spans
    ] == FOUND[:2]


@pytest.mark.parametrize("style", kit.STYLES)
async def test_langchains_other_entry_points(style):
    options = {"verifier": kit.Scripted(VERDICTS), "max_attempts": 1}
    retriever = RunnableLambda(lambda _: kit.DOCS)
    for runnable, inputs in (
        (lc.FullCiteAttributor(**options), {**kit.ASK, "answer": REPLY}),
        (lc.create_cited_retrieval_chain(retriever, kit.Scripted(REPLY), **options), {"input": QUESTION}),
        (lc.create_cited_documents_chain(kit.Scripted(REPLY), **options), kit.ASK),
    ):
        assert found(lc.get_cited_answer(await kit.call(style, runnable, inputs))) == FOUND


async def test_llamaindexs_other_entry_points():
    writer, judge = parts.ChatLLM(REPLY), parts.ChatLLM(VERDICTS)
    retriever, plain = parts.FixedRetriever(parts.handbook()), Response(REPLY, parts.handbook())
    options = {"llm": writer, "verifier": judge, "max_attempts": 1}
    responses = [
        li.FullCiteQueryEngine.from_args(parts.index_of("x"), retriever=retriever, **options).query(QUESTION),
        li.FullCiteChatEngine.from_defaults(retriever, **options).chat(QUESTION),
        li.cite_response(plain, verifier=judge),
        await li.acite_response(plain, verifier=judge),
    ]
    assert [found(li.get_cited_answer(response)) for response in responses] == [FOUND] * 4
    assert (len(writer.prompts), len(judge.prompts)) == (2, 4)


def test_the_evaluator():
    judge = parts.ChatLLM(judge_reply("supported"))
    result = li.FullCiteEvaluator(verifier=judge).evaluate(QUESTION, f"{parts.LEAVE} [1]", [parts.LEAVE])
    assert (result.score, len(judge.prompts)) == (1, 1)


async def streamed(graph, state, is_async):
    if is_async:
        return "".join([chunk.text async for chunk, _ in graph.astream(state, stream_mode="messages")])
    return "".join(chunk.text for chunk, _ in graph.stream(state, stream_mode="messages"))


@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize("cites", [False, True], ids=["runnable", "cite"])
async def test_the_judge_is_traced_but_stays_out_of_a_graphs_stream(cites, is_async):
    def node(_):
        if cites:
            assert found(fullcite.cite(REPLY, HANDBOOK, verifier=kit.Scripted(VERDICTS))) == FOUND
        return {"messages": [] if cites else [writing().invoke(kit.ASK)]}

    async def anode(_):
        if cites:
            assert found(await fullcite.acite(REPLY, HANDBOOK, verifier=kit.Scripted(VERDICTS))) == FOUND
        return {"messages": [] if cites else [await writing().ainvoke(kit.ASK)]}

    builder = StateGraph(MessagesState).add_node("answer", anode if is_async else node)
    with get_usage_metadata_callback() as counted:
        text = await streamed(builder.add_edge(START, "answer").compile(), {"messages": []}, is_async)
    assert text == ("" if cites else SHOWN)
    assert counted.usage_metadata["scripted-1"]["total_tokens"] == (15 if cites else 30)


async def test_the_judges_run_is_a_child_of_the_runnables():
    events = [event async for event in writing().astream_events(kit.ASK)]
    calls = [event for event in events if event["event"] == "on_chat_model_start"]
    assert [(call["parent_ids"], call["tags"]) for call in calls] == [
        ([events[0]["run_id"]], ["nostream"])
    ] * 2


@pytest.mark.parametrize("is_async", [False, True])
async def test_the_middlewares_judge_stays_out_of_the_agents_stream(is_async):
    writer, judge = kit.Scripted(REPLY), kit.Scripted(VERDICTS)
    agent = create_agent(writer, middleware=[lc.FullCiteMiddleware(verifier=judge)])
    messages = [
        ("user", QUESTION),
        AIMessage("", tool_calls=[{"name": "search", "args": {}, "id": "1"}]),
        ToolMessage("…", artifact=kit.DOCS, tool_call_id="1"),
    ]
    assert await streamed(agent, {"messages": messages}, is_async) == REPLY
    assert (len(writer.prompts), len(judge.prompts)) == (1, 1)
    assert found(lc.get_cited_answer(agent.invoke({"messages": messages}))) == FOUND
