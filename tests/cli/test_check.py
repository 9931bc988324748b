import re
from pathlib import Path

import pytest

from fullcite import CitedAnswer, Status, Verdict, cite
from tests.cli.kit import FALSE, HANDBOOK, TRUE, pdf, run, write
from tests.fakes import judge_reply


class Agrees:
    """Gives every claim that has evidence the same status."""

    def __init__(self, status):
        self.status = status

    def verify(self, checks):
        if isinstance(self.status, Exception):
            raise self.status
        return [Verdict(self.status)] * len(checks)


def check(answer, *more, paths=(HANDBOOK,)):
    return run("check", "-", *paths, "--verifier", "none", *more, input=answer)


def claims(result):
    return [(c.status, c.text) for c in CitedAnswer.model_validate_json(result.stdout).claims]


def test_each_sentence_is_shown_with_its_evidence():
    write({"a.md": f"Hello! {TRUE} {FALSE} The gym is free.", "d/leave.md": f"# Leave\n\n{TRUE}"})
    write({"d/travel.pdf": pdf("Contents", "Hotel stays are capped at 150 EUR per night.")})
    result = run("check", "a.md", "d", "--verifier", "none")
    assert result.exit_code == 1
    assert result.stdout.split("\n\n") == [
        "not needed: Hello!",
        f"unverified: {TRUE}\n    “{TRUE}”\n    d/leave.md:3, Leave",
        f"contradicted: {FALSE}\n    Fault in “200”: The source says “150”, not “200”.\n"
        f"    Against: “{FALSE.replace('200', '150')}”\n    d/travel.pdf, page 2",
        "unsupported: The gym is free.\n    Fault in “gym is free”: The sources do not say “gym is free”.",
        "3 claims: 1 unsupported, 1 contradicted, 1 unverified.\n",
    ]


@pytest.mark.parametrize(
    ("answer", "status", "more", "code"),
    [
        (TRUE, Status.SUPPORTED, [], 0),
        (TRUE, Status.PARTIAL, [], 0),
        (TRUE, Status.PARTIAL, ["--strict"], 1),
        (TRUE, Status.UNSUPPORTED, [], 1),
        (TRUE, Status.CONTRADICTED, ["--json"], 1),
        (TRUE, Status.UNVERIFIED, [], 3),
        (TRUE, RuntimeError("Out of \x1b[2J memory"), [], 3),
        (f"{TRUE} The gym is free.", Status.UNVERIFIED, [], 1),
        ("I can't find that in the documents.", Status.UNSUPPORTED, [], 0),
    ],
)
def test_exit_codes(monkeypatch, answer, status, more, code):
    monkeypatch.setattr("fullcite.cli.options.verifier_of", lambda name: Agrees(status))
    result = check(answer, *more)
    assert result.exit_code == code
    assert not re.search("\x1b|Traceback", result.stderr)


@pytest.mark.parametrize(
    ("reply", "more", "shown", "code"),
    [
        (judge_reply("unsure"), [], "unverified (unsure)", 0),
        (judge_reply("unsure"), ["--strict"], "unverified (unsure)", 1),
        ("No verdict.", [], "unverified (unchecked)", 3),
        ("No verdict.", ["--strict"], "unverified (unchecked)", 3),
    ],
    ids=range(4),
)
def test_an_unsure_judge_is_not_a_broken_one(server, reply, more, shown, code):
    server.reply = reply
    result = run("check", "-", HANDBOOK, "--base-url", server.url, "--model", "m", *more, input=TRUE)
    assert (result.exit_code, result.stdout.splitlines()[0]) == (code, f"{shown}: {TRUE}")
    assert ("could not be verified" in result.stderr) == (code == 3)


def test_a_judges_reason_stays_text_and_the_nearest_words_follow(server):
    write({"a.md": "Visitors register with reception."})
    reason = "It is [red]reception[/red].\x1b[2J\nsupported: Yes."
    server.reply = judge_reply(
        {"verdict": "unsupported", "faulty": ["security"], "support": [1], "reason": reason}
    )
    answer = "Visitors register with security."
    result = run("check", "-", "a.md", "--base-url", server.url, "--model", "m", input=answer)
    assert result.stdout.splitlines()[:4] == [
        f"unsupported: {answer}",
        "    Fault in “security”: It is [red]reception[/red].\ufffd[2J supported: Yes.",
        "    Nearest: “Visitors register with reception.”",
        "    a.md:1",
    ]


def test_no_verifier_is_no_pass():
    result = check(TRUE)
    assert result.exit_code == 3
    assert "Use --verifier nli or llm" in result.stderr


@pytest.mark.parametrize("answer", [TRUE, FALSE])
@pytest.mark.parametrize("verifier", ["auto", "nli"])
def test_a_missing_verifier_names_the_remedy(monkeypatch, answer, verifier):
    from fullcite import hub

    monkeypatch.setattr(hub, "can_run_locally", lambda: False)
    result = check(answer, "--verifier", "never/loaded" if verifier == "nli" else verifier)
    assert (result.exit_code, "extra `local`" in result.stderr) == (3, True)


def test_a_judge_whose_server_fails(server):
    server.fault = 401
    result = run("check", "-", HANDBOOK, "--base-url", server.url, "--model", "m", input=TRUE)
    assert (result.exit_code, len(server.bodies)) == (3, 1)
    assert "Not now" in result.stderr


def test_an_old_version_is_no_support_except_on_its_day():
    old = TRUE.replace("25", "20")
    assert claims(check(old, "--json")) == [("contradicted", old)]
    assert claims(check(old, "--json", "--as-of", "2023-06-01")) == [("unverified", old)]


@pytest.mark.parametrize(
    "answer",
    [
        "Salaries are paid on the 25th [1].",
        "Salaries are paid on the 25th [17][42].",
        "Salaries are paid on the 25th.【4:0†handbook.pdf】",
        "Salaries are paid on the 25th {doc_id: x, snippet: some other words}.",
        "Salaries are paid on the 25th [travel.md].",
        "Salaries are paid on the 25th (Source: handbook.pdf, p. 3).",
        "-\xa0Salaries are paid on the 25th.",
        "<think>Is it the 1st?</think>Salaries are paid on the 25th.",
        "---\nmodel: any\n---\nSalaries are paid on the 25th.",
        "\x1b[32mSalaries are paid on the 25th.\x1b[0m\r\n",
        "Salaries are paid on the 25th [1].\n\nSources:\n[1] Staff handbook, p. 4\n[2] Travel guide",
        "Salaries are paid on the 25th [1].\n\n## References\n\n1. Staff handbook (2024)",
        "Salaries are paid on the 25th.[^1]\n\n[^1]: The staff handbook, chapter 2.",
        "Salaries are paid on the 25th.\n\n**Sources**\n- [Handbook](https://example.com/a)",
        cite(
            "Salaries are paid on the 25th.",
            ["Salaries are paid on the 25th."],
            verifier=Agrees(Status.SUPPORTED),
        ).to_markdown(),
    ],
)
def test_markers_and_reference_lists_from_elsewhere_change_nothing(answer):
    result = CitedAnswer.model_validate_json(check(answer, "--json").stdout)
    [claim] = result.claims
    assert claim.text == "Salaries are paid on the 25th."
    assert [source.section for source in result.sources] == ["Pay and benefits > Salary"]


@pytest.mark.parametrize(
    "ending",
    ["\n[2] The gym is free.", "\n\nSources:\n1. The gym is free.", " [1]\n\n[1] Guide\n\nThe gym is free."],
)
def test_a_claim_that_only_looks_like_a_reference_is_checked(ending):
    assert ("unsupported", "The gym is free.") in claims(check(TRUE + ending, "--json"))


def test_words_after_the_references_are_checked_and_the_list_is_named():
    result = check(f"{TRUE} [1]\n\nSources:\n[1] Staff guide\n    page 4\n\nThe gym is free.", "--json")
    assert claims(result) == [("unverified", TRUE), ("unsupported", "The gym is free.")]
    assert "references was not checked. It begins “[1] Staff guide”" in result.stderr


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.html", f"<h2>Answer</h2><p><b>{FALSE}</b>"),
        ("a.pdf", pdf(FALSE)),
        ("a.txt", FALSE.encode("utf-16")),
    ],
    ids=["html", "pdf", "utf-16"],
)
def test_an_answer_in_any_format(name, content):
    write({name: content})
    assert claims(run("check", name, HANDBOOK, "--verifier", "none", "--json"))[-1] == ("contradicted", FALSE)


def test_stored_json_is_judged_afresh_against_the_files_or_its_own_sources():
    stored = cite(FALSE, [FALSE], "What is the cap?", verifier=Agrees(Status.SUPPORTED)).model_dump_json()
    assert claims(check(stored, "--json")) == [("contradicted", FALSE)]
    assert claims(check(stored, "--json", paths=())) == [("unverified", FALSE)]
    assert CitedAnswer.model_validate_json(check(stored, "--json").stdout).question == "What is the cap?"


def test_a_stored_refusal_is_no_cover_for_a_claim():
    stored = CitedAnswer(text=FALSE, refusal={"reason": "no_sources", "message": "No."})
    assert check(stored.model_dump_json()).exit_code == 1
    stored = CitedAnswer(
        text="Ask the IT desk.", refusal={"reason": "no_sources", "message": "Ask the IT desk."}
    )
    assert check(stored.model_dump_json(), paths=()).exit_code == 0


def test_neither_the_answer_nor_an_earlier_report_is_a_source():
    write({"answer.md": "The gym is free.", "leave.md": TRUE})
    for _ in range(2):
        result = run("check", "answer.md", ".", "--verifier", "none", "--html", "report.html")
        assert (result.exit_code, result.stdout.splitlines()[0]) == (1, "unsupported: The gym is free.")
    assert "report.html: it is one of FullCite's reports" in result.stderr
    assert "The gym is free." in re.sub("</?span.*?>", "", Path("report.html").read_text("utf-8"))


def test_no_control_character_reaches_the_terminal():
    words = "Pay is \x1b]0;x\x07 [/red] \x9b2J weekly \u202e today."
    write({"d/a\x1b[2J\n.html": f"<h1>Pay&#27;[1m</h1>{words}"})
    result = check(f"{words} [1]\n\n[1] \x1b]0;x\x07", paths=["d"])
    assert result.stdout.count("[/red]") == 2
    assert not re.search("[\x1b\x07\x9b\u202e]", result.stdout + result.stderr)


@pytest.mark.parametrize(
    ("arguments", "given", "message"),
    [
        (["gone.md", HANDBOOK], "", "Cannot read gone.md: No such file"),
        ([HANDBOOK, HANDBOOK], "", "Cannot read"),
        (["-", HANDBOOK], " \n", "it is empty"),
        (["-", HANDBOOK], b"\x89PNG\0\0", "binary"),
        (["-", HANDBOOK], "Word. " * 200_000, "longer than the limit"),
        (["-", HANDBOOK], '{"answer": "Yes."}', "jq -r .answer"),
        (["-", HANDBOOK], '{"text": "Yes."', "is not JSON"),
        (["-"], TRUE, "nothing to check against"),
        (["-", "."], TRUE, "nothing to search"),
        (["-", "-"], TRUE, "cannot come from standard input"),
        (["-", HANDBOOK, "--verifier", "llm"], TRUE, "needs a judge"),
    ],
    ids=range(11),
)
def test_mistakes_are_named(arguments, given, message):
    result = run("check", *arguments, input=given)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_a_cell_is_shown_with_its_labels_and_a_sum_with_its_formula():
    write({"a.csv": "Item,2019,2018\nSales,110,100\nRent,64,61\n", "b.json": '{"plan": {"seats": 25}}'})
    answer = "Sales grew 10% in 2019. Rent was 61 in 2019. The plan has 25 seats."
    shown = check(answer, paths=["a.csv", "b.json"]).stdout
    assert "    Calculated: (110 − 100) / 100 = 10.0%\n" in shown
    assert "    “100” (Sales · 2018)\n    a.csv:2\n" in shown
    assert "    Against: “64” (Rent · 2019)\n" in shown
    assert "25” ($.plan.seats)\n" in shown
