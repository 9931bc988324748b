"""Evidence in lists, tables, FAQs and under headings comes with what is needed to read it."""

import pytest

from fullcite import cite

LIMITS = """# Plans

## Free plan
Requests are limited to 60 per minute. Storage is 5 GB.

## Pro plan
Requests are limited to 600 per minute. Storage is 100 GB.
"""
FAQ = "Can I sell my leave?\nNo, it is never paid out.\n\nCan I work abroad?\nYes, for up to 20 days.\n"


def evidence(claim, text, question=None):
    return [citation.snippet for citation in cite(claim, [text], question, verifier=None).citations]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("These are not refunded:\n\n- Fines\n- Gym passes\n", ["These are not refunded:", "Gym passes"]),
        ("These are not refunded:\r\nFines\r\nGym passes\r\n", ["These are not refunded:", "Gym passes"]),
        ("Costs:\n- Paid:\n  - Taxis\n- Not paid:\n  - Gym passes\n", ["Not paid:", "Gym passes"]),
        ("We never pay for:\n1. Sport:\n   - Gym passes\n", ["We never pay for:", "Sport:", "Gym passes"]),
        ("## Exclusions\n\n- Fines\n- Gym passes\n", ["Exclusions", "Gym passes"]),
        ("Key points:\n- Taxis are paid.\n- Gym passes are extra.\n", ["Gym passes are extra."]),
        ("We never pay for:\n- Fines\n\nGym passes are extra.", ["Gym passes are extra."]),
    ],
)
def test_an_item_keeps_the_lead_in_that_governs_it(text, expected):
    assert evidence("Gym passes are extra.", text) == expected


@pytest.mark.parametrize(
    ("header", "rule", "row"),
    [
        ("| City | Cap |", "\n|:--|--:|\n", "| {} | {} EUR |"),
        ("City | Cap", "\n--- | ---\n", "{} | {} EUR"),
        ("City\tCap", "\n", "{}\t{} EUR"),
        ("city,cap", "\r\n", "{},{}"),
        ("city;cap", "\n", "{};{}"),
        ("<tr><th>City</th><th>Cap</th></tr>", "", "<tr><td>{}</td>\n<td>{} EUR</td></tr>"),
    ],
)
def test_a_row_comes_with_its_header_in_any_kind_of_table(header, rule, row):
    rows = [row.format(*cells) for cells in (("rome", 120), ("oslo", 180), ("bern", 200))]
    table = header + rule + "\n".join(rows)
    assert evidence("The cap in Oslo is 180 EUR.", table) == [header, rows[1]]
    assert evidence("The cap for the city of Lima is 90 EUR.", table) == []


def test_a_row_is_found_among_thousands_that_share_its_header_and_words():
    rows = [f"store {n},open,{n % 7} staff" for n in range(3000)]
    table = "\n".join(["name,state,size", *rows])
    assert evidence("Store 2718 is in the open state, at a guess.", table) == ["name,state,size", rows[2718]]


def test_json_is_cited_by_the_fields_of_one_record():
    text = '[{"name": "Al", "phone": "555-9999"}, {"name": "Bo", "phone": "555-1234"}]'
    assert evidence("Bo's phone is 555-1234.", text) == ['"name": "Bo"', '"phone": "555-1234"']


@pytest.mark.parametrize(
    ("claim", "question", "expected"),
    [
        ("Yes.", "Can I work abroad?", ["Can I work abroad?", "Yes, for up to 20 days."]),
        ("You can work abroad.", None, ["Can I work abroad?", "Yes, for up to 20 days."]),
        ("No.", "Can I sell my leave?", ["Can I sell my leave?", "No, it is never paid out."]),
    ],
)
def test_a_question_is_never_cited_without_its_answer(claim, question, expected):
    assert evidence(claim, FAQ, question) == expected


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
@pytest.mark.parametrize(
    ("claim", "expected"),
    [
        ("The Pro plan has 100 GB of storage.", ["Pro plan", "Storage is 100 GB."]),
        ("Storage is 5 GB.", ["Storage is 5 GB."]),
        # A heading is never joined to a sentence that stands under another.
        ("Pro requests are limited to 60 per minute.", None),
    ],
)
def test_a_heading_is_cited_for_the_words_that_only_it_has(claim, expected, saved):
    found = evidence(claim, saved(LIMITS))
    if expected:
        assert found == expected
    else:
        assert not {"Pro plan", "Requests are limited to 60 per minute."} <= set(found)


@pytest.mark.parametrize(
    "sentences",
    [
        ["Staff may work remotely if:", "(a) their manager agrees; and", "(b) they have passed probation."],
        ["Staff may work remotely.", "However, this does not apply during probation."],
    ],
)
def test_conditions_that_follow_a_rule_are_cited_with_it(sentences):
    assert evidence("Staff may work remotely.", "\n".join([*sentences, "", "Lunch is at noon."])) == sentences
