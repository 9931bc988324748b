"""A stream's sentences are checked while the model writes on. Events order the threads; nothing is timed."""

import asyncio
import json
import threading
from contextlib import aclosing, closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import langchain_fullcite as lc
import llamaindex_fullcite as li
from fullcite import Chunk, Citer, ClaimEvent, InputError, ModelInfo, TextEvent
from fullcite.generation.models import in_thread
from fullcite.generation.servers.openai import OpenAICompatible
from fullcite.rendering.display import Display
from fullcite.rendering.marked import MarkedStream, mark
from fullcite.verification.local.models import Opinion
from fullcite.verification.local.verifier import LocalVerifier
from tests.core.test_guarantees import documents, outputs
from tests.fakes import HANDBOOK, ScriptedModel, judge_reply
from tests.langchain_adapter import kit
from tests.llamaindex import parts
from tests.servers.mock_server import MockServer

PATIENCE = 10
LEAVE, HOTELS, GYM = "Staff get 25 days of leave.", "Hotels are capped at 150 EUR.", "The gym is free."
SHOWN = f"{LEAVE} [1] {HOTELS} [2] {GYM} [unsupported]"

both = pytest.mark.parametrize("is_async", [False, True], ids=["sync", "async"])


@pytest.fixture
def one_judge_call():
    """Here the judge is called as it is in production."""


def claims_in(messages):
    claims = json.loads(messages[-1]["content"])["claims"].values()
    return [claim if isinstance(claim, str) else claim["text"] for claim in claims]


def verdicts_for(messages):
    """Supports what a unit says word for word, whichever call it comes in."""
    sources = json.loads(messages[-1]["content"]).get("sources", ())
    units = {text: int(number) for source in sources for number, text in source["units"].items()}
    return judge_reply(
        *(
            {"verdict": "supported", "support": [units[claim]]} if claim in units else "unsupported"
            for claim in claims_in(messages)
        )
    )


class Model:
    """Plays `script`, in which an event is waited for and a function is called."""

    def __init__(self, *script, info=None):
        self.script, self.info = script, info or ModelInfo()
        self.requests, self.running, self.most_running = [], 0, 0
        self.ended = threading.Event()

    def generate(self, request):
        self.requests.append(request)
        self.running += 1
        self.most_running = max(self.most_running, self.running)
        try:
            for step in self.steps(request):
                if isinstance(step, threading.Event):
                    assert step.wait(PATIENCE)
                elif callable(step):
                    step()
                else:
                    yield Chunk(step) if isinstance(step, str) else step
        finally:
            self.running -= 1
            self.ended.set()

    def steps(self, request):
        return self.script

    def agenerate(self, request):
        return in_thread(self.generate(request))


class Judge(Model):
    """Plays its script before each reply."""

    def steps(self, request):
        return *self.script, Chunk(verdicts_for(request.messages), "stop", 100, 10)

    @property
    def asked(self):
        return [claims_in(request.messages) for request in self.requests]


async def stream(citer, is_async, sources=HANDBOOK):
    if is_async:
        async with aclosing(citer.astream("Leave?", sources)) as events:
            async for event in events:
                yield event
    else:
        with closing(citer.stream("Leave?", sources)) as events:
            for event in events:
                yield event


async def read(citer, is_async, signals=(), sources=HANDBOOK):
    """The marked text and the answer. Each event of `signals` is set once its words have been shown."""
    marked, shown = MarkedStream(), ""
    async for event in stream(citer, is_async, sources):
        shown += marked.feed(event)
        for words, signal in dict(signals).items():
            if words in shown:
                signal.set()
    return shown, event.answer


@both
async def test_a_marker_is_shown_while_the_model_is_still_writing(is_async):
    first, second = threading.Event(), threading.Event()
    writer = Model(f"{LEAVE} Hotels are", first, " capped at 150 EUR. The gym", second, " is free.")
    judge = Judge()
    signals = {"[1] Hotels": first, "[2] The": second}
    shown, answer = await read(Citer(writer, verifier=judge), is_async, signals)
    assert (shown, judge.asked) == (SHOWN, [[LEAVE], [HOTELS], [GYM]])
    assert answer.usage.model_dump() == {"calls": 4, "input_tokens": 300, "output_tokens": 30}


@both
@pytest.mark.parametrize("adapter", ["langchain", "llamaindex"])
async def test_so_it_is_in_both_adapters(adapter, is_async):
    first, shown = threading.Event(), []
    writer = Model(f"{LEAVE} Hotels are", first, f" capped at 150 EUR. {GYM}")

    def show(text):
        shown.append(text)
        if "[1]" in text:
            first.set()

    if adapter == "langchain":
        judge = kit.Scripted(lambda messages: verdicts_for([{"content": messages[-1].text}]))
        runnable = lc.FullCiteRunnable(writer, verifier=judge)
        chunks = runnable.astream(kit.ASK) if is_async else in_thread(runnable.stream(kit.ASK))
        async for chunk in chunks:
            show(chunk.text)
    else:
        made = li.FullCiteSynthesizer(writer, verifier=Judge(), streaming=True)
        if is_async:
            async for text in (await made.asynthesize("Leave?", parts.handbook())).async_response_gen():
                show(text)
        else:
            for text in made.synthesize("Leave?", parts.handbook()).response_gen:
                show(text)
    assert "".join(shown) == SHOWN


@both
async def test_a_reply_that_arrives_at_once_costs_one_call(is_async, monkeypatch):
    monkeypatch.setattr("fullcite.pipeline.checks._BURST", PATIENCE)
    judge = Judge()
    await read(Citer(lambda _: f"{LEAVE} {HOTELS} {GYM}", verifier=judge), is_async)
    assert judge.asked == [[LEAVE, HOTELS, GYM]]


@both
async def test_what_is_written_during_a_call_shares_the_next(is_async):
    asked = threading.Event()
    writer = Model(f"{LEAVE} Hotels are", asked, " capped at 150 EUR. The gym", " is free. That is all")
    judge = Judge(asked.set, writer.ended)
    await read(Citer(writer, verifier=judge), is_async)
    assert [call[:2] for call in judge.asked[:2]] == [[LEAVE], [HOTELS, GYM]]
    assert judge.most_running == 1


@both
async def test_each_calls_claims_are_shown_before_the_next_call_ends(is_async):
    first = threading.Event()
    judge = Judge(
        lambda: len(judge.requests) == 1 or first.wait(PATIENCE) or 1 / 0,
        info=ModelInfo(max_output_tokens=70),
    )
    citer = Citer(ScriptedModel(f"{LEAVE} {HOTELS} {GYM}"), verifier=judge)
    assert (await read(citer, is_async, {"[1]": first}))[0] == SHOWN


@settings(max_examples=25)
@given(documents, outputs(), st.sampled_from(["mark", "drop"]), st.integers(1, 30), st.booleans())
def test_a_stream_equals_the_whole_answer(documents, output, on_unsupported, chunk_size, is_async):
    def citer(judge):
        model = ScriptedModel(output[0], chunk_size=chunk_size)
        return Citer(model, verifier=judge, max_attempts=1, on_unsupported=on_unsupported)

    whole = citer(Judge()).answer("Leave?", documents)
    # This judge has room for two claims a call, so the stream's calls are cut elsewhere.
    judge = Judge(info=ModelInfo(max_output_tokens=140))
    shown, streamed = asyncio.run(read(citer(judge), is_async, sources=documents))
    assert streamed.model_copy(update={"usage": whole.usage}) == whole
    assert streamed.usage.calls == streamed.attempts + len(judge.requests)
    assert whole.refusal or shown == mark(whole).text


@both
async def test_closing_hangs_up_on_writer_and_judge(is_async):
    judging = threading.Event()

    class Endless(Model):
        def steps(self, request):
            yield from self.script
            for _ in range(PATIENCE * 100):
                yield lambda: self.ended.wait(0.01)
                yield ""
            self.script = None

    writer, judge = Endless(f"{LEAVE} Hotels are", judging, " capped"), Endless(judging.set)
    async with aclosing(stream(Citer(writer, verifier=judge), is_async)) as events:
        async for event in events:
            if "capped" in event.text:
                break
    for model in (writer, judge):
        assert await asyncio.to_thread(model.ended.wait, PATIENCE)
        assert model.script


@both
async def test_closing_hangs_up_on_a_server_that_has_stalled(is_async):
    with MockServer() as judge:
        judge.fault = "hang"
        writer = Model(f"{LEAVE} Hotels are", judge.waiting, " capped")
        citer = Citer(writer, verifier=OpenAICompatible("m", judge.url))
        async with aclosing(stream(citer, is_async)) as events:
            async for event in events:
                if "capped" in event.text:
                    break
        assert await asyncio.to_thread(judge.hung_up.wait, PATIENCE)


@both
async def test_closing_hangs_up_on_a_writer_that_has_stalled(is_async):
    with MockServer() as writer:
        writer.fault, writer.reply = "hang", "是的。好的"  # The first chunk has a whole sentence.
        citer = Citer(OpenAICompatible("m", writer.url), verifier=Judge())
        async with aclosing(stream(citer, is_async)) as events:
            async for event in events:
                if isinstance(event, ClaimEvent):
                    break
        assert await asyncio.to_thread(writer.hung_up.wait, PATIENCE)


@both
async def test_a_judge_that_is_down_is_asked_once_and_counted(is_async):
    doubted = threading.Event()
    writer = Model(f"{LEAVE} Hotels are", doubted, " capped at 150 EUR.")
    judge = ScriptedModel([Chunk(input_tokens=7), TimeoutError()])
    shown, answer = await read(Citer(writer, verifier=judge), is_async, {"[1?]": doubted})
    assert shown == f"{LEAVE} [1?] {HOTELS} [2?]"
    assert (len(judge.requests), answer.usage.calls, answer.usage.input_tokens) == (1, 2, 7)
    assert "TimeoutError" in answer.warnings[0]


@both
async def test_a_judge_that_cannot_stream_is_asked_for_whole_replies(is_async):
    class Whole(Judge):
        def steps(self, request):
            if request.stream:
                raise NotImplementedError
            return super().steps(request)

    citer = Citer(ScriptedModel(f"{LEAVE} {HOTELS} {GYM}"), verifier=Whole())
    shown, answer = await read(citer, is_async)
    assert (shown, answer.warnings) == (SHOWN, [])


class WriterAndJudge(Judge):
    def steps(self, request):
        is_judging = request.messages[-1]["content"].startswith('{"sources"')
        return (Chunk(verdicts_for(request.messages)),) if is_judging else self.script


@both
@pytest.mark.parametrize("opening", [f"{LEAVE} Hotels are", f"{GYM} Or is it"], ids=["prose", "reasoning"])
async def test_a_model_that_holds_a_lock_for_each_call_judges_itself(is_async, opening):
    lock, queued = threading.Lock(), threading.Event()

    class Locked(WriterAndJudge):
        def generate(self, request):
            if self.requests:
                queued.set()
            assert lock.acquire(timeout=PATIENCE)
            try:
                yield from super().generate(request)
            finally:
                lock.release()

    whole = f"{LEAVE} {HOTELS} {GYM}"
    rest = whole.removeprefix(opening) if whole.startswith(opening) else f"?</think>{whole}"
    shown, answer = await read(Citer(Locked(opening, queued, rest, ""), verifier="llm"), is_async)
    assert shown.endswith(SHOWN)
    assert (answer.text, answer.warnings) == (whole, [])


@both
async def test_a_model_that_takes_one_call_at_a_time_judges_after_it_has_written(is_async, monkeypatch):
    # With no background job to be had, calls cannot overlap.
    monkeypatch.delattr("fullcite.pipeline.attempt.Start")
    model = WriterAndJudge(f"{LEAVE} {HOTELS} ", GYM, info=ModelInfo(concurrent=False))
    shown, _ = await read(Citer(model, verifier="llm"), is_async)
    assert (shown, len(model.requests), model.most_running) == (SHOWN, 2, 1)


class Watched(LocalVerifier):
    """The local checker without its network, which plays a script for each claim that it gets."""

    def __init__(self, scripts):
        self.scripts, self.read = scripts, []

    def opinion(self, model, context, claim, passages):
        self.read.append((claim.text, [passage.source.id for passage in passages]))
        for step in self.scripts.get(claim.text, ()):
            assert step.wait(PATIENCE) if isinstance(step, threading.Event) else not step()
        units = [float(unit.text == claim.text) for passage in passages for unit in passage.units]
        return Opinion(max(units), 0.0, 1 - max(units), 0.0, faults=[], evidence=units)


@both
async def test_the_local_checker_reads_ahead_and_gives_each_claim_as_it_is_done(is_async):
    reading, first = threading.Event(), threading.Event()
    checker = Watched({"It": [reading.set], HOTELS: [first]})
    citer = Citer(Model(reading, f"{LEAVE} {HOTELS} {GYM}"), verifier=checker)
    assert (await read(citer, is_async, {"[1]": first}))[0] == SHOWN
    assert checker.read[0] == ("It", ["leave", "hotels"])


@both
async def test_the_first_words_do_not_wait_until_the_sources_are_read(is_async):
    begun = threading.Event()
    citer = Citer(Model("Staff get 25", begun, " days of leave."), verifier=Watched({"It": [begun]}))
    marked, bare = Display(markers=True), Display(markers=False)
    async for event in stream(citer, is_async):
        for display in (marked, bare):
            display._part(event)
        if isinstance(event, TextEvent) and not begun.is_set():
            assert marked.text == bare.text == event.text
            begun.set()
    assert (marked.text, bare.text) == (f"{LEAVE} [1]", LEAVE)


@both
async def test_long_sources_are_read_only_for_a_claim(is_async):
    sources = [{"id": f"d{n}", "text": f"Room {n} has a desk and a lamp. " * 20} for n in range(20)]
    checker = Watched({})
    await read(Citer(Model(HOTELS), verifier=checker), is_async, sources=[*sources, HANDBOOK[1]])
    assert [claim for claim, _ in checker.read] == [HOTELS]


@both
async def test_a_failure_to_read_ahead_costs_nothing(is_async):
    citer = Citer(ScriptedModel(f"{LEAVE} {HOTELS} {GYM}"), verifier=Watched({"It": [lambda: 1 / 0]}))
    shown, answer = await read(citer, is_async)
    assert (shown, answer.warnings) == (SHOWN, [])


@pytest.mark.parametrize("word", ["none", "None", ""])
def test_none_as_a_string_is_no_hub_name(word):
    with pytest.raises(InputError, match="pass None"):
        Citer(None, verifier=word)
