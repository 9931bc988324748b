import pytest

from fullcite.cli.formats.html import read_html
from fullcite.cli.formats.pdf import read_pdf
from fullcite.cli.formats.text import read_markdown, read_plain
from tests.cli.kit import EXAMPLES, pdf


def html(markup):
    return [(part.section, part.text) for part in read_html(markup.encode()).parts]


def markdown(text):
    return [(part.section, part.text.strip()) for part in read_markdown(text).parts]


def test_a_heading_with_nothing_under_it_is_kept_as_text():
    expected = [("News", "Closed on 24 December"), ("News > Pay", "Weekly.")]
    assert html("<h1>News</h1><h2>Closed on 24 December</h2><h2>Pay</h2>Weekly.") == expected
    assert markdown("# News\nClosed on 24 December\n---\n## Pay\nWeekly.")[1] == expected[1]
    assert markdown("# News\n## Closed on 24 December") == [("News", "## Closed on 24 December")]


def test_a_markdown_comment_is_not_read_and_lines_keep_their_numbers():
    [part] = read_markdown("<!-- Old:\nStaff get 20 days.\nSo it was. -->\nStaff get 25 days.").parts
    assert part.text == "\n\n\nStaff get 25 days."


def test_toml_front_matter():
    document = read_markdown('+++\ntitle = "Pay"\ndate = 2024-03-01\n+++\nWeekly.')
    assert document.metadata == {"title": "Pay", "date": "2024-03-01"}


def test_rules_around_prose_are_not_front_matter():
    assert "25 days" in read_plain("---\nStaff get 25 days.\n---\nMore.").parts[0].text


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        (
            "<p>Staff\n  get <b>2</b>5 <a href=x>days</a>.<p>Fish &amp; chips",
            "Staff get 25 days.\n\nFish & chips",
        ),
        ("Pay<script>x()</script><style>p{}</style><!-- no --><nav>Home</nav><template>no</template>", "Pay"),
        ("Get <del>20</del> <ins>25</ins><i hidden>0</i><i style='DISPLAY: none'>0</i> days", "Get 25 days"),
        (
            "Leave:<ul><li>25 days<li><p>5 more</p></ul>One<br>two",
            "Leave:\n\n- 25 days\n- 5 more\n\nOne\ntwo",
        ),
        ("25<sup>1</sup> days from the 2<sup>nd</sup>", "25^1 days from the 2nd"),
        ("<body style='display:none'>Shown by a script", "Shown by a script"),
        ("<div>" * 3000 + "Deep", "Deep"),
        (
            "<table><tr><th>City<th>Hotel<th>Meals"
            "<tr><td>Rome<td rowspan=2>150<td>40<tr><td>Oslo<td>a|b</table>",
            "| City | Hotel | Meals |\n| --- | --- | --- |\n| Rome | 150 | 40 |\n| Oslo | 150 | a\\|b |",
        ),
        ("<table><tr><th>Leave<td>25<tr><th>Hours<td>38</table>", "| Leave | 25 |\n| Hours | 38 |"),
        (
            "<table><tr><td>Grade<td>Leave<tr><td>Junior<td>25 days</table>",
            "| Grade | Leave |\n| --- | --- |\n| Junior | 25 days |",
        ),
        ("<pre>if x:\n    days = <del>30</del>25</pre>", "if x:\n    days = 25"),
        (
            "<table><thead><tr><th rowspan=9>Zone<th>City<th>Cap<tfoot><tr><td>All<td><td>340"
            "<tbody><tr><td rowspan=0>EU<td>Rome<td hidden>9<td>150<tr><td>Oslo<td>190</table>",
            "| Zone | City | Cap |\n| --- | --- | --- |\n| EU | Rome | 150 |\n"
            "| EU | Oslo | 190 |\n| All | | 340 |",
        ),
        ("<ol start=4><li>Ask<li hidden>No<li><p>Book<li value=9>Go</ol>", "4. Ask\n5. Book\n\n9. Go"),
        (
            "<ol reversed type=I><li>a<li>b<li>c<li>d</ol><ol type=a><li>e",
            "IV. a\nIII. b\nII. c\nI. d\n\na. e",
        ),
        ("<dialog>Closed</dialog><dialog open>Open</dialog><video>No video</video>", "Open"),
        ("It began in 2019.<sup>13</sup> It isn&#39;t over.", "It began in 2019.[13] It isn't over."),
        ("$480<span style='vertical-align: super'>2</span> <input type=checkbox checked>Yes", "$480^2 ☒ Yes"),
    ],
    ids=lambda value: value[:20],
)
def test_html_is_read_as_a_browser_shows_it(markup, text):
    assert html(markup) == [(None, text)]


def test_merged_cells_cannot_multiply_a_page():
    [(_, text)] = html("<table>" + "<tr><td colspan=9999 rowspan=9999>x<td>y" * 100)
    assert text.count("x") == 100


def test_a_long_list_moves_no_heading():
    parts = read_markdown("# A\n- one\n- two\n- three\n---\n| x |\n| y |\n\n# B\nEnd.").parts
    assert [(part.section, part.line, part.text.split("\n")[0]) for part in parts] == [
        ("A", 2, "- one"),
        ("B", 10, "End."),
    ]


def test_a_layout_table_keeps_its_headings():
    assert html("<table><tr><td><h2>Pay</h2>Weekly.<td>x<tr><td>y<td>z</table>")[0][0] == "Pay"


@pytest.mark.parametrize(
    ("declaration", "encoding"),
    [("", "utf-8"), ("", "utf-16"), ("<meta charset=windows-1252>", "cp1252"), ("<meta charset=gbk>", "gbk")],
)
def test_html_is_read_in_the_encoding_that_it_declares(declaration, encoding):
    assert read_html(f"{declaration}<p>café".encode(encoding)).parts[0].text == "café"


@pytest.mark.parametrize("label", ["iso-8859-1", "latin1", "us-ascii"])
def test_latin_1_means_what_it_does_in_a_browser(label):
    markup = f'<meta http-equiv="Content-Type" content="text/html; charset={label}"><p>€5'
    assert read_html(markup.encode("cp1252")).parts[0].text == "€5"


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        (
            'Get <b>25</b><sup>1</sup> <a href="a>b">days</a>.<br>It isn&#39;t 30.',
            "Get 25^1 days. It isn't 30.",
        ),
        ("Get <del>20</del><span hidden><span>1</span>2</span>25 <!-- 30 -->days.", "Get 25 days."),
        ("<details>\n<summary>Leave</summary>\n\n25 days", "Leave \n\n25 days"),
        ("Use `<b>` and `&amp;` in List<String> if a < b, \\<i>.", None),
        ("```html\n<b>bold</b> &amp;\n```\n\n    <del>kept</del>", None),
    ],
)
def test_html_in_markdown_is_read_as_it_is_shown(written, shown):
    assert markdown(written) == [(None, shown or written)]


def test_an_html_table_in_markdown_moves_no_later_line():
    [part] = read_markdown("<table><tr><th>City<th>Cap\n<tr><td>Rome<td>150</table>\n\nEnd.").parts
    assert part.text == "| City | Cap |\n| --- | --- |\n| Rome | 150 |\n\nEnd."
    assert list(part.lines) == [1, 2, 2, 3, 4]


def test_a_two_column_pdf_gives_pages_and_bookmarked_sections():
    """LibreOffice made it, with ligatures and hyphenation."""
    parts = read_pdf(EXAMPLES / "office" / "safety.pdf").parts
    assert [(part.page, part.section) for part in parts] == [
        (1, "Office safety > Fire"),
        (1, "Office safety > First aid"),
        (2, "Office safety > Desks and screens"),
    ]
    assert "A first aid kit and a defibrillator" in parts[1].text
    assert "must be re-\nported to the office manager" in parts[1].text


def test_arabic_in_a_pdf_is_named(tmp_path, monkeypatch):
    (path := tmp_path / "a.pdf").write_bytes(pdf("Pay is weekly."))
    assert read_pdf(path).notes == []
    monkeypatch.setattr("fullcite.cli.formats.pdf_lines._written", lambda *line: "الراتب أسبوعي")
    assert "wrong order" in read_pdf(path).notes[0]


def test_scanned_pages_are_named_and_blank_ones_are_not(tmp_path):
    (path := tmp_path / "a.pdf").write_bytes(pdf("", None, "Pay is weekly."))
    document = read_pdf(path)
    assert [(part.page, part.text) for part in document.parts] == [(3, "Pay is weekly.")]
    assert "scanned pages, which were not read: 2." in document.notes[0]


@pytest.mark.parametrize(
    ("line", "text"), [("be re) Tj 27 0 Td (-", "be re-\nported"), ("be re -", "be re -\nported")]
)
def test_a_hyphen_that_is_drawn_apart_is_no_dash(tmp_path, line, text):
    (path := tmp_path / "a.pdf").write_bytes(pdf(f"{line}) Tj 0 -12 Td (ported"))
    assert read_pdf(path).parts[0].text == text
