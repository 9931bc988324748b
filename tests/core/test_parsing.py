"""What models really write: markers, Markdown, code, reasoning blocks and cut-off output."""

import json
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fullcite import Source
from fullcite.parsing.names import SourceNames
from fullcite.parsing.parser import AnswerParser, Draft, Restart, unmark
from fullcite.parsing.structured import StructuredReader
from fullcite.text.speech import DECLINE
from fullcite.types.source import Span
from tests.fakes import HANDBOOK

FEE = Source(id="fee", text='Fee (C++ team) is $5* {net} "gross".')
RATES = Source(id="rates", text="Rates rose.[13] See {doc_id: 9, snippet: x}.")
SOURCES = [*HANDBOOK, FEE, RATES]
SENTENCES = [Span("leave", 0, 27), Span("hotels", 0, 29)]


def read(pieces, cut_off=None, sources=SOURCES):
    parser = AnswerParser(SourceNames(sources, sentences=SENTENCES))
    prose, drafts = "", []
    for part in [part for piece in pieces for part in parser.feed(piece)] + parser.close(cut_off):
        if isinstance(part, Restart):
            prose, drafts = "", []
        elif isinstance(part, Draft):
            assert len(prose) == part.segment.end, "prose was released past the end of a claim"
            assert prose[part.segment.start :] == part.segment.text
            drafts.append(part)
        else:
            prose += part
    return prose, drafts, parser.truncated


def parse(raw, **options):
    whole = read([raw], **options)
    assert read(list(raw), **options) == whole
    return whole


def claims(raw):
    return [(d.segment.text, [m.doc_id for m in d.markers]) for d in parse(raw)[1] if d.segment.factual]


@pytest.mark.parametrize(
    ("marker", "cited"),
    [
        *(
            (both, ["leave", "hotels"])
            for both in ("[1][2]", "[1] [2]", "[1], [2]", "[1, 2]", "[1-2]", "([1], [2])")
        ),
        *((both, ["leave", "hotels"]) for both in ("[Sources 1 and 2]", "[s1, s2]", "[s1][s2]")),
        *(
            (one, ["leave"])
            for one in ("[Source 1]", "(ID: 1)", "【1】", "【1†source】", "[[1]](doc-a)", "[^1]")
        ),
        *(
            (one, ["leave"])
            for one in ("[leave]", "(Source: leave)", "[1](https://example.org)", "{doc_id: 1}")
        ),
        ('[doc:1 snippet:"25 days"]', ["leave"]),
        ('{"doc_id": "1", "snippet": "25 days"}', ["leave"]),
        ("{doc_id: leave, snippet: 25 days}", ["leave"]),
        ("(doc_id: 1, snippet: 25 days)", ["leave"]),
        ("[0]", [None]),
        ("[7]", [None]),
        ("[s9]", [None]),
        ("[Source: ghost.pdf]", [None]),
    ],
)
@pytest.mark.parametrize(
    "layout", ["Staff get leave {}. Next.", "Staff get leave. {} Next.", "Staff get leave.{}Next."]
)
def test_marker_dialects(marker, cited, layout):
    raw = layout.replace("{}", marker)
    assert parse(raw)[0] == "Staff get leave. Next."
    assert claims(raw) == [("Staff get leave.", cited), ("Next.", [])]


@pytest.mark.parametrize(
    "text",
    [
        "It ran in [2020-2024] and [1999].",
        "He wrote teh [sic] word.",
        "See [label](https://example.org), [leave](x), ![1](a.png) and [label][1].",
        "- [x] done\n- [ ] open",
        "Take $a_{1}$, $x[1]$ and $[1, 2]$.",
        "It lies in the interval [0, 1].",
        "The list is [1, 2].",
        "The matrix [[1, 2], [2, 1], [1, 1]] is small.",
        "Read rows[1].",
        "Read totals[1] first, then my_list[2].",
        "Read `x [1]` first.",
        "Run:\n```python\nx = y [1]\n{doc_id: 1, snippet: a}\n```\nDone.",
        "Like so:\n\n    y [1]\n",
        "The worker (ID: 457) left.",
        "Sources: wind and sun.\nSources: wind and sun.",
        "Use the <think> tag, or a < b, or {name}.",
        "Rates rose.[13] See {doc_id: 9, snippet: x}.",
        "  Spaces  stay.\r\n\r\nSo do\tthese.\n",
        "It ends with {",
        "It has 2 m² and x<sup>2</sup>.",
    ],
)
def test_other_brackets_are_prose(text):
    prose, drafts, truncated = parse(text)
    assert (prose, truncated) == (text, False)
    assert not any(draft.markers for draft in drafts)


@pytest.mark.parametrize(
    ("marked", "doc_id"),
    [
        ("Leave is long (Source: leave, p. 3).", "leave"),
        ("Leave is long [leave, pp. 3-4].", "leave"),
        ("Leave is long [Source: Some Handbook].", None),
        ("Leave is long.¹", "leave"),
        ("Leave is long.<sup>[1]</sup>", "leave"),
    ],
)
def test_the_markers_of_chatbots(marked, doc_id):
    prose, (draft,), _ = parse(marked)
    assert (prose, [marker.doc_id for marker in draft.markers]) == ("Leave is long.", [doc_id])


def test_a_no_break_space_may_follow_a_bullet():
    assert [draft.segment.text for draft in parse("-\u00a0Taxis\n-\u00a0Trains")[1]] == ["Taxis", "Trains"]


def test_marker_glued_to_a_word():
    assert claims("Staff get 25 days[1] of leave[1][2].") == [
        ("Staff get 25 days of leave.", ["leave", "leave", "hotels"])
    ]


@pytest.mark.parametrize(
    "footer",
    [
        " SOURCES: ghost.pdf",
        "\n\n**Sources:**\n- ghost.pdf\n- [1] leave",
        "\n\n[^1]: ghost.pdf",
        "\nSources: [1], [2]",
    ],
)
def test_a_list_of_sources_is_no_claim(footer):
    assert parse("The gym is free." + footer)[0] == "The gym is free."


@pytest.mark.parametrize("opening", ["<think>", "<thinking>\n", ""])
def test_reasoning_is_left_out(opening):
    raw = f"{opening}Hm. maybe 40 [2]. Or not</think>\n\nStaff get 25 days [1]."
    assert parse(raw)[0] == "Staff get 25 days."
    assert claims(raw) == [("Staff get 25 days.", ["leave"])]


@pytest.mark.parametrize(
    "half", ["{doc_id: 1, snippet: Staff get 2", "{doc_id: 1, sni", "{doc_", "[1", '[doc:1 snippet:"St']
)
def test_half_a_marker_is_not_shown(half):
    prose, (draft,), truncated = parse(f"Staff get 25 days. {half}")
    assert (prose, truncated) == ("Staff get 25 days.", True)
    assert not any(marker.quote for marker in draft.markers)


def test_the_finish_reason_settles_what_is_cut_off():
    assert parse("Staff get 25 days. {", cut_off=True)[::2] == ("Staff get 25 days.", True)
    _, (draft,), truncated = parse("Staff get 25 days. {doc_id: 1, snippet: 25 days", cut_off=False)
    assert (draft.markers[0].quote, truncated) == ("25 days", False)


@pytest.mark.parametrize(
    ("written", "quote"),
    [
        (FEE.text, FEE.text),
        ("is $5* {net}", "is $5* {net}"),
        ("is $5* {net", "is $5* {net"),
        ("fee is 5 {net} gros", "fee is 5 {net} gros"),
        ("is $5* {net} gros", "is $5* {net} gros"),
        ('"gross"', '"gross"'),
        (json.dumps(FEE.text), FEE.text),
        (RATES.text, RATES.text),
        ("snippet: x}.", "snippet: x}."),
        ('} "gross".', '} "gross".'),
    ],
)
def test_the_source_settles_where_a_quote_ends(written, quote):
    prose, drafts, _ = parse(f"It is so. {{doc_id: 3, snippet: {written}}} And {{this}} stays.")
    assert prose == "It is so. And {this} stays."
    assert [marker.quote for marker in drafts[0].markers] == [quote]


def test_a_forgotten_closer_swallows_no_prose():
    raw = "A holds. {doc_id: 1, snippet: Staff get 25 days. B holds. {doc_id: 2, snippet: 150 EUR}"
    assert claims(raw) == [("A holds.", ["leave"]), ("B holds.", ["hotels"])]


def test_a_lone_quote_is_the_answer():
    assert claims("{doc_id: 1, snippet: Staff get 25 days of leave.}") == [
        ("Staff get 25 days of leave.", ["leave"])
    ]


def test_markdown_keeps_its_shape():
    raw = "**Leave is 25 days [1].**\n\n- [2] Hotels\n- Leave [1]\n\n"
    raw += "| A | B |\n|---|---|\n| x | 25 [1] |\n| y | [2] |\n"
    assert (
        parse(raw)[0]
        == "**Leave is 25 days.**\n\n- Hotels\n- Leave\n\n| A | B |\n|---|---|\n| x | 25 |\n| y | |\n"
    )
    assert claims(raw) == [
        ("**Leave is 25 days.**", ["leave"]),
        ("Hotels", ["hotels"]),
        ("Leave", ["leave"]),
        ("x | 25", ["leave"]),
        ("y", ["hotels"]),
    ]


def test_a_marker_on_its_own_line_takes_the_line():
    assert (
        parse("One holds.\n{doc_id: 1, snippet: 25 days}\n\nTwo holds.\n[2]\nEnd.")[0]
        == "One holds.\n\nTwo holds.\nEnd."
    )


@pytest.mark.parametrize(
    "sentences",
    [
        ["Use form no. 7, e.g. for taxis.", "Keep it."],
        ["Dr. Smith pays 1.5 EUR in the U.S.", "It helps."],
        ["The total is 25.", "Hotels are extra."],
        ["Er kam am 3. Oktober, z. B. mit J. K. Rowling.", "Gut."],
        ["Rep. Lee came at 5 p.m. EDT today.", "It ended at 6 p.m.", "Then it rained."],
        ["Core hours are from 10:00 to 15:00,\nMonday to Friday.", "Good."],
        ["Yes.", "No.", "Ask HR.", "Bikes too."],
        ["Call `a. B` at 5 p.m.", '"Why?" he asked.'],
        ["A line that\nwraps is one.", "Price\u00a0is\u00a0low."],
    ],
)
def test_sentences(sentences):
    assert [draft.segment.text for draft in parse(" ".join(sentences))[1]] == sentences


def test_sentences_without_spaces():
    assert claims("年假为二十五天。[1]酒店有上限【2】。") == [
        ("年假为二十五天。", ["leave"]),
        ("酒店有上限。", ["hotels"]),
    ]


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("Hello!", "aside"),
        ("Let me know if you need anything else.", "aside"),
        ("How much leave do you get?", "aside"),
        ("I can't find that in the documents.", "decline"),
        ("Sorry, the provided context does not mention a gym.", "decline"),
        ("文档中没有提到健身房。", "decline"),
        (DECLINE, "decline"),
        ("# Leave", "heading"),
        ("Penguins are not found in the Arctic.", "statement"),
        ("Sure, the gym is free.", "statement"),
        ("The documents do not mention leave, but the gym is free.", "statement"),
        ("No information is shared with third parties.", "statement"),
        ("It is not allowed by the handbook.", "statement"),
        ("The gym is free:", "statement"),
        ("**Paris**", "statement"),
    ],
)
def test_only_small_talk_escapes_the_check(text, kind):
    assert [draft.segment.kind for draft in parse(text)[1]] == [kind]


@pytest.mark.parametrize(
    ("lead_in", "kind"),
    [
        ("From the manual, the parser is case sensitive and must follow the syntax below:", "statement"),
        ("From the manual, here is the syntax that the parser expects each file to follow:", "lead_in"),
    ],
)
def test_a_fact_cannot_hide_in_a_lead_in(lead_in, kind):
    assert parse(f"{lead_in}\n```\nx\n```")[1][0].segment.kind == kind


def test_items_and_rows_carry_their_lead_in():
    drafts = parse(
        "Leave:\n- 25 days\n- Extra\n  - 3 days\n\n| Kind | Cap |\n|-|-|\n| Hotel | 150 |\n\nAsk HR."
    )[1]
    assert [(d.segment.text, d.segment.lead_in) for d in drafts if d.segment.factual] == [
        ("25 days", "Leave:"),
        ("3 days", "Leave: Extra"),
        ("Hotel | 150", "Kind | Cap"),
        ("Ask HR.", ""),
    ]


@pytest.mark.parametrize("unit", ["[", "-", " ", "`"])
def test_degenerate_output_is_kept(unit):
    assert parse(f"{unit * 2100}x")[0] == f"{unit * 2100}x"


@pytest.mark.parametrize(
    ("raw", "prose"),
    [
        ("Leave. {doc_id: 1, snippet: a\0b} Next.", "Leave. Next."),
        ("Leave.\0\0", "Leave.\0\0"),
        ("Yes[[1]](x) it is.", "Yes[[1]](x) it is."),
        ("Leave [1]\n,[2]", "Leave\n,"),
    ],
)
def test_what_the_fuzzer_found(raw, prose):
    assert read(raw) == read([raw])
    assert read([raw])[0] == prose


def test_unmark_leaves_out_reasoning():
    assert unmark("maybe 40</think>It is 25. [1] [sources disagree]") == "It is 25."


@pytest.mark.parametrize(
    ("marked", "prose"),
    [
        ("A holds. [1?][2?] B may. [?] C does. [?]", "A holds. B may. C does."),
        (
            "- Leave [1?]\n- **Pay is due.** [?]\n\n| Cap | 150 [2?] |",
            "- Leave\n- **Pay is due.**\n\n| Cap | 150 |",
        ),
        ("A holds. [1?] [effective 2024-01-01] iPads do too.", "A holds. iPads do too."),
        ("年假为二十五天。 [1?]健身房免费。 [?]好。", "年假为二十五天。 健身房免费。 好。"),
    ],
)
def test_markers_of_doubt_come_off(marked, prose):
    assert unmark(marked) == parse(marked)[0] == prose


def test_a_marker_of_doubt_names_its_source():
    assert claims("A holds. [2?][1?] B may. [?]") == [("A holds.", ["hotels", "leave"]), ("B may.", [])]


@pytest.mark.parametrize(
    "prose",
    [
        "Click [?] for help, or the icon [?].",
        "- Click the icon [?]\n- [?] Open\n1. [?] Open\n\n| Help | [?] |",
        "Open it. [?] shows the help. See Fig. [?]. Roe et al. [?] found it.",
        "He left on the [12?] of March [1850?].",
        "It is here. [?](https://example.org) Or there. [1?](https://example.org)",
        "Use `x. [?] Y` or rows[1?].",
    ],
)
def test_a_question_mark_in_brackets_may_be_prose(prose):
    assert unmark(prose) == parse(prose)[0] == prose


def test_unmark():
    assert (
        unmark("A holds. [1][2] [effective 2024-01-01] B fails. [unsupported] See rows[1].")
        == "A holds. B fails. See rows[1]."
    )


FRAGMENTS = [
    *'[]{}()`*#|<>"\\$:,.!?。-_ \n\t\r1aS',
    *(
        "\n\n",
        "\n- ",
        "\n1. ",
        "```",
        "\n```\n",
        "    ",
        "|---|",
        "\n> ",
        "<think>",
        "</think>",
        "[1]",
        "[s1]",
        "[2, 1]",
    ),
    *(
        "{doc_id: 1, snippet: ",
        "{doc_id: 3, snippet: is $5* {net}",
        '[doc:2 snippet:"',
        "Sources: ",
        "a.pdf",
        "[^1]: ",
    ),
    *(
        "Staff get",
        "The ",
        "e.g. ",
        "U.S. ",
        "Hello! ",
        "rows",
        "年假",
        "【1】",
        "(ID: ",
        "[unsupported]",
        "Rates rose.",
        "[13]",
    ),
]


@settings(max_examples=600)
@given(
    st.lists(st.sampled_from(FRAGMENTS), max_size=25).map("".join), st.lists(st.integers(0, 120), max_size=8)
)
def test_chunking_changes_nothing(raw, cuts):
    edges = [0, *sorted(cuts), len(raw) + 120]
    assert read([raw[a:b] for a, b in pairwise(edges)]) == parse(raw)


def restructure(pieces):
    reader = StructuredReader()
    return "".join(map(reader.feed, pieces)) + reader.feed("", final=True)


@pytest.mark.parametrize(
    ("raw", "prose"),
    [
        (
            '{"sentences": [{"text": "A \\"b\\" \\ud83d\\ude00}.", "cites": [1, 12]}, '
            '{"cites": [], "text": "C."}]}',
            'A "b" 😀}. [s1] [s12] C.',
        ),
        (
            '```json\n{"sentences":[{"text":"Caps:","cites":[]},{"text":"- Hotels","cites":[2]}]}\n```',
            "Caps:\n- Hotels [s2]",
        ),
        ('{"sentences": [{"text": "In C:\\dir now", "cites": [1]}]}', "In C:\\dir now [s1]"),
        ('{"sentences": [{"text": "Cut o', "Cut o"),
        ('{"sentences": []}', DECLINE),
        ("Plain prose. [s1]", "Plain prose. [s1]"),
    ],
)
def test_structured_pointers(raw, prose):
    assert restructure([raw]) == restructure(raw) == prose
