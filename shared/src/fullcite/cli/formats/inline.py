"""Takes the HTML out of Markdown, and leaves what it shows. Every line keeps its number."""

import html
import re
from functools import lru_cache

from fullcite.cli.formats.html import is_unseen, read_markup
from fullcite.cli.formats.marks import RAISED, with_marks

ADDED_BREAK = "\0"
"""A line break that the file does not have."""

# Any other name is a component, a type or a placeholder, whose brackets belong to the text.
_BLOCK = "blockquote|br|center|dd|details|dialog|div|dl|dt|figcaption|figure|h[1-6]|hr|li|ol|p|pre|summary|ul"
_INLINE = (
    "a|abbr|b|big|cite|code|del|em|font|i|img|ins|kbd|mark|nobr|s|samp|script|small|span|strike|strong|"
    "style|sub|sup|template|tt|u|var|wbr"
)
_ATTRIBUTES = r"""(?:\s++[\w:-]++(?:\s*=\s*(?:"[^"]{0,5000}+"|'[^']{0,5000}+'|[^\s"'<>]++))?)*+\s*+/?"""
_MARKUP = re.compile(
    r"(?=[\\`\]<&]|^ )(?:"
    r"(?P<kept>\\.|(?<!`)(?P<ticks>`++)(?:[^`\n]|\n(?!\n)){1,2000}+(?P=ticks)|\]\([^\s()]*+)"
    r"|(?P<comment>^ {0,3}<!--.*?(?:-->|\Z)|<!--(?:(?!<!--|\n\n).)*?-->)"
    r"|(?P<table>^ {0,3}<table\b(?:(?!<table\b).)*?</table>)"
    rf"|<(?P<closes>/)?(?P<name>(?P<block>{_BLOCK})|{_INLINE}){_ATTRIBUTES}>"
    r"|(?P<entity>&#?\w{2,8};))",
    re.M | re.S,
)
_is_unseen = lru_cache(maxsize=1024)(is_unseen)


def without_html(text: str) -> str:
    """`text` has no code blocks in it."""
    pieces, at = [], 0
    while found := _MARKUP.search(text, at):
        end = found.end()
        if found["name"] and not found["closes"] and _is_unseen(found[0]):
            end = _element_end(text, found)
        shown = _shown(found) if end == found.end() else ""
        # Each line break that is taken out is put back, and each new one is marked.
        room = text.count("\n", found.start(), end)
        shown = ADDED_BREAK.join(shown.rsplit("\n", max(shown.count("\n") - room, 0)))
        pieces += [text[at : found.start()], shown, "\n" * (room - shown.count("\n"))]
        at = end
    return with_marks("".join([*pieces, text[at:]]))


def _shown(found: re.Match[str]) -> str:
    if found["kept"] or found["entity"]:
        # `unescape` would also take the "&copy" of "&copyright;".
        letter = html.unescape(found[0]) if found["entity"] else ""
        return letter.replace("|", r"\|") if len(letter) == 1 and letter != "\n" else found[0]
    if found["table"]:
        return "\n\n".join(part.text for part in read_markup(found[0]).parts)
    if found["name"] == "sup" and not found["closes"]:
        return RAISED
    if found["name"] == "li" and not found["closes"]:
        return "- "
    return " " if found["block"] else ""


def _element_end(text: str, opening: re.Match[str]) -> int:
    """An element that is not closed within reach is taken for a stray tag."""
    depth = 1
    tags = re.compile(rf"<(/?){opening['name']}\b[^<>]*+>")
    for tag in tags.finditer(text, opening.end(), opening.end() + 20_000):
        if not (depth := depth + (-1 if tag[1] else 1)):
            return tag.end()
    return opening.end()
