"""Reads cited spans in their context: the whole sentence, and what that sentence leans on."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from fullcite.text.sentences import LONGEST, split_sentences
from fullcite.text.words import compiled, content_words, root
from fullcite.types.answer import Citation
from fullcite.types.source import Source
from fullcite.types.verifier import Evidence
from fullcite.verification.statement import plain, table_row

_ITEM = re.compile(r"\s*(?:[-*+•▪◦]|\(?(?:\d{1,3}|[a-z])[.)])\s")
_SURE_START = r"(?r)(?:\p{Ll}{5}\.\s+|\n\n|。)(?P<next>[\p{Lu}\p{Lo}])"
_REACH = 5_000
"""How far above a row or an item its header or lead-in is looked for, in characters."""


@dataclass(slots=True)
class Passage:
    """One sentence, list item or table row of a source that a citation touches."""

    source: Source
    start: int
    end: int
    text: str
    """Plain text. An item comes with its lead-in, and a row with its column names."""
    roots: set[str]
    citations: list[Citation] = field(default_factory=list)

    @property
    def label(self) -> str:
        """What the source is about. A web address says little, at a great cost in tokens."""
        parts = (self.source.title, self.source.section)
        return ". ".join(part[:150] for part in parts if part and "://" not in part)

    def before(self) -> "Passage | None":
        """The sentence before this one."""
        low = max(self.start - LONGEST, 0)
        spans = split_sentences(self.source.text[low : self.start])
        return passage_at(self.source, low + spans[-1][0], low + spans[-1][1]) if spans else None


def read_passages(evidence: Sequence[Evidence]) -> list[Passage]:
    """Each sentence once, in the order of its source, so that a quote cannot hide its "not"."""
    found: dict[str, dict[int, Passage]] = {}
    for citation, source in evidence:
        known = found.setdefault(source.id, {})
        for start, end in _sentences(source.text, citation.start, citation.end):
            if start not in known:
                known[start] = passage_at(source, start, end)
            known[start].citations.append(citation)
    return [known[start] for known in found.values() for start in sorted(known)]


def roots_of(text: str) -> set[str]:
    return set(map(_short_root, content_words(text)))


@lru_cache(maxsize=20_000)
def _short_root(word: str) -> str:
    """Cut so short that "effective" meets "effectiveness"."""
    return root(root(word))[:6] if word.isalpha() else word


def _sentences(text: str, start: int, end: int) -> list[tuple[int, int]]:
    low = max(start - LONGEST, 0)
    # Splitting is the slow part, so it starts at the last place where a sentence surely does.
    if sure := compiled(_SURE_START).search(text, low, start + 1):
        low = sure.start("next")
    after = compiled(_SURE_START.removeprefix("(?r)")).search(text, max(end - 6, start), end + LONGEST)
    high = after.start("next") if after and after.start("next") >= end else end + LONGEST
    spans = [(low + first, low + last) for first, last in split_sentences(text[low:high])]
    return [span for span in spans if span[0] < end and span[1] > start] or [(start, end)]


def passage_at(source: Source, start: int, end: int) -> Passage:
    text = plain(source.text[start:end])
    line = source.text.rfind("\n", 0, start) + 1
    if text.startswith("|"):
        header = source.text[start:end]
        for above in _lines_above(source.text, line):
            if not above.lstrip().startswith("|"):
                break
            header = above
        text = table_row(plain(header) if header != source.text[start:end] else "", text)
    elif start - line < 12 and _ITEM.match(source.text, line):
        lines = (
            above for above in _lines_above(source.text, line) if above.strip() and not _ITEM.match(above)
        )
        if (lead_in := plain(next(lines, ""))).endswith((":", "：")):
            text = f"{lead_in[split_sentences(lead_in)[-1][0] :]} {text}"
    return Passage(source, start, end, text, roots_of(text))


def _lines_above(text: str, line: int) -> list[str]:
    return text[max(line - _REACH, 0) : line].splitlines()[::-1]
