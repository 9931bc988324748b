import random
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fullcite.selection.calibrate import calibrate_threshold
from fullcite.selection.selector import Selector
from fullcite.types.errors import InputError
from fullcite.types.source import Source


def scored(*scores):
    return [Source(text="x", score=score) for score in scores]


def citable(selection):
    return [source.id for source in selection.citable]


@pytest.mark.parametrize("sources", [[], "", ["", " \n"]])
def test_blank_sources_are_no_sources(sources):
    assert Selector().select(sources, "Why?").refusal == "no_sources"


def test_a_score_of_unknown_origin_neither_refuses_nor_reorders():
    assert citable(Selector().select(scored(-90, 0.001, 0))) == ["1", "2", "3"]


def test_min_score_follows_the_direction():
    sources = scored(0.5, 0.9, 0.2)
    assert citable(Selector(min_score=0.5, higher_is_better=True).select(sources)) == ["2", "1"]
    assert citable(Selector(min_score=0.5, higher_is_better=False).select(sources)) == ["3", "1"]
    assert Selector(min_score=1).select(sources).refusal == "weak_retrieval"


def test_min_score_names_the_sources_it_could_not_judge():
    selection = Selector(min_score=0.5).select(scored(None))
    assert citable(selection) == ["1"]
    assert "no score" in selection.warnings[0]


@pytest.mark.parametrize(
    ("question", "refusal"),
    [
        ("Summarise the travel rules.", None),
        ("Tell me about hotels.", None),
        ("Summarise the pension rules.", "weak_retrieval"),
        ("Which hotels?", "weak_retrieval"),
    ],
)
def test_a_broad_request_passes_the_gate_by_its_topic(question, refusal):
    sources = [{"title": "Travel", "text": "Hotel stays are capped."}]
    assert Selector(gate=True).select(sources, question, relevance=lambda *_: [0.0]).refusal == refusal


@pytest.mark.parametrize(
    ("question", "passing", "reads"),
    [
        ("Who pays for glasses?", ["2", "1"], 2),
        ("Who pays for the gym?", [], 1),
        ("Any alarm?", ["1", "2"], 1),
    ],
)
def test_the_gate_reads_single_sentences_before_it_refuses(question, passing, reads):
    calls = []

    def relevance(question, texts):
        calls.append(texts)
        return [text.count(question.split()[-1][:-1]) / max(text.count("."), 1) for text in texts]

    filler = "The alarm is tested weekly. " * 30
    sources = [filler, f"{filler}The company gives 120 EUR towards glasses. {filler}"]
    assert citable(Selector(gate=True).select(sources, question, relevance=relevance)) == passing
    assert len(calls) == reads


def test_the_gate_reads_few_sentences_and_gives_them_their_headings():
    def relevance(_, texts):
        assert len(texts) <= 16
        return [float(text == "Safety\nScreens\nStaff get glasses.") for text in texts]

    text = f"{'Staff like it. ' * 500}\n# Screens\nStaff get glasses."
    sources = [{"title": "Safety", "text": text}]
    assert not Selector(gate=True).select(sources, "Do staff get glasses?", relevance=relevance).refusal


def test_the_gate_judges_the_best_source_and_keeps_the_rest():
    def relevance(question, texts):
        assert (question, texts) == ("Leave?", ["Hotels.", "Leave\n25 days."])
        return [0.1, 0.6]

    def select(threshold):
        sources = ["Hotels.", {"title": "Leave", "text": "25 days."}]
        return Selector(gate=True, gate_threshold=threshold).select(sources, "Leave?", relevance=relevance)

    assert citable(select(0.6)) == ["2", "1"]
    assert (select(0.7).refusal, citable(select(0.7))) == ("weak_retrieval", [])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_scores": 1}, "Did you mean `min_score`"),
        ({"min_score": "0.5"}, "must be a number"),
        ({"higher_is_better": "false"}, "True or False"),
        ({"as_of": "03/04/2024"}, "does not name one day"),
        ({"date_order": "dmy"}, "day_first"),
        ({"version_keys": {"published": "effective_date"}}, "to your metadata keys"),
        ({"gate": "some/reranker"}, "needs a `gate_threshold`"),
        ({"gate": 0.5}, "hub name"),
        ({"gate_threshold": 0.5}, "without a gate"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        Selector(**options)


@given(
    st.lists(
        st.builds(
            Source,
            text=st.just("x"),
            score=st.sampled_from([None, -1, 0, 0.7, 0.8, 0.9, 1.1, 5]),
            effective_date=st.sampled_from([None, date(2022, 1, 1), date(2023, 1, 1), date(2024, 1, 1)]),
            superseded=st.booleans(),
            version_of=st.sampled_from([None, "a", "a", "b"]),
        ),
        max_size=8,
    ),
    st.builds(
        Selector,
        as_of=st.sampled_from([None, "2023-06-01"]),
        keep_older_versions=st.booleans(),
        higher_is_better=st.sampled_from([None, True, False]),
        min_score=st.sampled_from([None, 0.75]),
    ),
)
def test_selecting_twice_changes_nothing(sources, selector):
    once = selector.select(sources)
    assert selector.select(once.citable).citable == once.citable
    assert selector.select(once.sources) == once


@pytest.mark.parametrize("higher_is_better", [True, False])
def test_calibration_keeps_its_rate_on_new_questions(higher_is_better):
    rng, sign = random.Random(0), 1 if higher_is_better else -1
    rates = []
    for _ in range(300):
        # Scores are uniform, so the threshold is itself the rate on new questions.
        scores = [sign * rng.random() for _ in range(59)]
        found = calibrate_threshold(scores, [True] * 59, higher_is_better=higher_is_better)
        rates.append(sign * found.threshold)
    assert sum(rates) / len(rates) == pytest.approx(0.05, abs=0.005)


def test_calibration_reports_both_errors():
    found = calibrate_threshold([1, 2, 3, 4, 0, 1, 2, 1], [True] * 4 + [False] * 4, needless=0.4)
    assert (found.threshold, found.needless, found.missed) == (2, 0.25, 0.25)


@pytest.mark.parametrize(
    ("scores", "labels", "rate", "message"),
    [
        ([1] * 18, [True] * 18, 0.05, "at least 19 answerable"),
        ([1], [], 0.05, "1 scores and 0 labels"),
        ([1], [True], 5, "between 0 and 1"),
        ([None], [True], 0.5, "finite"),
        ([1], ["false"], 0.5, "True or False"),
    ],
)
def test_calibration_names_bad_input(scores, labels, rate, message):
    with pytest.raises(InputError, match=message):
        calibrate_threshold(scores, labels, needless=rate)


def test_the_english_reranker_does_not_judge_other_languages():
    def select(gate):
        selector = Selector(gate=gate, gate_threshold=0.5)
        return selector.select(["年假为二十五天。"], "年假有几天？", relevance=lambda *_: [0.0])

    assert select(True).refusal is None
    assert "only English" in select(True).warnings[0]
    assert select("a/multilingual-reranker").refusal == "weak_retrieval"
