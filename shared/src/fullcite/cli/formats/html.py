"""Reads the words that a browser would show, with lists and tables written as in Markdown."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from fullcite.cli.formats.document import Document, Outline, Part
from fullcite.types.errors import InputError

_NOT_CONTENT = (
    "script, style, template, noscript, svg, iframe, select, nav, [role=navigation], rt, rp, annotation, "
    # Words that are struck out or hidden are not what the page says.
    "del, s, strike, [style*=line-through i], [hidden]:not([hidden=until-found]), .headerlink, "
    "[style*='display:none' i], [style*='display: none' i], "
    "[style*='visibility:hidden' i], [style*='visibility: hidden' i]"
)
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_BLOCKS = (
    "address article aside blockquote caption center dd details div dl dt fieldset figcaption figure footer "
    "form header hr legend main ol p pre section summary table td th tr ul"
)
_BREAKS = {"br": "\n", "li": "\n", **dict.fromkeys([*_BLOCKS.split(), *_HEADINGS], "\n\n")}
_SPACE = re.compile(r"[ \t\r\n\f]+")


def read_html(markup: bytes) -> Document:
    page = LexborHTMLParser(markup, encoding=True)
    try:
        # The parser would put a stand-in for each byte that it cannot read, in the middle of a quote.
        is_text = "\0" not in page.raw_html.decode()
    except UnicodeError:
        is_text = False
    if not is_text:
        raise InputError("it is binary, or not in the encoding that it declares. Save it as UTF-8.")
    named = ((node.attrs.sget("name"), node.attrs.sget("content")) for node in page.css("meta[name]"))
    metadata = {name.lower(): content for name, content in named}
    if title := page.css_first("head > title"):
        metadata["title"] = " ".join(title.text().split())
    outline, pieces = Outline(), []
    if page.body:
        unwanted = {node.mem_id for node in page.body.css(_NOT_CONTENT)} - {page.body.mem_id}
        for piece in _walk(page.body, unwanted):
            if isinstance(piece, str):
                pieces.append(piece)
            elif heading := _line(piece, unwanted):
                outline.text(Part(_tidy(pieces)))
                outline.heading(int(str(piece.tag)[1]), heading, Part(heading))
                pieces = []
    outline.text(Part(_tidy(pieces)))
    return Document(outline.parts, metadata)


def _walk(root: LexborNode, unwanted: set[int], flat: bool = False) -> Iterator[str | LexborNode]:
    """The text inside `root`, and its headings as nodes. Pages nest too deeply for recursion."""
    waiting: list[str | LexborNode] = [*reversed([*root.iter(include_text=True)])]
    while waiting:
        node = waiting.pop()
        if isinstance(node, str):
            yield node
        elif node.is_text_node:
            yield _SPACE.sub(" ", node.text_content or "")
        elif node.mem_id in unwanted:
            continue
        elif node.tag in _HEADINGS and not flat:
            yield node
        elif node.tag == "pre":
            yield f"\n\n{node.text()}\n\n"
        elif node.tag == "table" and not flat and (table := _table(node, unwanted)):
            yield f"\n\n{table}\n\n"
        else:
            yield _opening(node)
            waiting += ["" if node.tag in ("br", "li") else _BREAKS.get(node.tag or "", "")]
            waiting += reversed([*node.iter(include_text=True)])


def _opening(node: LexborNode) -> str:
    if node.tag == "li":
        return "\n- "
    # Run together, 25 days with footnote 1 would read as 251 days.
    if node.tag == "sup" and re.match(r"[-−]?\d", node.text()):
        return "^"
    return _BREAKS.get(node.tag or "", "")


def _line(node: LexborNode, unwanted: set[int]) -> str:
    return " ".join("".join(map(str, _walk(node, unwanted, flat=True))).split())


def _tidy(pieces: list[str]) -> str:
    text = "\n".join(" ".join(filter(None, line.split(" "))).strip() for line in "".join(pieces).split("\n"))
    return re.sub(r"(?m)^-\n+(?:-\n+)*+(?:- )?", "- ", re.sub(r"\n{3,}", "\n\n", text)).strip()


def _table(table: LexborNode, unwanted: set[int]) -> str | None:
    """None for a table that only lays out the page."""
    groups = [node for node in table.iter() if node.mem_id not in unwanted]
    rows = [
        [cell for cell in row.iter() if cell.tag in ("td", "th")]
        for group in groups
        for row in group.iter()
        if row.tag == "tr" and row.mem_id not in unwanted
    ]
    if len(rows) < 2 or max(map(len, rows)) < 2 or table.css_first("td table, h1, h2, h3, pre"):
        return None
    if not (grid := _grid(rows, unwanted)):
        return None
    lines = [
        "| " + " | ".join(row.get(at, "") for at in range(max(row, default=0) + 1)) + " |" for row in grid
    ]
    tags = {cell.tag for cell in rows[0]}
    # Word processors write no `th`. Two such columns are as likely to be names and their values.
    if tags == {"th"} or len(grid[0]) > 2 or table.css_first("thead"):
        lines.insert(1, "|" + " --- |" * len(grid[0]))
    return "\n".join([*(f"{_line(node, unwanted)}\n" for node in groups if node.tag == "caption"), *lines])


def _grid(rows: list[list[LexborNode]], unwanted: set[int]) -> list[dict[int, str]] | None:
    """A merged cell is repeated, so that each row can be quoted alone. None if repeats would swamp it."""
    grid: list[dict[int, str]] = [{} for _ in rows]
    room = 100_000
    for number, cells in enumerate(rows):
        column = 0
        for cell in cells:
            while column in grid[number]:
                column += 1
            words = "" if cell.mem_id in unwanted else _line(cell, unwanted).replace("|", r"\|")
            covered, width = grid[number : number + _span(cell, "rowspan")], _span(cell, "colspan")
            room += (len(words) + 3) * (10 - len(covered) * width)
            if room < 0:
                return None
            for row in covered:
                row.update(dict.fromkeys(range(column, column + width), words))
    return grid


def _span(cell: LexborNode, name: str) -> int:
    digits = re.match(r"[1-9][0-9]{0,3}", cell.attrs.sget(name).strip())
    return int(digits[0]) if digits else 1
