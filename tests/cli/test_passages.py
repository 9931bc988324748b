"""A table or JSON that is cut into passages is still read by column and by field."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fullcite import Source, cite
from fullcite.cli.formats.document import Part
from fullcite.cli.formats.records import json_passages, read_json
from fullcite.cli.library import File, read_library
from fullcite.cli.passages import as_source, passages_of
from fullcite.cli.search import retrieve
from fullcite.selection.selector import Selector
from fullcite.text.fields import find_fields
from fullcite.types.answer import Cell
from tests.cli.kit import write


def file_of(name, content):
    write({name: content})
    return read_library([Path(name)], "utf-8", Selector()).files[0]


def sources(name, content):
    file = file_of(name, content)
    return [as_source(file, passage) for passage in passages_of(file, 800)]


ROWS = [f"| Shop {number} | {number + 500} | {number + 400} |" for number in range(300)]
TOP = "Sales by shop\n\n$ in millions\n\n| | Sales | Sales |\n| --- | --- | --- |\n| | 2024 | 2023 |"


def test_every_passage_of_a_table_has_its_caption_header_and_section():
    north, south = "| North | | |", "| South | | |"
    lines = ["Trade was good.", "", *TOP.split("\n"), north, *ROWS[:150], south, *ROWS[150:]]
    found = [source for source in sources("a.md", "\n".join(lines)) if "Shop" in source.text]
    assert len(found) > 8
    assert [row for source in found for row in source.text.split("\n") if "Shop" in row] == ROWS
    for source in found:
        rows = source.text.partition(TOP + "\n")[2].split("\n")
        assert rows[0] == (north if ROWS.index(rows[1]) < 150 else south)
        assert len(source.text) < 1000
    for source in found[1:]:
        assert [lines[number - 1] for number in source.metadata["lines"]] == source.text.split("\n")


@pytest.mark.parametrize("filler", range(0, 60, 6))
def test_a_short_table_is_never_parted_from_its_scale(filler):
    text = "Trade was good. " * filler + "\n\n" + "\n".join([TOP, *ROWS[:20]])
    [source] = [source for source in sources("a.md", text) if "Shop" in source.text]
    assert TOP in source.text


@pytest.mark.parametrize("count", [40, 300])
def test_the_lines_of_a_table_in_a_pdf_keep_what_stands_above_them(count):
    top, rows = (
        "Sales by shop\n(in millions)\n2024 2023\n",
        [f"Shop {at} 1,{at:03} ({at})" for at in range(count)],
    )
    text = "Trade was good. " * 45 + "\n" + top + "\n".join(rows)
    found = [
        p.text for p in passages_of(File(Source(text="x"), [Part(text, page=1)]), 800) if "Shop" in p.text
    ]
    assert [row for text in found for row in text.partition(top)[2].split("\n")] == rows


@pytest.mark.parametrize("between", ["", "\n"])
def test_a_table_aligned_by_spaces_repeats_its_header_and_section(between):
    top = ["Sales by shop (in millions)", f"{'':12}    2024    2023"]
    rows = [f"  Shop N{at:<4}   1,{at:03}   2,{at:03}" for at in range(300)]
    text = f"\n{between}".join([*top, "North", *rows[:150], "South", *rows[150:]])
    found = sources("a.txt", text)
    assert len(found) > 8
    assert [row for source in found for row in source.text.split("\n") if "Shop" in row] == rows
    assert all([line for line in source.text.split("\n") if line][:2] == top for source in found)
    [claim] = cite("South's Shop N299 had 2,299 in 2024.", found[-1:], verifier=None).claims
    assert claim.conflicts[0].cell == Cell(
        row="Shop N299", column="2024", section="South", scale="in millions"
    )


def test_rows_under_a_second_header_keep_that_one():
    old, new = (f"{'':12}    {year}    {year - 1}" for year in (2020, 2024))
    rows = [f"Shop N{at:<6}   1,{at:03}   2,{at:03}" for at in range(300)]
    *_, last = sources("a.txt", "\n".join(["Sales", new, *rows[:150], old, *rows[150:]]))
    assert last.text.startswith(f"Sales\n{old}\nShop N2")


def test_a_row_with_gaps_does_not_displace_the_header_of_a_csv():
    rows = [f"S{at},{at}.5,{at}.25" for at in range(600)]
    found = sources("a.csv", "\n".join(["Shop,Sales,Rent", *rows[:300], ",closed,sold", *rows[300:]]))
    assert all(source.text.startswith("| Shop | Sales | Rent |\n| --- |") for source in found)


def test_a_row_of_a_long_csv_is_found_with_its_header_and_line():
    text = "Figures in EUR\nShop,Sales\n" + "".join(f"S{number},{number}.5\n" for number in range(10_000))
    [source] = retrieve("S7777?", [file_of("a.csv", text)], 4)[0]
    assert source.text.startswith("Figures in EUR\n\n| Shop | Sales |\n| --- | --- |\n| S77")
    assert source.metadata["lines"][source.text.split("\n").index("| S7777 | 7777.5 |")] == 7780


@pytest.mark.parametrize("indent", [None, 2])
def test_each_passage_of_json_has_its_keys_and_its_records_name(indent):
    plans = [{"plan": f"P{number}", "price": number} for number in range(200)]
    text = json.dumps({"shop": {"name": "Café", "plans": plans}, "currency": "EUR"}, indent=indent)
    found = sources("a.json", text)
    values = [json.loads(source.text) for source in found]
    assert len(values) > 5
    assert [plan for value in values for plan in value["shop"]["plans"]] == plans
    assert all(value["currency"] == "EUR" for value in values)
    assert all('"name": "Café"' in source.text for source in found)
    assert "shop plans" in {field.path for field in find_fields(found[-1].text)}
    at = found[-1].text.count("\n", 0, found[-1].text.index('"P199"'))
    assert '"P199"' in text.split("\n")[found[-1].metadata["lines"][at] - 1]


def test_json_lines_are_one_list_and_numbers_stay_as_written():
    [source] = sources("a.jsonl", '{"price": 1.50}\n\n{"id": 12345678901234567890, "a": "\\\\u00e9"}\n')
    assert source.text == '[{"price": 1.50},\n\n{"id": 12345678901234567890, "a": "\\\\u00e9"}]'


def leaves(value, path=()):
    if isinstance(value, dict | list):
        pairs = value.items() if isinstance(value, dict) else (("", item) for item in value)
        return {leaf for key, item in pairs for leaf in leaves(item, (*path, key))}
    return {(path, word) for word in (value.split() if isinstance(value, str) else [repr(value)])}


SCALARS = (
    st.none() | st.integers() | st.text(' "\\,:]}é😀\na', max_size=9) | st.just('Pay is "weekly". ' * 20)
)
VALUES = st.recursive(
    SCALARS, lambda inner: st.lists(inner) | st.dictionaries(st.text('a":é', max_size=3), inner)
)


@given(VALUES, st.sampled_from([None, 1]))
def test_cutting_json_loses_no_field_and_moves_none(value, indent):
    [part] = read_json(json.dumps([value], indent=indent)).parts
    passages = list(json_passages(part.text, 40))
    assert set().union(*(leaves(json.loads(passage.text)) for passage in passages)) == leaves([value])
    assert all(len(passage.lines) == passage.text.count("\n") + 1 for passage in passages)
