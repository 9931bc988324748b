"""Reads the written and the public training data as lessons: some sources, and labelled claims about them."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from zlib import crc32

from benchmarks.common import Row, read_rows
from fullcite.text.scanner import Scanner
from fullcite.types.source import Source
from fullcite.types.verifier import Check

WRITTEN = Path(__file__).with_name("written")
SOUND, FAULTY = ("supported", "no_claim"), ("baseless", "conflict")
_TWINS = 0.5
"""The share of faulty sentences that are also shown corrected."""


@dataclass(frozen=True)
class Example:
    check: Check
    verdicts: tuple[str, ...]
    """Any of these is right."""
    faults: Sequence[Sequence[int]] | None = None
    """Offsets into the claim; None if unknown."""
    evidence: Sequence[Sequence[int]] | None = None
    """Source, start and end; None if unknown."""


@dataclass
class Lesson:
    id: str
    sources: list[Source]
    examples: list[Example] = field(default_factory=list)


def documents_of(row: Row, data: Path) -> list[Row]:
    """A written row holds its own passages, and names the public ones."""
    return [
        {**(found := _public(data / f"{one['file']}.jsonl")[one["id"]]), "text": found["text"][: one["end"]]}
        if "file" in one
        else one
        for one in row["documents"]
    ]


@cache
def _public(path: Path) -> dict[str, Row]:
    return {document["id"]: document for row in read_rows(path) for document in row["documents"]}


def is_for_training(row: Row) -> bool:
    """A quarter of support/, by source, is trained on. The benchmark reads the rest."""
    return crc32(row["documents"][0]["id"].encode()) % 4 == 0


def written(data: Path, chance: random.Random) -> Iterator[tuple[str, Lesson]]:
    """Each lesson with its language."""
    for path in sorted(WRITTEN.glob("*.jsonl")):
        for row in read_rows(path):
            lesson = Lesson(row["id"], _sources(documents_of(row, data)))
            for answer in row["answers"]:
                lesson.examples += _labelled(answer, chance)
            yield row["lang"], lesson


def _labelled(answer: Row, chance: random.Random) -> Iterator[Example]:
    spans = [sentence["span"] for sentence in answer["sentences"]]
    for sentence, check in zip(answer["sentences"], _checks(answer, spans), strict=True):
        at, label = sentence["span"][0], sentence["label"].replace("remark", "no_claim")
        faults = [(start - at, end - at, right) for start, end, right in sentence.get("faults", ())]
        evidence = sentence.get("evidence", [] if label == "baseless" else None)
        yield Example(check, (label,), [fault[:2] for fault in faults], evidence)
        if faults and evidence and all(fault[2] is not None for fault in faults) and chance.random() < _TWINS:
            claim = check.claim
            for start, end, right in faults[::-1]:
                claim = claim[:start] + right + claim[end:]
            if claim.strip(" ."):
                yield Example(replace(check, claim=claim), SOUND, [], None)


def public(path: Path, most: int, chance: random.Random) -> list[Lesson]:
    """Up to `most` sources of a file in training/ or support/, with all that is said about each."""
    lessons: dict[str, Lesson] = {}
    for row in read_rows(path):
        if "claim" in row and not is_for_training(row) or row.get("subset") == "cloud":  # noqa: RUF021
            continue  # The cloud manuals are a test set.
        key = " ".join(document["id"] for document in row["documents"])
        lesson = lessons.setdefault(key, Lesson(f"{path.stem} {key}", _sources(row["documents"])))
        lesson.examples += _public_examples(row)
    return chance.sample(list(lessons.values()), min(most, len(lessons)))


def _public_examples(row: Row) -> Iterator[Example]:
    ids = [document["id"] for document in row["documents"]]
    evidence = [(ids.index(one["doc_id"]), one["start"], one["end"]) for one in row.get("evidence") or ()]
    if row.get("faults") is None:
        is_true = row["label"] == "supported" if "claim" in row else row["faithful"]
        verdicts = {"N": ("baseless",), "C": ("conflict",)}.get(row.get("source_label") or "", FAULTY)
        check = Check(row.get("claim") or row["response"], (), row["question"])
        known = evidence if evidence and is_true else None
        yield Example(check, ("supported",) if is_true else verdicts, [] if is_true else None, known)
        return
    scanner = Scanner()
    spans = [(segment.start, segment.end) for segment in scanner.feed(row["response"]) + scanner.close()]
    for (start, end), check in zip(spans, _checks(row, spans), strict=True):
        faults = [fault for fault in row["faults"] if fault["start"] < end and start < fault["end"]]
        kinds = {kind for fault in faults for kind in ([fault["kind"]] if "kind" in fault else FAULTY)}
        places = [(fault["start"] - start, fault["end"] - start) for fault in faults]
        yield Example(check, tuple(sorted(kinds)) or SOUND, places, evidence or None)


def _checks(answer: Row, spans: Sequence[Sequence[int]]) -> Iterator[Check]:
    """Each span with the context that the pipeline would give it."""
    scanner, text = Scanner(), answer["response"]
    segments = scanner.feed(text) + scanner.close()
    for start, end in spans:
        at = next((n for n, segment in enumerate(segments) if segment.end > start), len(segments) - 1)
        preceding = [segment.text for segment in segments[:at] if segment.factual]
        own = segments[at]
        yield Check(
            text[start:end],
            (),
            answer["question"],
            own.lead_in,
            preceding,
            heading=own.heading,
            header=own.header,
        )


def _sources(documents: Sequence[Row]) -> list[Source]:
    return [
        Source(id=str(n), text=one["text"], title=one["title"] or None) for n, one in enumerate(documents)
    ]
