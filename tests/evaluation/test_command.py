"""`fullcite eval`, and the files that it writes."""

import csv
import json
import subprocess
import sys
import threading
from html.parser import HTMLParser
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from typer.testing import CliRunner

from fullcite.cli import app
from tests.evaluation.logs import LEAVE, LOG, row, write
from tests.fakes import judge_reply


@pytest.fixture(autouse=True)
def log(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return write(tmp_path / "log.jsonl", LOG)


def run(*arguments, file="log.jsonl", **options):
    return CliRunner().invoke(app, ["eval", file, "--verifier", "none", *arguments], **options)


def test_the_table_has_intervals():
    result = run()
    [line] = [line.split() for line in result.stdout.splitlines() if "coverage" in line]
    assert (result.exit_code, line[:6]) == (0, ["coverage", "0.857", "0.500", "to", "1.000", "3"])


def test_json_has_the_metrics_at_the_top_and_names_bad_rows(log):
    result = run("--json", file="-", input=log.read_text() + "oops\n")
    found = json.loads(result.stdout)
    assert (result.exit_code, found["format_version"], found["rows"]) == (0, 1, 4)
    assert (found["coverage"], found["doc_f1"]) == (pytest.approx(6 / 7), None)
    assert found["bad_rows"][0]["line"] == 5
    assert "line 5: It is not valid JSON" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (["--fail-under", "coverage=85%"], 0, ""),
        (["--fail-under", "coverage=0.9"], 1, "below 0.9"),
        (["--fail-over", "contradicted=0"], 1, "above 0"),
        (["--fail-under", "groundedness=0.1"], 1, "not measured"),
        (["--fail-under", "0.9"], 2, "coverage=0.9"),
        (["--fail-under", "alce_recall=0.9"], 2, "no metric"),
        (["--fail-if-worse", "coverage"], 2, "--baseline"),
        (["--baseline", "missing.jsonl"], 2, "no file"),
        (["--html", "log.jsonl"], 2, "write over"),
        (["--failed", "no/folder.csv"], 2, "Cannot write"),
        (["--judge", "citeeval"], 2, "--model"),
        (["--encoding", "klingon"], 2, "no text encoding"),
    ],
)
def test_exit_codes(arguments, code, words):
    result = run(*arguments)
    assert result.exit_code == code
    assert words in result.stderr


def test_a_file_with_no_row_is_an_error(log):
    log.write_text("question,answer\nQ,A\n")
    result = run()
    assert (result.exit_code, result.stdout) == (2, "")
    assert "no row that can be scored" in result.stderr
    assert "Carrying on" not in run().stderr


def test_a_sample_is_compared_with_the_same_questions(log, tmp_path):
    write(tmp_path / "old.jsonl", [row(f"{LEAVE} [1]", f"Question {n}?") for n in range(40)])
    write(log, [row(LEAVE, f"Question {n}?") for n in reversed(range(40))])
    result = run("--baseline", "old.jsonl", "--sample", "8", "--fail-if-worse", "coverage", "--json")
    comparison = json.loads(result.stdout)["comparison"]
    assert (result.exit_code, comparison["pairs"], comparison["only_in_baseline"]) == (1, 8, 0)
    assert comparison["changes"]["coverage"]["difference"] == -1


def test_exports_are_safe_in_a_spreadsheet(log, tmp_path):
    write(log, [*LOG, row('=HYPERLINK("x") costs 5 €;=1+1 today.', " @SUM(A1)", id="-2+3")])
    run("--failed", "failed.csv", "--scores", "scores.jsonl")
    with (tmp_path / "failed.csv").open(encoding="utf-8-sig", newline="") as file:
        claims = list(csv.DictReader(file))
    outcomes = [claim["outcome"] for claim in claims]
    assert outcomes == ["contradicted", "uncited", "unknown_source", "unsupported", "uncited"]
    assert (claims[0]["line"], claims[0]["evidence"]) == ("2", LEAVE)
    last = [claims[-1][column] for column in ("id", "question", "claim")]
    assert last == ["'-2+3", "' @SUM(A1)", "'=HYPERLINK(\"x\") costs 5 €;'=1+1 today."]
    stored = [json.loads(line) for line in (tmp_path / "scores.jsonl").read_text().splitlines()]
    assert [(each["format_version"], each.get("coverage")) for each in stored[1:4]] == [
        (1, 0.5),
        (1, 1),
        (1, None),
    ]


def test_the_page_is_self_contained_and_shows_text_as_text(log, tmp_path):
    attack = '<img src=x onerror=alert(1)></details><script src="x"></script>\x1b[2J\ud800'
    evil = {"id": attack, "query": attack, "contexts": [{"title": attack, "text": attack}]}
    write(log, [*LOG, evil | {"pred": f"Cats bark [1]. It {attack} [4]."}, {attack: 1}])
    result = run("--html", "report.html", "--baseline", "log.jsonl")
    page, tags = (tmp_path / "report.html").read_text(encoding="utf-8"), []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(page)
    assert {"svg", "table"} <= {tag for tag, _ in tags}
    assert not [tag for tag, more in tags if "src" in more or more.get("href", "#")[0] != "#"]
    assert "&lt;img" in page
    assert page.index("Leave and parking?") < page.index("Trips?")
    assert "Leave and hotels?" not in page
    assert "\x1b" not in result.output + page


def test_a_killed_run_carries_on_without_paying_again(log, tmp_path):
    """The real command, with a judge on a server of this test's own."""
    asked, stuck = [], threading.Event()

    class Judge(BaseHTTPRequestHandler):
        def do_POST(self):
            asked.append(self.rfile.read(int(self.headers["Content-Length"])))
            if len(asked) == 4:
                stuck.set()
                self.rfile.read()
                return
            choice = {"index": 0, "finish_reason": "stop", "message": {"content": judge_reply("supported")}}
            body = json.dumps({"choices": [choice]}).encode()
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    write(log, [row(f"{LEAVE} [1]", f"Question {n}?") for n in range(6)])
    with ThreadingHTTPServer(("127.0.0.1", 0), Judge) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        arguments = ["eval", "log.jsonl", "--verifier", "llm", "--model", "m", "--json", "--concurrency", "1"]
        arguments += ["--base-url", f"http://127.0.0.1:{server.server_port}/v1", "--server", "openai"]
        with subprocess.Popen(
            [sys.executable, "-c", "from fullcite.cli import app; app()", *arguments]
        ) as first:
            stuck.wait(timeout=120)
            first.kill()
        result = CliRunner().invoke(app, arguments)
        server.shutdown()
    assert (json.loads(result.stdout)["groundedness"], len(asked)) == (1, 4 + 3)
    assert "Carrying on" in result.stderr
    assert not list((tmp_path / "cache" / "fullcite").iterdir())
