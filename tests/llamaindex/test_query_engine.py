import inspect

import pytest
from llama_index.core import Settings, get_response_synthesizer
from llama_index.core.callbacks import CallbackManager, CBEventType, LlamaDebugHandler
from llama_index.core.node_parser import TokenTextSplitter
from llama_index.core.postprocessor import SimilarityPostprocessor
from llama_index.core.prompts import PromptTemplate
from llama_index.core.query_engine import CitationQueryEngine
from llama_index.core.schema import MetadataMode

from fullcite import InputError, ModelError
from llamaindex_fullcite import FullCiteQueryEngine, get_cited_answer
from tests.fakes import ScriptedModel, judge_reply
from tests.llamaindex.parts import (
    HOTELS,
    LEAVE,
    QUESTION,
    ChatLLM,
    FixedRetriever,
    handbook,
    ids,
    index_of,
    node,
    synthesizer,
)

CITED = f"{LEAVE} [1]"
TEMPLATE = PromptTemplate("Speak plainly.\n{context_str}\n{query_str}")
pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.fixture(scope="module")
def index():
    return index_of(HOTELS, LEAVE, "Parking is behind the office.")


def engine(index, llm=None, **options):
    return FullCiteQueryEngine.from_args(index, llm or ChatLLM(CITED), **{"verifier": None, **options})


@pytest.mark.parametrize("name", ["__init__", "from_args"])
def test_it_takes_the_built_in_arguments_in_their_order(name):
    def named(kind):
        parameters = inspect.signature(getattr(kind, name)).parameters.values()
        return [parameter.name for parameter in parameters if parameter.kind != parameter.VAR_KEYWORD]

    assert named(FullCiteQueryEngine) == named(CitationQueryEngine)


async def test_query_and_stream(index):
    assert str(engine(index).query(QUESTION)) == str(await engine(index).aquery(QUESTION)) == CITED
    assert "".join(engine(index, streaming=True).query(QUESTION).response_gen) == CITED
    response = await engine(index, streaming=True).aquery(QUESTION)
    assert "".join([part async for part in response.async_response_gen()]) == CITED


@pytest.mark.parametrize("llm", [ScriptedModel(CITED), lambda messages: CITED])
def test_the_llm_may_be_anything_that_citer_takes(index, llm):
    assert str(engine(index, llm).query(QUESTION)) == CITED


def test_retriever_options_and_postprocessors(index):
    assert len(engine(index, similarity_top_k=3).query(QUESTION).source_nodes) == 3
    only = [SimilarityPostprocessor(similarity_cutoff=0.5)]
    assert len(engine(index, node_postprocessors=only).query(QUESTION).source_nodes) == 1
    assert ids(engine(index, retriever=FixedRetriever(handbook())).query(QUESTION)) == ["leave", "hotels"]


@pytest.mark.parametrize(
    "options",
    [
        {"citation_chunk_size": 10, "citation_chunk_overlap": 0},
        {"text_splitter": TokenTextSplitter(chunk_size=12, chunk_overlap=0, separator="\n")},
    ],
)
def test_nodes_are_cut_on_request(options):
    retriever = FixedRetriever([node(f"{HOTELS}\n{LEAVE}", "both", hidden=["acl"], acl="board", team="HR")])
    llm = ChatLLM(f"{LEAVE} [2]")
    response = FullCiteQueryEngine(retriever, llm, verifier=None, **options).query(QUESTION)
    assert str(response) == CITED
    assert response.source_nodes[0].text == LEAVE
    assert response.source_nodes[0].metadata["team"] == "HR"
    assert "board" not in llm.prompts[0]


@pytest.mark.parametrize("mode", [None, "tree_summarize"])
@pytest.mark.parametrize(("metadata_mode", "shown"), [(None, True), (MetadataMode.NONE, False)])
def test_metadata_mode(index, mode, metadata_mode, shown):
    llm, retriever = (
        ChatLLM(CITED),
        FixedRetriever([node(LEAVE, hidden=["acl"], acl="board", team="Payroll")]),
    )
    engine(index, llm, retriever=retriever, metadata_mode=metadata_mode, response_mode=mode).query(QUESTION)
    assert ("Payroll" in llm.prompts[0]) == shown
    assert "board" not in llm.prompts[0]
    assert retriever.nodes[0].metadata["team"] == "Payroll"


@pytest.mark.parametrize("mode", ["compact", "simple_summarize", "refine", "tree_summarize"])
async def test_response_modes_and_the_template(index, mode):
    llm = ChatLLM(f"{HOTELS[:-1]} [2].")
    made = engine(
        index, llm, retriever=FixedRetriever(handbook()), response_mode=mode, citation_qa_template=TEMPLATE
    )
    for response in (made.query("Hotels?"), await made.aquery("Hotels?")):
        assert (str(response), ids(response)) == (f"{HOTELS} [1]", ["hotels", "leave"])
        assert response.source_nodes[0].text == HOTELS
    assert "Speak plainly." in llm.prompts[0]
    assert len(llm.prompts) == (4 if mode == "refine" else 2)


@pytest.mark.parametrize("mode", ["refine", "tree_summarize"])
async def test_the_modes_of_many_calls_stream(index, mode):
    llm = ChatLLM(f"{HOTELS[:-1]} [2]. The gym is free.")
    made = engine(index, llm, retriever=FixedRetriever(handbook()), response_mode=mode, streaming=True)
    blocking, waiting = made.query("Hotels?"), await made.aquery("Hotels?")
    for shown in (list(blocking.response_gen), [part async for part in waiting.async_response_gen()]):
        assert len(shown) > 5
        assert "".join(shown) == f"{HOTELS} [1] The gym is free. [unsupported]"
    assert ids(blocking) == ids(waiting) == ["hotels", "leave"]


@pytest.mark.parametrize("mode", ["compact", "tree_summarize"])
async def test_the_judge_sees_no_excluded_metadata(index, mode):
    llm = ChatLLM(*[CITED, judge_reply("supported")] * 2)
    retriever = FixedRetriever([node(LEAVE, hidden=["title", "section"], title="Secret", section="Secret")])
    made = engine(index, llm, retriever=retriever, response_mode=mode, verifier="llm")
    for response in (made.query(QUESTION), await made.aquery(QUESTION)):
        assert (str(response), get_cited_answer(response).usage.calls) == (CITED, 2)
    assert llm.prompts[0] != llm.prompts[1]
    assert "Secret" not in str(llm.prompts)


def test_the_refine_template_is_used_where_there_is_a_refine_step(index):
    llm, refine = ChatLLM(CITED), PromptTemplate("Improve {existing_answer} with {context_msg}")
    engine(index, llm, response_mode="refine", citation_refine_template=refine).query(QUESTION)
    assert "Improve" in llm.prompts[1]


def test_an_index_and_a_retriever_are_told_apart(index):
    with pytest.raises(InputError, match="from_args"):
        FullCiteQueryEngine(index, ChatLLM(CITED))
    with pytest.raises(InputError, match="takes an index"):
        engine(index.as_retriever())


def test_prompts_have_the_built_in_keys(index):
    llm = ChatLLM(CITED)
    made = engine(index, llm)
    assert list(made.get_prompts()) == ["response_synthesizer:text_qa_template"]
    made.update_prompts({"response_synthesizer:text_qa_template": TEMPLATE})
    made.query(QUESTION)
    assert "Speak plainly." in llm.prompts[0]


def test_a_synthesizer_of_ones_own(index):
    ours = FullCiteQueryEngine.from_args(index, response_synthesizer=synthesizer(CITED))
    assert str(ours.query(QUESTION)) == CITED

    theirs = get_response_synthesizer(ChatLLM("Staff get 40 days of leave [1].", ""))
    made = FullCiteQueryEngine.from_args(index, response_synthesizer=theirs, verifier=None)
    assert get_cited_answer(made.query(QUESTION)).refusal.reason == "nothing_supported"
    with pytest.raises(ModelError, match="empty"):
        made.query(QUESTION)


async def test_selection_comes_before_a_built_in_synthesizer(index):
    llm = ChatLLM(CITED)
    made = engine(index, llm, retriever=FixedRetriever(handbook()), response_mode="refine", min_score=0.95)
    for response in (made.query(QUESTION), await made.aquery(QUESTION)):
        assert get_cited_answer(response).refusal.reason == "weak_retrieval"
    assert llm.prompts == []


@pytest.mark.parametrize(
    "options",
    [
        {"citation_refine_template": TEMPLATE},
        {"citation_chat_content_qa_template": TEMPLATE},
        {"citation_chat_content_refine_template": TEMPLATE},
        {"use_async": True},
        {"verifer": None},
        {"similarity_top_k": 1, "retriever": FixedRetriever([])},
    ],
)
def test_what_has_no_effect_gives_a_warning(index, options):
    with pytest.warns(UserWarning, match=next(iter(options))):
        engine(index, **options)


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        ({"multimodal": True}, "multimodal"),
        ({"response_mode": "no_text"}, "nothing can be cited"),
        ({"response_mode": "refine", "strategy": "pointer"}, "strategy"),
        ({"response_mode": "refine", "llm": ScriptedModel("")}, "compact"),
        ({"citation_chunk_size": 64, "text_splitter": TokenTextSplitter()}, "either"),
        ({"response_synthesizer": synthesizer(CITED)}, "llm.*verifier"),
        ({"metadata_mode": MetadataMode.ALL}, "excluded"),
    ],
)
def test_what_cannot_be_done_is_an_error(index, options, remedy):
    with pytest.raises(InputError, match=remedy):
        engine(index, **options)


@pytest.mark.parametrize("mode", ["compact", "tree_summarize"])
@pytest.mark.parametrize("given_by", ["argument", "settings"])
def test_callbacks(index, given_by, mode):
    debug = LlamaDebugHandler(print_trace_on_end=False)
    options = {"callback_manager": CallbackManager([debug])}
    options["llm"] = ChatLLM(CITED)
    if given_by == "settings":
        Settings.callback_manager = options.pop("callback_manager")
    engine(index, response_mode=mode, **options).query(QUESTION)
    for kind in (CBEventType.QUERY, CBEventType.RETRIEVE, CBEventType.SYNTHESIZE, CBEventType.LLM):
        # The built-in synthesizer's event lies within FullCite's, which has the cited response.
        nested = kind == CBEventType.SYNTHESIZE and mode == "tree_summarize"
        assert len(debug.get_event_pairs(kind)) == 1 + nested, kind
