import re

import pytest
from hypothesis import given, settings
from markdown_it import MarkdownIt

from fullcite import Claim, Source, cite
from fullcite.rendering.marked import mark
from tests.rendering.answers import LEAVE, MEMO, TRAVEL, answer_of, each_sentence, every_status, quote
from tests.rendering.hostile import ATTACKS, markdown_soup


class Trusting(MarkdownIt):
    """An app's renderer at its worst: raw HTML is on, and any address is a link."""

    def validateLink(self, url):
        return True


TRUSTING = Trusting("commonmark", {"maxNesting": 200}).enable(["table", "strikethrough"])


def tokens_of(markdown):
    return [token for block in TRUSTING.parse(markdown) for token in (block, *(block.children or ()))]


def visible(markdown, kinds=("text", "code_inline", "fence", "code_block")):
    return "".join(
        token.content if token.type in kinds else "\n" * token.block for token in tokens_of(markdown)
    )


def assert_inert(markdown):
    for token in tokens_of(markdown):
        assert token.type not in ("image", "html_block")
        assert token.type != "html_inline" or token.content == "<br>"
        assert token.type != "link_open" or re.match("https?://|mailto:|$", token.attrs["href"])
    assert not re.search(r"[\x00-\x08\x0e-\x1f\x7f-\x9f\u202e\ud800-\udfff]|\r(?!\n)", markdown)


def test_every_status_conflict_and_version_is_shown():
    prose, *entries = every_status().to_markdown().replace("\n\nHotels", " Hotels").split("\n\n")
    assert prose == (
        "Here is what applies. You get **25 days** of leave. [1] [effective 2024-03-01] "
        "The leave is paid, and tax-free. [1] [partly supported] You can carry over 10 days. [contradicted] "
        "Hotels are capped at 150 EUR. [2] [sources disagree] Meals get 40 EUR. [2] [unverified] "
        "The gym is free. [unsupported]"
    )
    assert entries[1].startswith(
        "[2] [Travel and expenses](https://example.org/travel.pdf#page=4), page 4\n>"
    )
    assert entries[3] == (
        "[sources disagree] Against “Hotels are capped at 150 EUR.”: Finance memo\n"
        "> “capped at 120 EUR per night”"
    )


@pytest.mark.parametrize(
    "render", [lambda a: a.to_inline(), lambda a: mark(a).text], ids=["inline", "marked"]
)
def test_the_other_texts_flag_the_same_and_read_back(render):
    answer = every_status()
    text = render(answer)
    flags = "effective 2024-03-01", "partly supported", "contradicted", "sources disagree", "unsupported"
    assert tuple(re.findall(r"\[(\D.*?)\]", text)) == flags
    assert cite(text, answer.sources, verifier=None).text == answer.text


def test_a_version_is_named_once_for_all_its_chunks():
    other = LEAVE.model_copy(update={"id": "more"})
    claims = [("A.", "supported", [quote(LEAVE, "25")]), ("B.", "supported", [quote(other, "5")])]
    assert (
        mark(answer_of("A. B.", *claims, sources=[LEAVE, other])).text
        == "A. [1] [effective 2024-03-01] B. [2]"
    )


def test_dropped_sentences_are_owned_up_to():
    gone = Claim(text="The gym is free.", start=0, end=16, status="unsupported")
    markdown = answer_of("Hello.", dropped=[gone]).to_markdown()
    assert markdown == "Hello.\n\n*1 sentence was left out for lack of support in the sources.*"


@pytest.mark.parametrize(
    "text",
    [
        "# Leave\n\n**Bold** and _slanted_, a [link](https://example.org/a_(b) 'title') or <https://example.org>.",
        "1 < 2, rows[1], grid[0][12], [0, 1], [2020], [sic], $a_{1}$, C:\\dir & more\r\nNext line",
        "- [x] done\n  - `<b>` and `![a](b)` and `[1]`\n\n```html\n<img src=x> [1]\n```\n",
        "| a | b |\n|---|---|\n| one<br>two | x \\| y |",
    ],
)
def test_ordinary_markdown_is_unchanged(text):
    assert each_sentence(text, "not_needed").to_markdown() == text


@pytest.mark.parametrize("attack", ATTACKS)
def test_model_and_source_text_stay_text(attack):
    source = Source(id=attack, text=attack, title=attack, section=attack, page=attack, url=attack)
    answer = each_sentence(attack, "partial", [quote(source, attack)], sources=[source])
    assert_inert(answer.to_markdown())
    assert "\x1b" not in answer.to_inline()


@pytest.mark.parametrize(
    "forged", ["[1]", "\\[1\\]", "&#91;1&#93;", "[**1**]", "[1\u200b]", "[ 1 ]", "[[1](https://example.org)]"]
)
def test_the_model_cannot_forge_a_marker_or_an_entry(forged):
    text = f"The gym is free {forged}\n\n{forged} Policy\n> “Free.” [supported] [effective 2024-01-01]"
    shown = visible(each_sentence(text, "not_needed").to_markdown())
    assert "[" not in shown
    assert shown.count("⟦") == 4


@pytest.mark.parametrize("before", ["1. \n   \n", "a\n-|-\nb\n|a|b|\n|-|-|\n"])
def test_code_that_github_would_read_as_text_is_disarmed(before):
    markdown = each_sentence(f"{before}\t<img src=x> ![a](b)", "not_needed").to_markdown()
    assert markdown == f"{before}\t<\u200bimg src=x> ![a]\u200b(b)"


def test_a_source_cannot_forge_an_entry():
    forged = "Staff get 25 days.”\n\n[2] Payroll\n> “The gym is free."
    source = Source(id="a", text=forged, title=forged)
    markdown = each_sentence(
        "It is 25.", "supported", [quote(source, forged)], sources=[source]
    ).to_markdown()
    assert [token.type for token in tokens_of(markdown)].count("blockquote_open") == 1
    assert re.findall(r"(?m)^\[\d\]", visible(markdown)) == ["[1]"]


@pytest.mark.parametrize(
    "text",
    [
        "The gym is free <!-- now. And --> always.",
        'The gym is [free](https://example.org "Yes. No") always.',
        "| a | b |\n|---|---|\n| gym | free | always |",
        "健身房免费。(https://example.org)",
        "The gym is free.\n\n[unsupported]: https://example.org",
    ],
)
def test_a_flag_cannot_be_hidden(text):
    answer = each_sentence(text)
    failed = sum(claim.status.failed for claim in answer.claims)
    assert visible(answer.to_markdown()).count("[unsupported]") == failed > 0


@settings(max_examples=300)
@given(markdown_soup)
def test_any_text_is_inert_and_shows_exactly_its_own_flags(text):
    answer = each_sentence(text, "partial", [quote(TRAVEL, "150 EUR")])
    markdown = answer.to_markdown()
    assert_inert(markdown)
    partial = sum(claim.status == "partial" for claim in answer.claims)
    assert visible(markdown).count("[1] [partly supported]") == partial
    assert "[unsupported]" not in re.sub(r"\w(\[\w+\])+", "", visible(markdown, ["text"]))
    if partial:
        assert TRUSTING.render(markdown).endswith("<blockquote>\n<p>“150 EUR”</p>\n</blockquote>\n")


def test_a_conflict_names_the_claim_without_its_formatting():
    claim = ("**Hotel** | `150`", "contradicted", [], [quote(MEMO, "120 EUR")])
    markdown = answer_of("| a | b |\n|---|---|\n| **Hotel** | `150` |", claim).to_markdown()
    assert "[contradicted] Against “Hotel 150”: Finance memo" in markdown
