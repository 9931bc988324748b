"""Sources of every shape, small and large."""

import json

from hypothesis import strategies as st

_PIECES = [
    *'|\t,;"\\*_`~[]{}<>:?. \n\r\0\ufeffé字。',
    *("\n\n", "\n# ", "\n## ", "\n- ", "\n  - ", "\n|-|-|\n", "| a | b |", "~~", "<!--", "-->", "](x)", "**"),
    *("<tr>", "</tr>", "<td>", "</td>", "<th>", "<del>", "</del>", "Staff get leave. ", "Costs:\n", "25"),
]
MARKDOWN = st.lists(st.sampled_from(_PIECES), max_size=40).map("".join)
_VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | MARKDOWN,
    lambda inner: st.lists(inner, max_size=25) | st.dictionaries(st.text(max_size=5), inner, max_size=4),
    max_leaves=30,
)
JSON = st.builds(json.dumps, _VALUES, indent=st.sampled_from([None, 2]), ensure_ascii=st.booleans())

LARGE = {
    "prose": lambda n: "Staff get leave. " * n,
    "headings": lambda n: "# Leave\nIt is paid.\n" * n,
    "lists": lambda n: "Costs:\n" + "- Paid:\n" * n,
    "questions": lambda n: "Is it paid?\nYes.\n" * n,
    "table": lambda n: "| a | b |\n|-|-|\n" + "| x | 1 |\n" * n,
    "html": lambda n: "<tr><th>a</th></tr>" + "<tr><td>x</td></tr>" * n,
    "unclosed": lambda n: '<!-- a <del b <s> c [d " ' * n,
    "tildes": lambda n: "~~a ~ b\n\n" * n,
    "records": lambda n: json.dumps([{"id": at} for at in range(n)]),
    "long value": lambda n: json.dumps({"text": "Staff get leave.\n" * n}),
    "padded array": lambda n: "[1" + " " * 5 * n + ", [2]]",
}
