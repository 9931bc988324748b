"""Describes a claim's candidate sentences in numbers, for the fitted scorers."""

from collections.abc import Collection, Sequence
from math import log, log1p
from typing import NamedTuple

from rapidfuzz.distance import LCSseq

from fullcite.grounding.hits import Hits
from fullcite.grounding.index import Index
from fullcite.grounding.keys import has_key
from fullcite.grounding.query import Query
from fullcite.text.lexicon import PRONOUNS

_OUTCLASSED = 0.5
_MOST = 0.7


class Candidate(NamedTuple):
    number: int
    owner: int
    words: list[str]
    keys: int
    """The query's keys that the sentence has."""
    pairs: int
    """The claim's pairs of neighbouring words that it has, as a bit mask."""
    title: int
    """The keys in its source's title and in the headings above it."""
    headed: int
    """The keys in those headings."""
    context: int
    """The keys in the sentence, the one before it or the title."""
    features: list[float]


def describe(hits: Hits, numbers: Sequence[int], lean: bool) -> list[Candidate]:
    """`lean` leaves out the sentences that have a small part of the best one's keys, and no other."""
    index, query, share = hits.index, hits.query, hits.query.share
    wanted, found = query.wanted, hits.keys_in
    titles = {owner: query.found_in(index.titles[owner]) for owner in {index.owners[n] for n in numbers}}
    in_source = {owner: share(hits.sources.get(owner, 0) | title, wanted) for owner, title in titles.items()}
    on_topic = {
        owner: share(hits.sources.get(owner, 0) | title, query.asked) for owner, title in titles.items()
    }
    best_source, best_topic = max(in_source.values(), default=0), max(on_topic.values(), default=0)
    best = max((share(found(number), wanted) for number in numbers), default=0)
    held = max([found(number) & wanted for number in numbers], key=query.weigh, default=0)
    candidates = []
    for number in numbers:
        owner, keys = index.owners[number], found(number)
        if lean and not keys & wanted & ~held and share(keys, wanted) < _OUTCLASSED * best:
            continue
        words, pairs = _words_and_pairs(index, query, number)
        headed, last = 0, index.sentence(number)[-1]
        for heading in index.headings(number):
            headed |= found(heading) if heading != number else 0
        title = titles[owner] | headed
        in_order = LCSseq.similarity(query.words, words)
        place = number - index.firsts[owner]
        before = found(number - 1) if place else 0
        after = found(number + 1) if index.owners[number + 1 : number + 2] == [owner] else 0
        covered = share(keys, wanted)
        features = [
            covered,
            covered - best,
            share(keys | title, wanted),
            share(keys, wanted & ~title),
            share(keys, query.own & ~query.asked),
            share(keys, query.numbers),
            share(keys, query.names),
            share(keys, query.asked & ~wanted),
            share(keys, query.earlier & ~wanted),
            log1p((keys & wanted).bit_count()),
            (keys & wanted).bit_count() / (len(words) + 2),
            pairs.bit_count() / (len(query.pairs) + 1),
            in_order / (len(query.words) + 1),
            in_order / (len(words) + 1),
            log1p(len(words)),
            log1p(wanted.bit_count()),
            in_source[owner],
            in_source[owner] - best_source,
            share(title, wanted | query.asked),
            share(before, wanted),
            share(before & ~keys, wanted | query.asked | query.earlier),
            share(after, wanted),
            1 / (1 + place),
            float(not PRONOUNS.isdisjoint(words[:2])),
            float(last.isalnum() or last in "?？"),
            on_topic[owner] - best_topic,
            hits.topics.get(owner, 0),
            max(len(words) / 50 - 1, 0),
        ]
        context = keys | before | title
        candidates.append(Candidate(number, owner, words, keys, pairs, title, headed, context, features))
    return candidates


def sole_match(index: Index, query: Query, owners: Collection[int]) -> Candidate | None:
    """The one sentence that has most of a claim's keys, and lacks none that another has. It needs no scoring.

    Of several, it is the one in the sources `owners`.
    """
    numbers: list[int] = []
    keys = query.wanted
    for place, key in sorted(enumerate(query.keys[: keys.bit_length()]), key=lambda pair: -len(pair[1])):
        if not numbers:
            left = index.containing(key)
        elif len(numbers) > 20:
            left = sorted(set(numbers).intersection(index.containing(key)))
        else:
            left = [number for number in numbers if has_key(index.texts[number], key)]
        if left:
            numbers = left
        elif index.containing(key):
            return None
        else:
            keys ^= 1 << place
    numbers = [number for number in numbers if index.owners[number] in owners] or numbers
    if len(numbers) != 1 or (keys & query.own).bit_count() < max(3, _MOST * query.own.bit_count()):
        return None
    words, pairs = _words_and_pairs(index, query, numbers[0])
    return Candidate(numbers[0], index.owners[numbers[0]], words, keys, pairs, 0, 0, keys, [])


def _words_and_pairs(index: Index, query: Query, number: int) -> tuple[list[str], int]:
    words = index.texts[number].split()
    text = f" {' '.join(words)} "
    return words, sum([1 << place for place, pair in enumerate(query.pairs) if pair in text])


def additions(
    query: Query, candidates: Sequence[Candidate], chosen: Sequence[Candidate]
) -> list[list[float]]:
    """Each candidate's features, followed by what it would add to the sentences chosen so far."""
    keys = pairs = titles = 0
    for taken in chosen:
        keys, pairs, titles = keys | taken.keys, pairs | taken.pairs, titles | taken.title
    wanted, share = query.wanted, query.share
    covered = share(keys, wanted)
    rows = []
    for candidate in candidates:
        new = candidate.keys & ~keys & wanted
        distances = [
            abs(candidate.number - taken.number) for taken in chosen if taken.owner == candidate.owner
        ]
        gain = [
            log(len(chosen)),
            covered,
            share(new, wanted),
            share(new, wanted & ~keys),
            share(new & ~titles, wanted),
            share(new & ~query.asked, wanted),
            log1p(new.bit_count()),
            float(bool(new & query.numbers)),
            log1p((new & query.names).bit_count()),
            (candidate.pairs & ~pairs).bit_count() / (len(query.pairs) + 1),
            log1p((candidate.pairs & ~pairs).bit_count()),
            float(bool(distances)),
            1 / min(distances) if distances else 0.0,
            candidate.features[0] - chosen[0].features[0],
            chosen[0].features[12],
            chosen[0].features[14],
        ]
        rows.append(candidate.features + gain)
    return rows
