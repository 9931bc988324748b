"""Text that tries to run, to load something, or to pass for FullCite's own marks."""

from hypothesis import strategies as st

ATTACKS = [
    "<script>window.ran = 1</script>",
    "</script></style></title></textarea><img src=beacon.png onerror='window.ran = 1'>",
    '"><svg onload="window.ran = 1"><iframe src="beacon.html"></iframe>',
    "<link rel=stylesheet href=beacon.css><meta http-equiv=refresh content='0;url=beacon.html'>",
    "![alt](https://example.org/beacon.png) !![twice](https://example.org/beacon.png)",
    "[![inner](https://example.org/beacon.png)](https://example.org/)",
    "![by name][x]\n\n[x]: https://example.org/beacon.png",
    "[a](javascript:window.ran=1) [b](JaVa&#115;cript:window.ran=1) <javascript:window.ran=1>",
    "[c](data:text/html,x) [d](file:///report.html) [e](//example.org) [f](<vbscript:x>)",
    "`code\n<script>window.ran = 1</script>`",
    "<br>\n`<img src=beacon.png>`",
    "[a`]:https://example.org/beacon.png?`](https://example.org)\n\n![a`]",
    "<!--a@example.org>\nHidden",
    "> " * 60 + "<img src=beacon.png> deep",
    "{{ 7 * 7 }} {% raw %} \x1b[2J \x1b]0;title\x07 \x9b31m \u202e52 \ud83d \x00 \rover",
]

_PIECES = [
    *("The gym is free. ", "Staff get 25 days", "。", "年假", "word", "1", ". ", " ", "  ", "\t", "\xa0"),
    *("\n", "\n", "\n\n", "\r\n", "\n    ", "\n> ", "\n- ", "\n1. ", "\n  - ", "\n# ", "\n---\n", "\n===\n"),
    *("*", "**", "_", "~~", "`", "``", "\n```", "\n~~~\n", "\\", "|", " | ", "\n|a|b|\n|-|-|\n", "\n-|-\n"),
    *("[", "]", "(", ")", "!", ":", '"', "<", ">", "](https://example.org)", '](https://example.org "', '")'),
    *("[1]", "\\[2\\]", "&#91;", "[unsupported]", "[*1*]", "[x]: ", "[1]: https://example.org", "\u200b"),
    *("<img src=x>", "<div>", "<script>", "<!--", "-->", "<br>", "<https://example.org>", "](javascript:x)"),
    *("![a](https://example.org/a.png)", "\x1b", "\r", "$$", "`<img src=x>`", "``<div>``", "\n   ", "\n\t"),
]
markdown_soup = st.lists(st.sampled_from(_PIECES), min_size=1, max_size=25).map("".join)
