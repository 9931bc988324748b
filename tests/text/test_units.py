"""The one reading of a source: units, JSON fields, plain text and table cells."""

import json
import time
from itertools import pairwise

import pytest
from hypothesis import given, seed
from hypothesis import strategies as st

from fullcite.text.fields import find_fields
from fullcite.text.plain import plain
from fullcite.text.tables import cell_spans
from fullcite.text.units import Units
from tests.text.inputs import JSON, LARGE, MARKDOWN


def read(text):
    units = Units(text)
    return [units.readable(number) for number in range(len(units.spans))]


@seed(1)
@given(MARKDOWN | JSON | st.text(), st.integers(0, 9))
def test_units_are_in_order_and_in_range(text, first):
    units = Units(text, first)
    assert len(units.text) == len(text)
    assert len(units.searchable()) == len(units.spans)
    assert all(0 <= start < end <= len(text) for start, end in units.spans)
    assert all(left[1] <= right[0] for left, right in pairwise(units.spans))
    for number in range(first, first + len(units.spans)):
        assert all(isinstance(line, str) for line in [units.readable(number), *units.context(number)])
        assert all(first <= heading <= number for heading in units.headings(number))


@pytest.mark.parametrize(
    "marks", ["~~{}~~", "<!-- {} -->", "<del>{}</del>", '<DEL datetime="2024">{}</DEL>', "<s>{}</s>"]
)
@pytest.mark.parametrize("old", ["gone", "gone ~5", "It is gone. Long\ngone.", "gone " * 3000], ids=len)
@pytest.mark.parametrize(
    "place",
    [
        "Leave is {} 25 days.".format,
        "# Leave {}\n- 25 days".format,
        "| Kind | Days |\n|-|-|\n| Leave | {} 25 |".format,
        lambda struck: json.dumps({"leave": f"{struck} 25 days"}),
    ],
)
def test_withdrawn_words_are_in_no_unit(marks, old, place):
    units = Units(place(marks.format(old)))
    lines = [[units.readable(n), *units.context(n)] for n in range(len(units.spans))]
    assert "gone" not in str([lines, units.searchable()])
    assert "25" in str(lines)


def test_marks_that_withdraw_nothing():
    assert read("It takes ~5 to ~10 days.") == ["It takes ~5 to ~10 days."]
    assert "kept" in str(read("~~~\nkept\n~~~"))
    assert read('{"a": "~~x", "b": "y~~"}') == ["a: ~~x", "b: y~~"]


@pytest.mark.parametrize(
    ("table", "row"),
    [
        ("| City | Cap |\n|-|-|\n| **Oslo** | 180 |", "City: Oslo; Cap: 180"),
        ("City | Cap\n-|-\nOslo | 180", "City: Oslo; Cap: 180"),
        ("| | Cap |\n|-|-|\n| Oslo | 180 |", "Oslo; Cap: 180"),
        ("| City | Cap |\n|-|-|\n| | 180 |", "Cap: 180"),
        ('| Wide | High |\n|-|-|\n| 5" | 6" |', 'Wide: 5"; High: 6"'),
        ("| Type | Use |\n|-|-|\n| List<t> | any |", "Type: List<t>; Use: any"),
        ("City\tCap\nOslo\t1,200,000", "City: Oslo; Cap: 1,200,000"),
        ("city;cap\nrome;1,5\noslo;1,5,6", "city: oslo; cap: 1,5,6"),
        ("city,cap\nrome,120\noslo,180", "city: oslo; cap: 180"),
        ("<tr><th>City</th><th>Cap</th></tr><tr><td>Oslo</td><td>180</td></tr>", "City: Oslo; Cap: 180"),
        ("| City | Cap |\n|-|-|\n| Oslo | 180 | extra |", "Oslo; 180; extra"),
    ],
)
def test_a_row_has_its_column_names(table, row):
    assert read(table)[-1] == row


@pytest.mark.parametrize(
    ("row", "cells"),
    [
        (r"|a\||b|", [r"a\|", "b"]),
        ("a||b", ["a", "", "b"]),
        ('a,"b,""c""",', ["a", '"b,""c"""', ""]),
        ("<tr><td>a</td><td class=x><b>b</b></td></tr>", ["a", "<b>b</b>"]),
    ],
)
def test_cells(row, cells):
    assert [row[start:end] for start, end in cell_spans(row)] == cells


@seed(1)
@given(MARKDOWN, st.sampled_from(["", "a|b", "a,b", "a\tb"]))
def test_cells_and_plain_text_point_into_what_was_written(written, header):
    edges = [0, *(edge for span in cell_spans(written, header) for edge in span), len(written)]
    assert edges == sorted(edges)
    text, origins = plain(written, header)
    kept = [(character, at) for character, at in zip(text, origins, strict=True) if at >= 0]
    assert all(character in (written[at], " ") for character, at in kept)
    assert all(left[1] < right[1] for left, right in pairwise(kept))


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("**Note:** see  [the *form*](https://a.example/b)\n`now`.", "Note: see the form now."),
        ("max_wal_size is 2 * 3, or 2**10", "max_wal_size is 2 * 3, or 2**10"),
    ],
)
def test_plain_text(written, shown):
    assert plain(written).text == shown


def test_a_unit_has_its_own_headings_and_lead_in():
    units = Units("# Doses\n## Adults\nTake:\n- 500 mg\n## Children\nIt is 100 mg.")
    assert (units.readable(3), units.context(3)) == ("500 mg", ["Doses", "Adults", "Take:"])
    assert units.context(5) == ["Doses", "Children"]


def test_fields_are_put_in_words():
    text = r'{"plan": "Pr\u00f6", "autoRenew": true, "car_park": {"garage": null, "days": [1, "b"]}, "x": []}'
    assert [(text[f.start : f.end], f.text, f.path) for f in find_fields(text)] == [
        (r'"plan": "Pr\u00f6"', "plan: Prö", ""),
        ('"autoRenew": true', "auto Renew: yes", ""),
        ('"garage": null', "car park garage: unknown", "car park"),
        ('"days": [1, "b"]', "car park days: 1, b", "car park"),
        ('"x": []', "x: none", ""),
    ]


def test_a_long_value_is_cut_into_sentences():
    first, second = (
        "The rooms are quiet and clean, and most look out on the sea.",
        "Breakfast is served late.",
    )
    text = json.dumps({"review": f"{first}\n{second}"})
    assert [text[field.start : field.end] for field in find_fields(text)] == [first, second]


@pytest.mark.parametrize(
    "text",
    ["", "[1] says so.", '{"a": 1', 'x = {"a": 1}', '{"a": 1}\n' + "Prose. " * 99, "25", "[" * 100_000],
    ids=len,
)
def test_other_text_has_no_fields(text):
    assert find_fields(text) == []


@pytest.mark.parametrize("make", LARGE.values(), ids=LARGE)
def test_large_sources_are_read_in_linear_time(make):
    def seconds(size):
        text, started = make(size), time.process_time()
        units = Units(text)
        for number in range(len(units.spans)):
            units.readable(number), units.context(number)
        return time.process_time() - started

    # Eight times the text would take 64 times as long.
    assert seconds(8000) < 24 * seconds(1000) + 0.1
