"""Reads markers together with what would be debris without them, so that the sentence still reads well."""

from fullcite.parsing import roles
from fullcite.parsing.brackets import read_bracket
from fullcite.parsing.dialects import WRAPPERS
from fullcite.parsing.markers import Reading, ahead, behind
from fullcite.parsing.names import SourceNames
from fullcite.parsing.quotes import read_quote

_OPENS = r"(?=[\[{(【<*_\ue200])"
_BETWEEN = rf"(?:[,;]? ?|,? (?:and|&) ){_OPENS}"
_LONGEST_RUN = 12
_DEEPEST = 3


class MarkerReader:
    def __init__(self, names: SourceNames) -> None:
        self._names = names
        self.last_noun: list[str] = []
        """The labels that the last stand-in stood for."""

    def read(self, raw: str, at: int, before: str) -> Reading | None:
        """`before` is the end of the prose so far, or empty if a marker came last."""
        may_be_noun = before and raw[at] in "[【*_" and roles.may_be_noun(before)
        if may_be_noun and (noun := self._as_noun(raw, at, before)):
            return noun
        first = self._one(raw, at, before, _DEEPEST)
        if not first or not first.markers or first.edge or first.unfinished:
            return first
        if behind(r"\n", before) and ahead(":", raw, first.end):
            # A link's definition is kept whole. A note's words are kept without its colon.
            return (
                None if ahead(r": <?(?:https?:|[/#])", raw, first.end) else first._replace(end=first.end + 1)
            )
        if ahead(rf",? (?:and|&) {_OPENS}", raw, first.end):
            run = self._run(first, raw, _DEEPEST)
            return run if ahead(r"[.,;:)|\r\n\0]", raw, run.end) else first
        return first

    def _as_noun(self, raw: str, at: int, before: str) -> Reading | None:
        first = self._one(raw, at, before, _DEEPEST, is_noun=True)
        if not first or not first.markers or first.edge:
            return None
        run = self._run(first, raw, _DEEPEST)
        labels = list(dict.fromkeys(marker.label for marker in run.markers))
        words = roles.stand_in(labels, raw, run.end, before, self.last_noun not in ([], labels))
        # With no such source, "from [3] to [9]" is more likely a value than an invention.
        is_known = not self._names.sources or any(marker.doc_id for marker in run.markers)
        is_span = is_known and words and ahead(r" (?:to|through) \[", raw, run.end)
        return run._replace(stand_in=words) if words and is_known and not is_span else None

    def _one(self, raw: str, at: int, before: str, depth: int, *, is_noun: bool = False) -> Reading | None:
        return (
            (read_quote(raw, at, self._names) if raw[at] in "{[(" else None)
            or (self._wrapped(raw, at, before, depth - 1, is_noun) if depth else None)
            or read_bracket(raw, at, before, self._names, is_noun=is_noun)
        )

    def _run(self, run: Reading, raw: str, depth: int) -> Reading:
        """Add the markers that follow."""
        for _ in range(_LONGEST_RUN):
            between = None if run.unfinished else ahead(_BETWEEN, raw, run.end)
            more = between and self._one(raw, between.end(), "", min(depth, 1))
            if not more or more.edge:
                break
            run = more._replace(markers=run.markers + more.markers)
        return run

    def _wrapped(self, raw: str, at: int, before: str, depth: int, is_noun: bool) -> Reading | None:
        for opening, closing in WRAPPERS:
            if not (opener := ahead(opening + _OPENS, raw, at)):
                continue
            is_emphasis = raw[at] in "*_~"
            if is_emphasis and before.rpartition("\n")[2].lstrip("* ").count(opener[0]) % 2:
                return None  # It closes the emphasis that is open.
            # Emphasis changes nothing about a bracket's role. Other openers are its context.
            context = before if is_emphasis else "" if opener[0][-2:-1].isalpha() else before + opener[0]
            first = self._one(raw, opener.end(), context, depth, is_noun=is_noun and is_emphasis)
            if not first or first.edge:
                return None
            run = self._run(first, raw, 0)
            closer = None if run.unfinished else ahead(closing, raw, run.end)
            return run._replace(end=closer.end()) if closer else None
        return None
