"""Reads plain text and Markdown. The words stay on their lines, so that those can be named."""

import re
import tomllib
from itertools import pairwise
from typing import Any

import yaml
from markdown_it import MarkdownIt

from fullcite.cli.formats.document import Document, Outline, Part, numbered
from fullcite.cli.formats.inline import ADDED_BREAK, without_html
from fullcite.types.errors import InputError

_FRONT_MATTER = re.compile(
    r"\s*(?:---[^\S\n]*\n(?=(?:[^\S\n]*(?:#.*)?\n)*+[^\S\n]*[\"']?\w[\w \"'-]*:)(?P<yaml>(?s:.*?))"
    r"^(?:---|\.\.\.)|\+\+\+[^\S\n]*\n(?P<toml>(?s:.*?))^\+\+\+)[^\S\n]*$",
    re.M,
)
_ROW = r"\n(?:[-*+] (?![-*+ `~<])|\|)"
_INNER_ROW = re.compile(rf"{_ROW}[^\n>]*+(?={_ROW})")

_blocks = MarkdownIt().disable("inline")
_inline = MarkdownIt()


def read_plain(text: str) -> Document:
    metadata, body = split_front_matter(text)
    return Document([Part(body, line=1)] if body.strip() else [], metadata)


def read_markdown(text: str) -> Document:
    metadata, body = split_front_matter(text)
    lines = body.split("\n")
    # The parser is slow over long lists, whose last item tells it all that is needed here.
    # Some keyboards put a no-break space after "#", which Markdown does not take for a heading.
    tokens = _blocks.parse(_INNER_ROW.sub("\n", body.replace("\xa0", " ")))
    if "<" in body or "&" in body:
        code = [token.map for token in tokens if token.type in ("fence", "code_block") and token.map]
        for (_, first), (end, _) in pairwise([[0, 0], *code, [len(lines), 0]]):
            if first < end:
                lines[first:end] = without_html("\n".join(lines[first:end])).split("\n")

    def part(first: int, end: int) -> Part:
        written = "\n".join(lines[first:end])
        if ADDED_BREAK not in written:
            return Part(written, line=first + 1)
        return numbered(enumerate((line.replace(ADDED_BREAK, "\n") for line in lines[first:end]), first + 1))

    outline, at = Outline(), 0
    for index, token in enumerate(tokens):
        # A heading may have been inside a hidden element.
        if token.type == "heading_open" and token.level == 0 and token.map and lines[token.map[0]].strip():
            outline.text(part(at, token.map[0]))
            outline.heading(int(token.tag[1]), _plain(tokens[index + 1].content), part(*token.map))
            at = token.map[1]
    outline.text(part(at, len(lines)))
    return Document(outline.parts, metadata)


def split_front_matter(text: str) -> tuple[dict[str, str], str]:
    """The fields, and the text with blank lines in their place, so that lines keep their numbers."""
    block = _FRONT_MATTER.match(text)
    if not block:
        return {}, text
    # Reading on without front matter that is broken could make an old version look current.
    if block["toml"] is not None:
        fields = _toml(block["toml"])
    else:
        fields = _yaml(block["yaml"], first_line=text.count("\n", 0, block.start("yaml")) + 1)
    single = {key: str(value) for key, value in fields.items() if not isinstance(value, list | dict)}
    return single, "\n" * block[0].count("\n") + text[block.end() :]


def _toml(block: str) -> dict[str, Any]:
    try:
        return tomllib.loads(block)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"its front matter is not valid TOML. {error}.") from None


def _yaml(block: str, first_line: int) -> dict[str, Any]:
    try:
        # This loader leaves every value a string, so that one reader judges all dates and flags.
        fields = yaml.load(block.replace("\xa0", " ").expandtabs(2), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        place = getattr(error, "problem_mark", None)
        where = f" at line {first_line + place.line}" if place else ""
        raise InputError(
            f"its front matter is not valid YAML{where}. Put quotes around a value that has a colon in it."
        ) from None
    if not isinstance(fields, dict):
        raise InputError("its front matter is not a list of `key: value` lines.")
    return fields


def _plain(markdown: str) -> str:
    if re.search(r"[*_`\[<&\\]", markdown):
        parts = _inline.parseInline(without_html(markdown))[0].children or []
        shown = (part for part in parts if part.type != "html_inline")
        markdown = "".join(part.content or " " * ("break" in part.type) for part in shown)
    return " ".join(markdown.split())
