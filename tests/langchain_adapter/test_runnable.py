"""The Runnable contract."""

import asyncio
import subprocess
import sys

import pytest
from langchain_core.callbacks import get_usage_metadata_callback
from langchain_core.documents import Document
from langchain_core.language_models import FakeStreamingListLLM
from langchain_core.messages import AIMessage
from langchain_core.output_parsers import StrOutputParser
from langchain_core.runnables import ConfigurableField, RunnableLambda
from langchain_core.tracers.run_collector import RunCollectorCallbackHandler

import langchain_fullcite
from fullcite import Chunk, Citer, InputError, ModelError, UnsupportedClaimError
from langchain_fullcite import FullCiteRunnable, get_cited_answer
from tests.fakes import HANDBOOK, ScriptedModel
from tests.langchain_adapter.kit import ASK, REPLY, SHOWN, STYLES, Agreeable, Scripted, call, cited

every_style = pytest.mark.parametrize("style", STYLES)


@every_style
async def test_gives_what_the_core_gives(style):
    message = await call(style, FullCiteRunnable(Scripted(REPLY), verifier=Agreeable()), ASK)
    core = Citer(ScriptedModel(REPLY), verifier=Agreeable()).answer(ASK["input"], HANDBOOK)
    assert isinstance(message, AIMessage)
    assert message.text == SHOWN
    assert get_cited_answer(message).model_dump(exclude={"usage"}) == core.model_dump(exclude={"usage"})
    assert message.response_metadata["model_name"] == "scripted-1"


@every_style
async def test_the_model_is_a_child_run_with_the_config(style):
    runs = RunCollectorCallbackHandler()
    config = {"callbacks": [runs], "tags": ["hr"], "metadata": {"user": "ann"}, "run_name": "answer"}
    await call(style, FullCiteRunnable(Scripted(REPLY), verifier=None), ASK, config)
    (run,) = runs.traced_runs
    (child,) = run.child_runs
    assert (run.name, run.inputs["input"], run.error) == ("answer", ASK["input"], None)
    assert (child.name, child.metadata["user"]) == ("Scripted", "ann")
    assert "hr" in child.tags


@every_style
async def test_usage_covers_every_call_once(style):
    llm = Scripted(REPLY, "no verdicts")
    with get_usage_metadata_callback() as counted:
        message = await call(style, FullCiteRunnable(llm, verifier="llm"), ASK)
    assert len(llm.prompts) == 2
    assert message.usage_metadata == counted.usage_metadata["scripted-1"]
    assert message.usage_metadata["total_tokens"] == 30
    assert message.usage_metadata["input_token_details"] == {"cache_read": 6}
    assert get_cited_answer(message).usage.input_tokens == 20


def test_a_second_attempt_replaces_the_first():
    message = FullCiteRunnable(Scripted("The gym is free.", REPLY), verifier=None).invoke(ASK)
    assert (message.text, message.usage_metadata["total_tokens"]) == (SHOWN, 30)


async def test_astream_events_has_the_cited_chunks_and_the_models_own():
    events = [e async for e in FullCiteRunnable(Scripted(REPLY), verifier=None).astream_events(ASK)]

    def text(kind):
        return "".join(e["data"]["chunk"].text for e in events if e["event"] == kind)

    assert (text("on_chain_stream"), text("on_chat_model_stream")) == (SHOWN, REPLY)
    assert (events[-1]["event"], events[-1]["name"]) == ("on_chain_end", "FullCiteRunnable")
    assert len(cited(events[-1]["data"]["output"])) == 2


@pytest.mark.parametrize("style", ["batch", "abatch", "astream"])
async def test_200_requests_on_one_instance_never_mix_sources(style):
    def echo(messages):
        sentence = messages[-1].text.splitlines()[1]
        return f"{sentence} {{doc_id: 1, snippet: {sentence}}}"

    runnable = FullCiteRunnable(Scripted(echo, size=30), verifier=None)
    texts = [f"Locker {n} holds {n + 1000} books." for n in range(200)]
    asks = [{"input": "What is in it?", "context": [Document(t, id=f"d{n}")]} for n, t in enumerate(texts)]
    if style == "batch":
        messages = runnable.batch(asks, {"max_concurrency": 200})
    elif style == "abatch":
        messages = await runnable.abatch(asks)
    else:
        messages = await asyncio.gather(*(call(style, runnable, ask) for ask in asks))
    assert [cited(m) for m in messages] == [[(text, f"d{n}")] for n, text in enumerate(texts)]
    assert {m.usage_metadata["total_tokens"] for m in messages} == {15}


def test_batch_can_return_errors():
    good, bad = FullCiteRunnable(Scripted(REPLY), verifier=None).batch([ASK, {}], return_exceptions=True)
    assert good.text == SHOWN
    assert isinstance(bad, InputError)


@pytest.mark.parametrize("style", ["invoke", "ainvoke"])
@pytest.mark.parametrize("on_the_model", [True, False])
async def test_with_retry(style, on_the_model):
    llm, retry = Scripted([TimeoutError()], REPLY), {"wait_exponential_jitter": False}
    runnable = FullCiteRunnable(llm.with_retry(**retry) if on_the_model else llm, verifier=None)
    assert (await call(style, runnable if on_the_model else runnable.with_retry(**retry), ASK)).text == SHOWN


@every_style
async def test_with_fallbacks(style):
    broken, sound = Scripted([TimeoutError()]), Scripted(REPLY)
    outer = FullCiteRunnable(broken, verifier=None).with_fallbacks([FullCiteRunnable(sound, verifier=None)])
    inner = FullCiteRunnable(broken.with_fallbacks([sound]), verifier=None)
    assert (await call(style, outer, ASK)).text == (await call(style, inner, ASK)).text == SHOWN


@every_style
async def test_bound_arguments_and_configurable_fields_reach_the_model(style):
    llm = Scripted(REPLY)
    await call(style, FullCiteRunnable(llm, verifier=None).bind(stop=["END"], seed=7), ASK)
    assert llm.arguments == [{"stop": ["END"], "seed": 7}]

    choice = llm.configurable_alternatives(ConfigurableField("llm"), other=Scripted("Hello!"))
    runnable = FullCiteRunnable(choice, verifier=None)
    assert [spec.id for spec in runnable.config_specs] == ["llm"]
    assert (await call(style, runnable, ASK, {"configurable": {"llm": "other"}})).text == "Hello!"


@every_style
@pytest.mark.parametrize(
    "llm",
    [FakeStreamingListLLM(responses=[REPLY]), RunnableLambda(lambda _: AIMessage(REPLY)), lambda _: REPLY],
)
async def test_other_kinds_of_model(style, llm):
    message = await call(style, FullCiteRunnable(llm, verifier=None), ASK)
    assert (message.text, message.usage_metadata) == (SHOWN, None)


@every_style
async def test_a_core_model_reports_its_usage(style):
    model = ScriptedModel([REPLY, Chunk("", "stop", 9, 4)])
    message = await call(style, FullCiteRunnable(model, verifier=None), ASK)
    assert message.usage_metadata == {"input_tokens": 9, "output_tokens": 4, "total_tokens": 13}


@every_style
async def test_composes_with_a_parser(style):
    chain = RunnableLambda(lambda q: {**ASK, "input": q}) | FullCiteRunnable(Scripted(REPLY), verifier=None)
    assert await call(style, chain | StrOutputParser(), "Rules?") == SHOWN


@every_style
async def test_failures_are_errors_and_no_sources_is_a_refusal(style):
    with pytest.raises(ModelError, match="empty"):
        await call(style, FullCiteRunnable(Scripted(""), verifier=None), ASK)
    with pytest.raises(UnsupportedClaimError):
        await call(
            style, FullCiteRunnable(Scripted("The gym is free."), verifier=None, on_unsupported="raise"), ASK
        )
    llm = Scripted(REPLY)
    message = await call(style, FullCiteRunnable(llm, verifier=None), {**ASK, "context": []})
    refusal = get_cited_answer(message).refusal
    assert (refusal.reason, refusal.message, llm.prompts) == ("no_sources", message.text, [])


def test_schemas():
    runnable = FullCiteRunnable(Scripted(REPLY), verifier=None)
    schema = runnable.get_input_jsonschema()
    assert (schema["required"], list(schema["properties"])) == (
        ["input", "context"],
        ["input", "chat_history", "context"],
    )
    assert runnable.input_schema.model_validate(ASK).context == ASK["context"]
    assert runnable.output_schema is AIMessage
    assert runnable.get_graph().nodes


@pytest.mark.parametrize(
    ("inputs", "remedy"),
    [
        ("How much leave?", "must be a dict"),
        ({"input": "Leave?"}, "needs the key 'context'"),
        ({"context": []}, "needs the key 'input'"),
        ({**ASK, "input": 3}, "must be the question"),
        ({**ASK, "context": None}, "list of Documents"),
        ({**ASK, "context": [3]}, "Source 1"),
        ({**ASK, "chat_history": "hi"}, "list of messages"),
    ],
)
def test_bad_input_names_the_cause(inputs, remedy):
    with pytest.raises(InputError, match=remedy):
        FullCiteRunnable(Scripted(REPLY), verifier=None).invoke(inputs)


def test_bad_arguments_name_the_cause():
    with pytest.raises(InputError, match="without an output parser"):
        FullCiteRunnable(RunnableLambda(lambda _: {"a": 1}), verifier=None).invoke(ASK)
    with pytest.raises(InputError, match="stop"):
        FullCiteRunnable(lambda _: REPLY, verifier=None).invoke(ASK, stop=["x"])
    with pytest.raises(InputError, match="verifer"):
        FullCiteRunnable(Scripted(REPLY), verifer=None)
    with pytest.raises(InputError, match="no cited answer"):
        get_cited_answer(AIMessage("Hello"))


def test_exports():
    assert all(getattr(langchain_fullcite, name) for name in langchain_fullcite.__all__)
    assert not hasattr(langchain_fullcite, "missing")


def test_only_the_middleware_needs_more_than_langchain_core():
    script = (
        "import sys; sys.modules.update(dict.fromkeys(['langchain', 'langgraph', 'torch', 'transformers']))\n"
        "import langchain_fullcite as package\n"
        "print(package.FullCiteAttributor(verifier=None).get_name())\n"
        "package.FullCiteMiddleware"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "FullCiteAttributor\n"
    assert "extra `agents`" in done.stderr
