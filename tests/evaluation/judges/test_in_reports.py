"""The judges as users meet them: through the scorer, the report and the command line."""

import json
import pickle

import pytest
from typer.testing import CliRunner

from fullcite import InputError, cite
from fullcite.cli import app
from fullcite.evaluation import CiteEval, Scorer, evaluate
from fullcite.evaluation.judges import JUDGES
from tests.evaluation.judges.kit import SOURCES
from tests.fakes import WordVerifier


def log(*answers):
    passages = [{"text": source.text} for source in SOURCES]
    return [
        {"id": str(number), "query": "What are the rules?", "passages": passages, "pred": answer}
        for number, answer in enumerate(answers)
    ]


def lenient(messages):
    """Finds nothing wrong with any citation, and has no words for an answer about hotels."""
    material = json.loads(messages[-1]["content"])
    good = {"reason": "", "citations": {"a": "keep"}, "add": [], "rating": 5, "support": 5, "relevance": 4}
    answer = "retrieval" if isinstance(material["judge"], list) else good
    return (
        "Hm."
        if "Hotels" in str(material.get("answer"))
        else json.dumps(dict.fromkeys(material["judge"], answer))
    )


def test_the_system_is_scored_by_response_and_by_statement():
    rows = log("Staff get leave [1].", "Staff get leave [1]. Taxis need a receipt. Leave is 25 days.")
    figures = evaluate(rows, Scorer(None, ["citeeval"], lenient)).to_dict()
    assert figures["citeeval_full"] == pytest.approx((1 + 1 / 3) / 2, abs=1e-4)
    assert figures["citeeval_full_statement"] == pytest.approx(2 / 4)
    assert figures["citeeval_cited"] == figures["citeeval_cited_statement"] == 1


def test_a_failure_is_counted_and_moves_no_score():
    judge = CiteEval.llm(lenient, name="lenient")
    report = evaluate(
        log("Staff get leave [1]. Taxis are free.", "Hotels are capped [2]."), Scorer(None, [judge])
    )
    assert report.failures == {"CiteEval (judge: lenient)": 1}
    assert report.to_dict()["citeeval_full"] == 0.5


def test_every_judge_pickles_with_the_scorer_and_is_named():
    scorer = Scorer(WordVerifier(), JUDGES, lenient)
    [row] = log("Staff get 25 days of leave [1]. Taxis need a receipt [1].")
    scored = scorer(row)
    assert not scored.failures
    assert pickle.loads(pickle.dumps(scorer))(row).scores == scored.scores
    assert scorer.setup.judges[-4:] == (
        "ALCE on sources (WordVerifier)",
        "Support and relevance (lenient)",
        "CiteEval (judge: lenient)",
        "CiteEval (local judge: WordVerifier)",
    )


@pytest.mark.parametrize(("producer", "is_warned"), [(WordVerifier(), True), (None, False)])
def test_a_report_warns_when_a_verifier_judges_its_own_work(producer, is_warned):
    answer = cite("Staff get 25 days of leave.", SOURCES, verifier=producer)
    report = evaluate([answer], Scorer(None, [CiteEval.local(WordVerifier())]))
    assert any("the verifier that produced it" in warning for warning in report.warnings) == is_warned


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("alce", "NLI model"),
        ("citeeval-local", "NLI model"),
        ("support", "chat model"),
        ("ragas", "Use one of"),
    ],
)
def test_a_judge_says_what_it_lacks(name, message):
    with pytest.raises(InputError, match=message):
        Scorer(None, [name])


@pytest.mark.model
def test_the_command_runs_the_judges_that_need_no_llm(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    path = tmp_path / "log.json"
    path.write_text(json.dumps(log("Staff get 25 days of leave [1]. Taxis need a receipt [2].")))
    result = CliRunner().invoke(
        app, ["eval", str(path), "--judge", "alce", "--judge", "citeeval-local", "--json"]
    )
    figures = json.loads(result.stdout)
    assert figures["alce_recall"] == 0.5
    assert figures["citeeval_local_full"] == pytest.approx(0.5, abs=0.1)
    assert "local judge" in result.stdout
