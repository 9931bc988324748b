"""Each provider's real LlamaIndex class against its documented wire format: whole, streamed and async."""

import asyncio
import json

import pytest
from google.genai.errors import UnknownApiResponseError
from llama_index.core import get_response_synthesizer
from llama_index.core.agent.workflow import FunctionAgent
from llama_index.core.base.llms.types import CacheControl, CachePoint, TextBlock
from llama_index.core.llms import ChatMessage, ChatResponse
from llama_index.core.prompts import ChatPromptTemplate
from llama_index.core.tools import RetrieverTool

from fullcite import Chunk, ModelError
from llamaindex_fullcite import (
    FullCiteChatEngine,
    FullCiteSynthesizer,
    acite_response,
    get_cited_answer,
)
from llamaindex_fullcite.delegating import DelegatingSynthesizer
from llamaindex_fullcite.replies import ReplyReader
from tests.llamaindex.conftest import no_default_models  # noqa: F401
from tests.llamaindex.parts import (
    HOTELS,
    LEAVE,
    QUESTION,
    STYLES,
    ChatLLM,
    FixedRetriever,
    handbook,
    respond,
)
from tests.providers.llamaindex_models import PROVIDERS, connect
from tests.providers.wire import Say

# One event loop, since the clients are shared and keep their connections.
pytestmark = pytest.mark.asyncio(loop_scope="module")

CITED = f"{LEAVE} [1]"
each_provider = pytest.mark.parametrize("provider", PROVIDERS)
each_style = pytest.mark.parametrize("style", STYLES)
CUT = {
    "openai": "length",
    "responses": "max_output_tokens",
    "anthropic": "max_tokens",
    "gemini": "MAX_TOKENS",
    "bedrock": "max_tokens",
}


async def ask(provider, mock, style, shown=None, **options):
    made = FullCiteSynthesizer(connect(provider, mock.host), verifier=None, max_attempts=1, **options)
    if style.startswith("a"):
        return await respond(made, style, shown=shown)
    return await asyncio.to_thread(run_to_end, respond(made, style, shown=shown))


def run_to_end(blocking):
    """With no event loop: `GoogleGenAI`'s blocking methods start their own."""
    try:
        blocking.send(None)
    except StopIteration as end:
        return end.value


@each_provider
@each_style
async def test_a_reply_in_blocks_after_reasoning(mock, provider, style):
    mock.say(Say(f"Staff get |25 days| of leave. [1] {HOTELS} [2]", reasoning="Let me see."))
    response = await ask(provider, mock, style)
    answer = get_cited_answer(response)
    assert str(response) == f"{CITED} {HOTELS} [2]"
    assert (answer.truncated, answer.usage.input_tokens, answer.usage.output_tokens) == (False, 11, 7)


@each_style
@pytest.mark.parametrize(
    ("provider", "reason"),
    [*CUT.items(), *((name, "model_context_window_exceeded") for name in ("anthropic", "bedrock"))],
)
async def test_a_cut_reply_keeps_its_text_and_says_so(mock, provider, reason, style):
    mock.say(Say(f"{CITED} Hotels are", reason))
    response = await ask(provider, mock, style)
    assert (get_cited_answer(response).truncated, str(response).startswith(CITED)) == (True, True)


@each_style
@pytest.mark.parametrize("text", ["", CITED])
@pytest.mark.parametrize(
    ("provider", "reason"),
    [
        ("openai", "content_filter"),
        ("responses", "content_filter"),
        ("anthropic", "refusal"),
        ("gemini", "SPII"),
        ("gemini", "prompt:BLOCKLIST"),
        ("bedrock", "guardrail_intervened"),
    ],
)
async def test_a_filter_is_named(mock, provider, reason, text, style):
    mock.say(Say(text, reason))
    with pytest.raises(ModelError, match="turned the request down"):
        await ask(provider, mock, style)


@each_style
@pytest.mark.parametrize("provider", ["openai", "responses"])
async def test_a_refusal_is_quoted(mock, provider, style):
    mock.say(Say(refusal="I can't help with that request."))
    with pytest.raises(ModelError, match=r"""down: "I can't help with that request\."$"""):
        await ask(provider, mock, style)


@each_style
@pytest.mark.parametrize(
    ("provider", "reason"),
    [("anthropic", "pause_turn"), ("gemini", "OTHER"), ("bedrock", "malformed_model_output")],
)
async def test_a_reply_that_the_server_gave_up(mock, provider, reason, style):
    mock.say(Say(CITED, reason))
    with pytest.raises(ModelError, match=reason.lower()):
        await ask(provider, mock, style)


@each_provider
@pytest.mark.parametrize("style", ["stream", "astream"])
async def test_a_broken_stream_gives_its_text_and_then_an_error(mock, provider, style):
    shown = []
    mock.say(Say(f"{CITED} Hotels are", fault="broken"))
    with pytest.raises(ModelError, match="broke off"):
        await ask(provider, mock, style, shown)
    assert "".join(shown).startswith(LEAVE)


@each_provider
@each_style
async def test_broken_json(mock, provider, style):
    mock.say(Say(CITED, fault="garbage"))
    # Gemini's client has an error of its own for this, which is raised as it came.
    with pytest.raises((ModelError, UnknownApiResponseError)):
        await ask(provider, mock, style)


@pytest.mark.parametrize("provider", ["openai", "responses", "anthropic"])
@pytest.mark.parametrize("mode", ["refine", "tree_summarize"])
@each_style
async def test_the_modes_in_which_llamaindex_calls_the_model(mock, provider, mode, style):
    author = get_response_synthesizer(
        connect(provider, mock.host), response_mode=mode, streaming="stream" in style
    )
    made = DelegatingSynthesizer(author, verifier=None)
    for reason, is_cut in [(None, False), (CUT[provider], True)]:
        mock.say(Say(CITED, reason))
        assert get_cited_answer(await respond(made, style)).truncated == is_cut
    mock.say(Say(CITED, "refusal" if provider == "anthropic" else "content_filter"))
    with pytest.raises(ModelError, match="turned the request down"):
        await respond(made, style)
    if "stream" in style:
        mock.say(Say(CITED, fault="broken"))
        with pytest.raises(ModelError, match="broke off"):
            await respond(made, style)


@each_provider
async def test_our_turns_are_safe_as_any_providers_history(mock, provider):
    llm = connect(provider, mock.host)
    mock.say(f"{CITED} The gym is free.")
    chat = FullCiteChatEngine(FixedRetriever(handbook()), llm, verifier=None, max_attempts=1)
    await chat.achat(QUESTION)
    await chat.achat("And hotels?")
    assert f'"{LEAVE} The gym is free."' in json.dumps(mock.bodies[-1])
    await llm.achat([*chat.chat_history, ChatMessage("Thanks.")])
    sent = json.dumps(mock.bodies[-1])
    assert f'"{CITED} The gym is free. [unsupported]"' in sent
    assert "cit" not in sent


@each_provider
@pytest.mark.parametrize("streaming", [False, True])
async def test_an_agents_reply(mock, provider, streaming):
    tool = RetrieverTool.from_defaults(FixedRetriever(handbook()), name="search")
    agent = FunctionAgent(tools=[tool], llm=connect(provider, mock.host), streaming=streaming)
    mock.say(Say(tool=("search", {"input": QUESTION})), "Staff get |25 days| of leave.")
    response = await acite_response(await agent.run(QUESTION), verifier=None)
    assert (str(response), get_cited_answer(response).truncated) == (CITED, False)


@pytest.mark.parametrize("provider", ["openai", "responses", "anthropic", "bedrock"])
async def test_an_agents_cut_reply(mock, provider):
    mock.say(Say(LEAVE, CUT[provider]))
    output = await FunctionAgent(llm=connect(provider, mock.host), streaming=False).run(QUESTION)
    assert get_cited_answer(await acite_response(output, verifier=None)).truncated


def cached(role, before, after):
    point = CachePoint(cache_control=CacheControl(type="ephemeral", ttl="1h"))
    return ChatMessage(role=role, blocks=[TextBlock(text=before), point, TextBlock(text=after)])


TEMPLATE = ChatPromptTemplate(
    [cached("system", "House rules.", "Be brief."), cached("user", "{context_str}", "{query_str}")]
)


@each_style
async def test_anthropics_cache_points(mock, style):
    mock.say(CITED)
    await ask("anthropic", mock, style, text_qa_template=TEMPLATE)
    sources, question = mock.bodies[0]["messages"][0]["content"]
    assert (sources["text"].endswith(HOTELS), sources["cache_control"]["ttl"]) == (True, "1h")
    assert (question["text"].strip(), "cache_control" in question) == (QUESTION, False)


@each_style
async def test_bedrocks_cache_points(mock, style):
    mock.say(CITED)
    await ask("bedrock", mock, style, text_qa_template=TEMPLATE)
    point, (body,) = {"cachePoint": {"type": "default"}}, mock.bodies
    assert body["system"][:2] == [{"text": "House rules."}, point]
    assert body["messages"][0]["content"][1:] == [point, {"text": f"\n{QUESTION}"}]
    assert TEMPLATE.message_templates[0].blocks[1].cache_control.type == "ephemeral"


@pytest.mark.parametrize("provider", ["openai", "responses", "gemini"])
async def test_other_providers_get_no_cache_point(mock, provider):
    mock.say(CITED)
    assert str(await ask(provider, mock, "async", text_qa_template=TEMPLATE)) == CITED
    assert "ephemeral" not in json.dumps(mock.bodies)


async def test_a_cache_point_in_the_history_and_none_in_the_next_request(mock):
    mock.say(CITED)
    control = {"cache_control": {"type": "ephemeral"}}
    history = [ChatMessage("Leave?"), ChatMessage(CITED, role="assistant", additional_kwargs=control)]
    made = FullCiteSynthesizer(connect("anthropic", mock.host), verifier=None)
    await made.asynthesize(QUESTION, handbook(), chat_history=history)
    await made.asynthesize(
        QUESTION, handbook(), chat_history=[history[0], ChatMessage(CITED, role="assistant")]
    )
    (block,) = mock.bodies[0]["messages"][1]["content"]
    assert (block["text"], block["cache_control"]["type"]) == (LEAVE, "ephemeral")
    assert "cache_control" not in json.dumps(mock.bodies[1])


async def test_cached_tokens_count_as_input():
    usage = {"input_tokens": 3, "cache_read_input_tokens": 900, "output_tokens": 7}
    reader = ReplyReader(ChatLLM())
    reader.whole(ChatResponse(message=ChatMessage(CITED), raw={"stop_reason": "end_turn", "usage": usage}))
    assert reader.end() == Chunk("", "stop", 903, 7)
