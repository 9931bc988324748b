import re
from pathlib import Path

import pytest
from typer.testing import CliRunner

from fullcite import CitedAnswer
from fullcite.cli import app
from tests.servers.mock_server import MockServer

LEAVE = "How many days of annual leave do I get?"
ROOT = Path(__file__).parents[2]


@pytest.fixture
def server():
    with MockServer() as server:
        server.reply = "Full-time staff get 25 days of paid annual leave per year."
        yield server


@pytest.fixture(autouse=True)
def in_the_repository(monkeypatch):
    monkeypatch.chdir(ROOT)


def run(*arguments, **runner):
    return CliRunner(**runner).invoke(app, ["ask", *map(str, arguments)])


def ask(server, question, *more, path="examples/handbook", **runner):
    return run(
        question, path, "--base-url", server.url, "--model", "m", "--verifier", "none", *more, **runner
    )


def test_the_answer_is_followed_by_its_quote_and_place(server):
    result = ask(server, LEAVE)
    assert result.exit_code == 0
    assert result.stdout.splitlines() == [
        "Full-time staff get 25 days of paid annual leave per year. [1] [effective 2024-03-01]",
        "",
        "[1] examples/handbook/annual-leave-2024.md:9, Allowance, effective 2024-03-01 (unverified)",
        "    “Full-time staff get 25 days of paid annual leave per year.”",
    ]
    assert "annual-leave-2023.md: a newer version is in effect" in result.stderr
    assert "20 days" not in str(server.bodies)


def test_json_is_a_cited_answer_that_names_skipped_files(server):
    answer = CitedAnswer.model_validate_json(ask(server, LEAVE, "--json", "gone.md").stdout)
    [citation] = answer.citations
    assert citation.doc_id == "examples/handbook/annual-leave-2024.md:9"
    assert answer.warnings[0].startswith("Skipped gone.md")


def test_as_of_answers_from_the_earlier_version(server):
    server.reply = "Full-time staff get 20 days of paid annual leave per year."
    assert "annual-leave-2023.md:9" in ask(server, LEAVE, "--as-of", "2023-06-01").stdout


def test_a_question_that_matches_nothing_is_refused_without_the_model(server):
    result = ask(server, "Is the gym free?")
    assert (result.exit_code, server.bodies) == (0, [])
    assert result.stdout.startswith("I can't answer “Is the gym free?”")


@pytest.mark.parametrize("more", [[], ["--json"]])
def test_no_control_character_or_markup_reaches_the_terminal(server, tmp_path, more):
    server.reply = "Pay is \x1b]0;x\x07 [/red] \x9b2J weekly \u202e today."
    (tmp_path / "a\x1b[2J.md").write_text(f"# Pay\x1b[1m\n{server.reply}", encoding="utf-8")
    (tmp_path / "b\x1b[2J.md").write_text("")
    result = ask(server, "When is pay?", *more, path=tmp_path)
    assert result.exit_code == 0
    assert result.stdout.count("[/red]") >= 2
    assert not re.search("[\x1b\x07\x9b\u202e]", result.stdout + result.stderr)


def test_an_ascii_terminal_gets_escapes_for_what_it_cannot_show(server):
    assert "\\u201cFull-time staff" in ask(server, LEAVE, charset="ascii").stdout


def test_the_key_comes_from_the_environment(server):
    ask(server, LEAVE, env={"FULLCITE_API_KEY": "test-key"})
    assert server.headers[0]["Authorization"] == "Bearer test-key"


def test_a_server_error_is_one_line(server):
    server.fault = 401
    result = ask(server, LEAVE)
    assert (result.exit_code, result.stdout) == (1, "")
    assert re.fullmatch(r"Error: .*Not now.*--api-key\.\n", result.stderr)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([" ", "examples"], "question is empty"),
        ([LEAVE, "gone"], "nothing to search"),
        ([LEAVE, "examples", "--as-of", "1/2/2024"], "YYYY-MM-DD"),
        ([LEAVE, "examples", "--server", "vllm"], "--base-url"),
    ],
)
def test_mistakes_are_named(arguments, message):
    result = run(*arguments)
    assert result.exit_code == 1
    assert message in result.stderr
