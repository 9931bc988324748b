"""Reads cited spans in their context: the whole sentence, and what that sentence leans on."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from fullcite.text.tables import find_tables
from fullcite.text.sentences import LONGEST, split_sentences
from fullcite.text.words import compiled, content_words, root
from fullcite.types.answer import Citation
from fullcite.types.source import Source
from fullcite.types.verifier import Evidence
from fullcite.verification.old_statement import opens_with_pronoun, plain, table_row

_ITEM = re.compile(r"\s*(?:[-*+•▪◦]|\(?(?:\d{1,3}|[a-z])[.)])\s")
_SURE_START = r"(?r)(?:\p{Ll}{5}\.\s+|\n\n|。)(?P<next>[\p{Lu}\p{Lo}])"
_ROW = re.compile(r"[|\t]|[,;]\S|<t[dr]")
_ASKING = ("?", "？")
_REACH = 5_000
"""How far above an item its lead-in is looked for, in characters."""
_tables = lru_cache(maxsize=4)(find_tables)


@dataclass(slots=True)
class Passage:
    """One sentence, list item or table row of a source that a citation touches."""

    source: Source
    start: int
    end: int
    text: str
    """Plain text. An item has its lead-in, a row with its column names, a reply with its question."""
    roots: set[str]
    frame: str = ""
    """The lead-in or header row that `text` takes in."""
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


def antecedent(passage: Passage, cited: Sequence[Passage], needed: set[str]) -> Passage | None:
    """The sentence that a cited "It ..." refers back to, unless that one would be the real evidence."""
    before = passage.before() if opens_with_pronoun(passage.text) else None
    if not before or any(p.source.id == before.source.id and p.start < before.end <= p.end for p in cited):
        return None
    own = needed & set().union(*(one.roots for one in cited))
    return before if len(before.roots & needed - own) <= len(own) else None


def write_premise(passages: Sequence[Passage], needed: set[str]) -> str:
    """Each source's title, then its sentences in their order."""
    parts: list[str] = []
    for doc_id in dict.fromkeys(passage.source.id for passage in passages):
        own = sorted((p for p in passages if p.source.id == doc_id), key=lambda passage: passage.start)
        parts.append(own[0].label)
        frames = {passage.frame for passage in own}
        for passage in own:
            if plain(passage.source.text[passage.start : passage.end]) in frames - {passage.frame}:
                continue
            before = antecedent(passage, passages, needed)
            parts += [before.text if before else "", passage.text]
    return " ".join(part + "." * part[-1].isalnum() for part in dict.fromkeys(parts) if part)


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
    text, frame = plain(source.text[start:end]), ""
    line = source.text.rfind("\n", 0, start) + 1
    header = _header(source.text, start) if _ROW.search(source.text, start, end) else ""
    if header or text.startswith("|"):
        frame, text = plain(header), table_row(header, source.text[start:end])
    elif start - line < 12 and _ITEM.match(source.text, line):
        above = source.text[max(line - _REACH, 0) : line].splitlines()[::-1]
        lines = (other for other in above if other.strip() and not _ITEM.match(other))
        if (lead_in := plain(next(lines, ""))).endswith((":", "：")):
            frame = lead_in[split_sentences(lead_in)[-1][0] :]
            text = f"{frame} {text}"
    elif text.endswith(_ASKING):
        # Alone, "Is the gym free?" would pass for evidence that it is.
        if spans := split_sentences(source.text[end : end + LONGEST]):
            text = f"{text} {plain(source.text[end + spans[0][0] : end + spans[0][1]])}"
    elif source.text[max(start - 6, 0) : start].rstrip("\n\r *_").endswith(_ASKING):
        low = max(start - LONGEST, 0)
        first, last = split_sentences(source.text[low:start])[-1]
        text = f"{plain(source.text[low + first : low + last])} {text}"
    return Passage(source, start, end, text, roots_of(text), frame)


def _header(text: str, start: int) -> str:
    """The row that names the columns, if a table's row is at this offset."""
    for rows, headed in _tables(text):
        if headed and rows[0][1] <= start < rows[-1][1]:
            return text[slice(*rows[0])]
    return ""
