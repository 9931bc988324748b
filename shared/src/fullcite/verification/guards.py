"""What code does exactly and models do badly. Only an unambiguous clash may overrule a checker."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from fullcite.text.language import is_english
from fullcite.text.lexicon import REPLIES
from fullcite.text.meaning import Difference, differences
from fullcite.text.quantities.figures import Figure, follows_from, read_figures
from fullcite.text.quantities.spelling import respell
from fullcite.text.sentences import LONGEST
from fullcite.text.words import content_roots
from fullcite.types.answer import Citation, Fault, Status
from fullcite.types.verifier import Check, Passage, Unit, Verdict
from fullcite.verification.faults import faults_at
from fullcite.verification.identifiers import invented
from fullcite.verification.statement import context_of, own_words

_PERMITS, _FIRM = {"may", "can", "might", "could"}, {"must", "shall", "will"}
_SERIES = re.compile(
    r"(?:\d[\d.,]*\d|\d)(?:[^\d,]{0,12}, \D{0,4}\d[\d.,]*)*[^\d]{0,12}? and \D{0,4}\d(?:[\d.,]*\d)?"
)
_NUMBER = re.compile(r"\d(?:[\d.,]*\d)?")


class Line(NamedTuple):
    """A unit in view."""

    passage: Passage
    unit: Unit
    roots: frozenset[str]
    """Its words, with those of its context."""

    def cite(self, score: float = 1.0) -> Citation:
        return Citation.of(self.passage.source, self.unit.start, self.unit.end, "attributed", score)

    def touches(self, citation: Citation) -> bool:
        start, end = self.unit[:2]
        return citation.doc_id == self.passage.source.id and citation.start < end and start < citation.end


class Clash(NamedTuple):
    line: Line
    ours: str
    theirs: str
    status: Status = Status.CONTRADICTED


def lines_of(check: Check) -> list[Line]:
    return [
        Line(passage, unit, _roots(unit.text) | _roots(unit.context))
        for passage in check.passages
        for unit in passage.units
    ]


def guarded(check: Check, verdict: Verdict, *, alone: bool = False) -> Verdict:
    """The verdict, unless a clash overrules it. `alone`: no model has read the claim."""
    if flag := invented(check, verdict):
        return flag
    claim, lines = own_words(check).text, lines_of(check)
    if not claim or len(claim) > 2 * LONGEST or claim.endswith(("?", "？")):
        return verdict
    # The "No," that opens a reply denies the question, not the rest of the sentence.
    opening, comma, rest = claim.partition(", ")
    claim = rest if comma and opening.lower() in REPLIES else claim
    subject = _subject(claim)
    near = [line for line in lines if 2 * len(subject & line.roots) >= max(len(subject), 1)]
    changed, kept = _copies(claim, near, alone)
    context = _roots(context_of(check))
    counted, agreeing = _figures(claim, context, near, alone)
    clashes = counted or changed
    if not counted:
        agreeing = [line for line in kept + agreeing if all(line is not clash.line for clash in changed)]
    if not clashes:
        return verdict
    if not agreeing:
        is_explained = _is_explained(clashes[0], subject | context, lines)
        return verdict if is_explained else replace(_overruled(check, clashes[0], alone), by=verdict.by)
    if verdict.status.flagged:
        return verdict
    # Two sources disagree. Within one, the other figure is for another case.
    backing = {line.passage.source.id for line in agreeing}
    rivals = [
        clash.line.cite()
        for clash in clashes
        if clash.line.passage.source.id not in backing
        and clash.status is Status.CONTRADICTED
        and _subject(clash.line.unit.text) <= subject
    ]
    added = [unit for unit in verdict.added if not any(map(unit.overlaps, rivals))]
    added += [agreeing[0].cite()] * (bool(verdict.added) and not added)
    return replace(verdict, conflicts=[*verdict.conflicts, *rivals], added=added)


def _overruled(check: Check, clash: Clash, alone: bool) -> Verdict:
    found = clash.ours and re.search(rf"(?<![A-Za-z\d]){re.escape(clash.ours)}(?![A-Za-z\d])", check.claim)
    faults: Sequence[Fault] = faults_at(check.claim, [], clash.status, clash.line.unit.text)
    if found:
        ours = f"“{clash.ours}”"
        reason = (
            f"The source says “{clash.theirs}”, not {ours}." if clash.theirs else f"The source has no {ours}."
        )
        faults = [Fault(start=found.start(), end=found.end(), reason=reason)]
    return Verdict(clash.status, None if alone else 0.0, [clash.line.cite()], faults=faults)


def _copies(claim: str, lines: Sequence[Line], alone: bool) -> tuple[list[Clash], list[Line]]:
    """The units that the claim copies but for one telling word, and those that it copies faithfully."""
    clashes, kept, roots, subject = [], [], _roots(claim), _subject(claim)
    for line in lines:
        text = line.unit.text
        if len(subject - line.roots) > 2 or text.endswith(("?", "？")):
            continue
        said = respell(claim, text, line.unit.context)
        found = differences(said, text)
        ours = [one for one in found if one.left or one.substituted]
        # What the claim leaves out may explain the change. Only a model can tell.
        if len(ours) == 1 and (alone or len(found) == 1) and _is_telling(ours[0], said, text):
            status = Status.UNSUPPORTED if ours[0].kind in ("name", "modal") else Status.CONTRADICTED
            clashes.append(Clash(line, ours[0].left, ours[0].right, status))
        elif not ours or (roots <= line.roots and not any(one.substituted for one in ours)):
            kept.append(line)
    return clashes, kept


def _is_telling(change: Difference, claim: str, text: str) -> bool:
    if not change.substituted:
        return False
    if change.kind in ("number", "unit", "date"):
        given = read_figures(text)
        stated = read_figures(claim)
        if not all(follows_from(figure, given) for figure in stated):
            return not any(figure.hedged for figure in stated if figure.written == change.left)
        # It is rounded or converted, unless the very same number counts something else.
        is_same = [figure[:2] for figure in stated] == [figure[:2] for figure in given]
        return not is_same and {figure.value for figure in stated} <= {figure.value for figure in given}
    if change.kind == "modal":
        ours, theirs = change.left.lower(), change.right.lower()
        return (theirs in _PERMITS and ours in _FIRM) or (theirs == "must" and ours in _PERMITS)
    if change.kind == "name":
        # Any first word has a capital, and in German so has any noun.
        return (
            not claim.lstrip("| ").startswith(change.left)
            and is_english(text)
            and not _roots(change.left) & _roots(text)
        )
    return change.kind in ("negation", "direction")


def _figures(
    claim: str, context: frozenset[str], near: Sequence[Line], alone: bool
) -> tuple[list[Clash], list[Line]]:
    """The units that have all of the claim's subject: those that count it otherwise, and those that agree."""
    if not (near and read_figures(claim)):
        return [], []
    subject = _subject(claim)
    # With no model to find a paraphrase, a word or two may be missing, but no name.
    names = _roots(" ".join(word for word in claim.split() if word[0].isupper())) & subject
    spare = alone * len(subject) // 3
    whole = [line for line in near if len(subject - line.roots) <= spare and names <= line.roots]
    best = max((len((subject | context) & line.roots) for line in whole), default=0)
    clashes, agreeing = [], []
    for line in whole:
        given = read_figures(line.unit.text)
        stated = read_figures(respell(claim, line.unit.text, line.unit.context))
        stray = [figure for figure in stated if not follows_from(figure, given)]
        if clash := _series(line, stated) or (
            len(stray) == 1 and best + alone > 1 and _other_count(line, stray[0], stated, given)
        ):
            clashes += [clash] * (len((subject | context) & line.roots) == best)
        elif not stray and len((subject | context) & line.roots) == best:
            agreeing.append(line)
    return clashes, agreeing


def _other_count(
    line: Line, stray: Figure, stated: Sequence[Figure], given: Sequence[Figure]
) -> Clash | None:
    taken = {figure.value for figure in stated}
    others = [figure for figure in given if figure.counts == stray.counts and figure.value not in taken]
    if len(others) != 1 or not stray.counts or stray.hedged or others[0].hedged:
        return None
    return Clash(line, stray.written, others[0].written)


def _is_explained(clash: Clash, wanted: frozenset[str], lines: Sequence[Line]) -> bool:
    """Another unit may give the claim's figure in other words. Its twin under another heading does not."""
    own = _subject(clash.line.unit.text)
    return any(map(str.isdigit, clash.ours)) and any(
        _subject(line.unit.text) != own or not wanted & clash.line.roots - line.roots
        for line in lines
        if line is not clash.line and _roots(clash.ours) <= _roots(line.unit.text)
    )


def _series(line: Line, stated: Sequence[Figure]) -> Clash | None:
    """ "$731, $507 and $493 in 2019, 2018 and 2017" gives each year one amount."""
    series = [_NUMBER.findall(found) for found in _SERIES.findall(line.unit.text)]
    years = [row for row in series if all(re.fullmatch(r"(?:19|20)\d\d", number) for number in row)]
    if len(series) != 2 or len(years) != 1 or len(series[0]) != len(series[1]) or len(stated) != 2:
        return None
    amounts = series[series[0] is years[0]]
    numbers = [number for figure in stated for number in _NUMBER.findall(figure.written)]
    right = [amount for year, amount in zip(years[0], amounts, strict=True) if year in numbers]
    wrong = [number for number in numbers if number in amounts and number not in right]
    return Clash(line, wrong[0], right[0]) if len(right) == len(wrong) == 1 else None


@lru_cache(maxsize=2048)
def _roots(text: str) -> frozenset[str]:
    return frozenset(content_roots(text))


def _subject(text: str) -> frozenset[str]:
    """Its words other than its figures."""
    for figure in read_figures(text):
        text = text.replace(figure.written, " ", 1)
    return frozenset(content_roots(text))


class RuleVerifier:
    """Runs no model. It rejects a clash and unrelated evidence, but words alone cannot vouch for a claim."""

    name = "rules"

    def verify(self, checks: Sequence[Check]) -> list[Verdict]:
        return [self._verify(check) for check in checks]

    def _verify(self, check: Check) -> Verdict:
        lines = lines_of(check)
        if [line.unit.text for line in lines] == [check.claim]:
            return Verdict(Status.UNVERIFIED)
        verdict = guarded(check, Verdict(Status.UNVERIFIED), alone=True)
        if verdict.status.failed:
            return verdict
        texts = [text for line in lines for text in (line.passage.context, line.unit.text)]
        stated = read_figures(respell(own_words(check).text, " ; ".join(texts)))
        given = [figure for text in (*texts, check.question or "") if stated for figure in read_figures(text)]
        stray = {figure.counts for figure in stated if not (figure.hedged or follows_from(figure, given))}
        # The evidence counts the same thing, of some other subject.
        is_other = stray & {f.counts for f in given if f.counts} - {f.counts for f in stated if f in given}
        is_near = len(_subject(check.claim).difference(*(line.roots for line in lines))) <= 1
        return (
            Verdict(Status.UNSUPPORTED) if (is_other and is_near) or is_unrelated(check, lines) else verdict
        )


def is_unrelated(check: Check, lines: Sequence[Line]) -> bool:
    """Whether units in the claim's language share no word with it, or lack the figure that is all it says."""
    claim, evidence = own_words(check).text, " ; ".join(line.unit.text for line in lines)
    stated = read_figures(claim)
    given = [figure for line in lines if stated for figure in read_figures(line.unit.text)]
    follows = [follows_from(figure, given) for figure in stated]
    if len(_subject(claim)) <= 1 and stated and not any(figure.hedged for figure in stated):
        return not any(follows)
    leans = len(_roots(claim)) < 2 or check.lead_in
    wanted = _roots(f"{context_of(check)} {claim}" if leans else claim)
    if not wanted or any(follows) or any(wanted & line.roots for line in lines):
        return False
    return is_english(claim, is_english(evidence)) == is_english(evidence)
