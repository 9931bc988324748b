"""Where markers go, and what they may say."""

from itertools import permutations

import pytest

from fullcite.text.speech import DECLINE
from fullcite.types.answer import Citation
from fullcite.types.errors import InputError
from fullcite.types.model import QuoteConstraint
from tests.decoding.kit import (
    FAMILIES,
    HOTELS,
    LEAVE,
    all_equal,
    guided,
    numbered,
    plain,
    start,
    with_tokens,
    write,
)

ONE = f" {{doc_id: 1, snippet: {LEAVE}}}"
TWO = f" {{doc_id: 2, snippet: {HOTELS}}}"


@pytest.mark.parametrize("family", FAMILIES)
def test_each_sentence_cites_its_own_evidence(family):
    written = write("Hotels cost up to 150 EUR. Leave is 25 days.", guided(LEAVE, HOTELS), family)

    assert written == f"Hotels cost up to 150 EUR.{TWO} Leave is 25 days.{ONE}"


@pytest.mark.parametrize(
    "marked",
    [
        "Yes@",
        "No.@",
        "Paris@",
        "It is 2.5 days.@ 30 is wrong.@",
        "Use form no. 7, e.g. for taxis.@ Keep it.@",
        "Ask Dr. Smith at www.example.com today.@",
        'She said "go."@ He went.@',
        "**Leave is long.**@ It is paid.@\n\nIt ends.@",
        "年假为二十五天。@酒店有上限。@",
        "# Leave rules.\n\nIt is paid.@",
        "The rules:\n\n- 25 days@\n- paid in full@\n1. First one.@",
        "| Kind | Days |\n|---|---|\n| Leave | 25 |@\n| Sick | 10 |@",
        "<think>It is 40. No, {doc_id: 7, snippet: made up}.</think>\nIt is paid.@",
        "Run this:\n\n```\nx = 1. Then {doc_id: 7}\n```\n\nIt is paid.@",
        "Write `a. B {doc_id: 7}` there.@",
        "The set {1, 2} has $a_{1}$ and {document}.@",
        "Use a placeholder, e.g. {name}, there.@",
        "It is paid.@ Then type `unclosed",
        "Hello! It is paid.@ Anything else?",
        DECLINE,
        "I can't find that in the documents.",
    ],
)
def test_a_marker_is_forced_after_factual_sentences_only(marked):
    assert write(marked.replace("@", ""), all_equal(LEAVE)) == marked.replace("@", ONE)


def test_reasoning_that_the_template_opened_is_left_alone():
    written = write("It is 40. No.</think>It is 25.", all_equal(LEAVE), reasoning=True)

    assert written == f"It is 40. No.</think>It is 25.{ONE}"


def test_a_claim_without_plausible_evidence_gets_no_marker():
    assert write("Penguins swim.", guided(LEAVE, HOTELS)) == "Penguins swim."


def test_the_model_may_still_cite_where_ranking_finds_nothing():
    script = "Urlaub gibt es. {doc_id: 1, snippet: 25 days of leave}"

    assert write(script, guided(LEAVE, HOTELS)) == script


def test_the_plain_grammar_forces_nothing():
    script = "Leave is 25 days. Hotels are capped. {doc_id: 2, snippet: capped at 150}"

    assert write(script, plain(LEAVE, HOTELS)) == script


@pytest.mark.parametrize("script", [f"Both.{TWO}", f"Both.{TWO}{ONE} Thanks!", f"Both{ONE}."])
def test_the_model_chooses_among_candidates_and_may_take_several(script):
    assert write(script, all_equal(LEAVE, HOTELS)) == script


def test_a_claim_that_joins_two_facts_gets_a_marker_for_each():
    claim = "Staff get 25 days of leave, and hotels are capped at 150 EUR."

    assert write(f"{claim} Thanks!", all_equal(LEAVE, LEAVE, HOTELS)) in (
        f"{claim}{first}{second} Thanks!" for first, second in permutations([ONE, TWO.replace("2", "3")])
    )


def test_words_that_only_repeat_the_question_force_no_second_marker():
    sources = "The Berlin office opened in May.", LEAVE
    claim = "In the Berlin office, staff get 25 days of leave."

    assert write(claim, guided(*sources, question="How much leave at the Berlin office?")).count("{") == 1


def test_a_claim_does_not_cite_the_same_evidence_twice():
    assert write(f"Paid.{ONE}{ONE}", all_equal(LEAVE)).count("{") == 1


def test_a_guided_answer_does_not_begin_with_a_marker():
    state = start(all_equal(LEAVE))

    assert state.steer(*state.grammar.vocabulary.spell(b"{")) is None


def test_a_much_weaker_candidate_cannot_come_first():
    sources = numbered(LEAVE, HOTELS)
    ranked = [
        Citation.of(sources[2], 0, len(HOTELS), "attributed"),
        Citation.of(sources[1], 0, 9, "attributed", 0.5),
    ]

    assert write(f"Both.{ONE}", QuoteConstraint(sources, "", lambda *_: ranked)).startswith(f"Both.{TWO}")


def test_a_ranking_cannot_smuggle_in_other_text():
    sources = numbered(LEAVE)
    real = Citation.of(sources[1], 0, 9, "attributed")
    ranked = [real.model_copy(update={"snippet": "40 days"}), real.model_copy(update={"doc_id": "ghost"})]

    assert write("It is paid.", QuoteConstraint(sources, "", lambda *_: ranked)) == "It is paid."


def test_the_model_ends_a_quote_at_a_clause_once_it_covers_the_claim():
    source = "In Berlin, staff get 25 days, which the board may review."
    covered = "Staff get 25 days. {doc_id: 1, snippet: In Berlin, staff get 25 days}"
    too_soon = "Staff get 25 days. {doc_id: 1, snippet: In Berlin}"

    assert write(covered, all_equal(source)) == covered
    assert "snippet: In Berlin, staff get 25 days" in write(too_soon, all_equal(source))


def test_ranking_is_given_the_lead_in_and_the_earlier_claims():
    calls = []
    constraint = QuoteConstraint(numbered(LEAVE), "", lambda *call: calls.append(call) or [])

    write("Hello! It is paid.\n\nLeave:\n- 25 days", constraint)

    assert calls == [("It is paid.", []), ("Leave: 25 days", ["It is paid."])]


def test_near_the_limit_a_marker_is_forced_only_if_its_quote_fits():
    written = [write("It is paid.", all_equal(LEAVE), max_tokens=limit) for limit in range(4, 30)]

    assert list(dict.fromkeys(written)) == ["It is paid.", f"It is paid.{ONE}"]


@pytest.mark.parametrize("half", ["It is 3", "It is 3.5 and isn"])
def test_a_free_quote_does_not_split_a_number_or_a_contraction(half):
    written = write(f"So. {{doc_id: 1, snippet: {half}}}", plain("It is 3.5 and isn't more."))

    assert f" {written.partition('snippet: ')[2].rstrip('.}')} " in " It is 3.5 and isn't more "


def test_a_token_that_runs_past_a_sentence_is_split_for_the_marker():
    family = with_tokens(".\n\n", ". It", " {")

    written = write("It is paid.\n\nIt is long. It ends.", all_equal(LEAVE), family)

    assert written == f"It is paid.{ONE}\n\nIt is long.{ONE} It ends.{ONE}"


@pytest.mark.parametrize("straddler", ["{doc_id: 9", "_id: 9", " leave} Then", ": made", "days}."])
def test_a_token_that_straddles_a_markers_edge_cannot_smuggle_text(straddler):
    script = "Paid {doc_id: 9, snippet: made up leave} Then {doc_id: 1, snippet: made 25 days}."

    written = write(script, plain(LEAVE), with_tokens(straddler))

    markers = written.split("{doc_id")[1:]
    assert markers
    for marker in markers:
        assert marker.startswith(": 1, snippet: ")
        assert marker.removeprefix(": 1, snippet: ").partition("}")[0] in LEAVE


def test_a_source_of_one_endless_sentence_gives_a_bounded_quote():
    written = write("It is paid.", all_equal("word " * 5000 + "end"))

    assert written.endswith("word}")
    assert len(written) < 1100


def test_a_tokenizer_without_braces_is_refused():
    with pytest.raises(InputError, match="pointer"):
        start(plain(LEAVE), with_tokens(without="}"))
