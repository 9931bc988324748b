import asyncio
import json
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from llama_index.core import PromptHelper, Settings
from llama_index.core.base.response.schema import AsyncStreamingResponse, Response, StreamingResponse
from llama_index.core.callbacks import CallbackManager, CBEventType, LlamaDebugHandler, TokenCountingHandler
from llama_index.core.instrumentation import get_dispatcher
from llama_index.core.instrumentation.event_handlers import BaseEventHandler
from llama_index.core.prompts import ChatPromptTemplate, PromptTemplate, RichPromptTemplate
from llama_index.core.schema import MetadataMode, QueryBundle

import llamaindex_fullcite
from fullcite import InputError, UnsupportedClaimError, Verdict
from llamaindex_fullcite import FullCiteSynthesizer, get_cited_answer
from tests.llamaindex.parts import (
    HOTELS,
    LEAVE,
    QUESTION,
    STYLES,
    BlockingLLM,
    ChatLLM,
    handbook,
    ids,
    index_of,
    node,
    respond,
    synthesizer,
)

CITED = f"{LEAVE} [1]"
each_style = pytest.mark.parametrize("style", STYLES)


def test_the_public_names():
    classes = ["ChatEngine", "Evaluator", "Postprocessor", "QueryEngine", "Synthesizer"]
    functions = ["acite_response", "cite_response", "get_cited_answer", "to_citation_blocks"]
    assert llamaindex_fullcite.__all__ == [*(f"FullCite{name}" for name in classes), *functions]
    assert all(hasattr(llamaindex_fullcite, name) for name in llamaindex_fullcite.__all__)


def test_it_fits_an_index_and_the_llm_of_the_settings():
    Settings.llm = ChatLLM(CITED)
    engine = index_of(HOTELS, LEAVE).as_query_engine(response_synthesizer=FullCiteSynthesizer(verifier=None))
    response = engine.query(QUESTION)
    assert type(response) is Response
    assert (str(response), response.source_nodes[0].text) == (CITED, LEAVE)


async def test_the_streaming_types():
    made = synthesizer(CITED, streaming=True)
    assert type(made.synthesize(QueryBundle(QUESTION), handbook())) is StreamingResponse
    assert isinstance(await made.asynthesize(QUESTION, handbook()), AsyncStreamingResponse)


async def test_plain_chunks():
    assert synthesizer(CITED).get_response(QUESTION, [LEAVE]) == CITED
    assert await synthesizer(CITED).aget_response(QUESTION, [LEAVE]) == CITED
    assert "".join(synthesizer(CITED, streaming=True).get_response(QUESTION, [LEAVE])) == CITED


def test_additional_nodes_are_listed_and_not_shown_to_the_model():
    made = synthesizer(f"{HOTELS} [2]")
    response = made.synthesize(QUESTION, handbook(), [node("The gym is free.", "gym")])
    assert ids(response) == ["hotels", "leave", "gym"]
    assert "gym" not in made._llm.prompts[0]


def test_the_response_serialises_and_keeps_each_nodes_metadata():
    response = synthesizer(CITED).synthesize(QUESTION, [node(LEAVE, "leave", author="Ann")])
    assert response.metadata["leave"] == {"author": "Ann"}
    answer = get_cited_answer(response)
    assert get_cited_answer(Response("", metadata=json.loads(json.dumps(response.metadata)))) == answer
    assert get_cited_answer(pickle.loads(pickle.dumps(response))) == answer
    assert "cited_spans" in response.source_nodes[0].to_json()


def test_the_nodes_alone_hold_the_answer_unless_it_was_rewritten():
    response = synthesizer(CITED).synthesize(QUESTION, handbook())
    assert get_cited_answer(Response(str(response), response.source_nodes)) == get_cited_answer(response)
    with pytest.raises(InputError, match="cite_response"):
        get_cited_answer(Response("Staff get 40 days. [1]", response.source_nodes))


@each_style
@pytest.mark.parametrize("strategy", ["posthoc", "pointer"])
async def test_excluded_metadata_reaches_no_prompt(style, strategy):
    secrets = {"title": "Hush", "section": "Quiet", "page_label": "771", "effective_date": "2019-03-04"}
    nodes = [node(LEAVE, "id-hush", hidden=secrets, author="Ann", **secrets)]
    made = synthesizer(CITED, verifier="llm", strategy=strategy)
    response = await respond(made, style, nodes=nodes)

    answering, *judging = made._llm.prompts
    assert "author: Ann" in answering
    assert judging
    assert not [word for word in (*secrets.values(), "id-hush") if word in str(made._llm.prompts)]
    assert get_cited_answer(response).sources[0].title == "Hush"
    for mode in (MetadataMode.LLM, MetadataMode.EMBED):
        assert response.source_nodes[0].get_content(mode) == nodes[0].get_content(mode)


def test_metadata_modes():
    made = synthesizer(CITED, metadata_mode=MetadataMode.NONE)
    made.synthesize(QUESTION, [node(LEAVE, title="Handbook")])
    assert "Handbook" not in made._llm.prompts[0]
    with pytest.raises(InputError, match="excluded_llm_metadata_keys"):
        synthesizer(CITED, metadata_mode=MetadataMode.ALL)


def test_the_stored_answer_has_cited_sources_and_allowed_metadata_only():
    nodes = [node(LEAVE, "leave", team="HR", acl="board"), node(HOTELS, "hotels")]
    response = synthesizer(CITED, keep_metadata=["team"]).synthesize(QUESTION, nodes)
    (source,) = get_cited_answer(response).sources
    assert source.metadata == {"team": "HR"}
    assert "board" not in json.dumps(response.metadata["cited_answer"])


@pytest.mark.parametrize(
    "template",
    [
        PromptTemplate("Be {tone}.\n{context_str}\nQ: {query_str}"),
        PromptTemplate("Be {tone}.\n{docs}\nQ: {query_str}", template_var_mappings={"context_str": "docs"}),
        ChatPromptTemplate.from_messages(
            [("system", "Be {tone}.\n{context_str}"), ("user", "Q: {query_str}")]
        ),
        RichPromptTemplate("Be {{ tone }}.\n{{ context_str }}\nQ: {{ query_str }}"),
    ],
)
def test_update_prompts(template):
    made = synthesizer(CITED)
    made.update_prompts({"text_qa_template": template})
    assert made.get_prompts() == {"text_qa_template": template}
    source = f"{LEAVE} Use {{tone}} & {{{{ tone }}}} <b>."
    assert str(made.synthesize(QUESTION, [node(source)], tone="kind")) == CITED
    assert all(part in made._llm.prompts[0] for part in ("Be kind.", source, f"Q: {QUESTION}", "snippet"))


def test_templates_that_cannot_work_are_reported():
    made = synthesizer(CITED, text_qa_template="Answer {query_str}")
    with pytest.raises(InputError, match="context_str"):
        made.synthesize(QUESTION, handbook())
    with pytest.warns(UserWarning, match="refine_template"):
        made.update_prompts({"refine_template": PromptTemplate("x")})


@pytest.mark.parametrize("kind", [ChatLLM, BlockingLLM])
def test_the_llms_system_prompt_is_kept(kind):
    llm = kind(CITED, system_prompt="You work for Acme.")
    FullCiteSynthesizer(llm, verifier=None, system_prompt="Be brief.").synthesize(QUESTION, handbook())
    assert "You work for Acme.\n\nBe brief." in llm.prompts[0]


@pytest.mark.parametrize("limit", ["llm", "settings"])
def test_sources_are_cut_to_the_window(limit):
    llm = ChatLLM(CITED, window=900 if limit == "llm" else 100_000)
    if limit == "settings":
        Settings.prompt_helper = PromptHelper(context_window=900)
    nodes = [node("Parking is behind the office. " * 400, "parking"), node(LEAVE, "leave")]
    response = FullCiteSynthesizer(llm, verifier=None).synthesize(QUESTION, nodes)
    assert [omission.doc_id for omission in get_cited_answer(response).omitted] == ["parking"]
    assert ids(response)[0] == "leave"
    assert len(llm.prompts[0]) < 4000


@each_style
@pytest.mark.parametrize("kind", [ChatLLM, BlockingLLM])
async def test_callbacks(style, kind):
    debug, tokens = LlamaDebugHandler(print_trace_on_end=False), TokenCountingHandler(tokenizer=str.split)
    manager = CallbackManager([debug, tokens])
    with manager.as_trace("query"):
        await respond(FullCiteSynthesizer(kind(CITED), verifier=None, callback_manager=manager), style)
    ((start, end),) = debug.get_event_pairs(CBEventType.SYNTHESIZE)
    assert (start.payload["query_str"], end.payload["response"].source_nodes[0].text) == (QUESTION, LEAVE)
    ((call, _),) = debug.get_event_pairs(CBEventType.LLM)
    assert manager.trace_map[start.id_] == [call.id_]
    assert len(tokens.llm_token_counts) == 1


@each_style
async def test_instrumentation(style, monkeypatch):
    seen = []

    class Recorder(BaseEventHandler):
        def handle(self, event, **kwargs):
            seen.append(event)

    monkeypatch.setattr(get_dispatcher(), "event_handlers", [Recorder()])
    await respond(synthesizer(CITED), style)
    spans = {event.class_name(): event.span_id for event in seen}
    assert spans["SynthesizeStartEvent"] == spans["SynthesizeEndEvent"]
    assert spans["SynthesizeStartEvent"].startswith("FullCiteSynthesizer.")
    assert {"LLMChatStartEvent", "LLMChatEndEvent"} <= spans.keys()


@each_style
async def test_raising_on_an_unsupported_claim(style):
    with pytest.raises(UnsupportedClaimError):
        await respond(synthesizer(f"{CITED} The gym is free.", on_unsupported="raise"), style)


@pytest.mark.parametrize("style", ["async", "astream"])
async def test_blocking_models_and_verifiers_stay_off_the_event_loop(style):
    threads = []

    class Verifier:
        def verify(self, checks):
            threads.append(threading.current_thread())
            return [Verdict("supported", 0.9)] * len(checks)

    llm = BlockingLLM(lambda prompt: threads.append(threading.current_thread()) or CITED)
    response = await respond(FullCiteSynthesizer(llm, verifier=Verifier()), style)
    assert get_cited_answer(response).claims[0].status == "supported"
    assert len(threads) >= 2
    assert threading.current_thread() not in threads


def echo(prompt):
    return next(line for line in prompt.splitlines() if line.startswith("Room ")) + " [1]"


def check_room(number, response):
    text = f"Room {number} has {number + 1000} seats."
    assert (str(response), ids(response)) == (f"{text} [1]", [f"room-{number}"])
    assert [(c.doc_id, c.snippet) for c in get_cited_answer(response).citations] == [(f"room-{number}", text)]


def room(number):
    return [node(f"Room {number} has {number + 1000} seats.", f"room-{number}")]


async def test_200_tasks_on_one_instance_never_mix_sources():
    made = synthesizer(echo)
    calls = (respond(made, ("async", "astream")[n % 2], "How many seats?", room(n)) for n in range(200))
    for number, response in enumerate(await asyncio.gather(*calls)):
        check_room(number, response)


def test_200_threads_on_one_instance_never_mix_sources():
    made, ready = synthesizer(echo), threading.Barrier(200)

    def ask(number):
        ready.wait()
        return made.synthesize("How many seats?", room(number))

    with ThreadPoolExecutor(200) as pool:
        for number, response in enumerate(pool.map(ask, range(200))):
            check_room(number, response)


def test_what_is_not_a_node_is_reported():
    with pytest.raises(InputError, match="TextNode"):
        synthesizer(CITED).synthesize(QUESTION, [LEAVE])
