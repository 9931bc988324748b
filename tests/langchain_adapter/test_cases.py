"""Faults that users of other citation tools report, as they would show in LangChain."""

import copy

import pytest
from langchain_core.documents import Document

from langchain_fullcite import FullCiteRunnable, get_cited_answer
from tests.langchain_adapter.kit import (
    DOCS,
    HOTELS,
    LEAVE,
    Scripted,
    cited,
    ending,
    notes,
    prompt_text,
    total,
)

DAYS, CAP = LEAVE.page_content, HOTELS.page_content


def ask(reply, context=DOCS, llm=None, **inputs):
    """The message, after checking that its stream adds up to it and that the documents are unchanged."""
    runnable = FullCiteRunnable(llm or Scripted(reply, size=3), verifier=None, max_attempts=1)
    inputs = {"input": "What are the rules?", "context": context, **inputs}
    before = copy.deepcopy(inputs)
    message = runnable.invoke(inputs)
    assert total(runnable.stream(inputs)).content == message.content
    assert inputs == before
    return message


@pytest.mark.parametrize(
    "metadata",
    [
        {"finish_reason": "length"},
        {"finish_reason": "MAX_TOKENS"},
        {"stop_reason": "max_tokens"},
        {"done_reason": "length"},
        {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}},
    ],
)
@pytest.mark.parametrize("tail", [" {doc_id: 1, snippet: Staff get 2", ""])
def test_cut_off_at_the_token_limit(metadata, tail):
    message = ask([DAYS + tail, ending(**metadata)])
    assert message.text == f"{DAYS} [1]"
    assert get_cited_answer(message).truncated


def test_a_non_answer_is_a_refusal():
    runnable = FullCiteRunnable(Scripted("I can't find that in the documents."), verifier=None)
    inputs = {"input": "Is the gym free?", "context": DOCS}
    for message in (runnable.invoke(inputs), total(runnable.stream(inputs))):
        assert (get_cited_answer(message).refusal.reason, notes(message)) == ("model_declined", [])


@pytest.mark.parametrize(
    ("fields", "own_id"),
    [({}, None), ({"metadata": {"source": "rules.md"}}, None), ({"id": "a, [b] c"}, "a, [b] c")],
)
def test_ids_are_distinct_and_the_users_own(fields, own_id):
    first, second = (
        n["extras"] for n in notes(ask(f"{DAYS} [1] {CAP} [2]", [Document(t, **fields) for t in (DAYS, CAP)]))
    )
    assert first["doc_id"] != second["doc_id"]
    assert (first["doc_id"], second.get("original_id")) == (own_id or "1", own_id)


@pytest.mark.parametrize("start_index", [-1, None, "7"])
def test_a_splitters_unknown_offset_is_not_passed_on(start_index):
    (note,) = notes(ask(DAYS, [Document(f"Hi. {DAYS}", metadata={"start_index": start_index})]))
    assert note["extras"]["source_start"] == 4
    assert "document_start" not in note["extras"]


def test_a_link_and_a_page_reach_the_rendered_citation():
    message = ask(DAYS, [Document(DAYS, metadata={"url": "https://hr.example/rules", "page_label": "iv"})])
    assert (notes(message)[0]["url"], notes(message)[0]["extras"]["page"]) == (
        "https://hr.example/rules",
        "iv",
    )
    markdown = get_cited_answer(message).to_markdown()
    assert "https://hr.example/rules" in markdown
    assert "iv" in markdown


def test_a_marker_from_the_last_turn_never_means_its_source():
    history = [("human", "Leave?"), ask(f"{DAYS} [1]", [LEAVE])]
    message = ask(f"{DAYS} [1] {CAP}", [HOTELS], chat_history=history)
    assert message.text == f"{DAYS} [unsupported] {CAP} [1]"
    assert cited(message) == [(CAP, "hotels")]


def test_the_answer_rests_on_the_current_version_and_names_it():
    versions = [
        Document(
            f"Staff get {days} days of leave.",
            id=year,
            metadata={"version_of": "leave", "effective_date": f"{year}-01-01"},
        )
        for year, days in (("2023", 20), ("2024", 25))
    ]
    llm = Scripted(DAYS)
    message = ask(None, versions, llm)
    assert "20 days" not in prompt_text(llm)
    assert cited(message) == [(DAYS, "2024")]
    assert "2024-01-01" in message.text
    assert cited(ask("Staff get 20 days of leave.", versions, as_of="2023-06-01"))[0][1] == "2023"
