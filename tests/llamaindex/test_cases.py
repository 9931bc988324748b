"""Faults that users of other citation tools report, in each calling style."""

import pytest

from llamaindex_fullcite import get_cited_answer, to_citation_blocks
from tests.llamaindex.parts import HOTELS, LEAVE, STYLES, handbook, ids, node, respond, synthesizer

pytestmark = pytest.mark.parametrize("style", STYLES)


async def test_a_non_answer_is_a_refusal(style):
    response = await respond(synthesizer("I can't find that in the documents."), style)
    refusal = get_cited_answer(response).refusal
    assert refusal.reason == "model_declined"
    assert str(response).endswith(refusal.message)


async def test_no_nodes_is_a_refusal_without_a_model_call(style):
    made = synthesizer(LEAVE)
    response = await respond(made, style, nodes=[])
    assert get_cited_answer(response).refusal.reason == "no_sources"
    assert str(response) == get_cited_answer(response).text
    assert made._llm.prompts == []


async def test_two_nodes_with_one_id_stay_apart(style):
    nodes = [node(LEAVE, "a b, [c]", 0.9), node(HOTELS, "a b, [c]", 0.8)]
    response = await respond(synthesizer(f"{HOTELS} [2] {LEAVE} [1]"), style, nodes=nodes)
    assert [(item.text, item.score) for item in response.source_nodes] == [(HOTELS, 0.8), (LEAVE, 0.9)]
    assert ids(response) == ["a b, [c]"] * 2
    answer = get_cited_answer(response)
    assert answer.source(answer.citations[0].doc_id).original_id == "a b, [c]"


async def test_shared_nodes_are_not_changed(style):
    nodes, made = handbook(), synthesizer(f"{HOTELS} [2]", f"{LEAVE} [1]")
    first = await respond(made, style, nodes=nodes)
    second = await respond(made, style, nodes=nodes)
    assert nodes == handbook()
    assert (ids(first), ids(second)) == (["hotels", "leave"], ["leave", "hotels"])
    assert "cited_spans" not in second.source_nodes[1].metadata


async def test_nodes_of_an_earlier_response_lose_its_citations(style):
    made = synthesizer(f"{HOTELS} [2]", f"{LEAVE} [2]")
    first = await respond(made, style)
    second = await respond(made, style, nodes=first.source_nodes)
    assert second.source_nodes[1].metadata == {}
    assert "snippet" in str(first.source_nodes[0].metadata)
    assert "claim_start" not in made._llm.prompts[1]


async def test_link_and_page_reach_the_citation(style):
    nodes = [node(LEAVE, url="https://example.com/leave.pdf", page_label="4", file_name="leave.pdf")]
    response = await respond(synthesizer(f"{LEAVE} [1]"), style, nodes=nodes)
    assert "https://example.com/leave.pdf" in get_cited_answer(response).to_markdown()
    (block,) = to_citation_blocks(response)
    assert (block.source, block.title) == ("https://example.com/leave.pdf", "leave.pdf")
    assert block.cited_content.text == LEAVE
    assert block.additional_location_info == {
        "number": 1,
        "page": 4,
        "start": 0,
        "end": len(LEAVE),
        "claim_start": 0,
        "claim_end": len(LEAVE),
    }


async def test_the_answer_rests_on_the_newest_version_and_names_it(style):
    nodes = [
        node("Staff get 20 days of leave.", "old", version_of="leave", effective_date="2023-01-01"),
        node(LEAVE, "new", version_of="leave", effective_date="2024-01-01"),
    ]
    made = synthesizer(f"{LEAVE} [2]")
    response = await respond(made, style, nodes=nodes)
    assert ids(response) == ["new", "old"]
    assert "2024" in str(response)
    assert "20 days" not in made._llm.prompts[0]
