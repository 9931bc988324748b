from datetime import date
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fullcite import InputError, Source, select
from fullcite.cli.files import read_files
from fullcite.cli.passages import PASSAGE_LENGTH, passages_of
from fullcite.cli.search import retrieve

POLICY = """---
title: Leave
effectiveDate: 2024/3/1
---
# The *staff* policy

## Allowance

Staff get 25 days.

```sh
# not a heading
```

Booking
-------

Ask early.
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(files, *paths, encoding="utf-8"):
    for name, content in files.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_files([Path(path) for path in paths or ["."]], encoding)


@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        (POLICY, "utf-8"),
        ("\ufeff" + POLICY.replace("\n", "\r\n"), "utf-8"),
        (POLICY.replace("## ", "##\xa0").replace(": ", ":\xa0"), "utf-8"),
        (POLICY.encode("utf-16"), "utf-16"),
    ],
)
def test_headings_become_sections_and_front_matter_gives_dates(content, encoding):
    [file] = select(read({"a.MD": content}, encoding=encoding)[0]).sources
    assert (file.title, file.effective_date) == ("Leave", date(2024, 3, 1))
    assert [(p.id, p.section, p.text) for p in passages_of(file)] == [
        ("a.MD:9", "The staff policy > Allowance", "Staff get 25 days.\n\n```sh\n# not a heading\n```"),
        ("a.MD:18", "The staff policy > Booking", "Ask early."),
    ]


def test_rules_around_prose_are_not_front_matter():
    [file], _ = read({"a.txt": "---\nStaff get 25 days.\n---\nMore."})
    assert "25 days" in file.text


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("b.txt", "£5".encode("cp1252"), "not utf-8 text. Name its encoding with --encoding"),
        ("b.txt", "Pay".encode("utf-16-le"), "NUL characters"),
        ("b.md", " \n", "no text"),
        ("b.md", "---\nid: 1\ntitle: a: b\n---\nx", "not valid YAML at line 3"),
        ("b.pdf", "%PDF", "only text and Markdown"),
    ],
)
def test_a_bad_file_is_named_and_the_rest_are_read(name, content, cause):
    files, [problem] = read({"a.txt": "x", name: content, "c.txt": "y"})
    assert [file.id for file in files] == ["a.txt", "c.txt"]
    assert problem.startswith(f"Skipped {name}: ")
    assert cause in problem


def test_each_file_is_read_once_and_hidden_ones_only_by_name():
    files = {"d/a.md": "x", "d/.b.md": "x", "d/.git/c.md": "x", "d/e.png": "x", "NOTES": "x"}
    found, problems = read(files, "d", "d/a.md", "NOTES", "gone.md")
    assert [file.id for file in found] == ["d/a.md", "NOTES"]
    assert problems == ["Skipped gone.md: No such file or directory."]


def test_an_unknown_encoding_is_named():
    with pytest.raises(InputError, match="no text encoding 'ansi1'"):
        read({}, encoding="ansi1")


@given(st.lists(st.sampled_from(["Pay is weekly. " * 30, "年假" * 500, "\n", "\n\n", " ", "- a", "\u2028"])))
def test_passages_are_short_and_lose_no_words(parts):
    text = "".join(parts)
    passages = list(passages_of(Source(id="a.txt", text=text)))
    assert all(p.text in text and len(p.text) <= PASSAGE_LENGTH for p in passages)
    assert "".join("".join(p.text for p in passages).split()) == "".join(text.split())


def test_chinese_is_searched():
    files, _ = read({"a.md": "酒店每晚上限为一百五十欧元。", "b.md": "员工的年假为二十五天。"})
    assert [p.id for p in retrieve("年假有几天？", select(files), 4)[0]] == ["b.md:1"]


def test_an_old_version_is_left_out_even_when_only_it_matches():
    version = "---\nversion_of: perks\neffective_date: {}-01-01\n---\n{}".format
    files, _ = read({"a.md": version(2023, "The gym is free."), "b.md": version(2024, "No perks.")})
    assert retrieve("Is the gym free?", select(files), 4) == (
        [],
        ["Left out a.md: a newer version is in effect."],
    )
