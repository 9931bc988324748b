"""What models really write: markers, Markdown, code, reasoning blocks and cut-off output."""

import json
import time
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fullcite import Source
from fullcite.grounding.grounder import Grounder
from fullcite.parsing.names import SourceNames
from fullcite.parsing.parser import AnswerParser, Draft, Restart, unmark
from fullcite.parsing.structured import StructuredReader
from fullcite.text.speech import DECLINE
from fullcite.types.source import Span
from tests.core.prose import PROSE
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
    *(
        "According to ",
        "Press ",
        " and ",
        " says ",
        "**",
        "(see ",
        "(leave",
        "[cite: 1]",
        "[THINK]",
        "[/THINK]",
    ),
    *('<cite index="0-1">', "</cite>", "\ue200cite\ue202turn0file0", "\ue201", "analysis", "assistantfinal"),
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


@pytest.mark.parametrize(
    ("raw", "prose"),
    [
        (
            json.dumps(
                {"sentences": json.dumps([{"text": 'A "b"\\ 😀.', "cites": [1]}, {"text": "C."}], indent=1)}
            ),
            'A "b"\\ 😀. [s1] C.',
        ),
        ('{"sentences": "[{"text": "A.", "cites": [2]}]"}', "A. [s2]"),
        ('{"sentences": "[]"}', DECLINE),
        ('{"sentences": "It is so."}', "It is so."),
        (
            '{"sentences": [{"text": "A.", "cites": [-1]}, {"text": "B.", "cites": [1.5, 2, 12345678]}]}',
            "A. B. [s2]",
        ),
        (
            '{"sentences": [{"text": "A.", "cites": "[1, 2]"}, {"text": "B.", "cites": 3}]}',
            "A. [s1] [s2] B. [s3]",
        ),
        ('{"sentences": [{"text": "A.", "cites": ["s1", "2"]}]}', "A. [s1] [s2]"),
        ('[THINK]Hm.[/THINK]\n{"sentences": [{"text": "A.", "cites": [1]}]}', "[THINK]Hm.[/THINK]A. [s1]"),
        ('Hm.</think>{"sentences": [{"text": "A.", "cites": [1]}]}', "Hm.</think>A. [s1]"),
    ],
)
def test_pointer_json_as_models_bend_it(raw, prose):
    assert restructure([raw]) == restructure(raw) == prose


@pytest.mark.parametrize("text", PROSE)
def test_content_is_not_taken_for_a_marker_or_for_reasoning(text):
    prose, drafts, truncated = parse(text)
    assert (prose, truncated) == (text, False)
    assert not any(draft.markers for draft in drafts)
    assert unmark(text) == text


@pytest.mark.parametrize(
    "raw",
    [
        "That is what staff are entitled to [1].",
        "Ask the manager you report to [1], or HR.",
        "Every day must be accounted for [1].",
        "Staff must log in [1] before noon.",
        "Yes, it is [1].",
        "Keep a copy for reference [1].",
        "Rules are kept in documents [1].",
        "It costs $XXX a month [1].",
        "Auto-renew is on [1].",
        "It is easy to use [1].",
        "You need a badge to enter [1].",
        "Der Urlaub fällt jährlich an [1].",
        "Taxis are not covered, but hotels are [1].",
        "It protects the press [1] from suits.",
        "Leave is a valid option [1] for staff.",
        "Staff [1] get leave.",
        "Take vitamin A [1] daily.",
        "It costs $5 [1] and not $6.",
        "It costs $5-$9 [1] or US$ 6.",
        "Set $HOME [1] and $PATH.",
        "With $x = 2$ [1] and $y$ it holds.",
        "Keep your tax returns [1].",
        "According to the handbook [1], staff get leave.",
        "Staff get leave (25 days [1]).",
        "Call `f(x)` [1] first.",
        "Set retries to 3 [1].",
        "It is written in C++ [1].",
    ],
)
def test_a_marker_may_stand_anywhere_after_a_whole_phrase(raw):
    assert claims(raw) == [(raw.replace(" [1]", ""), ["leave"])]


@pytest.mark.parametrize(
    ("raw", "prose", "cited"),
    [
        ("According to [1], staff get leave.", "According to the source, staff get leave.", "1"),
        ("According to [1] and [2], it is so.", "According to the sources, it is so.", "12"),
        ("As stated in **[Source 2]**, it is so.", "As stated in the source, it is so.", "2"),
        ("Per [1], it is 5, but [2] says 6.", "Per the source, it is 5, but another source says 6.", "12"),
        ("[1] states that it is so.", "The source states that it is so.", "1"),
        ("It is so. [2] also says that.", "It is so. The source also says that.", "2"),
        ("Document [2] says so.", "Document 2 says so.", "2"),
        ("See [leave] for more.", "See the source for more.", "1"),
        ("Laut [1] gibt es Urlaub.", "Laut der Quelle gibt es Urlaub.", "1"),
        ("根据[1]，年假为二十五天。", "根据资料，年假为二十五天。", "1"),
        ("Both [1] and [2] say so.", "Both sources say so.", "12"),
        ("It is so [1]–[3].", "It is so.", "123"),
        ("It is so — [1].", "It is so.", "1"),
        ("It is so ( [1] ) ~~[2]~~.", "It is so.", "12"),
        ("It is 25 (ID: 1) and 150 EUR (ID: 2).", "It is 25 and 150 EUR.", "12"),
        ("It is so **[1]**.", "It is so.", "1"),
        ("It is so.**[1], [2]** Next.", "It is so. Next.", "12"),
        ("It is so _[1]_ *(Source: hotels)*.", "It is so.", "12"),
        ("**It is so.**[1] **Next.**", "**It is so.** **Next.**", "1"),
        ("**[1] It is so.**", "**It is so.**", "1"),
        ("It is so (see [1] and [2]).", "It is so.", "12"),
        ("It is so (Sources: [1], [2]).", "It is so.", "12"),
        ("It is so [1] and [2].", "It is so.", "12"),
        ("It is so (25 days, [1]).", "It is so (25 days).", "1"),
        ("It is so [[1]](https://example.org/a%20(2).pdf).", "It is so.", "1"),
        ('It is so ([1](https://example.org "A title")).', "It is so.", "1"),
        ("It is so [[1](https://example.org), [2](b)].", "It is so.", "12"),
        ("It is so.<sup>[1](https://example.org)</sup>", "It is so.", "1"),
        ("It is so [leave][hotels].", "It is so.", "12"),
    ],
)
def test_the_sentence_still_reads_well(raw, prose, cited):
    text, drafts, _ = parse(raw)
    assert text == prose
    assert [m.doc_id for d in drafts for m in d.markers] == [SOURCES[int(n) - 1].id for n in cited]


FILES = [
    Source(id="hr-7", title="Policy.pdf", page=1, text="Staff get 25 days of leave."),
    Source(id="hr-8", title="Policy.pdf", page=3, text="Hotels are capped at 150 EUR."),
]


@pytest.mark.parametrize(
    ("layout", "cited"),
    [
        ('<cite index="1-2">{}.</cite>', ["hr-8"]),
        ('<cite index="0-1:3,1-0">{}</cite>.', ["hr-7", "hr-8"]),
        ("{}. \ue200cite\ue202turn0search1\ue201", ["hr-8"]),
        ("{}\ue200filecite\ue202turn0file0\ue202L8-L13\ue202hr-8\ue201.", ["hr-7", "hr-8"]),
        ("[cite_start]{} [cite: 1, 2].", ["hr-7", "hr-8"]),
        ("{}[cite: 431].", [None]),
        ("{} [citation:2].", ["hr-8"]),
        ("<answer_part><text>{}.</text><sources><source>2</source></sources></answer_part>", ["hr-8"]),
        (
            "<answer>\n<answer_part>\n<text>\n{}.\n</text>\n<sources>\n<source>hr-7</source>\n"
            "<source>hr-8</source>\n</sources>\n</answer_part>\n</answer>",
            ["hr-7", "hr-8"],
        ),
        ("{} %[2]%.", ["hr-8"]),
        ("<co: 0,1>{}</co: 0,1>.", ["hr-7", "hr-8"]),
        ("{} [Policy.pdf#page=3].", ["hr-8"]),
        ("{} [ghost.pdf#page=3].", [None]),
        ("{} (hr-8).", ["hr-8"]),
        ("{}. (hr-7, hr-8)", ["hr-7", "hr-8"]),
        ("{} [hr-7; hr-8].", ["hr-7", "hr-8"]),
        ("{} [2, p. 3].", ["hr-8"]),
        ("{} [1, pp. 3-4; 2, section 1.2].", ["hr-7", "hr-8"]),
        ("{} [[1], [2]].", ["hr-7", "hr-8"]),
    ],
)
def test_the_markers_of_providers(layout, cited):
    prose, drafts, _ = parse(f"One is so. {layout.format('Hotels are capped')} Two is so.", sources=FILES)
    assert prose.split() == "One is so. Hotels are capped. Two is so.".split()  # noqa: SIM905
    assert [[marker.doc_id for marker in draft.markers] for draft in drafts] == [[], cited, []]


def test_tags_cite_every_sentence_between_them():
    assert claims('A is. <cite index="0-1">**B** is. C is.</cite><cite index="1-1">D is.</cite> E is.') == [
        ("A is.", []),
        ("**B** is.", ["leave"]),
        ("C is.", ["leave"]),
        ("D is.", ["hotels"]),
        ("E is.", []),
    ]


@pytest.mark.parametrize("half", ['<cite index="0-', "\ue200cite\ue202turn0", "[cite: 1"])
def test_half_of_a_providers_marker_is_not_shown(half):
    assert parse(f"Staff get 25 days. {half}")[::2] == ("Staff get 25 days.", True)


@pytest.mark.parametrize(
    "layout",
    [
        "[THINK]{}[/THINK]{}",
        "{}[/THINK]\n{}",
        "<|channel|>analysis<|message|>{}<|end|><|start|>assistant<|channel|>final<|message|>{}<|return|>",
        "<|start|>assistant<|channel|>analysis<|message|>{}<|end|><|channel|>final<|message|>{}",
        "{}<|end|><|start|>assistant<|channel|>final<|message|>{}",
        "<|channel|>final<|message|>{1}",
        "analysis{}assistantfinal{}",
        "\nanalysis{}assistantfinal{}",
    ],
)
def test_other_models_reasoning_is_left_out(layout):
    raw = layout.format("Maybe 40 [2]. Or not.", "Staff get 25 days [1].")
    assert parse(raw)[0] == "Staff get 25 days."
    assert claims(raw) == [("Staff get 25 days.", ["leave"])]


def test_reasoning_inside_an_answer_must_close():
    assert parse("One is so.\n<think>Hm.</think>\nTwo is so.")[0] == "One is so.\nTwo is so."
    unclosed = "One is so.\n<think>\nThe gym is free."
    assert parse(unclosed)[0] == unclosed
    assert claims(unclosed)[-1] == ("The gym is free.", [])
    assert parse(unclosed, cut_off=True)[0] == "One is so."


def test_a_last_marker_without_its_closer_swallows_no_prose():
    raw = "A holds. {doc_id: 1, snippet: Staff get 25 days of leave. B holds."
    assert claims(raw) == [("A holds.", ["leave"]), ("B holds.", [])]


def seconds(work, size):
    start = time.process_time()
    work(size)
    return time.process_time() - start


@pytest.mark.parametrize(
    ("opening", "unit"),
    [
        ("It is. {doc_id: 1, snippet: ", "some words "),
        ("It is. {doc_id: 1, snippet: {", "a {b} c "),
        ("It is.\nSources: ", "leave, "),
        ("It is.\n<think>", "some words "),
        ("<think>", "some words "),
        ('{"sentences": [{"text": "It is.", "cites": [', "1, "),
    ],
)
def test_what_never_closes_takes_linear_time(opening, unit):
    def stream(size):
        structure, parser = StructuredReader(), AnswerParser(SourceNames(SOURCES))
        for piece in [opening, *[unit] * (size // len(unit))]:
            parser.feed(structure.feed(piece))

    assert seconds(stream, 160_000) < 24 * max(seconds(stream, 20_000), 0.01)


def test_a_long_marker_reads_the_same_in_chunks():
    raw = f"A holds. {{doc_id: 1, snippet: {'some words ' * 400}}} B holds [2]."
    assert claims(raw) == [("A holds.", ["leave"]), ("B holds.", ["hotels"])]


RULES = [f"The rule number {n} says that staff in the office get {n % 40} days of leave." for n in range(900)]


def quoted(sentences, quote):
    source = " ".join(sentences)
    alignment = Grounder([Source(id="rules", text=source)]).align(quote, "rules")
    return [(citation.snippet, citation.altered) for citation in alignment.citations]


def test_a_long_drifted_quote_takes_linear_time():
    def align(count):
        source = " ".join(RULES[:count])
        assert quoted(RULES[:count], source.replace("in the office", "in office")) == [(source, False)]

    assert seconds(align, 900) < 18 * max(seconds(align, 100), 0.05)


def test_a_long_quote_shows_what_it_skips_and_changes():
    first, second = " ".join(RULES[10:40]), " ".join(RULES[70:100])
    assert quoted(RULES[:200], f"{first} … {second}") == [(first, False), (second, False)]
    changed = second.replace("get 35 days", "get 53 days")
    assert quoted(RULES[:200], f"{first} {changed}") == [(first, False), (second, True)]
    invented = first.replace(RULES[20], f"{RULES[20]} Everyone has a company car.")
    assert quoted(RULES[:200], invented) == [(first, True)]
