"""Answers and stream events as JSON, for storage and for front ends of your own."""

import json
import re
from collections.abc import Callable
from typing import Annotated, Any, Literal, get_args

from pydantic import Field, TypeAdapter, ValidationError
from pydantic.json_schema import GenerateJsonSchema

from fullcite.rendering.offsets import Ruler, convert_claim, convert_quotes
from fullcite.rendering.portable import quoted_spans, without_uncited_fields
from fullcite.types.answer import CitedAnswer, OffsetUnit
from fullcite.types.errors import InputError
from fullcite.types.events import DoneEvent, Event, TextEvent

# Valid in JSON, but not to be left raw in a terminal, a <script> element or a line of server-sent events.
_UNSAFE = re.compile(r"[<\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def to_json(answer: CitedAnswer, offsets: OffsetUnit, uncited_text: bool, indent: int | None) -> str:
    return _dumps(_values(answer, _unit(offsets), uncited_text), indent)


def from_json(stored: str | bytes) -> CitedAnswer:
    try:
        values = json.loads(stored.removeprefix("\ufeff") if isinstance(stored, str) else stored)
        answer = CitedAnswer.model_validate(values)
    except ValidationError as error:
        fault = error.errors()[0]
        where = ".".join(map(str, fault["loc"]))
        cause = fault.get("ctx", {}).get("error") or f"{where or 'The top level'}: {fault['msg']}."
        raise InputError(f"This JSON cannot be read as a cited answer. {cause}") from None
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(f"This is not JSON ({error}). Give the text that to_json() wrote.") from None
    _check_offsets(answer)
    return answer


class EventEncoder:
    """Writes each event of one stream as a line of JSON. The options are those of `to_json`."""

    def __init__(self, *, offsets: OffsetUnit = "code_points", uncited_text: bool = True) -> None:
        self._unit = _unit(offsets)
        self._uncited_text = uncited_text
        self._prose = Ruler()
        self._claims = 0
        self._ends: dict[int, int] = {}  # Where the text of each claim that is still to come ends.
        self._sources: dict[str, Callable[[int], int]] = {}

    def encode(self, event: Event) -> str:
        """Call it for every event, in order: a claim's offsets depend on the text before it."""
        if isinstance(event, DoneEvent):
            answer = _values(event.answer, self._unit, self._uncited_text)
            return _dumps({"type": event.type, "answer": answer})
        values = event.model_dump(mode="json")
        if isinstance(event, TextEvent):
            self._prose.extend(event.text)
            self._ends[event.claims_before] = self._prose.length
            return _dumps(values)
        # After reasoning that was streamed as prose, the claim's own offsets leave that text out.
        shift = self._ends.pop(self._claims, event.claim.end) - event.claim.end
        convert_claim(values["claim"], lambda offset: offset + shift)
        self._claims += 1
        if self._unit == "utf-16":
            for source in event.sources:
                if source.id not in self._sources:
                    self._sources[source.id] = Ruler(source.text).to_utf16
            convert_claim(values["claim"], self._prose.to_utf16)
            convert_quotes(values["claim"], self._sources)
        return _dumps(values)


def json_schema(of: Literal["answer", "event"] = "answer") -> dict[str, Any]:
    """The JSON Schema of what `CitedAnswer.to_json` or `EventEncoder.encode` writes."""
    types: dict[str, Any] = {"answer": CitedAnswer, "event": Annotated[Event, Field(discriminator="type")]}
    if of not in types:
        raise InputError(f'There is a schema of "answer" and one of "event", but none of {of!r}.')
    schema = TypeAdapter(types[of]).json_schema(mode="serialization")
    for record in (schema, *schema["$defs"].values()):
        if "properties" in record:
            record["required"] = list(record["properties"])  # Defaults are written out too.
    schema.pop("discriminator", None)  # OpenAPI's keyword, which strict validators reject.
    title = "CitedAnswer" if of == "answer" else "Event"
    return {"$schema": GenerateJsonSchema.schema_dialect, **schema, "title": title}


def in_code_points(values: dict[str, Any]) -> dict[str, Any]:
    """JSON values whose offsets count UTF-16 units, as Python counts them."""
    claims = {key: json.loads(json.dumps(values.get(key, []))) for key in ("claims", "dropped")}
    values = {**values, **claims, "citations": [], "offsets": "code_points"}
    try:
        _convert_all(values, lambda text: Ruler(text).from_utf16)
    except (KeyError, TypeError, AttributeError) as error:
        raise ValueError(f"Its UTF-16 offsets cannot be converted ({error!r}).") from None
    return values


def _values(answer: CitedAnswer, unit: OffsetUnit, uncited_text: bool) -> dict[str, Any]:
    if not uncited_text:
        answer, quoted = without_uncited_fields(answer), quoted_spans(answer)
        # Frameworks keep copies of the text in metadata.
        blank: dict[str, Any] = {"text": "", "header": None, "metadata": {}}
        sources = [s if s.id in quoted else s.model_copy(update=blank) for s in answer.sources]
        answer = answer.model_copy(update={"sources": sources})
    values = answer.model_dump(mode="json")
    if unit == "utf-16":
        values["offsets"] = unit
        _convert_all(values, lambda text: Ruler(text).to_utf16)
    return values


def _convert_all(values: dict[str, Any], change_in: Callable[[str], Callable[[int], int]]) -> None:
    in_prose = change_in(values["text"])
    in_source = {source["id"]: change_in(source["text"]) for source in values.get("sources", ())}
    for claim in values["claims"]:
        convert_claim(claim, in_prose)
    for holder in (values, *values["claims"], *values["dropped"]):
        convert_quotes(holder, in_source)


def _check_offsets(answer: CitedAnswer) -> None:
    """Edited JSON would put a highlight on the wrong words."""
    texts = {source.id: source.text for source in answer.sources}
    reached = 0
    for claim in answer.claims:
        holds = reached <= claim.start and answer.text[claim.start : claim.end] == claim.text
        holds &= all(claim.start <= fault.start <= fault.end <= claim.end for fault in claim.faults)
        reached = claim.end
        for c in (*claim.citations, *claim.conflicts):
            holds &= c.doc_id in texts and c.start >= 0 and texts[c.doc_id][c.start : c.end] == c.snippet
        if not holds:
            raise InputError(
                f"In this JSON, the claim {claim.text!r:.60}, a quote or a fault is not at its offsets. "
                "The text or a source was changed after it was stored: cite the text again."
            )


def _unit(offsets: OffsetUnit) -> OffsetUnit:
    if offsets not in get_args(OffsetUnit):
        raise InputError(f'`offsets` must be "code_points" or "utf-16", not {offsets!r}.')
    return offsets


def _dumps(values: dict[str, Any], indent: int | None = None) -> str:
    text = json.dumps(values, ensure_ascii=False, indent=indent, separators=None if indent else (",", ":"))
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
