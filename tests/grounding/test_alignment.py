import unicodedata

import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

from fullcite import InputError, Source, align
from fullcite.grounding import grounder

LEAVE = "Staff get 25 days of leave."
TRAVEL = "Trips need approval. The office refunds taxis to the airport within a week. Keep receipts."


def snippets(quote, text, **options):
    found = align(quote, [text], **options)
    return found and [citation.snippet for citation in found.citations]


@pytest.mark.parametrize(
    ("quote", "text", "expected"),
    [
        ("staff get 25 days leave", LEAVE, "Staff get 25 days of leave"),
        ('"Staff  get\n25 days of leave."', f"Hello. {LEAVE} Bye.", LEAVE),
        ("Staff get twenty-five days of leave.", LEAVE, LEAVE),
        ("The ofifce refunds taxis to the airprot", TRAVEL, "The office refunds taxis to the airport"),
        ("The office refunds taxis.", "A. The ofﬁce re-\nfunds taxis. B.", "The ofﬁce re-\nfunds taxis."),
        ("See the policy now.", "See **the** [policy](https://x.org/p/1) now.", None),
        ("Le café est fermé.", unicodedata.normalize("NFD", "Le café est fermé."), None),
        ("Pay is weekly", "😀é İİ PAY is weekly.", "PAY is weekly"),
        ("年假为二十五天", "总则。年假为二十五天。", "年假为二十五天"),
        (
            "员工年假为二十五天,病假另计",
            "总则。员工的年假为二十五天，病假另计。其他",
            "员工的年假为二十五天，病假另计",
        ),
        ("พนักงานลาได้ ยี่สิบวัน", "กฎ พนักงานลาได้ยี่สิบวัน ต่อปี", "พนักงานลาได้ยี่สิบวัน"),
        ('fee (C++ team) is $5* {net} "gross".', 'Fee (C++ team) is $5* {net} "gross".', None),
        ("It starts at 9 am daily.", "It starts at 9 a.m. daily.", None),
        ("Wait... it works.", "Wait... it works.", None),
    ],
)
def test_drift_that_keeps_the_meaning(quote, text, expected):
    [citation] = align(quote, [text]).citations
    assert citation.snippet == (expected or text)
    assert not citation.altered
    assert citation.method == ("exact" if quote == citation.snippet else "aligned")


@pytest.mark.parametrize(
    ("quote", "text", "expected"),
    [
        ("Staff get 45 days of leave.", LEAVE, LEAVE),
        ("Staff get 25 weeks", LEAVE, "Staff get 25 days"),
        ("5 days of leave", LEAVE, "25 days of leave"),
        ("5 mg twice a day", "Take 2.5 mg twice a day.", "2.5 mg twice a day"),
        ("legal to park on the lawn", "It is illegal to park on the lawn.", "illegal to park on the lawn"),
        ("It allowed to smoke in the yard.", "It is not allowed to smoke in the yard.", None),
        ("The treaty was signed by Iraq.", "The treaty was signed by Iran.", None),
        ("It starts at 9 am daily.", "It starts at 9 pm daily.", None),
        ("It starts at 9 a.m. daily.", "It starts at 9 p.m. daily.", None),
        ("Staff may wear a helmet.", "Staff must wear a helmet.", None),
        (
            "Visitors are ... to park in the yard.",
            "Visitors are not allowed to park in the yard.",
            "Visitors are",
        ),
        ("... allowed to park here.", "Visitors are never allowed to park here.", "allowed to park here."),
    ],
)
def test_drift_that_changes_the_meaning(quote, text, expected):
    found = align(quote, [text])
    assert found.altered
    assert found.citations[0].snippet == (expected or text)


@pytest.mark.parametrize("dots", ["...", "…", " [...] ", " . . . "])
def test_an_ellipsis_gives_a_span_for_each_part(dots):
    assert snippets(f"The office refunds taxis{dots}within a week.", TRAVEL) == [
        *("The office refunds taxis", "within a week.")
    ]


def test_a_negation_in_a_skipped_sentence_alters_nothing():
    assert not align(
        "Taxis are paid. ... Keep receipts.", ["Taxis are paid. Fines are not. Keep receipts."]
    ).altered


def test_sentences_joined_without_an_ellipsis_are_found_apart():
    assert snippets("Trips need approval. Keep receipts.", TRAVEL) == [
        "Trips need approval.",
        "Keep receipts.",
    ]


@pytest.mark.parametrize(
    "quote", ["The gym is free for everyone.", "", " ... ", "av", "a week ... Trips need"]
)
def test_an_absent_quote_gives_none(quote):
    assert align(quote, [LEAVE, TRAVEL, ""]) is None


def test_a_long_absent_quote_is_missed_in_a_long_source():
    assert align("No gym is ever free of charge here. " * 14, [TRAVEL * 1200]) is None


def test_the_cited_source_comes_first_then_the_others():
    sources = [Source(id="a", text=LEAVE), Source(id="b", text=LEAVE.upper()), Source(id="c", text=TRAVEL)]
    assert [align(LEAVE, sources, cited).citations[0].doc_id for cited in ("b", "c", "ghost")] == [
        "b",
        "a",
        "a",
    ]


def test_a_faithful_match_elsewhere_beats_an_altered_one_in_the_cited_source():
    found = align(LEAVE.lower(), ["Staff get 20 days of leave.", LEAVE], "1")
    assert (found.citations[0].doc_id, found.altered) == ("2", False)


@pytest.mark.parametrize("quote", ["Ask HR.", "ask hr"])
@pytest.mark.parametrize(
    ("claim", "start"), [("For a bike, ask HR.", 21), ("For cars, ask HR.", 6), (None, 6)]
)
def test_the_claim_chooses_among_repeats(quote, claim, start):
    assert align(quote, ["Cars. Ask HR. Bikes. Ask HR."], claim=claim).citations[0].start == start


def test_a_drifted_quote_finds_its_line_among_many_that_are_alike():
    text = "".join(f"The room with the number {n} is cleaned every week.\n" for n in range(1000, 3000))
    assert snippets("room with number 2718 is cleaned every week", text) == [
        "room with the number 2718 is cleaned every week"
    ]


def test_aligning_builds_no_index(monkeypatch):
    monkeypatch.delattr(grounder, "Index")
    assert snippets(LEAVE, LEAVE) == [LEAVE]


def test_an_unknown_rule_is_named():
    with pytest.raises(InputError, match="jaccard"):
        align(LEAVE, [LEAVE], rule="fuzzy")


TRICKY = [*"ab .,…字ßİﬁ-\n", "e\u0301", "👩‍👩‍👧", "🇩🇪", "not ", "2.5", "한", "\u1112\u1161", "कि", "](x)"]


@given(st.lists(st.sampled_from(TRICKY), min_size=1, max_size=40).map("".join), st.data())
def test_spans_are_verbatim_and_split_no_word_or_grapheme(text, data):
    start = data.draw(st.integers(0, len(text) - 1))
    quote = data.draw(st.sampled_from([str, str.upper]))(
        text[start : data.draw(st.integers(start, len(text)))]
    )
    found = align(quote, [text])
    edges = {0, *(grapheme.end() for grapheme in regex.finditer(r"\X", text))}
    for citation in found.citations if found else []:
        assert citation.snippet == text[citation.start : citation.end] != ""
        assert {citation.start, citation.end} <= edges
        assert not any(
            regex.fullmatch("[ab]{2}", text[at - 1 : at + 1]) for at in (citation.start, citation.end)
        )


@pytest.mark.parametrize(
    ("quote", "text"), [("\uff9e ...", "\uff76\uff9e x"), ("\u0e33 ...", "ทำ x"), ("aff, ", "\u0600staff, ")]
)
def test_a_sign_is_not_cut_from_its_base(quote, text):
    assert all(citation.start == 0 for citation in getattr(align(quote, [text]), "citations", []))


WORDS = st.lists(st.sampled_from(["ant", "bee", "cat", "dog", "eel", "fox", "gnu"]), min_size=1, max_size=14)


@given(WORDS, WORDS)
def test_the_jaccard_rule_agrees_with_brute_force(quote, words):
    def index(window):
        return len({*window} & {*quote}) / len({*window} | {*quote})

    best = max(index(words[a:b]) for a in range(len(words)) for b in range(a + 1, len(words) + 1))
    found = align(" ".join(quote), [" ".join(words)], rule="jaccard")
    if best < 0.7:
        assert found is None
    else:
        assert found.citations[0].score == index(found.citations[0].snippet.split()) == best
