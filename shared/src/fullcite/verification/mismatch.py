"""Finds the changed name, negation, modal or direction in a claim that repeats a source's sentence."""

from collections.abc import Sequence
from typing import NamedTuple

from fullcite.text.lexicon import CONDITIONS
from fullcite.text.meaning import Difference, differences
from fullcite.text.words import compiled, words
from fullcite.verification.passages import Passage, roots_of

_CLOSE = 0.75
"""The share of the shorter text's words, one aside, that a repetition has."""
_LIMITS = r"(?i)(?<!even |not )\b(?:only if|only when|only after|unless|except|provided that|as long as|if)\b(.+?)(?:[,;.]|$)"


class Comparison(NamedTuple):
    """A claim beside a sentence that it repeats, more or less."""

    passage: Passage
    changes: list[Difference]
    """Places where each says something, and not the same."""
    added: list[Difference]
    """What else the claim says that the sentence does not."""


def compare(claim: str, roots: set[str], passage: Passage) -> Comparison | None:
    """None if the wordings are too far apart for a word's place to mean anything."""
    if len(roots & passage.roots) < max(_CLOSE * (min(len(roots), len(passage.roots)) - 1), 1):
        return None
    found = differences(claim, passage.text)
    return Comparison(
        passage,
        [one for one in found if one.substituted],
        [one for one in found if one.left and not one.substituted],
    )


def decisive_change(
    claim: str, comparison: Comparison, evidence: Sequence[Passage], known: set[str]
) -> Difference | None:
    """A change that a rewording, or the rest of the evidence, cannot explain. `known`: the evidence's words."""
    passage, changes, added = comparison
    others = [other for other in evidence if other is not passage]
    for change in changes:
        noise = len(changes) - 1 + len(added)
        if change.kind in ("word", "qualifier") or _said_elsewhere(claim, change, others):
            continue
        if change.kind in ("modal", "negation"):
            decisive = noise <= 2
        elif roots_of(change.left) <= known:
            # The word is there, but in another place. In a short claim that is mostly a change of order.
            decisive = noise == 0 and (change.kind != "name" or len(words(claim)) >= 8)
        else:
            decisive = noise <= 2 and (change.kind != "name" or _is_name(claim, change))
        if decisive:
            return change
    return None


def drops_condition(claim: str, roots: set[str], passage: Passage) -> bool:
    """Whether a claim states flatly what the sentence grants only "if" or "unless"."""
    limit = compiled(_LIMITS).search(passage.text)
    if not limit or len(roots & passage.roots) < _CLOSE * len(roots):
        return False
    terms = roots_of(limit[1]) - roots_of(passage.text.replace(limit[0], " "))
    return bool(terms) and roots.isdisjoint(terms) and CONDITIONS.isdisjoint(words(claim))


def _said_elsewhere(claim: str, change: Difference, others: Sequence[Passage]) -> bool:
    """Whether another sentence has the claim's word, beside the same word as in the claim."""
    own, changed = words(claim), words(change.left)
    if not changed or changed[0] not in own:
        return False
    at = own.index(changed[0])
    pairs = [" ".join(own[max(start, 0) : start + 2]) for start in (at - 1, at)]
    return any(f" {pair} " in f" {' '.join(words(other.text))} " for other in others for pair in pairs)


def _is_name(claim: str, change: Difference) -> bool:
    """The first word has a capital anyway: "Employees" for "Staff" is a synonym, but "Iraq" for "Iran" is not."""
    return not claim.startswith(change.left) or change.left[:3] == change.right[:3] or change.left[1:] == change.right[1:]
