import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fullcite import InputError
from fullcite.evaluation.judges import Action, CiteEval, Edit
from tests.evaluation.judges.kit import HOTELS, LEAVE, cited, row
from tests.fakes import WordVerifier

JUDGE = CiteEval.local(WordVerifier())


def test_citations_are_mended_and_the_prose_is_left_alone():
    text = "## Rules\n\n- Staff get 25 days of leave. [2][9]\n- Taxis need a receipt.\n- Lunch is free. [1]\n"
    improved = JUDGE.improve(row(text))
    assert (
        improved.text
        == "## Rules\n\n- Staff get 25 days of leave. [1]\n- Taxis need a receipt. [3]\n- Lunch is free.\n"
    )
    assert improved.converged
    before, after = improved.scores
    assert before < 0.1 < 0.5 < after


def test_an_answer_that_quotes_gets_quotes():
    improved = JUDGE.improve(row("Taxis need a receipt. {doc_id: 1, snippet: Staff get 25 days}"))
    assert improved.text == "Taxis need a receipt. {doc_id: 3, snippet: Taxis need a receipt.}"


class Wavering:
    """Always prefers the source that is not cited."""

    name = "wavering"

    def review(self, row, earlier=None):
        [given] = row.statements[0].references
        other = HOTELS if given == LEAVE else LEAVE
        return [cited(3, Edit(Action.DELETE_SUBSTANDARD, given), Edit(Action.ADD_REFINEMENT, other))]


def test_a_judge_that_goes_in_circles_is_stopped():
    improved = CiteEval(Wavering()).improve(row("Staff get leave [1]."))
    assert (len(improved.history), improved.converged) == (2, False)


def test_the_rounds_are_bounded():
    class Greedy:
        name = "greedy"

        def review(self, row, earlier=None):
            number = str(len(row.statements[0].references) + 1)
            return [cited(3, Edit(Action.ADD_CREDIBILITY, LEAVE._replace(label=number, doc_id=number)))]

    answer = row("Staff get leave [1].", [f"Rule {number}." for number in range(9)])
    improved = CiteEval(Greedy()).improve(answer, max_rounds=2)
    assert (improved.text, improved.converged) == ("Staff get leave. [1][2][3]", False)
    with pytest.raises(InputError, match="max_rounds"):
        JUDGE.improve(answer, max_rounds=0)


SENTENCES = [
    "Staff get 25 days of leave.",
    "Hotels are capped at 90 EUR.",
    "Taxis need a **receipt**.",
    "Hello!",
]
MARKERS = [
    "",
    " [1]",
    " [2][3]",
    " [7]",
    " {doc_id: 3, snippet: need a receipt}",
    " {doc_id: 1, snippet: 9 days}",
]


@settings(max_examples=60)
@given(st.lists(st.tuples(*map(st.sampled_from, (SENTENCES, MARKERS, [" ", "\n", "\n\n- "]))), max_size=5))
def test_the_result_reads_back_as_the_same_prose_and_needs_no_more_edits(parts):
    answer = row("".join(map("".join, parts)))
    improved = JUDGE.improve(answer)
    again = row(improved.text)
    assert improved.row.text == answer.text
    assert again.text.rstrip() == answer.text.rstrip()
    assert improved.converged
    assert all(reference.valid for statement in again.statements for reference in statement.references)
    assert len(JUDGE.improve(again).history) == 1
