"""What both adapters pass on about cells and sums, and about engines that run in this process."""

from langchain_core.documents import Document
from langchain_core.language_models import FakeListChatModel
from llama_index.core.llms import MockLLM
from llama_index.core.schema import NodeWithScore, TextNode

from fullcite.generation.models import as_chat_model
from langchain_fullcite import FullCiteRunnable
from llamaindex_fullcite import FullCiteSynthesizer
from tests.fakes import ScriptedModel

TABLE = "| | 2019 | 2018 |\n|---|---|---|\n| Sales | $110 | $100 |"
ANSWER, FORMULAS = "Sales grew 10% in 2019.", ["(110 − 100) / 100 = 10.0%"]


def columns(spans):
    return sorted(
        span["cell"]["column"] for span in spans if span.get("cell") and span["formulas"] == FORMULAS
    )


def test_langchain_annotations_carry_the_cell_and_the_formula():
    runnable = FullCiteRunnable(FakeListChatModel(responses=[ANSWER]), verifier=None)
    [block] = runnable.invoke({"question": "Growth?", "context": [Document(TABLE)]}).content_blocks
    assert columns([one["extras"] for one in block["annotations"]]) == ["2018", "2019"]


def test_llamaindex_spans_carry_the_cell_and_the_formula():
    synthesizer = FullCiteSynthesizer(ScriptedModel(ANSWER), verifier=None)
    [node] = synthesizer.synthesize("Growth?", [NodeWithScore(node=TextNode(text=TABLE))]).source_nodes
    assert columns(node.metadata["cited_spans"]) == ["2018", "2019"]


def test_an_engine_in_this_process_gets_one_call_at_a_time():
    class ChatLlamaCpp(FakeListChatModel): ...

    class LlamaCPP(MockLLM): ...

    models = [ChatLlamaCpp(responses=[""]), LlamaCPP(), FakeListChatModel(responses=[""]), MockLLM()]
    assert [as_chat_model(model).info.concurrent for model in models] == [False, False, True, True]
