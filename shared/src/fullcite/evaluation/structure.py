"""The figures that need neither labels nor a model: coverage, well-formedness and bias."""

from fullcite.evaluation.polarity import is_yes_no
from fullcite.evaluation.protocol import Judgement, Metric, Ratio
from fullcite.evaluation.rows import Row
from fullcite.text.words import words

POSITIONS = {f"position_{n}": str(n) for n in range(1, 6)} | {"position_6_up": "6 or later"}
LENGTHS = {
    "uncited_to_25_words": "up to 25",
    "uncited_to_75_words": "26 to 75",
    "uncited_to_150_words": "76 to 150",
    "uncited_over_150_words": "over 150",
}
_LIMITS = (25, 75, 150)
_METRICS = {
    "coverage": Metric("statements with a citation", 1, "Citations"),
    "known_source_rate": Metric("citations that name one of the sources", 1, "Citations"),
    "verbatim_rate": Metric("quotes that their source has exactly", 1, "Citations"),
    "refusal_rate": Metric("answers that decline, or are empty", 0, "Citations"),
    "statements_per_answer": Metric("statements that need a citation", 0, "Citations"),
    "first_two_share": Metric("citations of the first two sources, where there are more", 0, "Bias"),
    **{key: Metric(f"citations of source {place}", 0, "Bias") for key, place in POSITIONS.items()},
    "uncited_yesno": Metric("yes/no answers with no citation", -1, "Bias"),
    "uncited_other": Metric("other answers with no citation", -1, "Bias"),
    **{k: Metric(f"uncited statements in answers of {n} words", -1, "Bias") for k, n in LENGTHS.items()},
}


class Structure:
    name = "structure"
    metrics = _METRICS

    def judge(self, row: Row) -> Judgement:
        factual = [statement for statement in row.statements if statement.factual]
        cited = sum(bool(statement.references) for statement in factual)
        references = row.references
        quotes = [reference for reference in references if reference.quote is not None]
        places = {source.id: place for place, source in enumerate(row.sources)}
        known = [places[r.doc_id] for r in references if r.doc_id is not None]

        scores: dict[str, float | Ratio] = {
            "coverage": Ratio(cited, len(factual)),
            "known_source_rate": Ratio(len(known), len(references)),
            "verbatim_rate": Ratio(sum(quote.valid for quote in quotes), len(quotes)),
            "refusal_rate": row.refused,
        }
        capped = [min(place, len(POSITIONS) - 1) for place in known]
        scores |= {key: Ratio(capped.count(place), len(known)) for place, key in enumerate(POSITIONS)}
        if len(row.sources) > 2:
            scores["first_two_share"] = Ratio(sum(place < 2 for place in known), len(known))
        if factual and not row.refused:
            length = len(words(row.text))
            band = list(LENGTHS)[sum(length > limit for limit in _LIMITS)]
            scores[band] = Ratio(len(factual) - cited, len(factual))
            scores["uncited_yesno" if is_yes_no(row) else "uncited_other"] = not references
            scores["statements_per_answer"] = len(factual)
        return Judgement(scores)
