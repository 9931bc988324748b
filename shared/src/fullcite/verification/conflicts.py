"""Finds the sentences of other sources that contradict a claim.

An NLI model calls any two similar sentences contradictory, even about different people. So a rival counts
only once it is shown to have the claim's subject.
"""

from collections.abc import Sequence
from itertools import pairwise

from fullcite.text.meaning import differences
from fullcite.text.terms import read_terms
from fullcite.text.words import compiled, is_unspaced
from fullcite.types.answer import Status
from fullcite.types.verifier import Check
from fullcite.verification.calibration import SURE
from fullcite.verification.entailment import EntailmentModel
from fullcite.verification.figures import read_figures
from fullcite.verification.passages import Passage, roots_of, write_premise
from fullcite.verification.reading import Reading
from fullcite.verification.old_statement import opens_with_pronoun

_ROLE = (
    r"^[Tt]he (?:\S+ ){1,6}(?:is|was) (?:\p{Lu}\S* )?%s|%s (?:\S+ )?(?:is|was) the "
    r"|\b(?:is|was) \w+ by (?:\S+ )?%s"
)
"""A place that only one name can fill. Elsewhere, another name just means another subject."""
_SAME_SUBJECT = 3.0
"""Log-odds. Below this, the model still takes "contractors" for "staff"."""


def read_sides(check: Check) -> tuple[Reading, list[Passage]]:
    """The claim with its evidence, and apart from that the cited sentences that dispute the rest."""
    whole = Reading(check)
    if len({passage.source.id for passage in whole.passages}) > 1:
        against = [passage for passage in whole.passages if _says_otherwise(Reading(check, [passage]))]
        disputing = {passage.source.id for passage in against}
        if against and (
            rest := [passage for passage in whole.passages if passage.source.id not in disputing]
        ):
            side = Reading(check, rest)
            if not side.rejection() and not side.stray_figures:
                return side, against
    return whole, []


def conflicting(reading: Reading, rivals: Sequence[Passage], model: EntailmentModel) -> list[Passage]:
    """The rivals that contradict a supported claim."""
    return [
        rival for rival in rivals if _is_on_the_subject(reading, rival) and _conflicts(reading, rival, model)
    ]


def _conflicts(reading: Reading, rival: Passage, model: EntailmentModel) -> bool:
    theirs = Reading(reading.check, [rival])
    if _says_otherwise(theirs):
        return True
    if _is_narrower(rival, reading):
        return False
    premise, claim = write_premise([rival], reading.needed), reading.statement.text
    if theirs.english != reading.english or not model.fits(premise, claim):
        return False
    if theirs.stray_figures:
        # If the rival backs the claim once it has the rival's number, the subject is the same.
        restated = _with_their_figure(theirs)
        return bool(restated) and model.infer([(premise, restated)])[0].entailed > _SAME_SUBJECT
    is_close = not _subject(claim) - theirs.known and reading.statement.form != "answer"
    return is_close and (model.infer([(premise, claim)])[0].contradicted or 0) > SURE


def _is_on_the_subject(reading: Reading, rival: Passage) -> bool:
    known = rival.roots | roots_of(rival.label)
    subject = _subject(reading.statement.text)
    if 2 * len(subject & known) < len(subject) or not subject & known:
        return False
    if opens_with_pronoun(reading.statement.own):
        referents = reading.wanted.union(*(roots_of(passage.label) for passage in reading.passages))
        return bool(known & referents - reading.roots)
    # Another year or another place than the evidence's, as well as another number, is another fact.
    best = max(reading.passages, key=lambda passage: len(passage.roots & rival.roots))
    changed = [one for one in differences(best.text, rival.text) if one.substituted]
    return len(changed) < 2 or not any(
        one.kind in ("name", "date", "number")
        and not best.text.startswith(one.left)
        and _is_setting(one.left)
        for one in changed
    )


def _is_setting(written: str) -> bool:
    return written[:1].isupper() or bool(compiled(r"[12]\d{3}").fullmatch(written))


def _says_otherwise(theirs: Reading) -> bool:
    """Whether one sentence has the claim's subject, and one value changed."""
    rejection = theirs.rejection()
    if not rejection or not rejection.conflicts:
        return False
    changes = theirs.closest.changes if theirs.closest else []
    missing = _subject(theirs.statement.text) - theirs.known
    if len(changes) == 1 and changes[0].kind == "name":
        role = compiled(_ROLE.replace("%s", "\0")).search(theirs.statement.own.replace(changes[0].left, "\0"))
        return bool(role) and missing <= roots_of(changes[0].left)
    kinds = {figure.counts[:2] for figure in theirs.stray_figures}
    # A sentence with words of its own, such as "carry over", may count something else.
    if missing or len(kinds) > 1 or (kinds and _subject(theirs.passages[0].text) - theirs.wanted):
        return False
    return rejection.status is Status.CONTRADICTED or len(changes) == 1


def _is_narrower(rival: Passage, reading: Reading) -> bool:
    """Whether a rival is about "sick leave", or leave "in London", when the claim is just about leave."""
    new = _subject(rival.text) - reading.wanted - reading.known
    subject = _subject(reading.statement.text)
    return any(
        (roots_of(word) & new and roots_of(after) & subject)
        or (after.istitle() and word.lower() in ("in", "at", "for") and roots_of(after) & new)
        for word, after in pairwise(compiled(r"[\p{L}\d]+|[,;:]").findall(rival.text))
    )


def _subject(text: str) -> set[str]:
    """A sentence's words other than its values: numbers, dates, directions, modals and negations."""
    kept = (written if kind in ("word", "name") else "," for kind, _, written in read_terms(text))
    return roots_of("".join(word if is_unspaced(word) else f" {word} " for word in kept))


def _with_their_figure(theirs: Reading) -> str:
    if len(theirs.stray_figures) != 1:
        return ""
    [ours] = theirs.stray_figures
    for figure in read_figures(theirs.passages[0].text):
        if ours.counts and figure.counts == ours.counts and not ours.hedged:
            return theirs.statement.text.replace(ours.written, figure.written, 1)
    return ""
