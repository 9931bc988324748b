"""The page, used as a reader would use it."""

import re

import pytest
from playwright.sync_api import expect

from fullcite import Citation, Citer, Source, Status
from tests.rendering.answers import (
    answer_of,
    each_sentence,
    every_status,
    large,
    quote,
    right_to_left,
    with_faults,
    with_formatting,
)
from tests.rendering.hostile import ATTACKS

PHONE = {"width": 320, "height": 640, "has_touch": True, "is_mobile": True}


def card(page):
    return page.locator(".fc-card:visible")


def lit(page):
    return "".join(page.locator(".fc-text mark.fc-lit").all_text_contents())


def test_hovering_shows_the_quote_in_its_sentence(show):
    page = show(every_status().to_html())
    expect(card(page)).to_have_count(0)
    page.get_by_label("Source 1, supported").hover()
    expect(card(page).locator(".fc-quote")).to_have_text(
        "Full-time staff get 25 days of paid annual leave per year."
    )
    expect(card(page).locator("mark")).to_have_text("25 days of paid annual leave")
    expect(card(page)).to_contain_text("Annual leave policyAllowance · effective 2024-03-01")
    link = card(page).get_by_role("link")
    link.hover()
    assert link.get_attribute("href").endswith("/leave#:~:text=25%20days%20of%20paid%20annual%20leave")
    page.get_by_role("heading", level=1).hover()
    expect(card(page)).to_have_count(0)

    page.get_by_label("Source 2, not verified").hover()
    expect(card(page)).to_contain_text("page 4")
    assert card(page).get_by_role("link").get_attribute("href").endswith("travel.pdf#page=4")


def test_a_flags_card_gives_its_fault_and_doubt_has_a_question_mark(show):
    page = show(with_faults().to_html())
    assert page.locator(".fc-marker").all_text_contents()[:3] == ["1?", "2?", "not verified"]
    assert page.locator(".fc-prose .fc-fault").all_text_contents() == ["tax-free", "200 EUR", "bar"]
    page.get_by_role("link", name="unsupported").hover()
    expect(card(page).locator(".fc-reason")).to_have_text("bar The source has meals.")
    expect(card(page)).to_contain_text("The nearest words in the sources")
    expect(card(page).locator("mark")).to_have_text("The meal allowance")


def test_each_status_has_its_own_icon_and_words(show):
    page = show(every_status().to_html())
    markers = page.locator(".fc-marker")
    assert markers.all_text_contents() == [
        *("1", "1partly supported", "contradicted", "2", "sources disagree", "2", "unsupported")
    ]
    shapes = "uses => uses.map(use => document.querySelector(use.href.baseVal).innerHTML)"
    assert len(set(markers.locator("use").evaluate_all(shapes))) == 6
    page.get_by_role("link", name="sources disagree").click()
    expect(card(page)).to_contain_text("From May, hotel stays are capped at 120 EUR per night.")
    assert lit(page) == "capped at 120 EUR per night"
    page.get_by_role("button", name="1 unsupported").click()
    expect(card(page)).to_contain_text("No words in the sources")


def test_a_refusal_says_so_and_offers_no_near_miss(show):
    citer = Citer(lambda messages: "The gym is free.", verifier=None)
    page = show(citer.answer("Is the gym free?", [Source(title="Hotels", text="Hotels cost 9.")]).to_html())
    expect(page.get_by_role("note")).to_contain_text("No answer: nothing could be verified")
    assert not re.search("The gym is free|Hotels", page.inner_text("body"))


def test_overlapping_highlights_light_up_apart(show):
    source = Source(id="a", text="😀é <b> Pay is weekly, in euros.")
    claims = [
        ("Weekly.", "supported", [quote(source, "Pay is weekly")]),
        ("Euros.", "supported", [quote(source, "weekly, in euros")]),
    ]
    page = show(answer_of("Weekly. Euros.", *claims, sources=[source]).to_html())
    assert page.text_content(".fc-text") == source.text
    for index, words in enumerate(("Pay is weekly", "weekly, in euros")):
        page.locator(".fc-marker").nth(index).click()
        assert lit(page) == words
    # The shared word leads back to each of its claims in turn.
    for claim in ("Weekly.", "Euros."):
        page.locator(".fc-overlap").click()
        expect(page.locator(".fc-claim.fc-lit")).to_have_text(claim)


def test_a_click_scrolls_the_source_and_not_the_answer(show):
    answer = large(sources=3, size=300_000, claims=90)
    page = show(answer.to_html())
    for index in (2, 89, 0):
        marker = page.locator(".fc-marker").nth(index)
        marker.scroll_into_view_if_needed()
        before = marker.bounding_box()
        marker.click()
        assert lit(page) == answer.claims[index].citations[0].snippet
        expect(page.locator(".fc-text mark.fc-lit")).to_be_in_viewport(ratio=0.9)
        expect(card(page)).to_be_in_viewport(ratio=0.99)
        assert marker.bounding_box() == before


def test_the_keyboard_alone(show):
    page = show(large(sources=2, size=50_000, claims=2).to_html())
    for key in ("Tab", "Tab", "Tab"):  # The count of statuses, then each marker.
        page.keyboard.press(key)
    expect(card(page)).to_contain_text("doc-1")
    expect(page.locator(".fc-text mark.fc-lit")).not_to_be_in_viewport()
    page.keyboard.press("Enter")
    expect(page.locator(".fc-text mark.fc-lit")).to_be_in_viewport()

    page = show(every_status().to_html())
    marker = page.get_by_label("Source 1, supported")
    page.get_by_role("button", name="where sources disagree").focus()
    page.keyboard.press("Tab")
    page.keyboard.press("Tab")
    expect(card(page).get_by_role("link")).to_be_focused()
    page.keyboard.press("Escape")
    expect(card(page)).to_have_count(0)
    expect(marker).to_be_focused()


def test_a_phone(show):
    page = show(with_formatting().to_html(), **PHONE)
    marker = page.get_by_label("Source 2, supported").nth(1)  # In the table.
    marker.tap()
    expect(card(page)).to_be_in_viewport(ratio=0.99)
    page.get_by_role("button", name="Show in the source").tap()
    expect(page.locator(".fc-text mark.fc-lit")).to_be_in_viewport()
    assert lit(page) == "150 EUR"
    page.get_by_role("button", name="Back to the answer").tap()
    expect(marker).to_be_in_viewport()

    word = "W" * 200
    source = Source(id="a", title=word, section=word, text=word, url="https://example.org")
    text = f"{word}\n\n```\n{word}\n```\n\n|a|b|\n|-|-|\n|{word}|c|"
    wide = each_sentence(text, "partial", [quote(source, word)], sources=[source], question=word)
    assert show(wide.to_html(), **PHONE).evaluate("document.documentElement.scrollWidth") == 320


def test_right_to_left(show):
    page = show(right_to_left().to_html())
    # The paragraph opens with a Latin name, and still runs from the right.
    claim, marker = (page.locator(part).first.bounding_box() for part in (".fc-claim", ".fc-marker"))
    assert marker["x"] + marker["width"] <= claim["x"]
    directions = page.locator(".fc-text").evaluate_all("all => all.map(e => getComputedStyle(e).direction)")
    assert directions == ["ltr", "rtl"]
    page.locator(".fc-marker").first.click()
    assert lit(page) == "25 يومًا من الإجازة"


CONTRASTS = """() => {
  const channels = (colour) => colour.match(/[\\d.]+/g).map(Number);
  const light = (colour) => channels(colour).slice(0, 3)
    .map((c) => (c /= 255) <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4)
    .reduce((sum, c, i) => sum + c * [0.2126, 0.7152, 0.0722][i], 0.05);
  const behind = (element) => {
    const colour = getComputedStyle(element).backgroundColor;
    return channels(colour)[3] === 0 ? behind(element.parentElement) : light(colour);
  };
  const hasText = (element) => [...element.childNodes].some((node) => node.data?.trim());
  const ratios = [...document.querySelectorAll(".fullcite *")].filter(hasText)
    .map((element) => light(getComputedStyle(element).color) / behind(element));
  return [behind(document.body), Math.min(...ratios.map((ratio) => Math.max(ratio, 1 / ratio)))];
}"""


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_all_text_has_enough_contrast(show, scheme):
    page = show(every_status().to_html())
    page.emulate_media(color_scheme=scheme)
    for index in (0, 2):
        page.locator(".fc-marker").nth(index).dispatch_event("click")
        background, least = page.evaluate(CONTRASTS)
        assert (background < 0.5) == (scheme == "dark")
        assert least >= 4.5


def test_without_scripts_markers_are_links(show):
    page = show(large(sources=2, size=50_000, claims=2).to_html(), java_script_enabled=False)
    page.get_by_label("Source 2, supported").click()
    expect(page.locator("mark:target")).to_be_in_viewport()


@pytest.mark.parametrize("with_policy", [True, False], ids=["as written", "without its policy"])
def test_hostile_text_stays_text(show, with_policy):
    sources = [
        Source(id=text, text=text, title=text, section=text, page=text, url=f"{scheme}{text}")
        for text, scheme in zip(ATTACKS, ["javascript:", "https://example.org/"] * len(ATTACKS), strict=False)
    ]
    everything = "\n\n".join(ATTACKS)
    # Deep nesting turns Markdown off, so it gets a page of its own.
    for text in (everything, "\n\n".join(attack for attack in ATTACKS if "deep" not in attack)):
        answer = each_sentence(
            text, sources=sources, question=everything, verifier=ATTACKS[2], warnings=ATTACKS
        )
        quotes = [quote(source, source.text) for source in sources[:-2]]
        answer.claims[0] = answer.claims[0].model_copy(
            update={"status": Status.PARTIAL, "citations": quotes[1:], "conflicts": quotes[:1]}
        )
        html = answer.to_html()
        page = show(html if with_policy else re.sub('<meta http-equiv="Content-Security-Policy".*', "", html))
        page.locator(".fc-marker").first.dispatch_event("click")
        assert page.evaluate("window.ran") is None
        assert page.locator("body :is(img, iframe, link, meta, style, [onload], [onerror])").count() == 0
        assert page.locator("script").count() == 1
        addresses = page.locator("a[href]").evaluate_all("all => all.map(a => a.getAttribute('href'))")
        assert all(address.startswith(("#fc", "https://example.org")) for address in addresses)
        assert ATTACKS[0] in page.inner_text(".fc-prose")
        assert ATTACKS[1] in page.locator(".fc-text").all_text_contents()


def test_the_link_opens_the_original_at_the_passage(show, tmp_path):
    original, words = tmp_path / "page-original.html", "Part-time staff, too, ask HR."
    paragraphs = [f"For cars: {words}", *["Filler."] * 100, f"For bikes: {words}", *["Filler."] * 100]
    original.write_text("".join(f"<p>{paragraph}</p>" for paragraph in paragraphs))
    source = Source(id="a", text="\n".join(paragraphs), url=original.as_uri())
    start = source.text.rindex(words)
    claim = ("Ask HR.", "supported", [Citation.of(source, start + 2, start + len(words) - 2, "exact")])
    page = show(answer_of("Ask HR.", claim, sources=[source]).to_html())
    page.locator(".fc-marker").hover()
    with page.context.expect_page() as opened:
        card(page).get_by_role("link").click()
    expect(opened.value.get_by_text("For bikes")).to_be_in_viewport()
    opened.value.close()


NOTEBOOK = """<!doctype html><meta charset="utf-8"><body><h1 id="own">Notes <a href="#own">here</a></h1>
<mark>mine</mark><button>Run</button><footer><p>End</p></footer><div id="output"></div>"""
OWN_STYLES = """() => [...document.querySelectorAll("html, body, body > :not(#output), h1 a")].map((own) => {
  const style = getComputedStyle(own);
  return [style.font, style.color, style.background, style.margin, style.padding, style.colorScheme];
})"""
# As a notebook adds an output: the markup first, then its scripts.
DISPLAY = """(html) => {
  const cell = document.querySelector("#output").appendChild(document.createElement("section"));
  cell.innerHTML = html;
  for (const old of cell.querySelectorAll("script")) {
    old.replaceWith(Object.assign(document.createElement("script"), { textContent: old.textContent }));
  }
}"""


@pytest.mark.parametrize("framed", [True, False], ids=["the answer as output", "HTML(answer.to_html())"])
def test_answers_in_one_notebook_leave_each_other_and_the_notebook_alone(show, framed):
    page = show(NOTEBOOK, height=2400)
    styles = page.evaluate(OWN_STYLES)
    for answer in (every_status(), right_to_left(), every_status()):
        html = answer._repr_html_() if framed else answer.to_html()
        # Outside a page's head, browsers ignore the policy and say so in the console.
        page.evaluate(DISPLAY, html if framed else re.sub("<meta http-equiv.*", "", html))
    cells = [page.locator("#output > section").nth(index) for index in range(3)]
    cells = [cell.frame_locator("iframe") for cell in cells] if framed else cells
    cells[2].get_by_label("Source 2, supported").click()
    expect(card(cells[2])).to_contain_text("Hotel stays")
    assert [lit(cell) for cell in cells] == ["", "", "Hotel stays are capped at 150 EUR per night."]
    assert page.evaluate(OWN_STYLES) == styles
    assert "#" not in page.url
