"""What both adapters make of a tool that returns JSON."""

import json

import pytest
from langchain_core.tools import tool
from llama_index.core.base.response.schema import Response
from llama_index.core.schema import NodeWithScore, TextNode
from llama_index.core.tools import FunctionTool
from pydantic import create_model

import langchain_fullcite
import llamaindex_fullcite
from llamaindex_fullcite import FullCitePostprocessor, cite_response
from tests.langchain_adapter.kit import Scripted, notes
from tests.langchain_adapter.test_middleware import agent_with, say, search
from tests.llamaindex.test_existing import agent
from tests.selection.test_results import HOTELS, RESULTS

ACCOUNT = {"plan": "Pro", "notes": "do not offer credit", "auto_renew": True}
CLAIM, FIELD = "Auto-renew is on.", '"auto_renew": true'
ACCOUNTS = [ACCOUNT, json.dumps(ACCOUNT), str(ACCOUNT), f"Found: {json.dumps(ACCOUNT)}"]


def langchain_message(result, reply):
    @tool("search")
    def look_up(query: str):
        """Looks it up."""
        return result

    return say(agent_with(Scripted(search("x"), reply), [look_up], verifier=None))


async def llamaindex_response(result, reply):
    look_up = FunctionTool.from_defaults(lambda input: result, name="search")
    return cite_response(await agent(look_up, reply).run("What are the rules?"), verifier=None)


@pytest.mark.parametrize("result", [*ACCOUNTS, [{"type": "json", "json": ACCOUNT}]])
def test_a_message_holds_only_the_cited_field(result):
    message = langchain_message(result, f"{CLAIM} {{doc_id: 1, snippet: {json.dumps(ACCOUNT)[1:-1]}}}")
    [note] = notes(message)
    assert (note["cited_text"], note["extras"]["path"][-11:]) == (FIELD, ".auto_renew")
    answer = langchain_fullcite.get_cited_answer(message)
    assert answer.from_json(answer.to_json()) == answer
    assert "credit" not in message.model_dump_json() + answer.to_html()


@pytest.mark.parametrize(
    "result", [*ACCOUNTS, create_model("Account", **{k: (type(v), v) for k, v in ACCOUNT.items()})()]
)
async def test_a_response_holds_only_the_cited_field(result):
    response = await llamaindex_response(result, CLAIM)
    [node] = response.source_nodes
    [span] = node.metadata["cited_spans"]
    assert (node.text.strip(), node.text[span["start"] : span["end"]], span["path"]) == (
        FIELD,
        FIELD,
        "$.auto_renew",
    )
    page = llamaindex_fullcite.get_cited_answer(response).to_html()
    assert "credit" not in node.model_dump_json() + json.dumps(response.metadata) + page


@pytest.mark.parametrize("result", [RESULTS, {"query": "x", "results": RESULTS}, json.dumps(RESULTS)])
async def test_search_results_have_their_title_and_address(result):
    wanted = (HOTELS["title"], HOTELS["link"], HOTELS["snippet"])
    [note] = notes(langchain_message(result, HOTELS["snippet"]))
    assert (note["title"], note["url"], note["cited_text"]) == wanted
    hotels, _ = (await llamaindex_response(result, HOTELS["snippet"])).source_nodes
    assert (hotels.metadata["title"], hotels.metadata["url"], hotels.text) == wanted


def test_a_search_result_block_is_a_source():
    content = [{"type": "text", "text": HOTELS["snippet"]}]
    block = {"type": "search_result", "title": "Hotels", "source": HOTELS["link"], "content": content}
    [note] = notes(langchain_message([block], HOTELS["snippet"]))
    assert (note["title"], note["url"]) == ("Hotels", HOTELS["link"])


def test_a_node_of_search_results():
    nodes = [NodeWithScore(node=TextNode(id_="found", text=json.dumps(RESULTS)))]
    response = cite_response(Response(HOTELS["snippet"], nodes), verifier=None)
    assert [node.node_id for node in response.source_nodes] == ["found:2", "found:1"]
    assert FullCitePostprocessor().postprocess_nodes(nodes) == nodes
