import pytest

from fullcite.text.tables import find_tables


@pytest.mark.parametrize(
    "text",
    [
        "We paid 1,000 then.\nWe paid 2,000 later.\nWe paid 3,000 last.",
        "Home | About\nTerms | Privacy",
        "Red, green\nBlue, black\nWhite, grey",
        "\tAn indented line\n\tAnd another",
        "你好,世界。\n再见,朋友。\n谢谢,大家。",
    ],
)
def test_prose_is_no_table(text):
    assert find_tables(text) == []


@pytest.mark.parametrize(
    ("first", "headed"), [("city\tcap", True), ("city\t2024", True), ("rome\t120", False)]
)
def test_a_chunk_that_starts_inside_a_table_has_no_header(first, headed):
    [table] = find_tables(f"{first}\noslo\t180\nbern\t200")
    assert (len(table.rows), table.headed) == (3, headed)
