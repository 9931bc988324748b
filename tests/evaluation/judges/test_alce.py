import pytest

from fullcite import Source
from fullcite.evaluation.judges import Alce
from tests.evaluation.judges.kit import row
from tests.fakes import WordVerifier

SOURCES = ["Cats purr.", "Dogs bark.", "Fish swim.", "Cats purr loudly."]


def scores(text, **options):
    return tuple(Alce(WordVerifier(), **options).judge(row(text, SOURCES)).scores.values())


@pytest.mark.parametrize(
    ("text", "recall", "precision"),
    [
        ("Cats purr [1].", 1, 1),
        ("Cats purr [2].", 0, 0),
        ("Cats purr.", 0, 0),
        ("Cats purr [1][4].", 1, 1),
        ("Cats purr [1][2].", 1, 1 / 2),
        ("Cats purr, dogs bark [1][2].", 1, 1),
        ("Cats purr, dogs bark [1][2][3].", 1, 2 / 3),
        ("Cats purr, dogs bark [1][2][4].", 1, 1 / 3),
        ("Loudly cats purr [1][2][3][4].", 0, 0),
        ("Cats purr [1][2]. Fish swim [3]. Dogs bark. Birds sing [1].", 2 / 4, 2 / 4),
    ],
)
def test_worked_examples(text, recall, precision):
    assert scores(text) == pytest.approx((recall, precision))


@pytest.mark.parametrize(
    ("text", "recall", "precision"),
    [
        ("Cats purr [1].\nDogs bark [3].", 1 / 2, 1 / 2),
        ("Cats purr [1]. Dogs bark [2][9].", 1 / 2, 1 / 3),
        ("Cats purr loudly [0].", 0, 0),
        ("Cats purr, dogs bark [1,2].", 1, 1),
        ("Cats purr [1][1][2].", 1, 1 / 2),
    ],
    ids=["second line", "invented id", "zero", "comma", "repeated"],
)
def test_the_pitfalls_of_the_original_script_are_avoided(text, recall, precision):
    assert scores(text) == pytest.approx((recall, precision))


def test_an_empty_response_is_skipped():
    assert scores("") == ()


def test_quotes_are_read_only_on_request():
    text = "Cats purr loudly. {doc_id: 4, snippet: Cats purr}"
    assert scores(text) == (1, 1)
    assert scores(text, read="quotes") == (0, 0)
    assert scores("Cats purr. {doc_id: 4, snippet: Cats purr softly}", read="quotes") == (0, 0)


@pytest.mark.model
def test_a_real_model_finds_evidence_beyond_its_window():
    filler = "".join(f"Room {number} has a desk and a lamp. " for number in range(120))
    sources = [Source(title="Handbook", text=f"{filler}Staff get 25 days of leave."), "Taxis need a receipt."]
    judged = Alce().judge(row("Staff get 25 days of leave [1]. Taxis are forbidden [2].", sources))
    assert judged.scores == {"alce_recall": 0.5, "alce_precision": 0.5}
    assert [note["alce_recall"] for note in judged.statements] == [1, 0]
