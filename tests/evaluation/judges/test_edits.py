import random

import pytest

from fullcite import InputError
from fullcite.evaluation.judges import Action, Edit, EditWeights, apply_edits
from fullcite.evaluation.rows import Reference
from tests.evaluation.judges.kit import HOTELS, LEAVE, TAXIS

score = EditWeights().score


def test_the_worked_example():
    edits = [Edit(Action.DELETE_MISLEADING, HOTELS), Edit(Action.ADD_CREDIBILITY, TAXIS)]
    assert score([LEAVE, HOTELS], edits) == pytest.approx(0.4912, abs=5e-5)
    assert apply_edits([LEAVE, HOTELS], edits) == (LEAVE, TAXIS)


@pytest.mark.parametrize(
    ("action", "expected"),
    [
        (Action.DELETE_MISLEADING, 0.5253),
        (Action.DELETE_SUBSTANDARD, 0.8894),
        (Action.DELETE_REDUNDANT, 0.7565),
        (Action.ADD_EVIDENCE, 0.4906),
        (Action.ADD_REFINEMENT, 0.4987),
        (Action.ADD_CREDIBILITY, 0.7076),
    ],
)
def test_each_action_beside_one_kept_citation(action, expected):
    given = [LEAVE] if action.startswith("add") else [LEAVE, HOTELS]
    assert score(given, [Edit(action, HOTELS)]) == pytest.approx(expected, abs=5e-5)


def test_deleting_the_only_citation_is_not_off_by_one():
    assert score([LEAVE], [Edit(Action.DELETE_MISLEADING, LEAVE)]) == pytest.approx(0.0585, abs=5e-5)


@pytest.mark.parametrize(
    "edits",
    [
        [],
        [Edit(Action.DELETE_MISLEADING, HOTELS)],
        [Edit(Action.ADD_EVIDENCE, LEAVE)],
        [Edit(Action.ADD_EVIDENCE, Reference("leave", "leave"))],
        [Edit(Action.ADD_EVIDENCE, HOTELS), Edit(Action.DELETE_REDUNDANT, HOTELS)],
        [Edit(Action.DELETE_SUBSTANDARD, LEAVE), Edit(Action.ADD_REFINEMENT, LEAVE)],
    ],
    ids=["none", "absent", "present", "present by name", "add then delete", "delete then add"],
)
def test_edits_without_effect_score_exactly_one(edits):
    assert score([LEAVE], edits) == 1
    assert apply_edits([LEAVE], edits) == (LEAVE,)


def test_a_fact_without_a_source_costs_but_is_never_cited():
    flag = [Edit(Action.ADD_EVIDENCE, None)] * 2
    assert score([LEAVE], flag) == pytest.approx(0.4906, abs=5e-5)
    assert apply_edits([LEAVE], flag) == (LEAVE,)


def test_scores_are_clamped():
    assert score([], [Edit(Action.ADD_EVIDENCE, LEAVE)]) == 0
    assert EditWeights(keep=9).score([LEAVE], [Edit(Action.ADD_EVIDENCE, HOTELS)]) == 1


def test_refitting_recovers_the_weights_behind_the_ratings():
    truth, choose = EditWeights(0.1, 0.5, 0.9, 0.2, 0.4, 0.8, 1.0, 0.0), random.Random(0).choice
    deletions, additions = list(Action)[:3], list(Action)[3:6]

    def example():
        given = [LEAVE, HOTELS][: choose([1, 2])]
        edits = [Edit(choose(deletions), LEAVE), Edit(choose(additions), TAXIS)][choose([0, 1]) :]
        return given, edits[: choose([1, 2])]

    fitted = EditWeights.fit((*one, 1 + 4 * truth.score(*one)) for one in (example() for _ in range(60)))
    for unseen in (example() for _ in range(20)):
        assert fitted.score(*unseen) == pytest.approx(truth.score(*unseen))


def test_refitting_keeps_the_published_weight_of_an_action_that_it_never_saw():
    fitted = EditWeights.fit([([LEAVE], [], 5), ([LEAVE], [Edit(Action.DELETE_MISLEADING, LEAVE)], 2)])
    assert fitted.add_credibility == pytest.approx(EditWeights().add_credibility)
    assert fitted.score([LEAVE], [Edit(Action.DELETE_MISLEADING, LEAVE)]) == pytest.approx(0.25)


@pytest.mark.parametrize(("examples", "message"), [([], "nothing to fit"), ([([LEAVE], [], 0.5)], "1 to 5")])
def test_refitting_names_what_is_wrong(examples, message):
    with pytest.raises(InputError, match=message):
        EditWeights.fit(examples)
