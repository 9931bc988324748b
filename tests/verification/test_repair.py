"""The search for better evidence, which comes before any regeneration."""

from fullcite import Citer, cite
from fullcite.types.answer import Status
from fullcite.types.verifier import Verdict
from tests.fakes import HANDBOOK, LEAVE, ScriptedModel, WordVerifier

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
