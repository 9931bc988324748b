"""Turns what the caller has into `Source` objects with distinct ids."""

from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import ValidationError

from fullcite.selection.dates import read_date
from fullcite.selection.metadata import by_plain_key, is_link, json_safe
from fullcite.selection.results import as_json, is_results, read_result, split_results
from fullcite.types.errors import InputError
from fullcite.types.limits import MAX_SOURCE_CHARACTERS, MAX_SOURCES
from fullcite.types.source import Source

SourceLike = Source | str | Mapping[str, Any]

_FIELDS = frozenset(Source.model_fields)
_TITLE_KEYS = ("title", "documenttitle", "doctitle")
_FILE_KEYS = ("filename", "filepath", "source")
_URL_KEYS = ("url", "sourceurl", "link", "uri", "source")
_PAGE_KEYS = ("pagenumber", "pagenum", "pageno", "pagelabel")
_SECTION_KEYS = ("section", "sectiontitle", "heading", "header")
_HEADING_KEYS = tuple(f"{name}{level}" for level in range(1, 7) for name in ("header", "h"))


def prepare_sources(items: Iterable[SourceLike] | SourceLike) -> list[Source]:
    """Copy the caller's sources, in order, and give each an id of its own.

    A source with no id gets its position, from 1. A repeated id gets a suffix (`leave#2`), and is kept
    in `original_id`. A list of search results becomes one source each. Preparing the result again changes
    nothing.
    """
    if isinstance(items, Source | str | Mapping):
        items = [items]
    elif isinstance(items, bytes) or not isinstance(items, Iterable) or _framework_of(items):
        raise InputError(f"`sources` must be a list, not {type(items).__name__}. {_remedy(items)}")
    sources = [_as_source(item, position) for position, item in enumerate(_within_limits(items), 1)]
    sources = [piece for source in sources for piece in split_results(source)]
    _within_limits(sources)
    return with_distinct_ids(sources)


def with_distinct_ids(given: Iterable[Source]) -> list[Source]:
    sources = list(given)
    taken = {source.id for source in sources}
    seen: set[str] = set()
    suffixes: dict[str, int] = {}
    for index, source in enumerate(sources):
        if source.id and source.id not in seen:
            seen.add(source.id)
            continue
        name = unique = source.id or str(index + 1)
        while unique in taken:
            suffixes[name] = suffixes.get(name, 1) + 1
            unique = f"{name}#{suffixes[name]}"
        taken.add(unique)
        original = source.original_id or source.id or None
        sources[index] = source.model_copy(update={"id": unique, "original_id": original})
    return sources


def source_from(
    text: str,
    metadata: Mapping[str, Any] | None = None,
    *,
    id: object = None,
    score: float | None = None,
    parent_id: str | None = None,
    parent_start: int | None = None,
) -> Source:
    """A source from a framework's text and metadata, read as the usual loaders and splitters write it.

    Dates and versions stay in `metadata`, for a `Selector` to read with the user's key mapping.
    """
    safe = json_safe(metadata or {})
    found = by_plain_key(safe)
    fields = {
        "id": "" if id is None else str(id),
        "text": text,
        "title": _first_text(found, _TITLE_KEYS) or _file_name(found),
        "url": next((found[key] for key in _URL_KEYS if is_link(found.get(key))), None),
        "page": _page(found),
        "section": _section(found),
        "score": score,
        "parent_id": parent_id,
        # A splitter that could not find its chunk writes -1.
        "parent_start": parent_start if isinstance(parent_start, int) and parent_start >= 0 else None,
    }
    return _validated({**json_safe(fields), "metadata": safe}, "A document")


def _within_limits(items: Iterable[SourceLike]) -> list[SourceLike]:
    remedy = "Retrieve the relevant passages first."
    taken, size = [], 0
    for item in items:
        text = item.get("text") if isinstance(item, Mapping) else getattr(item, "text", item)
        size += len(text) if isinstance(text, str) else 0
        taken.append(item)
        if len(taken) > MAX_SOURCES:
            raise InputError(f"One request takes at most {MAX_SOURCES:,} sources. {remedy}")
        if size > MAX_SOURCE_CHARACTERS:
            raise InputError(
                f"One request takes at most {MAX_SOURCE_CHARACTERS:,} characters of sources. {remedy}"
            )
    return taken


def _as_source(item: object, position: int) -> Source:
    name = f"Source {position}"
    if isinstance(item, str):
        return Source(text=json_safe(item))
    if isinstance(item, Source):
        fields = {key: json_safe(value) for key, value in vars(item).items() if value is not None}
        return _validated(fields, name)
    if not isinstance(item, Mapping):
        raise InputError(f"{name} is of type {type(item).__name__}. {_remedy(item)}")
    if item.get("text") is None:
        if result := read_result(given := json_safe(item)):
            return result.model_copy(update={"id": str(given.get("id") or "")})
        if is_results(given):
            return Source(text=as_json(given))
        raise InputError(f'{name} has no "text". Its keys are {list(item)[:10]}: put the words under "text".')

    given = json_safe(item)
    metadata = given.pop("metadata", None) or {}
    if not isinstance(metadata, dict):
        raise InputError(f'{name}: "metadata" must be a dict, not {type(metadata).__name__}.')
    fields = {}
    for key, value in given.items():
        if key not in _FIELDS or _needs_reading(key, value):
            metadata[key] = value
        elif value is not None:
            fields[key] = value
    return _validated({**fields, "metadata": metadata}, name)


def _needs_reading(key: str, value: object) -> bool:
    """A date or flag that is not in its standard form is left to the selector, which reports on it."""
    if key == "effective_date" and value is not None:
        return str(read_date(value)) != value
    return key == "superseded" and not isinstance(value, bool | None)


def _validated(fields: dict[str, Any], name: str) -> Source:
    try:
        return Source.model_validate(fields)
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(
            f'{name} has a "{fault["loc"][0]}" of {fault["input"]!r:.60}. {fault["msg"]}.'
        ) from None


def _framework_of(item: object) -> str | None:
    if hasattr(item, "page_content"):
        return "langchain_fullcite"
    return "llamaindex_fullcite" if hasattr(item, "get_content") else None


def _remedy(item: object) -> str:
    if adapter := _framework_of(item):
        return f"Use the package {adapter} for these, or build `Source(id=..., text=...)` from each."
    return 'Give each source as a Source, a string, or a dict with "text".'


def _first_text(found: dict[str, Any], keys: tuple[str, ...]) -> str | None:
    for key in keys:
        if key in found and type(found[key]) in (str, int, float) and (text := str(found[key]).strip()):
            return text
    return None


def _file_name(found: dict[str, Any]) -> str | None:
    """Without its folders: a title reaches the model and the reader, and a server's paths should not."""
    path = _first_text(found, _FILE_KEYS)
    if path is None or is_link(path):
        return None
    return path.replace("\\", "/").rpartition("/")[2] or None


def _page(found: dict[str, Any]) -> int | str | None:
    counted = _first_text(found, ("page",))
    # A link needs the page's place in the file, which a printed label need not be.
    stated = _first_text(
        found, _PAGE_KEYS if counted is None or "totalpages" not in found else _PAGE_KEYS[:-1]
    )
    page = stated or counted
    if page is None:
        return None
    # Some vector stores give every number back as a float.
    digits = page.removesuffix(".0")
    if not digits.isdecimal() or len(digits) > 9:
        return page
    # LangChain's PDF loaders count `page` from 0, and all of them write `total_pages` beside it.
    return max(int(digits) + (not stated and "totalpages" in found), 1)


def _section(found: dict[str, Any]) -> str | None:
    if section := _first_text(found, _SECTION_KEYS):
        return section
    if path := _first_text(found, ("headerpath",)):
        return " > ".join(filter(None, path.split("/"))) or None
    return " > ".join(str(found[key]) for key in _HEADING_KEYS if key in found) or None
