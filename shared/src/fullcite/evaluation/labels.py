"""Reads gold labels, under the names that FullCite's paper, ALCE, Ragas and BioASQ give them."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from fullcite.evaluation.polarity import is_bare_polarity
from fullcite.evaluation.rows import Gold, QuestionType, Reference
from fullcite.selection.metadata import plain_key
from fullcite.types.errors import InputError
from fullcite.types.source import Source

_TYPES: dict[str, QuestionType] = {"yesno": "yesno", "boolean": "yesno", "factoid": "factoid"}
_TYPES |= {"short": "factoid", "list": "list", "summary": "summary", "long": "summary"}


def _listed(value: object) -> object:
    if isinstance(value, bool):
        value = "yes" if value else "no"
    return [value] if isinstance(value, str | int | float) else value


def _named(*names: str) -> Any:
    return Field([], validation_alias=AliasChoices(*map(plain_key, names)))


Texts = Annotated[list[str], BeforeValidator(_listed)]


class _Lenient(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)


class _Quote(_Lenient):
    doc_id: str = Field(validation_alias=AliasChoices("doc_id", "document", "id"))
    text: str | None = Field(None, validation_alias=AliasChoices("text", "snippet", "quote"))
    start: int | None = None
    end: int | None = None


class _Alce(_Lenient):
    short_answers: list[str] = []
    long_answer: str = ""


class _Labels(_Lenient):
    doc_ids: Texts = _named("gold_doc_ids", "reference_context_ids")
    passages: Texts = _named("reference_contexts", "ground_truth_contexts")
    evidence: list[_Quote] = _named("evidence", "snippets")
    evidence_sets: list[list[_Quote]] = _named("evidence_sets")
    sentences: list[_Quote] = _named("evidence_sentences")
    answers: Annotated[list[Texts], BeforeValidator(_listed)] = _named("answers", "exact_answer")
    references: Texts = _named(
        "reference", "ground_truth", "ground_truths", "ideal_answer", "long_answer", "gold_answer", "answer"
    )
    qa_pairs: list[_Alce] = _named("qa_pairs")
    annotations: list[_Alce] = _named("annotations")
    kind: Any = Field(None, validation_alias=AliasChoices("questiontype", "type"))
    answerable: bool | None = None


_KEYS = {
    str(key)
    for name, field in _Labels.model_fields.items()
    for key in getattr(field.validation_alias, "choices", [name])
}


def read_gold(fields: Mapping[str, Any], sources: Sequence[Source]) -> Gold:
    """`fields` are under their plain keys, and do not include the system's own answer."""
    given = {key: value for key, value in fields.items() if key in _KEYS and value not in (None, "", [])}
    if "qapairs" not in given:
        given.pop("annotations", None)  # Outside ALCE the word means other things.
    if isinstance(quotes := _listed(given.get("evidence")), list) and isinstance(quotes[0], str):
        given.setdefault("referencecontexts", given.pop("evidence"))
    if not given:
        return Gold()
    try:
        labels = _Labels.model_validate(given)
    except ValidationError as error:
        raise InputError(f"Its gold label {describe(error)}") from None

    by_id = {source.id: source for source in sources}
    choices = [labels.sentences] if labels.sentences else labels.evidence_sets or [labels.evidence]
    evidence = [[_place(quote, by_id) for quote in choice] for choice in choices if choice]
    if not evidence and labels.passages:
        evidence = [[_find(passage, sources) for passage in labels.passages]]
    doc_ids = [list(dict.fromkeys(r.doc_id or r.label for r in choice)) for choice in evidence]
    if labels.doc_ids and len(doc_ids) < 2:
        doc_ids = [labels.doc_ids]
    evidence = [choice for choice in evidence if all(reference.quote for reference in choice)]
    return Gold(doc_ids, evidence, *_answers(labels), answerable=labels.answerable)


def describe(error: ValidationError) -> str:
    fault = error.errors()[0]
    place = ".".join(map(str, fault["loc"]))
    if fault["type"] == "missing":
        return f'"{place}" is missing.'
    return f'"{place}" is {fault["input"]!r:.60}. {fault["msg"]}.'


def _answers(labels: _Labels) -> tuple[list[str], list[list[str]], QuestionType | None]:
    kind = _TYPES.get(plain_key(labels.kind)) if isinstance(labels.kind, str) else None
    short = [forms for forms in labels.answers if forms]
    spellings = [form for forms in short for form in forms]
    long = [a.long_answer for a in labels.annotations if a.long_answer] or labels.references
    if kind == "yesno" or (not kind and (spellings or long) and is_bare_polarity((spellings or long)[0])):
        return spellings or long, [], "yesno"
    if labels.qa_pairs:
        return long, [pair.short_answers for pair in labels.qa_pairs if pair.short_answers], kind
    if kind == "list" or (len(short) > 1 and len(spellings) > len(short)):
        return long or [", ".join(forms[0] for forms in short)] * bool(short), short, "list"
    return long or spellings, [spellings] if spellings and kind != "summary" else [], kind


def _place(quote: _Quote, by_id: Mapping[str, Source]) -> Reference:
    source = by_id.get(quote.doc_id)
    if source is None:
        # It was not retrieved. The system is still charged with missing it.
        return Reference(
            quote.doc_id, quote.doc_id, quote.text or "?" * ((quote.end or 0) - (quote.start or 0))
        )
    if quote.text or (quote.start is None and quote.end is None):
        return Reference.to(source, quote.text, quote.start or 0)
    if quote.start is None or quote.end is None or not 0 <= quote.start < quote.end <= len(source.text):
        raise InputError(
            f"Its gold span {quote.start}:{quote.end} is not within source {source.id!r}, which has "
            f"{len(source.text)} characters."
        )
    return Reference.to(source, source.text[quote.start : quote.end], quote.start)


def _find(passage: str, sources: Sequence[Source]) -> Reference:
    """Ragas gives gold passages as text: part of a source, or something that a source was cut from."""
    passage = passage.strip()
    for source in sources:
        if passage and passage in source.text:
            return Reference.to(source, passage)
    wanted = " ".join(passage.split())
    for source in sources:
        text = " ".join(source.text.split())
        if text and wanted and (wanted in text or text in wanted):
            return Reference.to(source, source.text if text in wanted else passage)
    return Reference(passage, None, passage)
