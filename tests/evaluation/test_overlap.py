import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fullcite.evaluation.overlap import character_f1, chrf, rouge_l, set_f1, snippet_f1, token_f1
from fullcite.types.source import Span


def test_set_f1():
    assert set_f1({"a", "b", "c"}, {"a", "d"}) == pytest.approx(2 * (1 / 3) * (1 / 2) / (1 / 3 + 1 / 2))
    assert set_f1([], []) == 0


def test_rouge_l_counts_order_and_token_f1_does_not():
    # The example of Lin (2004).
    assert rouge_l("police kill the gunman", "Police killed the gunman.") == pytest.approx(3 / 4)
    assert rouge_l("the gunman kill police", "Police killed the gunman.") == pytest.approx(2 / 4)
    assert token_f1("the gunman kill police", "Police killed the gunman.") == pytest.approx(3 / 4)
    assert rouge_l("police kill the gunman", "Police killed the gunman.", stemmed=True) == 1
    assert token_f1("a a a b", "a b") == pytest.approx(2 / 3)


def test_chrf_has_word_ngrams():
    # Precision and recall are equal. Characters: 1, 1/3, 0, 0 for orders 1 to 4. Words: 1/2, 0.
    assert chrf("ab cd", "ab dc") == pytest.approx((1 + 1 / 3 + 1 / 2) / 6)


@pytest.mark.parametrize(
    ("half", "whole"),
    [
        ("员工有假", "员工有假二十五天"),
        ("Отпуск ДЛИТСЯ", "отпуск длится 25 дней"),
        ("مدة الإجازة", "مدة الإجازة شهر واحد"),
    ],
)
def test_measures_read_other_scripts(half, whole):
    assert rouge_l(half, whole) == token_f1(half, whole) == pytest.approx(2 / 3)
    assert rouge_l(whole, whole) == chrf(whole, whole) == 1
    assert rouge_l("", "") == token_f1("", "") == 0


def test_snippet_f1_matches_quotes_within_a_source():
    predicted = [("x", "a b c d"), ("y", "a b")]
    gold = [("x", "a b"), ("x", "q r"), ("z", "a b")]
    precision, recall = (2 / 3 + 0) / 2, (2 / 3 + 0 + 0) / 3
    assert snippet_f1(predicted, gold) == pytest.approx(2 * precision * recall / (precision + recall))
    assert snippet_f1([], gold) == snippet_f1([(None, "a")], [(None, "a")]) == 0


spans = st.lists(st.builds(Span, st.sampled_from("xy"), st.integers(0, 12), st.integers(0, 12)), max_size=4)


@settings(max_examples=50)
@given(spans, spans)
def test_character_f1_is_the_f1_of_sets_of_characters(predicted, gold):
    texts = {"x": "ab cd\nef  ghi", "y": "员工 有\xa0假期二十五天了"}

    def characters(some):
        return {(d, at) for d, start, end in some for at in range(start, end) if not texts[d][at].isspace()}

    assert character_f1(predicted, gold, texts) == set_f1(characters(predicted), characters(gold))
