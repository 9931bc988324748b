"""Every way of naming a source or a sentence that is read as a citation. Quotes are in `quotes`."""

from typing import Literal, NamedTuple

import regex

from fullcite.parsing.markers import CONFLICT_FLAG, FLAGS, UNVERIFIED_FLAG, Edge

RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹"
LOCATOR = (
    r"(?:,? (?:pp?\.|pages?) ?|#page=)(?P<page>\d{1,5})(?:[–-]\d{1,5})?"
    r"|, (?:§|sec(?:\.|tion)|ch(?:\.|apter)|para(?:\.|graph)|lines?|table|fig(?:\.|ure)) ?\d[\d.–-]{0,9}"
)

_LABEL = r"(?:source|doc(?:ument)?(?:_id)?|ref|id|passage)s? ?[:#]? ?"
_NUMBER = rf"(?:{_LABEL}|\^|s)?\d{{1,6}}"
_MORE = rf"(?: ?(?:[,，;–-]|and) ?{_NUMBER}){{0,30}}"
_NUMBERS = f"(?P<numbers>{_NUMBER}{_MORE})"
_LOCATED = rf"{_NUMBERS}(?:(?:{LOCATOR})(?:; {_NUMBERS}(?:{LOCATOR})?){{0,9}})?"
_FLAGS = "|".join(map(regex.escape, (*FLAGS.values(), CONFLICT_FLAG, UNVERIFIED_FLAG)))
_GAP = r"\s{0,40}"


class Dialect(NamedTuple):
    """The pattern's groups are `numbers`, which count from 1, and `ref`: a name, or an `index` from 0."""

    openers: str
    pattern: str
    doubt: Literal["numbers", "name", "question"] | None = None
    """How prose can look the same. None if nothing but a marker does."""
    edge: Edge | None = None
    links: bool = False
    """A link's target after it goes with it."""


DIALECTS = (
    Dialect("[", r"\[(?P<numbers>\d{1,3}\][–-]\[\d{1,3})\]", "numbers"),
    Dialect("[", rf"\[ ?{_LOCATED}\^? ?\](?=[^\]])", "numbers", links=True),
    Dialect("[", rf"\[\[{_NUMBERS}\]\]", "numbers", links=True),
    Dialect(
        "[", rf"\[(?:\[(?P<numbers>{_NUMBER})\](?:\([^()\s\0]{{1,2000}}\))?[,;]? ?){{1,30}}\]", "numbers"
    ),
    Dialect("【［", rf"[【［]{_NUMBERS}(?:(?::\d+)?†[^】\n\0]{{0,60}})?[】］]", "numbers"),
    Dialect("(", rf"\((?=(?:{_LABEL}|(?-i:s))\d){_LOCATED}\)", "numbers"),
    Dialect(RAISED, rf"(?P<numbers>[{RAISED}]{{1,3}})(?=[^{RAISED}])", "numbers"),
    Dialect("<", r"(?<=[.!?。])<sup>(?P<numbers>\d{1,3}(?:, ?\d{1,3}){0,9})</sup>", "numbers"),
    # Our own, which come back in chat history.
    Dialect("[", r"\[(?P<numbers>\d{1,6})?\?\](?=(?P<following> ?[^ ]|  ))", "question"),
    Dialect("[", rf"(?:{_FLAGS}|\[effective \d{{4}}-\d\d-\d\d\])(?=[^(])"),
    # Anthropic: a document and its sentences, as in "0-2,1-4:6".
    Dialect(
        "<",
        r"""<(?:\w{1,9}:)?cite index=["'](?:(?P<ref>(?P<index>\d{1,6}))[-:\d]{0,20}+,? ?){1,50}["']>""",
        edge="opens",
    ),
    Dialect("<", r"</(?:\w{1,9}:)?cite>", edge="closes"),
    # OpenAI: ids such as "turn0file2", and perhaps lines.
    Dialect(
        "\ue200",
        "\ue200(?:file)?cite(?:\ue202(?:L\\d+(?:-L\\d+)?"
        "|(?P<ref>turn\\d+[a-z]+(?P<index>\\d{1,6})|[^\ue200-\ue202\n\\0]{1,200}))){1,50}\ue201",
    ),
    # Gemini, DeepSeek and Perplexity.
    Dialect("[", rf"\[(?:cite|citation|web): ?{_NUMBERS}\]"),
    Dialect("[", r"\[cite_start\]", edge="stands"),
    Dialect("[", r"\[cite_end\]"),
    # Bedrock's knowledge bases.
    Dialect("<", rf"(?:<answer>{_GAP})?<answer_part>{_GAP}<text>{_GAP}(?=\S)", edge="opens"),
    Dialect(
        "<",
        rf"</text>{_GAP}(?:<sources>{_GAP}(?:<source>(?P<ref>[^<\0]{{1,500}})</source>{_GAP}){{0,50}}</sources>"
        rf"{_GAP})?</answer_part>(?:{_GAP}</answer>|(?={_GAP}(?:[^\s<]|<[^/])))",
        edge="closes",
    ),
    Dialect("%", rf"%\[{_NUMBERS}\]%"),
    # Cohere.
    Dialect("<", r"<co: ?(?:(?P<ref>(?P<index>\d{1,6}+)),? ?){1,50}>", edge="opens"),
    Dialect("<", r"</co: ?[\d, ]{1,200}>", edge="closes"),
    # A file's name, a title or an id.
    Dialect(
        "[", r"\[(?:(?P<label>source|doc|doc_id): ?)?(?P<name>[^\[\]\n\0]{2,100})\](?=[^(\[]|\[[^\]])", "name"
    ),
    Dialect("(", r"\((?P<label>source|doc|doc_id): ?(?P<name>[^()\[\n\0]{1,100})\)", "name"),
)

WRAPPERS = (
    *((regex.escape(marks), regex.escape(marks)) for marks in ("***", "**", "*", "__", "_", "~~")),
    (r"\((?i:(?:see(?: also)?|cf\.|per|from|sources?:?|refs?[.:]?) | )?", r" ?\)"),
    (r"\[(?i:see|sources?:) ", r"\]"),
    ("<sup>", "</sup>"),
    (r"\^", r"\^"),
    (r"[,;] ?", r"(?=[.,;)])"),
    (r"(?<= )[–—] ?", r"(?=[.,;)\n\0])"),
)
"""What would be left empty, or dangling, if the markers between the two were taken out."""
