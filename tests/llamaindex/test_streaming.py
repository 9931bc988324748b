import gc
import threading

import pytest
from llama_index.core.base.response.schema import Response

from fullcite import InputError, ModelError
from llamaindex_fullcite import get_cited_answer
from tests.fakes import WordVerifier
from tests.llamaindex.parts import HOTELS, LEAVE, QUESTION, STYLES, handbook, ids, respond, synthesizer

BOTH = f"{HOTELS} {{doc_id: 2, snippet: {HOTELS}}} {LEAVE} {{doc_id: 1, snippet: {LEAVE}}}"
streams = pytest.mark.parametrize("style", ["stream", "astream"])


def test_prose_flows_and_each_marker_resolves_when_it_is_shown():
    made = synthesizer(BOTH, streaming=True)
    response = made.synthesize(QUESTION, handbook())
    parts = [next(response.response_gen)]
    assert made._llm.sent < 10
    for part in response.response_gen:
        parts.append(part)
        if "[1]" in part:
            assert ids(response)[0] == "hotels"
            assert response.source_nodes[0].metadata["cited_spans"][0]["snippet"] == HOTELS
            assert response.metadata["checked_claims"][0]["status"] == "unverified"
    assert "".join(parts) == str(response) == f"{HOTELS} [1] {LEAVE} [2]"
    assert all(part.count("[") == part.count("]") and "{" not in part for part in parts)


def test_an_unread_stream_has_no_answer_yet():
    response = synthesizer(BOTH, streaming=True).synthesize(QUESTION, handbook())
    with pytest.raises(InputError, match="Read it first"):
        get_cited_answer(response)
    assert len(get_cited_answer(response.get_response()).claims) == 2


@streams
async def test_dropped_claims_are_never_shown(style):
    made = synthesizer(f"The gym is free. {LEAVE} [1]", on_unsupported="drop")
    assert str(await respond(made, style)) == f"{LEAVE} [1]"


@streams
async def test_shown_text_is_not_regenerated(style):
    made = synthesizer("The gym is free.", LEAVE, max_attempts=2)
    response = await respond(made, style)
    assert str(response).startswith("The gym is free. [unsupported]\n\n")
    assert get_cited_answer(response).refusal.reason == "nothing_supported"
    assert len(made._llm.prompts) == 1


@pytest.mark.parametrize("how", ["close", "drop"])
def test_leaving_a_stream_stops_the_model(how):
    made = synthesizer(BOTH * 50, streaming=True)
    response = made.synthesize(QUESTION, handbook())
    next(response.response_gen)
    assert made._llm.open_calls == 1
    gc.disable()
    try:
        if how == "close":
            response.response_gen.close()
        else:
            del response
        assert made._llm.open_calls == 0
    finally:
        gc.enable()


@pytest.mark.parametrize("style", STYLES)
async def test_a_models_error_is_raised_after_the_text_so_far(style):
    shown = []
    with pytest.raises(TimeoutError):
        await respond(synthesizer([f"{LEAVE} [1] Hotels", " are [", TimeoutError()]), style, shown=shown)
    if style.endswith("stream"):
        assert "".join(shown).startswith(LEAVE)
        assert "".join(shown).rstrip().endswith("Hotels are")


def test_a_broken_stream_keeps_its_text_on_the_response():
    response = synthesizer(["Staff get 25 ", OSError()], streaming=True).synthesize(QUESTION, handbook())
    with pytest.raises(OSError):  # noqa: PT011
        str(response)
    assert response.response_txt.strip() == "Staff get 25"
    with pytest.raises(InputError, match="not run to its end"):
        get_cited_answer(response)


@pytest.mark.parametrize("style", STYLES)
async def test_an_empty_reply_is_an_error_and_not_a_refusal(style):
    with pytest.raises(ModelError, match="empty"):
        await respond(synthesizer(""), style)


def test_without_markers_no_text_waits_for_a_verdict():
    read = threading.Event()

    class Slow(WordVerifier):
        def verify(self, checks):
            assert read.wait(10)
            return super().verify(checks)

    made = synthesizer(BOTH, streaming=True, markers=False, verifier=Slow())
    response, shown = made.synthesize(QUESTION, handbook()), ""
    for part in response.response_gen:
        if (shown := shown + part).endswith("25 days of leave."):
            assert response.metadata["checked_claims"] == []
            read.set()
    assert shown == f"{HOTELS} {LEAVE}"
    assert [claim["status"] for claim in response.metadata["checked_claims"]] == ["supported"] * 2
    assert get_cited_answer(Response(shown, response.source_nodes)) == get_cited_answer(response)
