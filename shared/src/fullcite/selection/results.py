"""Reads what a tool returned: any value as JSON, and a list of search results as one source each."""

import ast
import json
from contextlib import suppress
from dataclasses import asdict, is_dataclass
from typing import Any

from pydantic import BaseModel

from fullcite.selection.metadata import by_plain_key, is_link, json_safe, plain_key
from fullcite.text.fields import find_values, message_around
from fullcite.types.source import Source

_TEXTS = ("content", "text", "pagecontent", "snippet", "body", "description", "summary", "rawcontent")
_TITLES = ("title", "name", "headline")
_ADDRESSES = ("url", "link", "href", "uri", "sourceurl", "source")
_DATES = ("date", "publisheddate", "publishedat", "datepublished", "pageage")
_LISTS = {
    "results",
    "searchresults",
    "organic",
    "organicresults",
    "items",
    "hits",
    "matches",
    "data",
    "value",
}
_LISTS |= {"documents", "docs", "sources", "articles", "news", "web", "webpages"}
# What a search engine says about its search is no evidence.
_BOOKKEEPING = {"id", "score", "position", "rank", "type", "kind", "favicon", "thumbnail", "image", "images"}
_BOOKKEEPING |= {"query", "responsetime", "requestid", "searchparameters", "engine", "engines", "citations"}
_BOOKKEEPING |= {"displaylink", "displayedlink", "displayurl", "metadata", "category", "credits"}
_DEEPEST = 3


def as_json(result: object) -> str:
    """A tool's result as text that is read by field. Frameworks often hand on a dict as Python prints it."""
    if isinstance(result, str):
        if not result.startswith(("{'", "[{'")):
            return result
        try:
            result = _literal(ast.parse(result, mode="eval").body)
        except SyntaxError, ValueError, RecursionError, MemoryError:
            return str(result)
    safe = json_safe(_as_record(result))
    return json.dumps(safe, ensure_ascii=False) if isinstance(safe, dict | list) else str(result)


def _as_record(result: object) -> object:
    if isinstance(result, list | tuple):
        return [_as_record(item) for item in result]
    if isinstance(result, BaseModel):
        return result.model_dump()
    return asdict(result) if is_dataclass(result) and not isinstance(result, type) else result


def _literal(node: ast.expr) -> Any:
    """Nothing is run: `datetime.date(2024, 3, 1)` stays those words."""
    if isinstance(node, ast.Dict):
        return {str(k and _literal(k)): _literal(v) for k, v in zip(node.keys, node.values, strict=True)}
    if isinstance(node, ast.List | ast.Tuple):
        return [_literal(item) for item in node.elts]
    with suppress(ValueError, TypeError):
        return ast.literal_eval(node)
    return ast.unparse(node)


def split_results(source: Source) -> list[Source]:
    """Each search result in it, then whatever else it says. One with an address of its own stays whole."""
    values = [] if source.url else find_values(source.text)
    if not values or any(value.parsed is None for value in values):
        return [source]
    results: list[Source] = []
    rest = _take_results([value.parsed for value in values] if values[1:] else values[0].parsed, results)
    if not results:
        return [source]
    own = {"parent_start": None, "header": None}
    pieces = [
        source.model_copy(
            update=own
            | result.model_dump(include={"text", "title", "url", "section"}, exclude_none=True)
            | {"metadata": source.metadata | result.metadata}
        )
        for result in results
    ]
    message = " ".join(message_around(source.text, values).split())
    others = filter(None, (rest and as_json(rest), message))
    return pieces + [source.model_copy(update={"text": json_safe(text), **own}) for text in others]


def is_results(value: object) -> bool:
    results: list[Source] = []
    _take_results(value, results)
    return bool(results)


def _take_results(value: Any, results: list[Source], depth: int = 0) -> Any:
    """Moves the search results in a value to `results`, and gives what is left of it."""
    if isinstance(value, list) and all(isinstance(item, dict) for item in value):
        found = [read_result(item) for item in value]
        if 2 * sum(map(bool, found)) < max(len(found), 1):
            return value
        results += filter(None, found)
        return [item for item, result in zip(value, found, strict=True) if not result]
    if not isinstance(value, dict) or depth == _DEEPEST:
        return value
    before = len(results)
    rest = {
        k: _take_results(v, results, depth + 1) if plain_key(k) in _LISTS else v for k, v in value.items()
    }
    return _evidence(rest) if len(results) > before else value


def _evidence(record: dict[str, Any]) -> dict[str, Any]:
    return {
        k: v for k, v in record.items() if plain_key(k) not in _BOOKKEEPING and v not in (None, "", [], {})
    }


def read_result(item: dict[str, Any]) -> Source | None:
    """A record with more to say than its text, such as a price, stays JSON."""
    if not any(plain_key(key) in _TEXTS for key in item):
        return None
    found = by_plain_key(item := json_safe(item))
    about = by_plain_key(found["metadata"]) | found if isinstance(found.get("metadata"), dict) else found
    texts = list(dict.fromkeys(filter(None, (_words(found.get(key)) for key in _TEXTS))))
    url = next((about[key] for key in _ADDRESSES if is_link(about.get(key))), None)
    title, day = (next(filter(None, map(_words, map(about.get, keys))), None) for keys in (_TITLES, _DATES))
    is_plain = by_plain_key(_evidence(item)).keys() <= {*_TEXTS, *_TITLES, *_ADDRESSES, *_DATES}
    if not texts or not (url or (is_plain and "title" in about and "description" not in found)):
        return None
    return Source(
        text="\n\n".join(texts) if is_plain else as_json(item),
        title=title,
        url=url,
        section=day,
        metadata={key: value for key, value in item.items() if plain_key(key) in ("id", "score")},
    )


def _words(value: object) -> str:
    if isinstance(value, list):  # Of strings, or of a provider's text blocks.
        parts = (part.get("text") if isinstance(part, dict) else part for part in value)
        return "\n".join(part for part in parts if isinstance(part, str))
    return value if isinstance(value, str) else ""
