"""Decides which sources may be cited, in what order, and whether to refuse before generating."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from difflib import get_close_matches
from numbers import Real
from typing import TypedDict, Unpack, get_args

from fullcite.selection.dates import DateOrder, read_date
from fullcite.selection.gate import DEFAULT_GATE_THRESHOLD, Relevance, gate_text, is_topic_of, sentence_scores
from fullcite.selection.sources import SourceLike, prepare_sources
from fullcite.selection.versions import USUAL_KEYS, Standing, VersionField, read_version, standings
from fullcite.text.language import is_english
from fullcite.types.answer import Omission, RefusalReason
from fullcite.types.errors import InputError
from fullcite.types.source import Source

NEWEST_WEIGHT = 1.3


class SelectorOptions(TypedDict, total=False):
    as_of: date | str | None
    """The day that questions are about. By default, the day of the request."""
    version_keys: Mapping[VersionField, str] | None
    """Your metadata key for a version field, such as `{"effective_date": "published"}`."""
    date_order: DateOrder | None
    """How to read 03/04/2024. Without it, such a date counts as unknown."""
    keep_older_versions: bool
    """Leave older versions citable, and weight the newest up."""
    min_score: float | None
    """Leave out sources whose retrieval score is worse than this."""
    higher_is_better: bool | None
    """False for a distance. When it is not given, the sources are taken to come best first."""
    gate: bool | str
    """Refuse when a local reranker finds no source relevant: True, or a cross-encoder's hub name."""
    gate_threshold: float | None
    """The reranker score that the best source must reach. Required with a hub name."""


@dataclass(frozen=True)
class Selection:
    sources: list[Source]
    """All of them, in the caller's order, with their version fields filled from their metadata."""
    citable: list[Source]
    """Best first. Empty when there is a refusal."""
    omitted: list[Omission]
    warnings: list[str]
    refusal: RefusalReason | None


class Selector:
    """The selection stage. It keeps no state, and never changes a source's score."""

    def __init__(self, **options: Unpack[SelectorOptions]) -> None:
        _check(options)
        self.date_order = options.get("date_order")
        self.as_of = self._day(options.get("as_of"))
        self.version_keys = dict(options.get("version_keys") or {})
        self.keep_older_versions = options.get("keep_older_versions", False)
        self.min_score = options.get("min_score")
        self.higher_is_better = options.get("higher_is_better")
        self.gate = options.get("gate", False)
        threshold = options.get("gate_threshold")
        self.gate_threshold = DEFAULT_GATE_THRESHOLD if threshold is None else threshold

    def select(
        self,
        sources: Iterable[SourceLike] | SourceLike,
        question: str | None = None,
        *,
        as_of: date | str | None = None,
        relevance: Relevance | None = None,
    ) -> Selection:
        """`relevance` scores texts against a question. It is needed, and used, only with `gate`."""
        everything, warnings = [], []
        for given in prepare_sources(sources):
            source, unreadable = read_version(given, self.version_keys, self.date_order)
            everything.append(source)
            warnings += unreadable
        with_text = [source for source in everything if source.text and not source.text.isspace()]
        standing, doubts = standings(with_text, self._day(as_of) or self.as_of)
        warnings += doubts

        # Versions come first, so that a weak match in the newest cannot bring an older one back.
        live, omitted = [], []
        for source in with_text:
            state = standing[source.id]
            if (
                state == "current"
                or state == "newest"
                or (state == "older_version" and self.keep_older_versions)
            ):
                live.append(source)
            else:
                omitted.append(Omission(doc_id=source.id, reason=state))
        if not live:
            return Selection(everything, [], omitted, warnings, "no_sources")

        strong = [source for source in live if not self._is_weak(source.score)]
        if self.min_score is not None and (unscored := [s.id for s in live if s.score is None]):
            warnings.append(f"`min_score` was not applied to the sources {unscored}, which have no score.")
        scores = {source.id: source.score for source in strong}
        asked = (question or "").strip() if self.gate and strong else ""
        if asked and self.gate is True and not is_english(asked):
            warnings.append("The gate was skipped: its default reranker reads only English.")
            asked = ""
        if asked:
            relevant = self._relevance(strong, asked, relevance)
            passed = max(relevant.values()) >= self.gate_threshold
            passed = passed or (self.gate is True and any(is_topic_of(asked, source) for source in strong))
            strong = sorted(strong, key=lambda source: -relevant[source.id]) if passed else []
            scores.update(relevant)
        elif self.higher_is_better is not None:
            sign = -1 if self.higher_is_better else 1
            strong.sort(key=lambda source: math.inf if source.score is None else sign * source.score)
        if self.keep_older_versions:
            strong = _newest_up(strong, scores, standing)

        kept = {source.id for source in strong}
        omitted += [Omission(doc_id=source.id, reason="weak") for source in live if source.id not in kept]
        return Selection(everything, strong, omitted, warnings, None if strong else "weak_retrieval")

    def _day(self, as_of: date | str | None) -> date | None:
        if as_of is None:
            return None
        if day := read_date(as_of, self.date_order):
            return day
        raise InputError(f"as_of={as_of!r} does not name one day. Give a date, or write it as YYYY-MM-DD.")

    def _is_weak(self, score: float | None) -> bool:
        if score is None or self.min_score is None:
            return False
        return score > self.min_score if self.higher_is_better is False else score < self.min_score

    def _relevance(
        self, sources: Sequence[Source], question: str, relevance: Relevance | None
    ) -> dict[str, float]:
        if relevance is None:
            raise InputError("`gate` is set, so select() needs `relevance`, the reranker's scoring function.")
        scores = relevance(question, [gate_text(source) for source in sources])
        if max(scores) < self.gate_threshold:
            scores = list(map(max, scores, sentence_scores(question, sources, relevance), strict=True))
        return {source.id: score for source, score in zip(sources, scores, strict=True)}


def _newest_up(
    ranked: Sequence[Source], scores: Mapping[str, float | None], standing: Mapping[str, Standing]
) -> list[Source]:
    """Move each newest version ahead of the sources that beat it by no more than its weight.

    The order already says which of two scores is better, so their ratio is all that is needed. That
    helps a similarity, a distance and a negative logit alike, and a second pass moves nothing.
    """

    def overtakes(newest: Source, other: Source) -> bool:
        ours, theirs = scores[newest.id], scores[other.id]
        if ours is None or theirs is None:
            return other.version_of == newest.version_of
        return abs(ours - theirs) <= (NEWEST_WEIGHT - 1) * min(abs(ours), abs(theirs))

    def place(index: int) -> tuple[int, bool]:
        if standing[ranked[index].id] != "newest":
            return index, True
        ahead = (at for at in range(index) if standing[ranked[at].id] != "newest")
        return next((at for at in ahead if overtakes(ranked[index], ranked[at])), index), False

    return [ranked[index] for index in sorted(range(len(ranked)), key=place)]


def _check(options: SelectorOptions) -> None:
    known = SelectorOptions.__annotations__
    for name, value in options.items():
        if name not in known:
            close = get_close_matches(name, known, n=1)
            hint = f"Did you mean `{close[0]}`?" if close else f"Those for selection are {', '.join(known)}."
            raise InputError(f"There is no option `{name}`. {hint}")
        if value is None:
            continue
        if name in ("min_score", "gate_threshold") and not (
            isinstance(value, Real) and not math.isnan(value)
        ):
            raise InputError(f"`{name}` must be a number, not {value!r}.")
        if name in ("keep_older_versions", "higher_is_better") and not isinstance(value, bool):
            raise InputError(f"`{name}` must be True or False, not {value!r}.")
    if options.get("date_order") not in (None, *get_args(DateOrder)):
        raise InputError('`date_order` must be "day_first" or "month_first".')
    keys = options.get("version_keys") or {}
    if not isinstance(keys, Mapping) or any(
        k not in USUAL_KEYS or not isinstance(keys[k], str) for k in keys
    ):
        raise InputError(
            f"`version_keys` maps {', '.join(USUAL_KEYS)} to your metadata keys, "
            f'as in {{"effective_date": "published"}}. It is {keys!r}.'
        )
    gate, threshold = options.get("gate", False), options.get("gate_threshold")
    if not isinstance(gate, bool | str | None):
        raise InputError(f"`gate` must be True, False or a cross-encoder's hub name, not {gate!r}.")
    if isinstance(gate, str) and threshold is None:
        raise InputError(
            f"The scale of {gate!r} is unknown, so it needs a `gate_threshold`. "
            "`calibrate_threshold` finds one from labelled questions."
        )
    if threshold is not None and not gate:
        raise InputError("`gate_threshold` does nothing without a gate. Add gate=True, or use `min_score`.")
