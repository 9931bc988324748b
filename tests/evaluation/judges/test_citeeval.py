"""From reviews to scores, at the three levels."""

import pytest

from fullcite import InputError, ModelError
from fullcite.evaluation.judges import Action, CiteEval, Context, Edit, EditWeights, Review
from tests.evaluation.judges.kit import HOTELS, TAXIS, Fixed, cited, row

ANSWER = row("You asked about leave. Staff get 25 days [1]. Hotels are capped [1][2]. Taxis need a receipt.")
REVIEWS = Fixed(
    Review(Context.QUERY),
    cited(5),
    cited(3, Edit(Action.DELETE_MISLEADING, HOTELS), Edit(Action.ADD_CREDIBILITY, TAXIS)),
    Review(Context.RETRIEVAL),
)


def test_statement_scores_by_method_and_scenario():
    scores = CiteEval(REVIEWS).assess(ANSWER).statement_scores
    assert scores("full", "itercoe") == [None, 1, 0.5, 0]
    assert scores("full", "editdist") == pytest.approx([None, 1, 0.4912, 0], abs=5e-5)
    assert scores("full") == pytest.approx([None, 1, 0.4956, 0], abs=5e-5)
    assert scores("cited") == pytest.approx([None, 1, 0.4956, None], abs=5e-5)


def test_a_response_is_the_mean_of_its_rated_statements():
    scores = CiteEval(REVIEWS).judge(ANSWER).scores
    assert scores["citeeval_full"] == pytest.approx(1.4956 / 3, abs=5e-5)
    assert scores["citeeval_cited"] == pytest.approx(1.4956 / 2, abs=5e-5)
    assert scores["citeeval_itercoe"] == 0.5
    assert scores["citeeval_share_cited"] == (2, 4)
    # The unrated statements take the response's score.
    assert scores["citeeval_full_statement"] == pytest.approx((1.4956 + 1.4956 / 3, 4), abs=1e-4)
    assert scores["citeeval_cited_statement"] == pytest.approx((2 * 1.4956, 4), abs=1e-4)
    assert scores.keys() == CiteEval(REVIEWS).metrics.keys()


@pytest.mark.parametrize(
    ("review", "full", "only_cited"),
    [
        (Review(Context.QUERY), 1, 1),
        (Review(Context.RESPONSE), 1, 1),
        (Review(Context.MODEL), 1, 1),
        (Review(Context.RETRIEVAL), 0, 0),
        (Review(Context.MODEL, unsourced=True), 0, 0),
    ],
    ids=["query", "response", "transition", "needed a citation", "made up"],
)
def test_a_response_without_citations(review, full, only_cited):
    assessment = CiteEval(Fixed(review)).assess(row("The moon is made of cheese."))
    assert (assessment.response_score("full"), assessment.response_score("cited")) == (full, only_cited)


def test_a_cited_statement_is_rated_whatever_its_type():
    assessment = CiteEval(Fixed(Review(Context.QUERY, 2))).assess(row("You asked about leave [1]."))
    assert assessment.statement_scores("cited", "itercoe") == [0.25]


@pytest.mark.parametrize(
    ("text", "rating", "editdist"),
    [
        ("Staff get 25 days [11].", 1, 0.0585),
        ("Staff get 25 days [0].", 1, 0.0585),
        ("Staff get 25 days. {doc_id: 1, snippet: Staff get 99 days}", 1, 0.0585),
        ("Staff get 25 days [1][11].", 4, 0.5253),
    ],
)
def test_an_invented_citation_misleads_whatever_the_judge_says(text, rating, editdist):
    assessment = CiteEval(Fixed(cited(5))).assess(row(text))
    assert assessment.reviews[0].rating == rating
    assert assessment.response_score("full", "editdist") == pytest.approx(editdist, abs=5e-5)


def test_there_may_be_more_than_ten_sources():
    sources = [f"Rule {number} applies." for number in range(1, 13)]
    assert CiteEval(Fixed(cited(5))).assess(row("Rule 12 applies [12].", sources)).response_score() == 1


def test_a_missing_rating_is_a_failure():
    with pytest.raises(ModelError, match="no rating"):
        CiteEval(Fixed(Review(Context.RETRIEVAL))).judge(row("Staff get 25 days [1]."))


def test_an_empty_response_has_no_score():
    assert CiteEval(Fixed()).judge(row("")).scores == {}


def test_other_weights_give_other_scores_under_another_name():
    refitted = CiteEval(REVIEWS, EditWeights(0, 0, 0, 0, 0, 0, 0.6, 0))
    assert refitted.assess(ANSWER).statement_scores("full", "editdist")[2] == pytest.approx(0.2)
    assert refitted.name != CiteEval(REVIEWS).name


def test_bare_text_is_refused_with_the_remedy():
    with pytest.raises(InputError, match="row_from_text"):
        CiteEval(REVIEWS).assess("Staff get 25 days [1].")
