"""Makes a `Row` of a record: FullCite's own result, or CiteEval's, ALCE's or Ragas's."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from pydantic import ValidationError

from fullcite.evaluation.answers import row_from_answer, row_from_text
from fullcite.evaluation.labels import describe, read_gold
from fullcite.evaluation.rows import Row
from fullcite.selection.metadata import encodable, plain_key
from fullcite.types.answer import CitedAnswer
from fullcite.types.errors import InputError

RowLike = Row | CitedAnswer | Mapping[str, Any]

_ANSWERS = ("pred", "output", "response", "answer")
_SOURCES: tuple[str, ...] = ("passages", "docs", "retrievedcontexts", "contexts", "sources", "documents")
_SOURCES += ("parseddocuments", "context")
_QUESTIONS = ("question", "query", "userinput", "input", "body")
_TEXTS = ("text", "content", "page_content", "contents")
_ALCE_INPUT = ("qapairs", "annotations")


def as_row(item: RowLike, labels: Mapping[str, Any] | None = None) -> Row:
    """`labels` are gold labels kept apart from the item. Raises `InputError` if it is no row."""
    if isinstance(item, Row):
        return replace(item, gold=read_gold(_fields(labels), item.sources)) if labels else item
    if isinstance(item, CitedAnswer):
        item = {"cited_answer": item}
    fields = _fields(item)
    if "citedanswer" in fields or _is_result(fields):
        row = row_from_answer(_result(fields.get("citedanswer", item)))
        if "citedanswer" in fields:
            fields.pop("answer", None)  # A chain's own text, and no gold answer.
    else:
        row = _from_text(fields, f"{list(item)!s:.200}")
    row_id, question = identity(fields)
    gold = read_gold(fields | _fields(labels or {}), row.sources)
    return replace(row, id=row_id, question=row.question or question, gold=gold)


def identity(item: RowLike) -> tuple[str | None, str | None]:
    """The id and the question, without reading the rest."""
    if isinstance(item, Row):
        return item.id, item.question
    if isinstance(item, CitedAnswer):
        return None, item.question
    fields = _fields(item)
    row_id = next((fields[key] for key in ("id", "sampleid") if fields.get(key) not in (None, "")), None)
    question = next((fields[key] for key in _QUESTIONS if isinstance(fields.get(key), str)), None)
    if question is None and isinstance(inner := fields.get("citedanswer"), Mapping | CitedAnswer):
        question = identity(inner)[1]
    return None if row_id is None else encodable(str(row_id)).strip(), question and encodable(question)


def is_row(value: object) -> bool:
    if not isinstance(value, Mapping):
        return False
    fields = _fields(value)
    is_answer = any(key in fields for key in _ANSWERS) and any(key in fields for key in _SOURCES)
    return is_answer or "citedanswer" in fields or _is_result(fields)


def rows_of_columns(value: Any) -> list[dict[str, Any]]:
    """The rows of a table that is stored column by column, as `datasets` and pandas do. Otherwise none."""
    if not isinstance(value, dict) or any(isinstance(column, str) for column in value.values()):
        return []
    columns = {k: dict(enumerate(v)) if isinstance(v, list) else v for k, v in value.items()}
    if not is_row(value) or not all(isinstance(column, dict) for column in columns.values()):
        return []
    first = next(iter(columns.values()))
    if any(column.keys() != first.keys() for column in columns.values()):
        return []
    return [{key: column[index] for key, column in columns.items()} for index in first]


def _fields(item: object) -> dict[str, Any]:
    if not isinstance(item, Mapping):
        raise InputError(f"A row must be an object with an answer and its sources, not {item!r:.60}.")
    # pandas leaves NaN where a row has no value.
    return {plain_key(str(k)): None if isinstance(v, float) and math.isnan(v) else v for k, v in item.items()}


def _is_result(fields: Mapping[str, Any]) -> bool:
    return "text" in fields and ("claims" in fields or "formatversion" in fields)


def _result(stored: object) -> CitedAnswer:
    version = stored.get("format_version") if isinstance(stored, Mapping) else None
    if isinstance(version, int) and version > 1:
        raise InputError(f"It has format version {version!r}, and this FullCite reads 1. Upgrade FullCite.")
    try:
        return CitedAnswer.model_validate(stored)
    except ValidationError as error:
        raise InputError(f"It is a FullCite result, but {describe(error)}") from None


def _from_text(fields: dict[str, Any], keys: str) -> Row:
    """Takes the system's answer out of `fields`: an "answer" beside it is the gold one."""
    answer_key = next((key for key in _ANSWERS if key in fields), None)
    sources_key = next((key for key in _SOURCES if key in fields), None)
    if answer_key is None or (answer_key == "answer" and all(key in fields for key in _ALCE_INPUT)):
        raise InputError(
            f'It has no answer to score. Put it under "response", "pred" or "output". Its keys are {keys}.'
        )
    if sources_key is None:
        raise InputError(
            f'It has no sources. Put them under "passages", "docs" or "contexts". Its keys are {keys}.'
        )
    text, sources = fields.pop(answer_key), fields[sources_key]
    if answer_key == "output" and isinstance(text, list) and text:
        text = text[0]  # ALCE lists its samples.
    if not isinstance(text, str):
        raise InputError(f'Its "{answer_key}" must be text, not {text!r:.60}.')
    if isinstance(sources, str) and not sources.lstrip().startswith(('["', "['", "[{")):
        sources = [sources]
    if not isinstance(sources, list | tuple):
        raise InputError(f"Its sources must be a list of texts or objects, not {sources!r:.60}.")
    ids = fields.get("retrievedcontextids") or [None] * len(sources)
    if not isinstance(ids, list) or len(ids) != len(sources):
        raise InputError(
            f'Its "retrieved_context_ids" must list one id for each of its {len(sources)} sources.'
        )
    row = row_from_text(encodable(text), map(_source, sources, ids, strict=True))
    return replace(row, refused=True) if fields.get("refused") is True else row


def _source(item: Any, source_id: object) -> Any:
    if hasattr(item, "page_content"):
        item = {"id": item.id, "text": item.page_content}
    if isinstance(item, str):
        return item if source_id is None else {"id": source_id, "text": item}
    if not isinstance(item, Mapping):
        return item
    # Only what scoring reads is kept: another tool's "score" or "page" may be of any type.
    text = next((item[key] for key in _TEXTS if key in item), None)
    if text is None:
        return item
    named = next((name for name in (source_id, item.get("id"), item.get("doc_id")) if name is not None), None)
    return {"id": named, "text": text, "title": item.get("title") or None, "url": item.get("url") or None}
