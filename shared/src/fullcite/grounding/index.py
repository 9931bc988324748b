"""The sentences of a request's sources, searchable by word."""

import math
import re
from collections.abc import Container, Sequence

from fullcite.text.language import is_english
from fullcite.text.sentences import split_sentences
from fullcite.text.words import blank_markup, content_words, is_unspaced, root, spaced
from fullcite.types.answer import Citation
from fullcite.types.source import Source

_TABLE_RULE = re.compile(r"\|?(?: *:?-+:? *\|)+(?: *:?-+:? *)?")
_ARABIC_PREFIX = re.compile(r"^(?:[وفبك]?ال|لل|و)(?=...)")


def search_keys(text: str, skip: Container[str] = ()) -> list[str]:
    """For each distinct content word, what a sentence's `spaced` text contains if it has a form of it."""
    return list(dict.fromkeys([_key(word) for word in content_words(text) if word not in skip]))


def _key(word: str) -> str:
    # Matching on the start of a word stands in for stemming, in any language and with no work on the sources.
    if word.isascii():
        start = root(word)[:6]
        return f" {word} " if len(word) < 3 or not word.isalpha() else f" {start}"
    if is_unspaced(word):
        return "  ".join(word)
    if "\u0600" <= word[0] <= "\u06ff":
        return _ARABIC_PREFIX.sub("", word)[:4]
    return f" {word[: min(max(len(word) - 2, 3), 6)]}"


class Index:
    """Sentences are numbered across all sources, in order."""

    def __init__(self, sources: Sequence[Source]) -> None:
        self.sources = sources
        self.owners: list[int] = []
        """The position of each sentence's source."""
        self.spans: list[tuple[int, int]] = []
        self.texts: list[str] = []
        """The words to search. A table row has those of its header, too."""
        self.headers: dict[int, int] = {}
        """From a table row to its header row."""
        self.firsts: list[int] = []
        """The first sentence of each source."""
        self.titles = [f" {spaced(source.title or '')} {spaced(source.section or '')} " for source in sources]
        self._postings: dict[str, list[int]] = {}
        for owner, source in enumerate(sources):
            text, spans = source.text, split_sentences(source.text)
            self.firsts.append(len(self.spans))
            self.owners += [owner] * len(spans)
            self.spans += spans
            self.texts += [f" {spaced(text[start:end])} " for start, end in spans]
            if "|" in text:
                self._link_tables(self.firsts[-1])

    def sentence(self, number: int) -> str:
        start, end = self.spans[number]
        return self.sources[self.owners[number]].text[start:end]

    def readable(self, number: int) -> str:
        """A sentence as a model should read it."""
        header = f"{self.sentence(self.headers[number])} " if number in self.headers else ""
        return blank_markup(header + self.sentence(number))

    @property
    def english(self) -> bool:
        return all(is_english(source.text[:500]) for source in self.sources)

    def cite(self, number: int, score: float, part: tuple[int, int] | None = None) -> Citation:
        """Cite a sentence, or the part of it between two offsets."""
        start, end = self.spans[number]
        if part:
            start, end = start + part[0], start + part[1]
        return Citation.of(self.sources[self.owners[number]], start, end, "attributed", min(score, 1.0))

    def containing(self, key: str) -> list[int]:
        """The sentences that have a key. A scan is far cheaper than indexing words that nobody asks for."""
        found = self._postings.get(key)
        if found is None:
            if len(self._postings) > 4096:
                self._postings.clear()
            texts = self.texts
            found = [number for number, text in enumerate(texts) if key in text]
            if len(key) == 4 and key.isascii() and key[-1] != " ":
                # Three letters start too many other words: "car" finds "cars", but not "career".
                forms = [
                    f"{key}{end} " for end in ("", "s", "d", "ed", "ing", f"{key[-1]}ed", f"{key[-1]}ing")
                ]
                found = [number for number in found if any(map(texts[number].__contains__, forms))]
            self._postings[key] = found
        return found

    def weight(self, key: str) -> float:
        """Rare keys weigh more."""
        return math.log((len(self.texts) + 8) / (max(len(self.containing(key)), 1) + 0.5))

    def _link_tables(self, first: int) -> None:
        header = None
        for number in range(first + 1, len(self.spans)):
            row = self.sentence(number)
            if "|" not in row:
                header = None
            elif _TABLE_RULE.fullmatch(row):
                self.headers.pop(number - 1, None)
                header = number - 1
            elif header is not None:
                self.headers[number] = header
        for number in range(first, len(self.spans)):
            if number in self.headers:
                self.texts[number] = f" {spaced(self.readable(number))} "
        for header in {
            self.headers[number] for number in range(first, len(self.spans)) if number in self.headers
        }:
            self.texts[header] = ""
