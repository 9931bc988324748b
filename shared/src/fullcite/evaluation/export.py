"""Writes what a reviewer needs: the failed claims, and each row's scores."""

import csv
import json
import re
from collections.abc import Iterator
from typing import Any, TextIO

from fullcite.evaluation.rows import Reference, Row
from fullcite.evaluation.scorer import FORMAT_VERSION, RowScore

_COLUMNS = ("line", "id", "question", "claim", "outcome", "cited", "evidence", "notes")
_LONGEST_CELL = 30_000  # Excel holds 32,767 characters.
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")
_NEW_CELL = re.compile(r"([;\t\r\n][\s\"]*)(?=[=+\-@])")


def failed_claims(line: int, score: RowScore) -> Iterator[dict[str, Any]]:
    row = score.row
    for index in score.failed:
        statement, notes = row.statements[index], dict(score.statements[index])
        yield {
            "line": line,
            "id": row.id,
            "question": row.question,
            "claim": statement.text,
            "outcome": notes.pop("outcome"),
            "cited": [reference.label for reference in statement.references],
            "evidence": [cited_text(row, reference) for reference in statement.references],
            "notes": notes,
        }


def cited_text(row: Row, reference: Reference) -> str:
    return reference.quote or (row.source(reference.doc_id).text if reference.doc_id else "")


class FailedClaims:
    """Give `write` to `evaluate` as `on_row`. Open a CSV file with newline="" and the encoding utf-8-sig."""

    def __init__(self, file: TextIO, as_csv: bool = True) -> None:
        self._file = file
        self._table = csv.writer(file, quoting=csv.QUOTE_ALL) if as_csv else None
        if self._table:
            self._table.writerow(_COLUMNS)

    def write(self, line: int, score: object) -> None:
        for claim in failed_claims(line, score) if isinstance(score, RowScore) else ():
            if self._table:
                self._table.writerow(_cell(claim[column]) for column in _COLUMNS)
            else:
                print(json.dumps({"format_version": FORMAT_VERSION, **claim}), file=self._file)


class RowScores:
    """Like `FailedClaims`, but writes each row's scores and notes as a line of JSON."""

    def __init__(self, file: TextIO) -> None:
        self._file = file

    def write(self, line: int, score: object) -> None:
        if not isinstance(score, RowScore):
            return
        row = score.row
        notes = [{"text": s.text, **more} for s, more in zip(row.statements, score.statements, strict=True)]
        stored = {"format_version": FORMAT_VERSION, "line": line, "id": row.id, "question": row.question}
        details = {"statements": notes, "judge_failures": score.failures}
        print(json.dumps({**stored, **score.scores, **details}), file=self._file)


def _cell(value: Any) -> str:
    """Text that no spreadsheet will run as a formula, even one that splits cells at semicolons."""
    if isinstance(value, dict):
        value = [f"{key}: {note}" for key, note in value.items() if note not in (None, "")]
    text = "\n".join(value) if isinstance(value, list) else "" if value is None else str(value)
    text = _NEW_CELL.sub(r"\1'", _CONTROL.sub("\ufffd", text[:_LONGEST_CELL]))
    return f"'{text}" if _FORMULA.match(text) else text
