"""A real splitter and vector store, with a real model in this process and behind a real server."""

import openai
import pytest
from llama_index.core import ChatPromptTemplate, Document
from llama_index.core.callbacks import CallbackManager, TokenCountingHandler
from llama_index.core.llms import ChatMessage
from llama_index.core.node_parser import SentenceSplitter
from llama_index.core.query_engine import RetrieverQueryEngine
from llama_index.llms.openai_like import OpenAILike

from llamaindex_fullcite import (
    FullCiteChatEngine,
    FullCitePostprocessor,
    FullCiteQueryEngine,
    FullCiteSynthesizer,
    get_cited_answer,
)
from tests.llamaindex.parts import HOTELS, LEAVE, QUESTION, index_of

pytestmark = pytest.mark.model

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TEXT = f"{HOTELS} Book them through the travel desk.\n\n\n{LEAVE} Unused days lapse in March."
# Left to itself, so small a model often declines. It does repeat an answer, however the prompt is worded.
DRILL = [ChatMessage(QUESTION), ChatMessage(LEAVE, role="assistant")] * 3
DRILLED = ChatPromptTemplate(
    [ChatMessage("{context_str}", role="system"), *DRILL, ChatMessage("{query_str}")]
)


@pytest.fixture(scope="module")
def index():
    return index_of(Document(text=TEXT), transformations=[SentenceSplitter(chunk_size=20, chunk_overlap=0)])


def check_cited(response):
    answer = get_cited_answer(response)
    assert answer.citations, answer.raw_output
    assert "[1]" in str(response)
    assert "doc_id" not in str(response)
    for span in response.source_nodes[0].metadata["cited_spans"]:
        assert TEXT[span["document_start"] : span["document_end"]] == span["snippet"]
    assert LEAVE in response.source_nodes[0].text
    return answer


def served(url, **fields):
    # The prompt cache changes the arithmetic a little, and with it sometimes the reply.
    settings = {
        "is_chat_model": True,
        "max_tokens": 40,
        "additional_kwargs": {"extra_body": {"cache_prompt": False}},
    }
    return OpenAILike(model="m", api_base=url, api_key="k", **{**settings, **fields})


@pytest.mark.parametrize(("server", "strategy"), [("llama.cpp", "constrained"), (None, "posthoc")])
async def test_openai_like_on_llama_server(index, llama_server, server, strategy):
    def engine(**options):
        return FullCiteQueryEngine.from_args(
            index,
            served(llama_server),
            citation_qa_template=DRILLED,
            server=server,
            strategy=strategy,
            verifier=None,
            max_attempts=1,
            **options,
        )

    whole = engine().query(QUESTION)
    assert check_cited(whole).usage.input_tokens > 100
    stream = await engine(streaming=True).aquery(QUESTION)
    assert "".join([part async for part in stream.async_response_gen()]) == str(whole)


def test_llama_server_obeys_the_schema(index, llama_server):
    engine = FullCiteQueryEngine.from_args(
        index, served(llama_server), server="openai", strategy="pointer", verifier=None, max_attempts=1
    )
    assert get_cited_answer(engine.query(QUESTION)).raw_output.lstrip("{ \n").startswith('"sentences"')


def test_the_completion_endpoint_takes_the_grammar(index, llama_server):
    llm = served(llama_server, is_chat_model=False)
    engine = FullCiteQueryEngine.from_args(index, llm, server="llama.cpp", verifier=None, streaming=True)
    answer = get_cited_answer(engine.query(QUESTION).get_response())
    assert answer.raw_output.strip()
    assert answer.strategy == engine.citer.strategy


def test_a_timeout_of_the_real_server_is_the_clients_error(index, llama_server):
    engine = FullCiteQueryEngine.from_args(
        index, served(llama_server, timeout=0.005, max_retries=0), verifier=None
    )
    with pytest.raises(openai.APITimeoutError):
        engine.query(QUESTION)


def test_chat_on_llama_server(index, llama_server):
    engine = FullCiteChatEngine(
        index.as_retriever(), served(llama_server), prefix_messages=DRILL, verifier=None, max_attempts=1
    )
    check_cited(engine.chat(QUESTION))
    response = engine.stream_chat("When do unused days lapse?")
    assert "".join(response.response_gen) == engine.chat_history[3].content


async def test_huggingface_llm_is_constrained_and_reaches_its_callbacks(index):
    from llama_index.llms.huggingface import HuggingFaceLLM

    from fullcite import hub

    model, tokenizer, _ = hub.load(MODEL, "AutoModelForCausalLM")
    tokens = TokenCountingHandler(tokenizer=str.split)
    llm = HuggingFaceLLM(model=model, tokenizer=tokenizer, max_new_tokens=60)
    options = {"verifier": None, "max_attempts": 1, "callback_manager": CallbackManager([tokens])}
    whole = FullCiteQueryEngine.from_args(index, llm, **options).query(QUESTION)
    answer = check_cited(whole)
    assert (answer.strategy, answer.citations[0].method) == ("constrained", "exact")
    assert answer.raw_output in tokens.llm_token_counts[0].completion

    stream = await FullCiteQueryEngine.from_args(index, llm, streaming=True, **options).aquery(QUESTION)
    assert str(await stream.get_response()) == str(whole)


@pytest.mark.parametrize("is_local", [False, True], ids=["server", "local"])
def test_the_postprocessor_and_the_synthesizer(llama_server, is_local):
    versions = [
        Document(text=text, metadata={"version_of": "leave", "effective_date": day})
        for text, day in [("Staff get 20 days of leave.", "2023-01-01"), (LEAVE, "2024-01-01")]
    ]
    made = FullCiteSynthesizer(MODEL if is_local else served(llama_server), verifier=None, max_attempts=1)
    engine = RetrieverQueryEngine(index_of(*versions).as_retriever(), made, [FullCitePostprocessor()])
    response = engine.query(QUESTION)
    assert [item.text for item in response.source_nodes] == [LEAVE]
    assert get_cited_answer(response).usage.output_tokens > 0


def test_a_hub_name(index):
    engine = FullCiteQueryEngine.from_args(index, MODEL, verifier=None, max_attempts=1)
    assert check_cited(engine.query(QUESTION)).strategy == "constrained"
