"""Finds the source that a marker names, and tells a source's own text from a marker."""

import re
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
        self._prompted = prompted

    def at(self, number: int) -> Source | None:
        return self.sources[number - 1] if 1 <= number <= len(self.sources) else None

    def named(self, name: str) -> Source | None:
        name = name.strip()
        if name not in self._by_name:
            name = name.strip("\"'`*")
        number = re.fullmatch(r"(?i)(?:source|doc(?:ument)?)?[ _#]?(\d{1,6})", name)
        by_number, by_name = self.at(int(number[1])) if number else None, self._by_name.get(name)
        return (by_number or by_name) if self._prompted else (by_name or by_number)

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
