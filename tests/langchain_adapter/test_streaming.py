import asyncio
import threading
from contextlib import aclosing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain_core.callbacks import get_usage_metadata_callback
from langchain_core.runnables import RunnableLambda
from langgraph.graph import START, MessagesState, StateGraph

from langchain_fullcite import (
    FullCiteRunnable,
    create_cited_documents_chain,
    create_cited_retrieval_chain,
    get_cited_answer,
)
from tests.fakes import judge_reply
from tests.langchain_adapter.kit import (
    ASK,
    DOCS,
    REPLY,
    SHOWN,
    Agreeable,
    Scripted,
    call,
    cited,
    notes,
    total,
)

SENTENCES = [
    "Staff get 25 days of leave. {doc_id: 1, snippet: 25 days of leave} ",
    "Hotels are capped at 150 EUR [1][2]. ",
    "The gym is free. ",
    "\n\n- **Hotels** are capped at 150 EUR 😀 [2]\n",
    "\n```\nrows[1]\n```\n",
]


@settings(max_examples=25)
@given(
    st.lists(st.sampled_from(SENTENCES), max_size=4), st.integers(1, 40), st.sampled_from(["mark", "drop"])
)
def test_chunks_add_up_to_the_whole(sentences, size, policy):
    llm = Scripted(SENTENCES[0] + "".join(sentences), size=size)
    runnable = FullCiteRunnable(llm, verifier=Agreeable(), max_attempts=1, on_unsupported=policy)
    whole, summed = runnable.invoke(ASK), total(runnable.stream(ASK))
    for part in ("content", "content_blocks", "response_metadata", "usage_metadata"):
        assert getattr(summed, part) == getattr(whole, part)
    claims = [claim for claim in get_cited_answer(whole).claims for _ in claim.citations]
    assert [text for text, _ in cited(summed)] == [claim.text for claim in claims]


def test_a_claims_citation_arrives_while_the_model_still_writes():
    arrived = threading.Event()

    def reply(_):
        yield SENTENCES[0] + "Hotels are capped "
        assert arrived.wait(10)
        yield "at 150 EUR."

    chunks = []
    for chunk in FullCiteRunnable(Scripted(reply), verifier=Agreeable()).stream(ASK):
        chunks.append(chunk)
        if notes(chunk):
            arrived.set()
    assert not any("{" in chunk.text for chunk in chunks)
    assert len({chunk.id for chunk in chunks}) == 1
    assert [chunk.chunk_position for chunk in chunks if chunk.chunk_position] == ["last"]
    assert [note["extras"]["status"] for note in notes(total(chunks))] == ["supported"] * 2


def test_without_markers_no_text_waits_for_a_verdict():
    read, chunks = threading.Event(), []

    class Slow(Agreeable):
        def verify(self, checks):
            assert read.wait(10)
            return super().verify(checks)

    runnable = FullCiteRunnable(Scripted(f"{REPLY} The gym is free."), verifier=Slow(), markers=False)
    for chunk in runnable.stream(ASK):
        chunks.append(chunk)
        if total(chunks).text.endswith("free."):
            read.set()
    message = total(chunks)
    assert message.text == get_cited_answer(message).text
    *citations, flag = notes(message)
    assert [note["extras"]["status"] for note in citations] == ["supported"] * 2
    start = message.text.index("The gym")
    [fault] = flag["value"].pop("faults")
    assert message.text[fault["start_index"] : fault["end_index"]] == "gym is free"
    assert flag["value"] == {"status": "unsupported", "start_index": start, "end_index": len(message.text)}


def test_a_dropped_claim_is_never_shown():
    llm = Scripted("The gym is free. " + REPLY)
    assert total(FullCiteRunnable(llm, verifier=None, on_unsupported="drop").stream(ASK)).text == SHOWN


def test_a_refusal_after_text_was_shown_comes_last():
    chunks = list(FullCiteRunnable(Scripted("The gym is free."), verifier=None).stream(ASK))
    refusal = get_cited_answer(total(chunks)).refusal
    assert refusal.reason == "nothing_supported"
    assert total(chunks).text == f"The gym is free. [unsupported]\n\n{refusal.message}"


BUILDERS = [
    FullCiteRunnable,
    create_cited_documents_chain,
    lambda llm, **options: create_cited_retrieval_chain(RunnableLambda(lambda _: DOCS), llm, **options),
]


@pytest.mark.parametrize("build", BUILDERS)
def test_closing_cancels_the_model(build):
    llm = Scripted("word " * 500)
    stream = build(llm, verifier=None).stream(ASK)
    for _ in range(4):
        next(stream)
    stream.close()
    assert llm.ended == 1
    assert llm.sent < 30


@pytest.mark.parametrize("build", BUILDERS)
async def test_closing_cancels_the_async_model(build):
    llm = Scripted("word " * 500)
    async with aclosing(build(llm, verifier=None).astream(ASK)) as stream:
        for _ in range(4):
            await anext(stream)
    for _ in range(5):  # LangChain leaves the model's own generator to the loop to close.
        await asyncio.sleep(0)
    assert llm.ended == 1
    assert llm.sent < 30


@pytest.mark.parametrize("style", ["stream", "astream"])
@pytest.mark.parametrize("verifier", [None, "llm"])
async def test_a_stream_that_breaks_keeps_its_text_and_raises(style, verifier):
    llm = Scripted([SENTENCES[0], "Hotels are capped {doc_id: 2, sni", ConnectionError()])
    runnable, chunks = FullCiteRunnable(llm, verifier=verifier), []

    async def read():
        if style == "stream":
            chunks.extend(runnable.stream(ASK))
        async for chunk in runnable.astream(ASK):
            chunks.append(chunk)

    with pytest.raises(ConnectionError):
        await read()
    assert total(chunks).text.replace(" [1]", "").strip() == "Staff get 25 days of leave. Hotels are capped"


@pytest.mark.parametrize("style", ["ainvoke", "astream"])
async def test_verification_runs_off_the_event_loop(style):
    threads = set()

    class Watched(Agreeable):
        def verify(self, checks):
            threads.add(threading.current_thread())
            return super().verify(checks)

    await call(style, FullCiteRunnable(Scripted(REPLY), verifier=Watched()), ASK)
    assert threads
    assert threading.current_thread() not in threads


@pytest.mark.parametrize("is_async", [False, True])
async def test_a_graph_streams_the_cited_text_once_and_nothing_raw(is_async):
    verdicts = judge_reply({"verdict": "supported", "support": [2]}, "supported")
    runnable = FullCiteRunnable(Scripted(REPLY, verdicts), verifier="llm")

    async def anode(state):
        return {"messages": [await runnable.ainvoke(ASK)]}

    node = anode if is_async else lambda state: {"messages": [runnable.invoke(ASK)]}
    graph = StateGraph(MessagesState).add_node("answer", node).add_edge(START, "answer").compile()
    with get_usage_metadata_callback() as counted:
        if is_async:
            parts = [part async for part in graph.astream({"messages": []}, stream_mode="messages")]
        else:
            parts = list(graph.stream({"messages": []}, stream_mode="messages"))
    message = total(chunk for chunk, _ in parts)
    assert len(parts) > 3
    assert (message.text, len(notes(message))) == (SHOWN, 2)
    assert {metadata["langgraph_node"] for _, metadata in parts} == {"answer"}
    assert counted.usage_metadata["scripted-1"]["total_tokens"] == 30


def test_a_graph_streams_nothing_that_is_tagged_nostream():
    runnable = FullCiteRunnable(Scripted(REPLY), verifier=None).with_config(tags=["nostream"])
    builder = StateGraph(MessagesState).add_node("answer", lambda _: runnable.invoke(ASK) and {})
    graph = builder.add_edge(START, "answer").compile()
    assert list(graph.stream({"messages": []}, stream_mode="messages")) == []


@pytest.mark.filterwarnings("ignore::langchain_core._api.LangChainBetaWarning")
def test_a_graphs_event_stream_has_the_cited_text():
    runnable = FullCiteRunnable(Scripted(REPLY), verifier=None)
    builder = StateGraph(MessagesState).add_node("answer", lambda _: {"messages": [runnable.invoke(ASK)]})
    run = builder.add_edge(START, "answer").compile().stream_events({"messages": []}, version="v3")
    ((deltas, message),) = [(list(stream.text), stream.output) for stream in run.messages]
    assert len(deltas) > 3
    assert "".join(deltas) == message.text == SHOWN
    assert (len(notes(message)), message.usage_metadata["total_tokens"]) == (2, 15)
    assert get_cited_answer(message) == get_cited_answer(run.output)
