import os
import subprocess

import pytest

from fullcite import CitedAnswer
from tests.cli.kit import EXAMPLES, FALSE, HANDBOOK, LEAVE, PROGRAM, TRUE, run
from tests.llama_server import MODEL

pytestmark = pytest.mark.model


def test_a_true_answer_passes_and_nothing_else_is_printed():
    answer = "Accidents must be reported within 48 hours. The café opens at 08:00."
    command = [*PROGRAM, "check", "-", EXAMPLES / "office"]
    # The first run may download, and show its progress.
    assert run(*command[len(PROGRAM) :], input=answer).exit_code == 0
    result = subprocess.run(command, input=answer, capture_output=True, encoding="utf-8")
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.endswith(("2 claims: 2 supported.\n", "2 claims: 1 supported, 1 unverified.\n"))


def test_a_false_sentence_fails():
    result = run("check", "-", HANDBOOK, input=f"{TRUE} {FALSE}")
    assert (result.exit_code, result.stdout.splitlines()[-1]) == (1, "2 claims: 1 supported, 1 contradicted.")


def test_the_demos_answer_has_one_flag_and_it_names_the_wrong_word():
    result = run("check", EXAMPLES / "chat-answer.md", HANDBOOK, "--json")
    answer = CitedAnswer.model_validate_json(result.stdout)
    [claim] = [claim for claim in answer.claims if claim.status.flagged]
    assert any("business" in answer.text[fault.start : fault.end] for fault in claim.faults)


def test_offline_with_no_model_says_what_to_do(tmp_path):
    offline = {**os.environ, "HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    command = [*PROGRAM, "check", "-", HANDBOOK]
    result = subprocess.run(command, input=FALSE, env=offline, capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (3, "")
    assert "hf download" in result.stderr


def assert_cites_the_handbook(result):
    answer = CitedAnswer.model_validate_json(result.stdout)
    assert (result.exit_code, answer.strategy) == (0, "constrained")
    assert answer.raw_output.strip()
    for citation in answer.citations:
        assert citation.snippet in (HANDBOOK / answer.source(citation.doc_id).parent_id).read_text("utf-8")
    return answer


def test_ask_on_a_local_model():
    result = run("ask", LEAVE, HANDBOOK, "--model", MODEL, "--verifier", "none", "--top", "1", "--json")
    assert assert_cites_the_handbook(result).citations


def test_ask_on_a_real_server(llama_server):
    server = ["--base-url", llama_server, "--server", "llama.cpp", "--model", MODEL]
    assert_cites_the_handbook(
        run("ask", LEAVE, HANDBOOK, *server, "--verifier", "none", "--top", "1", "--json")
    )
