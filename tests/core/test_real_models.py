"""The whole pipeline on real models: a small chat model, the NLI verifier and the reranker."""

import pytest

from fullcite import Citer, LocalModel, Source, cite

pytestmark = pytest.mark.model

SOURCES = [
    Source(id="hotels", text="Hotel stays are capped at 150 EUR per night. Book through the travel desk."),
    Source(id="leave", text="Full-time staff get 25 days of paid annual leave per year."),
]
QUESTION = "How many days of annual leave do full-time staff get?"


@pytest.fixture(scope="module")
def model():
    return LocalModel("HuggingFaceTB/SmolLM2-135M-Instruct", max_tokens=64)


def test_constrained_gives_a_verified_quote(model):
    answer = Citer(model).answer(QUESTION, SOURCES)
    claim = answer.claims[0]
    assert (answer.strategy, claim.status) == ("constrained", "supported")
    assert "25 days" in claim.text
    assert (claim.citations[0].doc_id, claim.citations[0].method) == ("leave", "exact")
    assert "{doc_id: 2, snippet: " in answer.raw_output


@pytest.mark.parametrize("strategy", ["prompt", "posthoc", "pointer"])
def test_whatever_the_model_writes_is_cited_or_marked(model, strategy):
    answer = Citer(model, strategy, max_attempts=1).answer(QUESTION, SOURCES)
    assert answer.raw_output
    assert answer.usage.output_tokens > 0
    assert "{doc_id" not in answer.text
    for claim in answer.claims:
        assert bool(claim.citations) == (claim.status in ("supported", "partial"))
    for citation in answer.citations:
        assert answer.source(citation.doc_id).text[citation.start : citation.end] == citation.snippet


def test_the_gate_refuses_before_the_model_is_asked(model):
    answer = Citer(model, gate=True).answer("Who won the World Cup?", SOURCES)
    assert (answer.refusal.reason, answer.usage.calls) == ("weak_retrieval", 0)


def test_an_invented_answer_is_refused():
    answer = Citer(lambda messages: "Yes, the gym is free. [1]").answer("Is the gym free?", SOURCES)
    assert (answer.refusal.reason, answer.attempts, answer.citations) == ("nothing_supported", 2, [])


def test_existing_text_gets_a_verdict_for_each_sentence():
    text = "Hello! Full-time staff have 25 days of annual leave. Hotel stays are capped at 200 EUR a night."
    claims = cite(text, SOURCES).claims
    assert [claim.status for claim in claims] == ["not_needed", "supported", "contradicted"]
    assert "150 EUR" in claims[2].conflicts[0].snippet


def test_reading_ahead_changes_no_verdict():
    text = "Full-time staff have 25 days of annual leave. Hotel stays are capped at 200 EUR a night."
    citer = Citer(lambda messages: text, max_attempts=1)
    *_, done = citer.stream(QUESTION, SOURCES)
    assert done.answer == citer.answer(QUESTION, SOURCES)


def test_one_model_writes_and_judges_a_stream(model):
    citer = Citer(model, "posthoc", "llm", max_attempts=1)
    *_, done = citer.stream("What are the rules for leave, and for hotels? Use two sentences.", SOURCES)
    assert done.answer.usage.calls > 1
    assert not any("raised" in warning for warning in done.answer.warnings)
