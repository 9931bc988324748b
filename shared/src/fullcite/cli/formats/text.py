"""Reads plain text and Markdown. The words stay as they are in the file, so that lines can be named."""

import re
import tomllib
from typing import Any

import yaml
from markdown_it import MarkdownIt

from fullcite.cli.formats.document import Document, Outline, Part
from fullcite.types.errors import InputError

_FRONT_MATTER = re.compile(
    r"\s*(?:---[^\S\n]*\n(?=(?:[^\S\n]*(?:#.*)?\n)*+[^\S\n]*[\"']?\w[\w \"'-]*:)(?P<yaml>(?s:.*?))"
    r"^(?:---|\.\.\.)|\+\+\+[^\S\n]*\n(?P<toml>(?s:.*?))^\+\+\+)[^\S\n]*$",
    re.M,
)
_ROW = r"\n(?:[-*+] (?![-*+ `~<])|\|)"
_INNER_ROW = re.compile(rf"{_ROW}[^\n>]*+(?={_ROW})")
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.S)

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
    outline, at = Outline(), 0
    for index, token in enumerate(tokens):
        if token.type not in ("heading_open", "html_block") or not token.map:
            continue
        first, end = token.map
        written = "\n".join(lines[first:end])
        if token.type == "html_block":
            # Readers do not see a comment, and it often holds a rule that was struck out.
            lines[first:end] = _COMMENT.sub(lambda found: "\n" * found[0].count("\n"), written).split("\n")
        elif token.level == 0:
            outline.text(Part("\n".join(lines[at:first]), line=at + 1))
            outline.heading(
                int(token.tag[1]), _plain(tokens[index + 1].content), Part(written, line=first + 1)
            )
            at = end
    outline.text(Part("\n".join(lines[at:]), line=at + 1))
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
        parts = _inline.parseInline(markdown)[0].children or []
        shown = (part for part in parts if part.type != "html_inline")
        markdown = "".join(part.content or " " * ("break" in part.type) for part in shown)
    return " ".join(markdown.split())
