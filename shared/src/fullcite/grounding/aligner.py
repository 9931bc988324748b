"""From a model's quote to the source's words."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from fullcite.grounding.document import SIMILAR, Document, Match
from fullcite.grounding.jaccard import best_windows
from fullcite.text.meaning import alters, negates
from fullcite.text.sentences import LONGEST, split_sentences
from fullcite.text.words import content_roots, content_words, root, squeeze
from fullcite.types.answer import Alignment, Citation
from fullcite.types.errors import InputError
from fullcite.types.source import Source

Rule = Literal["edit", "jaccard"]

_ELLIPSIS = re.compile(r"[\[(]?(?:\. ?\. ?\.+|…+)[\])]?")
_CONVINCING = 0.85
"""A match this good in the cited source ends the search."""
_ALTERED_PENALTY = 0.15
_CONTEXT = 200
_LONG = 2000
"""Comparing a quote whole takes time with the square of its length, so a longer one goes by sentences."""
_MOST_SEARCHES = 20
"""Of a whole source, in vain, for the sentences of one long quote."""


class _Found(NamedTuple):
    source: Source
    parts: list[tuple[str, Match]]
    """Each part of the quote, and where it stands."""
    altered: list[bool]

    @property
    def merit(self) -> float:
        letters = sum(len(part) * match.score for part, match in self.parts)
        return letters / sum(len(part) for part, _ in self.parts) - _ALTERED_PENALTY * any(self.altered)


def align_quote(
    documents: Sequence[Document], quote: str, doc_id: str | None, claim: str | None, rule: Rule
) -> Alignment | None:
    if rule not in ("edit", "jaccard"):
        raise InputError(f'There is no alignment rule {rule!r}. Use "edit" or "jaccard".')
    if not (quote := quote.strip()):
        return None
    loosely = _by_edits if rule == "edit" else _by_jaccard
    cited = [document for document in documents if document.source.id == doc_id]
    others = [document for document in documents if document.source.id != doc_id]
    found = _search(cited, quote, loosely)
    if not any(place.merit >= _CONVINCING and not any(place.altered) for place in found):
        found += _search(others, quote, loosely)
    if not found:
        return None
    merit = max(place.merit for place in found)
    found = [place for place in found if place.merit == merit]
    found = [place for place in found if place.source.id == doc_id] or found
    best = found[0]
    if claim and len(found) > 1:
        wanted = content_roots(claim) - content_roots(quote)
        best = max(found, key=lambda place: _fit(place, wanted))
    return Alignment(
        citations=list(map(_citation, [best.source] * len(best.parts), best.parts, best.altered, strict=True))
    )


def _citation(source: Source, part: tuple[str, Match], altered: bool) -> Citation:
    quote, (start, end, score) = part
    return Citation.of(
        source, start, end, "exact" if source.text[start:end] == quote else "aligned", score, altered
    )


def _search(
    documents: list[Document], quote: str, loosely: Callable[[Document, str], list[_Found]]
) -> list[_Found]:
    exact = [
        _Found(document.source, [(quote, match)], [False])
        for document in documents
        for match in document.find_exact(quote)
    ]
    return exact or [place for document in documents for place in loosely(document, quote)]


def _compared(source: Source, parts: list[tuple[str, Match]]) -> _Found:
    snippets = [(part, source.text[match.start : match.end]) for part, match in parts]
    return _Found(source, parts, [part != snippet and alters(part, snippet) for part, snippet in snippets])


def _by_jaccard(document: Document, quote: str) -> list[_Found]:
    return [
        _compared(document.source, [(quote, match)]) for match in best_windows(document.source.text, quote)
    ]


def _by_edits(document: Document, quote: str) -> list[_Found]:
    if len(quote) > _LONG:
        return _in_stride(document, quote)
    if any(dots in quote for dots in ("…", "..", ". .")) and _ELLIPSIS.search(quote):
        return _in_parts(document, _ELLIPSIS.split(quote))
    matches = document.find_loose(quote)
    best = max((match.score for match in matches), default=0)
    # A quote may join two sentences that stand apart, with no ellipsis to say so.
    if best < 0.95 and len(sentences := split_sentences(quote)) > 1:
        found = _in_parts(document, [quote[start:end] for start, end in sentences])
        if found and found[0].merit > best:
            return found
    return [_compared(document.source, [(quote, match)]) for match in matches]


def _in_parts(document: Document, pieces: list[str]) -> list[_Found]:
    """Find the pieces of a quote in their order. An empty outer piece means an ellipsis there."""
    parts = [piece.strip() for piece in pieces if squeeze(piece)]
    options = []
    for part in parts:
        options.append(document.find_exact(part) or sorted(document.find_loose(part)))
        if not options[-1]:
            return []
    return [
        _with_gaps(document.source, list(zip(parts, chain, strict=True)), pieces)
        for chain in _tightest_chains(options)
    ]


def _with_gaps(source: Source, parts: list[tuple[str, Match]], pieces: list[str]) -> _Found:
    """A part is altered, too, if the quote skips a negation next to it."""
    place, chain = _compared(source, parts), [match for _, match in parts]
    hidden = _hidden_text(source.text, chain, not squeeze(pieces[0]), not squeeze(pieces[-1]))
    return place._replace(
        altered=[was or negates(text) for was, text in zip(place.altered, hidden, strict=True)]
    )


def _in_stride(document: Document, quote: str) -> list[_Found]:
    """Follow a long quote through the source, looking for each sentence just after the last."""
    source, pieces = document.source, _ELLIPSIS.split(quote)
    sentences = [piece[a:b] for piece in pieces for a, b in split_sentences(piece) if squeeze(piece[a:b])]
    parts: list[tuple[str, Match]] = []
    invented: dict[int, str] = {}  # By the part that they follow.
    searches, misses = _MOST_SEARCHES, 0
    for sentence in sentences:
        at, reach = parts[-1][1].end if parts else 0, 2 * len(sentence) + _CONTEXT
        match = _nearest(source, sentence, at, reach)
        while searches and at + reach < len(source.text) and not _says(source, sentence, match):
            reach *= 8
            further = _nearest(source, sentence, at, reach)
            if not match or _says(source, sentence, further):
                match = further
            elif at + reach >= len(source.text):
                searches -= 1
        searches -= bool(searches) and not match
        misses = 0 if match else misses + 1
        if match:
            parts.append((sentence, match))
        elif misses > _MOST_SEARCHES:
            return []
        else:
            last = max(len(parts) - 1, 0)
            invented[last] = f"{invented.get(last, '')} {sentence}"
    if not parts or sum(map(len, invented.values())) > (1 - SIMILAR) * len(quote):
        return []
    place = _with_gaps(source, parts, pieces)
    for number, words in invented.items():
        part, match = parts[number]
        parts[number] = part + words, match._replace(score=match.score * len(part) / len(part + words))
        place.altered[number] = True
    return [_joined(place)]


def _says(source: Source, sentence: str, match: Match | None) -> bool:
    return match is not None and not _compared(source, [(sentence, match)]).altered[0]


def _nearest(source: Source, sentence: str, start: int, reach: int) -> Match | None:
    """The first of the best matches within `reach` characters of `start`."""
    text = source.text[start : start + reach]
    window = Document(source.model_copy(update={"text": text}))
    matches = window.find_exact(sentence) or window.find_loose(sentence)
    # The window's end may have cut a word in two.
    whole = [match for match in matches if match.end < reach or start + reach == len(source.text)]
    best = max(whole, key=lambda match: (match.score, -match.start), default=None)
    return best and Match(start + best.start, start + best.end, best.score)


def _joined(place: _Found) -> _Found:
    """Make one part of those that have no more than a word or two between them."""
    text, runs = place.source.text, [[0]]
    for number, ((_, before), (_, match)) in enumerate(pairwise(place.parts), 1):
        if len(text[before.end : match.start].split()) > 3:
            runs.append([])
        runs[-1].append(number)
    parts = []
    for run in runs:
        quotes, matches = zip(*(place.parts[number] for number in run), strict=True)
        letters = sum(len(quote) * match.score for quote, match in zip(quotes, matches, strict=True))
        parts.append(
            (" ".join(quotes), Match(matches[0].start, matches[-1].end, letters / sum(map(len, quotes))))
        )
    return _Found(place.source, parts, [any(place.altered[number] for number in run) for run in runs])


def _tightest_chains(options: list[list[Match]]) -> list[list[Match]]:
    """One match for each part, in the quote's order, that are the best and then the closest together."""
    chains = [[match] for match in options[0][:100]] if options else []
    for matches in options[1:]:
        following = [
            max((m for m in matches if m.start >= chain[-1].end), key=lambda m: m.score, default=None)
            for chain in chains
        ]
        chains = [[*chain, match] for chain, match in zip(chains, following, strict=True) if match]
    merits = [(sum(match.score for match in chain), chain[0].start - chain[-1].end) for chain in chains]
    best = max(merits, default=None)
    return [chain for chain, merit in zip(chains, merits, strict=True) if merit == best]


def _hidden_text(text: str, chain: list[Match], leading: bool, trailing: bool) -> list[str]:
    """For each part, the words of its own sentences that an ellipsis next to it stands for."""
    hidden = []
    limits = [0 if leading else chain[0].start]
    limits += [edge for match in chain for edge in (match.start, match.end)]
    limits.append(len(text) if trailing else chain[-1].end)
    gaps = list(pairwise(limits))[::2]
    for match, (earliest, _), (_, latest) in zip(chain, gaps, gaps[1:], strict=False):
        start, end = _sentences_around(text, match.start, match.end)
        hidden.append(f"{text[max(start, earliest) : match.start]} {text[match.end : min(end, latest)]}")
    return hidden


def _sentences_around(text: str, start: int, end: int, reach: int = LONGEST) -> tuple[int, int]:
    base = max(start - reach, 0)
    touched = [(base + a, base + b) for a, b in split_sentences(text[base : end + reach])]
    touched = [(a, b) for a, b in touched if a < end and b > start]
    return (min(touched[0][0], start), max(touched[-1][1], end)) if touched else (start, end)


def _fit(place: _Found, wanted: set[str]) -> float:
    """How well the surroundings match the claim: its sentence most, then what leads up to it."""
    text, start, end = place.source.text, place.parts[0][1].start, place.parts[-1][1].end
    start, end = (start, end) if not wanted else _sentences_around(text, start, end, _CONTEXT)
    weights = dict.fromkeys(content_roots(f"{place.source.title or ''} {place.source.section or ''}"), 0.5)
    before = content_words(text[max(start - _CONTEXT, 0) : start])[::-1]
    for nearby, weight in ((before, 0.9), (content_words(text[end : end + _CONTEXT]), 0.3)):
        for distance, word in enumerate(map(root, nearby)):
            weights[word] = max(weights.get(word, 0), weight / (1 + distance / 10))
    weights |= dict.fromkeys(content_roots(text[start:end]), 1.0)
    return sum(weights.get(word, 0) for word in sorted(wanted))
