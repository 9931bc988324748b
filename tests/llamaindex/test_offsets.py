"""Offsets in the parent document are right, or absent."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from llama_index.core import Document
from llama_index.core.ingestion import run_transformations
from llama_index.core.node_parser import (
    HierarchicalNodeParser,
    MarkdownNodeParser,
    SentenceSplitter,
    SentenceWindowNodeParser,
)
from llama_index.core.postprocessor import MetadataReplacementPostProcessor
from llama_index.core.schema import NodeWithScore, TextNode
from llama_index.core.storage.docstore import SimpleDocumentStore

from llamaindex_fullcite import FullCiteQueryEngine, get_cited_answer, to_citation_blocks
from llamaindex_fullcite.nodes import read_nodes
from tests.llamaindex.parts import ChatLLM, index_of, synthesizer

ROOMS = " ".join(f"Room {number} has {number * 7} seats." for number in range(1, 60))
SECTIONS = "".join(f"# {name}\n\n{ROOMS.replace('Room', name)}\n\n" for name in ("Hall", "Lab", "Shed"))


def splitter(size=64, overlap=16):
    return SentenceSplitter(chunk_size=size, chunk_overlap=overlap)


def starts(nodes, **options):
    """Each node as if it alone had been retrieved."""
    return [read_nodes([node], **options)[0].source.parent_start for node in nodes]


def store_of(*nodes):
    docstore = SimpleDocumentStore()
    docstore.add_documents(nodes)
    return docstore


def test_the_last_chunk_needs_the_one_before_it():
    nodes = splitter()([Document(text=ROOMS)])
    right = [ROOMS.index(node.text) for node in nodes]
    assert starts(nodes) == [*right[:-1], None]
    assert starts(nodes, docstore=store_of(*nodes)) == right
    assert [passage.source.parent_start for passage in read_nodes(nodes)] == right


@pytest.mark.parametrize("chunk_size", [None, 30])
@pytest.mark.parametrize("sentence", ["Room 30 has 210 seats.", "Room 59 has 413 seats."])
def test_a_query_gives_offsets_in_the_document(sentence, chunk_size):
    index = index_of(Document(text=ROOMS, id_="rooms"), transformations=[splitter()])
    engine = FullCiteQueryEngine.from_args(
        index, ChatLLM(sentence), verifier=None, similarity_top_k=20, citation_chunk_size=chunk_size
    )
    response = engine.query(sentence)
    span = response.source_nodes[0].metadata["cited_spans"][0]
    assert ROOMS[span["document_start"] : span["document_end"]] == sentence
    assert to_citation_blocks(response)[0].additional_location_info["document_start"] == ROOMS.index(sentence)
    assert get_cited_answer(response).sources[0].parent_id == "rooms"


@pytest.mark.parametrize(
    "parsers",
    [
        [MarkdownNodeParser(), splitter()],
        [HierarchicalNodeParser.from_defaults(chunk_sizes=[512, 128], chunk_overlap=0)],
    ],
)
def test_chunks_of_chunks_get_no_wrong_offset(parsers):
    document = Document(text=SECTIONS)
    nodes = run_transformations([document], parsers)
    right = [SECTIONS.index(node.text) for node in nodes]
    assert [node.start_char_idx for node in nodes] != right
    for found in (starts(nodes), starts(nodes, docstore=store_of(*nodes))):
        assert all(start in (None, truth) for start, truth in zip(found, right, strict=True))
    assert starts(nodes, docstore=store_of(document)) == right


def test_a_sentence_window_has_stale_offsets():
    document = Document(text=ROOMS)
    middle = SentenceWindowNodeParser.from_defaults(window_size=1)([document])[9]
    nodes = MetadataReplacementPostProcessor("window").postprocess_nodes([NodeWithScore(node=middle)])
    response = synthesizer("Room 11 has 77 seats. [1]").synthesize("Room 11?", nodes)
    (span,) = response.source_nodes[0].metadata["cited_spans"]
    assert nodes[0].text[span["start"] : span["end"]] == "Room 11 has 77 seats."
    assert span["document_start"] is None


def test_repeated_text_gets_no_offset_of_an_earlier_copy():
    nodes = splitter()([Document(text="Ask HR about it. " * 150)])
    assert nodes[-1].end_char_idx < 1000
    assert starts(nodes, docstore=store_of(*nodes)) == [0] + [None] * (len(nodes) - 1)


def test_a_sentence_that_was_found_inside_the_one_before():
    text = "Cars: Ask them now. Ask them now. Bikes go in the shed."
    nodes = SentenceWindowNodeParser.from_defaults()([Document(text=text)])
    assert nodes[1].start_char_idx == 6
    assert starts(nodes, docstore=store_of(*nodes)) == [0, None, text.index("Bikes")]


@settings(max_examples=40)
@given(
    st.lists(
        st.sampled_from(["Ask HR now.", "Cars park here.", "Bikes go in the shed."]), min_size=1, max_size=60
    )
)
def test_any_offset_holds_the_nodes_words(sentences):
    text = " ".join(sentences)
    nodes = splitter(60, 8)([Document(text=text)])
    for node, start in zip(nodes, starts(nodes), strict=True):
        assert start is None or text[start : start + len(node.text)] == node.text


def test_a_splitter_that_lost_its_place():
    assert starts([TextNode(text="Ask HR.", start_char_idx=-1, end_char_idx=6)]) == [None]


def test_the_second_copy_of_a_sentence_is_cited():
    nodes = [NodeWithScore(node=node) for node in splitter()([Document(text="Cars. Ask HR. Bikes. Ask HR.")])]
    made = synthesizer("For bikes, ask HR. {doc_id: 1, snippet: Ask HR.}")
    spans = made.synthesize("Bikes?", nodes).source_nodes[0].metadata["cited_spans"]
    assert spans[-1]["document_end"] == 28
