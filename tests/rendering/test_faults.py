"""Faults and doubt, in every rendering."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fullcite import CitedAnswer, EventEncoder, InputError, json_schema
from fullcite.rendering.display import Display
from fullcite.rendering.marked import mark, replay, unmark
from fullcite.types.answer import Fault
from fullcite.types.events import TextEvent
from tests.rendering.answers import LEAVE, TRAVEL, answer_of, each_sentence, quote, with_faults
from tests.rendering.hostile import ATTACKS, markdown_soup
from tests.rendering.test_html import Prose
from tests.rendering.test_json import js_slice
from tests.rendering.test_markdown import assert_inert, tokens_of, visible

WORDS = ["tax-free", "200 EUR", "bar"]


def faults_in(claims):
    return [fault for claim in claims for fault in claim["faults"]]


def test_doubt_is_a_question_mark_on_each_number():
    answer = with_faults()
    text = mark(answer).text
    assert "Meals and leave are paid. [1?][2?] Taxis are fine. [?] 😀" in text
    assert unmark(text) == unmark(answer.to_inline()) == answer.text
    assert answer.to_inline().count("[unverified]") == 2
    markdown = answer.to_markdown()
    assert markdown.startswith(text + "\n\n")
    assert "neither confirm nor rule out" in markdown
    assert "The check failed" in markdown
    page = answer.to_html()
    assert ">1?</a>" in page
    assert "The check was not sure" in page
    assert "The check failed on this sentence" in page


def test_no_check_was_asked_for_so_there_is_no_doubt():
    answer = answer_of("It is 150.", ("It is 150.", "unverified", [quote(TRAVEL, "150 EUR")]))
    assert mark(answer).text == "It is 150. [1]"
    assert "1?" not in answer.to_markdown() + Prose(answer).html


def test_an_unchecked_sentence_that_was_dropped_is_not_accused():
    answer = answer_of("Hello.", dropped=[with_faults().claims[1]])
    assert "for lack of a check or of support" in answer.to_markdown()


@pytest.mark.parametrize("forged", ["[1?]", "[?]", "\\[2?\\]"])
def test_the_model_cannot_forge_doubt(forged):
    assert "[" not in visible(each_sentence(f"It is free {forged}", "not_needed").to_markdown())


def test_markdown_gives_the_words_the_reason_and_the_source():
    blocks = with_faults().to_markdown().split("\n\n")
    travel = "[Travel and expenses](https://example.org/travel.pdf#page=4), page 4"
    assert blocks[3:8] == [
        "[partly supported] “😀 Leave is tax-free.”\n- “tax-free”: No source mentions tax.",
        "[contradicted] “Hotels cost 200 EUR.”\n- “200 EUR”: The source says 150 EUR.",
        f"Against: {travel}\n> “capped at 150 EUR”",
        "[unsupported] “The bar allowance is 40 EUR.”\n- “bar”: The source has meals.",
        f"Nearest: {travel}\n> “The meal allowance”",
    ]


def test_the_page_marks_the_words_and_its_cards_give_the_reasons():
    answer = with_faults()
    prose, page = Prose(answer), answer.to_html()
    assert prose.html.count("fc-fault") == 3
    assert prose.claims[3] == "Hotels cost 200 EUR."
    for words, claim in zip(WORDS, answer.claims[2:], strict=True):
        assert f'<span class="fc-fault">{words}</span>' in prose.html
        assert f"{words}</bdi> <bdi>{claim.faults[0].reason}</bdi>" in page
    assert page.count("The nearest words in the sources") == 1


@pytest.mark.parametrize("attack", ATTACKS)
def test_a_reason_stays_text(attack):
    answer = answer_of("It is free.", ("It is free.", "unsupported"))
    claim = answer.claims[0].model_copy(update={"faults": [Fault(start=6, end=10, reason=attack)]})
    blamed = answer.model_copy(update={"claims": [claim]})
    assert_inert(blamed.to_markdown())
    assert not [token for token in tokens_of(blamed.to_markdown()) if token.tag in ("a", "code")]
    plain = claim.model_copy(update={"faults": [Fault(start=6, end=10, reason="No.")]})
    assert blamed.to_html().count("<") == answer.model_copy(update={"claims": [plain]}).to_html().count("<")


@settings(max_examples=100)
@given(markdown_soup, st.integers(0, 30), st.integers(1, 9))
def test_a_fault_anywhere_changes_none_of_the_prose(text, start, length):
    answer = each_sentence(text, "partial", [quote(LEAVE, "25 days")])
    claims = [
        c.model_copy(update={"faults": [Fault(start=at, end=min(at + length, c.end), reason="No.")]})
        if c.status.flagged and (at := c.start + start) < c.end
        else c
        for c in answer.claims
    ]
    blamed = answer.model_copy(update={"claims": claims})
    assert Prose(blamed).text == Prose(answer).text
    assert blamed.to_markdown().startswith(answer.to_markdown())
    assert_inert(blamed.to_markdown())


def test_utf16_faults_slice_as_javascript_does_and_read_back():
    answer = with_faults()
    answer = answer.model_copy(update={"dropped": answer.claims[3:]})
    stored = answer.to_json(offsets="utf-16")
    values = json.loads(stored)
    assert [js_slice(values["text"], fault) for fault in faults_in(values["claims"])] == WORDS
    assert faults_in(values["dropped"]) == faults_in(json.loads(answer.to_json())["dropped"])
    assert CitedAnswer.from_json(stored) == answer
    assert {"faults", "doubt"} <= {*json_schema("event")["$defs"]["Claim"]["required"]}


@pytest.mark.parametrize("reasoning", ["", "Maybe 🤔 not. "])
def test_streamed_faults_address_the_streamed_text(reasoning):
    encoder = EventEncoder(offsets="utf-16")
    events = [json.loads(encoder.encode(e)) for e in (TextEvent(text=reasoning), *replay(with_faults()))]
    text = "".join(event.get("text", "") for event in events)
    claims = [event["claim"] for event in events if event["type"] == "claim"]
    assert [js_slice(text, fault) for fault in faults_in(claims)] == WORDS


@pytest.mark.parametrize("markers", [True, False])
def test_an_adapters_faults_address_the_text_that_is_shown(markers):
    display = Display(markers)
    [fault] = [f for part in display.whole(with_faults()) for r in part.references for f in r.faults]
    assert display.text[fault.start : fault.end] == "tax-free"


def test_a_fault_outside_its_claim_is_refused():
    values = json.loads(with_faults().to_json())
    values["claims"][3]["faults"][0]["start"] = 0
    with pytest.raises(InputError, match="not at its offsets"):
        CitedAnswer.from_json(json.dumps(values))
