"""A tool's search results become one source each."""

import json
from datetime import date

import pytest

from fullcite import Source, cite
from fullcite.selection.results import as_json
from fullcite.selection.sources import prepare_sources

LEAVE = {"title": "Leave", "url": "https://hr.example/leave", "content": "Staff get 25 days.", "score": 0.9}
HOTELS = {"title": "Hotels", "link": "https://hr.example/hotels", "snippet": "Hotels are capped at 150 EUR."}
RESULTS = [LEAVE, HOTELS]


@pytest.mark.parametrize(
    "given",
    [
        json.dumps(RESULTS),
        json.dumps({"query": "rules", "answer": None, "results": RESULTS}),
        json.dumps({"web": {"type": "search", "results": RESULTS}}),
        "\n".join(map(json.dumps, RESULTS)),
        f"```json\n{json.dumps(RESULTS, indent=2)}\n```",
        RESULTS,
        {"results": RESULTS},
    ],
)
def test_each_result_is_a_source(given):
    sources = prepare_sources(given)
    assert [(s.id, s.title, s.url, s.text) for s in sources] == [
        ("1", "Leave", LEAVE["url"], LEAVE["content"]),
        ("2", "Hotels", HOTELS["link"], HOTELS["snippet"]),
    ]
    assert prepare_sources(sources) == sources


def test_a_result_is_cited_with_its_title_and_address():
    answer = cite(HOTELS["snippet"], [Source(id="call", text=json.dumps(RESULTS))], verifier=None)
    assert [(s.id, s.original_id) for s in answer.sources] == [("call", None), ("call#2", "call")]
    assert "[1] [Hotels](https://hr.example/hotels" in answer.to_markdown()


def test_nothing_that_the_tool_said_is_lost():
    results = [LEAVE | {"date": "3 May 2024"}, HOTELS | {"stars": 4}]
    leave, hotels, rest, message = prepare_sources(
        f"Two hits:\n{json.dumps({'total': 40, 'results': results})}"
    )
    assert (leave.section, json.loads(hotels.text), hotels.url) == ("3 May 2024", results[1], HOTELS["link"])
    assert (rest.text, message.text) == ('{"total": 40}', "Two hits:")


@pytest.mark.parametrize(
    "value",
    [
        [{"name": "Pro", "price": 20}],
        [{"title": "Dune", "description": "A novel."}],
        [{"role": "user", "content": "Hi"}],
        {"name": "Acme", "links": RESULTS},
        {"results": []},
        LEAVE,
    ],
)
def test_other_json_stays_whole(value):
    assert [source.text for source in prepare_sources(json.dumps(value))] == [json.dumps(value)]


def test_a_printed_dict_becomes_json():
    printed = str({"on": True, "since": date(2024, 3, 1), "debt": [-1, None]})
    assert json.loads(as_json(printed)) == {
        "on": True,
        "since": "datetime.date(2024, 3, 1)",
        "debt": [-1, None],
    }
    assert as_json("{'a' is a set") == "{'a' is a set"
