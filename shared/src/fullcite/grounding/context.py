"""Cites units: without the clauses that do not matter, and with what they cannot be read without."""

import re

from fullcite.grounding.clauses import DENIALS, GOVERNING, clause
from fullcite.grounding.index import Index
from fullcite.grounding.keys import keys_in
from fullcite.grounding.search import Search
from fullcite.text.lexicon import CONDITIONS, EXCLUSIONS, REPLIES
from fullcite.types.answer import Citation

_EXCEPTION = re.compile(
    r" +(?:(?:however|but) +)?(?:(?:this|that|these|it) +(?:\w+ +)?(?:does|do) +not +(?:apply|hold) "
    r"|(?:the +only +exceptions? +(?:is|are)|except|unless) )"
)
_LIMITS = GOVERNING | EXCLUSIONS
_MOST_CONDITIONS = 6


def in_context(index: Index, search: Search, scores: dict[int, float]) -> list[Citation]:
    """The main evidence comes first in `scores`. So does its source in the result, each in its order."""
    cited: dict[int, Citation] = {}
    for number, score in scores.items():
        # The others may be cut down too, so a key that they share stays in the first that has it.
        keys = (search.keys(number) - search.keys(*cited)) & search.wanted
        part = clause(index.sentence(number), index.texts[number].split(), search.words, keys)
        cited[number] = index.cite(number, score, None if number in index.leads else part)
    missing = search.own - search.keys(*cited)
    for number, citation in list(cited.items()):
        needed = _leads(index, search.wanted, number) + _limits(index, number)
        if missing and len(cited) == 1 and number in index.headings(number):
            # A heading names the subject. What is said about it stands below.
            needed += [n for n in [number + 1] if n < len(index.spans) and number in index.headings(n)]
        for heading in index.headings(number):
            words = index.texts[heading].split()
            keys = keys_in(index.texts[heading], missing)
            if keys or (len(words) <= 5 and (DENIALS | EXCLUSIONS).intersection(words)):
                needed.append(heading)
                missing -= keys
        cited |= {other: index.cite(other, citation.score) for other in needed if other not in cited}
    sources = [index.owners[number] for number in cited]
    return [cited[n] for n in sorted(cited, key=lambda n: (sources.index(index.owners[n]), n))]


def _leads(index: Index, wanted: set[str], number: int) -> list[int]:
    """A full sentence can do without its lead, unless that limits it or has words of the claim."""
    found, at = [], number
    while lead := index.leads.get(at):
        own, above = index.own_texts[at], index.own_texts[lead.number]
        limits = lead.kind == "lead-in" and not _LIMITS.isdisjoint(above.split())
        is_whole = index.sentence(at)[-1] in ".!。！" and REPLIES.isdisjoint(own.split()[:2])
        adds = keys_in(above, wanted) - keys_in(own, wanted)
        if limits or (at == number and (lead.kind == "header" or not is_whole or adds)):
            found.append(lead.number)
        at = lead.number
    return found


def _limits(index: Index, number: int) -> list[int]:
    """The items after "Staff may do so if:", or a next sentence such as "This does not apply to interns"."""
    following = range(number + 1, min(number + 1 + _MOST_CONDITIONS, index.firsts[index.owners[number] + 1]))
    if number in index.own_texts and not CONDITIONS.isdisjoint(index.own_texts[number].split()):
        return [n for n in following if index.leads.get(n) == (number, "lead-in")]
    return [n for n in following[:1] if _EXCEPTION.match(index.own_texts.get(n) or index.texts[n])]
