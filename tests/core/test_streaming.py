"""Text flows, checks follow, and closing stops the model."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from fullcite import Chunk, Citer, ClaimEvent, TextEvent
from fullcite.rendering.marked import MarkedStream
from fullcite.text.speech import DECLINE
from tests.fakes import HANDBOOK, ScriptedModel, WordVerifier

REPLY = ["Staff get ", "25 days [", "1", "]. Hot", "els are capped", "."]
PATIENCE = 10


async def sync_events(citer):
    for event in citer.stream("Leave?", HANDBOOK):
        yield event


def async_events(citer):
    return citer.astream("Leave?", HANDBOOK)


both = pytest.mark.parametrize("events_of", [sync_events, async_events])


def text_of(events):
    return "".join(event.text for event in events if isinstance(event, TextEvent))


@both
async def test_a_marker_split_across_chunks(events_of):
    events = [event async for event in events_of(Citer(ScriptedModel(REPLY), verifier=None))]
    assert events[0].text == "Staff get"
    assert text_of(events) == "Staff get 25 days. Hotels are capped."
    assert [c.doc_id for c in events[-1].answer.citations] == ["leave", "hotels"]


@both
async def test_a_slow_check_stalls_neither_text_nor_event_loop(events_of):
    all_shown = threading.Event()

    class Slow(WordVerifier):
        def verify(self, checks):
            assert all_shown.wait(PATIENCE)
            return super().verify(checks)

    events = []
    async for event in events_of(Citer(ScriptedModel(REPLY), verifier=Slow())):
        events.append(event)
        if text_of(events).endswith("capped."):
            all_shown.set()
    assert [claim.status for claim in events[-1].answer.claims] == ["supported", "supported"]


@both
async def test_a_claim_arrives_while_the_model_is_silent(events_of):
    claim_seen = threading.Event()

    class Pausing(ScriptedModel):
        def generate(self, request):
            yield Chunk("Staff get 25 days. Hotels")
            assert claim_seen.wait(PATIENCE)
            yield Chunk(" are capped.")

        async def agenerate(self, request):
            chunks = self.generate(request)
            while chunk := await asyncio.to_thread(next, chunks, None):
                yield chunk

    async for event in events_of(Citer(Pausing(), verifier=WordVerifier())):
        if isinstance(event, ClaimEvent):
            claim_seen.set()
    assert len(event.answer.citations) == 2


@both
async def test_drop_never_shows_a_failed_sentence(events_of):
    model = ScriptedModel("The gym is free. Staff get 25 days.", chunk_size=3)
    events = [e async for e in events_of(Citer(model, verifier=WordVerifier(), on_unsupported="drop"))]
    assert (text_of(events), len(model.requests)) == ("Staff get 25 days.", 1)


@both
@pytest.mark.parametrize("reply", [DECLINE, "I can't find that in the documents."])
async def test_a_decline_shows_only_the_refusal(events_of, reply):
    events = [e async for e in events_of(Citer(ScriptedModel(reply, chunk_size=2), verifier=None))]
    assert text_of(events) == events[-1].answer.refusal.message


@both
async def test_a_late_refusal_comes_in_the_last_event(events_of):
    model = ScriptedModel("The gym is free.", chunk_size=2)
    events = [e async for e in events_of(Citer(model, verifier=None))]
    shown = "".join(map(MarkedStream().feed, events))
    assert shown == f"The gym is free. [unsupported]\n\n{events[-1].answer.refusal.message}"
    assert len(model.requests) == 1


@both
async def test_a_broken_stream_keeps_its_text_and_raises(events_of):
    events = []

    async def read():
        model = ScriptedModel(["Staff get 25 days. Hotels are {doc_", ConnectionError("torn")])
        async for event in events_of(Citer(model, verifier=None)):
            events.append(event)

    with pytest.raises(ConnectionError, match="torn"):
        await read()
    assert text_of(events) == "Staff get 25 days. Hotels are"


@pytest.mark.parametrize("told", [True, False])
def test_reasoning_whose_opening_tag_was_swallowed(told):
    model = ScriptedModel("Maybe 40 [2]. Or not.</think>Staff get 25 days [1].", chunk_size=4)
    citer = Citer(model, verifier=None, starts_in_reasoning=told)
    events = list(citer.stream("Leave?", HANDBOOK))
    assert events[-1].answer == citer.answer("Leave?", HANDBOOK)
    assert events[-1].answer.text == "Staff get 25 days."
    assert "".join(map(MarkedStream().feed, events)).endswith("Staff get 25 days. [1]")
    assert ("Maybe" in text_of(events)) != told


def test_closing_stops_the_model():
    model = ScriptedModel("Staff get 25 days of leave", chunk_size=5)
    stream = Citer(model, verifier=None).stream("Leave?", HANDBOOK)
    next(stream)
    stream.close()
    assert (model.chunks_sent, model.calls_ended) == (1, 1)


async def test_cancelling_stops_the_model():
    waiting, ended = asyncio.Event(), asyncio.Event()

    class Hanging(ScriptedModel):
        async def agenerate(self, request):
            try:
                yield Chunk("Staff get 25 days. Hotels")
                waiting.set()
                await asyncio.Future()
            finally:
                ended.set()

    async def read():
        return [event async for event in async_events(Citer(Hanging(), verifier=None))]

    task = asyncio.create_task(read())
    await waiting.wait()
    task.cancel()
    await asyncio.gather(task, return_exceptions=True)
    assert ended.is_set()


def test_threads_never_mix_sources():
    citer = Citer(lambda messages: messages[-1]["content"].split("\n")[1], verifier=None)

    def ask(number):
        *_, done = citer.stream("Which desk?", [{"id": f"d{number}", "text": f"Desk {number} is free."}])
        return [(c.doc_id, c.snippet) for c in done.answer.citations]

    with ThreadPoolExecutor(16) as threads:
        assert list(threads.map(ask, range(200))) == [[(f"d{n}", f"Desk {n} is free.")] for n in range(200)]
