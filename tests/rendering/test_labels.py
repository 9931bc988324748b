"""A bare cell or field is shown with what it is, and a claim with its calculation."""

import json

import pytest
from jsonschema import Draft202012Validator
from markdown_it import MarkdownIt
from playwright.sync_api import expect

from fullcite import Citation, CitedAnswer, Source, cite, json_schema
from fullcite.rendering.captions import labels_of, one_line
from fullcite.types.answer import Cell
from tests.rendering.answers import answer_of, quote
from tests.rendering.hostile import ATTACKS
from tests.rendering.test_json import js_slice

TABLE = """📈 (in millions)

|               | 2019 | 2018 |
|---------------|------|------|
| Sales         | $110 | $100 |
| Cost of sales |   64 |   61 |"""
PLAN = '{"icon": "🌴", "plan": {"seats": 25}}'
GROWTH = "Calculated: (110 − 100) / 100 = 10.0%"


@pytest.fixture(scope="module")
def answer():
    text = "Sales grew 10% in 2019. Cost of sales was $64 million in 2018. The plan has 25 seats."
    return cite(text, [TABLE, PLAN], verifier=None)


def labelled(**fields):
    source = Source(id="a", text="36,500")
    return source, quote(source, "36,500").model_copy(update=fields)


@pytest.mark.parametrize(
    ("cell", "labels"),
    [
        (Cell(section="Assets", row="Cash", column="2019", scale="£m"), "Assets · Cash · 2019 · £m"),
        (Cell(row="Cash\nin hand", column="2019 £m", scale="£m"), "Cash in hand · 2019 £m"),
        (Cell(row="x" * 5000), "x" * 300 + "…"),
        (Cell(), ""),
    ],
)
def test_labels_are_one_short_line(cell, labels):
    assert labels_of(labelled(cell=cell)[1]) == labels


def test_markdown_tells_equal_figures_apart():
    source = Source(id="a", text="| Tax | 64 |\n| Rent | 64 |")
    cells = [
        Citation.of(source, at, at + 2, "exact").model_copy(update={"cell": Cell(row=row)})
        for row, at in (("Tax", 8), ("Rent", 22))
    ]
    answer = answer_of("Both are 64.", ("Both are 64.", "supported", cells), sources=[source])
    assert answer.to_markdown().endswith("> “64” (Tax)\n>\n> “64” (Rent)")


def test_markdown_gives_the_labels_the_path_and_the_formula(answer):
    lines = answer.to_markdown().split("\n")
    assert "> “$110” (Sales · 2019 · in millions)" in lines
    assert "> “61” (Cost of sales · 2018 · in millions)" in lines
    assert any(line.endswith("25” ($.plan.seats)") for line in lines)
    assert lines[lines.index(f"- {GROWTH}") - 1] == "“Sales grew 10% in 2019.”"


def test_a_wrong_sum_has_its_formula_once():
    assert cite("Sales grew 15% in 2019.", [TABLE], verifier=None).to_markdown().count("= 10.0%") == 1


def test_the_cards_and_the_list_of_sources_have_them(answer, show):
    page = show(answer.to_html())
    page.locator(".fc-marker").first.hover()
    card = page.locator(".fc-card:visible")
    expect(card.locator(".fc-formula")).to_have_text(GROWTH)
    labels = {f"Sales · {year} · in millions" for year in (2018, 2019)}
    assert set(card.locator(".fc-labels").all_text_contents()) == labels
    listed = page.locator(".fc-source .fc-labels").all_text_contents()
    assert "61 Cost of sales · 2018 · in millions" in listed
    assert listed[-1].endswith("25 $.plan.seats")


@pytest.mark.parametrize("attack", ATTACKS)
def test_labels_and_formulas_stay_text(attack):
    def holding(words):
        source, citation = labelled(cell=Cell(row=words))
        answer = answer_of("It rose.", ("It rose.", "supported", [citation]), sources=[source])
        claim = answer.claims[0].model_copy(update={"formulas": [words]})
        return answer.model_copy(update={"claims": [claim]})

    hostile, plain = holding(attack), holding("Cash")
    assert hostile.to_html().count("<") == plain.to_html().count("<")
    words = [t for block in MarkdownIt().parse(hostile.to_markdown()) for t in block.children or ()]
    assert {token.type for token in words} == {"text"}
    assert sum(one_line(attack) in token.content for token in words) == 2


def test_json_and_its_schema_carry_them_with_utf_16_offsets(answer):
    stored = answer.to_json(offsets="utf-16")
    values, schema = json.loads(stored), json_schema("answer")
    Draft202012Validator(schema).validate(values)
    for types in (schema["$defs"], json_schema("event")["$defs"]):
        assert {"cell", "path"} <= types["Citation"]["properties"].keys()
        assert "formulas" in types["Claim"]["properties"]
    texts = {source["id"]: source["text"] for source in values["sources"]}
    assert all(js_slice(texts[c["doc_id"]], c) == c["snippet"] for c in values["citations"])
    assert values["claims"][0]["citations"][-1]["cell"]["row"] == "Sales"
    assert values["citations"][-1]["path"] == "$.plan.seats"
    assert CitedAnswer.from_json(stored) == answer
