"""Merging, intervals, comparison, sampling, concurrency and resuming."""

import math
import pickle
import threading
import time
import tracemalloc

import pytest

from fullcite import InputError, ModelError
from fullcite.evaluation import Judgement, Report, Scorer, compare, evaluate, records, violations
from fullcite.evaluation.judges import JUDGES
from tests.evaluation.logs import LEAVE, LOG, CountingJudge, row, write
from tests.fakes import ScriptedModel, WordVerifier


def run(cited, **options):
    """One question for each flag, cited or not."""
    rows = [row(LEAVE + " [1]" * flag, f"Question {n}?", id=n) for n, flag in enumerate(cited)]
    return evaluate(rows, **{"verifier": WordVerifier(), **options})


def test_pickled_scorers_and_merged_parts_give_the_same_report():
    rows = [*LOG, row("Yes [1].", answers="yes"), row("It is so [2].", gold_doc_ids=["hotels"])]
    scorer = Scorer(WordVerifier(), [CountingJudge(failing=["b"])])
    copy = pickle.loads(pickle.dumps(scorer))
    parts = [Report(pickle.loads(pickle.dumps(copy(each))) for each in part) for part in (rows[3:], rows[:3])]
    merged = sum(pickle.loads(pickle.dumps(parts)), Report())
    assert merged.to_dict() == evaluate(rows, scorer).to_dict()
    assert merged.unscored == {"counting": [4]}
    with pytest.raises(InputError, match="different options"):
        merged + evaluate(LOG, verifier=None)


def test_a_scorer_pickles_with_every_judge():
    scorer = Scorer("nli", JUDGES, ScriptedModel(), similarity=True)
    assert pickle.loads(pickle.dumps(scorer)).setup == scorer.setup


def test_the_interval_is_that_of_a_proportion():
    value, low, high, rows = run([True, False] * 100).estimates["coverage"]
    margin = 1.96 * math.sqrt(0.25 / 200)
    assert (value, rows) == (0.5, 200)
    assert (low, high) == pytest.approx((0.5 - margin, 0.5 + margin), abs=0.011)
    assert run([True]).estimates["coverage"] == (1, None, None, 1)


def test_rows_are_resampled_and_not_statements():
    rows = [row(f"{LEAVE}{marker} " * 20) for marker in (" [1]", "")] * 2
    assert evaluate(rows, verifier=WordVerifier()).estimates["coverage"][1:3] == (0, 1)


def test_pairing_finds_a_change_that_the_two_intervals_hide():
    before, after = run([True] * 30 + [False] * 30), run([True] * 24 + [False] * 36)
    assert after.estimates["coverage"].high > before.estimates["coverage"].value
    comparison = compare(before, after)
    change = comparison.changes["coverage"]
    assert (change.before, change.after, change.difference) == pytest.approx((0.5, 0.4, -0.1))
    assert (change.rose, change.fell, change.verdict) == (0, 6, "worse")
    assert comparison.changes["uncited_other"].verdict == "worse"
    assert violations(after, no_worse=["coverage"], comparison=comparison) == [
        "coverage got worse, from 0.5 to 0.4."
    ]


def test_rows_pair_by_question_whatever_their_order_and_ids():
    renamed = [each | {"id": n} for n, each in enumerate(reversed(LOG[1:]))]
    comparison = compare(evaluate(LOG, verifier=None), evaluate([*renamed, row("New.")], verifier=None))
    assert (comparison.pairs, comparison.only_in_baseline, comparison.only_in_run) == (3, 1, 1)
    assert {change[2:5] for change in comparison.changes.values()} <= {(0, 0, 0), (0, None, None)}
    with pytest.raises(InputError, match="no question in common"):
        compare(evaluate(LOG, verifier=None), run([True], verifier=None))


def test_a_judges_failure_is_no_score_and_no_change():
    whole = evaluate(LOG, verifier=None, judges=[CountingJudge()])
    holed = evaluate(LOG, verifier=None, judges=[CountingJudge(failing=["b", "c"])])
    assert (whole.metrics["has_25"], holed.metrics["has_25"]) == (1 / 4, 1 / 2)
    assert "failed on 2 of 4 rows, first with TimeoutError: too slow" in holed.warnings[-1]
    assert compare(whole, holed).changes["has_25"].difference == 0
    assert "cannot be trusted" in violations(holed, {"has_25": 0.1})[0]


def test_a_score_that_is_no_number_is_a_failure():
    judge = CountingJudge()
    judge.judge = lambda row: Judgement({"has_25": math.nan})
    assert evaluate(LOG, verifier=None, judges=[judge]).failures == {"counting": 4}


def test_a_judge_that_is_down_stops_the_run():
    judge = CountingJudge(failing=["a"])
    with pytest.raises(ModelError, match="too slow"):
        evaluate([LOG[0]] * 500, verifier=WordVerifier(), judges=[judge])
    assert len(judge.seen) == 50


def test_limits():
    report = run([True, True, True, False], verifier=None)
    assert violations(report, {"coverage": 0.75}, {"uncited_other": 0.25}) == []
    assert violations(report, {"coverage": 0.8, "groundedness": 0}, {"uncited_other": 0.2}) == [
        "coverage is 0.75, below 0.8.",
        "groundedness was not measured: it needs a verifier, or applies to no row.",
        "uncited_other is 0.25, above 0.2.",
    ]
    with pytest.raises(InputError, match="Did you mean coverage"):
        violations(report, {"covrage": 1})


def test_a_sample_follows_its_seed():
    def drawn(seed):
        judge = CountingJudge()
        run([False] * 300, judges=[judge], sample=20, seed=seed)
        return [int(row_id) for row_id in judge.seen]

    assert drawn(1) == drawn(1) == sorted(set(drawn(1))) != drawn(2)
    assert len(drawn(1)) == 20
    assert drawn(1)[0] < 100 < 200 < drawn(1)[-1]


def test_concurrent_calls_are_bounded_and_rows_stay_in_order():
    together, running, counts = threading.Barrier(3), set(), []

    class Slow(CountingJudge):
        def judge(self, row):
            running.add(row.id)
            together.wait(timeout=30)
            counts.append(len(running))
            time.sleep(0.005)
            running.remove(row.id)
            return super().judge(row)

    lines = []
    report = run([True] * 30, judges=[Slow()], concurrency=3, on_row=lambda line, _: lines.append(line))
    assert (max(counts), report.failures, lines) == (3, {}, list(range(1, 31)))


def test_a_checkpoint_pays_only_for_failed_and_changed_rows(tmp_path):
    options = {"verifier": None, "checkpoint": tmp_path / "saved"}
    evaluate(LOG, judges=[CountingJudge(failing=["b"])], **options)
    judge, rows = CountingJudge(), [LOG[3], LOG[2] | {"pred": "Changed [1]."}, LOG[1], LOG[0]]
    resumed = evaluate(rows, judges=[judge], **options)
    assert judge.seen == ["c", "b"]
    assert resumed.to_dict() == evaluate(rows, verifier=None, judges=[CountingJudge()]).to_dict()


def test_another_file_is_not_taken_for_a_checkpoint(tmp_path):
    log = write(tmp_path / "log", LOG)
    before = log.read_bytes()
    with pytest.raises(InputError, match="cannot be the checkpoint"):
        evaluate(log, verifier=None, checkpoint=log)
    assert log.read_bytes() == before


def test_of_a_row_only_its_scores_stay_in_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(records, "_CHUNK", 10_000)
    scorer, held = Scorer(None), {}
    log = write(tmp_path / "log", [{"response": "Parking is free.", "contexts": ["x" * 5000]}] * 607)

    def note(line, _):
        # The list of worst answers is cut back every 51 rows.
        if line in (199, 607):
            held[line] = tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        evaluate(log, scorer, on_row=note)
    finally:
        tracemalloc.stop()
    assert (held[607] - held[199]) / 408 < 500


def test_the_worst_answers_come_first():
    assert [score.row.id for score in evaluate(LOG, verifier=WordVerifier()).worst] == ["b", "c"]
