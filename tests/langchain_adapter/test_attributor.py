import pytest
from langchain_classic.chains import create_retrieval_chain
from langchain_classic.chains.combine_documents import create_stuff_documents_chain
from langchain_core.messages import AIMessage
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.tracers.run_collector import RunCollectorCallbackHandler

from fullcite import InputError
from langchain_fullcite import FullCiteAttributor, get_cited_answer
from tests.langchain_adapter.kit import DOCS, STYLES, Agreeable, Scripted, call, handbook_retriever

TEXT = "Hotels are capped at 150 EUR a night. The gym is free."


def classic_chain(llm):
    prompt = ChatPromptTemplate([("system", "{context}"), ("human", "{input}")])
    return create_retrieval_chain(handbook_retriever(), create_stuff_documents_chain(llm, prompt))


@pytest.mark.parametrize("style", STYLES)
async def test_cites_an_existing_chain_unchanged(style):
    llm = Scripted(TEXT)
    chain = classic_chain(llm) | FullCiteAttributor(verifier=Agreeable())
    output = await call(style, chain, {"input": "The hotel cap?"})
    answer = get_cited_answer(output)
    assert (output["answer"], answer.text, answer.question) == (TEXT, TEXT, "The hotel cap?")
    assert [claim.status for claim in answer.claims] == ["supported", "unsupported"]
    assert answer.citations[0].doc_id == output["context"][0].id
    assert len(llm.prompts) == 1
    chain.output_schema.model_validate(output)


def test_the_stream_passes_through_as_it_comes():
    llm = Scripted(TEXT)
    stream = (classic_chain(llm) | FullCiteAttributor(verifier=None)).stream({"input": "The hotel cap?"})
    assert next(chunk["answer"] for chunk in stream if "answer" in chunk) == "Hote"
    assert not llm.ended
    assert list(list(stream)[-1]) == ["cited_answer"]


@pytest.mark.parametrize("style", STYLES)
async def test_other_keys_a_message_and_a_judge(style):
    judge, runs = Scripted("no verdicts"), RunCollectorCallbackHandler()
    attributor = FullCiteAttributor(model=judge, verifier="llm", answer_key="result", context_key="docs")
    message = AIMessage(
        [{"type": "reasoning", "reasoning": "Hm."}, {"type": "text", "text": DOCS[0].page_content}]
    )
    output = await call(style, attributor, {"result": message, "docs": DOCS}, {"callbacks": [runs]})
    assert output["result"] is message
    assert [(c.status, c.citations[0].doc_id) for c in output["cited_answer"].claims] == [
        ("unverified", "leave")
    ]
    assert [run.name for run in runs.traced_runs[0].child_runs] == ["Scripted"]


def test_never_refuses():
    output = FullCiteAttributor(verifier=None).invoke({"answer": "The gym is free.", "context": DOCS})
    assert (output["cited_answer"].text, output["cited_answer"].refusal) == ("The gym is free.", None)


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize(
    ("values", "cause"),
    [(TEXT, "must be a dict"), ({"answer": TEXT}, "'context'"), ({"answer": 3, "context": []}, "string or")],
)
async def test_bad_input_names_the_cause(style, values, cause):
    with pytest.raises(InputError, match=cause):
        await call(style, FullCiteAttributor(verifier=None), values)
