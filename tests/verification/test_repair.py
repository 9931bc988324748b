"""The search for better evidence, which comes before any regeneration."""

from dataclasses import replace

import pytest

from fullcite import Citer, cite
from fullcite.types.answer import Status
from fullcite.types.verifier import Verdict
from tests.fakes import HANDBOOK, HOTELS, LEAVE, ScriptedModel, WordVerifier

MISQUOTED = f"{LEAVE.text} {{doc_id: 2, snippet: Hotels are capped at 150 EUR.}}"
WARRANTY = ["Be kind to our couriers. The warranty runs for 24 months."]


class Always:
    def __init__(self, status):
        self.status = status

    def verify(self, checks):
        return [Verdict(self.status, 0.4) for _ in checks]


def test_a_wrong_quote_is_replaced_without_another_generation():
    answer = Citer(ScriptedModel(MISQUOTED), "posthoc", WordVerifier()).answer("Leave?", HANDBOOK)
    [claim] = answer.claims
    assert (claim.status, answer.attempts) == ("supported", 1)
    assert [citation.snippet for citation in claim.citations] == [LEAVE.text]
    assert [repair.action for repair in claim.repairs] == ["moved"]


def test_good_evidence_is_judged_once():
    verifier = WordVerifier()
    cite(f"{LEAVE.text} {{doc_id: leave, snippet: {LEAVE.text}}}", HANDBOOK, verifier=verifier)
    assert len(verifier.checks) == 1


def test_the_prompt_strategy_repairs_nothing():
    model = ScriptedModel(MISQUOTED)
    answer = Citer(model, "prompt", WordVerifier(), max_attempts=1).answer("Leave?", HANDBOOK)
    assert not answer.citations


def test_a_failed_claim_records_the_quote_that_it_lost():
    [claim] = cite(MISQUOTED, HANDBOOK, verifier=Always(Status.UNSUPPORTED)).claims
    assert (claim.status, claim.citations) == ("unsupported", [])
    assert [repair.action for repair in claim.repairs] == ["removed"]


def test_a_sentence_that_shares_one_word_is_cited_only_if_it_is_found_to_support():
    text = "A warranty is valid during two whole years."
    [claim] = cite(text, WARRANTY, verifier=Always(Status.SUPPORTED)).claims
    assert [citation.snippet for citation in claim.citations] == ["The warranty runs for 24 months."]
    [claim] = cite(text, WARRANTY, verifier=Always(Status.PARTIAL)).claims
    assert (claim.status, claim.citations) == ("unsupported", [])


class Unsure(WordVerifier):
    def _verdict(self, check):
        return replace(super()._verdict(check), sure=False)


@pytest.mark.parametrize("verifier", [Always(Status.UNVERIFIED), Always(Status.PARTIAL), Unsure()])
def test_doubt_causes_neither_a_retry_nor_a_refusal(verifier):
    answer = Citer(ScriptedModel("Staff get 25 days of leave in Rome too."), verifier=verifier).answer(
        "?", HANDBOOK
    )
    assert (answer.attempts, answer.refusal) == (1, None)


@pytest.mark.parametrize(("retry", "is_kept"), [(LEAVE.text, False), (f"{HOTELS.text} {LEAVE.text}", True)])
def test_a_retry_replaces_the_answer_only_if_it_keeps_what_was_supported(retry, is_kept):
    first = f"{LEAVE.text} {HOTELS.text} The gym is free."
    answer = Citer(ScriptedModel(first, retry), verifier=WordVerifier()).answer("Rules?", HANDBOOK)
    assert (answer.attempts, answer.text) == (2, retry if is_kept else first)


@pytest.mark.parametrize(
    "reply",
    [
        "You're welcome!",
        "Which office do you mean?",
        f"{LEAVE.text} The sources do not mention a gym.",
        "I can't help with refunds after 30 days.",
    ],
)
def test_small_talk_and_half_answers_are_replies(reply):
    sources = [LEAVE, "I can't help with refunds after 30 days."]
    answer = Citer(ScriptedModel(reply), verifier=WordVerifier()).answer("Thanks!", sources)
    assert (answer.text, answer.refusal, answer.attempts) == (reply, None, 1)


@pytest.mark.parametrize("on_unsupported", ["mark", "drop"])
def test_a_flag_from_any_verifier_names_words(on_unsupported):
    citer = Citer(None, verifier=WordVerifier(), on_unsupported=on_unsupported)
    answer = citer.cite("The gym is free. Staff get 25 days of paid leave.", HANDBOOK)
    assert all(claim.faults for claim in (*answer.claims, *answer.dropped))
    [fault] = answer.claims[-1].faults
    assert (answer.text[fault.start : fault.end], fault.reason) == ("paid", "The sources do not say “paid”.")
