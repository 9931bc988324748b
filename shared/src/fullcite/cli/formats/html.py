"""Reads the words that a browser would show, with lists and tables written as in Markdown."""

import re
from collections.abc import Iterator
from itertools import count

import webencodings
from selectolax.lexbor import LexborHTMLParser, LexborNode

from fullcite.cli.formats.document import Document, Outline, Part
from fullcite.cli.formats.grid import Cell, row_of, table_lines
from fullcite.cli.formats.marks import RAISED, with_marks
from fullcite.types.errors import InputError

_NOT_CONTENT = (
    "script, style, template, noscript, svg, iframe, select, datalist, audio, video, canvas, noembed, "
    "noframes, nav, [role=navigation], rt, rp, annotation, .headerlink, "
    # Words that are struck out or hidden are not what the page says.
    "del, s, strike, [style*=line-through i], dialog:not([open]), [popover], "
    "[hidden]:not([hidden=until-found]), [style*='display:none' i], [style*='display: none' i], "
    "[style*='visibility:hidden' i], [style*='visibility: hidden' i]"
)
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_BLOCKS = (
    "address article aside blockquote caption center dd details dialog div dl dt fieldset figcaption figure "
    "footer form header hr legend main ol p pre section summary table td th tr ul"
)
_BREAKS = {"br": "\n", "li": "\n", **dict.fromkeys([*_BLOCKS.split(), *_HEADINGS], "\n\n")}
_SPACE = re.compile(r"[ \t\r\n\f]+")
_KEPT_SPACE = "\0"
_RAISING = re.compile(r"(?i)vertical-align: ?super")
_LABEL = re.compile(r"(?i)(?:charset|encoding)\s*=\s*[\"']?([\w:.-]+)")
_ROMAN = [(100, "c"), (90, "xc"), (50, "l"), (40, "xl"), (10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i")]


def read_html(markup: bytes) -> Document:
    try:
        text: str = webencodings.decode(markup, _declared(markup), errors="strict")[0]
    except UnicodeError:
        text = "\0"
    if "\0" in text:
        raise InputError("it is binary, or not in the encoding that it declares. Save it as UTF-8.")
    return read_markup(text)


def _declared(markup: bytes) -> webencodings.Encoding:
    """By the web's names for encodings, in which iso-8859-1 means windows-1252."""
    opening = markup[:16_384].decode("ascii", "replace")
    tags = [node.html or "" for node in LexborHTMLParser(opening).css("meta[charset], meta[http-equiv]")]
    for label in _LABEL.findall(" ".join([*tags, *re.findall(r"\A<\?xml[^>]*", opening)])):
        # What could be read as ASCII is not UTF-16, whatever it says.
        if (encoding := webencodings.lookup(label)) and not encoding.name.startswith("utf-16"):
            return encoding
    return webencodings.UTF8


def read_markup(markup: str) -> Document:
    page = LexborHTMLParser(markup)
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


def is_unseen(tag: str) -> bool:
    """Whether what this start tag opens is no part of what a page says."""
    return LexborHTMLParser(f"<body>{tag}").css_first(_NOT_CONTENT) is not None


def _walk(root: LexborNode, unwanted: set[int], flat: bool = False) -> Iterator[str | LexborNode]:
    """The text inside `root`, and its headings as nodes. Pages nest too deeply for recursion."""
    waiting: list[str | LexborNode | None] = [*reversed([*root.iter(include_text=True)])]
    bullets: dict[int, str] = {}
    open_pre = 0
    while waiting:
        node = waiting.pop()
        if node is None:
            open_pre -= 1
        elif isinstance(node, str):
            yield node
        elif node.is_text_node:
            text = node.text_content or ""
            yield text.replace(" ", _KEPT_SPACE) if open_pre and not flat else _SPACE.sub(" ", text)
        elif node.mem_id in unwanted:
            continue
        elif node.tag in _HEADINGS and not flat:
            yield node
        elif node.tag == "table" and not flat and (table := _table(node, unwanted)):
            yield f"\n\n{table}\n\n"
        else:
            if node.tag == "ol":
                bullets.update(_numbers(node))
            yield f"\n{bullets.get(node.mem_id, '-')} " if node.tag == "li" else _opening(node)
            waiting += ["" if node.tag in ("br", "li") else _BREAKS.get(node.tag or "", "")]
            if node.tag == "pre":
                open_pre += 1
                waiting.append(None)
            waiting += reversed([*node.iter(include_text=True)])


def _opening(node: LexborNode) -> str:
    if node.tag == "sup" or (node.tag == "span" and _RAISING.search(node.attrs.sget("style"))):
        return RAISED
    if node.tag == "input" and node.attrs.sget("type").lower() in ("checkbox", "radio"):
        return "☒ " if "checked" in node.attrs else "☐ "
    return _BREAKS.get(node.tag or "", "")


def _numbers(ordered: LexborNode) -> Iterator[tuple[int, str]]:
    items = [item for item in ordered.iter() if item.tag == "li" and not _takes_no_room(item)]
    step = -1 if "reversed" in ordered.attrs else 1
    number = _number(ordered, "start", 1 if step > 0 else len(items))
    for item in items:
        number = _number(item, "value", number)
        yield item.mem_id, _numeral(number, ordered.attrs.sget("type")) + "."
        number += step


def _numeral(number: int, kind: str) -> str:
    if kind in ("a", "A") and 0 < number <= 26:
        return chr(ord(kind) + number - 1)
    if kind not in ("i", "I") or not 0 < number < 400:
        return str(number)
    roman = ""
    for value, letters in _ROMAN:
        times, number = divmod(number, value)
        roman += letters * times
    return roman.upper() if kind == "I" else roman


def _takes_no_room(node: LexborNode) -> bool:
    style = node.attrs.sget("style").replace(" ", "").lower()
    return "hidden" in node.attrs or "display:none" in style


def _line(node: LexborNode, unwanted: set[int]) -> str:
    return with_marks(" ".join("".join(map(str, _walk(node, unwanted, flat=True))).split()))


def _tidy(pieces: list[str]) -> str:
    text = "\n".join(" ".join(filter(None, line.split(" "))).strip() for line in "".join(pieces).split("\n"))
    text = re.sub(r"\n{3,}", "\n\n", text)
    # An item's words may stand in a block of their own.
    text = re.sub(r"(?m)^(-|(?:\d+|[a-zA-Z]|[ivxIVX]+)\.)\n+(?:-\n+)*+(?:- )?", r"\1 ", text)
    return with_marks(text.strip().replace(_KEPT_SPACE, " "))


def _table(table: LexborNode, unwanted: set[int]) -> str | None:
    """None for a table that only lays out the page."""
    groups = [node for node in table.iter() if node.mem_id not in unwanted]
    groups.sort(key=lambda group: (group.tag != "thead") + (group.tag == "tfoot"))
    is_layout = table.css_first("td table, pre") or (
        table.css_first("h1, h2, h3") and not table.css_first("th")
    )
    if is_layout or not (grid := _grid(groups, unwanted)):
        return None
    rows = [row for number, cells in enumerate(grid) if (row := row_of(number, cells)).cells]
    if len(rows) < 2 or max(len(row.cells) for row in rows) < 2:
        return None
    captions = [f"{_line(node, unwanted)}\n" for node in groups if node.tag == "caption"]
    # Word processors write no `th`. Two such columns are as likely to be names and their values.
    return "\n".join([*captions, *(line for _, line in table_lines(rows, headed=False))])


def _grid(groups: list[LexborNode], unwanted: set[int]) -> list[dict[int, Cell]] | None:
    """None if the repeats of merged cells would swamp it."""
    grid: list[dict[int, Cell]] = []
    room = 100_000
    for group in groups:
        rows = [row for row in group.iter() if row.tag == "tr" and not _takes_no_room(row)]
        first = len(grid)
        grid += [{} for _ in rows]
        for number, row in enumerate(rows, first):
            columns = count()
            for cell in row.iter():
                if cell.tag not in ("td", "th") or _takes_no_room(cell):
                    continue
                column = next(at for at in columns if at not in grid[number])
                words = "" if {row.mem_id, cell.mem_id} & unwanted else _line(cell, unwanted)
                # No cell reaches past its group of rows, and 0 means all of them.
                covered = grid[number : number + (max(_number(cell, "rowspan", 1), 0) or len(rows))]
                width = max(_number(cell, "colspan", 1), 1)
                room += (len(words) + 3) * (10 - len(covered) * width)
                if room < 0:
                    return None
                bold = cell.css_first("b, strong")
                strong = (
                    group.tag == "thead" or cell.tag == "th" or bool(bold and bold.text().strip() == words)
                )
                for cells in covered:
                    cells.update({column + at: Cell(words, strong, at > 0) for at in range(width)})
    return grid


def _number(node: LexborNode, name: str, default: int) -> int:
    digits = re.match(r"\s*(-?[0-9]{1,6})", node.attrs.sget(name))
    return int(digits[1]) if digits else default
