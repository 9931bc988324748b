"""The figures that need gold labels: right sources, right words, right answers and right refusals."""

from collections.abc import Iterator, Sequence

from fullcite.evaluation.overlap import Overlap, character_f1, rouge_l, set_f1, snippet_f1, visible_length
from fullcite.evaluation.polarity import polarity
from fullcite.evaluation.protocol import Judgement, Metric, Ratio
from fullcite.evaluation.rows import Reference, Row
from fullcite.text.words import squeeze, words
from fullcite.types.source import Source, Span

Scores = Iterator[tuple[str, float | Ratio]]

_EVIDENCE, _ANSWERS = "Against gold evidence", "Against gold answers"
_MISSPELT = (
    "Some gold ids differ from a source's id only in case, spacing or punctuation. They count as other "
    "documents: spell them the same if they are not."
)


class GoldLabels:
    name = "gold labels"

    def __init__(self, overlap: Overlap = "rouge_l", k: int = 5) -> None:
        self._overlap = overlap
        self._depths = sorted({1, k})
        self.metrics = {
            "doc_f1": Metric("cited sources against gold ones", 1, _EVIDENCE),
            "snippet_f1": Metric(f"cited words against gold ones, by {overlap}", 1, _EVIDENCE),
            "gold_first_two_share": Metric(
                "gold sources among the first two, where there are more", 0, "Bias"
            ),
            "yesno_f1": Metric("yes/no questions: macro-F1", 1, _ANSWERS, ("yes_f1", "no_f1")),
            "yes_f1": Metric("F1 of yes", 1, _ANSWERS),
            "no_f1": Metric("F1 of no", 1, _ANSWERS),
            "answer_rouge_l": Metric("all other questions: stemmed ROUGE-L", 1, _ANSWERS),
            **{
                f"{kind}_rouge_l": Metric(f"{kind} questions alone", 1, _ANSWERS)
                for kind in ("factoid", "list", "summary")
            },
            "answer_recall": Metric("gold short answers that the answer contains", 1, _ANSWERS),
            "missed_refusals": Metric("unanswerable questions that were answered", -1, "Refusals"),
            "needless_refusals": Metric("answerable questions that were refused", -1, "Refusals"),
            **{
                f"hit_at_{depth}": Metric(f"questions with a gold source in the top {depth}", 1, "Retrieval")
                for depth in self._depths
            },
            "gold_retrieved": Metric("questions with a gold source at any rank", 1, "Retrieval"),
        }

    def judge(self, row: Row) -> Judgement:
        gold = row.gold
        if gold.answerable is False:
            return Judgement({"missed_refusals": not row.refused})
        scores = dict([*self._sources(row), *_answers(row)])
        if gold.evidence:
            scores["snippet_f1"] = max(self._snippets(row, wanted) for wanted in gold.evidence)
        if gold.answerable and not gold.doc_ids:
            scores["needless_refusals"] = row.refused
        return Judgement(scores, warnings=[_MISSPELT] if _has_misspelt_id(row) else [])

    def _sources(self, row: Row) -> Scores:
        if not row.gold.doc_ids:
            return
        relevant = {doc_id for wanted in row.gold.doc_ids for doc_id in wanted}
        names = {source.id: _document(source, relevant) for source in row.sources}
        cited = {names[r.doc_id] if r.doc_id else ("invented", r.label) for r in row.references}
        yield "doc_f1", max(set_f1(cited, wanted) for wanted in row.gold.doc_ids)
        places = [place for place, name in enumerate(names.values()) if name in relevant]
        # Where retrieval brought no gold source, a refusal is the right answer.
        if places:
            yield "needless_refusals", row.refused
        yield "gold_retrieved", bool(places)
        for depth in self._depths:
            yield f"hit_at_{depth}", any(place < depth for place in places)
        if len(row.sources) > 2:
            yield "gold_first_two_share", Ratio(sum(place < 2 for place in places), len(places))

    def _snippets(self, row: Row, wanted: Sequence[Reference]) -> float:
        texts = {source.id: source.text for source in row.sources}
        # To cite a whole source is to cite all its words.
        given = [
            Reference.to(row.source(r.doc_id), texts[r.doc_id]) if r.doc_id and r.quote is None else r
            for r in row.references
        ]
        if self._overlap == "characters":
            (spans, invented), (gold_spans, unreachable) = _placed(given), _placed(wanted)
            return character_f1(spans, gold_spans, texts, invented=invented, unreachable=unreachable)
        quotes = list(dict.fromkeys((r.doc_id, r.quote or "") for r in given))
        return snippet_f1(quotes, [(r.doc_id, r.quote or "") for r in wanted], self._overlap)


def _has_misspelt_id(row: Row) -> bool:
    """Ids are compared exactly, since "A1" and "a1" may be two documents. So a near miss is only reported."""
    relevant = {doc_id for wanted in row.gold.doc_ids for doc_id in wanted}
    names = {_document(source, relevant) for source in row.sources}
    return not set(map(squeeze, relevant - names)).isdisjoint(map(squeeze, names - relevant))


def _document(source: Source, relevant: set[str]) -> str:
    """Labels may name the document that a chunk was cut from."""
    names = (source.id, source.original_id, source.parent_id)
    return next((name for name in names if name and name in relevant), source.original_id or source.id)


def _placed(references: Sequence[Reference]) -> tuple[list[Span], int]:
    """The spans, and the length of the quotes that have none."""
    unplaced = {r.quote for r in references if r.quote and not r.span}
    return [r.span for r in references if r.span], sum(map(visible_length, unplaced))


def _answers(row: Row) -> Scores:
    gold, text = row.gold, "" if row.refused else row.text
    if gold.question_type == "yesno":
        wanted = polarity(gold.answers[0]) if gold.answers else None
        given = polarity(text)
        for key, side in (("yes_f1", True), ("no_f1", False)) if wanted is not None else ():
            # 2TP / (2TP + FP + FN), which pools over rows.
            yield key, Ratio(2 * (wanted is side and given is side), (wanted is side) + (given is side))
        return
    if gold.answers:
        best = max(rouge_l(text, answer, stemmed=True) for answer in gold.answers)
        yield "answer_rouge_l", best
        if gold.question_type:
            yield f"{gold.question_type}_rouge_l", best
    if gold.items:
        said = _phrase(text)
        found = [any(words(form) and _phrase(form) in said for form in forms) for forms in gold.items]
        yield "answer_recall", sum(found) / len(found)


def _phrase(text: str) -> str:
    return f" {' '.join(words(text))} "
