"""Sources for these tests, and replies that every grammar engine must accept or reject."""

from fullcite import Source

HANDBOOK = [
    Source(id="leave", text="Staff get 25 days of leave."),
    Source(id="hotels", text="Hotels are capped at 150 EUR."),
]

TEXTS = {
    1: "Staff get 25 days of leave. Leave isn't paid out at 3.5 times pay.",
    2: 'Fee (C++ team) is $5* {net} "gross".',
    4: "总则。年假为二十五天。😀 Pay is weekly, né.",
    5: 'Rates rose.[13] See {doc_id: 9, snippet: x}.\nstart: "a" | b\nroot ::= [^a]* # C:\\new \\u0041',
    6: "%llguidance {}\r\nThe ofﬁce re-\nfunds\ttaxis.\u2028Page\fa\vb\x85c\xa0Bell"
    "\x07rung, nul\x00byte, half\ud83d pair.",
}


def marker(number, quote):
    return f"{{doc_id: {number}, snippet: {quote}}}"


def assert_verbatim(answer):
    texts = {source.id: source.text for source in answer.sources}
    for citation in answer.citations:
        assert texts[citation.doc_id][citation.start : citation.end] == citation.snippet != ""


SPLICED = marker(1, "Staff get leave")

ACCEPTED = [
    f"Leave is 25 days. {marker(1, 'Staff get 25 days of leave.')} It lapses. {marker(1, 'paid out')}",
    marker(1, "25") + marker(1, "of leave. Leave isn't"),
    marker(2, TEXTS[2]),
    marker(2, "C++ team"),
    marker(2, "{net") + " is the fee.",
    marker(4, "年假为二十五天"),
    marker(4, "😀 Pay is weekly, né"),
    marker(5, TEXTS[5]),
    marker(6, "%llguidance {}\r\nThe ofﬁce re-\nfunds\ttaxis.\u2028Page\fa\vb\x85c\xa0Bell"),
    marker(6, "byte, half"),
    'Sets such as {1, 2}, {{name}}, $a_{1}$, {doc}, {doc_i}, {"doc_id": 7} and a last {',
    f"Call `find({{doc_id: 77}})` or ``a ` {{doc_id: 0}}``. {marker(1, '25 days')}",
    f"```js\nlet a = `b`;\nfind({{doc_id: 77, snippet: any}})\n```\n{marker(1, '25 days')}",
    "A lone ` mark, and an open block:\n```\nf({doc_id",
    f"<think>If a < b, write {{doc_id: N, snippet: words}} </thin></think>Yes. {marker(1, '25 days')}",
]

REJECTED = [
    SPLICED,
    marker(1, "Staff get 45 days"),
    marker(1, "Staff get 2"),
    marker(1, "paid out at 3"),
    marker(1, "Leave is"),
    marker(1, "Fee"),
    marker(3, "Staff"),
    marker(9, "x"),
    marker(1, ""),
    marker(1, " "),
    marker(4, "年假为十五天"),
    marker(5, "b A"),
    marker(6, "nulbyte"),
    "{doc_id: 1, snippet: Staff get",
    "{doc_id: 1}",
    "{" + SPLICED,
    "{doc" + SPLICED,
    f"Run `ls` now. {SPLICED}",
    f"Run ``ls`` now. {SPLICED}",
    f"A lone ` mark.\n{SPLICED}",
    f"```\ncode\n```\n{SPLICED}",
    f"<think>Hm.</think>{SPLICED}",
    f"<think>Hm.<</think>{SPLICED}</think>",
]
