"""Whether two wordings of one statement differ in meaning."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from rapidfuzz.distance import OSA, Indel

from fullcite.text.lexicon import NEGATING_PREFIXES, OPPOSED_PREFIXES
from fullcite.text.quantities.spelling import respell
from fullcite.text.terms import Kind, Term, Tokens, read_terms, tokenise
from fullcite.text.words import root, squeeze

_AMBIGUOUS_DATE = re.compile(r"[-/.]\d\d?[-/.]\d{4}")
_LINE_NUMBER = re.compile(r"\n *+(\d{1,4})(?=[ \t])")
_SET_OFF = re.compile(r"\n *+\d{1,4}(?:  |\t)")
_NEAR = 2
"""How many content words may stand between a term and the shared words that fix its place."""


class Difference(NamedTuple):
    """A term that the two wordings do not share."""

    kind: Kind
    """"word" is any content word of no other kind. It may be a mere synonym."""
    left: str
    """As the first text writes it; empty if only the second has it."""
    right: str
    substituted: bool
    """Both say something at this place, and not the same: 25 for 40, or a "not" gained or lost.

    False for a term that one side merely lacks.
    """


def differences(left: str, right: str) -> list[Difference]:
    """Line up the words of two texts and list what differs, other than spelling, typos and stop words."""
    ours, theirs = tokenise(left), tokenise(right)
    _unswap_letters(ours, theirs)
    if ours.folded == theirs.folded:
        return []
    found = _compare(read_terms(ours), read_terms(theirs))
    if found and _AMBIGUOUS_DATE.search(f"{left} {right}"):
        month_first = _compare(read_terms(ours, day_first=False), read_terms(theirs, day_first=False))
        return min(found, month_first, key=len)
    return found


def alters(quote: str, original: str) -> bool:
    """Whether a quote changes the original's meaning. Leaving out or adding a plain word does not."""
    return all(
        any(
            one.kind != "word" or one.substituted
            for one in differences(respell(quote, text, exact=True), text)
        )
        for text in {original, _without_line_numbers(original)}
    )


def _without_line_numbers(text: str) -> str:
    numbers = [int(found) for found in _LINE_NUMBER.findall(text)]
    counts = all(later - earlier in (1, 5) for earlier, later in pairwise(numbers))
    # One alone is taken for a line's number only if a gap sets it off.
    return _LINE_NUMBER.sub("\n", text) if counts and (numbers[1:] or _SET_OFF.search(text)) else text


def negates(text: str) -> bool:
    return any(kind == "negation" for kind, _, _ in read_terms(text))


def numbers(text: str) -> set[str]:
    """The values of a text's numbers and date parts, such as "25", "2024" and "month 03"."""
    return {value for kind, value, _ in read_terms(text) if kind in ("number", "date")}


def _unswap_letters(left: Tokens, right: Tokens) -> None:
    """Respell "Jaunary" on the left as "January", if the right has that, so that it is read as a month."""
    only_right = {"".join(sorted(word)): word for word in set(right.folded).difference(left.folded)}
    for word in set(left.folded).difference(right.folded):
        other = only_right.get("".join(sorted(word)))
        if other and len(word) > 3 and word.isascii() and word.isalpha() and OSA.distance(word, other) == 1:
            left.folded[left.folded.index(word)] = other


def _compare(left: list[Term], right: list[Term]) -> list[Difference]:
    values = [term[1] for term in right]
    found = _line_up(left, right, [term[1] for term in left], values)
    if {one.left for one in found if not one.right} & {one.right for one in found if not one.left}:
        # Lining up a stop word has kept a shared term apart, so try without them.
        return min(
            found, _line_up(left, right, [term[1] if term[0] else "" for term in left], values), key=len
        )
    return found


def _line_up(
    left: list[Term], right: list[Term], left_values: list[str], right_values: list[str]
) -> list[Difference]:
    found: list[Difference] = []
    left_at = right_at = 0
    for left_end, right_end, size in Indel.editops(left_values, right_values).as_matching_blocks():
        if left_at < left_end or right_at < right_end:
            found += _compare_gap(left[left_at:left_end], right[right_at:right_end], left_at > 0, size > 0)
        left_at, right_at = left_end + size, right_end + size
    return found


def _compare_gap(left: list[Term], right: list[Term], opened: bool, closed: bool) -> Iterator[Difference]:
    """Compare the terms between two shared words. At either end of the texts there is only one of those."""
    if _letters(left) == _letters(right) and all(term[2][0].isalpha() for term in left + right):
        return  # Only the spacing differs.
    _remove_respellings(left, right)
    _remove_initials(left, right)
    _remove_initials(right, left)
    left, right = _content(left), _content(right)
    if closed and not opened:
        left, right = left[::-1], right[::-1]
    short = max(len(left), len(right)) <= _NEAR + 1
    placed = short if opened == closed else True

    unpaired = list(right)
    for position, term in enumerate(left):
        near = placed and position <= _NEAR
        rivals = [other for other in right[: _NEAR + 1] if other in unpaired] if near else []
        kinds = [(kind, other) for other in rivals if (kind := _opposition(term, other))]
        if kinds:
            kind, other = min(kinds, key=lambda pair: pair[0] == "word")
            unpaired.remove(other)
            yield Difference(kind, term[2], other[2], kind != "word" or short)
        else:
            yield Difference(term[0] or "name", term[2], "", _flips(term, left, right, opened, closed))
    for term in unpaired:
        yield Difference(term[0] or "name", "", term[2], _flips(term, right, left, opened, closed))


def _flips(term: Term, own: list[Term], other: list[Term], opened: bool, closed: bool) -> bool:
    """Whether a lone negation stands where the wordings otherwise agree."""
    if term[0] != "negation" or not closed or any(rival[0] not in ("modal", "qualifier") for rival in other):
        return False
    return all(mate[0] in ("negation", "modal") for mate in own) if opened else own[0] is term


def _letters(terms: list[Term]) -> str:
    return squeeze("".join([term[2] for term in terms]))


def _content(terms: list[Term]) -> list[Term]:
    # "US" and "IT" are names, though "us" and "it" are stop words.
    return [term for term in terms if term[0] or (len(term[2]) > 1 and term[2].isupper())]


def _remove_respellings(left: list[Term], right: list[Term]) -> None:
    for term in left[:20]:
        for other in right[:20]:
            if _is_respelling(term, other):
                left.remove(term)
                right.remove(other)
                break


def _remove_initials(short: list[Term], long: list[Term]) -> None:
    """ "US" is "United States"."""
    for term in [term for term in short[:20] if len(term[2]) > 1 and term[2].isupper()]:
        at = "".join(other[2][0] if other[2].istitle() else " " for other in long[:20]).find(term[2])
        if at >= 0:
            short.remove(term)
            del long[at : at + len(term[2])]


def _is_respelling(left: Term, right: Term) -> bool:
    """Whether two terms are one word, but for its ending or a typo."""
    if abs(len(left[2]) - len(right[2])) > 4:
        return False
    kinds = {left[0], right[0]}
    one, other = squeeze(left[2]), squeeze(right[2])
    if "word" in kinds and root(one, 2) == root(other, 2):
        return True
    # Two words that are both in the lexicon are two words, however alike.
    if not (kinds & {"word", "name"} and one.isalpha() and other.isalpha()) or OSA.distance(one, other) > 1:
        return False
    if sorted(one) == sorted(other):
        return len(one) > 3 or None in kinds
    if _prefix_opposition(one, other) or "negation" in kinds:
        return False
    if "name" in kinds:
        # Iran and Iraq, or Gambia and Zambia, are one letter apart. So only a letter lost inside is a slip.
        inside = len(one) != len(other) and one[0] == other[0] and one[-1] == other[-1]
        return inside and min(len(one), len(other)) > 4
    return max(len(one), len(other)) > 4


def _opposition(left: Term, right: Term) -> Kind | None:
    """The kind of difference, if one term can stand in the other's place."""
    kinds = {left[0] or "name", right[0] or "name"}
    if kinds <= {"word", "name"}:
        by_prefix = _prefix_opposition(left[1], right[1])
        return by_prefix or ("name" if kinds == {"name"} or _look_alike(left, right, kinds) else "word")
    if kinds == {"number", "date"}:
        return "date" if left[1].isdigit() and right[1].isdigit() and len(left[1]) == len(right[1]) else None
    if kinds == {"direction"} and left[1][:-1] != right[1][:-1]:
        return None
    return kinds.pop() if len(kinds) == 1 else None


def _look_alike(left: Term, right: Term, kinds: set[Kind]) -> bool:
    """A name against a lower-case word counts as another name only if they are nearly the same."""
    return "name" in kinds and OSA.distance(left[1], right[1]) <= 2


def _prefix_opposition(one: str, other: str) -> Kind | None:
    for first, second in ((one, other), (other, one)):
        if len(second) > 3 and first.endswith(second) and first[: -len(second)] in NEGATING_PREFIXES:
            return "negation"
        for prefix, opposite in OPPOSED_PREFIXES:
            if first.startswith(prefix) and second == opposite + first[len(prefix) :]:
                return "direction"
    return None
