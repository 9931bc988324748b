from itertools import pairwise

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from fullcite import cite
from fullcite.text.scanner import Scanner

CAP = "Hotels are capped at 900 EUR."


def scan(text):
    scanner = Scanner()
    return scanner.feed(text) + scanner.close()


def statements(text):
    return [segment.text for segment in scan(text) if segment.factual]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"```\n{CAP}\n```", [CAP]),
        (f"```text\r\nLimits\r\n\r\n{CAP} Taxis are free.\r\n```\r\n", [CAP, "Taxis are free."]),
        (f"~~~markdown\n# Limits\n> {CAP}\n- Free taxis\n~~~\nAsk HR.", [CAP, "Free taxis", "Ask HR."]),
        (f"- See\n  ```quote\n  {CAP}\n  ```", ["See", CAP]),
        ("```\nAll of the staff get\na company car\n```", ["All of the staff get\na company car"]),
        ("```\nthe `max_size` (in MB) is capped at 900.\n```", ["the `max_size` (in MB) is capped at 900."]),
        ("```\n酒店上限为900欧元。\n```", ["酒店上限为900欧元。"]),
        (f"```\n{CAP}\nbook(hotel)\n```", [CAP]),
        (f"```\n{CAP}", [CAP]),
        (f"Hi!\n\n    {CAP} Taxis are\n    free.", [CAP, "Taxis are\n    free."]),
        (f"Hi!\n\n    x = 1\n\n\t{CAP}", [CAP]),
    ],
)
def test_prose_that_is_set_as_code_is_checked(text, expected):
    assert statements(text) == expected


@pytest.mark.parametrize(
    "code",
    [
        "pip install the package",
        "cp -r a .",
        'git commit -m "Fix the cap."',
        "SELECT name FROM users WHERE id in ids",
        "# Install it first.\nmake install",
        'def f():\n    """\n    This is a docstring.\n    """',
        '{\n  "note": "Hotels are capped."\n}',
        "name: build\ndescription: This is the main job.",
        "ValueError: The cap is too high.",
        "$ echo This is a test.",
    ],
)
@pytest.mark.parametrize("indented", [False, True])
def test_code_stays_code(code, indented):
    if indented:
        assert statements("Hi!\n\n    " + code.replace("\n", "\n    ")) == []
    else:
        assert [(one.kind, one.text) for one in scan(f"```\n{code}\n```")] == [("code", f"```\n{code}\n```")]


def test_a_fence_that_names_a_language_is_code():
    assert statements(f"```python\n{CAP}\n```\n$$\n{CAP}\n$$") == []


def test_a_fence_stays_whole_when_its_prose_is_cited_or_dropped():
    text, sources = (
        "```\nStaff get 25 days of leave. [1]\nParking is free.\n```",
        ["Staff get 25 days of leave."],
    )
    answer = cite(text, sources, verifier=None, on_unsupported="drop")
    assert answer.text == "```\nStaff get 25 days of leave.\n```"
    assert [claim.text for claim in answer.claims if claim.citations] == sources


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1.", []),
        (f"1.\n{CAP}\n**2.**\n{CAP}", [CAP, CAP]),
        (f"1. {CAP} 2. {CAP}", [CAP, CAP]),
        ("Passage 2:", []),
        (f"**Step 3:**\n{CAP}\n\nAccording to passages 1 and 3:\n- Taxis", [CAP, "Taxis"]),
        ("文档2：", []),
        ("25.", ["25."]),
        ("Room 12", ["Room 12"]),
        ("Leave is 30:\n- paid", ["Leave is 30:", "paid"]),
    ],
)
def test_numbering_is_no_statement(text, expected):
    assert statements(text) == expected


def test_a_row_has_its_own_header_and_heading():
    text = "# Caps\nSee:\n| City | Cap |\n|-|-|\n| Oslo | 180 |\n\nAsk HR.\n\n"
    text += "| | A |\n|-|-|\n| x | 1 |\n\n| y | 2 |"
    assert [(one.text, one.heading, one.header) for one in scan(text) if one.factual or one.header] == [
        ("Oslo | 180", "Caps", "City | Cap"),
        ("Ask HR.", "Caps", ""),
        ("x | 1", "Caps", "| | A"),
        ("y | 2", "Caps", ""),
    ]


PIECES = [
    *(
        "\n",
        "\n\n",
        "\r\n",
        " ",
        "    ",
        "\n\n    ",
        "```",
        "\n```\n",
        "\n~~~text\n",
        "~~~",
        "> ",
        "- ",
        "# ",
        "|",
    ),
    *(
        "\n|-|-|\n",
        CAP,
        "Staff get a",
        "more",
        "x = 1",
        "1.",
        "2",
        "Passage 2:",
        "(",
        ")",
        "et al. ",
        "Fed. ",
    ),
    *("R. ", "Cir. ", "جدًا. ", "酒店上限。", "<think>", "</think>"),
]


@seed(1)
@settings(max_examples=500)
@given(st.lists(st.sampled_from(PIECES), max_size=20).map("".join), st.sampled_from([1, 2, 7]))
def test_chunking_changes_nothing_and_what_is_settled_stays_so(text, size):
    scanner, segments, settled = Scanner(), [], 0
    for at in [*range(0, len(text), size), None]:
        done = scanner.close() if at is None else scanner.feed(text[at : at + size])
        assert all(segment.end >= settled for segment in done)
        segments += done
        settled = max(settled, scanner.settled)
    assert segments == scan(text)
    assert all(text[one.start : one.end] == one.text for one in segments)
    assert all(left.end <= right.start for left, right in pairwise(segments))
