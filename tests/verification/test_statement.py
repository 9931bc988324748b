"""What a model is shown: the claim after its context, and the evidence in its own."""

import pytest

from fullcite import Source, Status, Verdict, cite
from fullcite.text.language import is_english
from fullcite.verification.statement import context_of, own_words
from tests.verification.evidence import LEAVE, check_of


class Recorder:
    reads = True

    def verify(self, checks):
        self.last = checks[-1]
        return [Verdict(Status.UNVERIFIED)] * len(checks)


def last_check(text, question=None, sources=(LEAVE,)):
    cite(text, sources, question, recorder := Recorder())
    return recorder.last


@pytest.mark.parametrize(
    ("question", "answer", "read"),
    [
        ("Can I fly?", "No.", "Can I fly? / No."),
        ("How long is leave?", "25 days", "How long is leave? / 25 days"),
        (
            "How long is leave?",
            "Staff get **25 days** of `paid` leave.",
            " / Staff get 25 days of paid leave.",
        ),
        (None, "Ann leads sales. She earns the most.", "Ann leads sales. / She earns the most."),
        (None, "For contractors:\n- Leave is 25 days.", "For contractors: / Leave is 25 days."),
        (None, "## Interns\n\nPay is low. Leave is 9 days.", "Interns: / Leave is 9 days."),
        (None, "| Grade | Days |\n|---|---|\n| Senior | 30 |", " / Grade: Senior; Days: 30"),
    ],
)
def test_a_claim_is_read_after_what_it_leans_on(question, answer, read):
    check = last_check(answer, question)
    assert f"{context_of(check)} / {own_words(check).text}" == read


@pytest.mark.parametrize(
    ("source", "context", "text"),
    [
        ("Be kind. Few say «the gym is free». Be brief.", "", "Few say the gym is free."),
        ("We do not repay:\n- fines\n- «the gym»", "We do not repay:", "the gym"),
        ("# Perks\n## Rejected\n«A free gym.»", "Perks > Rejected", "A free gym."),
        ("| Perk | Cost |\n|---|---|\n| Car | 9 |\n«| Gym | 0 |»", "", "Perk: Gym; Cost: 0"),
        ("Is the gym free?\n«No.»", "Is the gym free?", "No."),
        ('{"perks": {"car": true, «"gym": null»}}', "perks", "perks gym: unknown"),
    ],
)
def test_evidence_is_read_in_its_context(source, context, text):
    [passage] = check_of(LEAVE, source).passages
    assert (passage.context, [unit.text for unit in passage.units]) == (context, [text])


def test_the_title_is_read_and_a_web_address_is_not():
    sources = [Source(text=LEAVE, title=title) for title in ("Interns", "https://a.example/leave")]
    assert [passage.context for passage in last_check(LEAVE, None, sources).passages] == ["Interns", ""]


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
