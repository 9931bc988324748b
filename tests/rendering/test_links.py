from urllib.parse import unquote

import pytest

from fullcite import Source
from fullcite.rendering.links import link_to
from tests.rendering.answers import quote

PAGE = "https://example.org/a"


@pytest.mark.parametrize(
    "url",
    [
        "javascript:alert(1)",
        " JavaScript:alert(1)",
        "java\nscript:alert(1)",
        "data:text/html,x",
        "//example.org/a",
        "file://example.org/share",
        "file:////example.org/share",
        "file:///\\example.org/share",
        "policy.pdf",
        "",
        None,
    ],
)
def test_an_unsafe_address_is_no_link(url):
    assert link_to(Source(text="x", url=url), files=True) is None


@pytest.mark.parametrize(
    ("url", "page", "link"),
    [
        ("https://example.org/a.pdf", 3, "https://example.org/a.pdf#page=3"),
        ("https://example.org/get?id=7#top", "3", "https://example.org/get?id=7#page=3"),
        ("https://example.org/a.pdf#page=5", 3, "https://example.org/a.pdf#page=5"),
        ("https://example.org/a.PDF?v=1", "iv", "https://example.org/a.PDF?v=1"),
        ("file:///docs/my%20plan.pdf", 2, "file:///docs/my%20plan.pdf#page=2"),
        ("./docs/a b.pdf", 2, "./docs/a%20b.pdf#page=2"),
        ("https://example.org/a.html", 2, "https://example.org/a.html#:~:text=25%20days"),
        ("https://example.org/a#leave", None, "https://example.org/a#leave:~:text=25%20days"),
        ("https://example.org/a#:~:text=old", None, "https://example.org/a#:~:text=25%20days"),
        ("https://user:key@example.org/a", None, "https://example.org/a#:~:text=25%20days"),
        ('/\\example.org/"<a>', None, "/%5Cexample.org/%22%3Ca%3E#:~:text=25%20days"),
    ],
)
def test_a_link_opens_at_the_page_or_the_words(url, page, link):
    source = Source(text="Staff get 25 days.", url=url, page=page)
    assert link_to(source, quote(source, "25 days"), files=True) == link


def test_only_the_page_links_to_local_files():
    assert link_to(Source(text="x", url="file:///docs/a.pdf")) is None


@pytest.mark.parametrize(
    ("text", "words", "directive"),
    [
        ("Part-time, R&D staff.", "Part-time, R&D", "Part%2Dtime%2C%20R%26D"),
        ("A budget of 1,200 euros.", "200 eur", "1%2C200%20euros"),
        (
            "- One is here\n- Two is **bold** there",
            "- One is here\n- Two is **bold** there",
            "One%20is%20here,there",
        ),
        (
            "See [the rules](https://example.org/b) now.",
            "See [the rules](https://example.org/b)",
            "See,the%20rules",
        ),
    ],
)
def test_the_words_are_given_as_a_page_shows_them(text, words, directive):
    source = Source(text=text, url=PAGE)
    assert link_to(source, quote(source, words)) == f"{PAGE}#:~:text={directive}"


def test_a_long_quote_is_given_by_its_ends():
    source = Source(text=" ".join(f"w{n}" for n in range(200)), url=PAGE)
    link = unquote(link_to(source, quote(source, source.text)))
    assert link.endswith("text=w0 w1 w2 w3 w4 w5,w194 w195 w196 w197 w198 w199")
