"""Each formula against an example worked by hand."""

import pytest

from fullcite import InputError, cite
from fullcite.evaluation import Scorer, evaluate
from tests.evaluation.logs import HOTELS, LEAVE, LOG, PASSAGES, row, scores
from tests.fakes import ScriptedModel, WordVerifier, judge_reply


def metrics(rows, **options):
    return evaluate(rows, **{"verifier": WordVerifier(), **options}).metrics


def test_coverage_validity_and_groundedness_pool_statements():
    found = metrics(LOG)
    assert found["coverage"] == pytest.approx(6 / 7)
    assert found["citation_validity"] == pytest.approx(3 / 6)
    assert found["groundedness"] == pytest.approx(3 / 7)
    assert found["known_source_rate"] == pytest.approx(5 / 6)
    assert found["contradicted"] == pytest.approx(1 / 6)
    assert found["refusal_rate"] == 1 / 4


def test_without_a_verifier_nothing_is_called_grounded():
    report = evaluate(LOG, verifier=None)
    assert report.to_dict()["groundedness"] is None
    assert report.to_dict()["citation_validity"] is None
    assert report.metrics["groundedness_ceiling"] == pytest.approx(3 / 7)
    assert "No verifier ran" in report.warnings[0]


@pytest.mark.parametrize(
    ("answer", "outcome"),
    [
        ("Staff get 25 days of leave.", "uncited"),
        ("Staff get 25 days of leave [3].", "contradicted"),
        ("Staff get 25 days of leave [1][9].", "unknown_source"),
        ("Staff get 25 days of leave [0].", "unknown_source"),
        ("Staff get 25 days of leave [3, 1].", "supported"),
        ('Staff get 25 days of leave {doc_id: leave, snippet: "Staff have 25 days of leave."}.', "misquoted"),
        ('Staff get 25 days of leave {doc_id: hotels, snippet: "Staff get 25 days of leave."}.', "misquoted"),
        ('Staff get 25 days of leave {doc_id: leave, snippet: "25 days of leave"}.', "unsupported"),
        ('Staff get 25 days of leave [doc:leave snippet:"Staff get 25 days of leave."].', "supported"),
    ],
)
def test_nothing_is_repaired(answer, outcome):
    assert Scorer(WordVerifier())(row(answer)).statements == [{"outcome": outcome}]


def test_the_right_sentence_of_a_long_source_is_judged():
    filler = " ".join(f"Floor {name} has a kitchen and a printer." for name in "abcdefghijklmnop")
    verifier = WordVerifier()
    record = {"response": f"{LEAVE} [1]", "contexts": [f"{filler} {LEAVE} {filler}"]}
    assert scores(record, verifier=verifier)["groundedness"] == 1
    assert [evidence.citation.snippet for evidence in verifier.checks[0].evidence] == [LEAVE]


def test_one_source_must_suffice_unless_they_are_read_jointly():
    record = row("Staff get 25 days of leave, hotels are capped at 150 EUR [1][2].")
    assert scores(record)["groundedness"] == 0
    assert scores(record, jointly=True)["groundedness"] == 1


def test_a_language_model_verifies_and_its_silence_is_a_failure():
    model = ScriptedModel(judge_reply("supported", "unsupported"), "I like turtles.")
    report = evaluate([LOG[0], LOG[0]], verifier="llm", model=model, concurrency=1)
    assert report.metrics["groundedness"] == 1 / 2
    assert report.failures == {"llm (ScriptedModel)": 1}


def test_verbatim_rate_counts_quotes_only():
    good, bad = f'{{doc_id: 1, snippet: "{LEAVE}"}}', f'{{doc_id: 1, snippet: "{LEAVE.upper()}"}}'
    assert (
        scores(row(f"Leave is long {good}. It is 25 days {bad}. It is paid [1]."))["verbatim_rate"] == 1 / 2
    )
    assert "verbatim_rate" not in scores(LOG[0])


def test_bias():
    long = " ".join(["Staff get 25 days of leave in each and every year [1]."] * 3 + ["Parking is free."])
    found = metrics([*LOG, row("Yes.", "Is leave paid?"), row("No, it is not [3].", "Bezahlt?"), row(long)])
    assert [found[f"position_{n}"] for n in (1, 2, 3, 4)] == pytest.approx([5 / 9, 2 / 9, 2 / 9, 0])
    assert found["first_two_share"] == pytest.approx(7 / 9)
    assert (found["uncited_yesno"], found["uncited_other"]) == (1 / 2, 0)
    assert (found["uncited_to_25_words"], found["uncited_to_75_words"]) == pytest.approx((2 / 9, 1 / 4))


def test_doc_f1_is_a_mean_over_questions_and_counts_invented_sources():
    rows = [
        row("It is so [1][2][9].", gold_doc_ids=["leave", "meals"]),
        row("It is so.", gold_doc_ids=["leave"]),
        row("It is so [2].", evidence_sets=[[{"doc_id": "leave"}], [{"doc_id": "hotels"}]]),
        row("It is so [2]."),
    ]
    assert metrics(rows)["doc_f1"] == pytest.approx((2 / 5 + 0 + 1) / 3)


def test_chunks_of_one_document_count_once():
    chunks = [{"id": "handbook", "text": LEAVE}, {"id": "handbook", "text": HOTELS}]
    assert scores({"pred": "It is so [1][2].", "passages": chunks, "gold_doc_ids": "handbook"})["doc_f1"] == 1


@pytest.mark.parametrize(
    ("overlap", "quoted", "whole"),
    [("rouge_l", 2 * 2 / (2 + 4), 2 * 4 / (6 + 4)), ("characters", 2 * 6 / (6 + 13), 2 * 13 / (22 + 13))],
)
def test_snippet_f1(overlap, quoted, whole):
    gold = {"evidence": [{"doc_id": "leave", "start": 10, "end": 26}]}  # 25 days of leave
    answers = ('It is so {doc_id: leave, snippet: "25 days"}.', "It is so [1].", "It is so [2].", "It is so.")
    found = [scores(row(answer, **gold), overlap=overlap)["snippet_f1"] for answer in answers]
    assert found == pytest.approx([quoted, whole, 0, 0])


def test_yes_no_is_macro_f1_by_the_earliest_polarity_word():
    pairs = [
        ("Yes, but not all.", "yes"),
        ("That is not true.", "yes"),
        ("Nein.", "no"),
        ("It varies.", "no"),
    ]
    pairs += [("是的。", True), ("Yes.", "maybe")]
    found = metrics([row(answer, answers=gold, type="yesno") for answer, gold in pairs])
    assert (found["yes_f1"], found["no_f1"]) == pytest.approx((4 / 5, 2 / 4))
    assert found["yesno_f1"] == pytest.approx(0.65)


def test_answer_quality_by_type_ignores_markers():
    found = metrics(
        [
            row("It is 25 days [1].", answers=["25 days", "five weeks"], question_type="factoid"),
            row("Hotels and taxis [2].", answers=["hotels", "meals"], question_type="list"),
            row("Meals paid [3].", reference="A meal is paid.", question_type="summary"),
        ]
    )
    by_type = [found[f"{kind}_rouge_l"] for kind in ("factoid", "list", "summary")]
    assert by_type == pytest.approx([2 / 3, 2 / 5, 2 / 3])
    assert found["answer_rouge_l"] == pytest.approx(sum(by_type) / 3)
    assert found["answer_recall"] == pytest.approx((1 + 1 / 2) / 2)


def test_retrieval_and_refusals():
    no = "I cannot answer this from the sources."
    rows = [
        row(no, gold_doc_ids=["leave"]),
        row("It is so [3].", gold_doc_ids=["meals"]),
        row(no, gold_doc_ids=["never retrieved"]),
        row(no, answerable=False),
        row("It is so [1].", answerable=False),
        row("Penguins are not found in the Arctic.", answerable=False),
    ]
    found = metrics(rows, k=3)
    assert (found["hit_at_1"], found["hit_at_3"]) == pytest.approx((1 / 3, 2 / 3))
    assert (found["needless_refusals"], found["missed_refusals"]) == pytest.approx((1 / 2, 2 / 3))


def test_fullcites_own_result_is_checked_again_with_a_warning():
    answer = cite(f"{LEAVE} Parking is free for all.", PASSAGES, verifier=WordVerifier())
    report = evaluate([answer], verifier=WordVerifier())
    assert (report.metrics["groundedness"], report.metrics["verbatim_rate"]) == (1 / 2, 1)
    assert "verifier that now scores them" in report.warnings[0]
    assert not evaluate(LOG, verifier=WordVerifier()).warnings

    stored = answer.model_dump(mode="json")
    stored["sources"][0]["text"] = "Staff get 20 days of leave."
    assert (scores(stored)["groundedness"], scores(stored)["verbatim_rate"]) == (0, 0)


@pytest.mark.parametrize(
    "options", [{"overlap": "bleu"}, {"k": 0}, {"judges": ["nobody"]}, {"judges": "alce"}]
)
def test_bad_options_are_named(options):
    with pytest.raises(InputError, match=r"overlap|`k`|judge"):
        Scorer(None, **options)


@pytest.mark.model
def test_a_real_verifier():
    rows = [row("Employees have 25 days of leave [1]."), row("Staff get 25 days of training [1].")]
    assert [scores(each, verifier="nli")["groundedness"] for each in rows] == [1, 0]


@pytest.mark.model
def test_similarity():
    answers = (f"{LEAVE} [1]", "Employees have five weeks of holiday [1].", "The moon is made of rock [1].")
    same, close, far = (scores(row(answer), similarity=True)["similarity"] for answer in answers)
    assert same == pytest.approx(1, abs=1e-4)
    assert same > close > far + 0.3
