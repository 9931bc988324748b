"""What is decided from the words alone."""

import pytest

from fullcite import Status, Verdict, cite, verify
from fullcite.text.quantities.spelling import respell
from fullcite.verification.guards import RuleVerifier, guarded
from tests.verification.evidence import LEAVE, check_of

HOURS = "Core hours are from 10:00 to 15:00."


def judged(claim, *texts, **context):
    return RuleVerifier().verify([check_of(claim, *texts, **context)])[0]


@pytest.mark.parametrize(
    ("claim", "source"),
    [
        (LEAVE, LEAVE),
        ("Leave is 25 days.", LEAVE),
        ("Employees get 25 days of leave.", LEAVE),
        ("Staff get twenty-five days of leave.", LEAVE),
        ("Staff get five weeks of leave.", LEAVE),
        ("The lease starts on March 1, 2025.", "The lease starts on 1 March 2025."),
        ("The lease starts on 2025-03-01.", "The lease starts on 1 March 2025."),
        ("Core hours are from 10 am to 3 pm.", HOURS),
        ("Hotels are capped at €150.", "Hotels are capped at 150 EUR."),
        ("The name changes in the 2018–19 year.", "The name changes in the 2018-2019 year."),
        ("The town has about 12,000 people.", "The town has 12,140 people."),
        ("Der Urlaubsanspruch beträgt 30 Tage.", "Mitarbeiter haben Anspruch auf 30 Tage Urlaub."),
        ("Alle Angestellten haben 30 Tage Urlaub.", "Alle Mitarbeiter haben 30 Tage Urlaub."),
        ("年假为25天。", "年假为二十五天。"),
    ],
)
def test_a_true_claim_is_unverified(claim, source):
    verdict = judged(claim, source)
    assert (verdict.status, verdict.score) == ("unverified", None)


@pytest.mark.parametrize(
    ("claim", "source", "status"),
    [
        ("Staff get 40 days of leave.", LEAVE, "contradicted"),
        ("Staff get forty days of leave.", LEAVE, "contradicted"),
        ("Staff get 25 weeks of leave.", LEAVE, "contradicted"),
        ("The allowance of leave for staff is 40 days.", LEAVE, "contradicted"),
        ("Staff do not get 25 days of leave.", LEAVE, "contradicted"),
        ("Alcohol is reimbursed.", "Alcohol isn't reimbursed.", "contradicted"),
        ("The leave is unpaid for staff.", "The leave is paid for staff.", "contradicted"),
        ("The firm exports steel.", "The firm imports steel.", "contradicted"),
        ("Prices fell in the spring.", "Prices rose in the spring.", "contradicted"),
        ("The fund holds 25 shares.", "The fund holds 25 million shares.", "contradicted"),
        ("Core hours are from 10 am to 4 pm.", HOURS, "contradicted"),
        ("The lease starts on 1 May 2025.", "The lease starts on 1 March 2025.", "contradicted"),
        ("年假为40天。", "年假为二十五天。", "contradicted"),
        ("The drug will cause harm.", "The drug might cause harm.", "unsupported"),
        ("Staff must work from home.", "Staff may work from home.", "unsupported"),
        ("The treaty was signed in Iraq.", "The treaty was signed in Iran.", "unsupported"),
    ],
)
def test_a_changed_word_fails_and_shows_why(claim, source, status):
    verdict = judged(claim, source)
    assert verdict.status == status
    assert [citation.snippet for citation in verdict.conflicts] == [source]


@pytest.mark.parametrize(
    ("claim", "source"),
    [
        ("Meals in Spain are capped at 30 EUR.", "Meals are capped at 45 EUR."),
        ("Einstein won the Nobel Prize in 1921.", "She won the Nobel Prize in 1903."),
        ("The gym is free.", LEAVE),
    ],
)
def test_another_subject_is_no_contradiction(claim, source):
    verdict = judged(claim, source)
    assert (verdict.status, list(verdict.conflicts)) == ("unsupported", [])


@pytest.mark.parametrize("source", ["Never do «staff get a car.»", "No «staff get a car.»"])
def test_a_quote_cannot_hide_its_negation(source):
    assert judged("staff get a car.", source).status.failed


def test_a_short_answer_needs_its_number_in_the_evidence():
    question = "How much leave do I get?"
    assert judged("25 days.", question=question).status == "unverified"
    assert judged("40 days.", question=question).status.failed


def test_without_a_model_nothing_is_supported_and_a_paraphrase_keeps_its_citation():
    [claim] = cite("Leave is 25 days.", [LEAVE], verifier=None).claims
    assert (claim.status, [citation.snippet for citation in claim.citations]) == ("unverified", [LEAVE])


def test_a_contradicting_quote_is_no_citation():
    claim = verify("Staff get 40 days of leave.", [LEAVE], None)
    assert (claim.status, claim.citations) == ("contradicted", [])
    assert [citation.snippet for citation in claim.conflicts] == [LEAVE]


def test_of_two_cited_sources_that_disagree_one_is_a_conflict():
    verdict = judged(LEAVE, LEAVE, "Staff get 20 days of leave.")
    assert verdict.status == "unverified"
    assert [citation.doc_id for citation in verdict.conflicts] == ["2"]


@pytest.mark.parametrize(
    ("claim", "evidence", "respelled"),
    [
        ("From 10 a.m. to 3pm.", HOURS, "From 10:00 to 15:00."),
        ("Until 00:30.", "Open until 12:30 am.", "Until 12:30 am."),
        ("Until 3 am.", HOURS, "Until 3:00."),
        ("It is 1200 euros.", "EUR 1,200 a year", "It is EUR 1,200."),
        ("It is $150.", "150 EUR", "It is $150."),
        ("It is $5 million.", "5 USD", "It is $5 million."),
    ],
)
def test_only_equal_times_and_prices_are_respelled(claim, evidence, respelled):
    assert respell(claim, evidence) == respelled


DOSES = "## Adults\nThe dose is 500 mg.\n## Children\nThe dose is 100 mg."
SALES = "Sales were $731, $507 and $493 million for 2019, 2018 and 2017."


class Credulous:
    reads = True

    def verify(self, checks):
        return [guarded(check, Verdict(Status.SUPPORTED)) for check in checks]


@pytest.mark.parametrize(
    ("text", "source", "words"),
    [
        ("For children, the dose is 500 mg.", DOSES, ["500"]),
        ("## Children\nThe dose is 500 mg.", DOSES, ["500"]),
        ("For adults, the dose is 500 mg.", DOSES, []),
        ("## Adults\nThe dose is 500 mg.", DOSES, []),
        ("The dose is 500 mg.", DOSES, []),
        ("Sales were $507 million in 2019.", SALES, ["507"]),
        ("Sales were $507 million in 2018.", SALES, []),
        ("## Hotels are capped at 900 EUR", "Hotels are capped at 150 EUR.", ["900"]),
        ("Staff get 30 days of leave.", "Staff get ~~30~~ 25 days of leave.", ["30"]),
        ("Pets are not allowed.", "Pets are forbidden.", []),
        ("No, staff get 25 days of leave.", LEAVE, []),
        ("The tenant must keep the flat clean.", "The tenant will keep the flat clean.", []),
        ("Staff get 30 days of leave.", f"{LEAVE} After five years it rises to 30 days.", []),
    ],
)
def test_only_an_unambiguous_clash_overrules_a_checker(text, source, words):
    claim = cite(text, [source], verifier=Credulous()).claims[-1]
    assert [text[fault.start : fault.end] for fault in claim.faults] == words
    assert claim.status == ("contradicted" if words else "supported")
