import re
import shutil
import socket
from pathlib import Path
from typing import get_args

import pytest

from fullcite import CitedAnswer
from fullcite.cli import options
from fullcite.generation.servers.fields import Server
from tests.cli.kit import EXAMPLES, FALSE, LEAVE, TRUE, run, write
from tests.fakes import ScriptedModel, judge_reply


@pytest.fixture(autouse=True)
def examples(in_an_empty_folder):
    for name in ("handbook", "office"):
        shutil.copytree(EXAMPLES / name, f"examples/{name}")


def ask(server, question, *more, path="examples", **runner):
    connection = ["--base-url", server.url, "--model", "m", "--verifier", "none"]
    return run("ask", question, path, *connection, *more, **runner)


def test_the_answer_is_followed_by_its_quote_and_place(server):
    result = ask(server, LEAVE)
    assert result.exit_code == 0
    assert result.stdout.splitlines() == [
        f"{TRUE} [1] [effective 2024-03-01]",
        "",
        "[1] examples/handbook/annual-leave-2024.md:9, Allowance, effective 2024-03-01 (unverified)",
        f"    “{TRUE}”",
    ]
    assert "annual-leave-2023.md: a newer version is in effect" in result.stderr
    assert server.bodies[0]["stream"]
    assert "20 days" not in str(server.bodies)


def test_cells_are_followed_by_their_labels_and_the_formula(server):
    write({"a.csv": "Item,2019,2018\nSales,110,100\nRent,64,61\n"})
    server.reply = "Sales grew 10% in 2019."
    shown = ask(server, "How did sales grow?", path="a.csv").stdout
    assert "    “100” (Sales · 2018)\n" in shown
    assert shown.endswith("“Sales grew 10% in 2019.”\n    Calculated: (110 − 100) / 100 = 10.0%\n")


@pytest.mark.parametrize(
    ("question", "reply", "place", "link"),
    [
        (
            "Who pays for glasses?",
            "The company contributes up to 120 EUR towards glasses.",
            "safety.pdf, Office safety > Desks and screens, page 2",
            "safety.pdf#page=2",
        ),
        (
            "When does the café open?",
            "The café on the ground floor opens at 08:00.",
            "visitors.html, Visitors > Arriving, effective 2024-06-01",
            "visitors.html#:~:text=The%20caf%C3%A9",
        ),
    ],
)
def test_the_page_links_to_the_original_at_the_passage(server, question, reply, place, link):
    server.reply = reply
    assert f"[1] examples/office/{place}" in ask(server, question, "--html", "out.html").stdout
    assert f'href="{Path.cwd().as_uri()}/examples/office/{link}' in Path("out.html").read_text("utf-8")


def test_json_is_a_cited_answer_that_names_skipped_files(server):
    write({"empty.md": ""})
    answer = CitedAnswer.model_validate_json(ask(server, LEAVE, "--json", "empty.md").stdout)
    [citation] = answer.citations
    assert citation.doc_id == "examples/handbook/annual-leave-2024.md:9"
    assert answer.warnings[0].startswith("Skipped empty.md: it is empty")


def test_as_of_answers_from_the_earlier_version(server):
    server.reply = TRUE.replace("25", "20")
    assert "annual-leave-2023.md:9" in ask(server, LEAVE, "--as-of", "2023-06-01").stdout


def test_a_question_that_matches_nothing_is_refused_without_the_model(server):
    result = ask(server, "Is there a gym?")
    assert (result.exit_code, server.bodies) == (0, [])
    assert result.stdout.startswith("I can't answer “Is there a gym?”")


def test_what_ask_prints_can_be_checked(server):
    server.reply = f"{TRUE} {FALSE}"
    printed = ask(server, "What are the annual leave days and hotel caps?").stdout
    assert f"[!] contradicted: {FALSE}\n    Fault in “200”: " in printed
    result = run("check", "-", "examples", "--verifier", "none", input=printed)
    assert result.stdout.endswith("2 claims: 1 contradicted, 1 unverified.\n")


def test_a_page_that_cannot_be_written_loses_no_answer(server):
    result = ask(server, LEAVE, "--html", "no/such/folder.html")
    assert (result.exit_code, result.stdout.startswith(TRUE)) == (2, True)
    assert "Cannot write no/such/folder.html" in result.stderr


@pytest.mark.parametrize("page", ["examples/handbook/pay.md", "examples/office/visitors.html", "notes.txt"])
def test_the_page_never_replaces_a_document(server, page):
    write({"notes.txt": "Mine."})
    before = Path(page).read_bytes()
    assert (ask(server, LEAVE, "--html", page).exit_code, Path(page).read_bytes()) == (2, before)


@pytest.mark.parametrize("more", [[], ["--json"]])
def test_no_control_character_or_markup_reaches_the_terminal(server, more):
    server.reply = "Pay is \x1b]0;x\x07 [/red] \x9b2J weekly \u202e to\x08day."
    write({"d/a\x1b[2J.md": f"# Pay\x1b]8\n{server.reply}", "d/b\x1b[2J.md": ""})
    result = ask(server, "When is pay?", *more, path="d")
    assert result.exit_code == 0
    assert result.stdout.count("[/red]") >= 2
    assert not re.search("[\x1b\x07\x08\x9b\u202e]", result.stdout + result.stderr)


def test_an_ascii_terminal_gets_escapes_for_what_it_cannot_show(server):
    assert "\\u201cFull-time staff" in ask(server, LEAVE, charset="ascii").stdout


def test_the_key_comes_from_the_environment(server):
    ask(server, LEAVE, env={"FULLCITE_API_KEY": "test-key"})
    assert server.headers[0]["Authorization"] == "Bearer test-key"


def test_a_server_error_is_one_line(server):
    server.fault = 401
    result = ask(server, LEAVE)
    assert (result.exit_code, result.stdout) == (3, "")
    assert re.fullmatch(r"Error: .*Not now.*--api-key\.\n", result.stderr)


def test_a_server_that_is_down(server):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        server.url = f"http://127.0.0.1:{closed.getsockname()[1]}/v1"
        result = ask(server, LEAVE)
    assert (result.exit_code, result.stdout) == (3, "")
    assert "Check that it is up" in result.stderr


def test_a_stream_that_breaks_keeps_what_came(server):
    server.fault = "torn"
    result = ask(server, LEAVE)
    assert (result.exit_code, result.stdout) == (3, "Full-\n")


def test_a_verifier_that_gives_no_verdict_is_not_success(server):
    result = ask(server, LEAVE, "--verifier", "llm")
    assert (result.exit_code, result.stdout.startswith(TRUE)) == (3, True)
    assert "1 claim could not be verified" in result.stderr


def test_an_unsure_verifier_is_an_ordinary_result_that_can_be_checked_again(server, monkeypatch):
    judge = ScriptedModel(judge_reply({"verdict": "unsure", "support": [1]}))
    with monkeypatch.context() as patch:
        patch.setattr(options, "verifier_of", lambda name: judge)
        result = ask(server, LEAVE, "--top", "1")
    text, _, entry, _ = result.stdout.splitlines()
    assert (result.exit_code, text) == (0, f"{TRUE} [1?] [effective 2024-03-01]")
    assert entry.startswith("[1?] examples/handbook/annual-leave-2024.md:9")
    again = run("check", "-", "examples", "--verifier", "none", input=result.stdout)
    assert again.stdout.endswith("1 claim: 1 unverified.\n")


def test_a_local_model_without_torch_names_the_extra(monkeypatch):
    monkeypatch.setattr("fullcite.hub.can_run_locally", lambda: False)
    result = run("ask", LEAVE, "examples")
    assert (result.exit_code, "extra `local`" in result.stderr) == (3, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([" ", "examples"], "question is empty"),
        ([LEAVE], "Missing argument"),
        ([LEAVE, "examples", "gone"], "no file or folder gone"),
        ([LEAVE, "examples", "--as-of", "1/2/2024"], "YYYY-MM-DD"),
        ([LEAVE, "examples", "--server", "vllm"], "--base-url"),
        ([LEAVE, "examples", "--base-url", "http://127.0.0.1"], "needs --model"),
        ([LEAVE, "examples", "--encoding", "ansi1"], "no text encoding"),
    ],
)
def test_mistakes_are_named(arguments, message):
    result = run("ask", *arguments)
    assert result.exit_code == 2
    assert message in result.stderr


def test_every_kind_of_server_can_be_named():
    assert get_args(options.ServerName) == get_args(Server)
