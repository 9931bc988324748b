from math import isnan, nan

import pytest

from fullcite import InputError
from fullcite.evaluation.judges import agreement, consensus_score, consensus_type, correlate, type_agreement


def test_the_three_coefficients():
    # Products of deviations add up to 8 over squares of 5 and 20; one pair of six is out of order.
    assert correlate([1, 2, 3, 4], [0, 4, 2, 6]) == pytest.approx((0.8, 0.8, 4 / 6, 4))
    # 14 / sqrt(5 * 50), on the same order.
    assert correlate([1, 2, 3, 4], [1, 2, 3, 10]) == pytest.approx((0.8854, 1, 1, 4), abs=5e-5)


def test_kendall_allows_for_ties():
    assert correlate([0, 0, 1, 1], [1, 2, 3, 4]).kendall == pytest.approx(4 / (4 * 6) ** 0.5)


def test_a_side_that_never_varies_has_no_correlation():
    assert all(map(isnan, correlate([1, 1, 1], [1, 2, 3])[:3]))


def test_both_levels_fill_unrated_statements_with_their_response():
    both = agreement([[1, None, 0], [None], [0.25]], [[1, 0.5, None], [0.5], [0]])
    assert both.statement == correlate([1, 0.5, 0, 1, 0.25], [1, 0.5, 0.75, 0.5, 0])
    assert both.response == correlate([0.5, 1, 0.25], [0.75, 0.5, 0])


def test_types_are_compared_on_needing_a_citation():
    judged, human = (
        ["retrieval", "retrieval", "query", "model"],
        ["Retrieval", "model", "retrieval", "retrieval"],
    )
    assert type_agreement(judged, human) == pytest.approx((1 / 2, 1 / 3, 0.4))


def test_several_people_make_one_label():
    assert consensus_score([5, 4, None]) == 0.875
    assert consensus_score([5, None, None]) is None
    assert consensus_type(["query", "model", "query"]) == "query"
    assert consensus_type(["query", "model", "retrieval"]) == "retrieval"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: correlate([1, 2], [1]), "pair up"),
        (lambda: correlate([1, nan], [1, 2]), "missing"),
        (lambda: correlate([1, None], [1, 2]), "missing"),
        (lambda: agreement([[1, 0]], [[1]]), "statements"),
        (lambda: consensus_type(["other"]), "not a type"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
