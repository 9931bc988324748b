"""The verifier behind "nli": from the network's opinion to a verdict, the words at fault and the evidence."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from fullcite.hub import need_local
from fullcite.text.language import is_english
from fullcite.text.lexicon import REPLIES
from fullcite.text.plain import Plain, plain
from fullcite.text.quantities.amounts import SCALE_NAMES
from fullcite.text.quantities.spelling import same_amounts
from fullcite.text.sentences import split_sentences
from fullcite.text.words import content_roots, word_spans, words
from fullcite.types.answer import Status
from fullcite.types.errors import ModelError
from fullcite.types.verifier import Check, Passage, Verdict
from fullcite.verification.faults import faults_at
from fullcite.verification.guards import Line, guarded, lines_of
from fullcite.verification.local.models import ENGLISH, MULTILINGUAL, Model, Opinion
from fullcite.verification.statement import context_of, own_words

if TYPE_CHECKING:
    from fullcite.verification.local.reader import Reader

_CITED_BONUS = 0.25
"""Added to the probability of a unit that the writer or the word search chose too."""
_EVIDENCE = 0.5
_NEAREST = 0.25
_MOST_UNITS = 8
_NO_CLAIM = 0.6
_TRUE_PART = 3
"""So many content words must be free of fault for a claim to be partly right."""
_DISPUTED = 0.7


class LocalVerifier:
    """One pass of FullCite's own checker for each claim. The text's language picks the model."""

    name = ENGLISH.name
    reads = True

    def warm_up(self, *, multilingual: bool = False) -> None:
        """Load the English model now. The other waits for the first text that needs it, unless asked for."""
        for model in (ENGLISH, MULTILINGUAL)[: 1 + multilingual]:
            _load(model)

    def verify(self, checks: Sequence[Check]) -> list[Verdict]:
        return [guarded(check, self._verify(check)) for check in checks]

    def _verify(self, check: Check) -> Verdict:
        claim, lines = own_words(check), lines_of(check)
        if not lines:
            return Verdict(Status.UNSUPPORTED, 0.0) if check.factual else Verdict(Status.NOT_NEEDED)
        model = _model_for(claim.text, lines)
        try:
            opinion = self.opinion(model, context_of(check), _respelled(claim, lines), check.passages)
        except ModelError as error:
            if model is ENGLISH:
                raise
            # `warm_up` does not fetch this one, so a server may be offline without it.
            return Verdict(Status.UNVERIFIED, error=error)
        if not opinion:
            return Verdict(Status.UNVERIFIED)
        verdict = replace(_decide(check, lines, opinion, model), by=model.name)
        return self._with_rivals(check, lines, verdict, model)

    def opinion(
        self, model: Model, context: str, claim: Plain, passages: Sequence[Passage]
    ) -> Opinion | None:
        """Of several sentences given as one claim, the weakest decides, and each brings its evidence."""
        if words(claim.text) == ["false"]:
            # The encoder takes this word for a contradiction whatever was asked, so it judges the opposite.
            other = self.opinion(model, context, Plain("True", claim.origins[:4]), passages)
            return other and other._replace(supported=other.conflict, conflict=other.supported)
        spans = split_sentences(claim.text) if len(claim.text) > 300 else []
        parts = [Plain(claim.text[start:end], claim.origins[start:end]) for start, end in spans] or [claim]
        found = [opinion for part in parts if (opinion := _load(model).ask(context, part, passages))]
        if len(found) < len(parts):
            return None
        weakest = max(found, key=lambda opinion: (round(opinion.faulty, 1), opinion.supported))
        return weakest._replace(
            faults=[fault for opinion in found for fault in opinion.faults],
            evidence=[max(chances) for chances in zip(*(opinion.evidence for opinion in found), strict=True)],
        )

    def _with_rivals(self, check: Check, lines: Sequence[Line], verdict: Verdict, model: Model) -> Verdict:
        """Where two sources speak to a claim, one may bear it out and the other not. Each is asked alone."""
        wanted, claim, context = content_roots(check.claim), own_words(check), context_of(check)
        nearest: dict[str, Line] = {}
        for line in sorted(lines, key=lambda line: -len(wanted & line.roots)):
            # With many words of its own, a unit is about something else.
            shared = len(wanted & line.roots)
            if shared > 1 and 2 * shared >= len(wanted) and 3 * shared >= len(content_roots(line.unit.text)):
                nearest.setdefault(line.passage.source.id, line)
        if len(nearest) < 2 or verdict.status is Status.NOT_NEEDED:
            return verdict
        sides = list(nearest.values())[:3]
        alone = [(line, self.opinion(model, context, claim, [line.passage])) for line in sides]
        backers = [(line, one) for line, one in alone if one and one.supported > 1 - model.thresholds.doubt]
        against = [line for line, one in alone if one and one.conflict > _DISPUTED]
        if not (backers and against):
            return verdict
        backer, opinion = backers[0]
        # A rule for a narrower case looks like a conflict from one side only.
        back = [self.opinion(model, "", plain(line.unit.text), [backer.passage]) for line in against]
        rivals = [
            line.cite() for line, one in zip(against, back, strict=True) if one and one.conflict > _DISPUTED
        ]
        own = replace(check, passages=[backer.passage])
        return replace(_decide(own, lines_of(own), opinion, model), conflicts=rivals, by=model.name)


def _respelled(claim: Plain, lines: Sequence[Line]) -> Plain:
    """The network matches digits, so it reads "$6.4 billion" as the source's "6,439 million"."""
    text, origins = claim
    evidence = [(line.unit.text, line.unit.context) for line in lines]
    for amount, given, factor in reversed(list(same_amounts(text, evidence))):
        if amount.digits not in given and (factor == 1 or factor in SCALE_NAMES):
            said, own = given + SCALE_NAMES.get(factor, ""), origins[amount.start : amount.end]
            spread = [own[at * len(own) // len(said)] for at in range(len(said) - 1)] + own[-1:]
            text = text[: amount.start] + said + text[amount.end :]
            origins = origins[: amount.start] + spread + origins[amount.end :]
    return Plain(text, origins)


def _load(model: Model) -> Reader:
    need_local(model.encoder)
    from fullcite.verification.local.reader import reader_of

    return reader_of(model)


def _model_for(claim: str, lines: Sequence[Line]) -> Model:
    """A stray foreign line among the sources is not worth a second model, unless the claim rests on it."""
    wanted = content_roots(claim)
    nearest = max(lines, key=lambda line: len(wanted & line.roots)).passage
    english = is_english(" ".join(unit.text for unit in nearest.units)[:1000])
    return ENGLISH if english and is_english(claim) else MULTILINGUAL


def _decide(check: Check, lines: Sequence[Line], opinion: Opinion, model: Model) -> Verdict:
    bounds = model.thresholds
    # A bare "Yes." has no words of its own that could point at its evidence.
    opinion = opinion.backed(bounds.backing * (not REPLIES.issuperset(words(check.claim))))
    score = round(1 - opinion.faulty, 4)
    chances = [
        min(chance + _CITED_BONUS * any(line.touches(citation) for citation, _ in check.evidence), 1)
        for line, chance in zip(lines, opinion.evidence, strict=True)
    ]
    ranked = sorted(range(len(lines)), key=lambda at: -chances[at] - opinion.evidence[at])
    chosen = [at for at in ranked[:_MOST_UNITS] if chances[at] >= _EVIDENCE] or ranked[:1]
    evidence = [lines[at].cite(round(chances[at], 4)) for at in chosen]
    nearest = evidence * (chances[ranked[0]] >= _NEAREST)
    if opinion.faulty < bounds.flag:
        if opinion.no_claim > (_NO_CLAIM if check.factual else opinion.supported):
            return Verdict(Status.NOT_NEEDED)
        if opinion.faulty < bounds.doubt and nearest:
            return Verdict(Status.SUPPORTED, score, added=evidence)
        if not (check.factual or nearest):
            return Verdict(Status.NOT_NEEDED)
        return Verdict(Status.UNVERIFIED, score, added=nearest, sure=False)

    worst = max((chance for _, _, chance in opinion.faults), default=0)
    blamed = [(start, end) for start, end, chance in opinion.faults if chance >= bounds.word * worst]
    spans = list(word_spans(check.claim))
    faulty = [word for word in spans if any(start < word[1] and word[0] < end for start, end in blamed)]
    rest = content_roots(
        " ".join(check.claim[start:end] for start, end in spans if (start, end) not in faulty)
    )
    if nearest and opinion.conflict > opinion.baseless:
        status = Status.CONTRADICTED
    else:
        is_partly_right = chances[ranked[0]] >= _EVIDENCE and len(rest) >= _TRUE_PART
        status = Status.PARTIAL if is_partly_right else Status.UNSUPPORTED
    return Verdict(
        status,
        score,
        conflicts=nearest[:3] * status.failed,
        added=nearest,
        faults=faults_at(check.claim, faulty, status, lines[ranked[0]].unit.text),
        sure=opinion.faulty >= bounds.sure,
    )
