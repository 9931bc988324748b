"""From a chunk, as some loader read it, to the page and the rectangles."""

import pytest

from fullcite import Citation, Pdf, Source
from fullcite.selection.sources import source_from
from tests.rendering.pdfs import cells, pdf

LEAVE = "Staff get 25 days of leave.\nUnused days lapse in March."


def locate(file, marked, **fields):
    """`marked` is the chunk, with its quote in braces."""
    source = Source(text=marked.replace("{", "").replace("}", ""), **fields)
    with Pdf(file) as opened:
        return opened.locate(source, Citation.of(source, marked.index("{"), marked.index("}") - 1, "exact"))


@pytest.mark.parametrize(
    "chunk",
    [
        "Staff get {25 days of leave.\nUnused days} lapse in March.",
        "Staff get {25 days of leave. Unused days} lapse in March.",
        "Staffget{25daysofleave.Unuseddays}lapseinMarch.",
        "Staﬀ get {25 da ys of  leave. \r\nUn used days} lapse in March.",
        "Staff get {25 days of **leave**. Unused days} lapse in March.",
        "Staff get {25 days o(cid:12) leave.\nUnused days} lapse in March.",
    ],
)
def test_each_line_gets_a_rectangle_however_the_loader_read_it(chunk):
    assert cells(locate(pdf("Contents", LEAVE), chunk)) == [(2, 0, 10, 27), (2, 1, 0, 11)]


@pytest.mark.parametrize("page", [None, 0, 1, 2, 3, 99, "iv"])
def test_a_wrong_page_number_does_not_mislead(page):
    file = pdf("In short:\nStaff get 25 days of leave.", "Nothing.", LEAVE)
    chunk = "{Staff get 25 days of leave.}\nUnused days lapse in March."
    assert cells(locate(file, chunk, page=page)) == [(3, 0, 0, 27)]


@pytest.mark.parametrize(
    ("metadata", "page"),
    [
        ({"page_label": "1"}, 3),  # LlamaIndex
        ({"page_label": "ii"}, 2),
        ({"page": 0, "page_label": "i", "total_pages": 4}, 1),  # LangChain
        ({"page": 3, "page_label": "2", "total_pages": 4}, 4),
    ],
)
def test_of_equal_pages_the_loader_s_own_is_chosen(metadata, page):
    file = pdf(*[LEAVE] * 4, catalog="/PageLabels<</Nums[0<</S/r>>2<</S/D>>]>>")
    source = source_from(LEAVE, metadata)
    assert cells(Pdf(file).locate(source, Citation.of(source, 0, 5, "exact"))) == [(page, 0, 0, 5)]


@pytest.mark.parametrize("line", range(3))
def test_a_repeated_quote_is_marked_where_the_chunk_has_it(line):
    lines = [f"{city}: the cap is 5 a night." for city in ("Oslo", "Rome", "Bern")]
    for words, columns in (("the cap is 5", (6, 18)), ("5", (17, 18))):
        chunk = "\n".join(x.replace(words, f"{{{words}}}") if at == line else x for at, x in enumerate(lines))
        assert cells(locate(pdf("\n".join(lines)), chunk)) == [(1, line, *columns)]


@pytest.mark.parametrize("broken", ["re-\nfunds", "refunds", "re- funds", "re\xadfunds"])
def test_a_hyphenated_word_is_marked_on_both_lines(broken):
    file = pdf("The office re-\nfunds taxis after ten.")
    assert cells(locate(file, f"The {{office {broken} taxis}} after ten.")) == [(1, 0, 4, 14), (1, 1, 0, 11)]
    assert cells(locate(file, "The {office re-}\nfunds taxis after ten.")) == [(1, 0, 4, 14)]


@pytest.mark.parametrize("joint", ["\n", " "])
@pytest.mark.parametrize("page", [None, 1])
def test_a_quote_runs_over_a_page_break_around_the_running_header(joint, page):
    file = pdf(
        "Night work is paid double.\nThe office refunds a\nPage 1", "Staff handbook\ntaxi. A taxi is a car."
    )
    chunk = f"Night work is paid double.\n{{The office refunds a{joint}taxi.}} A taxi is a car."
    assert cells(locate(file, chunk, page=page)) == [(1, 1, 0, 20), (2, 1, 0, 5)]


def test_a_chunk_and_a_quote_may_fill_several_pages():
    pages = [
        "\n".join(f"Rule {n}.{line} applies to all of the staff." for line in range(40)) for n in range(5)
    ]
    chunk = "\n".join(pages).replace("Rule 3.7 applies to all", "Rule 3.7 {applies to all}")
    assert cells(locate(pdf(*pages), chunk, page=1)) == [(4, 7, 9, 23)]
    marked = cells(locate(pdf(*pages), "{" + "\n".join(pages) + "}", page=1))
    assert marked == [(n, line, 0, 37 + (line > 9)) for n in range(1, 6) for line in range(40)]


def test_a_quote_two_pages_from_most_of_its_chunk():
    rest = "\n".join(f"Rule {n} is about topic {n * 37}." for n in range(15))
    file = pdf("Contents\nThe office refunds", "a taxi after ten.", rest)
    assert cells(locate(file, "{The office refunds\na taxi} after ten.\n" + rest)) == [
        (1, 1, 0, 18),
        (2, 0, 0, 6),
    ]


def test_a_running_header_in_the_quote_is_the_next_page_s():
    header = "The handbook of the office"
    file = pdf(f"{header}\nThe office refunds a", f"{header}\ntaxi.")
    assert cells(locate(file, f"The office {{refunds a\n{header}}}")) == [(1, 1, 11, 20), (2, 0, 0, 26)]


def test_a_table_that_the_loader_read_by_columns():
    file = pdf("Northern region      1,250\nSouthern region      3,400\nWestern region       2,075")
    chunk = "Northern region\nSouthern region\n{Western region\n1,250}\n3,400\n2,075"
    assert cells(locate(file, chunk)) == [(1, 2, 0, 14), (1, 0, 21, 26)]


@pytest.mark.parametrize("page", ["/Rotate 90", "/Rotate 180/CropBox[30 500 400 750]"])
def test_rectangles_are_in_the_page_s_own_space(page):
    # A line that is drawn in pieces, as where the font changes, is read backwards on a page that is turned.
    file = pdf(LEAVE.replace(" ", " ) Tj ("), page=page)
    assert cells(locate(file, "Staff get {25 days} of leave.")) == [(1, 0, 10, 17)]


def test_text_that_runs_up_the_page():
    [highlight] = locate(pdf(LEAVE, matrix="0 1 -1 0 800 0"), "Staff get {25 days} of leave.")
    [(left, bottom, right, top)] = highlight.rects
    assert (round(bottom), round(top)) == (110, 152)
    assert 88 < left < 95 < 100 < right < 105


def test_what_is_cropped_away_is_not_marked():
    file = pdf(LEAVE, page="/CropBox[0 0 800 696]")
    assert locate(file, "Staff get {25 days} of leave.") == ()
    assert cells(locate(file, "Staff get 25 days of {leave. Unused} days")) == [(1, 1, 0, 6)]


def test_wide_and_missing_characters_do_not_shift_the_rectangles():
    codes = "2 beginbfchar <40> <D83CDF34> <23> <0003> endbfchar"
    file = pdf("@@ ### Staff get 25 days.", font=f"1 begincodespacerange <00> <FF> endcodespacerange {codes}")
    assert cells(locate(file, "🌴🌴 Staff get {25 days}.")) == [(1, 0, 17, 24)]


@pytest.mark.parametrize(
    "chunk",
    [
        "{Staff get 28 days of leave.}\nUnused days lapse in March.",
        "{Staff get 5 days of leave.}\nUnused days lapse in March.",
        "{Staff get 2 days of leave.}\nUnused days lapse in March.",
        "Staff get 25 days of leave.\n{Unused days never lapse in March.}",
        "The canteen is closed on public holidays and {in March}, when the kitchen is being cleaned.",
        "Staff get 25 days of leave{.}",
    ],
)
def test_words_that_the_file_does_not_have_are_not_marked(chunk):
    assert locate(pdf(f"{LEAVE}\n\nPrinted in Oslo by the office, page 28"), chunk) == ()
