"""A real splitter and vector store, with `ChatOpenAI` on llama.cpp's server and with local weights."""

import openai
import pytest
from langchain.agents import create_agent
from langchain_core.callbacks import get_usage_metadata_callback
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.runnables import RunnablePassthrough
from langchain_openai import ChatOpenAI

from fullcite import InputError
from langchain_fullcite import (
    FullCiteMiddleware,
    FullCiteRunnable,
    create_cited_retrieval_chain,
    get_cited_answer,
)
from tests.langchain_adapter.kit import HANDBOOK, STYLES, Scripted, call, handbook_retriever, notes, total

pytestmark = pytest.mark.model

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
QUESTION = "How many days of leave do staff get?"
# Left to itself, so small a model often declines. It does repeat an answer, however the prompt is worded.
DRILL = [("user", QUESTION), ("assistant", "Staff get 25 days of leave each year.")] * 3
# The prompt cache changes the arithmetic a little, and with it sometimes the reply.
SETTINGS = {"max_tokens": 40, "stream_usage": True, "extra_body": {"cache_prompt": False}}


def served(url, **settings):
    return ChatOpenAI(model="m", base_url=url, api_key="none", **SETTINGS, **settings)


def check(answer):
    assert answer.citations, answer.raw_output
    for citation in answer.citations:
        start = answer.source(citation.doc_id).parent_start + citation.start
        assert HANDBOOK[start : start + len(citation.snippet)] == citation.snippet
    assert answer.usage.input_tokens > answer.usage.output_tokens > 0


@pytest.mark.parametrize(
    ("strategy", "style"),
    [("posthoc", "invoke"), ("posthoc", "astream"), ("constrained", "stream"), ("pointer", "ainvoke")],
)
async def test_chat_openai_on_llama_server(llama_server, strategy, style):
    options = {"server": "llama.cpp", "strategy": strategy, "verifier": None, "max_attempts": 1}
    chain = create_cited_retrieval_chain(handbook_retriever(k=1), served(llama_server), **options)
    history = [] if strategy == "pointer" else DRILL
    output = await call(style, chain, {"input": QUESTION, "chat_history": history})
    check(output["cited_answer"])
    assert "[1]" in output["answer"]
    assert output["cited_answer"].raw_output.startswith("{") == (strategy == "pointer")


async def test_the_runnable_streams_what_it_gives_whole(llama_server):
    runnable = FullCiteRunnable(served(llama_server), server="llama.cpp", verifier=None, max_attempts=1)
    chain = {
        "context": handbook_retriever(k=1),
        "input": RunnablePassthrough(),
        "chat_history": lambda _: DRILL,
    } | runnable
    whole, summed = chain.invoke(QUESTION), await call("astream", chain, QUESTION)
    assert get_cited_answer(whole).raw_output == get_cited_answer(summed).raw_output
    assert notes(whole) == notes(summed) != []
    assert whole.usage_metadata["output_tokens"] == summed.usage_metadata["output_tokens"] > 0


def test_a_timeout_of_the_real_server_is_the_clients_error(llama_server):
    llm = served(llama_server, timeout=0.005, max_retries=0)
    with pytest.raises(openai.APITimeoutError):
        create_cited_retrieval_chain(handbook_retriever(), llm, verifier=None).invoke({"input": QUESTION})


def test_the_default_verifier_supports_and_rejects():
    llm = Scripted("Each year, staff have 25 days of leave. Hotels are capped at 400 EUR a night.")
    chain = create_cited_retrieval_chain(handbook_retriever(k=3), llm)
    true, false = total(chain.stream({"input": "What are the rules?"}))["cited_answer"].claims
    assert (true.status, false.status.failed) == ("supported", True)


def test_an_agent_on_llama_server(llama_server):
    # A model this small calls no tools, so the search is given.
    documents = handbook_retriever(k=1).invoke(QUESTION)
    messages = [
        AIMessage("", tool_calls=[{"name": "search", "args": {}, "id": "1"}]),
        ToolMessage(documents[0].page_content, artifact=documents, tool_call_id="1"),
        ("user", f"{documents[0].page_content}\n{QUESTION}"),
    ]
    agent = create_agent(served(llama_server), middleware=[FullCiteMiddleware(verifier=None)])
    message = agent.invoke({"messages": messages})["messages"][-1]
    assert notes(message)[0]["extras"]["doc_id"] == documents[0].id


async def test_a_hugging_face_pipeline_is_constrained():
    from langchain_huggingface import ChatHuggingFace, HuggingFacePipeline

    settings = {"max_new_tokens": 48, "do_sample": False}
    pipeline = HuggingFacePipeline.from_model_id(MODEL, "text-generation", pipeline_kwargs=settings)
    runnable = FullCiteRunnable(ChatHuggingFace(llm=pipeline), verifier=None, max_attempts=1)
    inputs = {"input": QUESTION, "context": handbook_retriever().invoke(QUESTION)}
    with get_usage_metadata_callback() as counted:
        messages = [await call(style, runnable, inputs) for style in STYLES]
    answer = get_cited_answer(messages[0])
    check(answer)
    assert (answer.strategy, answer.citations[0].method) == ("constrained", "exact")
    assert all(message.content == messages[0].content for message in messages)
    assert counted.usage_metadata[MODEL]["output_tokens"] == 4 * answer.usage.output_tokens

    assert (
        FullCiteRunnable(pipeline.bind(skip_prompt=True), verifier=None).citer.model.info.max_output_tokens
        == 48
    )
    with pytest.raises(InputError, match="pipeline_kwargs"):
        FullCiteRunnable(pipeline.bind(stop=["x"]))


def test_a_hub_name():
    chain = create_cited_retrieval_chain(handbook_retriever(), MODEL, verifier=None, max_attempts=1)
    check(chain.invoke({"input": QUESTION})["cited_answer"])
