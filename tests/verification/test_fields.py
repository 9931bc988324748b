"""What a claim shows of a JSON source."""

import json
import time

import pytest

from fullcite import CitedAnswer, Citer, Status, Verdict, cite
from fullcite.rendering.serialization import EventEncoder
from tests.fakes import ScriptedModel, WordReader, WordVerifier, judge_reply

RECORD = {"plan": "Pro", "auto_renew": True, "notes": "do not offer credit", "car": {"garage": None}}
ACCOUNT = json.dumps(RECORD, separators=(",", ":"))
WIDE = ACCOUNT[1 : ACCOUNT.index(',"car"')]


class Agreeable:
    def verify(self, checks):
        return [Verdict(Status.SUPPORTED, 0.9) for _ in checks]


class Contrary:
    def verify(self, checks):
        return [Verdict(Status.CONTRADICTED, 0.0, [quote for quote, _ in check.evidence]) for check in checks]


def quotes(citations):
    return [(citation.snippet, citation.path) for citation in citations]


def shown(answer):
    """All that is made for a reader."""
    stored = answer.to_json(uncited_text=False)
    pages = answer.to_html(), CitedAnswer.from_json(stored).to_html()
    return " ".join([stored, *pages, answer.to_markdown(), answer.to_inline()])


@pytest.mark.parametrize("verifier", [None, Agreeable(), WordReader()], ids=lambda one: type(one).__name__)
@pytest.mark.parametrize(
    ("strategy", "marker"),
    [
        ("posthoc", ""),
        ("posthoc", " [1]"),
        ("posthoc", f" {{doc_id: 1, snippet: {WIDE}}}"),
        ("posthoc", f" {{doc_id: 1, snippet: {WIDE.replace('offer', 'offers').replace(':', ': ')}}}"),
        ("prompt", f" {{doc_id: 1, snippet: {WIDE}}}"),
        ("pointer", " [s1][s2][s3]"),
    ],
)
def test_a_citation_is_the_field_alone(strategy, marker, verifier):
    citer = Citer(ScriptedModel(f"Auto-renew is on.{marker}"), strategy=strategy, verifier=verifier)
    answer = citer.answer("Does it renew?", [ACCOUNT])
    assert quotes(answer.citations) == [('"auto_renew":true', "$.auto_renew")]
    assert "credit" not in shown(answer)
    encoder = EventEncoder(uncited_text=False)
    assert "credit" not in "".join(map(encoder.encode, citer.stream("Does it renew?", [ACCOUNT])))
    assert "credit" in answer.to_html(whole_sources=True)


def test_of_equal_fields_the_claims_own_record_is_cited():
    plans = '{"plans":[{"name":"Lite","seats":5},{"name":"Team","seats":5}]}'
    answer = cite(f"Team has 5 seats. {{doc_id: 1, snippet: {plans}}}", [plans], verifier=Agreeable())
    assert [citation.path for citation in answer.citations] == ["$.plans[1].name", "$.plans[1].seats"]


def test_a_quote_in_which_no_field_stands_out_is_not_shown():
    answer = cite(f"You are all set. {{doc_id: 1, snippet: {WIDE}}}", [ACCOUNT], verifier=Agreeable())
    assert (answer.claims[0].status, answer.citations) == ("unverified", [])


@pytest.mark.parametrize("verifier", [Contrary(), WordVerifier(), None])
@pytest.mark.parametrize("claim", ["The plan is Basic.", "The gym opens at dawn."])
def test_a_flag_shows_no_other_field(claim, verifier):
    answer = cite(f"{claim} {{doc_id: 1, snippet: {WIDE}}}", [ACCOUNT], verifier=verifier)
    assert "credit" not in shown(answer)
    assert {citation.path for citation in answer.claims[0].conflicts} <= {"$.plan"}


@pytest.mark.parametrize(
    ("reason", "is_kept"),
    [("The plan is Pro, and staff are told to give no credit.", False), ("The plan is Pro instead.", True)],
)
def test_a_judges_reason_repeats_no_other_field(reason, is_kept):
    reply = judge_reply({"verdict": "contradicted", "against": [1, 3], "reason": reason})
    answer = cite("You signed up for our cheapest plan.", [ACCOUNT], verifier=ScriptedModel(reply))
    assert quotes(answer.claims[0].conflicts) == [('"plan":"Pro"', "$.plan")]
    assert (answer.claims[0].faults[0].reason == reason) is is_kept
    assert "credit" not in shown(answer)


@pytest.mark.parametrize(
    ("claim", "verifier", "status"),
    [
        ("There is no garage.", Agreeable(), "unsupported"),
        ("There is no garage.", None, "unsupported"),
        ("There is a garage.", Contrary(), "unsupported"),
        ("The plan is Pro, with no garage.", Agreeable(), "partial"),
        ("It is not known whether there is a garage.", Agreeable(), "supported"),
    ],
)
def test_null_is_unknown(claim, verifier, status):
    [found] = cite(claim, [ACCOUNT], verifier=verifier).claims
    assert found.status == status
    assert {fault.reason for fault in found.faults} <= {"The source leaves “car garage” unknown."}


@pytest.mark.parametrize(
    ("source", "path"),
    [
        (f'{{"plan":"Lite"}}\n{ACCOUNT}\n', "$[1].auto_renew"),
        (f"Found one account.\n```json\n{ACCOUNT}\n```", "$.auto_renew"),
        (f"Tool result: {ACCOUNT} (12 ms)", "$.auto_renew"),
        (f"<result>{ACCOUNT}</result>", "$.auto_renew"),
        (ACCOUNT[: ACCOUNT.index("dit")], "$.auto_renew"),
        (f'{{"an account":[0,{ACCOUNT}]}}', '$["an account"][1].auto_renew'),
        (json.dumps({"role": "tool", "content": '{"mood":"😀",\n' + ACCOUNT[1:]}), "$.content.auto_renew"),
    ],
)
def test_json_in_a_message_is_read_by_field(source, path):
    answer = cite("Auto-renew is on.", [source], verifier=WordReader())
    assert [(words.replace("\\", ""), at) for words, at in quotes(answer.citations)] == [
        ('"auto_renew":true', path)
    ]
    assert "offer" not in shown(answer)


def test_the_message_around_json_can_be_cited():
    answer = cite("Billing is paused.", [f"Billing is paused.\n{ACCOUNT}"], verifier=None)
    assert quotes(answer.citations) == [("Billing is paused.", None)]
    assert "credit" not in shown(answer)


@pytest.mark.parametrize("join", [lambda rows: f"[{','.join(rows)}]", "\n".join], ids=["array", "lines"])
def test_time_grows_with_the_size(join):
    def seconds(count):
        rows = [json.dumps({"name": f"user{n}", "seats": n, "notes": f"note{n}"}) for n in range(count)]
        started = time.process_time()
        answer = cite("user77 has 77 seats. The gym is free.", [join(rows)], verifier=WordReader())
        assert "note7" not in shown(answer)
        return time.process_time() - started

    assert seconds(4000) < 24 * seconds(500) + 0.1
