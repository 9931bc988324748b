"""Labelled answers, their two halves, and the figures by which a checker is judged on them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from benchmarks.common import Row, print_table, read_rows
from fullcite.evaluation.overlap import set_f1
from fullcite.types.answer import CitedAnswer, Status
from training.examples import FAULTY, documents_of

RAGTRUTH = ("ragtruth_qa", "ragtruth_summary", "ragtruth_json")
COLUMNS = ("false alarms", "caught", "confirmed", "vouched wrong", "word F1", "clean answers", "answer F1")

Spans = list[tuple[int, int]]


class Outcome(NamedTuple):
    """What a checker made of a row, in offsets of its `response`."""

    row: Row
    flagged: Spans
    blamed: Spans
    passed: Spans


def answers_in(data: Path, name: str, half: str) -> list[Row]:
    """All the answers about one source fall into the same half, "fit" or "report"."""
    if name == "manuals":
        return list(_manuals(data))
    rows = read_rows(data / "answers" / f"{name}.jsonl")
    return [row for row in rows if ("fit", "report")[crc32(row["documents"][0]["text"].encode()) % 2] == half]


def _manuals(data: Path) -> Iterable[Row]:
    """Model-written answers over real manuals. No threshold is set on them."""
    for source in read_rows(Path(__file__).with_name("manual_answers.jsonl")):
        for answer in source["answers"]:
            faulty = [sentence for sentence in answer["sentences"] if sentence["label"] in FAULTY]
            yield answer | {
                "documents": documents_of(source, data),
                "sentences": [sentence["span"] for sentence in answer["sentences"]],
                "faults": [{"start": f[0], "end": f[1]} for sentence in faulty for f in sentence["faults"]],
                "faithful": not faulty,
            }


def outcome_of(row: Row, answer: CitedAnswer) -> Outcome:
    # The answer's text lacks the response's markers.
    places = list(range(len(answer.text)))
    if answer.text != row["response"]:
        for _, start, end, at, _ in SequenceMatcher(None, answer.text, row["response"], False).get_opcodes():
            places[start:end] = range(at, at + end - start)

    def carried(parts: Iterable) -> Spans:
        return [(places[part.start], places[part.end - 1] + 1) for part in parts]

    return Outcome(
        row,
        carried(claim for claim in answer.claims if claim.status.flagged),
        carried(fault for claim in answer.claims for fault in claim.faults),
        carried(claim for claim in answer.claims if claim.status in (Status.SUPPORTED, Status.NOT_NEEDED)),
    )


def figures(outcomes: Sequence[Outcome]) -> dict[str, float]:
    """docs/verification.md defines them. One with nothing to count is left out."""
    sentences: Counter[tuple[bool, str]] = Counter()
    answers = Counter((row["faithful"], bool(flagged)) for row, flagged, _, _ in outcomes)
    blamed, faulty = set(), set()
    for number, (row, flagged, words, passed) in enumerate(outcomes):
        wrong = {at for fault in row["faults"] or () for at in range(fault["start"], fault["end"])}
        blamed |= {(number, at) for start, end in words for at in range(start, end)}
        faulty |= {(number, at) for at in wrong}
        for span in row["sentences"] if row["faithful"] or wrong else ():
            seen = "flagged" if _covers(flagged, *span) else "passed" if _covers(passed, *span) else "doubted"
            sentences[wrong.isdisjoint(range(*span)), seen] += 1
    true, false = (sum(n for (sound, _), n in sentences.items() if sound is kind) for kind in (True, False))
    found = answers[False, True]
    ratios = [
        (sentences[True, "flagged"], true),
        (sentences[False, "flagged"], false),
        (sentences[True, "passed"], true),
        (sentences[False, "passed"], false),
        (set_f1(blamed, faulty), bool(faulty)),
        (answers[True, False], answers[True, False] + answers[True, True]),
        (2 * found, 2 * found + answers[True, True] + answers[False, False]),
    ]
    counts = {"answers": len(outcomes), "true sentences": true, "faulty sentences": false}
    return counts | {name: part / whole for name, (part, whole) in zip(COLUMNS, ratios, strict=True) if whole}


def report(sets: dict[str, list[Outcome]]) -> None:
    if pooled := [outcome for name in RAGTRUTH for outcome in sets.get(name, ())]:
        sets = {"RAGTruth, pooled": pooled} | sets
    header = ("answers", "true sentences", "faulty sentences", *COLUMNS)
    table = {name: figures(outcomes) for name, outcomes in sets.items()}
    print_table(
        ["set", *header], ([name, *(row.get(one, "") for one in header)] for name, row in table.items())
    )


def _covers(spans: Spans, start: int, end: int) -> bool:
    """Half of the shorter one, since a checker may cut sentences elsewhere than the labels do."""
    return any(
        2 * (min(last, end) - max(first, start)) >= min(last - first, end - start) for first, last in spans
    )
