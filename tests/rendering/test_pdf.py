"""A whole answer with its PDFs: the JSON, the page, the annotated copy and the command line."""

import io
import json
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import jsonschema
import numpy as np
import pypdfium2 as pdfium
import pytest
from PIL import Image
from playwright.sync_api import expect

from fullcite import CitedAnswer, InputError, Pdf, json_schema
from fullcite.rendering.html import view
from tests.cli.kit import run
from tests.rendering.answers import TRAVEL, answer_of, quote
from tests.rendering.pdfs import ANSWER, CHUNK, HANDBOOK, RULES, cells, pdf
from tests.servers.mock_server import MockServer

LOCKED = Path(__file__).parents[1] / "cli" / "files" / "locked.pdf"
TURNS = ["", "/Rotate 90/CropBox[20 300 500 760]", "/Rotate 180", "/Rotate 270/CropBox[20 300 500 760]"]


def test_the_json_carries_the_rectangles():
    marked = ANSWER.with_highlights(HANDBOOK)
    assert cells(marked.citations[0].highlights) == [(2, 0, 10, 26)]
    assert cells(marked.claims[1].conflicts[0].highlights) == [(2, 22, 11, 28)]
    stored = marked.to_json(offsets="utf-16")
    jsonschema.validate(json.loads(stored), json_schema())
    assert CitedAnswer.from_json(stored) == marked
    assert ANSWER.citations[0].highlights == ()


def test_links_open_the_physical_page():
    assert "handbook.pdf#page=2)" in ANSWER.with_highlights(HANDBOOK).to_markdown()
    assert set(re.findall(r'handbook\.pdf([^"]*)"', ANSWER.to_html(pdf=HANDBOOK))) == {"#page=2"}


def test_only_the_files_that_the_caller_names_are_opened(tmp_path):
    (path := tmp_path / "handbook.pdf").write_bytes(HANDBOOK)
    chunk = CHUNK.model_copy(update={"metadata": {"source": str(path)}, "url": path.as_uri()})
    claim = ("Both.", "supported", [quote(chunk, "25 days"), quote(TRAVEL, "Hotel stays")])
    answer = answer_of("Both.", claim, sources=[chunk, TRAVEL])
    assert "<image" not in answer.to_html()
    marked = answer.with_highlights(lambda source: source.metadata.get("source"))
    assert ([len(c.highlights) for c in marked.citations], marked.warnings) == ([1, 0], [])
    [warning] = answer.with_highlights(path).with_highlights(path).warnings
    assert "“Hotel stays” of Travel and expenses was not found" in warning


@pytest.mark.parametrize(
    ("file", "message"),
    [
        ("missing.pdf", "There is no file missing.pdf"),
        (b"<html>", "damaged, or is not a PDF"),
        (LOCKED, "encrypted.*password="),
        (io.BytesIO(HANDBOOK), "its path or its bytes"),
    ],
)
def test_a_file_that_cannot_be_read(file, message):
    with pytest.raises(InputError, match=message):
        ANSWER.with_highlights(file)


def test_threads_share_an_open_file_until_its_owner_closes_it():
    with Pdf(HANDBOOK) as opened, ThreadPoolExecutor(4) as pool:
        pages = set(pool.map(lambda file: ANSWER.to_html(pdf=file), [opened, HANDBOOK] * 6))
    assert len(pages) == 1
    with pytest.raises(InputError, match="closed"):
        ANSWER.with_highlights(opened)


def ink(image):
    """The share of dark pixels under the yellow, and under the red."""
    pixels = np.asarray(image.convert("RGB")).astype(int)
    red, green, blue = pixels.transpose(2, 0, 1)
    counts = []
    for tinted in ((green - blue > 60) & (red > 240), (red - green > 30) & (green - blue < 20) & (red > 240)):
        rows, columns = np.nonzero(tinted)
        under = red[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
        counts.append(float((under < 160).mean()))
    return counts


@pytest.mark.parametrize("page", TURNS)
def test_the_copy_has_an_annotation_over_each_quote(page):
    with Pdf(pdf("Contents", RULES, page=page)) as opened:
        ANSWER.to_pdf(opened)
        copy = pdfium.PdfDocument(saved := ANSWER.to_pdf(opened))
    assert [pdfium.raw.FPDFPage_GetAnnotCount(own) for own in copy] == [0, 2]
    assert saved.count(b"/Subtype/Highlight") == 2
    assert set(copy[1].get_textpage().get_text_range().split()) == set(RULES.split())
    assert all(0.03 < share < 0.4 for share in ink(copy[1].render(scale=2).to_pil()))


def test_the_copy_of_the_wrong_file_is_refused():
    with pytest.raises(InputError, match="None of the quotes"):
        ANSWER.to_pdf(pdf("Another book."))
    with pytest.raises(InputError, match="no source 'pay'"):
        ANSWER.to_pdf(HANDBOOK, doc_ids=["pay"])
    assert b"/Highlight" not in ANSWER.to_pdf(HANDBOOK, doc_ids=[])


@pytest.mark.parametrize("page", TURNS)
def test_the_page_marks_the_words_in_its_pictures(show, page):
    shown = show(ANSWER.to_html(pdf=pdf("Contents", RULES, page=page)), height=1400)
    expect(shown.locator("figcaption").first).to_have_text("Page 2 of the PDF")
    for spot in shown.locator(".fc-spot").all():
        dark = np.asarray(Image.open(io.BytesIO(spot.screenshot())).convert("RGB"))[3:-3, 3:-3, 0] < 160
        assert 0.03 < dark.mean() < 0.5


def test_a_marker_and_its_spot_lead_to_each_other(show):
    shown = show(ANSWER.to_html(pdf=HANDBOOK))
    assert [int(image.get_attribute("height")) < 160 for image in shown.locator("image").all()] == [True] * 2
    shown.get_by_label("Source 1, supported").click()
    expect(shown.locator(".fc-spot.fc-lit:not(.fc-against)")).to_be_in_viewport()
    shown.locator(".fc-spot.fc-against").click()
    expect(shown.locator(".fc-card:visible")).to_contain_text("Contradicted")


def test_the_pictures_have_a_limit(monkeypatch):
    first = re.search(r'href="(data:[^"]*)', ANSWER.to_html(pdf=HANDBOOK))[1]
    monkeypatch.setattr(view, "_PICTURES_IN_ALL", len(first))
    html = ANSWER.to_html(pdf=HANDBOOK)
    assert (html.count("<image"), "No room for more pictures" in html) == (1, True)


def test_the_commands_mark_the_pdfs_that_they_read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("handbook.PDF").write_bytes(HANDBOOK)
    options = ("--verifier", "none", "--json", "--html", "out.html")
    with MockServer() as server:
        server.reply = "Hotels are capped at 150 EUR."
        asked = run(
            "ask", "Hotels?", "handbook.PDF", "--base-url", server.url, "--model", "m", *options
        ).stdout
    assert "<image" in Path("out.html").read_text("utf-8")
    checked = run("check", "-", "handbook.PDF", *options, input=server.reply).stdout
    assert "<image" in Path("out.html").read_text("utf-8")
    for printed in (asked, checked):
        assert cells(CitedAnswer.from_json(printed).citations[0].highlights) == [(2, 22, 0, 29)]

    # Stored JSON names the file, and that is not enough to have it opened.
    assert "handbook.PDF" in run("check", "-", *options, input=checked).stdout
    assert "<image" not in Path("out.html").read_text("utf-8")
