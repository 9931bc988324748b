"""What a page's layout says: margins, page breaks and raised figures."""

from pathlib import Path

import pytest

from fullcite.cli.formats.pdf import read_pdf
from tests.cli.kit import pdf, write

PROSE = [
    "Staff who have worked here for more than a year may",
    "ask their lead for a month of leave without pay, which",
    "the lead will grant unless the team has no one else who",
    "can do the work in that month, or in the month after it.",
]


def page(*placed):
    """Each is `(x, y, text)`, with a size of type if it is not 10."""
    drawn = (
        f"/F {size or 10} Tf 1 0 0 1 {x} {y} Tm ({text}" for x, y, text, size in ((*p, 0)[:4] for p in placed)
    )
    return ") Tj " + ") Tj ".join(drawn)


def column(lines, top=700, x=72):
    return [(x, top - 12 * at, line) for at, line in enumerate(lines)]


def read(*pages):
    write({"a.pdf": pdf(*pages)})
    return [(part.page, part.text) for part in read_pdf(Path("a.pdf")).parts]


def test_a_sentence_is_whole_over_a_page_break_and_its_footnotes():
    def margins(number):
        return (72, 770, "Valid until 31 March"), (280, 30, f"Page {number + 40}")

    note = (72, 60, "1 Or a term.", 8)
    assert read(
        page(*margins(1), *column(PROSE[:2], top=100), note),
        page(*margins(2), *column([*PROSE[2:], "Pay is weekly."])),
        page(*margins(3), *column(["Hotels are capped."])),
    ) == [
        (1, "\n".join(PROSE)),
        (1, "1 Or a term."),
        (1, "Valid until 31 March"),
        (2, "Pay is weekly."),
        (3, "Hotels are capped."),
    ]


def test_what_a_table_repeats_on_each_page_is_no_running_header():
    tables = [
        ["(in millions)", "City 2024 2023", f"Rome {at} {at + 1}", f"total {at} {at}"] for at in (1, 2, 3)
    ]
    pages = [page((72, 770, lines[0]), *column(lines[1:], top=740)) for lines in tables]
    assert read(*pages) == [(at, "\n".join(lines)) for at, lines in enumerate(tables, 1)]


@pytest.mark.parametrize(
    ("before", "mark", "after", "text"),
    [
        ("Sales were $480", "2", " in all.", "Sales were $480^2 in all."),
        ("It began in 2019.", "13", " It ended.", "It began in 2019.[13] It ended."),
        ("The dose is 10", "-6", " grams.", "The dose is 10^-6 grams."),
        ("", "2", "15 shops closed.", "2 15 shops closed."),
        ("On the 2", "nd", " day.", "On the 2nd day."),
    ],
)
@pytest.mark.parametrize("turn", ["1 0 0 1", "0 1 -1 0"])
def test_a_raised_digit_is_not_part_of_the_figure_beside_it(before, mark, after, text, turn):
    drawn = f") Tj {turn} 99 99 Tm ({before}) Tj /F 6 Tf 3 Ts ({mark}) Tj /F 9 Tf 0 Ts ({after}"
    assert read(drawn) == [(1, text)]


@pytest.mark.parametrize("x", [40, 500])
@pytest.mark.parametrize("drawn_apart", [False, True])
def test_line_numbers_in_the_margin_are_not_read(x, drawn_apart):
    placed = [*column(range(8, 12), x=x), *column(PROSE)]
    ordered = placed if drawn_apart else sorted(placed, key=lambda line: (-line[1], line[0]))
    assert read(page(*ordered)) == [(1, "\n".join(PROSE))]


def test_the_numbers_of_rows_and_steps_are_read():
    steps = ["Open the valve on the left of the tank", "Wait until the gauge shows the level", "Close it"]
    placed = sorted([*column([1, 2, 3], x=40), *column(steps)], key=lambda line: (-line[1], line[0]))
    assert read(page(*placed)) == [(1, "\n".join(f"{at} {step}" for at, step in enumerate(steps, 1)))]


def test_words_off_the_page_are_not_read():
    assert read(page((72, 700, "Pay is weekly."), (72, 900, "Draft"))) == [(1, "Pay is weekly.")]


@pytest.mark.parametrize("turn", [0, 90, 180, 270])
@pytest.mark.parametrize("matrix", ["1 0 0 1", "0 1 -1 0", "-1 0 0 -1", "0 -1 1 0"])
def test_words_keep_their_order_however_the_page_and_its_text_are_turned(matrix, turn):
    # Each word is drawn apart, as where the font changes.
    lines = ") Tj T* (".join(line.replace(" ", " ) Tj (") for line in PROSE)
    write({"a.pdf": pdf(f") Tj 12 TL {matrix} 300 400 Tm ({lines}", turn=turn)})
    assert [part.text for part in read_pdf(Path("a.pdf")).parts] == ["\n".join(PROSE)]
