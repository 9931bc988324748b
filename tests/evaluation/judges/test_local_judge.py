import pickle

import pytest

from fullcite import InputError, ModelError, Status, Verdict, cite
from fullcite.evaluation.judges import Alce, CiteEval
from tests.evaluation.judges.kit import SOURCES, row
from tests.fakes import WordVerifier

JUDGE = CiteEval.local(WordVerifier())


def edits(text, sources=SOURCES, judge=JUDGE):
    return [str(edit) for edit in judge.assess(row(text, sources)).reviews[-1].edits]


@pytest.mark.parametrize(
    ("text", "context", "score"),
    [
        ("You asked what the rules are.", "query", None),
        ("## The rules", "query", None),
        ("Hello!", "model", None),
        ("I cannot answer this from the sources.", "response", None),
        ("Lunch is served on the roof. Lunch is served.", "response", None),
        ("Staff get 25 days of leave.", "retrieval", 0),
        ("Penguins are not found in the Arctic.", "model", 0),
        ("You asked about the free lunch on Fridays.", "model", 0),
    ],
)
def test_types_of_uncited_statements(text, context, score):
    assessment = JUDGE.assess(row(text))
    assert (assessment.reviews[-1].context, assessment.statement_scores()[-1]) == (context, score)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Staff get 25 days of leave [1].", []),
        ("Staff get 25 days of leave.", ["add-evidence 1"]),
        ("Staff get 25 days of leave [1][2].", ["delete-misleading 2"]),
        ("Staff get 25 days of leave [2].", ["delete-misleading 2", "add-evidence 1"]),
        ("Staff get 25 days of leave; taxis need a receipt [1][3].", []),
        ("Staff get 25 days of leave; taxis need [1].", ["add-evidence 3"]),
        ("Staff get 25 days of paid leave [1].", ["add-evidence (no source has it)"]),
        ("Staff get 40 days of leave [1].", ["delete-misleading 1", "add-evidence (no source has it)"]),
    ],
)
def test_edits(text, expected):
    assert edits(text) == expected


def test_a_better_source_replaces_a_weaker_one_or_makes_it_redundant():
    sources = ["Staff get 25 days of leave.", "Staff get 25 days of paid leave."]
    assert edits("Staff get 25 days of paid leave [1].", sources) == [
        "delete-substandard 1",
        "add-refinement 2",
    ]
    assert edits("Staff get 25 days of paid leave [1][2].", sources) == ["delete-redundant 1"]


def test_up_to_three_sources_may_say_the_same():
    sources = [f"In {city} staff get 25 days." for city in ("Oslo", "Rome", "Bern", "Riga")]
    assert edits("Staff get 25 days [1][2][3].", sources) == []
    assert edits("Staff get 25 days [1][2][3][4].", sources) == ["delete-redundant 4"]


def test_doubtful_support_gains_from_a_sure_source():
    class Doubting:
        def verify(self, checks):
            return [
                Verdict(Status.SUPPORTED, 0.55 if c.evidence[0].source.id == "1" else 0.9) for c in checks
            ]

    sources, judge = ["Staff get about 25 days.", "All staff get 25 days."], CiteEval.local(Doubting())
    assert edits("Staff get 25 days [1].", sources, judge) == ["add-credibility 2"]
    assert edits("Staff get 25 days [2].", sources, judge) == []


def test_a_quote_is_judged_as_given_although_its_source_has_the_fact():
    sources = ["Staff get 25 days of leave. Taxis need a receipt."]
    [review] = JUDGE.assess(
        row("Taxis need a receipt. {doc_id: 1, snippet: Staff get 25 days}", sources)
    ).reviews
    assert review.rating <= 2
    assert [(edit.action, edit.reference.quote.rstrip(".")) for edit in review.edits] == [
        ("delete-misleading", "Staff get 25 days"),
        ("add-evidence", "Taxis need a receipt"),
    ]


def test_no_verdict_is_a_failure():
    class Silent:
        def verify(self, checks):
            return [Verdict(Status.UNVERIFIED)] * len(checks)

    for judge in (CiteEval.local(Silent()), Alce(Silent())):
        with pytest.raises(ModelError, match="no verdict"):
            judge.judge(row("Staff get 25 days of leave [1]."))


@pytest.mark.parametrize("verifier", [None, "llm"])
def test_it_needs_a_verifier(verifier):
    with pytest.raises(InputError, match="needs a verifier"):
        CiteEval.local(verifier)


def test_it_takes_fullcites_own_result():
    answer = cite("Staff get 25 days of leave.", SOURCES, verifier=WordVerifier())
    assert JUDGE.assess(answer).response_score("full", "editdist") == 1


@pytest.mark.model
def test_the_nli_model_ranks_right_partial_and_wrong_citations():
    judge = pickle.loads(pickle.dumps(CiteEval.local()))
    right, spare, part, changed, wrong = (
        judge.assess(row(text)).response_score()
        for text in (
            "Employees have 25 days of leave [1].",
            "Employees have 25 days of leave [1][2].",
            "Staff get 25 days of leave, and taxis need a receipt [1].",
            "Staff get 40 days of leave [1].",
            "Staff get 25 days of leave [3].",
        )
    )
    assert right > 0.85 > spare > 0.5
    assert right > part > 0.15 > max(changed, wrong)
