"""llama.cpp's real server, with a real model."""

import json
import re
from dataclasses import replace

import openai
import outlines
import pytest

from fullcite import Citer, OpenAICompatible, Request, Source
from fullcite.generation.servers.outlines import OutlinesModel
from fullcite.types.model import QuoteConstraint
from tests.llama_server import CONTEXT_WINDOW
from tests.servers.cases import HANDBOOK, TEXTS, assert_verbatim, marker

pytestmark = pytest.mark.model

QUESTION = "How many days of leave do staff get?"


def drill(line):
    """So small a model seldom opens a marker when asked to, but it does repeat one."""
    ask = {"role": "user", "content": "Say it."}
    return [ask, {"role": "assistant", "content": line}] * 2 + [ask]


class Misquoting(OpenAICompatible):
    def generate(self, request):
        line = f"Staff get leave. {marker(1, 'Staff get 45 days')}"
        return super().generate(replace(request, messages=drill(line)))


def test_the_grammar_turns_a_misquote_into_source_text(llama_server):
    model = Misquoting("m", llama_server, server="llama.cpp")
    free, bound = (
        Citer(model, strategy, None, 1).answer(QUESTION, HANDBOOK) for strategy in ("prompt", "constrained")
    )
    assert marker(1, "Staff get 45 days") in free.raw_output
    assert not free.citations
    assert marker(1, "Staff get 25 days") in bound.raw_output
    assert [citation.doc_id for citation in bound.citations] == ["leave"]
    assert_verbatim(bound)


@pytest.mark.parametrize(("number", "quote"), [(2, 'is $5* {net} "gross"'), (4, "年假为二十五天")])
def test_awkward_sources_make_a_grammar_that_the_server_follows(llama_server, number, quote):
    constraint = QuoteConstraint({n: Source(text=text) for n, text in TEXTS.items()})
    model = OpenAICompatible("m", llama_server, server="llama.cpp")
    chunks = model.generate(Request(drill(f"So. {marker(number, quote)}"), constraint=constraint))
    written = re.search(rf"{{doc_id: {number}, snippet: (.+)}}", "".join(chunk.text for chunk in chunks))
    assert written[1] in TEXTS[number]


@pytest.mark.parametrize("strategy", ["constrained", "pointer"])
async def test_a_question_gets_a_cited_answer_in_every_calling_style(llama_server, strategy):
    # The prompt cache changes the arithmetic a little, and with it sometimes the reply.
    model = OpenAICompatible("m", llama_server, server="llama.cpp", cache_prompt=False, max_tokens=60)
    citer = Citer(model, strategy, None, 1)
    # Left to itself, so small a model often declines.
    turn = [
        {"role": "user", "content": QUESTION},
        {"role": "assistant", "content": "Staff get 25 days of leave."},
    ]
    answer = citer.answer(QUESTION, HANDBOOK, history=turn * 3)
    *_, done = [event async for event in citer.astream(QUESTION, HANDBOOK, history=turn * 3)]
    assert done.answer == answer
    assert model.info.context_window == CONTEXT_WINDOW
    assert answer.usage.input_tokens > answer.usage.output_tokens > 0
    assert "leave" in {citation.doc_id for citation in answer.citations}, answer.raw_output
    assert_verbatim(answer)
    if strategy == "pointer":
        assert "".join(answer.raw_output.split()).startswith('{"sentences":[{"text":')


def test_an_outlines_client_learns_that_the_reply_was_cut_off(llama_server):
    with openai.OpenAI(base_url=llama_server, api_key="k") as client:
        model = OutlinesModel(outlines.from_openai(client, "m"), server="llama.cpp", max_tokens=3)
        *_, last = model.generate(Request([{"role": "user", "content": "Tell a story."}], stream=True))
    assert (last.finish_reason, last.output_tokens) == ("length", 3)


def test_a_prompt_beyond_the_window_is_the_servers_error(llama_server):
    request = Request([{"role": "user", "content": json.dumps(list(range(CONTEXT_WINDOW)))}])
    with pytest.raises(openai.BadRequestError, match="context"):
        list(OpenAICompatible("m", llama_server).generate(request))
