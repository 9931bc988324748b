"""How the fields of an object are worded and checked."""

from dataclasses import dataclass
from datetime import date

import pytest

from fullcite import Citation, CitedAnswer, InputError, Status, Verdict
from langchain_fullcite import FullCiteAttributor, get_cited_fields
from tests.langchain_adapter.kit import DOCS, STYLES, call


def attributed(answer, context=DOCS):
    return FullCiteAttributor(verifier=None).invoke({"answer": answer, "context": context})


def test_each_field_is_worded_with_what_it_is_about():
    @dataclass
    class Offer:
        plans: list
        validUntil: date
        answer: str
        extra: dict

    plans = [{"price": 20.0, "name": "Pro", "note": "It is billed each month."}]
    extra = {"a b": {"max_days": 3}, "flag": True, "none": None, "blank": " "}
    answer = attributed(Offer(plans, date(2025, 3, 1), "One <think> tag.\nSee [1]", extra))["cited_answer"]
    assert [(claim.path, claim.text) for claim in answer.claims] == [
        ("$.plans[0].price", "Pro price: 20"),
        ("$.plans[0].name", "plans name: Pro"),
        ("$.plans[0].note", "Pro: It is billed each month."),
        ("$.validUntil", "valid Until: 2025-03-01"),
        ("$.answer", "One <think> tag."),
        ("$.answer", "See [1]"),
        ('$.extra["a b"].max_days', "a b max days: 3"),
    ]
    assert all(answer.text[claim.start : claim.end] == claim.text for claim in answer.claims)
    assert CitedAnswer.from_json(answer.to_json()) == answer


@pytest.mark.parametrize("style", STYLES)
async def test_a_field_has_the_worst_verdict_of_its_sentences(style):
    value = {"summary": "Staff get 25 days of leave. The gym is free.", "hotels_cap_eur": 900}
    output = await call(style, FullCiteAttributor(verifier=None), {"answer": value, "context": DOCS})
    summary, cap = get_cited_fields(output).values()
    assert (summary.status, [c.doc_id for c in summary.citations]) == ("unsupported", ["leave"])
    assert (cap.status.failed, cap.citations, output["answer"]) == (True, [], value)


@pytest.mark.parametrize(
    ("value", "verdict"),
    [
        ({"hotel_cap": 150}, ("supported", None)),
        ({"hotel_budget": 1_200_000}, ("supported", None)),
        ({"hotel_cap": 25}, ("unverified", "unsure")),
        ({"hotel_cap": 900}, ("unverified", "unsure")),
    ],
)
def test_a_number_is_supported_only_by_a_quote_that_has_it(value, verdict):
    class Credulous:
        reads = True

        def verify(self, checks):
            whole = [Citation.of(s, 0, len(s.text), "attributed") for s in checks[0].sources]
            return [Verdict(Status.SUPPORTED, 0.9, added=tuple(whole)) for _ in checks]

    sources = [*DOCS, "The hotel budget is 1.2 million."]
    output = FullCiteAttributor(verifier=Credulous()).invoke({"answer": value, "context": sources})
    (claim,) = output["cited_answer"].claims
    assert (claim.status, claim.doubt) == verdict


def test_an_empty_object_has_no_fields_and_prose_is_refused():
    assert get_cited_fields(attributed({"ok": True})) == {}
    with pytest.raises(InputError, match="prose"):
        get_cited_fields(attributed("Staff get 25 days of leave."))
