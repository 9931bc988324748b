"""Finds the source that a marker names, and tells a source's own text from a marker."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property

from fullcite.types.source import Source, Span

_FILE_OR_URL = re.compile(r"https?://\S+|[\w\-./\\]+\.(?:pdf|txt|md|html?|docx?|pptx?|xlsx?|csv|json)", re.I)


class SourceNames:
    """The sources as the writer of an answer knew them."""

    def __init__(
        self, sources: Sequence[Source], *, prompted: bool = False, sentences: Sequence[Span] | None = None
    ) -> None:
        """`prompted`: the writer saw FullCite's prompt, whose `doc_id`s are positions.
        `sentences`: what `[s1]`, `[s2]`… point at, if the prompt numbered them.
        """
        self.sources = sources
        self.sentences = sentences
        self.prompted = prompted

    def at(self, number: int) -> Source | None:
        return self.sources[number - 1] if 1 <= number <= len(self.sources) else None

    def named(self, name: str) -> Source | None:
        name = name.strip()
        if name not in self._by_name:
            name = name.strip("\"'`*")
        number = re.fullmatch(r"(?i)(?:source|doc(?:ument)?)?[ _#]?(\d{1,6})", name)
        by_number, by_name = self.at(int(number[1])) if number else None, self._by_name.get(name)
        return (by_number or by_name) if self.prompted else (by_name or by_number)

    def on_page(self, name: str, page: str) -> Source | None:
        """Pages of one file share its name."""
        return self._by_page.get((name, page)) or self.named(name)

    def begins_an_id(self, text: str) -> bool:
        at = bisect_left(self._ids, text)
        return at < len(self._ids) and self._ids[at].startswith(text)

    def is_reference(self, name: str) -> bool:
        """Whether this names a document, be it one of the sources or an invented one."""
        return self.named(name) is not None or _FILE_OR_URL.fullmatch(name.strip()) is not None

    def contain(self, text: str) -> bool:
        return any(text in source.text for source in self.sources)

    @cached_property
    def text_of(self) -> dict[str, str]:
        return {source.id: source.text for source in self.sources}

    @cached_property
    def _by_name(self) -> dict[str, Source]:
        return {
            name: source
            for field in ("url", "title", "original_id", "id")
            for source in reversed(self.sources)
            if (name := getattr(source, field))
        }

    @cached_property
    def _by_page(self) -> dict[tuple[str, str], Source]:
        return {
            (name, str(source.page)): source
            for source in reversed(self.sources)
            for name in (source.url, source.title, source.original_id, source.id)
            if name
        }

    @cached_property
    def _ids(self) -> list[str]:
        return sorted({name for source in self.sources for name in (source.id, source.original_id) if name})
