"""Which version of each document is in effect."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any, Literal

from fullcite.selection.dates import DateOrder, read_date
from fullcite.selection.metadata import by_plain_key, plain_key
from fullcite.types.source import Source

VersionField = Literal["effective_date", "superseded", "version_of"]
Standing = Literal["current", "newest", "older_version", "superseded", "not_yet_effective"]

USUAL_KEYS: dict[VersionField, tuple[str, ...]] = {
    "effective_date": ("effectivedate", "effectivefrom", "effectiveon", "dateeffective", "validfrom"),
    "superseded": ("superseded", "issuperseded", "superceded"),
    "version_of": ("versionof", "isversionof"),
}
_YES = frozenset({"true", "yes", "y", "t", "on", "1", "1.0", "superseded", "是"})
_NO = frozenset({"false", "no", "n", "f", "off", "0", "0.0", "current", "active", "否"})
# How a missing value looks after a trip through a spreadsheet or a string-only store.
_BLANK = frozenset({"", "none", "null", "nan", "nat", "n/a", "-", "[]"})


def read_version(
    source: Source, keys: Mapping[VersionField, str], order: DateOrder | None
) -> tuple[Source, list[str]]:
    """Fill the version fields that are not set from the metadata, and name what could not be read."""
    if not source.metadata:
        return source, []
    found = by_plain_key(source.metadata)

    def value_of(field: VersionField) -> Any:
        for key in (plain_key(keys[field]),) if field in keys else USUAL_KEYS[field]:
            if key in found and _word(found[key]) not in _BLANK:
                return found[key]
        return None

    update: dict[str, Any] = {}
    warnings = []
    if source.effective_date is None and (value := value_of("effective_date")) is not None:
        if day := read_date(value, order):
            update["effective_date"] = day
        else:
            warnings.append(
                f"Source {source.id!r} has the effective date {value!r:.60}, which is ambiguous or "
                "unreadable, so it counts as unknown. Write it as YYYY-MM-DD."
            )
    if not source.superseded:
        flag = value_of("superseded")
        if _word(flag) in _YES or (flag is None and "superseded" not in keys and _says_superseded(found)):
            update["superseded"] = True
        elif flag is not None and _word(flag) not in _NO:
            warnings.append(
                f"Source {source.id!r} has {flag!r:.60} for `superseded`, so it counts as not superseded. "
                "Write true or false."
            )
    if source.version_of is None and (name := value_of("version_of")) is not None:
        update["version_of"] = str(name).strip()
    return source.model_copy(update=update) if update else source, warnings


def _word(value: object) -> str:
    return str(value).strip().lower()


def _says_superseded(found: Mapping[str, Any]) -> bool:
    successor = _word(found.get("supersededby"))
    return _word(found.get("status")) == "superseded" or not (successor in _BLANK or successor in _NO)


def standings(sources: Sequence[Source], as_of: date | None) -> tuple[dict[str, Standing], list[str]]:
    """Each source's standing on the day asked about, by id, and what is uncertain about them.

    "newest" is a current source that has an older version among these.
    """
    today = date.today()
    day = as_of or today
    standing: dict[str, Standing] = {}
    in_effect: dict[str, set[date]] = {}
    replaced_later = {s.version_of for s in sources if s.version_of and (s.effective_date or day) > day}
    for source in sources:
        since = source.effective_date
        if since and since > day:
            standing[source.id] = "not_yet_effective"
        # The flag describes today. On an earlier day, a dated source may still have been in force.
        elif source.superseded and not (since and day < today):
            standing[source.id] = "superseded"
        else:
            standing[source.id] = "current"
            if since and source.version_of:
                in_effect.setdefault(source.version_of, set()).add(since)

    warnings = []
    for source in sources:
        if standing[source.id] != "current":
            continue
        dates = in_effect.get(source.version_of or "", ())
        if dates and source.effective_date is None:
            warnings.append(
                f"Source {source.id!r} is a version of {source.version_of!r} with no known date, "
                "so it stays citable beside the newest dated version."
            )
        elif dates and source.effective_date != max(dates):
            standing[source.id] = "superseded" if source.superseded else "older_version"
        elif len(dates) > 1:
            standing[source.id] = "newest"
        if (
            source.superseded
            and standing[source.id] != "superseded"
            and source.version_of not in replaced_later
        ):
            warnings.append(
                f"Source {source.id!r} is superseded, and no source says since when. "
                f"It is taken to have been in effect on {day}."
            )
    return standing, warnings
