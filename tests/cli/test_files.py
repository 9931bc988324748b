import os
import tracemalloc
from datetime import date
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fullcite import CitedAnswer, InputError, Source
from fullcite.cli.formats.document import Part
from fullcite.cli.library import File, read_library
from fullcite.cli.passages import as_source, passages_of
from fullcite.cli.search import retrieve
from fullcite.selection.selector import Selector
from fullcite.types.limits import MAX_SOURCE_CHARACTERS
from tests.cli.kit import pdf, write

LOCKED = (Path(__file__).parent / "files" / "locked.pdf").read_bytes()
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

Ask early, for €5.
"""


def read(files, *paths, encoding="utf-8"):
    write(files)
    return read_library([Path(path) for path in paths or ["."]], encoding, Selector())


def names(library):
    return [file.about.id for file in library.files]


@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        (POLICY, "utf-8"),
        ("\ufeff" + POLICY.replace("\n", "\r\n"), "utf-8"),
        (POLICY.replace("\n", "\r"), "utf-8"),
        (POLICY.replace("## ", "##\xa0").replace(": ", ":\xa0"), "utf-8"),
        (POLICY.replace("effectiveDate", "date"), "utf-8"),
        (POLICY.replace("## Allowance", "\x1b[32m## Allowance\x1b[0m") + "\0", "utf-8"),
        (POLICY.encode("utf-16"), "utf-8"),
        (POLICY.encode("cp1252"), "cp1252"),
    ],
    ids=range(8),
)
def test_headings_become_sections_and_front_matter_gives_dates(content, encoding):
    [file] = read({"a b.MD": content}, encoding=encoding).files
    first, second = (as_source(file, passage) for passage in passages_of(file, 800))
    assert (first.title, first.effective_date) == ("Leave", date(2024, 3, 1))
    assert first.url == Path.cwd().as_uri() + "/a%20b.MD"
    assert [(p.id, p.section, p.text) for p in (first, second)] == [
        ("a b.MD:9", "The staff policy > Allowance", "Staff get 25 days.\n\n```sh\n# not a heading\n```"),
        ("a b.MD:18", "The staff policy > Booking", "Ask early, for €5."),
    ]


def test_a_link_in_the_front_matter_stands_for_the_file():
    [file] = read({"a.md": "---\nurl: https://example.com/pay\n---\nWeekly."}).files
    assert file.about.url == "https://example.com/pay"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("b.txt", "£5".encode("cp1252"), "not utf-8 text. Save it as UTF-8, or name the encoding"),
        ("b.txt", "Pay".encode("utf-16-le"), "binary"),
        ("b.md", bytes(range(256)), "binary"),
        ("b.html", bytes(range(256)), "binary"),
        ("b.html", "<p>£5".encode("cp1252"), "not in the encoding that it declares"),
        ("b.png", b"\x89PNG", "binary"),
        ("b.md", " \n", "empty"),
        ("b.html", "<script>draw()</script>", "empty"),
        ("b.pdf", "", "empty"),
        ("b.pdf", pdf(""), "empty"),
        ("b.pdf", pdf(None, None), "scanned"),
        ("b.pdf", LOCKED, "encrypted"),
        ("b.pdf", "%PDF-1.4 cut off", "damaged"),
        ("b.md", "---\nid: 1\ntitle: a: b\n---\nx", "not valid YAML at line 3"),
        ("b.pptx", "PK", "Save it as PDF"),
        ("b.json", '{"a": 1,\n "b": }', "not valid JSON at line 2"),
        ("b.json", "[" * 10**6, "nested too deeply"),
        ("b.json", "[]", "empty"),
        ("b.json", CitedAnswer(text="Yes.").to_json(), "one of FullCite's reports"),
        ("b.csv", ",,\n", "empty"),
    ],
    ids=range(20),
)
def test_a_bad_file_is_named_and_the_rest_are_read(name, content, cause):
    library = read({"a.txt": "x", name: content, "c.pdf": pdf("y")})
    assert names(library) == ["a.txt", "c.pdf"]
    [problem] = library.warnings
    assert problem.startswith(f"Skipped {name}: ")
    assert cause in problem


def test_each_file_is_read_once_and_hidden_ones_only_by_name():
    hidden = ["d/.b.md", "d/.git/c.md", "d/node_modules/c.md", "d/env/pyvenv.cfg", "d/env/c.md"]
    library = read(dict.fromkeys(["d/a.md", "d/NOTES", *hidden], "x"), "d", "d/a.md", "d/NOTES", "d/.b.md")
    assert (names(library), library.warnings) == (["d/a.md", "d/NOTES", "d/.b.md"], [])


@pytest.mark.skipif(os.name != "posix", reason="needs links and named pipes")
def test_odd_entries_in_a_folder_neither_hang_nor_stop_it():
    os.mkfifo("pipe.md")
    os.symlink(".", "loop")
    os.symlink("gone.md", "broken.md")
    library = read({os.fsdecode(b"caf\xe9.md"): "x"})
    assert names(library) == ["caf\ufffd.md"]
    assert [warning.split(":")[0] for warning in library.warnings] == [
        "Skipped pipe.md",
        "Skipped broken.md",
    ]


def test_too_much_is_refused_before_it_is_read():
    write({"a.md": "x", "huge.txt": "", "half.txt": "", "other half.txt": ""})
    os.truncate("huge.txt", MAX_SOURCE_CHARACTERS + 1)
    for name in ("half.txt", "other half.txt"):
        os.truncate(name, MAX_SOURCE_CHARACTERS // 2 + 1)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="more than the limit, 50 MB"):
            read({})
        assert tracemalloc.get_traced_memory()[1] < 10**6
    finally:
        tracemalloc.stop()
    assert read({}, "a.md", "huge.txt").warnings == [
        "Skipped huge.txt: it is larger than the limit, 50 MB. Split it."
    ]


def test_too_many_files_are_refused(monkeypatch):
    monkeypatch.setattr("fullcite.cli.library.MAX_SOURCES", 2)
    with pytest.raises(InputError, match="more than 2 files"):
        read({"a.md": "x", "b.md": "x", "c.md": "x"})


@given(st.lists(st.sampled_from(["Pay is weekly. " * 30, "年假" * 500, "\n", "\n\n", " ", "• a", "\u2028"])))
def test_passages_are_short_know_their_line_and_lose_no_words(parts):
    text = "".join(parts)
    passages = list(passages_of(File(Source(text="x"), [Part(text, line=1)]), 800))
    assert all(p.text in text and len(p.text) <= 800 for p in passages)
    assert all(p.text.split("\n")[0] in text.split("\n")[p.line - 1] for p in passages)
    assert "".join("".join(p.text for p in passages).split()) == "".join(text.split())


def test_a_long_table_keeps_its_lead_in_and_header():
    table = "Hotel caps:\n\n| City | Cap |\n| --- | --- |\n" + "| Rome | 150 |\n" * 100 + "| Oslo | 190 |"
    assert [passage.text for passage in retrieve("Oslo?", read({"a.md": table}).files, 4)[0]] == [table]


@pytest.mark.parametrize(
    ("question", "text"),
    [
        ("年假有几天？", "员工的年假为二十五天。"),
        ("Сколько дней отпуска?", "Отпуск длится месяц."),
        ("Who gives approval?", "Your lead approves it."),
        ("Are taxis refunded?", "We re-\nfund fares."),
    ],
)
def test_other_forms_of_a_word_are_found(question, text):
    files = read({"a.md": "酒店每晚上限为一百五十欧元。Hotels are capped.", "b.md": text}).files
    assert [passage.id for passage in retrieve(question, files, 4)[0]] == ["b.md:1"]


def test_an_old_version_is_left_out_even_when_only_it_matches():
    version = "---\nversion_of: perks\neffective_date: {}-01-01\n---\n{}".format
    files = read({"a.md": version(2023, "The gym is free."), "b.md": version(2024, "No perks.")}).files
    assert retrieve("Is the gym free?", files, 4) == ([], ["Left out a.md: a newer version is in effect."])
