import pytest
from hypothesis import given
from hypothesis import strategies as st

from fullcite.text.meaning import alters, differences, numbers


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("get twenty-five days", "get 25 days"),
        ("one hundred and five staff", "105 staff"),
        ("costs $1.5 million", "costs 1,500,000 dollars"),
        ("kostet 1.500,50 EUR", "kostet €1500.5"),
        ("up 5 per cent", "up 5%"),
        ("the third time", "the 3rd time"),
        ("on March 1st, 2024 it", "on 2024-03-01 it"),
        ("on 1 March 2024 it", "on 3/1/2024 it"),
        ("on the 2nd of May 2020", "on May 2, 2020"),
        ("于2024年3月1日生效", "于2024-03-01生效"),
        ("年假为25天", "年假为二十五天"),
        ("共3万人", "共三万人"),
        ("the Frecnh team", "the French team"),
        ("from 1 Jaunary on", "from 1 January on"),
        ("the treatmnt works", "the treatment works"),
        ("you can't go", "you can not go"),
        ("prices rose", "prices increased"),
        ("using hands", "use hands"),
        ("a wellknown place", "a well-known place"),
        ("the us team", "the US team"),
        ("form 7", "form no. 7"),
    ],
)
def test_the_same_thing_in_other_spelling(left, right):
    assert differences(left, right) == differences(right, left) == []


@pytest.mark.parametrize(
    ("left", "right", "kind"),
    [
        ("get 45 days", "get 25 days", "number"),
        ("a 2.5 mg dose", "a 25 mg dose", "number"),
        ("at -5 degrees", "at 5 degrees", "number"),
        ("has 5 million users", "has 5 billion users", "number"),
        ("年假为二十天", "年假为二十五天", "number"),
        ("get 25 weeks off", "get 25 days off", "unit"),
        ("costs $5 each", "costs €5 each", "unit"),
        ("take 5 mg daily", "take 5 g daily", "unit"),
        ("due 1 June 2024", "due 1 July 2024", "date"),
        ("due 1 June 2023", "due 2024-06-01", "date"),
        ("shut on Monday", "shut on Friday", "date"),
        ("Iraq won", "Iran won", "name"),
        ("in iraq today", "in Iran today", "name"),
        ("from Gambia", "from Zambia", "name"),
        ("from Niger", "from Nigeria", "name"),
        ("the US team", "the UK team", "name"),
        ("it is not free", "it is free", "negation"),
        ("it isn't free", "it is free", "negation"),
        ("No smoking is allowed", "Smoking is allowed", "negation"),
        ("it is atypical", "it is typical", "negation"),
        ("a non-smoking room", "a smoking room", "negation"),
        ("Das ist nicht frei", "Das ist frei", "negation"),
        ("员工不得停车", "员工得停车", "negation"),
        ("staff must go", "staff may go", "modal"),
        ("has hypertension", "has hypotension", "direction"),
        ("prices rose", "prices fell", "direction"),
        ("at least 5", "at most 5", "direction"),
        ("all staff go", "some staff go", "qualifier"),
        ("伊朗获胜", "伊拉克获胜", "word"),
    ],
)
def test_a_change_of_meaning(left, right, kind):
    assert [found.kind for found in differences(left, right) if found.substituted] == [kind]
    assert alters(left, right)
    assert alters(right, left)


def test_swapped_numbers_differ():
    assert alters("26 improved and 18 worsened", "18 improved and 26 worsened")


def test_a_value_that_one_side_lacks_is_no_substitution():
    found = differences("It opened in 2024", "It opened on 1 March 2024 in Paris")
    assert {difference.right for difference in found} == {"1", "March", "Paris"}
    assert not any(difference.substituted for difference in found)


def test_a_plain_word_may_be_left_out_of_a_quote():
    assert not alters("the office refunds taxis", "the office gladly refunds taxis")


def test_numbers_have_one_form():
    assert numbers("Twenty-five of 1,000 left on 3 May") == {"25", "1000", "3", "month 05"}


PIECES = [
    "1",
    "007",
    ".",
    ",",
    "-",
    "/",
    " ",
    "½",
    "²",
    "٣",
    "十",
    "万",
    "月",
    "May",
    "$",
    "and",
    "one",
    "th",
    "no",
]


@given(*[st.lists(st.sampled_from(PIECES), max_size=12).map("".join) | st.text()] * 2)
def test_any_text_can_be_compared_and_equals_itself(left, right):
    assert all(found.left or found.right for found in differences(left, right))
    assert differences(left, left) == []
