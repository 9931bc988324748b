"""A server may answer 200 and pay no heed to the constraint."""

import json

import pytest

from fullcite import Citer, OpenAICompatible
from tests.servers.cases import HANDBOOK, assert_verbatim, marker

QUESTION = "How much leave do I get?"


@pytest.mark.parametrize("server", ["vllm", "sglang", "llama.cpp"])
@pytest.mark.parametrize("guided", [True, False])
@pytest.mark.parametrize(
    "invented",
    [marker(1, "The gym is free."), marker(7, "The gym is free."), marker(1, ""), marker(1, "Staff 150 EUR")],
)
def test_an_invented_quote_is_never_cited(mock, server, guided, invented):
    mock.reply = f"Staff get 25 days of leave. {marker(1, '25 days of leave')} The gym is free. {invented}"
    model = OpenAICompatible("m", mock.url, server=server)
    answer = Citer(model, "constrained", None, 1, guided=guided).answer(QUESTION, HANDBOOK)
    assert "root ::=" in json.dumps(mock.bodies[0])
    assert_verbatim(answer)
    assert answer.text == "Staff get 25 days of leave. The gym is free."
    true, false = answer.claims
    assert [citation.doc_id for citation in true.citations] == ["leave"]
    assert (false.status, false.citations) == ("unsupported", [])


def test_a_quote_with_a_changed_number_supports_nothing(mock):
    mock.reply = f"Staff get 45 days of leave. {marker(1, 'Staff get 45 days of leave.')}"
    model = OpenAICompatible("m", mock.url, server="vllm")
    answer = Citer(model, "constrained", None, 1).answer(QUESTION, HANDBOOK)
    assert answer.refusal.reason == "nothing_supported"
    assert not answer.citations


@pytest.mark.parametrize(
    "reply",
    [
        "Staff get 25 days of leave. [s1] The gym is free. [s99]",
        json.dumps(
            {
                "sentences": [
                    {"text": "Staff get 25 days of leave.", "cites": [1]},
                    {"text": "The gym is free.", "cites": [0, -1, 99]},
                ]
            }
        ),
    ],
)
async def test_pointers_to_nowhere_cite_nothing_in_prose_or_json(mock, reply):
    mock.reply = reply
    citer = Citer(OpenAICompatible("m", mock.url, server="openai"), "pointer", None, 1)
    answer = await citer.aanswer(QUESTION, HANDBOOK)
    assert mock.bodies[0]["response_format"]["type"] == "json_schema"
    assert [[c.snippet for c in claim.citations] for claim in answer.claims] == [[HANDBOOK[0].text], []]
