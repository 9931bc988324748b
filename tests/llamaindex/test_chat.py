import gc

import pytest
from llama_index.core.chat_engine import CondenseQuestionChatEngine
from llama_index.core.llms import ChatMessage
from llama_index.core.memory import Memory
from llama_index.core.postprocessor import SimilarityPostprocessor
from llama_index.core.prompts import PromptTemplate, RichPromptTemplate

from fullcite import InputError, ModelError
from llamaindex_fullcite import FullCiteChatEngine, FullCiteQueryEngine, get_cited_answer
from tests.llamaindex.parts import (
    HOTELS,
    LEAVE,
    QUESTION,
    STYLES,
    ChatLLM,
    FixedRetriever,
    handbook,
    ids,
    index_of,
)

CITED = f"{LEAVE} [1]"
EARLIER = [ChatMessage(QUESTION, role="user"), ChatMessage(CITED, role="assistant")]
each_style = pytest.mark.parametrize("style", STYLES)


def engine(llm, retriever=None, **options):
    return FullCiteChatEngine.from_defaults(
        retriever or FixedRetriever(handbook()), llm, verifier=None, **options
    )


async def say(made, style, message):
    if style == "sync":
        return made.chat(message)
    if style == "async":
        return await made.achat(message)
    if style == "stream":
        response = made.stream_chat(message)
        shown = "".join(response.response_gen)
    else:
        response = await made.astream_chat(message)
        shown = "".join([part async for part in response.async_response_gen()])
    assert shown == str(response)
    return response


@each_style
async def test_a_follow_up_is_condensed_and_never_cites_the_first_turns_source(style):
    llm = ChatLLM(CITED, "<think>Hm.</think>What are hotels capped at?", f"{HOTELS} [1]")
    made = engine(llm, index_of(LEAVE, HOTELS).as_retriever(similarity_top_k=1))
    first = await say(made, style, QUESTION)
    second = await say(made, style, "And the other limit?")

    assert [citation.snippet for citation in get_cited_answer(first).citations] == [LEAVE]
    assert [citation.snippet for citation in get_cited_answer(second).citations] == [HOTELS]
    assert second.source_nodes[0].metadata["cited_spans"][0]["snippet"] == HOTELS
    assert second.sources[0].raw_input == {"message": "What are hotels capped at?"}
    for prompt in llm.prompts[1:]:
        assert LEAVE in prompt
        assert CITED not in prompt
        assert "And the other limit?" in prompt
    assert [message.content for message in made.chat_history] == [
        *(QUESTION, CITED),
        *("And the other limit?", f"{HOTELS} [1]"),
    ]
    made.reset()
    assert made.chat_history == []


@each_style
async def test_the_built_in_condense_question_engine_keeps_the_citations(style):
    llm = ChatLLM(f"{HOTELS} [2]")
    query_engine = FullCiteQueryEngine(FixedRetriever(handbook()), llm, verifier=None)
    response = await say(CondenseQuestionChatEngine.from_defaults(query_engine, llm=llm), style, "Hotels?")
    assert str(response) == f"{HOTELS} [1]"
    assert get_cited_answer(response).citations[0].doc_id == "hotels"
    # LlamaIndex does not copy the nodes of an async stream.
    assert ids(response.sources[0].raw_output if style == "astream" else response) == ["hotels", "leave"]


def test_history_memory_and_skip_condense():
    memory, retriever, llm = Memory.from_defaults(), FixedRetriever(handbook()), ChatLLM(CITED)
    made = engine(llm, retriever, memory=memory, chat_history=EARLIER, skip_condense=True)
    made.chat("Sure?")
    assert (retriever.queries, len(memory.get_all())) == (["Sure?"], 4)
    made.chat("Again?", chat_history=[])
    assert QUESTION in llm.prompts[0]
    assert QUESTION not in llm.prompts[1]
    assert len(EARLIER) == 2


@pytest.mark.parametrize(
    "context_prompt",
    [
        "Acme documents: {context_str}",
        PromptTemplate("{firm} documents: {context_str}", firm="Acme"),
        RichPromptTemplate("Acme documents: {{ context_str }}"),
    ],
)
def test_own_prompts(context_prompt):
    llm = ChatLLM("Leave?", CITED)
    made = engine(
        llm,
        chat_history=EARLIER,
        system_prompt="Be brief.",
        context_prompt=context_prompt,
        condense_prompt="Merge {chat_history} and {question}",
        node_postprocessors=[SimilarityPostprocessor(similarity_cutoff=0.85)],
    )
    assert ids(made.chat("Is it {context_str}?")) == ["leave"]
    assert llm.prompts[0].startswith("user: Merge")
    assert llm.prompts[1].startswith("system: Be brief.\n\nAcme documents: ")
    assert LEAVE in llm.prompts[1].partition("user:")[0]
    assert llm.prompts[1].endswith("user: Is it {context_str}?")


def test_an_empty_condensed_question_gives_way_to_the_message():
    retriever = FixedRetriever(handbook())
    engine(ChatLLM("", CITED), retriever, chat_history=EARLIER).chat("Sure?")
    assert retriever.queries == ["Sure?"]


@each_style
@pytest.mark.parametrize(
    ("reply", "error"), [(["Staff get ", TimeoutError()], TimeoutError), ("", ModelError)]
)
async def test_a_failed_turn_is_not_remembered(style, reply, error):
    made = engine(ChatLLM(reply))
    with pytest.raises(error):
        await say(made, style, QUESTION)
    assert made.chat_history == []


def test_a_broken_stream_keeps_its_text():
    response = engine(ChatLLM(["Staff get 25 ", TimeoutError()])).stream_chat(QUESTION)
    with pytest.raises(TimeoutError):
        response.print_response_stream()
    assert str(response).strip() == "Staff get 25"
    assert isinstance(response.exception, TimeoutError)


@pytest.mark.parametrize("how", ["close", "drop"])
def test_leaving_a_stream_stops_the_model(how):
    llm = ChatLLM(f"{CITED} " * 50)
    response = engine(llm).stream_chat(QUESTION)
    next(response.response_gen)
    assert llm.open_calls == 1
    gc.disable()
    try:
        if how == "close":
            response.response_gen.close()
        else:
            del response
        assert llm.open_calls == 0
    finally:
        gc.enable()


def test_mistakes_are_reported():
    with pytest.raises(InputError, match="as_retriever"):
        engine(ChatLLM(CITED), index_of(LEAVE))
    with pytest.raises(InputError, match="some words"):
        engine(ChatLLM(CITED)).chat(" ")
    with pytest.warns(UserWarning, match="context_refine_prompt"):
        engine(ChatLLM(CITED), context_refine_prompt="x")


def test_it_takes_the_context_engines_arguments():
    llm, prefix = ChatLLM(LEAVE), [ChatMessage("Be kind.", role="system")]
    engine = FullCiteChatEngine.from_defaults(
        FixedRetriever(handbook()),
        llm,
        prefix_messages=prefix,
        context_template="Acme: {context_str}",
        verifier=None,
    )
    engine.chat(QUESTION)
    (prompt,) = llm.prompts
    assert "Be kind." in prompt
    assert "Acme: " in prompt
    assert len(engine.chat_history) == 2
