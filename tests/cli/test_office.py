"""Spreadsheets, CSV and Word documents come out as a person sees them."""

import sys
from datetime import date, time, timedelta
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import pytest
from openpyxl import Workbook
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.comments import Comment
from openpyxl.styles import Font
from openpyxl.styles.numbers import BUILTIN_FORMATS

from fullcite import InputError
from fullcite.cli.files import read_document
from tests.cli.kit import run, write

FILES = Path(__file__).parent / "files"
ACCOUNTING = '_("$"* #,##0_);_("$"* \\(#,##0\\);_("$"* "-"??_);_(@_)'


def sheet_of(*rows):
    sheet = Workbook().active
    for row in rows:
        sheet.append(row)
    return sheet


def read(name):
    return read_document(Path(name), "utf-8")


def saved(sheet):
    sheet.parent.save("a.xlsx")
    return read("a.xlsx")


def lines(document):
    return [line for part in document.parts for line in part.text.split("\n") if line]


def csv(text):
    write({"a.csv": text})
    return lines(read("a.csv"))


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        (0.125, "0.0%", "12.5%"),
        (2.675, "0.00", "2.68"),
        (-350, ACCOUNTING, "$(350)"),
        (-1350, BUILTIN_FORMATS[44], "$(1,350.00)"),
        (-350, "0;[Red]0", "-350"),
        (1234567, '#,##0.0,,"M"', "1.2M"),
        (1250.5, "#,##0.00\\ [$€-407]", "1,250.50 €"),
        (0.1 + 0.2, "General", "0.3"),
        (123456789012, "General", "123456789012"),
        (123, "00000", "00123"),
        (7, ";;;", ""),
        (True, "General", "TRUE"),
        ("#DIV/0!", "General", "#DIV/0!"),
        (date(2024, 3, 4), "mm-dd-yy", "2024-03-04"),
        (date(2024, 3, 4), "d mmm yyyy", "4 Mar 2024"),
        (time(14, 30), "h:mm AM/PM", "2:30 PM"),
        (timedelta(hours=37.5), "[h]:mm", "37:30"),
        ("a|b\nc", "General", "a\\|b c"),
        (CellRichText("$480", TextBlock(InlineFont(vertAlign="superscript"), "2")), "General", "$480^2"),
        (CellRichText(TextBlock(InlineFont(strike=True), "30"), "25"), "General", "25"),
    ],
    ids=str,
)
def test_a_cell_is_read_in_its_number_format(value, code, shown):
    sheet = sheet_of(["Item", "Value", "By"], ["One", value, "Ann"])
    sheet["B2"].number_format = code
    assert lines(saved(sheet))[-1] == f"| One | {shown} | Ann |"


def test_a_statement_keeps_its_title_merged_headers_sections_and_row_numbers():
    sheet = sheet_of(
        ["Income statement"],
        ["$ in millions"],
        [],
        [None, "Year ended 30 June"],
        ["Segment", 2024, None, 2023],
        [None, "H1", "H2", "H1", "H2"],
        ["Sales"],
        ["North", 10, 11, 8, 9],
        [],
        ["Costs"],
        ["North", 4, 5, 3, 2],
        ["Source: our books."],
        [],
        ["Office", "Staff"],
        ["Rome", 12],
    )
    for area in ("A1:E1", "B4:E4", "A5:A6", "B5:C5", "D5:E5", "A7:E7"):
        sheet.merge_cells(area)
    sheet.title = "Results"
    [part] = saved(sheet).parts
    year = "Year ended 30 June"
    assert part.section == "Results"
    assert [pair for pair in zip(part.lines, part.text.split("\n"), strict=True) if pair[1]] == [
        (1, "Income statement"),
        (2, "$ in millions"),
        (4, f"| Segment | {year} 2024 H1 | {year} 2024 H2 | {year} 2023 H1 | {year} 2023 H2 |"),
        (4, "| --- | --- | --- | --- | --- |"),
        (7, "| Sales |  |  |  |  |"),
        (8, "| North | 10 | 11 | 8 | 9 |"),
        (10, "| Costs |  |  |  |  |"),
        (11, "| North | 4 | 5 | 3 | 2 |"),
        (12, "Source: our books."),
        (14, "| Office | Staff |"),
        (14, "| --- | --- |"),
        (15, "| Rome | 12 |"),
    ]


def test_what_a_workbook_hides_is_not_read():
    sheet = sheet_of(["City", "x", "y", "Cap"], ["Rome", 1, 2, 150], ["Oslo", 3, 4, 190], ["Bern", 5, 6, 99])
    sheet.column_dimensions.group("B", "C", hidden=True)
    sheet.row_dimensions[3].hidden = True
    sheet["D2"].comment = Comment("Really 900", "Ann")
    sheet["D4"].font = Font(strike=True)
    sheet["XFD1048576"].font = Font(bold=True)
    for state in ("hidden", "veryHidden"):
        other = sheet.parent.create_sheet()
        other.sheet_state, other["A1"] = state, "Salaries"
    document = saved(sheet)
    assert lines(document) == ["| City | Cap |", "| --- | --- |", "| Rome | 150 |", "| Bern |  |"]
    assert document.notes == ["sheet “Sheet” has hidden rows or columns, which were not read."]


def test_a_formula_gives_its_stored_result_and_is_named_without_one():
    """LibreOffice saved the file."""
    document = read(FILES / "budget.xlsx")
    assert (lines(document)[-1], document.notes) == ("| Total | $1,550 | 100.0% |", [])
    document = saved(sheet_of(["Item", "Cost"], ["Rent", 5], ["Total", "=SUM(B2:B2)"]))
    assert lines(document)[-1] == "| Total |  |"
    assert "no stored result, such as Sheet!B3" in document.notes[0]


TABLE = ["| City | Cap |", "| --- | --- |", "| Rome | 150 |", "| Oslo | 190 |"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("City,Cap\nRome,150\nOslo,190", TABLE),
        ('\ufeff"City"; "Cap"\r\n\r\nRome;150\r\n;\r\nOslo;190\r\n', TABLE),
        ("sep=;\nCity;Cap\nRome;150\nOslo;190", TABLE),
        (",City,,Cap,\n,Rome,,150,\n,Oslo,,190,", TABLE),
        ("Caps, in EUR\n\nCity\tCap\nRome\t150\nOslo\t190", ["Caps, in EUR", *TABLE]),
        ("City;Cap\nRome;1,5\nOslo;2,5", [*TABLE[:2], "| Rome | 1,5 |", "| Oslo | 2,5 |"]),
        ('City,Cap\n"Rome,\nItaly","1,500"', [*TABLE[:2], "| Rome, Italy | 1,500 |"]),
        ("Rome,150\nOslo,190", TABLE[2:]),
        ("Cap\n1,5\n2,5\n", ["Cap", "1,5", "2,5"]),
        (
            ",2024,,2023,\nCity,H1,H2,H1,H2\nRome,1,2,3,4",
            [
                "| City | 2024 H1 | 2024 H2 | 2023 H1 | 2023 H2 |",
                "|" + " --- |" * 5,
                "| Rome | 1 | 2 | 3 | 4 |",
            ],
        ),
        (
            ",Basic,Pro\nSupport,Mail,Phone\nSeats,1,5",
            ["|  | Basic | Pro |", "| --- | --- | --- |", "| Support | Mail | Phone |", "| Seats | 1 | 5 |"],
        ),
        (
            "Exported by,Ann\n\nCity,Cap,Note\nRome,150,\n\nOslo,n/a,closed\nBern,99,",
            [
                *("| Exported by | Ann |", "| City | Cap | Note |", "| --- | --- | --- |"),
                *("| Rome | 150 |  |", "| Oslo | n/a | closed |", "| Bern | 99 |  |"),
            ],
        ),
        (
            "City,Cap,Meals\n,EUR,-\nRome,150,40",
            ["| City | Cap EUR | Meals |", "|" + " --- |" * 3, "| Rome | 150 | 40 |"],
        ),
        (
            "Year,2024,,2023,\nCity,H1,H2,H1,H2\nRome,1,2,3,4",
            [
                "| Year City | 2024 H1 | 2024 H2 | 2023 H1 | 2023 H2 |",
                "|" + " --- |" * 5,
                "| Rome | 1 | 2 | 3 | 4 |",
            ],
        ),
    ],
    ids=range(14),
)
def test_csv_as_people_save_it(text, expected):
    assert csv(text) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("City,Cap,Year\nRome,150,2024\nOslo,1,900,2024\nBern,99,2024", "line 3 has 4 values"),
        ("City,Cap\nRome,1,500\nOslo,1,900\nBern,99", "line 2 has 3 values"),
        ('City,Cap\n"Rome,150\nOslo,190', "quotation mark at line 2"),
    ],
)
def test_csv_whose_columns_would_shift_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        csv(text)


def docx(body):
    """The sample's styles and numbering, with another body."""
    with ZipFile(FILES / "policy.docx") as sample, ZipFile("a.docx", "w") as made:
        for name in sample.namelist():
            xml = sample.read(name).decode()
            if name == "word/document.xml":
                xml = f"{xml.partition('<w:body>')[0]}<w:body>{body}</w:body></w:document>"
            made.writestr(name, xml)
    return lines(read("a.docx"))


def words(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def test_a_word_document_is_read_with_its_changes_accepted():
    """LibreOffice saved it, with a deletion, a comment, a footnote, a running header and merged cells."""
    assert [(part.section, part.text) for part in read(FILES / "policy.docx").parts] == [
        ("Travel > Leave", "Staff get 25 days of leave.[1]\n\n- Ask early.\n- Tell your lead."),
        (
            "Travel > Hotels",
            "Caps in EUR\n\n| City | Hotel 2023 | Hotel 2024 |\n| --- | --- | --- |\n"
            "| Rome | 140 | 150 |\n| Oslo | 180 | 190 |",
        ),
        ("Notes", "1. Part-time staff get less."),
    ]


@pytest.mark.parametrize(
    ("properties", "text"),
    [
        ("<w:vanish/>", "$480"),
        ("<w:dstrike/>", "$480"),
        ('<w:vanish w:val="0"/>', "$4802"),
        ('<w:vertAlign w:val="superscript"/>', "$480^2"),
    ],
)
def test_hidden_struck_and_raised_words(properties, text):
    assert docx(f"<w:p>{words('$480')}{words(2, properties)}</w:p>") == [text]


def test_a_row_that_starts_late_stays_under_its_columns():
    def row(*cells):
        return "".join(f"<w:tc><w:p>{words(cell)}</w:p></w:tc>" for cell in cells)

    late = f'<w:tr><w:trPr><w:gridBefore w:val="1"/></w:trPr>{row(2023, 2024)}</w:tr>'
    assert docx(f"<w:tbl>{late}<w:tr>{row('Rome', 140, 150)}</w:tr></w:tbl>")[0] == "| | 2023 | 2024 |"


@pytest.mark.parametrize("name", ["a.docx", "a.xlsx"])
def test_an_office_file_that_cannot_be_read_says_why(name, monkeypatch):
    for content, cause in [(b"", "empty"), (b"PK", "damaged"), (b"\xd0\xcf\x11\xe0", "encrypted")]:
        write({name: content})
        with pytest.raises(InputError, match=cause):
            read(name)
    with ZipFile(name, "w", ZIP_DEFLATED) as archive:
        archive.writestr("a.xml", " " * 2_000_000)
    with pytest.raises(InputError, match="damaged"):
        read(name)
    for library in ("mammoth", "openpyxl"):
        monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(InputError, match="its extra `office`"):
        read(name)
    monkeypatch.setattr("fullcite.cli.formats.office.MAX_XML_BYTES", 10**6)
    with pytest.raises(InputError, match="unpacks to more than 1 MB"):
        read(name)


def test_a_quote_from_a_sheet_names_its_row(server):
    server.reply = "Travel costs $350."
    options = ["--base-url", server.url, "--model", "m", "--verifier", "none", "--strategy", "posthoc"]
    assert (
        "budget.xlsx:5, Costs" in run("ask", "What does travel cost?", FILES / "budget.xlsx", *options).stdout
    )
