"""Cells and calculations, with verifiers that know nothing of them."""

import time

import pytest

from fullcite import Cell, Citer, Status, Verdict, align, cite
from fullcite.types.answer import Fault
from fullcite.verification.guards import guarded
from tests.fakes import ScriptedModel


class Says:
    """Gives every claim one status. A flag blames all of it."""

    reads = True

    def __init__(self, status):
        self.status = Status(status)

    def verify(self, checks):
        faults = [
            [Fault(start=0, end=len(check.claim), reason="No.")] * self.status.flagged for check in checks
        ]
        return [
            guarded(check, Verdict(self.status, 0.5, faults=own))
            for check, own in zip(checks, faults, strict=True)
        ]


ROWS = [
    ("Net sales", "$32,765", "$31,657"),
    ("Cost of sales", "16,682", "16,055"),
    ("Deferred revenue", "410", "170"),
    ("Net income (loss)", "(350)", "1,200"),
    ("Earnings per share", "$8.89", "$7.93"),
]
NOTE = "(in millions, except per share amounts)"


def lines(form, rows=ROWS):
    return "\n".join(form.format(*row) for row in rows)


TABLES = {
    "markdown": f"{NOTE}\n\n| | Year ended June 30, | |\n|-|-|-|\n| | 2019 | 2018 |\n"
    + lines("| {} | {} | {} |"),
    "unruled": f"| {NOTE} | 2019 | 2018 |\n" + lines("| {} | {} | {} |"),
    "filing": f"| {NOTE} |\n| 2019 | 2018 |\n"
    + lines("| {} | {} | {} |").replace("$", "$ | ").replace("0) |", "0 | ) |"),
    "html": f'<table><tr><th></th><th colspan="2">{NOTE}</th></tr>'
    "<tr><th></th><th>2019</th><th>2018</th></tr>"
    + lines("<tr><td>{}</td><td>{}</td><td>{}</td></tr>")
    + "</table>",
    "csv": f"{NOTE}\n\nItem,2019,2018\n" + lines('{},"{}","{}"'),
    "tabs": "Item\t2019\t2018\n" + lines("{}\t{}\t{}") + f"\n\nNote: amounts {NOTE}.",
    "joined": f"{NOTE}\n\n, 2019, 2018\n" + lines("{}, {}, {}"),
    "keyed": f"{NOTE}\n\n" + lines("Item: {}, 2019: {}, 2018: {}"),
    "gaps": f"Income\n{NOTE}     2019     2018\n" + lines("{}   {}   {}  "),
    "spaces": f"{NOTE}\n2019 2018\n" + lines("{} {} {}"),
}
TABLE = TABLES["markdown"]


def claim_of(text, source=TABLE, status="unsupported", question=None):
    return cite(text, [source], question, verifier=status and Says(status)).claims[-1]


@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
def test_a_cell_is_cited_in_any_kind_of_table(table):
    claim = claim_of("Cost of sales was $16.7 billion in 2019.", table)
    [citation] = claim.citations
    assert (claim.status, citation.snippet, table[citation.start : citation.end]) == (
        "supported",
        "16,682",
        "16,682",
    )
    assert citation.cell == Cell(row="Cost of sales", column="2019", scale="in millions")


@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
def test_a_figure_from_the_wrong_year_shows_the_right_cell(table):
    text = "Cost of sales was $16,055 million in 2019."
    claim = claim_of(text, table, "supported")
    assert (claim.status, [one.snippet for one in claim.conflicts]) == ("contradicted", ["16,682"])
    assert [text[fault.start : fault.end] for fault in claim.faults] == ["$16,055 million"]


PROSE = "Sales were $110 million in 2019 and $100 million in 2018."
SHOPS = "region,year,sales\nNorth,2018,120\nNorth,2019,150\nSouth,2018,80\nSouth,2019,50"


@pytest.mark.parametrize(
    ("text", "source", "formulas"),
    [
        ("Net sales were $32,765 million in 2019.", TABLE, []),
        ("Net sales rose to $32.8 billion in 2019 from $31.7 billion in 2018.", TABLE, []),
        ("Earnings per share were $8.89 in 2019.", TABLE, []),
        ("Net income was -$350 million in 2019.", TABLE, []),
        ("The company reported a net loss of $350 million in 2019.", TABLE, []),
        ("| Item | 2019 | 2018 |\n|-|-|-|\n| Net sales | $32,765M | $31,657M |", TABLE, []),
        ("Sales in the North were 150 in 2019.", SHOPS, []),
        ("Net income was -$350 million.", "Net income was $(350) million.", []),
        ("Revenue was $1.2 billion.", "Revenue was $1,200 million.", []),
        ("The total is $129.99.", '{"total_cents": 12999}', []),
        ("总投资约3.54亿元。", "总投资为35,394.42万元。", []),
        ("Deferred revenue was up 141% in 2019.", TABLE, ["(410 − 170) / 170 = 141.2%"]),
        ("Sales grew 10.0%.", PROSE, ["(110 − 100) / 100 = 10.0%"]),
        ("Sales in the North grew 25% in 2019.", SHOPS, ["(150 − 120) / 120 = 25.0%"]),
        ("Deferred revenue rose by $240 million in 2019.", TABLE, ["410 − 170 = 240 million"]),
        (
            "Deferred revenue averaged $290 million in 2018 and 2019.",
            TABLE,
            ["(410 + 170) / 2 = 290 million"],
        ),
        ("Deferred revenue totaled $580 million in 2018 and 2019.", TABLE, ["410 + 170 = 580 million"]),
        ("Cost of sales was 50.9% of net sales in 2019.", TABLE, ["16,682 / 32,765 = 50.9%"]),
        ("The ratio of net sales to cost of sales was 1.96 in 2019.", TABLE, ["32,765 / 16,682 = 1.96"]),
        ("Deferred revenue more than doubled in 2019.", TABLE, ["410 / 170 = 2.41"]),
        ("Deferred revenue was higher in 2019 than in 2018.", TABLE, ["410 − 170 = 240 million"]),
    ],
)
def test_what_the_figures_bear_out_is_supported(text, source, formulas):
    claim = claim_of(text, source)
    assert (claim.status, claim.formulas) == ("supported", formulas)
    assert claim.citations
    assert claim_of(text, source, None).status == "unverified"


@pytest.mark.parametrize(
    ("text", "source", "reason"),
    [
        ("Net sales were $32,765 in 2019.", TABLE, "in millions"),
        ("Net sales were $32,765 thousand in 2019.", TABLE, "in millions"),
        ("Net sales were $16,682 million in 2019.", TABLE, "$32,765"),
        ("The company made a profit of $350 million in 2019.", TABLE, "negative"),
        ("It made a profit of $350 million.", "Net income was $(350) million.", "negative"),
        ("Sales in the North were 120 in 2019.", SHOPS, "150"),
        ("Sales grew 40.0%.", PROSE, "10.0%"),
        ("Sales fell 10.0% in 2019.", PROSE, "10.0%"),
        ("Net sales fell to $32,765 million in 2019.", TABLE, "1,108"),
        ("Deferred revenue rose by $1,108 million in 2019.", TABLE, "240 million"),
        ("Net sales more than doubled in 2019.", TABLE, "1.04"),
        ("Deferred revenue was higher in 2018 than in 2019.", TABLE, "410"),
        ("The margin was $32,765 million − $16,682 million = $15,083 million.", TABLE, "16,083"),
    ],
)
def test_a_wrong_figure_is_contradicted_with_the_right_one(text, source, reason):
    claim = claim_of(text, source, "supported")
    assert (claim.status, claim.citations) == ("contradicted", [])
    assert reason in claim.faults[0].reason


@pytest.mark.parametrize(
    ("text", "source"),
    [
        ("Sales rose 10% thanks to new stores.", PROSE),
        ("Sales did not grow 10%.", PROSE),
        ("Sales will grow 10%.", PROSE),
        ("Headcount grew 10%.", PROSE),
        ("Sales grew 10%.", PROSE.replace("Sales", "Sales in Europe")),
        ("Revenue was $410 million in 2019.", TABLE.replace("Net sales", "Cash")),
        (
            "Cost of sales fell to $60 million in 2019.",
            "| $m | 2019 | 2018 |\n| Cost of sales | (60) | (50) |",
        ),
        ("Free cash flow was $22 million in 2019.", "| $m | 2019 | 2018 |\n| Free cash flow | (22) | 5 |"),
        ("Earnings per share were $8.89 million in 2019.", TABLE),
        ("Net sales were US$32,765 million in 2019.", TABLE.replace("$", "A$")),
        ("Marketing rose by $240 million in 2019.", TABLE),
        ("Net sales were $32,765 million in 2020.", TABLE),
        ("Net sales in Asia were $32,765 million in 2019.", TABLE),
        ("## Asia\nNet sales were $32,765 million in 2019.", TABLE),
        ("Net sales were €32,765 million in 2019.", TABLE),
        ("Net sales were $32,765 million in 2019.", f"## Forecast\n{TABLE}"),
        ("Net sales were $32,765 million in 2019.", TABLE.replace("$32,765", "~~$32,765~~")),
    ],
)
def test_figures_vouch_for_nothing_else(text, source):
    assert claim_of(text, source).status.flagged


@pytest.mark.parametrize(
    ("question", "text"),
    [
        ("Net sales per employee?", "About $50 in 2019."),
        ("Net sales over both years?", "$64.4 billion."),
        ("Net sales excluding exports in 2019?", "$30,000 million."),
        ("Do net sales exceed the cost of sales?", "They do, by $16,083 million in 2019."),
        (None, "Net sales were $32.8 billion, about 3.5% more than in 2018."),
        (None, "The company lost $350 million in 2019."),
    ],
)
def test_a_figure_that_may_be_another_is_no_clash(question, text):
    assert claim_of(text, status="supported", question=question).status == "supported"


def test_a_short_reply_is_read_with_its_question():
    question = "What was the percentage change in deferred revenue from 2018 to 2019?"
    claim = claim_of("141.18%", question=question)
    assert (claim.status, [one.snippet for one in claim.citations]) == ("supported", ["410", "170"])
    assert claim_of("3.5%", status="supported", question=question).status == "contradicted"


def test_a_failed_check_is_not_lifted():
    class Broken:
        reads = True

        def verify(self, checks):
            raise TimeoutError

    [claim] = cite("Net sales were $32,765 million in 2019.", [TABLE], verifier=Broken()).claims
    assert (claim.status, claim.doubt) == ("unverified", "unchecked")


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("$5M", "$5 million"),
        ("12,500 EUR", "12 500 EUR"),
        ("CHF 1,250", "CHF 1'250"),
        ("150,000 EUR", "1,50,000 EUR"),
        ("1,250 EUR", "1.250 EUR"),
        ("$480", "$480²"),
        ("$480", "$480<sup>2</sup>"),
    ],
)
def test_spellings_of_one_amount_do_not_clash(ours, theirs):
    sentence = "The yearly fee for all members of the club is {} in total.".format
    assert claim_of(sentence(ours), sentence(theirs), "supported").status == "supported"
    assert not align(sentence(ours), [sentence(theirs)]).altered
    assert claim_of(sentence("$7"), sentence("$5"), "supported").status == "contradicted"


@pytest.mark.parametrize(
    ("quote", "source"),
    [
        ("The trial began in 2019. It ended early.", "The trial began in 2019.13 It ended early."),
        ("The fee isn't due in March.", "The fee isn&#39;t due in March."),
        ("The fee is due on the first day of March.", "11 The fee is\n12 due on the first\n13 day of March."),
    ],
)
def test_marks_are_no_figures(quote, source):
    assert not align(quote, [source]).altered


def long_table(rows):
    return f"{NOTE}\n\n| Store | 2019 | 2018 |\n|-|-|-|\n" + "\n".join(
        f"| Store {n} | ${3 * n + 7} | ${2 * n} |" for n in range(rows)
    )


def test_header_and_scale_stay_with_a_row_that_is_cut_out():
    model = ScriptedModel("I see.")
    Citer(model, verifier=None, context_window=900).answer("How did store 250 do?", [long_table(400)])
    prompt = model.requests[0].messages[-1]["content"]
    assert all(part in prompt for part in (NOTE, "| Store | 2019 | 2018 |", "| Store 250 | $757 | $500 |"))
    assert "Store 399" not in prompt


def test_a_passage_from_the_middle_of_a_table_has_its_header_and_scale():
    class Recording(Says):
        def verify(self, checks):
            self.passages = checks[0].passages
            return super().verify(checks)

    cite("Store 250 did well.", [long_table(400)], verifier=(verifier := Recording("supported")))
    row = "Store: Store 250; 2019: $757; 2018: $500"
    assert [one.context for one in verifier.passages if row in [unit.text for unit in one.units]] == [NOTE]


def test_a_long_table_takes_linear_time():
    def seconds(rows):
        table, started = long_table(rows), time.process_time()
        claim = claim_of("Store 1100 had $3,307 million in 2019.", table)
        assert (claim.status, [one.snippet for one in claim.citations]) == ("supported", ["$3307"])
        return time.process_time() - started

    assert seconds(10_000) < 24 * seconds(1250)
