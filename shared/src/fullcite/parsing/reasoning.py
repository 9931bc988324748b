"""Tells the edges of a model's reasoning from an answer that speaks of such tags."""

from typing import Literal, NamedTuple

from fullcite.parsing.markers import END, UndecidedError, ahead, behind
from fullcite.parsing.roles import SENTENCE_END
from fullcite.text.scanner import FINAL_CHANNEL, REASONING_END, REASONING_TAG

_EDGE = (
    rf"(?P<opens><{REASONING_TAG}>|\[THINK\]"
    r"|(?:<\|start\|>assistant)?<\|channel\|>(?:analysis|commentary)<\|message\|>)"
    rf"|(?P<closes></{REASONING_TAG}>|\[/THINK\]|(?:<\|end\|>)?{FINAL_CHANNEL})"
    r"|(?P<stops><\|(?:return|end)\|>(?=\s{0,9}\0))"
)
# gpt-oss, from a server that drops special tokens.
_BARE_CHANNEL = r"analysis(?=\p{Lu})"
_SPOKEN_OF = (
    r"[,;:)\"'”]|\.[\s\0]| (?:and|or|tags?|blocks?|elements?|tokens?|marks|opens|starts|begins|ends|closes"
    r"|wraps|is (?:an?|the|used|how|where))[ .,]"
)


Role = Literal["opens", "restarts", "nothing", "stays"]
"""A tag opens reasoning; shows that all before it was reasoning; is only dropped; or is prose."""


class Tag(NamedTuple):
    end: int
    does: Role


def read_tag(raw: str, at: int, before: str, last: Role | None, cut_off: bool | None) -> Tag | None:
    """`before` is the end of the prose so far. `last` is what the tag before this one did."""
    is_first = not before.strip()
    if raw[at] == "a":
        return _block(raw, at, cut_off) if is_first and ahead(_BARE_CHANNEL, raw, at) else None
    if not (tag := ahead(_EDGE, raw, at)):
        return None
    end = tag.end()
    if tag["stops"]:
        return None if before.endswith(" ") else Tag(end, "nothing")
    if ahead(_SPOKEN_OF, raw, end):
        return Tag(end, "stays")
    if tag["opens"]:
        if is_first:
            return Tag(end, "opens")
        # After a colon, or in an answer that speaks of tags, it is an example.
        starts_block = last != "stays" and behind(r"[^:：\s]\s*\n\s*", before)
        return (starts_block and _block(raw, end, cut_off)) or Tag(end, "stays")
    if is_first and "|" in tag[0]:
        return Tag(end, "nothing")
    in_sentence = behind(r"\S[ \t]+|(?<!\S)[\"'“(*]+|[:：]\s+", before) and not behind(SENTENCE_END, before)
    is_sure = last is None and (not in_sentence or ahead(r"\w", raw, end))
    return Tag(end, "restarts" if is_sure else "stays")


def _block(raw: str, at: int, cut_off: bool | None) -> Tag | None:
    """A doubtful opening is reasoning only if it closes, or if the model ran out of tokens in it."""
    if closer := REASONING_END.search(raw, at):
        return Tag(closer.end(), "nothing")
    if not raw.endswith(END):
        raise UndecidedError
    return Tag(len(raw) - len(END), "nothing") if cut_off else None
