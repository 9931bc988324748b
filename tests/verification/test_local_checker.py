"""The default verifier, with its real models. New weights miss other sentences, so rates are tested."""

import pytest

from fullcite import Citer, ModelError, cite, verify
from fullcite.verification.local import verifier
from fullcite.verification.local.models import ENGLISH, MULTILINGUAL
from tests.verification.cases import BOTH, FALSE, HOTELS, LEAVE, NO_CLAIM, TRUE

pytestmark = pytest.mark.model


def last_claims(cases):
    answers = [cite(text, [source], *question) for source, text, *question in cases]
    return [[claim for claim in answer.claims if claim.text != "```"][-1] for answer in answers]


@pytest.mark.parametrize(
    ("cases", "status"),
    [*(pytest.param(TRUE[kind], "supported", id=kind) for kind in TRUE), (NO_CLAIM, "not_needed")],
)
def test_sound_sentences_pass(cases, status):
    claims = last_claims(cases)
    missed = [(claim.text, claim.status) for claim in claims if claim.status != status]
    assert 3 * len(missed) <= len(claims), missed
    assert sum(claim.status.flagged for claim in claims) <= 1, missed
    assert all(claim.citations for claim in claims if claim.status == "supported")


STILL_MISSED = pytest.mark.xfail(reason="see Limits in docs/checker.md")


@pytest.mark.parametrize(
    "kind", [pytest.param(kind, marks=[STILL_MISSED] * (kind in ("widened", "withdrawn"))) for kind in FALSE]
)
def test_false_sentences_are_flagged_with_their_words(kind):
    claims = last_claims(FALSE[kind])
    missed = [(claim.text, claim.status) for claim in claims if not claim.status.flagged]
    assert len(missed) <= 1, missed
    for claim in claims:
        assert bool(claim.faults) == claim.status.flagged
        assert all(claim.start <= fault.start < fault.end <= claim.end for fault in claim.faults)


def test_one_wrong_word_is_named_beside_the_sources_sentence():
    source = "Visitors must be registered with reception before they enter."
    answer = cite(source.replace("reception", "security"), [f"{BOTH} {source}"])
    [claim] = answer.claims
    assert [answer.text[fault.start : fault.end] for fault in claim.faults] == ["security"]
    assert [quote.snippet for quote in claim.citations + claim.conflicts] == [source]


def test_the_writers_right_quote_stays_alone():
    sources = ["Interns get 25 days of training.", f"Be kind. {LEAVE} {HOTELS}"]
    [claim] = cite(f"{LEAVE} {{doc_id: 2, snippet: get 25 days of leave}}", sources).claims
    assert [(c.snippet, c.method) for c in claim.citations] == [("get 25 days of leave", "exact")]


def test_it_cites_what_it_relied_on_in_place_of_a_wrong_quote():
    text = "Staff get 25 days off and a bicycle at no cost. {doc_id: 1, snippet: Be kind.}"
    [claim] = cite(text, [f"{LEAVE} Be kind. Staff get a free bicycle."]).claims
    assert [citation.snippet for citation in claim.citations] == [LEAVE, "Staff get a free bicycle."]


@pytest.mark.parametrize(
    ("claim", "rival", "conflicts"),
    [
        (LEAVE, "Staff get 20 days of leave.", True),
        (LEAVE, "Employees are entitled to 20 days of leave.", True),
        ("Taxis are reimbursed after 10 pm.", "Taxis are not reimbursed after 10 pm.", True),
        ("年假为二十五天。", "年假为二十天。", True),
        (LEAVE, "Staff get twenty-five days of leave.", False),
        (LEAVE, "Contractors get 10 days of leave.", False),
        (LEAVE, "Staff get 3 days of training.", False),
        (LEAVE, "Staff get 10 days of sick leave.", False),
        (LEAVE, "In London, staff get 28 days of leave.", False),
        ("The Paris office has 20 desks.", "The Berlin office has 35 desks.", False),
        ("Sales were 5 million in 2023.", "Sales were 6 million in 2024.", False),
    ],
)
def test_another_source_conflicts_only_on_the_same_subject(claim, rival, conflicts):
    checked = verify(claim, [rival, claim])
    assert checked.status == "supported"
    assert [citation.snippet for citation in checked.conflicts] == [rival] * conflicts


def test_a_verdict_does_not_depend_on_the_other_claims():
    sentences = ["Staff have 25 days of leave a year.", "Hotel rooms may cost 200 EUR in London."]
    together = cite(" ".join(sentences), [BOTH]).claims
    assert [claim.score for claim in together] == [verify(text, [BOTH]).score for text in sentences]


def test_evidence_deep_in_a_long_source_is_read():
    filler = " ".join(f"Room {number} was painted." for number in range(2000))
    claim = verify("The gym costs nothing.", [f"{filler} The gym is free. {filler}"])
    assert (claim.status, [citation.snippet for citation in claim.citations]) == (
        "supported",
        ["The gym is free."],
    )


def test_the_model_that_judged_is_named():
    assert cite(LEAVE, [LEAVE]).verifier == ENGLISH.name
    assert cite("年假为25天。", ["员工的年假为二十五天。"]).verifier == MULTILINGUAL.name


def test_without_the_multilingual_model_no_answer_is_lost(monkeypatch, tmp_path):
    monkeypatch.setattr(verifier, "MULTILINGUAL", MULTILINGUAL._replace(encoder=str(tmp_path)))
    for source in ("def fit(x, *, verbose=True) -> None", '{"verbose": {"default": true}}'):
        assert not cite("It defaults to True.", [source]).warnings
    answer = cite("年假为25天。", ["员工的年假为二十五天。"])
    assert [(claim.status, claim.doubt) for claim in answer.claims] == [("unverified", "unchecked")]
    assert "ModelError" in answer.warnings[0]


def test_a_passage_is_read_as_transformers_reads_it():
    import torch

    from fullcite.hub import load
    from fullcite.verification.local.network import Network

    model, tokenizer, _ = load(
        ENGLISH.encoder, "AutoModelForSequenceClassification", revision=ENGLISH.revision
    )
    # Long enough to reach the distances that share a bucket.
    ids = tokenizer(f"{LEAVE} " * 22 + HOTELS)["input_ids"]
    with torch.inference_mode():
        states = model(torch.tensor([ids], device=model.device), output_hidden_states=True).hidden_states[-2][
            0
        ]
        expected = model.deberta.encoder.layer[-1].attention.self.value_proj(states)
        values = Network(model).read(ids).values[-1].transpose(0, 1).flatten(1)
    assert torch.cosine_similarity(values.float(), expected.float()).min() > 0.99


HUB_MODEL = "cross-encoder/nli-deberta-v3-xsmall"


def test_an_nli_model_of_the_hub_still_judges():
    text = "Employees have 25 days of leave. Hotels are capped at 900 EUR. Staff get a free yacht."
    answer = cite(text, [LEAVE, HOTELS], verifier=HUB_MODEL, reranker=False)
    assert answer.verifier == HUB_MODEL
    assert [claim.status.flagged for claim in answer.claims] == [False, True, True]
    assert answer.claims[0].status == "supported"


def test_an_english_model_of_the_hub_does_not_judge_german():
    text = "Die Mitarbeiter haben Urlaub."
    [claim] = cite(text, [text], verifier=HUB_MODEL, reranker=False).claims
    assert (claim.status, claim.score) == ("unverified", None)


def test_a_model_that_cannot_judge_is_an_error(tmp_path):
    with pytest.raises(ModelError, match="Could not load"):
        Citer(None, verifier=tmp_path).warm_up()
