from datetime import date

import pytest
from llama_index.core import Document

from fullcite import InputError
from llamaindex_fullcite import FullCitePostprocessor
from tests.llamaindex.parts import HOTELS, LEAVE, QUESTION, ChatLLM, handbook, index_of, node

OLD = "Staff get 20 days of leave."


def versions():
    return [
        node(OLD, "old", version_of="leave", published="2023-01-01"),
        node(LEAVE, "new", version_of="leave", published="2024-01-01"),
    ]


def test_it_works_before_a_built_in_synthesizer():
    index = index_of(Document(text=OLD, metadata={"superseded": True}), LEAVE)
    llm = ChatLLM("25 days.")
    response = index.as_query_engine(llm, node_postprocessors=[FullCitePostprocessor()]).query(QUESTION)
    assert [item.text for item in response.source_nodes] == [LEAVE]
    assert OLD not in llm.prompts[0]


async def test_it_returns_the_callers_nodes_best_first():
    nodes = handbook()
    made = FullCitePostprocessor(higher_is_better=False)
    for kept in (made.postprocess_nodes(nodes), await made.apostprocess_nodes(nodes, query_str=QUESTION)):
        assert kept[0] is nodes[1]
    assert nodes == handbook()
    assert FullCitePostprocessor(min_score=0.95).postprocess_nodes(nodes) == []


def test_its_options_survive_serialisation():
    made = FullCitePostprocessor(as_of=date(2023, 6, 1), version_keys={"effective_date": "published"})
    for each in (made, FullCitePostprocessor.from_json(made.to_json())):
        assert [item.text for item in each.postprocess_nodes(versions())] == [OLD]


def test_a_misspelt_option_fails_at_once():
    with pytest.raises(InputError, match="min_score"):
        FullCitePostprocessor(min_scor=0.5)


@pytest.mark.model
def test_the_gate_reads_the_question():
    made = FullCitePostprocessor(gate=True)
    assert made.postprocess_nodes(handbook(), query_str="What is the cap for hotels?")[0].text == HOTELS
    assert made.postprocess_nodes(handbook(), query_str="Who won the 1998 World Cup?") == []
