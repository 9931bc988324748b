"""LlamaIndex and LangSmith get the scores that `Scorer` gives."""

from functools import partial
from types import SimpleNamespace
from uuid import uuid4

import pytest
from langchain_core.documents import Document
from langchain_core.language_models import FakeListChatModel
from langchain_core.runnables import RunnableLambda
from langsmith import tracing_context
from langsmith.evaluation import run_evaluator
from llama_index.core.evaluation import BatchEvalRunner
from llama_index.core.query_engine import CitationQueryEngine

from fullcite import InputError, cite
from fullcite.evaluation import Scorer, langsmith_evaluator
from langchain_fullcite import create_cited_retrieval_chain
from llamaindex_fullcite import FullCiteQueryEngine, get_cited_answer
from llamaindex_fullcite.evaluator import FullCiteEvaluator
from tests.evaluation.logs import HOTELS, LEAVE, LOG, MEALS, CountingJudge, scores
from tests.fakes import WordVerifier
from tests.llamaindex.parts import QUESTION, ChatLLM, index_of

REPLY = "Staff get 25 days of leave [1]. Parking is free for all."


async def test_strings_in_llamaindex():
    evaluator, record = FullCiteEvaluator(verifier=WordVerifier(), threshold=0.5), LOG[2]
    arguments = record["query"], record["pred"], [LEAVE, HOTELS, MEALS]
    result = await evaluator.aevaluate(*arguments, reference="Meals are paid.")
    assert result.scores == scores(record | {"reference": "Meals are paid."})
    assert (result.score, result.passing) == (1 / 3, False)
    assert result.feedback == "unknown_source: Taxis are paid.\nunsupported: Dogs may visit."
    assert not FullCiteEvaluator("contradicted", verifier=None).evaluate("Q", LOG[1]["pred"], [LEAVE]).passing


async def test_query_engines_in_a_batch():
    runner = BatchEvalRunner({"citations": FullCiteEvaluator(verifier=WordVerifier())})
    index = index_of(LEAVE)
    theirs = CitationQueryEngine.from_args(index, llm=ChatLLM(REPLY))
    ours = FullCiteQueryEngine.from_args(index, llm=ChatLLM(REPLY), verifier=None)
    responses = [await theirs.aquery(QUESTION), await ours.aquery(QUESTION)]
    found = await runner.aevaluate_responses([QUESTION] * 2, responses)
    assert [result.score for result in found["citations"]] == [1 / 2, 1 / 2]
    assert found["citations"][1].scores == scores(get_cited_answer(responses[1]))


def test_no_score_is_an_invalid_result_in_llamaindex():
    evaluator = FullCiteEvaluator("has_25", verifier=None, judges=[CountingJudge(failing=[None])])
    result = evaluator.evaluate("Q", REPLY, [LEAVE])
    assert (result.score, result.passing, result.invalid_reason) == (None, None, "TimeoutError: too slow")
    with pytest.raises(InputError, match="contexts"):
        evaluator.evaluate("Q", REPLY)


def chain_output():
    retriever = RunnableLambda(lambda _: [Document(LEAVE, id="leave")])
    chain = create_cited_retrieval_chain(retriever, FakeListChatModel(responses=[REPLY]), verifier=None)
    return chain.invoke({"input": QUESTION})


@pytest.mark.parametrize(
    "outputs",
    [
        lambda: {"answer": REPLY, "context": [Document(LEAVE, id="leave")]},
        lambda: {"output": cite(REPLY, [{"id": "leave", "text": LEAVE}], verifier=None)},
        chain_output,
    ],
)
def test_langsmith_calls_it(outputs):
    evaluator = run_evaluator(partial(langsmith_evaluator, scorer=Scorer(WordVerifier())))
    run = SimpleNamespace(id=uuid4(), outputs=outputs(), session_id=None)
    labels = {"answer": LEAVE, "gold_doc_ids": ["leave"]}
    example = SimpleNamespace(id=uuid4(), inputs={"question": QUESTION}, outputs=labels, attachments={})
    with tracing_context(enabled=False):
        found = {result.key: result.score for result in evaluator.evaluate_run(run, example)["results"]}
    assert (found["groundedness"], found["doc_f1"]) == (1 / 2, 1)
    assert found["answer_rouge_l"] == pytest.approx(2 * 6 / (6 + 11))
