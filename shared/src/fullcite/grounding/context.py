"""Adds to a citation what it cannot be read without."""

import re

from fullcite.grounding.clauses import DENIALS, GOVERNING
from fullcite.grounding.index import Index
from fullcite.grounding.query import Query
from fullcite.text.layout import Lead
from fullcite.text.lexicon import CONDITIONS, EXCLUSIONS, REPLIES
from fullcite.types.answer import Citation

_EXCEPTION = re.compile(
    r" +(?:(?:however|but) +)?(?:(?:this|that|these|it) +(?:\w+ +)?(?:does|do) +not +(?:apply|hold) "
    r"|(?:the +only +exceptions? +(?:is|are)|except|unless) )"
)
_RULES_OUT = DENIALS | EXCLUSIONS
_MOST_CONDITIONS = 6


def in_context(index: Index, query: Query, cited: dict[int, Citation], missing: int) -> list[Citation]:
    """`missing` are the keys that no span has. The main evidence's source comes first, each in its order."""
    for number, citation in list(cited.items()):
        needed = _leads(index, query, number) + _limits(index, number)
        if missing and len(cited) == 1 and number in index.headings(number):
            # A heading names the subject. What is said about it stands below.
            needed += [n for n in [number + 1] if n < len(index.spans) and number in index.headings(n)]
        for heading in index.headings(number):
            words = index.texts[heading].split()
            keys = query.found_in(index.texts[heading], missing)
            if keys or (len(words) <= 5 and not _RULES_OUT.isdisjoint(words)):
                needed.append(heading)
                missing &= ~keys
        for other in needed:
            if other not in cited:
                cited[other] = index.cite(other, citation.score)
    sources = [index.owners[number] for number in cited]
    return [cited[n] for n in sorted(cited, key=lambda n: (sources.index(index.owners[n]), n))]


def _leads(index: Index, query: Query, number: int) -> list[int]:
    lead = index.leads.get(number)
    found = [lead.number] if lead and _needs(index, query, number, lead) else []
    while lead := lead and index.leads.get(lead.number):
        if lead.kind == "lead-in" and _governs(index.own_texts[lead.number]):
            found.append(lead.number)
    return found


def _needs(index: Index, query: Query, number: int, lead: Lead) -> bool:
    """A full sentence can do without its lead, unless that limits it or has words of the claim."""
    own, above = index.own_texts[number], index.own_texts[lead.number]
    return (
        lead.kind == "header"
        or index.sentence(number)[-1] not in ".!。！"
        or not REPLIES.isdisjoint(own.split()[:2])
        or (lead.kind == "lead-in" and _governs(above))
        or bool(query.found_in(above, query.wanted) & ~query.found_in(own, query.wanted))
    )


def _governs(text: str) -> bool:
    return any(word in GOVERNING or word in EXCLUSIONS for word in text.split())


def _limits(index: Index, number: int) -> list[int]:
    """The items after "Staff may do so if:", or a next sentence such as "This does not apply to interns"."""
    following = range(number + 1, min(number + 1 + _MOST_CONDITIONS, index.firsts[index.owners[number] + 1]))
    if number in index.own_texts and not CONDITIONS.isdisjoint(index.own_texts[number].split()):
        return [n for n in following if index.leads.get(n) == (number, "lead-in")]
    return [n for n in following[:1] if _EXCEPTION.match(index.own_texts.get(n) or index.texts[n])]
