"""Prompts, history, and the two chain builders."""

import copy
import pickle

import pytest
from langchain_classic.chains import create_history_aware_retriever, create_retrieval_chain
from langchain_classic.chains.combine_documents import create_stuff_documents_chain
from langchain_core.chat_history import InMemoryChatMessageHistory
from langchain_core.documents import Document
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langchain_core.output_parsers import CommaSeparatedListOutputParser, StrOutputParser
from langchain_core.prompts import ChatPromptTemplate, MessagesPlaceholder, PromptTemplate
from langchain_core.runnables.history import RunnableWithMessageHistory
from langchain_core.tracers.run_collector import RunCollectorCallbackHandler

from fullcite import InputError
from langchain_fullcite import (
    FullCiteRunnable,
    create_cited_documents_chain,
    create_cited_retrieval_chain,
    get_cited_answer,
)
from tests.langchain_adapter.kit import (
    ASK,
    DOCS,
    HANDBOOK,
    REPLY,
    SHOWN,
    STYLES,
    Scripted,
    call,
    handbook_retriever,
    prompt_text,
)

PROMPT = ChatPromptTemplate(
    [
        ("system", "You speak for {company}.\n\n{context}"),
        MessagesPlaceholder("turns", optional=True),
        ("human", "{input}"),
    ]
)
CAP = "Hotels are capped at 150 EUR a night."
CAP_REPLY = f"{CAP} {{doc_id: 1, snippet: capped at 150 EUR a night}}"


@pytest.mark.parametrize("style", STYLES)
async def test_the_retrieval_chain(style):
    runs = RunCollectorCallbackHandler()
    chain = create_cited_retrieval_chain(handbook_retriever(), Scripted(CAP_REPLY), verifier=None)
    output = await call(style, chain, {"input": "The hotel cap?", "user": 7}, {"callbacks": [runs]})
    assert list(output) == ["input", "user", "context", "answer", "cited_answer"]
    assert (type(output["answer"]), output["answer"]) == (str, f"{CAP} [1]")
    answer = get_cited_answer(output)
    (citation,) = answer.citations
    assert citation.doc_id == output["context"][0].id
    assert HANDBOOK[answer.source(citation.doc_id).parent_start + citation.start :].startswith(
        citation.snippet
    )
    assert [run.run_type for run in runs.traced_runs[0].child_runs] == ["retriever", "llm"]
    chain.output_schema.model_validate(output)


@pytest.mark.parametrize("style", STYLES)
async def test_the_documents_chain_fits_the_classic_retrieval_chain(style):
    llm = Scripted(CAP_REPLY)
    chain = create_retrieval_chain(
        handbook_retriever(), create_cited_documents_chain(llm, PROMPT, verifier=None)
    )
    output = await call(style, chain, {"input": "The hotel cap?", "company": "Acme {Ltd}"})
    assert output["answer"] == f"{CAP} [1]"
    assert get_cited_answer(output).citations[0].doc_id == output["context"][0].id
    system, human = llm.prompts[0]
    assert system.text.startswith("You speak for Acme {Ltd}.")
    assert system.text.index(CAP) < system.text.index("snippet:")
    assert human == HumanMessage("The hotel cap?")


def test_the_cited_string_is_a_string():
    text = create_cited_documents_chain(Scripted(REPLY), verifier=None).invoke(ASK)
    assert text == SHOWN
    for same in (copy.deepcopy(text), pickle.loads(pickle.dumps(text))):
        assert get_cited_answer(same) == get_cited_answer(text)
    with pytest.raises(InputError, match="no cited answer"):
        get_cited_answer(text.upper())


def test_the_stuff_chains_own_arguments():
    llm, prompt = Scripted(REPLY), PromptTemplate.from_template("Sum up: {docs}")
    docs = [d.model_copy(update={"metadata": {"author": "Ann", "title": "Unseen"}}) for d in DOCS]
    chain = create_cited_documents_chain(
        llm,
        prompt,
        document_variable_name="docs",
        document_prompt=PromptTemplate.from_template("By {author}: {page_content}"),
        output_parser=StrOutputParser(),
        verifier=None,
    )
    assert get_cited_answer(chain.invoke({"docs": docs})).citations[1].start == 0
    assert "By Ann:" in prompt_text(llm)
    assert "Unseen" not in prompt_text(llm)

    parser = CommaSeparatedListOutputParser()
    assert create_cited_documents_chain(llm, output_parser=parser, verifier=None).invoke(ASK) == [SHOWN]
    with pytest.warns(UserWarning, match="document_separator"):
        create_cited_documents_chain(llm, document_separator="--")


@pytest.mark.parametrize(("prompt", "key"), [(None, "chat_history"), (PROMPT, "turns")])
def test_history_reaches_the_model_as_words_without_markers(prompt, key):
    llm = Scripted(REPLY)
    runnable = FullCiteRunnable(llm, prompt, verifier=None)
    ask = {**ASK, "company": "Acme"}
    history = [
        HumanMessage([{"type": "text", "text": "Rules?"}, {"type": "image", "url": "data:,"}]),
        AIMessage("", tool_calls=[{"name": "search", "args": {}, "id": "1"}]),
        ToolMessage("Old results.", tool_call_id="1"),
        runnable.invoke(ask),
        ("human", "And rows[1]?"),
        {"role": "assistant", "content": "It is free. [unsupported] It is big. [2]"},
    ]
    runnable.invoke({**ask, key: history})
    assert [message.text for message in llm.prompts[1][1:-1]] == [
        "Rules?",
        "Hotels are capped at 150 EUR. Staff get 25 days of leave.",
        "And rows[1]?",
        "It is free. It is big.",
    ]


@pytest.mark.filterwarnings("ignore:.*deprecated")
@pytest.mark.parametrize("style", STYLES)
async def test_a_conversation_with_a_history_aware_retriever(style):
    rephrase = ChatPromptTemplate([MessagesPlaceholder("chat_history"), ("human", "{input}")])
    retriever = create_history_aware_retriever(Scripted("hotel cap"), handbook_retriever(k=1), rephrase)
    llm, history = (
        Scripted("Staff get 25 days of leave each year [1].", CAP_REPLY),
        InMemoryChatMessageHistory(),
    )
    chat = RunnableWithMessageHistory(
        create_cited_retrieval_chain(retriever, llm, verifier=None),
        lambda: history,
        input_messages_key="input",
        history_messages_key="chat_history",
        output_messages_key="answer",
    )
    await call(style, chat, {"input": "How much leave?"})
    output = await call(style, chat, {"input": "And when I travel?"})
    assert output["answer"] == history.messages[-1].text == f"{CAP} [1]"
    assert llm.prompts[1][2].text == "Staff get 25 days of leave each year."


def test_a_wrapped_retriever_still_gets_the_question():
    retriever = handbook_retriever().with_retry().with_config(run_name="search")
    chain = create_cited_retrieval_chain(retriever, Scripted(CAP_REPLY), verifier=None)
    assert chain.invoke({"input": "The hotel cap?"})["answer"] == f"{CAP} [1]"


def test_braces_in_a_document_stay_text():
    llm, text = Scripted("Hello!"), "Use {company} and {0} here."
    FullCiteRunnable(llm, PROMPT, verifier=None).invoke(
        {**ASK, "company": "Acme", "context": [Document(text)]}
    )
    assert text in prompt_text(llm)


def test_schemas_follow_the_prompt():
    documents = create_cited_documents_chain(Scripted(REPLY), PROMPT, verifier=None)
    retrieval = create_cited_retrieval_chain(handbook_retriever(), Scripted(REPLY), PROMPT, verifier=None)
    assert set(documents.get_input_jsonschema()["required"]) == {"company", "context", "input"}
    assert documents.get_output_jsonschema()["type"] == "string"
    assert set(retrieval.get_input_jsonschema()["properties"]) == {"company", "input", "turns"}
    assert set(retrieval.get_output_jsonschema()["required"]) >= {
        "input",
        "context",
        "answer",
        "cited_answer",
    }


def test_mistakes_name_the_remedy():
    llm = Scripted(REPLY)
    with pytest.raises(InputError, match=r"\{context\}"):
        FullCiteRunnable(llm, ChatPromptTemplate([("human", "{input}")]))
    with pytest.raises(InputError, match="system_prompt"):
        FullCiteRunnable(llm, "Be brief. {context}")
    with pytest.raises(InputError, match="company"):
        FullCiteRunnable(llm, PROMPT, verifier=None).invoke(ASK)
    with pytest.raises(InputError, match="as_retriever"):
        create_cited_retrieval_chain(handbook_retriever().vectorstore, llm)
    picture = ChatPromptTemplate([("human", [{"text": "{context}"}, {"image_url": "data:,"}])])
    with pytest.raises(InputError, match="FullCiteAttributor"):
        FullCiteRunnable(llm, picture, verifier=None).invoke(ASK)


def test_a_chain_in_the_models_place_is_named():
    llm, prompt = Scripted(REPLY), ChatPromptTemplate.from_template("{context} {input}")
    ours = create_cited_documents_chain(llm, prompt, verifier=None)
    for chain in (prompt | llm, create_stuff_documents_chain(llm, prompt), ours):
        with pytest.raises(InputError, match="Pass its model"):
            create_cited_retrieval_chain(handbook_retriever(), chain, verifier=None)
    with pytest.raises(InputError, match="must be a dict"):
        create_cited_retrieval_chain(handbook_retriever(), llm, verifier=None).invoke("Leave?")


def test_a_refusal_does_not_show_the_template():
    prompt = ChatPromptTemplate.from_template("Secret rules. {context} Topic: {topic}")
    chain = create_cited_documents_chain(Scripted(REPLY), prompt, verifier=None)
    text = chain.invoke({"topic": "gym fees", "context": []})
    assert get_cited_answer(text).question == "gym fees"
    assert "Secret" not in text
