from itertools import pairwise

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from fullcite.text.scanner import Scanner
from fullcite.text.sentences import LONGEST, split_sentences

WRAPPED = "Claims for travel that were not approved\nin advance go to the regional director Anna\nMeyer."


def sentences(text):
    return [text[start:end] for start, end in split_sentences(text)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Use form no. 7, e.g. for taxis. Keep it.", ["Use form no. 7, e.g. for taxis.", "Keep it."]),
        ("Cars. Ask HR. Bikes. Ask HR.", ["Cars.", "Ask HR.", "Bikes.", "Ask HR."]),
        ("总则。年假为二十五天。", ["总则。", "年假为二十五天。"]),
        ("# Leave\n- 25 days\n- paid\r\n1. Ask first.", ["Leave", "25 days", "paid", "Ask first."]),
        ("| A. One | B |\n|---|---|\n| x | y |", ["| A. One | B |", "| x | y |"]),
        ("The ofﬁce re-\nfunds taxis.\nHome\nContact", ["The ofﬁce re-\nfunds taxis.", "Home", "Contact"]),
        (
            f"{WRAPPED} Keep them.",
            [
                WRAPPED,
                "Keep them.",
            ],
        ),
        (
            "Das gilt z. B. ab dem 1. Mai bzw. Juni. Danke.",
            ["Das gilt z. B. ab dem 1. Mai bzw. Juni.", "Danke."],
        ),
        ("Rates rose.[13] Costs fell.The end came.", ["Rates rose.[13]", "Costs fell.", "The end came."]),
        ("Il pleut\u00a0! C'est tout.\u00a0Merci.", ["Il pleut\u00a0!", "C'est tout.", "Merci."]),
        ("\ufeff# Leave\rAsk first\fPage two", ["Leave", "Ask first", "Page two"]),
        (" \n\n", []),
    ],
)
def test_sentences(text, expected):
    assert sentences(text) == expected


@pytest.mark.parametrize(
    "expected",
    [
        ["Roe et al. (2019) found it.", "Doe et al. [3] agree."],
        ["It is modern art.", "(See above.)"],
        ["See Roe v. Wade (9th Cir. 1999).", "So says Doe (Tex. Crim. App. 2004)."],
        ["See 550 F. Supp. 2d 123.", "Under Fed. R. Civ. P. 12 it fails.", "Cal. Civ. Code § 1714 applies."],
        ["See J. Biol. Chem. 270, 123.", "(Ask Anna.", "She knows.)"],
        ["Ask Dr. Lee.", "25 came in May.", "Dr. Roe left Rome.", "12 stayed."],
        ["هذا جيد جدًا.", "قال د. محمد شكراً.", "نعم."],
        ["They don't.", "Staff use John’s.", "Ask him."],
    ],
)
def test_answers_and_sources_end_their_sentences_alike(expected):
    text, scanner = " ".join(expected), Scanner()
    assert sentences(text) == expected
    assert [one.text for piece in text for one in scanner.feed(piece)] + [scanner.close()[0].text] == expected


@pytest.mark.parametrize("unit", ["word ", "a", "字", "e\u0301\u0302", "a b. ", "年假。", '"(', "a\n"])
def test_degenerate_text_is_cut_into_citable_pieces(unit):
    text = unit * 3000
    pieces = sentences(text)
    assert max(map(len, pieces)) <= LONGEST
    assert "".join("".join(pieces).split()) == "".join(text.split())
    assert not any(piece[0] in "\u0301\u0302" for piece in pieces)


@given(
    st.lists(st.sampled_from([*'aB.。"(é!\n\t\xa0\u2003\u2028\ud800😀 ', ". ", "\n\n"]), max_size=30).map(
        "".join
    )
)
@example("a.\xa0B. c")
def test_spans_are_ordered_trimmed_and_lose_no_letter(text):
    spans = split_sentences(text)
    assert all(left[1] <= right[0] for left, right in pairwise(spans))
    assert all(piece and piece == piece.strip() for piece in sentences(text))
    assert [c for c in "".join(sentences(text)) if c.isalpha()] == [c for c in text if c.isalpha()]
