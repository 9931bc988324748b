"""Finds the changed number, name, negation, modal or direction in a claim that repeats a sentence."""

from collections.abc import Sequence
from typing import NamedTuple

from rapidfuzz.distance import Indel

from fullcite.text import lexicon
from fullcite.text.language import is_english
from fullcite.text.meaning import Difference, differences
from fullcite.text.sentences import LONGEST
from fullcite.text.words import compiled, words
from fullcite.verification.passages import Passage, roots_of

_CLOSE = 0.75
"""The share of the shorter text's words, one aside, that a repetition has."""
_MOST_NOISE = 2
"""With more other differences than this, a change may be part of a rewording."""
_LIMITS = (
    r"(?i)\b(?<!even |as )(?:only (?:if|when|after|with)|unless|except|provided that|as long as|if|subject to"
    r"|(?:with|upon|after)(?= (?:\S+ ){0,4}(?:consent|approval|permission)\b)"
    r"|(?:for|on|to) (?:\w+ ){1,2}(?=(?:over|under|above|below|of (?:more|less) than) \W?\d))\b"
    r"(.+?)(?:[,;.]|$)"
)
_HEDGING = frozenset(("may", "might", "could", "can"))
_TELLING_IF_DROPPED = {*lexicon.NEGATIONS, *lexicon.NUMBER_WORDS, *lexicon.SCALES, "cannot", "t", "non"}
_TELLING = _TELLING_IF_DROPPED.union(
    lexicon.MODALS, lexicon.DIRECTIONS, lexicon.UNITS, lexicon.UNITS_AFTER_A_NUMBER, lexicon.MONTHS
)


class Comparison(NamedTuple):
    """A claim beside a sentence that it repeats, more or less."""

    passage: Passage
    changes: list[Difference]
    """Places where each says something, and not the same."""
    added: list[Difference]
    """What else the claim says that no evidence does."""
    omitted: list[Difference]
    partial: bool
    """Other sentences of the evidence hold the rest of the claim."""

    @property
    def distance(self) -> int:
        return len(self.changes) + len(self.added)

    @property
    def swaps_a_word(self) -> bool:
        """The claim is the sentence with one word in place of another."""
        return self.distance == 1 and (bool(self.changes) or len(self.omitted) == 1)


def may_change(claim: str, sentence: str) -> bool:
    """A quick test that spares most rewordings the comparison: False if only plain words differ."""
    ours, theirs = ([word.strip(",.;:") for word in text.split()] for text in (claim, sentence))
    edits = Indel.editops([word.lower() for word in ours], [word.lower() for word in theirs])
    new = [ours[edit.src_pos] for edit in edits if edit.tag == "delete"]
    dropped = words(" ".join([theirs[edit.dest_pos] for edit in edits if edit.tag == "insert"]))
    # "Import" and "export", or "paid" and "unpaid", end alike.
    endings = {word[-3:] for word in dropped if len(word) > 3}
    return not (claim.isascii() and _TELLING_IF_DROPPED.isdisjoint(dropped)) or any(
        not (word.isalpha() and (word.islower() or (word.istitle() and word.lower() in lexicon.STOP_WORDS)))
        or word.lower() in _TELLING
        or word[-3:] in endings
        for word in new
    )


def closest(claim: str, roots: set[str], evidence: Sequence[Passage]) -> Comparison | None:
    """The sentence that the claim changes, or else repeats; None if no wording is near enough to line up."""
    known = set().union(*(passage.roots for passage in evidence))
    if len(roots - known) > _MOST_NOISE + 2 or len(claim) > 2 * LONGEST:
        return None
    comparisons = [
        _compare(claim, passage, set().union(*(other.roots for other in evidence if other is not passage)))
        for passage in evidence
        if len(roots & passage.roots) >= max(_CLOSE * (min(len(roots), len(passage.roots)) - 1), 1)
    ]
    # Two sentences may each hold a part of the claim. One that holds all of it settles the matter.
    return min(
        comparisons,
        key=lambda one: (one.partial, one.partial and not one.changes, one.distance),
        default=None,
    )


def _compare(claim: str, passage: Passage, elsewhere: set[str]) -> Comparison:
    found = [] if claim == passage.text else differences(claim, passage.text)
    lone = [one for one in found if one.left and not one.substituted]
    added = [one for one in lone if not (elsewhere and roots_of(one.left) <= elsewhere)]
    changes = [one for one in found if one.substituted]
    omitted = [one for one in found if one.right and not one.substituted]
    return Comparison(passage, changes, added, omitted, len(added) < len(lone))


def decisive_change(claim: str, comparison: Comparison, evidence: Sequence[Passage]) -> Difference | None:
    """A change that neither a rewording nor the rest of the evidence explains."""
    passage, noise = comparison.passage, comparison.distance - 1
    others = [other for other in evidence if other is not passage]
    for change in comparison.changes:
        if (
            change.kind in ("word", "qualifier")
            or noise > _MOST_NOISE
            or _said_elsewhere(claim, change, others)
        ):
            continue
        if change.kind in ("modal", "negation"):
            if "?" in passage.text:
                continue  # "Can I park? No." has its words in other places than a statement.
            return change
        if change.kind == "name" and any(one.kind == "name" for one in comparison.added):
            continue  # "United States" for "American".
        if change.kind == "unit" and any(one.kind == "number" for one in comparison.omitted):
            continue  # "A week" for "7 days".
        if set(words(change.left)) <= {word for one in evidence for word in words(f"{one.label} {one.text}")}:
            # The word is there, in another place. In a short claim, that is mostly a change of order.
            if (
                not noise
                and len(comparison.omitted) <= _MOST_NOISE
                and (change.kind != "name" or len(words(claim)) >= 8)
            ):
                return change
        elif change.kind != "name" or (noise <= 1 and _is_name(claim, change, passage.text)):
            return change
    return None


def drops_condition(claim: str, roots: set[str], passage: Passage) -> bool:
    """Whether a claim states flatly what the sentence grants only "if" or "unless"."""
    limit = compiled(_LIMITS).search(passage.text)
    if not limit or len(roots & passage.roots) < _CLOSE * len(roots):
        return False
    terms = roots_of(limit[1]) - roots_of(passage.text.replace(limit[0], " "))
    return bool(terms) and roots.isdisjoint(terms) and lexicon.CONDITIONS.isdisjoint(words(claim))


def drops_hedge(claim: str, roots: set[str], passage: Passage) -> bool:
    """Whether a claim is made of the sentence's words, and has lost the "may" before its verb."""
    own = words(claim)
    if not roots <= passage.roots or not _HEDGING.isdisjoint(own):
        return False
    hedged = compiled(r"\b(?:may|might|could) (?:(?:not|also|be|have|an?) )*(\p{Ll}+)")
    return bool(
        roots & roots_of(" ".join(hedged.findall(passage.text))) - roots_of(hedged.sub("", passage.text))
    )


def _said_elsewhere(claim: str, change: Difference, others: Sequence[Passage]) -> bool:
    """Whether another sentence has the claim's word, beside the same word as in the claim."""
    own, changed = words(claim), words(change.left)
    if not changed or changed[0] not in own:
        return False
    at = own.index(changed[0])
    pairs = [" ".join(own[max(start, 0) : start + 2]) for start in (at - 1, at)]
    return any(f" {pair} " in f" {' '.join(words(other.text))} " for other in others for pair in pairs)


def _is_name(claim: str, change: Difference, evidence: str) -> bool:
    """Any first word has a capital: "Employees" for "Staff" is a synonym, but "Iraq" for "Iran" is not."""
    ours, theirs = change.left, change.right
    if not is_english(evidence):
        return False  # In German, so has any noun.
    return not claim.startswith(ours) or ours[:3] == theirs[:3] or ours[1:] == theirs[1:]
