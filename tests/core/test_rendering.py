from datetime import date

from markdown_it import MarkdownIt

from fullcite import Source, cite
from fullcite.rendering.marked import mark
from fullcite.rendering.portable import portable
from tests.fakes import HANDBOOK, HOTELS, LEAVE, WordVerifier


def checked(text, sources=HANDBOOK):
    return cite(text, sources, verifier=WordVerifier())


def test_numbers_follow_the_reading_order():
    answer = checked("Hotels are capped [2]. Staff get 25 days [1]. The gym is free.")
    assert mark(answer).sources == [HOTELS, LEAVE]
    assert answer.to_markdown() == (
        "Hotels are capped. [1] Staff get 25 days. [2] The gym is free. [unsupported]\n\n"
        f"[1] hotels\n> “{HOTELS.text}”\n\n[2] leave\n> “{LEAVE.text}”\n\n"
        "[unsupported] “The gym is free.”\n- “gym is free”: The sources do not say “gym is free”."
    )


def test_a_contradiction_shows_its_quote_but_not_as_support():
    markdown = checked("Staff get 40 days of leave [1].").to_markdown()
    assert markdown.startswith("Staff get 40 days of leave. [contradicted]\n\n[contradicted] “Staff get 40")
    assert "\n- “40”: " in markdown
    assert markdown.endswith(f"Against: leave\n> “{LEAVE.text}”")
    assert "[1]" not in markdown


def test_markers_stay_inside_table_cells():
    text = "| Who | What |\n|---|---|\n| Staff | 25 days [1] |"
    assert mark(checked(text)).text == text


def test_inline_reads_back():
    sources = [Source(id="my file, v[2]", text=LEAVE.text), HOTELS]
    answer = checked("Staff get 25 days. The gym is free.", sources)
    inline = answer.to_inline()
    assert (
        inline == f"Staff get 25 days. {{doc_id: my file, v[2], snippet: {LEAVE.text}}}"
        " The gym is free. [unsupported]"
    )
    again = checked(inline, sources)
    assert (again.text, again.citations[0].snippet, again.citations[0].method) == (
        answer.text,
        LEAVE.text,
        "exact",
    )


def test_link_page_and_version_reach_the_reader():
    versions = [
        Source(
            text=f"Staff get {days} days.",
            title="Leave",
            url="https://example.org/a (1).pdf",
            page=3,
            version_of="leave",
            effective_date=date(year, 1, 1),
        )
        for days, year in ((20, 2023), (25, 2024))
    ]
    markdown = checked("Staff get 25 days.", versions).to_markdown()
    assert markdown.startswith("Staff get 25 days. [1] [effective 2024-01-01]")
    assert "[Leave](https://example.org/a%20%281%29.pdf#page=3), page 3, effective 2024-01-01" in markdown


def test_source_text_stays_text():
    nasty = "Staff get <img src=x> ![a](https://example.org/a.png) [b](javascript:c) *25* `days`\x1b[2J &amp;"
    answer = checked(
        f"Staff get 25 days. {{doc_id: 1, snippet: {nasty}}}",
        [Source(text=nasty, title=nasty, url="javascript:x")],
    )
    html = MarkdownIt().render(answer.to_markdown())
    assert "&lt;img src=x&gt; ![a]" in html
    assert not any(part in html for part in ("<img", "<a", "<em", "<code", "\x1b"))


def test_code_that_was_cut_off_does_not_swallow_the_quotes():
    assert "<blockquote>" in MarkdownIt().render(checked("Staff get 25 days.\n```py\nx = ").to_markdown())


def test_portable_keeps_cited_sources_and_allowed_metadata():
    sources = [HOTELS, Source(text=LEAVE.text, header="internal", metadata={"team": "hr", "token": "secret"})]
    (source,) = portable(checked("Staff get 25 days.", sources), ["team"]).sources
    assert (source.text, source.header, source.metadata) == (LEAVE.text, None, {"team": "hr"})
