import unicodedata

from hypothesis import given
from hypothesis import strategies as st

from fullcite.evaluation.stemming import stem
from fullcite.text.words import (
    blank_markup,
    content_words,
    fold,
    root,
    squeeze,
    word_spans,
    words,
)


def test_folding_removes_case_accents_ligatures_and_width():
    assert fold("Café STRAßE ofﬁce ＡＢ１ İ") == "cafe strasse office ab1 i"


def test_folding_keeps_marks_that_spell_a_word():
    assert fold("काम") != fold("कम")
    assert fold("が") != fold("か")


@given(st.text(), st.text())
def test_squeezing_piece_by_piece_gives_the_whole(left, right):
    assert squeeze(left) + squeeze(right) == squeeze(left + right)


@given(st.text("aéñ한국が ö"))
def test_composed_and_decomposed_text_are_the_same_words(text):
    assert words(unicodedata.normalize("NFD", text)) == words(text)


def test_words_see_through_layout():
    assert words("The of­ﬁce re-\nfunds [1,000](https://x.org/a) <b>taxis</b>") == [
        *("the", "office", "refunds", "1000", "taxis")
    ]


def test_word_spans_keep_numbers_and_contractions_whole():
    text = "It can't be -2.5, 年假"
    assert [text[a:b] for a, b in word_spans(text)] == ["It", "can't", "be", "-2.5", "年", "假"]


def test_content_words_pair_up_unspaced_scripts():
    assert content_words("The NFL年假为 is long") == ["nfl", "年假", "假为", "long"]


def test_blanking_markup_keeps_offsets_and_comparisons():
    text = "a < b and [c](http://d_(e)) > f"
    assert blank_markup(text) == "a < b and [c                > f"


def test_forms_of_a_word_share_a_root_and_a_stem():
    assert root("refunds") == root("refunded") == root("refunding")
    assert stem("policies") == stem("policy")
    assert stem("отпуска") == stem("отпуском")
