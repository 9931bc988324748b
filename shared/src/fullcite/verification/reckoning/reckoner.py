"""From a claim's figures to what they mean for its verdict."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fullcite.grounding.facts import Fact, Ledger
from fullcite.text.lexicon import PRONOUNS
from fullcite.text.plain import Plain, plain
from fullcite.text.quantities.amounts import YEAR, scale_in
from fullcite.text.quantities.mentions import Mention, direction_of, read_mentions
from fullcite.text.quantities.vocabulary import (
    ASSERTING,
    CHANGE,
    CUES,
    DECISIVE,
    is_filler,
    is_year,
    naming_words,
)
from fullcite.text.sentences import LONGEST
from fullcite.text.words import words
from fullcite.types.verifier import Check
from fullcite.verification.reckoning.accusing import may_accuse
from fullcite.verification.reckoning.calculations import Stated, is_derivable, kinds_of, recompute
from fullcite.verification.reckoning.cells import has_size, look_up
from fullcite.verification.reckoning.equations import spelled_out
from fullcite.verification.reckoning.naming import Finding, Names, Naming, described
from fullcite.verification.statement import own_words

_MOST_AMOUNTS = 24
_RANGE = re.compile(rf"(?i){YEAR} ?(?:[-–]|to|through|till) ?\D{{0,25}}(?:\d\d?, )?{YEAR}|between\b")
_SINCE = re.compile(rf"(?i)\b(?:since|from|than|after|before|versus|vs\.?) (?:fiscal |FY ?)?({YEAR})")
_BETWEEN = re.compile(
    rf"(?i)\b(?:differ|exceed|(?:than|between|versus|vs|compared|over)\b(?!.{{0,25}}(?:{YEAR}|year)))"
)
_WORKED = CUES.union(naming_words("total profit loss"))
_THAN = re.compile(rf"(?i)({YEAR})\b.* than .*\b({YEAR})")


class Reckoning(NamedTuple):
    claim: Plain
    findings: list[tuple[tuple[int, int], Finding | None]]
    """For each amount, with its place in the claim's plain words."""
    is_whole: bool
    """The claim says nothing but what the figures bear out."""


def reckon(check: Check, ledger: Ledger) -> Reckoning | None:
    """None for a claim that has neither a figure nor a comparison."""
    claim = own_words(check)
    if len(claim.text) > 2 * LONGEST or claim.text.endswith(("?", "？")):
        return None
    if not _is_worth_reading(claim.text, check.question or "", ledger):
        return None
    reading = _Reading(check, claim.text, ledger)
    if not reading.facts or len(reading.mentions) > _MOST_AMOUNTS:
        return None
    findings = list(reading.findings())
    facts = [fact for _, one in findings if one for fact in one.facts]
    if not (any(one for _, one in findings) and reading.is_on_topic(facts)):
        return None
    return Reckoning(
        claim, findings, all(one and one.outcome == "exact" and not one.rest for _, one in findings)
    )


def _is_worth_reading(text: str, question: str, ledger: Ledger) -> bool:
    """Most claims about prose only repeat its figures, and then there is nothing to do."""
    amounts = [mention.amount for mention in read_mentions(text)]
    if ledger.has_tables:
        return bool(amounts or direction_of(text))
    is_worked = not _WORKED.isdisjoint(naming_words(f"{text} {question[:LONGEST]}"))
    return any(is_worked or one.number < 0 or not (one.digits and ledger.has(one.digits)) for one in amounts)


class _Reading:
    """One claim, and the figures of the sources that it may be about."""

    def __init__(self, check: Check, text: str, ledger: Ledger) -> None:
        self._ledger, self._text = ledger, text
        question = plain((check.question or "")[:LONGEST]).text
        self._above = plain(f"{check.heading} ; {'' if check.header else check.lead_in}"[:LONGEST]).text
        refers_back = not PRONOUNS.isdisjoint(words(text[:40])[:2]) and check.preceding
        self._before = plain(check.preceding[-1][:LONGEST]).text if refers_back else ""
        self.facts = ledger.about(f"{text} {self._above} {self._before} {question}")
        self.mentions = read_mentions(text, Names(self.facts).has) if self.facts else []
        said = {word for one in self.mentions for word in one.words if not is_filler(word)}
        self._is_reply = (
            bool(question and not self._before)
            and said <= {CHANGE, "total", "loss", "profit"}
            and len(self.mentions) == 1
            and not check.header
        )
        self._question = question
        self._asked = f"{question} {text}" if self._is_reply else text
        self._around = naming_words(f"{self._above} ; {self._before} ; {question}")
        self._note = scale_in(f"{text} ; {check.header} ; {self._above} ; {question * self._is_reply}")

    def is_on_topic(self, facts: Sequence[Fact]) -> bool:
        """A heading or lead-in of the answer may put a figure somewhere else than the sources do."""
        known = (
            self._ledger.mentioned.union(*(fact.words for fact in self.facts))
            if self._above.strip(" ;")
            else ()
        )
        names = naming_words(" ".join(word for word in self._above.split() if word[0].isupper()))
        own = frozenset().union(*(fact.words | fact.caption for fact in facts))
        is_new = any(word not in known and not is_filler(word) for word in names)
        return not is_new and (DECISIVE - CUES - own).isdisjoint(naming_words(self._above))

    def findings(self) -> Iterator[tuple[tuple[int, int], Finding | None]]:
        if not self.mentions:
            yield (0, len(self._text)), self._compared()
            return
        mentions = [self._completed(one) for one in self.mentions]
        found = [self._looked_up(one) for one in mentions]
        spelled = spelled_out(self._text, mentions, self.facts, self._ledger.scales)
        found = [spelled.get(at, one) for at, one in enumerate(found)]
        quoted = [
            one.facts[0]
            for at, one in enumerate(found)
            if one
            and one.outcome in ("exact", "stated")
            and at not in spelled
            and not one.rest & CUES
            and CHANGE not in one.facts[0].words
        ]
        for at in range(len(mentions)) - spelled.keys():
            found[at] = self._directed(
                mentions[at], self._calculated(mentions[at], found[at], quoted), quoted
            )
        is_plain = all(one and (one.outcome != "exact" or not one.rest) for one in found)
        for at, (mention, finding) in enumerate(zip(mentions, found, strict=True)):
            if finding and finding.outcome == "wrong" and at not in spelled:
                strict = Naming(mention.words, mention.earlier, (), self._ledger.topics)
                is_own = (
                    is_plain
                    and not self._before
                    and (finding.formula or not strict.rest(finding.facts, CUES))
                )
                finding = finding if may_accuse(finding, mention, strict, is_plain=bool(is_own)) else None
            yield mention.amount[:2], finding

    def _completed(self, mention: Mention) -> Mention:
        """With what the question, the heading or the answer's own header says of it."""
        amount = mention.amount
        if self._note and amount.scale == 1 and amount.unit not in ("%", "points", "times"):
            mention = mention._replace(amount=amount._replace(scale=self._note.factor))
        if self._is_reply:
            return mention._replace(words=naming_words(self._question) + mention.words)
        for context in (self._above, self._question):
            years = set(filter(is_year, naming_words(context)))
            years -= set(_SINCE.findall(context))
            if len(years) == 1 and mention.role != "from" and not any(one.years for one in self.mentions):
                return mention._replace(words=(*mention.words, *years))
        return mention

    def _naming(self, own: Sequence[str], earlier: Sequence[str] = ()) -> Naming:
        free = self._ledger.topics - ASSERTING
        free |= (self._ledger.mentioned & set(own)) - DECISIVE if self._is_reply else frozenset()
        dates = {word for word in own if word.startswith("month") or (word.isdigit() and len(word) < 3)}
        free |= dates & self._ledger.mentioned if dates else frozenset()
        return Naming(
            tuple(own),
            tuple(earlier),
            self._around,
            free,
            bool(_RANGE.search(self._asked)),
            bool(_BETWEEN.search(self._asked)),
        )

    def _looked_up(self, mention: Mention) -> Finding | None:
        own = [word for word in mention.words if not (mention.role and word == CHANGE)]
        if mention.role != "from" and (mention.role or CHANGE not in own):
            own = [word for word in own if word not in mention.baseline]
        earlier = [word for word in mention.earlier if word != CHANGE]
        if not mention.amount.digits:
            return None
        return look_up(
            mention.amount,
            self._naming(own, earlier),
            self.facts,
            self._ledger.scales,
            is_earlier=mention.role == "from",
        )

    def _calculated(self, mention: Mention, direct: Finding | None, quoted: Sequence[Fact]) -> Finding | None:
        """What its clause calls for, unless a cell or a sentence gives that very figure."""
        if direct and direct.outcome == "exact" and not direct.rest:
            return direct
        own, amount = mention.words, mention.amount
        # "fell by $12.6 million, or 22.2%" is one change.
        if (
            not mention.role
            and all(is_filler(word) or is_year(word) for word in own)
            and own.count(CHANGE) == 0
            and self._text[: amount.start].endswith(("or ", "("))
        ):
            own += (CHANGE,) * (CHANGE in mention.earlier)
        is_part = ("of",) * self._text[amount.end :].startswith(" of ")
        cues = [word for word in own if not (mention.role and word == CHANGE and amount.digits)]
        if not (kinds := kinds_of(amount, (*cues, *is_part))):
            return direct
        years = (
            [year for one in self.mentions for year in one.years]
            if len(mention.years) < 2 and kinds != ["sum"]
            else []
        )
        years = years or list(filter(is_year, naming_words(self._before))) * (not mention.years)
        later = [word for one in self.mentions for word in one.words if word != CHANGE]
        naming = self._naming((*own, *years), (*mention.earlier, *later, *naming_words(self._before)))
        earlier = [
            one.direction for one in self.mentions if one.amount.start < amount.start and one.direction
        ]
        stated = Stated(amount, mention.direction or (earlier or [0])[-1])
        worked = recompute(kinds, stated, naming, self.facts, quoted, self._ledger.scales)
        is_better = (
            worked
            and worked.outcome == "exact"
            and not (direct and direct.outcome == "exact" and direct.rest <= worked.rest)
        )
        # In "$5 million; against 2018: up", the rise is a remark on the figure.
        leading = f"{self._question * self._is_reply} {self._text[: amount.start]}"
        near = {*naming_words(leading), *naming_words(self._text[amount.end :])[:1]}
        is_remark = (
            worked and CUES.isdisjoint(near) and any(has_size(amount, one, ()) for one in worked.facts)
        )
        if is_remark and not is_better:
            return direct
        if direct and direct.outcome in ("exact", "stated", "likely") and not is_better:
            is_other = direct.facts[0].cell and direct.rest & CUES
            return worked if is_other else direct
        if (
            worked
            and worked.outcome == "wrong"
            and any(not fact.cell and has_size(amount, fact, ()) for fact in self.facts)
        ):
            return None  # A sentence has this figure, and may mean it.
        is_open = not (worked and (worked.outcome != "doubtful" or not worked.rest)) and not (
            direct and direct.outcome == "wrong"
        )
        if is_open and is_derivable(kinds, amount, naming, self.facts):
            unknown = naming.rest(self.facts, CUES) - self._ledger.mentioned
            return Finding("likely", rest=unknown | (ASSERTING - CUES).intersection(own))
        is_plain = (
            direct
            and direct.outcome == "wrong"
            and not (worked and (worked.outcome in ("exact", "likely") or not worked.rest))
        )
        if is_plain and CHANGE in own and not mention.role:
            return None
        return direct if is_plain else worked or direct

    def _directed(self, mention: Mention, finding: Finding | None, quoted: Sequence[Fact]) -> Finding | None:
        """Checks the "rose" of "rose to $5", and that of a figure which a cell gives as a change."""
        if not (finding and finding.outcome == "exact" and not finding.formula and mention.direction):
            return finding
        fact = finding.facts[0]
        if CHANGE in fact.words:
            is_against = fact.cell and mention.direction * fact.amount.number < 0
            return finding._replace(rest=finding.rest | {CHANGE}) if is_against else finding
        ends = {one.role: abs(one.amount.value) for one in self.mentions}
        if (
            (ends.get("to", 0) - ends.get("from", 0)) * mention.direction < 0
            and {"to", "from"} <= ends.keys()
            and not mention.years
        ):
            return finding._replace(rest=finding.rest | {CHANGE})
        years = [*fact.years, *mention.baseline]
        naming = self._naming((*fact.label, *fact.column, *fact.section, *years))
        others = [one for one in quoted if one is fact or one.label == fact.label]
        is_earlier = mention.role == "from" and len(others) < 2
        found = (
            None
            if is_earlier
            else recompute(["comparison"], Stated(None, mention.direction), naming, self.facts, others, ())
        )
        found = found if found and fact in found.facts else None
        if (
            found
            and found.outcome == "wrong"
            and not finding.rest
            and found.facts[0].years != found.facts[1].years
        ):
            return found
        if found and found.outcome == "exact" and found.facts[0].years != found.facts[1].years:
            return finding._replace(facts=found.facts)
        return finding._replace(rest=finding.rest | {CHANGE})

    def _compared(self) -> Finding | None:
        """ "Sales rose in 2019", or "Sales were higher than costs"."""
        if not (direction := direction_of(self._text)):
            return None
        if (than := _THAN.search(self._text)) and than[1] < than[2]:
            direction = -direction
        naming = self._naming(naming_words(self._text))
        found = recompute(["comparison"], Stated(None, direction), naming, self.facts, (), ())
        if not found or found.rest or found.outcome not in ("exact", "wrong"):
            return None
        one, other = found.facts
        if one.years == other.years and " than " not in self._text:
            return None
        return found._replace(reason=f"The source gives {described(one)}, and {described(other)}.")
