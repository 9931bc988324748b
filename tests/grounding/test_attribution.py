from concurrent.futures import ThreadPoolExecutor
from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fullcite import Source, cite
from fullcite.grounding.grounder import Grounder
from fullcite.grounding.reranker import Reranker

LEAVE = "Staff get 25 days of leave."
HOTELS = "Hotels are capped at 150 EUR."
TAXIS = "The office refunds taxis to the airport."
HANDBOOK = [
    f"Welcome to the firm. {LEAVE} Sick days are separate.",
    f"{HOTELS} {TAXIS}",
    "Parking costs extra.",
]


def grounder(texts, reranker=None):
    return Grounder([Source(id=str(n), text=text) for n, text in enumerate(texts, 1)], reranker)


def evidence(claim, texts=HANDBOOK, reranker=None, **context):
    return [citation.snippet for citation in grounder(texts, reranker).attribute(claim, **context)]


@pytest.mark.parametrize(
    ("claim", "expected"),
    [
        ("Employees have **25 days** of [leave](https://hotels.example/capped).", [LEAVE]),
        ("A taxi to the airport is refunded.", [TAXIS]),
        ("Staff get 25 days of leave, and hotels are capped at 150 EUR.", [LEAVE, HOTELS]),
        ("Hotels are capped at 150 EUR and taxis are refunded.", [HOTELS, TAXIS]),
        # A false claim needs the sentence that it falsifies, and no other that happens to have its number.
        ("Staff get 150 days of leave.", [LEAVE]),
        ("Hotels are not capped.", [HOTELS]),
        ("The gym is free.", []),
        ("Staff may bring their dogs to the canteen.", []),
        ("", []),
    ],
)
def test_a_claim_gets_what_covers_it_and_no_more(claim, expected):
    assert sorted(evidence(claim)) == sorted(expected)


@pytest.mark.parametrize(
    ("claim", "decoy", "right"),
    [
        ("The US office has 40 people.", "The UK office has 40 people.", "The US office has 40 people now."),
        ("Vitamin D is fat-soluble.", "Vitamin A is fat-soluble.", "Vitamin D is also fat-soluble."),
        ("C++ is supported.", "C# is supported.", "C++ is also supported."),
        ("Version 2.5 adds tabs.", "Version 5.2 adds tabs.", "Version 2.5 finally adds tabs."),
        ("Leave is sixteen weeks.", "Leave is 6 weeks.", "Leave runs for 16 weeks."),
        ("Leave is 25 days.", "Leave is 20 days.", "Leave runs for twenty-five days."),
        ("Leave is twenty-five days.", "Leave is 20 days.", "Leave runs for 25 days."),
        ("年假是25天。", "年假为十天。", "年假为二十五天。"),
        ("Smoking is not allowed here.", "Smoking is allowed here.", "Smoking is not allowed in here."),
        ("International post is slow.", "Internal post is slow.", "International post is very slow."),
        ("Revenue was $4.2 billion in 2023.", "Revenue was $2.4 billion in 2022.", "2023 sales hit $4.2bn."),
    ],
)
def test_a_near_twin_is_not_cited(claim, decoy, right):
    assert evidence(claim, [f"{decoy} {right}"]) == evidence(claim, [right, decoy]) == [right]


@pytest.mark.parametrize(
    ("claim", "question", "text"),
    [
        ("Marie Curie discovered radium.", None, "Marie Curie was born in Warsaw."),
        ("Leave is great.", None, LEAVE),
        ("Yes.", "Is there a company car?", "The company refunds taxis."),
        ("Staff get a pension of 5% per year.", None, "Staff get leave each year. Five days carry over."),
        ("公司提供免费午餐。", None, "公司提供班车。"),
        ("駐車場は無料です。", None, "年次有給休暇は年間20日です。"),
        ("De auto is van het bedrijf.", None, "De kantine van het kantoor is open."),
        ("पार्किंग मुफ़्त में है।", None, "कैंटीन दोपहर में खुलती है।"),
    ],
)
def test_with_no_judge_a_shared_subject_is_no_evidence(claim, question, text):
    [checked] = cite(claim, [text], question, verifier=None).claims
    assert (checked.status, checked.citations) == ("unsupported", [])


def test_a_judge_is_shown_evidence_that_shares_few_words():
    assert evidence("Taxis are reimbursed.") == [TAXIS]
    assert evidence("Taxis are reimbursed.", strict=True) == []
    assert evidence("Taxis are reimbursed.", strict=True, prefer={"2"}) == [TAXIS]


def test_a_shorter_wording_is_cited_and_left_unverified():
    [claim] = cite("Leave is 25 days.", [LEAVE], verifier=None).claims
    assert (claim.status, [citation.snippet for citation in claim.citations]) == ("unverified", [LEAVE])


def test_common_words_alone_find_the_sentence_that_has_them_all():
    filler = "Staff are busy. Leave is nice. Days are long. " * 300
    assert evidence("Staff supposedly get days of leave.", [filler, LEAVE, filler]) == [LEAVE]


def test_a_claim_of_many_parts_gets_a_span_for_each():
    facts = [
        "Parking costs extra.",
        "Lunch starts early.",
        "Badges expire yearly.",
        "Dogs stay outside.",
        LEAVE,
    ]
    assert sorted(evidence(", ".join(fact[:-1].lower() for fact in facts), facts)) == sorted(facts)


def test_a_repeated_fact_is_cited_once():
    assert evidence(LEAVE, [LEAVE, f"Note this. {LEAVE}"]) == [LEAVE]


def test_the_question_gives_no_evidence_to_a_claim_about_something_else():
    found = grounder(HANDBOOK)
    assert found.attribute("The gym is free.", question="How much leave do staff get?") == []
    assert found.rank("The gym is free.", question="How much leave do staff get?") == []


def test_a_short_word_does_not_match_the_start_of_another():
    assert evidence("Cars are banned.", ["Careers in banking."]) == []


@pytest.mark.parametrize(
    ("claim", "context", "expected"),
    [
        ("Yes.", {"question": "Does the office refund taxis?"}, [TAXIS]),
        ("No.", {"question": "Are hotels capped?"}, [HOTELS]),
        ("It does.", {"question": "Does the office refund taxis?"}, [TAXIS]),
        ("Yes.", {"question": "Is the gym free?"}, []),
        ("Yes.", {}, []),
        ("150", {"question": "What is the cap for hotels?"}, [HOTELS]),
        ("Forty days.", {"question": "How much leave do staff get?"}, [LEAVE]),
        ("Paris", {"question": "To where does the office refund taxis?"}, [TAXIS]),
        ("That is five weeks.", {"preceding": [LEAVE]}, [LEAVE]),
        ("25 days", {"lead_in": "Leave:"}, [LEAVE]),
    ],
)
def test_a_claim_leans_on_its_context(claim, context, expected):
    assert evidence(claim, **context) == expected


@pytest.mark.parametrize(("subject", "doc_id"), [("museum", "1"), ("library", "2")])
def test_a_pronoun_is_resolved_by_the_claim_before(subject, doc_id):
    found = grounder([f"The {place} opens at nine on working days." for place in ("museum", "library")])
    [citation] = found.attribute("It opens at nine on working days.", preceding=[f"The {subject} is big."])
    assert citation.doc_id == doc_id


def test_a_table_row_comes_with_its_header():
    table = "Caps:\n\n| City | Hotel cap |\n|---|---|\n| Rome | 120 EUR |\n| Oslo | 180 EUR |\n"
    assert evidence("The hotel cap in Oslo is 180 EUR.", [table]) == [
        "| City | Hotel cap |",
        "| Oslo | 180 EUR |",
    ]


CORE = "the museum lends its paintings to schools across the region"
ASIDE = "a practice that the founder brought back from her long travels through northern Italy and Spain"


def test_a_clause_is_cited_without_the_rest_of_a_long_sentence():
    assert evidence(f"Reportedly, {CORE}.", [f"{CORE}, {ASIDE}."]) == [CORE]


@pytest.mark.parametrize(
    "sentence",
    [
        f"{CORE}, unless it is {ASIDE}.",
        f"{CORE}, except under {ASIDE}.",
        f"{CORE}, but not as {ASIDE}.",
        f"It is a myth, like {ASIDE}, that {CORE}.",
        f"For members of {ASIDE}, {CORE}.",
    ],
)
def test_a_clause_keeps_what_governs_it(sentence):
    assert evidence(f"Reportedly, {CORE}.", [sentence]) == [sentence]


@pytest.mark.parametrize(
    ("claim", "text", "expected"),
    [
        ("员工的年假是二十五天。", "总则。年假为二十五天。酒店费用另计。", "年假为二十五天。"),
        (
            "Сотрудникам дают отпуск.",
            "Вход платный. Сотрудники имеют право отпуска.",
            "Сотрудники имеют право отпуска.",
        ),
        (
            "Taxis werden erstattet.",
            "Es regnet. Das Büro erstattet ein Taxi.",
            "Das Büro erstattet ein Taxi.",
        ),
        ("للموظفين إجازة سنوية", "الفندق غالي. الإجازة السنوية حق الموظفين.", "الإجازة السنوية حق الموظفين."),
        (
            "연차는 15일입니다.",
            "식당은 정오에 엽니다. 직원의 연차 휴가는 15일이다.",
            "직원의 연차 휴가는 15일이다.",
        ),
        ("The office refunds taxis.", "Hello. The ofﬁce re-\nfunds taxis.", "The ofﬁce re-\nfunds taxis."),
    ],
)
def test_other_languages_and_pdf_text(claim, text, expected):
    assert evidence(claim, [text]) == [expected]


def test_the_order_of_the_sources_changes_nothing():
    claim = "Staff get 25 days of leave and taxis to the airport are refunded."
    assert len({tuple(evidence(claim, texts)) for texts in permutations(HANDBOOK)}) == 1


@pytest.mark.parametrize(
    ("second", "doc_id"),
    [("Staff have 25 days of leave a year.", "2"), (HOTELS, "1"), ("Staff get 20 days of leave.", "1")],
)
def test_a_named_source_wins_unless_another_is_clearly_better(second, doc_id):
    assert [c.doc_id for c in grounder([LEAVE, second]).attribute(LEAVE, prefer={"2"})] == [doc_id]


def test_ranking_puts_the_evidence_first_and_keeps_its_rivals():
    ranked = grounder(["Staff get 20 days of leave.", *HANDBOOK]).rank(LEAVE)
    assert [citation.snippet for citation in ranked] == [LEAVE, "Staff get 20 days of leave."]
    assert ranked[0].score == 1 > ranked[1].score > 0


def test_relevance_has_a_score_for_each_sentence():
    found = grounder(HANDBOOK)
    scores = dict(zip(found.sentences, found.relevance("Is a hotel capped?"), strict=True))
    assert {span: score for span, score in scores.items() if score} == {("2", 0, len(HOTELS)): 1}


def test_threads_can_share_a_grounder():
    shared, claims = grounder(HANDBOOK), [f"{fact} {n}" for n in range(40) for fact in (LEAVE, HOTELS)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(shared.attribute, claims)) == list(map(grounder(HANDBOOK).attribute, claims))


TEXT = st.lists(
    st.sampled_from([*"|,.\n(字", " ", " ", "---", "leave", "Staff ", "25 ", "and ", "é"]), max_size=60
)


@given(st.lists(TEXT.map("".join), max_size=3), TEXT.map("".join), st.none() | TEXT.map("".join))
def test_any_citation_is_verbatim(texts, claim, question):
    found = grounder(texts)
    for citation in found.attribute(claim, question=question) + found.rank(claim, question=question):
        assert citation.snippet == texts[int(citation.doc_id) - 1][citation.start : citation.end] != ""
        assert 0 <= citation.score <= 1


class Likes(Reranker):
    def __init__(self, text):
        self.text, self.queries = text, []

    def score(self, query, texts):
        self.queries.append(query)
        return [0.9 * (text == self.text) for text in texts]


@pytest.mark.parametrize("claim", ["Cab fares are paid back.", "Taxis are reimbursed.", "办公室报销车费。"])
def test_a_reranker_rescues_what_words_cannot_find(claim):
    assert evidence(claim, strict=True) == []
    assert evidence(claim, reranker=Likes(TAXIS), strict=True) == [TAXIS]
    assert grounder(HANDBOOK, Likes(TAXIS)).rank(claim)[0].snippet == TAXIS
    assert evidence(claim, reranker=Likes("nothing"), strict=True) == []


def test_a_reranker_is_not_asked_when_words_suffice():
    reranker = Likes(TAXIS)
    assert (evidence(LEAVE, reranker=reranker), reranker.queries) == ([LEAVE], [])


def test_a_part_of_a_claim_is_not_crowded_out_by_matches_for_another():
    rivals = [f"Staff get 25 days of leave in region {n}." for n in range(100, 150)]
    assert HOTELS in evidence("Staff get 25 days of leave, and hotels are capped.", [*rivals, HOTELS])


@pytest.mark.model
class TestWithTheReranker:
    def test_it_finds_a_paraphrase(self):
        texts = [*HANDBOOK, "Physicians recommend drinking plenty of water."]
        claim = "Doctors advise good hydration."
        assert evidence(claim, texts) == []
        assert evidence(claim, texts, Reranker()) == [texts[-1]]

    def test_it_finds_a_claim_in_another_language(self):
        assert evidence("办公室报销去机场的出租车费。", reranker=Reranker()) == [TAXIS]

    def test_it_invents_no_evidence(self):
        assert evidence("The gym is free.", reranker=Reranker(), question="How much leave do I get?") == []

    def test_it_reads_to_the_end_of_a_long_text(self):
        filler = "The weather was mild. " * 150
        with_answer, without, empty = Reranker().score(
            "What is the cap for hotels?", [filler + f"{HOTELS} " * 40, filler, ""]
        )
        assert with_answer > 20 * without
        assert empty < 0.1


def test_a_heading_alone_is_no_evidence_for_more_than_it_says():
    policy = "## Parental leave\n\nNew parents get 16 weeks on full pay.\n\n## Hotels\n\nBook early."
    citations = cite("Parental leave is generous.", [policy], verifier=None).citations
    assert [c.snippet for c in citations] == ["Parental leave", "New parents get 16 weeks on full pay."]
