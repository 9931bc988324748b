"""What only a real process shows: signals, pipes and start-up."""

import os
import signal
import subprocess
import sys
from pathlib import Path
from subprocess import PIPE

import pytest

from tests.cli.kit import FALSE, HANDBOOK, LEAVE, PROGRAM, TRUE, write

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs signals")


def asking(server):
    return [*PROGRAM, "ask", LEAVE, HANDBOOK, "--base-url", server.url, "--model", "m", "--verifier", "none"]


def into_a_closed_pipe(command):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as closed:
        return subprocess.run(command, stdout=closed, stderr=PIPE, text=True, timeout=60)


def test_ctrl_c_ends_a_wait_for_the_server_at_once(server):
    def as_in_a_terminal():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    server.fault = "hang"
    with subprocess.Popen(asking(server), stdout=PIPE, stderr=PIPE, preexec_fn=as_in_a_terminal) as process:
        assert server.waiting.wait(60)
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=10)[1] == b""
    assert process.returncode == -signal.SIGINT


def test_a_closed_pipe_stops_an_answer_quietly(server):
    result = into_a_closed_pipe(asking(server))
    assert (result.returncode, result.stderr) == (141, "")


def test_a_closed_pipe_changes_neither_the_verdict_nor_the_page():
    write({"a.md": TRUE})
    result = into_a_closed_pipe(
        [*PROGRAM, "check", "a.md", HANDBOOK, "--verifier", "none", "--html", "a.html"]
    )
    assert (result.returncode, Path("a.html").exists()) == (3, True)
    assert "Error" not in result.stderr


def test_a_redirected_answer_is_not_its_own_source():
    write({"answer.md": FALSE, "leave.md": TRUE})
    with open("answer.md") as answer:
        command = [*PROGRAM, "check", "-", ".", "--verifier", "none"]
        assert subprocess.run(command, stdin=answer, capture_output=True).returncode == 1


def test_help_loads_no_reader_or_model_library():
    script = "import sys, fullcite.cli as c; c.app(['ask', '-h'], standalone_mode=False); print(*sys.modules)"
    printed = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout
    assert "--verifier" in printed
    heavy = {"bm25s", "nltk", "openai", "pypdfium2", "scipy", "selectolax", "torch", "transformers", "yaml"}
    assert heavy.isdisjoint(printed.splitlines()[-1].split())
