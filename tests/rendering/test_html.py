"""The page's markup. test_browser.py tries it in Chromium."""

import re
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fullcite import Citation, Claim, Source
from fullcite.rendering.html.excerpts import in_its_sentence, passages
from tests.rendering.answers import LEAVE, TRAVEL, answer_of, each_sentence, large, quote, with_formatting
from tests.rendering.hostile import markdown_soup


class Prose(HTMLParser):
    """The answer's part of the page: its text, with each marker as «label»."""

    def __init__(self, answer):
        super().__init__()
        self.open, self.text, self.claims = [], "", {}
        page = answer.to_html()
        self.html = page[page.index('<div class="fc-prose"') : page.index("</div>\n</div>\n<footer>")]
        self.feed(self.html)

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        assert tag != "a" or re.match(r"https?://|mailto:|#fc|$", attrs.get("href", ""))
        if "fc-marker" in attrs.get("class", ""):
            assert "a" not in [tag for tag, _ in self.open]
            self.text += f"«{attrs['data-claim']}»"
        if tag in ("br", "hr"):
            self.text += " "
        else:
            self.open.append((tag, attrs))

    def handle_endtag(self, tag):
        assert self.open.pop()[0] == tag

    def handle_data(self, data):
        classes = {attrs.get("class", "").split(" ")[0]: attrs for _, attrs in self.open}
        if not classes.keys() & {"fc-anchor", "fc-version"}:
            self.text += data
        if claim := classes.get("fc-claim"):
            self.claims[int(claim["data-claim"])] = self.claims.get(int(claim["data-claim"]), "") + data


def test_markers_follow_their_claims_through_emphasis_links_lists_and_tables():
    prose = Prose(with_formatting())
    assert " ".join(prose.text.split()) == (
        "Leave You get 25 days.«0» You carry over 5.«1» See the policy.«2» It says 25.«3» "
        "Ask for 25 days«4»«4» Carry over 5«5» The gym is free«6» Item Cap Hotel 150 EUR«7» "
        "Taxi a|b 30 EUR«8» days = rows[1] # <b> Hotels cost up to 150 EUR.«9»"
    )
    assert (prose.claims[2], prose.claims[3], prose.claims[7]) == (
        "See the policy.",
        "It says 25.",
        "Hotel150 EUR",
    )
    assert prose.html.count("<strong>") == 1


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ('**"Quoted" first.** Then *more*.', '"Quoted" first.«0» Then more.«1»'),
        ("**年假：**25天。健身房免费。", "年假：25天。«0»健身房免费。«1»"),
        ("One is free.\r\nTwo is &lt;free&gt; \\*.\r\n", "One is free.«0» Two is <free> *.«1»"),
        ("It is ![a chart](https://example.org/a.png).", "It is Image: a chart.«0»"),
        ("😀 One is free. 😀 Two is free.", "😀 One is free.«0» 😀 Two is free.«1»"),
    ],
)
def test_markdown_as_models_write_it(text, shown):
    assert Prose(each_sentence(text)).text.strip() == shown


@pytest.mark.parametrize("text", ["---", "```", "```\ncode\n```", "    indented", "-"])
def test_a_claim_with_no_prose_to_stand_in_is_still_flagged(text):
    answer = answer_of(text, (text, "unsupported"))
    assert "«0»" in Prose(answer).text
    assert "[unsupported]" in answer.to_markdown()


@settings(max_examples=200)
@given(markdown_soup)
def test_any_text_is_well_formed_and_keeps_every_marker(text):
    answer = each_sentence(text, "supported", [quote(TRAVEL, "150 EUR")])
    prose = Prose(answer)
    cited = [str(index) for index, claim in enumerate(answer.claims) if claim.citations]
    assert sorted(re.findall(r"«(\d+)»", prose.text), key=int) == cited
    assert [tag for tag, _ in prose.open] == ["div"]
    assert not re.search("<(?:img|script|!--)", prose.html)


spans = st.lists(st.tuples(st.integers(0, 2999), st.integers(1, 300)), max_size=6)


@given(spans, spans, st.sampled_from([0, 150, 5000]))
def test_highlights_cover_exactly_their_quotes(cited, opposed, context):
    source = Source(id="a", text=("Some words. كلمات أخرى هنا\nLatin line 😀\n\n" * 100)[:3000])
    layers = [
        {Citation.of(source, start, min(start + size, 3000), "exact") for start, size in layer}
        for layer in (cited, opposed)
    ]
    at, covered = 0, set()
    for passage in passages(source.text, *map(list, layers), context):
        at += passage.skipped
        for piece in passage.pieces:
            assert (piece.start, piece.text) == (at, source.text[at : at + len(piece.text)])
            for offset in (at, at + len(piece.text) - 1):
                depths = [sum(c.start <= offset < c.end for c in layer) for layer in layers]
                assert depths == [piece.citations, piece.conflicts]
            covered.update(range(at, at := at + len(piece.text)))
    assert at == 3000
    assert all(covered.issuperset(range(c.start, c.end)) for layer in layers for c in layer)


def test_a_quote_is_shown_in_its_sentence():
    sentence = in_its_sentence(LEAVE.text, quote(LEAVE, "leave in proportion"))
    assert sentence[:3] == ("Part-time staff get ", "leave in proportion", " to their hours.")


def test_a_long_source_is_cut_to_the_text_around_its_quotes():
    answer = large(sources=4, size=2_500_000, claims=200)
    page = answer.to_html()
    assert len(page) < 800_000
    assert all(f">{citation.snippet}</mark>" in page for citation in answer.citations)
    assert "characters not shown" in page


def test_whole_sources_on_request():
    answer = large(sources=1, size=100_000, claims=1)
    last_line = answer.sources[0].text.splitlines()[-1]
    assert last_line not in answer.to_html()
    assert last_line in answer.to_html(whole_sources=True)


def test_the_page_holds_nothing_that_it_does_not_show():
    cited = LEAVE.model_copy(update={"metadata": {"token": "secret"}, "header": "secret"})
    unused = Source(id="b", title="Salaries", text="A secret.")
    page = answer_of(
        "It is 25.",
        ("It is 25.", "supported", [quote(cited, "25 days")]),
        sources=[cited, unused],
        raw_output="<think>secret</think>",
        verifier="/srv/secret/my-nli",
        dropped=[Claim(text="A secret.", start=0, end=9, status="unsupported")],
        omitted=[{"doc_id": "b", "reason": "older_version"}],
    ).to_html()
    assert "secret" not in page
    assert "<bdi>Salaries</bdi> (an older version)" in page
    assert "Checked by my-nli" in page


def test_a_notebook_saves_no_uncited_text():
    answer = answer_of("Hello.", sources=[Source(id="a", text="A secret.")])
    outputs = [answer._repr_html_(), answer._repr_mimebundle_(include=None, exclude=None)["text/plain"]]
    assert all("Hello." in output and "secret" not in output for output in outputs)
