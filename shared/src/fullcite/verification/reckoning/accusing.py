"""Whether a claim is so plainly about some figures that a mismatch with them is a contradiction."""

from fullcite.text.quantities.mentions import Mention
from fullcite.text.quantities.vocabulary import CHANGE, CUES, DECISIVE, is_filler, is_year, weight
from fullcite.verification.reckoning.naming import Finding, Naming


def may_accuse(finding: Finding, mention: Mention, strict: Naming, *, is_plain: bool) -> bool:
    """
    Args:
        strict: The claim's own words, and none that the sources merely mention.
        is_plain: Nothing else in the claim is beyond its figures.
    """
    facts, said = finding.facts, {*strict.own, *strict.earlier}
    known = frozenset().union(*(fact.words for fact in facts))
    if (DECISIVE - CUES - known).intersection(strict.own):
        return False
    if finding.is_misplaced:
        # A claim that names no row may be about some of them, and not their total.
        return facts[0].label != ("total",) or "total" in said
    # Any other number may be something that the claim works out from the table, or takes from elsewhere.
    columns = {word for fact in facts for word in fact.column if weight(word) > 0.6 and not is_year(word)}
    labels = {word for fact in facts for word in fact.label if not is_year(word)}
    is_named = not (said.isdisjoint(labels - CUES) or columns - said - CUES)
    has_subject = bool(finding.formula or mention.years or mention.role) or not all(
        map(is_filler, strict.own)
    )
    # These make it another figure than the row's: a sum, a balance, or one on some other basis.
    is_other = any(
        word in ("total", "net") or word.isdigit() for word in set(strict.own) - known if not is_year(word)
    )
    if finding.formula:
        is_other = CHANGE in labels and len({fact.label for fact in facts}) > 1
    elif facts[0].years and not strict.years:
        return False
    # "More than in 2020" does not say which year is meant.
    is_dated = (
        not mention.baseline or mention.role == "from" or bool(strict.years.difference(mention.baseline))
    )
    return is_plain and is_named and has_subject and is_dated and not is_other
