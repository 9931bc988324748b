"""Behind LlamaIndex's composed engines and agents, a model's words are never evidence."""

import asyncio
import copy
import gc

import pytest
from llama_index.core import ComposableGraph, Document, Settings, SummaryIndex, TreeIndex
from llama_index.core import get_response_synthesizer as built_in
from llama_index.core.agent.workflow import AgentOutput, ToolCallResult
from llama_index.core.base.response.schema import Response
from llama_index.core.llms import ChatMessage
from llama_index.core.node_parser import HierarchicalNodeParser
from llama_index.core.query_engine import (
    CitationQueryEngine,
    ComposableGraphQueryEngine,
    MultiStepQueryEngine,
    RetrieverQueryEngine,
    SubQuestionQueryEngine,
)
from llama_index.core.question_gen.types import SubQuestion
from llama_index.core.retrievers import RecursiveRetriever
from llama_index.core.schema import IndexNode, NodeRelationship, NodeWithScore, QueryBundle
from llama_index.core.storage.docstore import SimpleDocumentStore
from llama_index.core.tools import FunctionTool, QueryEngineTool, QueryPlanTool, ToolOutput

from fullcite import cite
from llamaindex_fullcite import FullCiteChatEngine, acite_response, cite_response, get_cited_answer, lineage
from tests.llamaindex.parts import (
    HOTELS,
    LEAVE,
    QUESTION,
    STYLES,
    ChatLLM,
    FixedRetriever,
    handbook,
    ids,
    node,
    respond,
    synthesizer,
)
from tests.llamaindex.test_existing import agent

GYM = "The gym is free."
SAID = f"{LEAVE} {GYM}"
CHECKED = f"{LEAVE} [1] {GYM} [unsupported]"


def plain(reply=SAID, **options):
    return built_in(ChatLLM(reply), **options)


def engine(writer=None, nodes=None):
    return RetrieverQueryEngine(FixedRetriever(nodes or handbook()), writer or plain())


class Questions:
    """Asks every tool the question as it is."""

    def generate(self, tools, query):
        return [SubQuestion(sub_question=query.query_str, tool_name=tool.name) for tool in tools]

    async def agenerate(self, tools, query):
        return self.generate(tools, query)


def sub_questions(inner, writer):
    tools = [QueryEngineTool.from_defaults(inner, name=name) for name in "ab"]
    return SubQuestionQueryEngine(Questions(), writer, tools, verbose=False)


def multi_step(inner, writer):
    return MultiStepQueryEngine(inner, lambda query, metadata: query, writer, num_steps=2)


def recursive(inner, writer):
    root = FixedRetriever([NodeWithScore(node=IndexNode(text="About staff.", index_id="hr"))])
    retriever = RecursiveRetriever("root", {"root": root}, query_engine_dict={"hr": inner})
    return RetrieverQueryEngine(retriever, writer)


def pointing_to(inner):
    return FixedRetriever([NodeWithScore(node=IndexNode(text="About staff.", index_id="hr", obj=inner))])


def index_node(inner, writer):
    return RetrieverQueryEngine(pointing_to(inner), writer)


def graph(inner, writer):
    Settings.llm = ChatLLM("")
    child = SummaryIndex([])
    if not isinstance(inner, RetrieverQueryEngine | CitationQueryEngine):
        inner = index_node(inner, plain())  # A graph takes only engines that retrieve.
    made = ComposableGraph.from_indices(SummaryIndex, [child], ["About staff."])
    return ComposableGraphQueryEngine(made, {child.index_id: inner}, response_synthesizer=writer)


composed = pytest.mark.parametrize("compose", [sub_questions, multi_step, recursive, index_node, graph])
INNER = {
    "built-in": engine,
    "cited": lambda: engine(synthesizer(SAID)),
    "streaming": lambda: engine(synthesizer(SAID, streaming=True)),
    "labelled": lambda: CitationQueryEngine(FixedRetriever(handbook()), ChatLLM(SAID)),
    "nested": lambda: sub_questions(recursive(engine(), plain()), plain()),
}


def assert_traced(response):
    assert str(response) == CHECKED
    assert {item.text.strip() for item in response.source_nodes} == {LEAVE, HOTELS}
    assert response.source_nodes[0].metadata["cited_spans"][0]["snippet"] == LEAVE


@composed
@pytest.mark.parametrize("inner", INNER)
def test_a_sub_answer_gives_way_to_its_sources(compose, inner):
    writer = synthesizer(SAID)
    response = compose(INNER[inner](), writer).query(QUESTION)
    assert_traced(response)
    assert GYM not in writer._llm.prompts[0]
    if inner != "labelled":
        assert ids(response) == ["leave", "hotels"]
        assert get_cited_answer(response).citations[0].doc_id == "leave"


@composed
async def test_async_and_streamed(compose):
    assert_traced(await compose(engine(), synthesizer(SAID)).aquery(QUESTION))
    assert_traced(compose(engine(), synthesizer(SAID, streaming=True)).query(QUESTION).get_response())


@composed
@pytest.mark.parametrize("inner", ["built-in", "cited", "nested"])
def test_a_built_in_engines_response_is_traced_afterwards(compose, inner):
    assert_traced(cite_response(compose(INNER[inner](), plain()).query(QUESTION), verifier=None))


@pytest.mark.parametrize("compose", [sub_questions, multi_step])
def test_a_stored_response_is_traced_by_its_form(compose):
    stored = copy.deepcopy(compose(engine(), plain()).query(QUESTION))
    assert_traced(cite_response(stored, verifier=None))


def test_a_chat_engine():
    chat = FullCiteChatEngine(pointing_to(engine()), ChatLLM(SAID), verifier=None, max_attempts=1)
    assert_traced(chat.chat(QUESTION))


def test_a_query_plan():
    tool = QueryPlanTool.from_defaults(
        [QueryEngineTool.from_defaults(engine(), name="hr")], synthesizer(SAID)
    )
    steps = [
        {"id": 1, "query_str": QUESTION, "tool_name": "hr"},
        {"id": 2, "query_str": QUESTION, "dependencies": [1]},
    ]
    assert_traced(tool(nodes=steps).raw_output)


async def test_requests_that_get_the_same_sub_answer_keep_their_own_sources():
    writer = synthesizer(SAID)
    asked = [recursive(engine(nodes=[node(LEAVE, name)]), writer).aquery(QUESTION) for name in "abc"]
    assert [ids(response) for response in await asyncio.gather(*asked)] == [["a"], ["b"], ["c"]]


def test_nothing_outlives_its_response():
    def kept():
        gc.collect()
        (listener,) = [h for h in lineage.get_dispatcher().span_handlers if isinstance(h, lineage._Listener)]
        return len(lineage._NOTES) + len(listener.open_spans)

    before = kept()
    response = INNER["nested"]().query(QUESTION)
    with pytest.raises(OSError, match="down"):
        recursive(engine(), plain([OSError("down")])).query(QUESTION)
    assert kept() > before
    del response
    assert kept() == before


@pytest.mark.parametrize("reply", [LEAVE, "25 days"])
def test_a_document_that_an_answer_repeats_stays_evidence(reply):
    faq = node("Question: Is the gym free?\nAnswer: It is free for 25 days", "faq")
    retriever = pointing_to(engine(plain(reply)))
    retriever.nodes += [faq, node(LEAVE, "leave")]
    response = RetrieverQueryEngine(retriever, synthesizer(LEAVE)).query(QUESTION)
    assert ids(response) == ["leave", "hotels", "faq"]


def test_a_retrieved_node_is_never_taken_for_an_answer_that_has_its_words():
    retriever = pointing_to(engine())
    retriever.nodes.append(node(SAID, "notice"))
    assert "notice" in ids(RetrieverQueryEngine(retriever, synthesizer(LEAVE)).query(QUESTION))
    assert ids(engine(synthesizer(LEAVE), retriever.nodes[1:]).query(QUESTION)) == ["notice"]


@pytest.mark.parametrize("mode", ["root", "all_leaf"])
def test_a_trees_summaries(mode):
    leaves = [node(text).node for text in [LEAVE, HOTELS] * 4]
    index = TreeIndex(leaves, llm=ChatLLM(SAID), num_children=2)
    response = RetrieverQueryEngine(index.as_retriever(retriever_mode=mode), synthesizer(SAID)).query(
        QUESTION
    )
    assert_traced(response)
    assert sorted(ids(response)) == sorted(leaf.node_id for leaf in leaves)


@pytest.mark.parametrize("style", STYLES)
async def test_a_summary_that_links_to_its_sources(style):
    docstore, middle = SimpleDocumentStore(), node(f"In short: {GYM}", "middle").node
    children = [item.node for item in handbook()]
    top = IndexNode(id_="top", text=f"{GYM} Really.", index_id="middle")
    middle.relationships[NodeRelationship.CHILD] = [n.as_related_node_info() for n in [*children, top]]
    docstore.add_documents([top, middle, *children])
    assert_traced(await respond(synthesizer(SAID, docstore=docstore), style, nodes=[NodeWithScore(node=top)]))


def test_a_hierarchys_parent_is_no_summary():
    parser = HierarchicalNodeParser.from_defaults([128, 64], chunk_overlap=0)
    docstore, nodes = SimpleDocumentStore(), parser([Document(text=f"{LEAVE} " + f"{HOTELS} " * 12)])
    docstore.add_documents(nodes)
    response = synthesizer(LEAVE, docstore=docstore).synthesize(QUESTION, [NodeWithScore(node=nodes[0])])
    assert (ids(response), len(nodes[0].child_nodes) > 1) == ([nodes[0].node_id], True)


def test_a_tables_summary():
    """The two nodes that the element parsers make of a table."""
    rows = "| Item | Cap |\n|---|---|\n| Hotels | 150 |\n"
    pointer = IndexNode(text=GYM, index_id="table", metadata={"col_schema": ""})
    nodes = [pointer, node(f"{GYM}\n{rows}", "table", table_summary=GYM).node]
    response = cite_response(Response(GYM, [NodeWithScore(node=made) for made in nodes]), verifier=None)
    (table,) = response.source_nodes
    assert (str(response), table.text) == (f"{GYM} [unsupported]", rows)


async def ask_an_agent(input):
    return await agent(QueryEngineTool.from_defaults(engine(), name="search"), SAID).run(input)


async def ask_an_agent_for_text(input):
    return str(await ask_an_agent(input))


@pytest.mark.parametrize(
    "function",
    [
        lambda input: str(engine().query(input)),
        lambda input: f"The handbook says: {engine(synthesizer(SAID)).query(input)} Ask HR for more.",
        lambda input: {"answer": str(engine().query(input))},
        lambda input: [{"answer": engine().query(input)}],
        lambda input: INNER["nested"]().query(input),
        lambda input: pointing_to(engine()).retrieve(QueryBundle(input)),
        lambda input: cite(SAID, [LEAVE, HOTELS], verifier=None),
        ask_an_agent,
        ask_an_agent_for_text,
    ],
)
async def test_a_tool_that_hands_on_an_answer(function):
    output = await agent(FunctionTool.from_defaults(function, name="search"), SAID).run(QUESTION)
    response = await acite_response(output, verifier=None)
    assert str(response) == CHECKED
    assert {LEAVE, HOTELS} <= {item.text for item in response.source_nodes}


async def test_a_tools_answer_that_is_returned_directly():
    tool = FunctionTool.from_defaults(
        lambda input: str(engine().query(input)), name="search", return_direct=True
    )
    assert_traced(await acite_response(await agent(tool, "").run(QUESTION), verifier=None))


async def test_data_beside_an_answer_stays_evidence():
    tool = FunctionTool.from_defaults(
        lambda input: {"answer": engine().query(input), "note": GYM}, name="search"
    )
    response = await acite_response(await agent(tool, SAID).run(QUESTION), verifier=None)
    assert str(response) == f"{LEAVE} [1] {GYM} [2]"


@pytest.mark.parametrize(
    ("name", "result"), [("handoff", GYM), ("remote", CHECKED), ("llm", ChatLLM(GYM).complete("Gym?"))]
)
def test_a_models_words_with_nothing_under_them(name, result):
    given = ToolOutput(name, str(result), raw_input={}, raw_output=result)
    call = ToolCallResult(tool_name=name, tool_kwargs={}, tool_id="1", tool_output=given, return_direct=False)
    output = AgentOutput(response=ChatMessage(GYM), current_agent_name="a", raw=None)
    output.tool_calls.append(call)
    assert str(cite_response(output, verifier=None)) == f"{GYM} [unsupported]"
