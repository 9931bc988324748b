"""The one reading of a claim: its own words, after the context that they lean on."""

from fullcite.text.lexicon import PRONOUNS, REPLIES
from fullcite.text.plain import Plain, plain
from fullcite.text.words import content_words, words
from fullcite.types.verifier import Check

_SHORT = 3
"""So few content words seldom say anything without the question."""
_CONTEXT_WORDS = 14
_QUESTION_WORDS = 40


def own_words(check: Check) -> Plain:
    """A table row gets its column names."""
    return plain(check.claim, check.header)


def context_of(check: Check) -> str:
    """Only as much as the claim needs: a model pays for each word of it, claim after claim."""
    lead_in = check.lead_in.removeprefix(check.heading) if not check.header else ""
    opening = words(check.claim[:60])[:3]
    refers_back = not PRONOUNS.isdisjoint(opening[:2])
    own = set(content_words(check.claim[:200])) - REPLIES
    # A sentence that repeats the question stands alone, and a model would mix up the two.
    replies = len(own) <= _SHORT and len(own.intersection(content_words(check.question or ""))) < 2
    parts = [_shortened(check.heading), _shortened(lead_in)]
    if refers_back and check.preceding:
        parts.append(_shortened(check.preceding[-1]))
    elif (replies or refers_back) and not any(parts):
        parts.append(_shortened(check.question or "", _QUESTION_WORDS))
    return " ".join(part + ":" * part[-1].isalnum() for part in parts if part)


def _shortened(text: str, most: int = _CONTEXT_WORDS) -> str:
    kept = plain(text[:2000]).text.split()
    return " ".join(kept if len(kept) <= most else [*kept[: most // 2], "…", *kept[-most // 2 :]])[-400:]
