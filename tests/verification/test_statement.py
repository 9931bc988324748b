"""What a model is shown: the claim as a sentence of its own, and the evidence in its context."""

import pytest

from fullcite.text.language import is_english
from fullcite.verification.passages import read_passages, write_premise
from fullcite.verification.statement import read_statement
from tests.verification.evidence import LEAVE, check_of, quoted


def restated(claim, **context):
    return read_statement(check_of(claim, **context)).text


@pytest.mark.parametrize(
    "frame",
    [
        "According to the handbook, %s",
        "According to Source 1, %s",
        "Based on the sources provided, %s",
        "From Source 2, %s",
        "Source 1: %s",
        "The sources say that %s",
        'The sources say: "%s"',
        "The source states that %s",
        "- **%s**",
    ],
)
def test_a_frame_is_not_part_of_the_claim(frame):
    assert restated(frame % LEAVE) == LEAVE


@pytest.mark.parametrize(
    ("question", "answer", "sentence"),
    [
        ("Can I work from home?", "Yes.", "You can work from home."),
        ("Can I work from home?", "No, you can't.", "You can not work from home."),
        ("Do I need my badge?", "Yes", "You need your badge."),
        ("Is parental leave paid?", "No.", "Parental leave is not paid."),
        ("Does the budget cover books?", "No.", "The budget does not cover books."),
        ("Does the lift run at night?", "No.", "Does the lift run at night? No."),
        ("What do I get if I move?", "A van.", "You get A van if you move."),
        ("Wird Alkohol erstattet?", "Nein.", "Wird Alkohol erstattet? No."),
        ("How long is parental leave?", "16 weeks", "Parental leave is 16 weeks."),
        ("What is the mileage rate?", "It is 40 EUR.", "The mileage rate is 40 EUR."),
        ("Who won the final?", "The Broncos", "The Broncos won the final."),
        ("How many days of leave do I get?", "25 days.", "You get 25 days of leave."),
        ("How many days of leave do I get?", "25", "You get 25 days of leave."),
        ("How much leave do I get?", "25 days.", "You get 25 days of leave."),
        ("What helps against colic?", "Burp him after every feeding.", "Burp him after every feeding."),
        ("How can I sleep better?", "Limit caffeine.", "Limit caffeine."),
        ("What are parrots?", "They are found in Asia.", "They are found in Asia."),
        ("How many days do staff get?", "25", "Staff get 25 days."),
        ("What time does it open?", "9 am", "What time does it open? 9 am"),
        ("Am I paid if I am sick?", "Yes.", "You are paid if you are sick."),
        ("How many tackles did Von Miller make?", "11", "Von Miller make 11 tackles."),
        ("Which team won?", "Denver", "Which team won? Denver"),
        ("How much leave do I get?", LEAVE, LEAVE),
    ],
)
def test_a_short_answer_is_read_with_its_question(question, answer, sentence):
    assert restated(answer, question=question) == sentence


@pytest.mark.parametrize(
    ("lead_in", "item", "sentence"),
    [
        ("Leave:", "- 25 days", "Leave: 25 days"),
        ("Here are the key points:", LEAVE, LEAVE),
        ("To plan a holiday:", LEAVE, LEAVE),
        ("For contractors:", "Leave is 25 days.", "For contractors: Leave is 25 days."),
        ("These are not true:", LEAVE, f"These are not true: {LEAVE}"),
        ("The budget covers:", "A laptop, which is new", "The budget covers: A laptop, which is new"),
        ("| Grade | Days |", "| Senior | 30 |", "Grade: Senior, Days: 30."),
    ],
)
def test_an_item_is_read_with_a_lead_in_that_bears_on_it(lead_in, item, sentence):
    assert restated(item, lead_in=lead_in) == sentence


@pytest.mark.parametrize(
    ("source", "premise"),
    [
        ("Be kind. Few say «the gym is free». Be brief.", "Few say the gym is free."),
        ("The gym is new. «It is free.»", "The gym is new. It is free."),
        ("We do not repay:\n- fines\n- «the gym»", "We do not repay: the gym."),
        ("«We do not repay:\n- the gym»", "We do not repay: the gym."),
        ("| Perk | Cost |\n|---|---|\n| Car | 9 |\n«| Gym | 0 |»", "Perk: Gym, Cost: 0."),
        ("«| Perk | Cost |\n|---|---|\n| Gym | 0 |»", "Perk: Gym, Cost: 0."),
        ("Perk,Cost\nCar,9\n«Gym,0»\nBus,2", "Perk: Gym, Cost: 0."),
        ("Perk\tCost\n«Gym\t0»", "Perk: Gym, Cost: 0."),
        ("<tr><th>Perk</th><th>Cost</th></tr>«<tr><td>Gym</td><td>0</td></tr>»", "Perk: Gym, Cost: 0."),
        ("«Is the gym free?»\nNo.\n\nIs the car?\nYes.", "Is the gym free? No."),
        ("Is the gym free?\n«No.»", "Is the gym free? No."),
    ],
)
def test_evidence_is_read_in_its_context(source, premise):
    assert write_premise(read_passages([quoted(source)]), {"gym", "free"}) == premise


def test_the_title_is_read_and_a_web_address_is_not():
    titled, linked = quoted(LEAVE, title="Interns"), quoted(LEAVE, title="https://a.example/leave")
    assert write_premise(read_passages([titled]), set()) == f"Interns. {LEAVE}"
    assert write_premise(read_passages([linked]), set()) == LEAVE


@pytest.mark.parametrize(
    ("text", "english"),
    [
        (LEAVE, True),
        ("25", True),
        ("Virgil van Dijk (Liverpool)", True),
        ("Aggregated α-synuclein plays an important role.", True),
        ("The café is in São Paulo.", True),
        ("Was kostet ein Hotel?", False),
        ("Alkohol wird nicht erstattet.", False),
        ("Le congé est de 25 jours.", False),
        ("Los empleados tienen 25 días.", False),
        ("年假为25天。", False),
        ("Отпуск составляет 25 дней.", False),
    ],
)
def test_english_is_told_from_other_languages(text, english):
    assert is_english(text) is english
